//! The quick ways of reading many rows give what the plain ways do.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;

use super::Database;

/// Its ids span enough to be read in parts. A native query never is.
fn large_table() -> Database {
    let database = Database::sqlite();
    database.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME, name TEXT, amount DECIMAL(9, 2), n INT);
        WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 99999)
        INSERT INTO t SELECT i - 50000, datetime('2026-01-01', i || ' minutes'), 'row ' || i, i / 100.0, 0
        FROM c WHERE i NOT BETWEEN 30000 AND 55000;
        CREATE INDEX by_time ON t (at)",
    );
    database
}

#[test]
fn a_table_that_is_read_in_parts_has_every_row_in_order() {
    let database = large_table();
    let csv = |table: &str| database.run(table, "csv").success();
    let whole = r#"Value.NativeQuery(db, "SELECT * FROM t")"#;
    assert_eq!(csv(r#"table("t")"#).lines().count(), 75_000);
    for test in ["true", r#"Text.EndsWith([name], "7")"#, "[at] > #datetime(2026, 1, 1, 0, 3, 0)", "[id] > -49990"] {
        let [parts, plain] =
            [r#"table("t")"#, whole].map(|table| csv(&format!("Table.SelectRows({table}, each {test})")));
        assert!(parts == plain, "{test}");
    }
    database.sql("UPDATE t SET at = '2026-02-30 00:00:00' WHERE id = 40000");
    database.fails(r#"table("t")"#, &["2026-02-30"]);
    database.sql("INSERT INTO t (id) VALUES (9223372036854775807)");
    assert_eq!(database.json(r#"List.Count(List.Buffer(table("t")[id]))"#), 75_000);
}

#[test]
fn the_parts_of_a_table_show_one_moment() {
    let database = large_table();
    for journal in ["DELETE", "WAL"] {
        let (writer, is_over) =
            (rusqlite::Connection::open(database.job.path().join("d.db")).unwrap(), AtomicBool::new(false));
        writer.execute_batch(&format!("PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF")).unwrap();
        let ran = std::thread::scope(|scope| {
            let is_over = &is_over;
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    // It gives up if a reader holds the file for long.
                    let _ = writer.execute("UPDATE t SET n = n + 1 WHERE id IN (-50000, -30000, 10000, 49999)", []);
                    std::thread::sleep(std::time::Duration::from_millis(5));
                }
            });
            let ran = [(); 2].map(|()| {
                database.run(r#"List.Distinct(List.Select(List.Buffer(table("t")[n]), each _ > 0))"#, "json")
            });
            is_over.store(true, Relaxed);
            ran
        });
        ran.into_iter().for_each(|ran| assert_eq!(ran.json().as_array().unwrap().len(), 1, "{journal}"));
    }
}

#[test]
fn sqlites_own_spelling_of_a_time_is_read_as_any_other() {
    let database = Database::sqlite();
    let dates = [
        "0001-01-01",
        "0000-12-31",
        "1900-02-29",
        "2000-02-29",
        "2026-13-01",
        "2026-00-10",
        "9999-12-31",
        "2o26-01-01",
    ];
    let times = ["00:00:00", "23:59:59", "24:00:00", "12:60:00", "12:00:60", "12:0+:00"];
    let rows = dates.map(|date| times.map(|time| format!("('{date} {time}', '{date}T{time}')")).join(", ")).join(", ");
    database.sql(&format!("CREATE TABLE t (usual DATETIME, other DATETIME); INSERT INTO t VALUES {rows}"));
    let read = |column: &str| {
        database.json(&format!(r#"Table.TransformRows(table("t"), each try [{column}] otherwise null)"#))
    };
    assert_eq!(read("usual"), read("other"));
    assert_eq!(read("usual")[1], "0001-01-01T23:59:59");
}

/// The items of an array take the plain way.
#[test]
fn postgres_cells_are_read_as_the_items_of_arrays_are() {
    let database = Database::postgres();
    let numerics =
        "0, 0.0001, 0.00001, -0.5, 12.34, -9999.9999, 10000.01, 99999999.9999, 100000000.5, 7, 20000, 'NaN', NULL";
    for (ty, values) in [
        ("numeric", numerics),
        ("numeric(16, 5)", numerics),
        ("int4", "-2147483648, 0, 7, NULL"),
        ("int8", "-9223372036854775807, 9007199254740993, NULL"),
        ("float8", "-0.1, 1e300, 'Infinity', NULL"),
        ("timestamp", "'0001-01-01', '2026-01-31 09:30:00.123456', 'infinity', NULL"),
        ("text", "'', 'é', 'longer than twelve bytes', NULL"),
    ] {
        database.sql(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT v, ARRAY[v] AS a FROM unnest(ARRAY[{values}]::{ty}[]) v"
        ));
        let read =
            |cell: &str| database.m(&format!(r#"Table.TransformRows(table("t"), each try {cell} otherwise "error")"#));
        assert_eq!(read("[v]"), read("[a]{0}"), "{ty}");
        assert_eq!(database.json(r#"Table.RowCount(table("t"))"#), json!(values.split(", ").count()));
    }
}

#[test]
fn a_lookup_for_each_row_sends_few_statements() {
    let database = Database::postgres();
    database.sql(
        "CREATE TABLE t AS SELECT n AS id, 2 * n AS v FROM generate_series(1, 1000) n;
        CREATE FUNCTION statement() RETURNS text STABLE LANGUAGE sql AS 'SELECT statement_timestamp()::text';
        CREATE VIEW w AS SELECT *, statement() FROM t",
    );
    let found = r#"let w = table("w") in List.Buffer(List.Transform({1..1000}, each w{[id = _]}))"#;
    let summary = format!(
        "let found = Table.FromRecords({found}) in {{List.Sum(found[v]), List.Count(List.Distinct(found[statement]))}}"
    );
    let summary = database.json(&summary);
    assert!(summary[0] == 1_001_000 && summary[1].as_u64() < Some(50), "{summary}");
}
