//! Kills, resumed runs, history and overlap.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use pqfold::{Access, Options};
use pqfold_pipeline::{Monitor, Pipeline, Start, Step};
use serde_json::json;

use super::*;

const KILLED: i32 = 9;
const TEST: &str = "pipelines::resume::a_kill_at_any_boundary_loses_and_repeats_nothing";

/// Ends the process at a boundary: just after an activity's start is recorded, or just before its end is.
struct Killer(AtomicUsize);

impl Killer {
    fn pass(&self) {
        if self.0.fetch_sub(1, Ordering::SeqCst) == 0 {
            std::process::exit(KILLED);
        }
    }
}

impl Monitor for Killer {
    fn started(&self, _: &Step) {
        self.pass();
    }

    fn finished(&self, _: &Step, _: Option<&pqfold::Error>) {
        self.pass();
    }
}

/// Kills a run of a new `job` at each boundary in turn, and gives each to `then`. Says how many there are.
fn at_every_boundary(job: impl Fn() -> Folder, then: impl Fn(&Folder, usize)) -> usize {
    let is_killed = |boundary: &usize| {
        let job = job();
        let mut victim = Command::new(std::env::current_exe().unwrap());
        let ran = victim
            .args(["--exact", TEST])
            .env("KILL_AT", boundary.to_string())
            .current_dir(job.path())
            .output()
            .unwrap();
        assert!(matches!(ran.status.code(), Some(0 | KILLED)), "{:?}", Ran::from(ran));
        (ran.status.code() == Some(KILLED)).then(|| then(&job, *boundary)).is_some()
    };
    (0..).take_while(is_killed).count()
}

fn resume(job: &Folder) {
    job.pqfold(&["pipeline", ".", "--resume", "last"]).success();
}

#[test]
fn a_kill_at_any_boundary_loses_and_repeats_nothing() {
    // This test is also the process that it kills.
    if let Ok(boundary) = std::env::var("KILL_AT") {
        let pipeline = Pipeline::open(".", Options { access: Access::all(), ..Options::default() }).unwrap();
        let run = pipeline.run(Start::Next, &Killer(boundary.parse::<usize>().unwrap().into())).unwrap();
        return assert_eq!(run.error, None);
    }
    let watermark = |job: &Folder, resumes: bool| {
        job.select("Control", "INSERT INTO data_source_table VALUES (4, 'Dee', '2026-04-01')");
        resumes.then(|| resume(job));
        job.pqfold(&["pipeline", "."]).success();
        assert_eq!(Vec::from_iter(job.copied_lines().iter().map(|line| line[..1].to_owned())), ["1", "2", "3", "4"]);
    };
    assert_eq!(at_every_boundary(|| Folder::example("pipeline-watermark"), |job, _| watermark(job, true)), 8);
    // A scheduler does not resume, and just runs it again.
    assert_eq!(at_every_boundary(|| Folder::example("pipeline-watermark"), |job, _| watermark(job, false)), 8);

    let two_days = || {
        let job = Folder::example("pipeline-day-by-day");
        job.edit("Day by Day.DataPipeline/pipeline-content.json", "\"defaultValue\": 30", "\"defaultValue\": 2");
        job
    };
    let boundaries = at_every_boundary(two_days, |job, at| {
        resume(job);
        assert_eq!(
            job.select("Sales", "SELECT SalesOrderDetailID FROM SalesOrderDetail ORDER BY 1"),
            ["1", "2", "3", "4"],
            "{at}"
        );
        assert_eq!(job.select("Control", "SELECT * FROM IrDate"), ["2026-03-03"], "{at}");
    });
    assert_eq!(boundaries, 22);

    let boundaries = at_every_boundary(
        || Folder::example("pipeline-bulk-export"),
        |job, at| {
            resume(job);
            let lines = ["dbo_Products", "sales_Orders"]
                .map(|name| job.read(&format!("data/exports/{name}.csv")).lines().count());
            assert_eq!(lines, [3, 3], "{at}");
        },
    );
    assert_eq!(boundaries, 8);

    let boundaries = at_every_boundary(
        || Folder::example("pipeline-new-files"),
        |job, at| {
            resume(job);
            let both =
                "SELECT CAST(ReadingID AS varchar) FROM Readings UNION ALL SELECT FileName FROM FileLog ORDER BY 1";
            assert_eq!(job.select("Sensors", both), ["1", "2", "2026-03-01.csv", "2026-03-02.csv", "3"], "{at}");
        },
    );
    assert_eq!(boundaries, 22);

    // None of these could be done twice without harm.
    let inserts = || {
        let job = Folder::with_stores();
        job.sql("d.db", "CREATE TABLE log (n INT); CREATE TABLE stage (n INT); CREATE TABLE copied (n INT); INSERT INTO stage VALUES (0)");
        let sink = (sql_table("stage"), json!({"preCopyScript": "TRUNCATE TABLE stage"}));
        job.pipeline(json!([
            each("Each", "@range(1, 2)", json!([script("Insert", "INSERT INTO log VALUES (@{item()})")])),
            copy("Stage < Each", (sql_table("log"), json!({})), sink),
            copy("Append < Stage", (sql_table("stage"), json!({})), (sql_table("copied"), json!({}))),
            copy(
                "Export < Append",
                (sql_table("copied"), json!({})),
                (csv("out/@{guid()}-@{ticks(utcNow())}.csv"), json!({}))
            ),
        ]));
        job
    };
    let boundaries = at_every_boundary(inserts, |job, at| {
        resume(job);
        assert_eq!(
            job.select("Db", "SELECT n FROM log UNION ALL SELECT n FROM stage UNION ALL SELECT n FROM copied"),
            ["1", "2", "1", "2", "1", "2"],
            "{at}"
        );
        assert_eq!(job.listing("lake/Files/out").len(), 1, "{at}");
    });
    assert_eq!(boundaries, 12);

    // A file that arrives after the kill is copied or stays.
    let moves = || {
        let job = Folder::with_stores();
        job.write("lake/Files/in/a.csv", "n\n1\n").write("lake/Files/one.csv", "n\n2\n");
        let moved = |path| (csv(path), json!({"storeSettings": {"deleteFilesAfterCompletion": true}}));
        job.pipeline(json!([
            copy("Folder", moved("in/"), (lake_table("T"), json!({}))),
            copy("File < Folder", moved("one.csv"), (lake_table("T"), json!({}))),
        ]));
        job
    };
    let boundaries = at_every_boundary(moves, |job, at| {
        job.write("lake/Files/in/b.csv", "n\n3\n");
        resume(job);
        let (rows, left) = if at == 0 { (&["1", "2", "3"][..], &[][..]) } else { (&["1", "2"][..], &["b.csv"][..]) };
        assert_eq!(job.select("Lake", "SELECT n FROM T ORDER BY n"), rows, "{at}");
        assert_eq!(super::copy::names_in(job, "in"), left, "{at}");
    });
    assert_eq!(boundaries, 4);
}

fn append_then_record() -> Folder {
    let job = Folder::with_stores();
    job.sql("d.db", "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)");
    job.pipeline_with(json!({"parameters": {"Label": {"type": "string", "defaultValue": "none"}}, "activities": [
        copy("Append", (sql_table("t"), json!({})), (lake_table("T"), json!({}))),
        script("Record < Append", "INSERT INTO marks VALUES ('@{pipeline().parameters.Label}', @{activity('Append').output.rowsCopied})"),
    ]}));
    job
}

#[test]
fn a_failed_run_goes_on_from_its_failure_with_its_own_parameters() {
    let job = append_then_record();
    let failed = job.start(&["--param", "Label=first"]).fails_with(&["Invalid object name 'dbo.marks'", "--resume"]);
    let id = failed.stdout.parse::<Json>().unwrap()["runId"].as_str().unwrap().to_owned();
    job.sql("d.db", "CREATE TABLE marks (label TEXT, n INT); INSERT INTO t VALUES (3)");
    assert_eq!(job.start(&["--resume", &id[..8]]).json()["runId"], id);
    // It has succeeded by now, so this does nothing.
    job.start(&["--resume", &id]).success();
    assert_eq!(job.select("Lake", "SELECT n FROM T"), ["1", "2"]);
    assert_eq!(job.select("Db", "SELECT * FROM marks"), ["first,2"]);
    job.start(&["--resume", "zz"]).fails_with(&["has no run 'zz'"]);
}

#[test]
fn a_new_run_does_not_start_while_an_append_is_unrecorded() {
    let job = append_then_record();
    let first = job.run_to_failure(&["marks"]);
    assert_eq!(job.run_to_failure(&["finished first", "--fresh"])["runId"], first["runId"]);
    assert_eq!(job.select("Lake", "SELECT COUNT(*) FROM T"), ["2"]);
    job.start(&["--fresh"]).fails_with(&["marks"]);
    assert_eq!(job.select("Lake", "SELECT COUNT(*) FROM T"), ["4"]);
}

#[test]
fn a_child_that_is_tried_again_repeats_no_append() {
    let job = append_then_record();
    job.write("C.DataPipeline/pipeline-content.json", job.read(FILE));
    let call = activity("Call", "InvokePipeline", json!({"pipelineId": "C"}));
    let run = job
        .pipeline(json!([with(call, json!({"policy": {"retry": 2, "retryIntervalInSeconds": 0}}))]))
        .run_to_failure(&["marks"]);
    assert_eq!(
        (&step(&run, "Call")["attempts"], job.select("Lake", "SELECT COUNT(*) FROM T")),
        (&json!(3), vec!["2".into()])
    );
}

#[test]
fn days_whose_refresh_had_nothing_new_are_loaded_when_the_run_is_resumed() {
    let job = Folder::example("pipeline-day-by-day");
    job.edit("Day by Day.DataPipeline/pipeline-content.json", "\"defaultValue\": 30", "\"defaultValue\": 3");
    job.select("Control", "DROP PROCEDURE spSetIrDate");
    job.pqfold(&["pipeline", "."]).fails_with(&["Could not find stored procedure"]);
    job.pqfold(&["sql", "Control", "control.sql"]).success();
    resume(&job);
    assert_eq!(
        job.select("Sales", "SELECT SalesOrderDetailID FROM SalesOrderDetail ORDER BY 1"),
        ["1", "2", "3", "4", "5", "6"]
    );
}

#[test]
fn a_pass_that_later_ones_have_overtaken_is_not_resumed() {
    let job = Folder::with_stores();
    job.sql("d.db", "CREATE TABLE day (n INT); INSERT INTO day VALUES (1); CREATE TABLE broken (n INT); INSERT INTO broken VALUES (1)");
    let body = json!([
        script("Load", "IF EXISTS (SELECT * FROM broken WHERE n = @{item()}) THROW 50000, 'not today', 1"),
        script("Advance < Load", "UPDATE day SET n = n + 1"),
    ]);
    job.pipeline(json!([each("Each", "@range(1, 2)", body)])).run_to_failure(&["not today"]);
    job.select("Db", "DELETE broken");
    job.start(&["--resume", "last"]).fails_with(&["cannot be resumed at 'Advance'"]);
    assert_eq!(job.select("Db", "SELECT n FROM day"), ["2"]);
}

#[test]
fn two_runs_do_not_overlap_and_a_killed_one_leaves_no_lock() {
    let job = Folder::with_stores();
    let wait = activity("Wait", "Wait", json!({"waitTimeInSeconds": "@pipeline().parameters.Seconds"}));
    job.pipeline_with(json!({"parameters": {"Seconds": {"type": "int", "defaultValue": 0}}, "activities": [wait]}));
    let mut first = job.command(&["pipeline", ".", "--param", "Seconds=600"]).stderr(Stdio::piped()).spawn().unwrap();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(first.stderr.as_mut().unwrap()), &mut String::new())
        .unwrap();
    let statuses = || {
        let runs = job.pqfold(&["history", ".", "--format", "json"]).json();
        Vec::from_iter(runs.as_array().unwrap().iter().map(|run| run["status"].clone()))
    };
    let (second, during) = (job.start(&[]), statuses());
    first.kill().and_then(|()| first.wait()).unwrap();
    second.fails_with(&["'P' is already running"]);
    assert_eq!(during, ["InProgress"]);
    job.run();
    assert_eq!(statuses(), ["Succeeded", "Killed"]);
}

#[test]
fn history_has_each_activity_and_reads_format_1() {
    let job = Folder::with_stores();
    let lines = [
        r#"{"format":1}"#,
        r#"{"run":{"runId":"abc","pipeline":"P","status":"InProgress","start":"2026-03-01T00:00:00Z","parameters":{}}}"#,
        r#"{"activity":{"name":"A","type":"SetVariable","status":"Succeeded","attempts":1,"output":{"name":"text","value":"kept"}}}"#,
        r#"{"activity":{"name":"B","type":"AppendVar"#,
    ];
    job.write(".pqfold/runs/P/000001-abc.jsonl", lines.join("\n"));
    job.pipeline(json!([set("A", "text", "new"), note("B < A", "@variables('text')")]));
    assert_eq!(job.start(&["--resume", "abc"]).json()["variables"]["seen"], json!(["kept"]));
    let shown = job.pqfold(&["history", "P.DataPipeline", "--run", "abc"]).success();
    assert!(
        shown.contains("B (AppendVariable): Succeeded")
            && shown.contains(r#"input  {"value":"kept","variableName":"seen"}"#),
        "{shown}"
    );
    assert!(
        job.pqfold(&["history", "P.DataPipeline"]).success().contains("abc  P         2026-03-01T00:00:00Z  Succeeded")
    );
}
