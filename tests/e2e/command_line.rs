//! The options that commands share, the output formats and the exit codes.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, Ran, repository};

const ROWS: &str = r#"#table({"text", "n", "at"}, {{"=1+1, ""é""", 9007199254740993, #datetime(2026, 1, 2, 3, 4, 5)}, {null, 0.5, null}})"#;

#[test]
fn each_format_prints_the_whole_value() {
    let folder = Folder::new();
    let printed = |format| folder.pqfold(&["run", "-e", ROWS, "--format", format]).success();
    assert_eq!(printed("csv"), "text,n,at\n\"=1+1, \"\"é\"\"\",9007199254740993,2026-01-02T03:04:05\n,0.5,\n");
    assert_eq!(printed("m").trim(), ROWS);
    assert_eq!(printed("json").parse::<serde_json::Value>().unwrap()[1], json!({"text": null, "n": 0.5, "at": null}));
    assert_eq!(folder.pqfold(&["run", "-e", "-1"]).success(), "-1\n");
}

#[test]
fn the_preview_shows_errors_and_stops_reading() {
    let endless =
        r#"Table.FromList(List.Generate(() => 1, each true, each _ + 1), each {if _ = 2 then error "two" else _})"#;
    let shown = Folder::new().pqfold(&["run", "-e", endless]).success();
    assert!(
        ["[Error]", "row 2, column 'Column1': Expression.Error: two", "first 40 rows"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
}

#[test]
fn files_are_written_whole_or_not_at_all() {
    let folder = Folder::new();
    let rows = ROWS.replace("0.5", "1");
    for file in ["out.parquet", "out.xlsx", "out.csv"] {
        folder.pqfold(&["run", "-e", &rows, "-o", file]).success();
    }
    const READ: &str = "import json, openpyxl, pyarrow.parquet
cells = openpyxl.load_workbook('out.xlsx').active[2]
print(json.dumps([pyarrow.parquet.read_table('out.parquet').to_pylist()[0], [(c.value, c.data_type) for c in cells]], default=str))";
    let (text, at) = ("=1+1, \"é\"", "2026-01-02 03:04:05");
    assert_eq!(
        folder.python(READ, &[]).json(),
        json!([{"text": text, "n": 9007199254740993_i64, "at": at}, [[text, "s"], ["9007199254740993", "s"], [at, "d"]]])
    );
    let before = folder.listing(".");
    folder
        .pqfold(&["run", "-e", "#table({\"a\"}, {{1}, {error \"x\"}})", "-o", "out.csv"])
        .fails_with(&["row 2, column 'a'"]);
    assert_eq!(folder.listing("."), before);
}

#[test]
fn culture_zone_and_clock_come_from_options_then_the_config() {
    let folder = Folder::new();
    folder.write("deep/Query.pq", "\u{FEFF}{Text.From(1.5),\r\nDateTime.LocalNow()}");
    let run = |options: &[&str]| {
        folder
            .pqfold(&[&["run", "deep/Query.pq", "--format", "json", "--now", "2026-06-10T12:20:00Z"], options].concat())
            .json()
    };
    assert_eq!(run(&[]), json!(["1.5", "2026-06-10T12:20:00"]));
    folder.write("pqfold.toml", "culture = \"de-DE\"\ntimezone = \"Europe/Berlin\"");
    assert_eq!(run(&[]), json!(["1,5", "2026-06-10T14:20:00"]));
    assert_eq!(run(&["--culture", "en-GB", "--timezone", "Europe/London"]), json!(["1.5", "2026-06-10T13:20:00"]));
}

#[test]
fn a_parameter_takes_the_type_of_the_value_that_it_replaces() {
    let folder = Folder::new();
    folder.write(
        "d.pq",
        r#"section S; shared Day = null meta [IsParameterQuery = true, Type = "Date"]; shared Rate = 1; shared Code = "x";
           shared Out = {Day, Rate, Code, Free};"#,
    );
    let run = |rate: &str| {
        let parameters = ["Day=2026-01-31", rate, "Code=007", "Free=5"].map(|parameter| ["--param", parameter]);
        folder.pqfold(&[&["run", "d.pq", "--format", "m", "--culture", "de-DE"], parameters.as_flattened()].concat())
    };
    assert_eq!(run("Rate=1.5").success(), "{#date(2026, 1, 31), 1.5, \"007\", 5}\n");
    run("Rate=1,5").fails_with(&["'1,5' is not a number"]);
    run("Rat=1").fails_with(&["no parameter 'Rat'", "did you mean 'Rate'?"]);
}

#[test]
fn windows_paths_are_mapped_or_refused() {
    let folder = Folder::new();
    folder.write("data/in/a.csv", "x,y\r\n1,2\r\n");
    let query = r#"Table.PromoteHeaders(Csv.Document(File.Contents("c:\reports\in\a.csv")))"#;
    folder.pqfold(&["run", "-e", &format!("try {query} otherwise 1")]).fails_with(&["is not mapped", "[paths]"]);
    folder.write("pqfold.toml", "[paths]\n'C:\\Reports' = \"data\"");
    assert_eq!(folder.evaluate(query), json!([{"x": "1", "y": "2"}]));
    assert_eq!(
        folder.evaluate(r#"Folder.Files("C:\Reports")[[Name], [Folder Path]]"#),
        json!([{"Name": "a.csv", "Folder Path": "C:\\Reports\\in\\"}])
    );
}

#[test]
fn a_password_in_the_config_is_refused_and_not_repeated() {
    let folder = Folder::new();
    for keys in [
        "url = \"mssql://me:hunter2@127.0.0.1/d\"",
        "url = \"mssql://me@127.0.0.1/d\"\npassword = \"hunter2\"",
        "url = hunter2",
    ] {
        let ran = folder
            .write("pqfold.toml", format!("[sql.\"s/d\"]\n{keys}"))
            .pqfold(&["run", "-e", "1"])
            .fails_with(&["password_env"]);
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    folder.write("A.pq", "1").write("B.pq", "2");
    let usages: [&[&str]; 6] = [
        &["run"],
        &["run", "."],
        &["run", "-e", "1", "--culture", "xx-XX"],
        &["run", "-e", "1", "--timezone", "Mars"],
        &["run", "-e", "1", "--memory-limit", "lots"],
        &["run", "-e", "1", "-o", "out.txt"],
    ];
    usages.iter().for_each(|usage| assert_eq!(folder.pqfold(usage).code, Some(2), "{usage:?}"));
    folder.pqfold(&["refresh", ".", "--query", "A"]).fails_with(&["has no destination", "[destination.\"A\"]"]);
}

#[test]
fn standard_input_is_read_and_a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let mut command = folder.command(&["run", "-", "--format", "json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"{1..1000000000000}").unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}

#[test]
fn any_step_can_be_shown() {
    let job = Folder::example("watermark");
    job.refresh();
    let rows = |options: &[&str]| job.pqfold(&[&["run", ".", "--format", "json"], options].concat());
    assert_eq!(rows(&[]).json(), json!([]));
    assert_eq!(rows(&["--step", "dbo_Orders"]).json().as_array().unwrap().len(), 5);
    assert_eq!(rows(&["--step", "Filtered latest"]).json(), json!([{"OrderDate": "2026-01-08T11:20:45.003"}]));
    assert_eq!(rows(&["--step", "Source", "--query", "LastOrderDate"]).json()[0]["OrderID"], 1);
    rows(&["--step", "Filtered Rows"]).fails_with(&["no step 'Filtered Rows'", "did you mean 'Filtered rows'?"]);
}

#[test]
fn the_example_is_the_watermark_job_and_replaces_nothing() {
    let folder = Folder::new();
    folder.pqfold(&["init", "--example", "job"]).success();
    for (file, _) in folder.listing("job").into_iter().filter(|(file, _)| file.is_file()) {
        let original =
            repository().join("queries/watermark").join(file.strip_prefix(folder.path().join("job")).unwrap());
        assert_eq!(
            std::fs::read(&file).unwrap(),
            std::fs::read(original).unwrap(),
            "copy {file:?} to crates/pqfold-cli/example"
        );
    }
    assert!(folder.pqfold(&["refresh", "job"]).success().contains("appended 5 rows"));
    assert!(folder.pqfold(&["test", "job"]).success().contains("1 passed"));
    folder.write("job/Orders.pq", "mine").pqfold(&["init", "--example", "job"]).fails_with(&["already exists"]);
    assert_eq!(folder.read("job/Orders.pq"), "mine");
}

#[test]
fn each_command_has_examples_and_is_completed() {
    let folder = Folder::new();
    let (help, script) = (folder.pqfold(&["--help"]).success(), folder.pqfold(&["completions", "bash"]).success());
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|command| *command != "help").collect();
    assert!(commands.len() >= 12, "{help}");
    for command in commands {
        assert!(
            folder.pqfold(&[command, "--help"]).success().contains(&format!("Examples:\n  pqfold {command}")),
            "{command}"
        );
        assert!(script.contains(&format!("pqfold,{command})")), "{command}");
    }
}
