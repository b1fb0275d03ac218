//! Runs an M query on Arrow data of this program's, with a Rust function and a time limit.

use std::sync::Arc;
use std::time::Duration;

use pqfold::arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use pqfold::{Inputs, Options, Project, Value};
use serde::Deserialize;

const TOTALS: &str = r#"
let
    Large = Table.SelectRows(Orders, each [Net] >= Least),
    Taxed = Table.AddColumn(Large, "Gross", each [Net] * (1 + TaxRate([Country])), type number)
in
    Table.Group(Taxed, "Country", {"Gross", each List.Sum([Gross]), type number})
"#;

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "PascalCase")]
struct Total {
    country: String,
    gross: f64,
}

fn tax_rate(arguments: &[Value]) -> pqfold::Result<Value> {
    Ok(if arguments[0].as_text()?.as_str() == "DK" { 0.25 } else { 0.0 }.into())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let orders = RecordBatch::try_from_iter([
        ("Country", Arc::new(StringArray::from(vec!["DK", "US", "DK", "US"])) as ArrayRef),
        ("Net", Arc::new(Float64Array::from(vec![100.0, 40.0, 20.0, 5.0]))),
    ])?;
    let inputs = Inputs::new().batches("Orders", orders.schema(), [orders]).value("Least", 10).function(
        "TaxRate",
        "(country as text) as number",
        tax_rate,
    );

    let options = Options { time_limit: Some(Duration::from_secs(10)), ..Options::default() };
    let project = Project::from_text("Totals", TOTALS, options)?.with(inputs);

    let totals: Vec<Total> = project.start()?.get("Totals")?;
    totals.iter().for_each(|Total { country, gross }| println!("{country} {gross}"));
    assert_eq!(totals, [Total { country: "DK".into(), gross: 150.0 }, Total { country: "US".into(), gross: 40.0 }]);
    Ok(())
}
