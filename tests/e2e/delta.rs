//! Appending to Delta tables, and reading them.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, Ran, T};

const LAKE: &str = r#"DeltaLake.Table(Folder.Contents("lake"))"#;

/// A job that appends the rows of `t` whose `at` is past the latest in the destination.
fn watermark_job(script: &str) -> Folder {
    let job = Folder::with_database(script);
    job.write("Mark.pq", format!("try List.Max({LAKE}[at]) otherwise #datetime(1900, 1, 1, 0, 0, 0)"));
    job.write("Load.pq", format!("Table.SelectRows({T}, each [at] > Mark)"));
    job
}

fn numbered_rows(first: usize, last: usize) -> String {
    format!(
        "WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})
         INSERT INTO t SELECT i, datetime('2026-01-01', i || ' seconds') FROM n;"
    )
}

const EMPTY: &str = "CREATE TABLE t (id INT, at DATETIME);";

#[test]
fn overlapping_refreshes_load_each_row_once() {
    let job = watermark_job(EMPTY);
    for round in 0..3 {
        job.sql("d.db", &numbered_rows(round * 20_000 + 1, (round + 1) * 20_000));
        let start = |_| {
            job.command(&["refresh", ".", "--format", "json"])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        let racers: Vec<_> = (0..4).map(start).collect();
        let rows = racers
            .into_iter()
            .map(|racer| Ran::from(racer.wait_with_output().unwrap()).json()[0]["rows"].as_u64().unwrap());
        assert_eq!(rows.sum::<u64>(), 20_000);
    }
    assert_eq!(
        job.evaluate(&format!("let ids = {LAKE}[id] in {{List.Count(ids), List.Sum(ids)}}")),
        json!([60_000, 1_800_030_000])
    );
    assert_eq!(
        job.listing("lake").iter().filter(|(path, _)| path.extension().is_some_and(|kind| kind == "parquet")).count(),
        3
    );
}

#[test]
fn a_watermark_finer_than_a_microsecond_neither_repeats_nor_skips_a_row() {
    let job =
        watermark_job("CREATE TABLE t (id INT, at DATETIME2); INSERT INTO t VALUES (1, '2026-01-01 10:00:00.1234567')");
    assert_eq!(job.refresh()["rows"], 1);
    assert_eq!(job.refresh()["rows"], 0);
    job.sql("d.db", "INSERT INTO t VALUES (2, '2026-01-01 10:00:00.1234568')");
    assert_eq!(job.refresh()["rows"], 1);
    assert_eq!(job.refresh()["rows"], 0);
    let latest = format!("let t = {LAKE} in Table.RowCount(Table.SelectRows(t, each [at] = List.Max(t[at])))");
    assert_eq!(job.evaluate(&latest), 2);
}

#[test]
fn an_unreadable_table_is_not_taken_for_a_missing_one() {
    let job = watermark_job(&format!("{EMPTY} {}", numbered_rows(1, 3)));
    job.refresh();
    let (data, _) = job
        .listing("lake")
        .into_iter()
        .find(|(path, _)| path.extension().is_some_and(|kind| kind == "parquet"))
        .unwrap();
    std::fs::write(data, "damaged").unwrap();
    job.pqfold(&["refresh", "."]).fails_with(&["DataSource.Error"]);
    job.write("lake/_delta_log/00000000000000000000.json", "{ damaged");
    job.pqfold(&["refresh", "."]).fails_with(&["Delta Lake"]);
    assert_eq!(job.listing("lake/_delta_log").len(), 1);
}

#[test]
fn a_cell_error_late_in_a_load_writes_nothing() {
    let job = watermark_job(&format!("{EMPTY} {}", numbered_rows(1, 30_000)));
    job.write("Load.pq", format!("let Source = {T},\nChecked = Table.AddColumn(Source, \"n\", each if [id] = 25000 then error \"bad\" else 1) in Checked"));
    job.pqfold(&["refresh", "."]).fails_with(&["bad", "query 'Load', step 'Checked'", "row 25000, column 'n'"]);
    assert!(!job.path().join("lake").exists());
}

#[test]
fn a_value_that_the_column_cannot_hold_is_an_error() {
    let job = Folder::with_database("");
    let load = |cells: &str| {
        job.write(
            "Load.pq",
            format!("#table(type table [i = Int32.Type, c = Currency.Type, d = date, f = number], {{{{{cells}}}}})"),
        );
        job.pqfold(&["refresh", "."])
    };
    load("1, 2.5, #date(2026, 1, 1), 1").success();
    let loaded = job.listing("lake");
    for (cells, column) in [
        ("2.7, 1, null, 1", "'i'"),
        ("2147483648, 1, null, 1", "'i'"),
        ("\"1\", 1, null, 1", "'i'"),
        ("1, 1.23456, null, 1", "'c'"),
        ("1, 0.1 + 0.2, null, 1", "'c'"),
        ("1, 1, #datetime(2026, 1, 1, 1, 0, 0), 1", "'d'"),
        ("1, 1, null, 9007199254740993", "'f'"),
    ] {
        load(cells).fails_with(&["cannot hold", column]);
    }
    job.write("Load.pq", "#table({\"i\", \"c\", \"d\"}, {{1, 1, null}})")
        .pqfold(&["refresh", "."])
        .fails_with(&["lacks", "'f'"]);
    job.write("Load.pq", "#table({\"i\", \"c\", \"d\", \"g\"}, {{1, 1, null, 1}})")
        .pqfold(&["refresh", "."])
        .fails_with(&["no column 'g'"]);
    assert_eq!(job.listing("lake"), loaded);
}

#[test]
fn every_type_that_is_written_reads_back_here_and_in_python() {
    let job = Folder::with_database("");
    let rows = r#"#table(
        type table [id = Int64.Type, b = logical, #"a text" = text, n = number, c = Currency.Type, x = Decimal.Type, d = date,
                    t = datetime, bytes = binary, untyped = any],
        {{9007199254740993, true, "é😀", 0.1, 12.3456, 1234567890.123456789012, #date(1, 1, 1),
          #datetime(9999, 12, 31, 23, 59, 59.999999), #binary({1, 2}), 2.5},
         {1, null, null, null, null, null, null, null, null, null}})"#;
    job.write("Load.pq", rows).refresh();
    assert_eq!(
        job.delta_rows("lake")[1],
        json!([
            9007199254740993_i64,
            true,
            "é😀",
            0.1,
            "12.3456",
            "1234567890.123456789012000000",
            "0001-01-01",
            "9999-12-31 23:59:59.999999+00:00",
            "b'\\x01\\x02'",
            2.5
        ])
    );
    assert_eq!(job.evaluate(&format!("Table.Sort({LAKE}, {{\"id\", Order.Descending}}) = {rows}")), true);
    assert!(
        job.read("lake/_delta_log/00000000000000000000.json").contains(r#""minReaderVersion":1,"minWriterVersion":2"#)
    );
    job.write("pqfold.toml", "[destination.Load]\ndelta = \"other\"");
    job.write("Load.pq", "#table({\"t\"}, {{#time(1, 0, 0)}})")
        .pqfold(&["refresh", "."])
        .fails_with(&["no type for the time values"]);
}

#[test]
fn a_partitioned_table_from_python_is_read_and_appended_to() {
    let job = Folder::with_database("");
    const WRITE: &str = "import datetime, deltalake, pyarrow
rows = pyarrow.table({'id': [1, 2], 'part': ['a/b', None], 'at': [datetime.datetime(2026, 1, 1, 0, 0, 0, 1)] * 2})
deltalake.write_deltalake('lake', rows, partition_by=['part'])
deltalake.write_deltalake('nested', pyarrow.table({'l': [[1, None]], 's': [{'x': 'y'}]}))
deltalake.write_deltalake('checked', rows)
deltalake.DeltaTable('checked').alter.add_constraint({'positive': 'id > 0'})";
    job.python(WRITE, &[]).success();
    job.write("Load.pq", r#"#table({"At", "id", "part"}, {{#datetime(2026, 1, 2, 0, 0, 0), 3, "../c d"}})"#).refresh();
    let expected = json!([
        [1, "a/b", "2026-01-01 00:00:00.000001"],
        [2, null, "2026-01-01 00:00:00.000001"],
        [3, "../c d", "2026-01-02 00:00:00"]
    ]);
    assert_eq!(job.delta_rows("lake"), expected);
    assert_eq!(
        job.evaluate(&format!("Table.Sort(Table.SelectRows({LAKE}, each [id] > 1), \"id\")[part]")),
        json!([null, "../c d"])
    );
    assert_eq!(job.evaluate(&format!("Table.RowCount({LAKE})")), 3);
    assert_eq!(job.evaluate(&LAKE.replace("lake", "nested")), json!([{"l": [1, null], "s": {"x": "y"}}]));
    job.edit("pqfold.toml", "\"lake\"", "\"checked\"");
    job.pqfold(&["refresh", "."]).fails_with(&["check constraints is not supported"]);
}

#[test]
fn two_queries_that_share_a_destination_share_its_watermark() {
    let job = watermark_job(&format!("{EMPTY} {}", numbered_rows(1, 2)));
    job.write("Other.pq", "Table.TransformColumns(Load, {\"id\", each -_})");
    job.write("pqfold.toml", job.read("pqfold.toml") + "[destination.Other]\ndelta = \"./x/../lake\"");
    job.pqfold(&["refresh", "."]).success();
    job.pqfold(&["refresh", "."]).success();
    assert_eq!(job.evaluate(&format!("List.Sort({LAKE}[id])")), json!([-2, -1, 1, 2]));
}

/// A later release must compute the same mark, or it would load the last day again.
#[test]
fn the_stored_marks_keep_their_format() {
    let job = Folder::with_database("");
    job.write("Day.pq", "#date(2026, 1, 1)");
    job.write("Load.pq", r#"Table.SelectRows(#table({"d", "n", "s", "t"}, {{Day, 1.5, "é", #datetime(2026, 1, 1, 0, 0, 0.0000001)}}), each [d] = Day)"#);
    job.refresh();
    let log = job.read("lake/_delta_log/00000000000000000000.json");
    assert!(log.contains(r#""appId":"pqfold/v1/latest/t","version":639028224000000001"#), "{log}");
    assert!(log.contains(r#""appId":"pqfold/v1/append/Load","version":7643584171488239358"#), "{log}");
}
