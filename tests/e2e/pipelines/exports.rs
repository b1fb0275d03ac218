//! The layouts of exports, and `check` and `init` on them.

use super::*;

#[test]
fn an_unsupported_activity_is_refused_before_anything_runs() {
    let job = Folder::with_stores();
    let mail = json!([each("Each", "@range(1, 2)", json!([activity("Mail", "Office365Outlook", json!({}))]))]);
    job.write("C.DataPipeline/pipeline-content.json", json!({"properties": {"activities": mail}}).to_string());
    let call = |child| activity("Call < Create", "ExecutePipeline", json!({"pipeline": {"referenceName": child}}));
    let rest = copy("Rest < Create", (json!({"type": "RestResource"}), json!({})), (csv("a.csv"), json!({})));
    for (last, error) in [
        (call("C"), "The activity type Office365Outlook is not supported"),
        (call("P"), "in a circle"),
        (call("Z"), "[pipeline.Z]"),
        (rest, "The dataset type RestResource"),
    ] {
        job.pipeline(json!([script("Create", "CREATE TABLE t (a int)"), last])).start(&[]).fails_with(&[error]);
    }
    assert!(!job.path().join("d.db").exists() && !job.path().join(".pqfold").exists());
}

#[test]
fn check_lists_every_fault_with_its_line() {
    let job = Folder::new();
    job.pipeline(json!([
        set("Syntax", "text", "@concat('a'"),
        note("Names", "@{activity('Syntaks').output}@{pipeline().parameters.Nope}@{frob()}@{trim()}"),
        set("Itself", "count", "@add(variables('count'), 1)"),
        activity("Spark", "ExecuteDataFlow", json!({})),
        with(activity("Off", "ExecuteDataFlow", json!({"x": "@("})), json!({"state": "Inactive"})),
    ]));
    job.write("pipeline/cut.json", "{\n\"properties\": ")
        .write("pipeline/round.json", json!({"activities": [fail("A < B"), fail("B < A")]}).to_string());
    let faults: Json =
        job.write("Q.pq", "Nope").pqfold(&["check", ".", "--format", "json"]).fails_with(&[]).stdout.parse().unwrap();
    let line = |part: &str| 1 + job.read(FILE).lines().position(|line| line.contains(part)).unwrap();
    let expected = json!([
        [1, "unknown-name", "Nope"],
        [line("concat"), "syntax", null],
        [line("frob"), "unknown-name", "Syntaks"],
        [line("frob"), "unknown-name", "Nope"],
        [line("frob"), "unknown-name", "frob"],
        [line("frob"), "argument-count", "trim"],
        [line("@add"), "syntax", "count"],
        [line("\"Spark\""), "unsupported", "ExecuteDataFlow"],
        [2, "syntax", null],
        [1, "syntax", null],
    ]);
    assert_eq!(
        Json::from_iter(faults.as_array().unwrap().iter().map(|it| json!([it["line"], it["code"], it["name"]]))),
        expected
    );
}

#[test]
fn init_maps_all_that_a_pipeline_and_its_dataflows_name() {
    for (example, path, expected) in [
        (
            "pipeline-bulk-export",
            "pipeline/ExportTables.json",
            &["[connection.ShopDb]\nurl = \"sqlite:data/Shop.db\"", "[connection.Storage]\npath ="][..],
        ),
        (
            "pipeline-day-by-day",
            "Day by Day.DataPipeline",
            &["[warehouse.Control]\nids = [\"c94d07e8", "[sql.\"sales.example.com/Sales\"]", "[lakehouse.Sales]"],
        ),
        ("pipeline-new-files", ".", &["[lakehouse.Sensors]\nids = [\"5d1c7e92", "[notebook.7f40b9c3"]),
    ] {
        let job = Folder::example(example);
        std::fs::remove_file(job.path().join("pqfold.toml")).unwrap();
        job.pqfold(&["pipeline", path]).fails_with(&["is not mapped"]);
        job.pqfold(&["init", path]).success();
        let config = job.read("pqfold.toml");
        expected.iter().for_each(|part| assert!(config.contains(part), "no {part} in {config}"));
        assert_eq!(config.matches("[warehouse.").count(), usize::from(example.ends_with("day")), "{config}");
        let ran = job.pqfold(&["pipeline", path]);
        assert!(!ran.stderr.contains("not mapped") && !ran.stderr.contains("pqfold.toml, line"), "{ran:?}");
    }
}

#[test]
fn a_template_with_older_datasets_runs_by_its_connection_string() {
    let job = Folder::new();
    job.sql("d.db", "CREATE TABLE \"sales.T\" (a INT, b TEXT); INSERT INTO \"sales.T\" VALUES (1, 'x')");
    job.write(
        "pqfold.toml",
        "[sql.\"db.example.com/North\"]\nurl = \"sqlite:d.db\"\n[connection.Blob]\npath = \"blob\"\n",
    );
    let resource = |kind: &str, name: &str, properties: Json| json!({"type": format!("Microsoft.DataFactory/factories/{kind}"), "name": format!("[concat(parameters('factoryName'), '/{name}')]"), "properties": properties});
    let reference = |ty: &str, name: &str| json!({"type": ty, "referenceName": name, "parameters": {"db": "North"}});
    let ends =
        json!({"inputs": [reference("DatasetReference", "From")], "outputs": [reference("DatasetReference", "To")]});
    let copy =
        with(activity("Copy", "Copy", json!({"source": {"type": "SqlSource"}, "sink": {"type": "BlobSink"}})), ends);
    let string = "Server=tcp:db.example.com,1433;Database=@{linkedService().db};Password=s3cret";
    let resources = json!([
        resource("pipelines", "Export", json!({"activities": [copy]})),
        resource(
            "linkedServices",
            "Sql",
            json!({"type": "SqlServer", "parameters": {"db": {"type": "String"}}, "typeProperties": {"connectionString": string}})
        ),
        resource(
            "datasets",
            "From",
            json!({"type": "SqlServerTable", "linkedServiceName": reference("LinkedServiceReference", "Sql"), "typeProperties": {"tableName": "[[sales].[T]"}})
        ),
        resource(
            "datasets",
            "To",
            json!({"type": "AzureBlob", "linkedServiceName": reference("LinkedServiceReference", "[parameters('Blob')]"), "typeProperties": {"folderPath": "out/x", "format": {"type": "TextFormat"}}})
        ),
    ]);
    let ran = job
        .write("t.json", format!("\u{FEFF}{}", json!({"resources": resources})))
        .pqfold(&["pipeline", "t.json", "--format", "json"]);
    assert!(!ran.success().contains("s3cret"));
    assert_eq!(job.read("blob/out/x/sales.T.txt"), "1,x\r\n");

    // A gallery's template leaves whole settings to be filled in. Without its location, a dataset would be all files.
    let nowhere =
        resource("datasets", "To", json!({"type": "Binary", "typeProperties": {"location": "[parameters('Where')]"}}));
    let template = json!({"parameters": {"Where": {"type": "object"}}, "resources": [resources[0], nowhere]});
    job.write("t.json", template.to_string()).pqfold(&["pipeline", "t.json"]).fails_with(&["'Where' has no value"]);
}
