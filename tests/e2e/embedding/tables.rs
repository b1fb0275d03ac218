//! Arrow batches, providers and sources in, and batches out.

use std::sync::{Arc, Mutex};

use futures::TryStreamExt;
use pqfold::arrow::array::*;
use pqfold::arrow::compute::concat_batches;
use pqfold::arrow::datatypes::{DataType, Int32Type, SchemaRef};
use pqfold::datafusion::datasource::MemTable;
use pqfold::datafusion::prelude::{ParquetReadOptions, SessionContext};
use pqfold::{ErrorKind, Filter, Inputs, Options, Project, Route, Runs, Scan, Source, SourceError};
use serde_json::json;

use super::{json, project, with_inputs};
use crate::support::Folder;

fn orders(rows: std::ops::Range<i32>) -> RecordBatch {
    let times = TimestampNanosecondArray::from_iter_values(rows.clone().map(|id| i64::from(id) * 1_000_000_001));
    RecordBatch::try_from_iter_with_nullable([
        ("Id", Arc::new(Int32Array::from_iter_values(rows.clone())) as ArrayRef, false),
        ("Name", Arc::new(StringArray::from_iter(rows.clone().map(|id| (id % 3 > 0).then(|| format!("n{id}"))))), true),
        ("At", Arc::new(times.with_timezone("Europe/Oslo")), false),
        ("Parts", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(rows.map(|id| Some([Some(id)])))), false),
    ])
    .unwrap()
}

fn given(batches: &[RecordBatch]) -> Inputs {
    Inputs::new().batches("Orders", batches[0].schema(), batches.to_vec())
}

fn whole(project: &Project) -> RecordBatch {
    let batches = project.start().unwrap().batches("Query").unwrap();
    concat_batches(&batches.schema(), &batches.collect::<Result<Vec<_>, _>>().unwrap()).unwrap()
}

#[test]
fn untouched_columns_come_back_as_the_same_arrays() {
    let query = r#"Table.RenameColumns(Table.AddColumn(Orders, "Twice", each [Id] * 2, Int64.Type), {"Name", "Who"})"#;
    for batches in [vec![orders(0..3)], vec![orders(0..0), orders(0..10), orders(10..20_000), orders(20_000..20_001)]] {
        for route in [Route::Auto, Route::Rows, Route::Engine] {
            let project = project(query, Options { route, ..Options::default() }, given(&batches));
            let (before, after) = (concat_batches(&batches[0].schema(), &batches).unwrap(), whole(&project));
            assert_eq!((before.columns(), after.schema().field(1).name().as_str()), (&after.columns()[..4], "Who"));
            assert_eq!(**after.column(4), Int64Array::from_iter_values((0..before.num_rows() as i64).map(|id| id * 2)));
            let memory = |batch: &RecordBatch| {
                Vec::from_iter(batch.columns()[..4].iter().map(|array| array.to_data().buffers()[0].data_ptr()))
            };
            for batch in project.start().unwrap().batches("Query").unwrap().map(Result::unwrap) {
                assert!(batches.iter().any(|given| memory(given) == memory(&batch)));
            }
        }
    }
}

#[test]
fn other_results_get_the_types_of_a_parquet_file() {
    let inputs = given(&[orders(0..1000)]);
    let filtered = whole(&with_inputs("Table.SelectRows(Orders, each [Id] > 997)[[Id], [Name]]", inputs.clone()));
    assert_eq!(filtered.columns(), &orders(998..1000).columns()[..2]);
    let none = whole(&with_inputs("Table.FirstN(Orders[[Id]], 0)", inputs.clone()));
    assert_eq!((none.num_rows(), none.schema().field(0).data_type()), (0, &DataType::Int32));
    assert_eq!(whole(&with_inputs("Table.SelectColumns(Orders, {})", inputs.clone())).num_rows(), 1000);
    let row = json(&with_inputs("Orders{2}", inputs)).unwrap();
    assert_eq!(row, json!({"Id": 2, "Name": "n2", "At": "1970-01-01T00:00:02", "Parts": [2]}));
}

#[test]
fn batches_end_with_the_error_of_a_cell() {
    let query = r#"Table.AddColumn(Orders, "n", each if [Id] = 9000 then error "bad" else 1, type number)"#;
    let read: Vec<_> =
        with_inputs(query, given(&[orders(0..20_000)])).start().unwrap().batches("Query").unwrap().collect();
    assert_eq!(read.iter().position(Result::is_err), Some(read.len() - 1));
    assert_eq!(read[read.len() - 1].as_ref().unwrap_err().hint().unwrap(), "in row 9001, column 'n'");
    let mismatched = Inputs::new().batches("Orders", orders(0..0).schema(), [orders(0..1).project(&[0]).unwrap()]);
    assert_eq!(json(&with_inputs("Orders", mismatched)).unwrap_err().kind(), ErrorKind::Config);
}

/// Takes filters on `Id`, and then ignores them.
struct Recorder(Arc<Mutex<Vec<String>>>);

impl Source for Recorder {
    fn schema(&self) -> SchemaRef {
        orders(0..0).schema()
    }

    fn accepts(&self, filter: &Filter) -> bool {
        filter.to_string().contains("[Id]")
    }

    fn scan(&self, columns: &[&str], filters: &[Filter]) -> Result<Scan, SourceError> {
        self.0.lock().unwrap().extend(filters.iter().map(Filter::to_string).chain([columns.join(" ")]));
        let failure = columns.contains(&"Parts").then(|| Err("the line is down".into()));
        Ok(Box::new([Ok(orders(0..9))].into_iter().chain(failure)))
    }
}

#[test]
fn a_source_is_offered_filters_and_columns() {
    let asked = Arc::<Mutex<Vec<String>>>::default();
    let inputs = Inputs::new().source("Orders", Recorder(asked.clone())).value("Least", 2);
    let query =
        "Table.SelectRows(Orders, each not ([Id] < Least) and List.Contains({1, 4, 6}, [Id]) and [Name] <> null)[[Id]]";
    let project = with_inputs(query, inputs.clone());
    assert_eq!(json(&project).unwrap(), json!([{"Id": 4}]));
    assert_eq!(*asked.lock().unwrap(), ["[Id] >= 2", "([Id] = 1 or [Id] = 4 or [Id] = 6)", "Id Name"]);
    let explained = project.start().unwrap().explain("Query").unwrap();
    assert!(explained.steps.iter().any(|step| step.runs == Runs::Partly));
    assert!(explained.scans[0].name.starts_with("the input Orders, where [Id] >= 2"));
    let error = json(&with_inputs("try Table.Buffer(Orders) otherwise 0", inputs)).unwrap_err();
    assert_eq!(error.message(), "The input 'Orders' failed: the line is down");
}

#[tokio::test]
async fn a_provider_is_read_in_order_inside_a_runtime() {
    let (context, parts) = (SessionContext::new(), vec![vec![orders(0..500)], vec![orders(500..1000)]]);
    let table = Arc::new(MemTable::try_new(orders(0..0).schema(), parts).unwrap());
    let query =
        r#"Table.Sort(Table.SelectRows(Orders, each [Id] > 497 and [Id] < 503)[[Id]], {"Id", Order.Descending})[Id]"#;
    let inputs = Inputs::new().provider("Orders", table, &context);
    assert_eq!(json(&with_inputs(query, inputs.clone())).unwrap(), json!([502, 501, 500, 499, 498]));
    let stream = with_inputs("Orders[[Id], [Name]]", inputs).stream("Query").await.unwrap();
    let (schema, batches) = (stream.schema(), stream.try_collect::<Vec<_>>().await.unwrap());
    assert_eq!(concat_batches(&schema, &batches).unwrap().columns(), &orders(0..1000).columns()[..2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn filters_reach_a_provider_and_change_no_answer() {
    let (folder, context) = (Folder::new(), SessionContext::new());
    let rows = r##"#table(type table [i = nullable Int64.Type, x = nullable number, t = nullable text, at = datetime], {
        {1, -0.0, "a", #datetime(2026, 1, 1, 0, 0, 0)}, {2, #nan, "#(0001F600)", #datetime(2026, 1, 1, 0, 0, 0.5)},
        {null, null, null, #datetime(2026, 1, 2, 0, 0, 0)}, {4, 1.5, "#(FF21)", #datetime(2026, 1, 3, 0, 0, 0)}})"##;
    folder.pqfold(&["run", "-e", rows, "-o", "rows.parquet"]).success();
    let file = folder.path().join("rows.parquet").display().to_string();
    context.register_parquet("t", file, ParquetReadOptions::default()).await.unwrap();
    context.sql("SET datafusion.execution.parquet.pushdown_filters = true").await.unwrap();
    let inputs = Inputs::new().provider("T", context.table_provider("t").await.unwrap(), &context);
    let conditions = [
        ("[i] <> 1", true),
        ("[i] > 1.5", false),
        ("[x] = 0", false),
        ("[x] < 2", true),
        ("not ([x] < 1)", false),
        ("[t] = \"a\" or [t] = null", true),
        ("[t] > \"#(0001F600)\"", false),
        ("[at] > #datetime(2026, 1, 1, 0, 0, 0)", true),
        ("[at] <= #datetime(2026, 1, 1, 0, 0, 0.0000005)", false),
    ];
    for (condition, is_sent) in conditions {
        let filtered =
            |table| with_inputs(&format!("Table.SelectRows({table}, each {condition})[[i]]"), inputs.clone());
        assert_eq!(json(&filtered("T")).unwrap(), json(&filtered(rows)).unwrap(), "{condition}");
        let scans = filtered("T").start().unwrap().explain("Query").unwrap().scans;
        assert_eq!(scans[0].name.contains("where"), is_sent, "{condition}");
    }
}
