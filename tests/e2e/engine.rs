//! The engine, on the library's own cases and under a memory limit.

#[path = "../../crates/pqfold-library/tests/library/case_files.rs"]
mod case_files;

use std::sync::Arc;

use pqfold_engine::DataFusionEngine;
use pqfold_eval::{Route, Settings};
use serde_json::json;

use crate::support::http::{Server, answer};
use crate::support::{Folder, repository};

#[test]
fn the_library_cases_hold_on_columns_too() {
    let settings =
        Settings { route: Route::Engine, engine: Some(Arc::new(DataFusionEngine::default())), ..Settings::default() };
    case_files::run(&repository().join("crates/pqfold-library/tests/cases"), &settings);
}

#[test]
fn past_the_memory_limit_a_sort_and_a_grouping_spill() {
    let folder = Folder::new();
    folder.write(
        "big.csv",
        (0..400_000).map(|row| format!("{},a text that is not short {row}\n", row % 7)).collect::<String>(),
    );
    let run = |query: &str| {
        let query = format!(r#"let t = Csv.Document(File.Contents("big.csv")) in {query}"#);
        folder.pqfold(&["run", "-e", &query, "--memory-limit", "24MB", "--format", "json"])
    };
    assert_eq!(
        run(r#"List.Last(Table.Sort(t, {"Column1", Order.Descending})[Column2])"#).json(),
        json!("a text that is not short 399994")
    );
    assert_eq!(
        run(r#"Table.Last(Table.Group(t, "Column2", {"rows", each _}))[rows]{0}"#).json(),
        json!({"Column1": "5", "Column2": "a text that is not short 399999"})
    );
}

#[test]
fn a_closure_can_read_other_tables_while_its_own_is_sorted() {
    let folder = Folder::new();
    folder.write("t.csv", "b\na\nc\n");
    let query = r#"let
        t = Csv.Document(File.Contents("t.csv")),
        Ranked = Table.AddColumn(t, "rank", (row) => List.PositionOf(Table.Sort(Table.SelectRows(t, each [Column1] <= row[Column1]), "Column1")[Column1], row[Column1]))
    in Table.Sort(Ranked, {"rank", Order.Descending})[Column1]"#;
    assert_eq!(folder.evaluate(query), json!(["c", "b", "a"]));
}

#[test]
fn cells_that_need_each_other_across_threads_are_a_cyclic_reference() {
    let folder = Folder::new();
    folder.write("t.csv", (0..100_000).map(|row| format!("{row}\n")).collect::<String>());
    let query = r#"let
        slow = (n) => List.Sum(List.Transform({1..n}, each 0)),
        r = [a = slow(200000) + b, b = slow(200000) + a],
        pick = (n) => if n < 50000 then n else if n < 75000 then r[a] else r[b],
        t = Table.AddColumn(Csv.Document(File.Contents("t.csv")), "x", each pick(Number.From([Column1])))
    in List.Sum(t[x])"#;
    folder.pqfold(&["run", "-e", query, "--time-limit", "60s"]).fails_with(&["cyclic reference"]);
}

#[test]
fn a_service_is_called_in_the_order_of_the_rows() {
    let (folder, server) = (Folder::new(), Server::start(|_| answer(200, "1")));
    folder.write("t.csv", (0..200_000).map(|row| format!("{row}\n")).collect::<String>());
    let call = format!(r#"Json.Document(Web.Contents("{}", [RelativePath = [Column1]]))"#, server.url);
    let formula = format!(r#"each if Text.EndsWith([Column1], "5000") then {call} else 0"#);
    let query = format!(r#"List.Sum(Table.AddColumn(Csv.Document(File.Contents("t.csv")), "x", {formula})[x])"#);
    assert_eq!(folder.evaluate(&query), json!(20));
    let paths: Vec<String> = server.take().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, Vec::from_iter((0..20).map(|at| format!("/{}", at * 10_000 + 5000))));
}

#[test]
fn a_column_can_read_its_own_earlier_rows() {
    let folder = Folder::new();
    folder.write("t.csv", "a\n".repeat(601));
    for previous in ["@r{[n] - 1}[s]", "@r[s]{[n] - 1}"] {
        let query = format!(
            r#"let t = Table.AddIndexColumn(Csv.Document(File.Contents("t.csv")), "n"),
                r = Table.AddColumn(t, "s", each if [n] = 0 then 0 else {previous} + 1)
            in List.Sum(r[s])"#
        );
        assert_eq!(folder.evaluate(&query), json!(180_300), "{previous}");
    }
}

/// Reading the other rows again for each would take many minutes.
#[test]
fn running_totals_and_lookups_read_their_table_once() {
    let folder = Folder::new();
    folder.write("t.csv", (0..40_000).map(|row| format!("{row},{},1\n", row % 2)).collect::<String>());
    for (formula, total) in [
        ("List.Sum(List.FirstN(t[one], row[i] + 1))", 800_020_000),
        ("List.Sum(Table.FirstN(t, row[i] + 1)[one])", 800_020_000),
        ("List.Sum(Table.SelectRows(t, each [i] <= row[i])[one])", 800_020_000),
        ("List.Sum(Table.SelectRows(t, each [i] <= row[i] and [k] = row[k])[one])", 400_020_000),
        ("Table.SelectRows(t, each [i] = row[i]){0}[one]", 40_000),
    ] {
        let query = format!(
            r#"let types = {{{{"i", Int64.Type}}, {{"k", Int64.Type}}, {{"one", Int64.Type}}}},
                t = Table.TransformColumnTypes(Csv.Document(File.Contents("t.csv"), {{"i", "k", "one"}}), types)
            in List.Sum(Table.AddColumn(t, "x", (row) => {formula})[x])"#
        );
        let ran = folder.pqfold(&["run", "-e", &query, "--time-limit", "2m", "--format", "json"]);
        assert_eq!(ran.json(), json!(total), "{formula}");
    }
}
