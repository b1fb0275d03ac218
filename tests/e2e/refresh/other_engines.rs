//! Delta tables that other engines write, and how little of them is read.

use serde_json::json;

use super::{Job, LAKE};
use crate::support::repository;

/// A job in whose folder `delta_tables.py` has written the table `name` as `lake`.
fn with_table(name: &str) -> Job {
    let job = Job::delta();
    let program = std::fs::read_to_string(repository().join("tests/e2e/refresh/delta_tables.py")).unwrap();
    job.python(&program, &[name]).success();
    job
}

#[test]
fn polars_reads_what_is_written_and_its_tables_are_read() {
    let job = Job::delta();
    let rows = r#"#table(
        type table [id = Int64.Type, i = Int32.Type, s = Int16.Type, y = Int8.Type, f = Single.Type, n = number,
                    c = Currency.Type, b = logical, t = text, d = date, at = datetime, bytes = binary],
        {{1, 2, 3, -4, 0.5, 0.1, 1.2345, true, "é", #date(2026, 1, 2), #datetime(2026, 1, 2, 3, 4, 5.678901), #binary({0})}})"#;
    job.write("Load.pq", rows).refresh();
    const COPY: &str = "import json, polars
rows = polars.read_delta('lake')
rows.with_columns(polars.col('at').dt.replace_time_zone(None)).write_delta('copy')
print(json.dumps(rows.row(0), default=str))";
    let expected = json!([
        1,
        2,
        3,
        -4,
        0.5,
        0.1,
        "1.2345",
        true,
        "é",
        "2026-01-02",
        "2026-01-02 03:04:05.678901+00:00",
        "b'\\x00'"
    ]);
    assert_eq!(job.python(COPY, &[]).json(), expected);
    assert!(job.read("copy/_delta_log/00000000000000000000.json").contains("timestamp_ntz"));
    assert_eq!(job.evaluate(&format!("{} = {rows}", LAKE.replace("lake", "copy"))), true);
}

#[test]
fn a_table_with_column_mapping_is_read_and_written() {
    for mode in ["name", "id"] {
        let job = with_table(&format!("mapped_by_{mode}"));
        let row = json!({"id": 1, "a part": "x", "a note": "old", "inside": {"a field": 5}});
        assert_eq!(
            job.evaluate(&format!("Table.SelectRows({LAKE}, each [a part] = \"x\" and [id] = 1)")),
            json!([row])
        );
        job.write("Load.pq", r#"#table({"id", "a part", "a note", "inside", "more"}, {{2, "y", "new", null, true}})"#);
        job.set("schema = \"evolve\"").gives(&[], "appended", 1);
        job.gives(&[], "appended", 1);
        job.pqfold(&["compact", "."]).success();
        assert_eq!(job.column("more"), json!([null, true, true]));
        const READ: &str = "import json, deltalake, pyarrow
query = deltalake.QueryBuilder().register('t', deltalake.DeltaTable('lake'))
print(json.dumps(pyarrow.table(query.execute('select * from t order by id').read_all()).to_pylist()[1]))";
        assert_eq!(
            job.python(READ, &[]).json(),
            json!({"id": 2, "a part": "y", "a note": "new", "inside": null, "more": true})
        );
    }
}

#[test]
fn a_long_log_gets_a_checkpoint_that_keeps_the_marks() {
    let job = Job::delta();
    job.insert(1, 1);
    job.gives(&["--run-id", "first"], "appended", 1);
    (1..15).for_each(|version| _ = job.write(&format!("lake/_delta_log/{version:020}.json"), r#"{"commitInfo":{}}"#));
    job.gives(&[], "appended", 1);
    (0..15).for_each(|version| {
        std::fs::remove_file(job.path().join(format!("lake/_delta_log/{version:020}.json"))).unwrap()
    });
    job.gives(&["--run-id", "first"], "already-run", 0);
    assert_eq!(job.delta_rows("lake").as_array().unwrap().len(), 2);
}

#[test]
fn an_extreme_is_found_in_any_row_group_even_if_the_log_overstates_it() {
    let job = Job::delta();
    let write = "import datetime as dt, deltalake, pyarrow as pa
ids = [n * 37 % 101 for n in range(1, 101)]
rows = pa.table({'id': ids, 'at': [dt.datetime(2026, 1, 1, 0, n // 2, 0, n, dt.timezone.utc) for n in ids]})
deltalake.write_deltalake('lake', rows, writer_properties=deltalake.WriterProperties(max_row_group_size=10))";
    job.python(write, &[]).success();
    let extremes = format!("let t = {LAKE} in {{List.Min(t[id]), List.Max(t[id]), List.Min(t[at]), List.Max(t[at])}}");
    let expected = json!([1, 100, "2026-01-01T00:00:00.000001", "2026-01-01T00:50:00.0001"]);
    assert_eq!(job.evaluate(&extremes), expected);
    for (exact, overstated) in
        [(r#"\"id\":1,"#, r#"\"id\":-5,"#), (r#"\"id\":100"#, r#"\"id\":500"#), ("T00:50", "T09:50")]
    {
        let log = "lake/_delta_log/00000000000000000000.json";
        job.write(log, job.read(log).replace(exact, overstated));
    }
    assert!(job.read("lake/_delta_log/00000000000000000000.json").contains("T09:50"));
    assert_eq!(job.evaluate(&extremes), expected);
}

/// Naming the columns that get statistics leaves the writing to delta-rs.
#[test]
fn files_and_statistics_are_those_that_delta_rs_would_write() {
    let job = Job::delta();
    let make = "import datetime as dt, decimal, deltalake, pyarrow as pa, pyarrow.parquet as pq
def column(make, kind): return pa.array([None if n % 7 == 3 else make(n * 7919 % 140001 - 70000) for n in range(140000)], kind)
moment = lambda n: dt.datetime(1970, 1, 1) + dt.timedelta(days=n, microseconds=n * 1001)
rows = pa.table({'long': column(int, pa.int64()), 'byte': column(lambda n: n % 100, pa.int8()),
    'double': column(lambda n: n / 3, pa.float64()), 'float': column(lambda n: n % 9 / 4, pa.float32()),
    'cents': column(lambda n: decimal.Decimal(n) / 100, pa.decimal128(9, 2)), 'flag': column(lambda n: n > 0, pa.bool_()),
    'wide': column(lambda n: decimal.Decimal(n % 50), pa.decimal128(38, 18)), 'none': column(lambda n: None, pa.string()),
    'text': column(lambda n: ['\\uffe0', '\\U0001f600', '\"a\"'][n % 3], pa.string()),
    'day': column(lambda n: moment(n).date(), pa.date32()), 'at': column(moment, pa.timestamp('us')),
    'utc': column(moment, pa.timestamp('us', 'UTC'))})
deltalake.write_deltalake('source', rows)
deltalake.DeltaTable.create('lake', rows.schema)
named = {'delta.dataSkippingStatsColumns': ','.join(f'`{name}`' for name in rows.column_names)}
deltalake.DeltaTable.create('general', rows.schema, configuration=named)";
    job.python(make, &[]).success();
    job.write("pqfold.toml", "[destination.Load]\ndelta = \"lake\"\n[destination.General]\ndelta = \"general\"\n");
    job.write("Load.pq", LAKE.replace("lake", "source")).write("General.pq", "Load");
    job.pqfold(&["refresh", "."]).success();
    let compare = "import deltalake, pyarrow as pa
ours, theirs, source = map(deltalake.DeltaTable, ['lake', 'general', 'source'])
assert ours.to_pyarrow_table() == source.to_pyarrow_table()
def statistics(table):
    [file] = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    return {name: value for name, value in file.items() if '.' in name or name == 'num_records'}
assert statistics(ours) == statistics(theirs), (statistics(ours), statistics(theirs))
print(sum(value is not None for value in statistics(ours).values()))";
    assert!(job.python(compare, &[]).json().as_u64() > Some(30));
}

#[test]
fn deleted_rows_stay_deleted() {
    let job = with_table("deletion_vector");
    assert_eq!(
        job.evaluate(&format!("let t = {LAKE} in {{t[id], List.Max(t[id]), Table.RowCount(t)}}")),
        json!([[0, 2, 3], 3, 3])
    );
    job.write("Load.pq", r#"#table({"id", "note"}, {{2, "new"}})"#);
    job.set("mode = \"merge\"\nkey = [\"id\"]").gives(&[], "merged", 1);
    assert_eq!(job.column("note"), json!(["old", "new", "old"]));
    assert_eq!(job.python("import polars; print(polars.read_delta('lake').height)", &[]).json(), 3);
}

#[test]
fn sparks_old_timestamps_and_maps_are_read() {
    let row = json!({"at": "9999-12-31T00:00:00", "pairs": [{"key": "a", "value": 1}]});
    assert_eq!(with_table("spark_types").evaluate(LAKE), json!([row]));
}

#[test]
fn only_the_files_that_can_hold_the_answer_are_opened() {
    let job = Job::delta();
    let row = |n: u32| format!(r#"{{{n}, #datetime(2026, 1, {n}, 0, 0, 0.000{n}), "t{n}", {n}.5, {n}.25, "p{n}"}}"#);
    let load = |n| {
        format!(
            "#table(type table [id = Int64.Type, at = datetime, t = text, f = number, c = Currency.Type, p = text], {{{}}})",
            row(n)
        )
    };
    job.set("partition_by = [\"p\"]");
    [1, 3, 2].into_iter().for_each(|n| _ = job.write("Load.pq", load(n)).refresh());
    assert_eq!(job.evaluate(&format!("{LAKE}[id]")), json!([1, 3, 2]));
    ["p=p1", "p=p2"].iter().for_each(|folder| std::fs::remove_dir_all(job.path().join("lake").join(folder)).unwrap());
    let greatest = format!("let t = {LAKE} in {{List.Max(t[id]), List.Max(t[at]), List.Max(t[c]), Table.RowCount(t)}}");
    assert_eq!(job.evaluate(&greatest), json!([3, "2026-01-03T00:00:00.0003", 3.25, 3]));
    for test in [
        "[id] > 2",
        "[at] >= #datetime(2026, 1, 3, 0, 0, 0.0003)",
        "[t] = \"t3\"",
        "[f] > 3",
        "[c] = 3.25",
        "[p] = \"p3\" or [t] = null",
    ] {
        assert_eq!(job.evaluate(&format!("Table.SelectRows({LAKE}, each {test})[id]")), json!([3]), "{test}");
    }
    job.pqfold(&["run", "-e", &format!("List.Min({LAKE}[id])")]).fails_with(&["Delta Lake"]);
}

#[test]
fn skipping_never_changes_an_answer() {
    let job = Job::delta();
    let long = "x".repeat(70);
    let columns = "type table [id = Int64.Type, t = text, f = number, x = Decimal.Type, at = datetime]";
    let rows = [
        format!(r#"{{1, "{long}b", 10, 0.123456789012345678, #datetime(1969, 12, 31, 23, 59, 59.9999)}}, {{2, null, #nan, null, null}}"#),
        r##"{3, "😀", -0, 1234567890123456789.5, #datetime(2026, 1, 1, 0, 0, 0.0009)}, {4, "#(FFFD)", #infinity, 1, null}"##.into(),
        r#"{5, null, null, null, null}"#.into(),
        r#"{6, "", 1e-300, -0.1, #datetime(2026, 1, 1, 0, 0, 0.0001)}"#.into(),
    ];
    rows.iter().for_each(|rows| _ = job.write("Load.pq", format!("#table({columns}, {{{rows}}})")).refresh());
    let comparisons =
        ["each c(_) = v", "each c(_) < v", "each c(_) <= v", "each c(_) > v", "each c(_) >= v", "each not (c(_) > v)"];
    let each_column = ["t", "f", "x", "at"].map(|column| {
        let tests = comparisons.map(|test| format!("Table.SelectRows(t, {})[id]", test.replace("c(_)", &format!("[{column}]"))));
        format!("List.Transform(t[{column}], (v) => {{{}}}), Text.From(List.Max(t[{column}])), Text.From(List.Min(t[{column}]))", tests.join(", "))
    });
    let all = format!("let t = {LAKE} in {{{}}}", each_column.join(", "));
    assert_eq!(job.evaluate(&all), job.pqfold(&["run", "-e", &all, "--format", "json", "--no-fold"]).json());
}
