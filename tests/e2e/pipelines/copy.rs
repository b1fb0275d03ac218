//! Copy, GetMetadata and Delete.

use super::*;
use crate::support::Postgres;

fn plain(dataset: Json) -> (Json, Json) {
    (dataset, json!({}))
}

fn with_settings(mut activity: Json, more: Json) -> Json {
    activity["typeProperties"] = with(activity["typeProperties"].take(), more);
    activity
}

pub fn names_in(job: &Folder, folder: &str) -> Vec<String> {
    let root = job.path().join("lake/Files").join(folder);
    let files = job.listing(&root).into_iter().filter(|(file, _)| file.is_file());
    files.map(|(file, _)| file.strip_prefix(&root).unwrap().display().to_string()).collect()
}

#[test]
fn delimited_text_is_read_as_people_save_it() {
    let job = Folder::with_stores();
    let utf16: Vec<u8> = "\u{FEFF}a\tb\r\né\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let header = |more| with(json!({"firstRowAsHeader": true}), more);
    let cases: [(&[u8], Json, Json); 7] = [
        (b"1,\r2,x", json!({}), json!([{"Prop_0": "1", "Prop_1": null}, {"Prop_0": "2", "Prop_1": "x"}])),
        (
            b"\xEF\xBB\xBFa,b\n\n\"x\\\"y\\\\\",\"C:\\temp\r\n\"\"z\"\"\"\n\n",
            header(json!({})),
            json!([{"a": "x\"y\\", "b": "C:\\temp\r\n\"z\""}]),
        ),
        (
            b"a||b\n\"x\\\"||NULL",
            header(json!({"columnDelimiter": "||", "escapeChar": "\"", "nullValue": "NULL"})),
            json!([{"a": "x\\", "b": null}]),
        ),
        (
            b"a;b\n\"x\\;y;5\" nail",
            header(json!({"columnDelimiter": ";", "quoteChar": ""})),
            json!([{"a": "\"x;y", "b": "5\" nail"}]),
        ),
        (b"a,\n\xE9,2", header(json!({"encodingName": "Windows-1252"})), json!([{"a": "é", "Prop_1": "2"}])),
        (&utf16, header(json!({"columnDelimiter": "\t"})), json!([{"a": "é", "b": "2"}])),
        (b"", header(json!({})), json!([])),
    ];
    let read = |at: usize, settings: &Json| {
        let dataset = files("DelimitedText", &format!("{at}.csv"), settings.clone());
        activity(&at.to_string(), "Lookup", json!({"datasetSettings": dataset, "firstRowOnly": false}))
    };
    cases.iter().enumerate().for_each(|(at, (bytes, ..))| _ = job.write(&format!("lake/Files/{at}.csv"), bytes));
    let run = job.pipeline(cases.iter().enumerate().map(|(at, (_, settings, _))| read(at, settings)).collect()).run();
    cases
        .iter()
        .enumerate()
        .for_each(|(at, (.., rows))| assert_eq!(step(&run, &at.to_string())["output"]["value"], *rows));
    for (text, error) in
        [("a,b\n1,2\n1,2,3", "Line 3 has 3 fields"), ("a,b\n\"1,2\n3,4", "A quote in line 2 is never closed")]
    {
        job.write("lake/Files/0.csv", text)
            .pipeline(json!([read(0, &header(json!({})))]))
            .run_to_failure(&[error, "0.csv"]);
    }
}

#[test]
fn any_text_survives_a_trip_through_a_file() {
    let (job, mut random) = (Folder::with_stores(), fastrand::Rng::with_seed(8));
    let mut text = || {
        String::from_iter(
            (0..random.usize(1..60)).map(|_| random.choice(['a', 'é', ',', '"', '\\', '\n', '\r', ' ']).unwrap()),
        )
    };
    let rows: Vec<String> = (0..1_500).map(|at| format!("({at}, '{}', '{}')", text(), text())).collect();
    job.sql("d.db", &format!("CREATE TABLE t (n INT, a TEXT, b TEXT); INSERT INTO t VALUES {}; CREATE TABLE back (n INT, a TEXT, b TEXT)", rows.join(", ")));
    for (settings, quotes_all) in
        [(json!({}), true), (json!({}), false), (json!({"escapeChar": "\""}), false), (json!({"quoteChar": ""}), true)]
    {
        let file = files("DelimitedText", "t.csv", with(settings, json!({"firstRowAsHeader": true})));
        let out =
            copy("Out", plain(sql_table("t")), (file.clone(), json!({"formatSettings": {"quoteAllText": quotes_all}})));
        job.pipeline(json!([
            out,
            copy("In < Out", plain(file), (sql_table("back"), json!({"preCopyScript": "DELETE back"})))
        ]))
        .run();
        assert_eq!(job.select("Db", "SELECT * FROM back"), job.select("Db", "SELECT * FROM t"));
    }
}

#[test]
fn text_is_converted_to_the_types_of_a_table_that_exists() {
    let job = Folder::with_stores();
    job.select(
        "Db",
        "CREATE TABLE T (Id int, Price decimal(9, 2), At datetime2, Ok bit, Other varchar(9) DEFAULT 'kept')",
    );
    job.write("lake/Files/a.csv", "id,price,at,ok\n1,1.005,2026-03-01T10:00:00+02:00,TRUE\n2,,3/2/2026,0\n");
    let load = copy("Load", plain(csv("a.csv")), plain(sql_table("t")));
    let run = job
        .pipeline(json!([
            load,
            copy("On < Load", plain(sql_table("T")), plain(lake_table("T"))),
            copy("Again < On", plain(csv("a.csv")), plain(lake_table("t")))
        ]))
        .run();
    assert_eq!([&step(&run, "Load")["output"]["rowsCopied"], &step(&run, "Load")["output"]["filesRead"]], [2, 1]);
    let rows = [
        "1,1.01,2026-03-01T08:00:00,true,kept",
        "2,,2026-03-02T00:00:00,false,kept",
        "1,1.01,2026-03-01T08:00:00,true,",
        "2,,2026-03-02T00:00:00,false,",
    ];
    assert_eq!(job.select("Lake", "SELECT * FROM T"), rows);

    job.write("lake/Files/a.csv", "id,price,at,ok\n3,1,,\n4,\"1,5\",,\n");
    job.pipeline(json!([load])).run_to_failure(&["\"1,5\"", "row 2, column 'Price'"]);
    assert_eq!(job.select("Db", "SELECT COUNT(*) FROM T"), ["2"]);
    job.edit("lake/Files/a.csv", "\n4,", "\ntoo short\n4,");
    let run = job.pipeline(json!([with_settings(load.clone(), json!({"enableSkipIncompatibleRow": true}))])).run();
    assert_eq!([&step(&run, "Load")["output"]["rowsCopied"], &step(&run, "Load")["output"]["rowsSkipped"]], [1, 2]);
    job.write("lake/Files/a.csv", "id,prize\n1,2\n")
        .pipeline(json!([load]))
        .run_to_failure(&["no column 'prize'", "did you mean 'Price'?"]);
}

#[test]
fn mappings_pick_rename_and_type_columns() {
    let job = Folder::with_stores();
    job.write("lake/Files/in/a.txt", "Report\n\n31.01.2026;1,5;x;7\n");
    let source =
        json!({"formatSettings": {"skipLineCount": 1}, "additionalColumns": [{"name": "From", "value": "$$FILEPATH"}]});
    let mappings = json!([
        {"source": {"ordinal": 4}, "sink": {"name": "N", "type": "Int32"}},
        {"source": {"ordinal": 1}, "sink": {"name": "Day", "type": "DateTime", "physicalType": "date"}},
        {"source": {"ordinal": 2, "type": "Double"}, "sink": {"name": "Kg"}},
        {"source": {"name": "From"}, "sink": {"name": "File"}},
    ]);
    let translator = json!({"mappings": mappings, "typeConversionSettings": {"culture": "de-DE"}});
    let load =
        copy("Load", (files("DelimitedText", "in/", json!({"columnDelimiter": ";"})), source), plain(lake_table("T")));
    job.pipeline(json!([with_settings(load, json!({"translator": translator}))])).run();
    assert_eq!(job.delta_rows("lake/Tables/T"), json!([[7, "2026-01-31", 1.5, "a.txt"]]));
    assert!(job.read("lake/Tables/T/_delta_log/00000000000000000000.json").contains(r#"\"N\",\"type\":\"integer\""#));
}

#[test]
fn each_file_must_have_the_mapped_columns() {
    let job = Folder::with_stores();
    job.write("lake/Files/in/a.csv", "n,m\n1,2\n").write("lake/Files/in/b.csv", "n;m\n3;4\n");
    let mappings = json!({"translator": {"mappings": [{"source": {"name": "m"}, "sink": {"name": "M"}}]}});
    job.pipeline(json!([with_settings(copy("Copy", plain(csv("in/")), plain(lake_table("T"))), mappings)]));
    job.run_to_failure(&["The column 'm'", "b.csv", "'n;m'"]);
    job.write("lake/Files/in/b.csv", "M,n\n4,3\n").run();
    assert_eq!(job.select("Lake", "SELECT * FROM T ORDER BY 1"), ["2", "4"]);
}

#[test]
fn tables_are_created_replaced_and_merged() {
    let (job, server) = (Folder::with_stores(), Postgres::start());
    job.write("pqfold.toml", format!("{CONFIG}[connection.Pg]\n{}", server.keys()));
    job.select("Db", "CREATE TABLE s (k int, v varchar(9)) INSERT s VALUES (1, 'a'), (2, 'b')");
    let from = |query: &str| (sql_table(""), json!({"sqlReaderQuery": query}));
    let in_postgres = with(sql_table("t"), json!({"externalReferences": {"connection": "Pg"}}));
    let creates = json!({"tableOption": "autoCreate"});
    let upsert = json!({"writeBehavior": "Upsert", "upsertSettings": {"keys": ["k"]}});
    job.pipeline(json!([copy("A", from("SELECT * FROM s"), plain(sql_table("t")))]))
        .run_to_failure(&["has no table [dbo].[t]", "autoCreate"]);
    for (connection, table, first, second) in [
        ("Db", sql_table("t"), &creates, &upsert),
        ("Pg", in_postgres, &creates, &upsert),
        ("Lake", lake_table("t"), &json!({}), &json!({"tableActionOption": "Upsert", "keyColumns": ["k"]})),
    ] {
        job.pipeline(json!([
            copy("Empty", from("SELECT * FROM s WHERE k = 0"), (table.clone(), first.clone())),
            copy("All < Empty", from("SELECT * FROM s"), plain(table.clone())),
            copy("Merge < All", from("SELECT k + 1 AS k, 'new' AS v FROM s"), (table, second.clone())),
        ]));
        job.run();
        assert_eq!(job.select(connection, "SELECT k, v FROM t ORDER BY k"), ["1,a", "2,new", "3,new"]);
    }
    job.pipeline(json!([copy(
        "A",
        from("SELECT 1.5 AS x"),
        (lake_table("t"), json!({"tableActionOption": "OverwriteSchema"}))
    )]))
    .run();
    assert_eq!(job.delta_rows("lake/Tables/t"), json!([["1.5"]]));
}

/// A server's catalog lists it, so an export of every table asks for it.
#[test]
fn the_table_of_marks_can_be_copied() {
    let job = Folder::with_stores();
    job.select("Db", "CREATE PROCEDURE p AS SELECT 1");
    let run = job.pipeline(json!([copy("Copy", plain(sql_table("pqfold_marks_v1")), plain(csv("marks.csv")))])).run();
    assert_eq!(step(&run, "Copy")["output"]["rowsCopied"], 1);
}

#[test]
fn passes_that_append_at_once_lose_nothing() {
    let job = Folder::with_stores();
    job.select("Db", "CREATE TABLE t (n int)");
    let source = (sql_table(""), json!({"sqlReaderQuery": "SELECT @{item()} AS n"}));
    let body = json!([
        copy("Delta", source.clone(), plain(lake_table("t"))),
        copy("Sql", source, plain(sql_table("t"))),
        script("Insert", "INSERT t VALUES (0)")
    ]);
    job.pipeline(json!([activity("Each", "ForEach", json!({"items": "@range(1, 30)", "activities": body}))])).run();
    assert_eq!(
        [job.select("Lake", "SELECT COUNT(*), SUM(n) FROM t"), job.select("Db", "SELECT COUNT(*), SUM(n) FROM t")],
        [["30,465"], ["60,465"]]
    );
}

#[test]
fn files_change_format_and_keep_their_folders() {
    let job = Folder::with_stores();
    ["2025/a.csv", "2026/b.csv", "2026/deep/c.csv", "2026/d.txt"]
        .iter()
        .for_each(|name| _ = job.write(&format!("lake/Files/in/{name}"), format!("n\n{name}\n")));
    job.write(
        "lake/Files/orders.json",
        r#"{"shop": {"name": "A"}, "lines": [{"n": 1}, {"n": 2.5}]} {"shop": {"name": "B"}, "lines": [{}]}"#,
    );
    let (of_2026, other) =
        (json!({"storeSettings": {"wildcardFolderPath": "in/*6", "wildcardFileName": "?.csv"}}), |ty, path| {
            files(ty, path, json!({}))
        });
    let flat = json!({"collectionReference": "$['lines']", "mappings": [{"source": {"path": "$['shop']['name']"}, "sink": {"name": "Shop"}}, {"source": {"path": "['n']"}, "sink": {"name": "N"}}]});
    job.pipeline(json!([
        copy("Parquet", (csv("ignored/"), of_2026.clone()), plain(other("Parquet", "parquet/"))),
        copy("Merged < Parquet", plain(other("Parquet", "parquet/")), (other("Json", "all.json"), json!({"formatSettings": {"filePattern": "arrayOfObjects"}}))),
        copy("Parts", plain(csv("in/")), (csv("parts/"), json!({"storeSettings": {"copyBehavior": "MergeFiles"}, "formatSettings": {"maxRowsPerFile": 3, "fileNamePrefix": "p", "fileExtension": ".csv"}}))),
        with_settings(copy("Flat", plain(other("Json", "orders.json")), plain(csv("flat.csv"))), json!({"translator": flat})),
        copy("Move < Parquet < Parts", (other("Binary", "in/2026/"), json!({"storeSettings": {"recursive": false, "deleteFilesAfterCompletion": true}})), plain(other("Binary", "done/"))),
    ]));
    job.run();
    assert_eq!(names_in(&job, "parquet"), ["2026/b.parquet", "2026/deep/c.parquet"]);
    assert_eq!(
        job.read("lake/Files/all.json").parse::<Json>().unwrap(),
        json!([{"n": "2026/b.csv"}, {"n": "2026/deep/c.csv"}])
    );
    assert_eq!(
        (names_in(&job, "parts").len(), job.read("lake/Files/parts/p_00001.csv")),
        (2, "n\r\n\"2026/deep/c.csv\"\r\n".into())
    );
    assert_eq!(job.read("lake/Files/flat.csv"), "Shop,N\r\n\"A\",1\r\n\"A\",2.5\r\n\"B\",\r\n");
    assert_eq!([names_in(&job, "done"), names_in(&job, "in")], [["b.csv", "d.txt"], ["2025/a.csv", "2026/deep/c.csv"]]);
    job.pipeline(json!([copy(
        "Out",
        plain(csv("flat.csv")),
        plain(csv("@{'../../x.csv'}".replace('/', "\\").as_str()))
    )]))
    .run_to_failure(&["'..' cannot be the name"]);
}

#[test]
fn metadata_has_the_fields_that_are_asked_for() {
    let job = Folder::with_stores();
    job.write("lake/Files/inbox/sub/x", "").arrives("a.csv", Some("1,,,"), 1);
    job.arrives("b.csv", Some("2,,,"), 2);
    let look = |name, path, fields: Json, settings: Json| {
        activity(
            name,
            "GetMetadata",
            json!({"datasetSettings": csv(path), "fieldList": fields, "storeSettings": settings}),
        )
    };
    let period =
        json!({"modifiedDatetimeStart": "2026-01-02T00:00:00Z", "modifiedDatetimeEnd": "2026-01-03T00:00:00Z"});
    job.pipeline(json!([
        look(
            "File",
            "inbox/a.csv",
            json!(["exists", "itemName", "itemType", "size", "lastModified", "columnCount"]),
            json!({})
        ),
        look("Folder", "inbox/", json!(["childItems"]), json!({})),
        look("Period", "inbox/", json!(["childItems"]), period),
        look("Missing", "nothing/", json!(["exists", "childItems"]), json!({})),
    ]));
    let run = job.run();
    let outputs = json!([
        {"exists": true, "itemName": "a.csv", "itemType": "File", "size": 36, "lastModified": "2026-01-02T00:00:00Z", "columnCount": 4},
        {"childItems": [{"name": "a.csv", "type": "File"}, {"name": "b.csv", "type": "File"}, {"name": "sub", "type": "Folder"}]},
        {"childItems": [{"name": "a.csv", "type": "File"}]},
        {"exists": false},
    ]);
    assert_eq!(
        Json::from_iter(["File", "Folder", "Period", "Missing"].map(|name| step(&run, name)["output"].clone())),
        outputs
    );
    job.pipeline(json!([look("Missing", "nothing/", json!(["childItems"]), json!({}))]))
        .run_to_failure(&["There is no file or folder"]);
}

#[test]
fn delete_takes_only_what_it_is_told_to() {
    let job = Folder::with_stores();
    ["in/a.csv", "in/b.txt", "in/c.txt", "in/sub/d.csv", "in/sub/e.txt", "keep.csv"]
        .iter()
        .for_each(|name| _ = job.write(&format!("lake/Files/{name}"), ""));
    for (path, settings, count, left) in [
        ("in/", json!({"recursive": true, "wildcardFileName": "*.csv"}), 2, 4),
        ("in/b.txt", json!({"recursive": true}), 1, 3),
        ("in/b.txt", json!({}), 0, 3),
        ("in/", json!({"recursive": true, "modifiedDatetimeEnd": "2001-01-01"}), 0, 3),
        ("in/", json!({}), 1, 2),
        ("in/", json!({"recursive": true}), 1, 1),
    ] {
        let run = job
            .pipeline(json!([activity(
                "Delete",
                "Delete",
                json!({"datasetSettings": csv(path), "storeSettings": settings})
            )]))
            .run();
        assert_eq!(
            (&step(&run, "Delete")["output"]["filesDeleted"], names_in(&job, "").len()),
            (&json!(count), left),
            "{path} {settings}"
        );
    }
    assert!(!job.path().join("lake/Files/in").exists());
}
