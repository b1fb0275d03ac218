//! `Parquet.Document`, on files that Arrow writes.

use serde_json::json;

use crate::support::Folder;

const TABLE: &str = r#"Parquet.Document(File.Contents("a.parquet"))"#;

fn parquet(columns: &str, options: &str) -> Folder {
    let folder = Folder::new();
    let start = "import datetime as dt, decimal, pyarrow as pa, pyarrow.parquet as pq";
    folder.python(&format!("{start}\npq.write_table(pa.table({{{columns}}}), 'a.parquet', {options})"), &[]).success();
    folder
}

#[test]
fn every_type_keeps_its_values() {
    let cases = [
        ("[2**53 + 1]", "9007199254740993"),
        ("pa.array([2**64 - 1], pa.uint64())", r#"Decimal.From("18446744073709551615")"#),
        ("[decimal.Decimal('1.25')]", "1.25"),
        ("pa.array(['é']).dictionary_encode()", "\"é\""),
        ("pa.array([None], pa.string())", "null"),
        ("[b'a']", "#binary({97})"),
        ("[dt.date(2026, 1, 31)]", "#date(2026, 1, 31)"),
        ("pa.array([1000000700], pa.timestamp('ns'))", "#datetime(1970, 1, 1, 0, 0, 1.0000007)"),
        ("[dt.time(9, 30)]", "#time(9, 30, 0)"),
        ("[dt.timedelta(days=1)]", "#duration(1, 0, 0, 0)"),
        ("pa.array([[{'a': 1}, None]], pa.list_(pa.struct([('a', pa.uint8())])))", "{[a = 1], null}"),
        ("pa.array([[('k', 1)]], pa.map_(pa.string(), pa.int32()))", r#"{[key = "k", value = 1]}"#),
    ];
    let columns: Vec<String> = cases.iter().zip(0..).map(|((python, _), at)| format!("'c{at}': {python}")).collect();
    let expected = format!("{{{{{}}}}}", cases.map(|(_, m)| m).join(", "));
    for compression in ["snappy", "zstd", "gzip"] {
        parquet(&columns.join(", "), &format!("compression='{compression}'"))
            .assert_m(&format!("Table.ToRows({TABLE})"), &expected);
    }
    let spark = parquet("'a': [dt.datetime(9999, 12, 31)]", "use_deprecated_int96_timestamps=True, store_schema=False");
    spark.assert_m(&format!("{TABLE}[a]"), "{#datetime(9999, 12, 31, 0, 0, 0)}");
}

#[test]
fn row_groups_come_in_order_and_filters_skip_them() {
    let folder = parquet("'n': range(50000), 't': [f't{n}' for n in range(50000)]", "row_group_size=5000");
    let misplaced = format!(r#"Table.SelectRows(Table.AddIndexColumn({TABLE}, "i"), each [i] <> [n])"#);
    assert_eq!(folder.quietly(&format!("{{Table.RowCount({TABLE}), Table.RowCount({misplaced})}}")), json!([50000, 0]));
    let few = format!("Table.SelectRows({TABLE}[[t], [n]], each [n] >= 14999 and [n] < 15001)");
    assert_eq!(folder.quietly(&few), json!([{"t": "t14999", "n": 14999}, {"t": "t15000", "n": 15000}]));
    assert!(folder.pqfold(&["explain", "-e", &few]).success().contains("2 of 10 row groups"));
    let streamed =
        r#"Binary.Decompress(Binary.Compress(File.Contents("a.parquet"), Compression.GZip), Compression.GZip)"#;
    assert_eq!(folder.quietly(&format!("Parquet.Document({streamed}){{49999}}[t]")), "t49999");
}

#[test]
fn a_damaged_file_is_an_error() {
    let folder = parquet("'n': range(1000)", "");
    let mut bytes = std::fs::read(folder.path().join("a.parquet")).unwrap();
    bytes[4..40].fill(0xFF);
    for damaged in [&bytes[..], &bytes[..100], b"", b"\xFF\xFF\xFF\x7FPAR1"] {
        folder.write("a.parquet", damaged).run_m(TABLE).fails_with(&["DataFormat.Error", "couldn't read 'a.parquet'"]);
    }
}

/// Few values make a dictionary, close ones a short literal each, and the rest plain pages.
#[test]
fn arrow_reads_back_what_is_written_and_its_statistics_hold() {
    let folder = Folder::new();
    let make = "import datetime as dt, decimal, random, pyarrow as pa, pyarrow.parquet as pq, pyarrow.compute as pc
random.seed(1)
kinds = [lambda n: n, lambda n: 2**40 - n * 256, lambda n: n * 7919**4 % 2**63 - 2**62, lambda n: n / 4, lambda n: n / -7,
    lambda n: f'{n % 977}' * (n % 4), lambda n: f'a text that is long é{n}', lambda n: n % 3 == 0, lambda n: bytes([n % 256]),
    lambda n: dt.date(2000, 1, 1) + dt.timedelta(n), lambda n: dt.datetime(1960, 1, 1) + dt.timedelta(0, n * 1.5),
    lambda n: decimal.Decimal(n) / 100, lambda n: decimal.Decimal(n - 50) * 10**20]
spreads = [lambda n: n, lambda n: random.randrange(300), lambda n: n // 5000, lambda n: random.choice([n, None, None])]
table = pa.table({f'c{k}_{s}': [None if (m := spread(n)) is None else kind(m) for n in range(20000)]
    for k, kind in enumerate(kinds) for s, spread in enumerate(spreads)})";
    folder.python(&format!("{make}\npq.write_table(table, 'a.parquet')"), &[]).success();
    folder.pqfold(&["run", "-e", TABLE, "-o", "b.parquet"]).success();
    let check = "written = pq.ParquetFile('b.parquet')
for at, (given, read) in enumerate(zip(table.columns, written.read().columns, strict=True)):
    assert read.to_pylist() == given.to_pylist(), at
    noted, bounds = written.metadata.row_group(0).column(at).statistics, pc.min_max(given).as_py()
    assert noted.null_count == given.null_count, at
    assert pa.types.is_binary(given.type) or (noted.min, noted.max) == (bounds['min'], bounds['max']), at";
    folder.python(&format!("{make}\n{check}"), &[]).success();
}
