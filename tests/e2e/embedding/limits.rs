//! Time limits, cancelling, and memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pqfold::refresh::Refresh;
use pqfold::{Access, CancellationToken, ErrorKind, Inputs, Options, Project, Route, Value};
use serde_json::json;

use super::{json, project};
use crate::support::http::{Server, answer};
use crate::support::{Folder, Postgres, T, repository};

const LIMIT: Duration = Duration::from_millis(150);
/// Far longer than a stop takes on a busy machine, and far shorter than any of these scripts.
const SOON: Duration = Duration::from_secs(20);
const ENDLESS: &str = "List.Count(List.Generate(() => 0, each true, each _ + 1))";

#[track_caller]
fn times_out(expression: &str, options: &Options) {
    let options = Options { time_limit: Some(LIMIT), ..options.clone() };
    let (started, caught) = (Instant::now(), format!("try {expression} otherwise 0"));
    let outcome = json(&project(&caught, options, Inputs::new())).map_err(|error| (error.kind(), error));
    assert!(matches!(outcome, Err((ErrorKind::TimedOut, _))), "{expression}: {outcome:?}");
    assert!(started.elapsed() < SOON, "{expression}");
}

#[test]
fn the_time_limit_stops_every_kind_of_loop() {
    let rows = "Table.FromColumns({{1..1000000000000}}, {\"n\"})";
    let doubled = |step| format!("List.Accumulate({{1..50}}, {{1}}, (list, _) => {step})");
    let loops = [
        ENDLESS.into(),
        "List.Sum({1..1000000000000})".into(),
        "List.Sum(List.Repeat({1}, 2000000000))".into(),
        "let f = (n) => if n < 2 then n else @f(n - 1) + @f(n - 2) in f(90)".into(),
        format!("List.Sum({})", doubled("list & list")),
        format!("{0} = {0}", doubled("{list, list}")),
        "Function.InvokeAfter(() => 1, #duration(1, 0, 0, 0))".into(),
        format!("Expression.Evaluate(\"{ENDLESS}\", #shared)"),
        format!("Table.RowCount(Table.SelectRows({rows}, each [n] < 0))"),
        format!("Table.RowCount(Table.Group({rows}, \"n\", {{}}))"),
        "Table.AddColumn(#table({\"n\"}, {{1000000000000}}), \"s\", each List.Sum({1..[n]})){0}[s]".into(),
    ];
    for route in [Route::Rows, Route::Engine] {
        loops.iter().for_each(|expression| times_out(expression, &Options { route, ..Options::default() }));
    }
}

#[test]
fn the_time_limit_ends_a_wait_for_a_server() {
    let silent = Server::start(|_| {
        std::thread::sleep(2 * SOON);
        answer(200, "")
    });
    let busy = Server::start(|_| answer(503, "").with("Retry-After", 100));
    let (folder, postgres) = (Folder::with_database("CREATE TABLE t (n)"), Postgres::start());
    folder.write("pqfold.toml", format!("{}[sql.\"p/d\"]\n{}", folder.read("pqfold.toml"), postgres.keys()));
    let options =
        Options { access: Access::all(), config: Some(folder.path().join("pqfold.toml")), ..Options::default() };
    for site in [silent, busy] {
        times_out(&format!("Binary.Length(Web.Contents(\"{}\"))", site.url), &options);
    }
    let endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) AS n FROM c";
    times_out(&format!("Sql.Database(\"s\", \"d\", [Query = \"{endless}\"]){{0}}"), &options);
    times_out("PostgreSQL.Database(\"p\", \"d\", [Query = \"SELECT pg_sleep(600)::text AS n\"]){0}", &options);
    let (started, sleeping) = (
        Instant::now(),
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
    );
    while postgres.sql(sleeping) != "0" {
        assert!(started.elapsed() < SOON, "the server still runs the statement");
    }
}

#[test]
fn cancelling_stops_one_session_or_all_and_no_others() {
    let cancel = CancellationToken::new();
    let section = format!("section S; shared Endless = {ENDLESS}; shared Query = List.Sum({{1..10}});");
    let project = project(&section, Options { cancel: Some(cancel.clone()), ..Options::default() }, Inputs::new());
    let (first, second) = (project.start().unwrap(), project.start().unwrap());
    std::thread::scope(|scope| {
        let [one, other] =
            [&first, &second].map(|session| scope.spawn(move || session.value("Endless").unwrap_err().kind()));
        first.cancel();
        assert_eq!(one.join().unwrap(), ErrorKind::Cancelled);
        assert!(json(&project).is_ok_and(|sum| sum == 55) && !other.is_finished());
        cancel.cancel();
        assert_eq!(other.join().unwrap(), ErrorKind::Cancelled);
    });
    assert_eq!(json(&project).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(pqfold::evaluate::<i32>("List.Sum({1..10})").unwrap(), 55);
}

#[test]
fn a_refresh_that_runs_out_of_time_writes_nothing() {
    let job = Folder::with_database("");
    job.write("Load.pq", "Table.FromColumns({{1..1000000000000}}, type table [n = Int64.Type])");
    let options = Options { access: Access::all(), time_limit: Some(LIMIT), ..Options::default() };
    let reports = Project::open(job.path(), options).unwrap().refresh(&Refresh::default()).unwrap();
    assert_eq!(reports[0].outcome.as_ref().unwrap_err().kind(), ErrorKind::TimedOut);
    assert!(!job.path().join("lake/_delta_log").exists());
    job.pqfold(&["refresh", ".", "--time-limit", "150ms"]).fails_with(&["time limit of 150ms"]);
}

#[test]
fn the_ceiling_stops_a_script_that_hoards_memory() {
    let ceiling = memory_stats::memory_stats().unwrap().physical_mem + (64 << 20);
    let options = Options { memory_ceiling: Some(ceiling), ..Options::default() };
    let hoard = "List.Count(List.Buffer(List.Transform({1..8000}, each Text.Repeat(\"x\", 500000))))";
    let error = json(&project(hoard, options, Inputs::new())).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().contains("passed the ceiling"), "{error}");
    let options = Options { memory_ceiling: Some(100 << 20), ..Options::default() };
    let error = json(&project("Text.Repeat(\"x\", 900000000)", options, Inputs::new())).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().contains("ceiling"), "{error}");
}

/// `Held` is a function that counts as alive for as long as any value holds it.
#[test]
fn a_session_frees_its_recursive_values() {
    let scripts = [
        "let r = [held = Held, next = @r] in r[next][next] is record",
        "let r = [held = Held, next = if true then @r else 0] in r[next][next] is record",
        "let make = (self) => [held = Held, get = () => self], r = [o = make(@r)] in r[o][get]() is record",
        "let a = [held = Held, b = if true then b2 else 0], b2 = [a = if true then a2 else 0], a2 = a in a[b][a] is record",
        "let x = [held = Held, t = if true then g else 0], g = () => x in x[t]() is record",
        "let r = [held = Held, one = if true then @r else 0, two = if true then one else 0] in r[one][two] is record",
        "let l = {Held, List.Reverse(@l)} in l{1}{1} is function",
        "let l = List.Generate(() => 0, each _ = 0 or _ is list, each if _ = 0 then @l else Held) in l{1} is list",
        "let t = Table.AddColumn(#table({\"h\"}, {{Held}}), \"t\", each @t) in t{0}[t][t]{0} is table",
        "let r = [held = Held, e = error [Message = \"m\", Detail = if true then @r else 0]] in (try r[e])[Error][Detail] is record",
        "let r = [held = Held, n = 1 meta [up = if true then @r else 0]] in Value.Metadata(r[n])[up] is record",
        "let even = (n) => if n = 0 then Held else odd(n - 1), odd = (n) => even(n - 1) in even(4) is function",
        "section S; A = [held = Held, b = if true then B else 0]; B = {if true then A else 0}; shared Query = A[b]{0} is record;",
        "section S; shared A = [held = Held, me = #shared[A]]; shared Query = A[me][me] is record;",
        "Expression.Evaluate(\"let r = [h = H, n = if true then @r else 0] in r[n]\", [H = Held]) is record",
    ];
    for script in scripts {
        let alive = Arc::new(());
        let held = alive.clone();
        let inputs = Inputs::new().function("Held", "()", move |_| Ok(Value::from(Arc::strong_count(&held))));
        let outcome = json(&project(script, Options::default(), inputs));
        assert!(outcome.as_ref().is_ok_and(|result| *result == true), "{script}: {outcome:?}");
        assert_eq!(Arc::strong_count(&alive), 1, "{script}");
    }
}

#[test]
fn a_session_frees_its_connections_files_and_other_dataflows() {
    let job = Folder::with_database(
        "CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE t (n INTEGER PRIMARY KEY, p INT REFERENCES p);
         INSERT INTO p VALUES (1); INSERT INTO t VALUES (1, 1), (2, 1)",
    );
    job.write("Load.pq", T).refresh();
    job.dataflow_at(
        "Other.Dataflow",
        "section S; shared Q = let r = [me = @r] in Table.FromRecords({[a = r[me] is record]});",
        json!({}),
    );
    let (site, workbooks) =
        (Server::start(|_| answer(200, "a,b")), repository().join("queries/monthly-workbooks/workbooks"));
    job.configure(&format!("workbook = {:?}", workbooks.join("2026-01.xlsx")), "[lakehouse.L]\npath = \".\"");
    let item = |function, key| format!("{function}{{[workspaceId = \"w\"]}}[Data]{{[{key}]}}[Data]");
    let scripts = [
        format!("Table.AddColumn({T}, \"x\", each Table.RowCount(Record.FieldValues(_){{2}}[t]))"),
        format!("Table.FromRecords({{{T}{{1}}}})[[n]]"),
        "DeltaLake.Table(Folder.Contents(\"lake\"))".into(),
        "Folder.Contents(\".\"){[Name = \"lake\"]}[Content][[Name]]".into(),
        format!("Excel.Workbook(Folder.Files(\"{}\"){{0}}[Content]){{0}}[Data]", workbooks.display()),
        "Excel.CurrentWorkbook()[[Name]]".into(),
        format!("Csv.Document(Web.Contents(\"{}\"))", site.url),
        item("Lakehouse.Contents()", "lakehouseName = \"L\"") + "[[Name]]",
        item("PowerBI.Dataflows()", "dataflowName = \"Other\"") + "{[entity = \"Q\"]}[Data]",
    ];
    for script in scripts {
        let options = Options { access: Access::all(), ..Options::default() };
        let session =
            Project::open(job.write("Query.pq", &script).path().join("Query.pq"), options).unwrap().start().unwrap();
        session.get::<serde_json::Value>("Query").unwrap_or_else(|error| panic!("{script}: {error}"));
        let host = session.value("Query").unwrap().as_table().unwrap().context().services[0].clone();
        let (host, started) = (Arc::downgrade(&{ host }), Instant::now());
        drop(session);
        while host.strong_count() > 0 {
            assert!(started.elapsed() < SOON, "{script}");
            std::thread::yield_now();
        }
    }
}
