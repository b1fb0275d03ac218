//! Random pipelines over awkward data must give one answer row by row, on columns, and folded into each database.
//! `PIPELINES=50000 SEED=7 cargo test differential -- --nocapture` runs more of them, and says how many folded.

mod data;
mod expressions;
mod large_files;
mod pipelines;

use fastrand::Rng;
use pqfold::{Options, Project, Route, Runs, Session, Value};

use crate::support::{AnySqlServer, Folder, Postgres, T, TdsServer};
use data::{Dialect, Rows};
use pipelines::{Pipeline, pipeline};

/// The pipelines of a round share their rows and their connections.
const ROUND: u64 = 100;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A way to run the pipelines, and how it has gone.
#[derive(Debug, Default)]
struct Way {
    config: &'static str,
    route: Route,
    no_fold: bool,
    memory_limit: Option<usize>,
    /// Whether the server may lack some of its dialect's syntax.
    is_partial: bool,
    pipelines: u64,
    values: u64,
    single_statements: u64,
    fallbacks: u64,
}

impl Way {
    fn folded(config: &'static str) -> Self {
        Self { config, ..Self::default() }
    }

    fn local(config: &'static str, route: Route) -> Self {
        Self { config, route, no_fold: true, ..Self::default() }
    }

    fn start(&self, folder: &Folder, pipelines: &[Pipeline]) -> Session {
        let members = pipelines.iter().enumerate().map(|(at, pipeline)| format!("shared Q{at} = {};\n", pipeline.text));
        let text = format!("section S; shared T = {T};\n{}", members.collect::<String>());
        let (config, now) = (Some(folder.path().join(self.config)), "2026-06-10T12:20:00Z".parse().ok());
        let options = Options {
            config,
            now,
            route: self.route,
            no_fold: self.no_fold,
            memory_limit: self.memory_limit,
            access: pqfold::Access::all(),
            ..Options::default()
        };
        Project::from_text("S", text, options).unwrap().start().unwrap()
    }

    /// Where no order is defined, neither is which of several errors comes first.
    fn answer(&mut self, session: &Session, at: usize, pipeline: &Pipeline) -> Result<Vec<String>, String> {
        let name = format!("Q{at}");
        let rows = session.read(&name, |value| match value.as_table() {
            Ok(table) => table.records()?.map(|row| Ok(without_types(&Value::from(row?).to_m()?))).collect(),
            Err(_) => Ok(vec![value.to_m()?]),
        });
        let mut rows = rows.map_err(|error| if pipeline.is_ordered { error.to_string() } else { String::new() });
        if let (Ok(rows), false) = (&mut rows, pipeline.is_ordered) {
            rows.sort();
        }
        for warning in session.take_warnings().iter().filter(|warning| warning.reason() == "Pqfold.Folding") {
            let is_arithmetic =
                ["overflow", "underflow", "out of range"].iter().any(|word| warning.message().contains(word));
            assert!(is_arithmetic || self.is_partial, "{warning}\n{}\n{:?}", pipeline.text, session.take_sent());
            self.fallbacks += 1;
        }
        let steps = session.explain(&name).map(|explanation| explanation.steps).unwrap_or_default();
        self.single_statements += u64::from(!steps.is_empty() && steps.iter().all(|step| step.runs <= Runs::Source));
        self.pipelines += 1;
        self.values += u64::from(rows.is_ok());
        rows
    }
}

/// The first way defines the answer. `load` puts each round's rows in the databases.
fn compare(folder: &Folder, ways: &mut [Way], seed: u64, count: u64, mut load: impl FnMut(&mut Rng)) {
    let mut rng = Rng::with_seed(setting("SEED", 0) * 100 + seed);
    for round in 0..count.div_ceil(ROUND) {
        load(&mut rng);
        let pipelines: Vec<Pipeline> =
            (round * ROUND..count).take(ROUND as usize).map(|_| pipeline(&mut rng)).collect();
        let sessions: Vec<Session> = ways.iter().map(|way| way.start(folder, &pipelines)).collect();
        for (at, pipeline) in pipelines.iter().enumerate() {
            let expected = ways[0].answer(&sessions[0], at, pipeline);
            for (way, session) in ways.iter_mut().zip(&sessions).skip(1) {
                session.take_sent();
                let actual = way.answer(session, at, pipeline);
                assert!(
                    actual == expected,
                    "{way:?}\n{}\n{:?}\n{}",
                    pipeline.text,
                    session.take_sent().first(),
                    difference(&actual, &expected)
                );
            }
        }
    }
    for way in ways {
        println!("{way:?}");
        assert!(way.values * 2 > count, "most pipelines only raised: {way:?}");
        assert!(way.no_fold || count < ROUND || way.single_statements * 10 > count, "too little folded: {way:?}");
    }
}

/// The databases give a nested table's columns other widths of whole number.
fn without_types(row: &str) -> String {
    row.replace("Int16.", "Int64.").replace("Int32.", "Int64.")
}

fn difference(actual: &Result<Vec<String>, String>, expected: &Result<Vec<String>, String>) -> String {
    let (Ok(actual), Ok(expected)) = (actual, expected) else {
        return format!("{:.600}\n{:.600}", format!("{actual:?}"), format!("{expected:?}"));
    };
    let at = actual.iter().zip(expected).take_while(|(actual, expected)| actual == expected).count();
    let row = |rows: &[String]| format!("row {at} of {}: {}", rows.len(), rows.get(at).map_or("", String::as_str));
    format!("  actual {}\nexpected {}", row(actual), row(expected))
}

/// At times with doubles that overflow.
fn rows(rng: &mut Rng, count: usize) -> Rows {
    let extremes: &[&str] = if rng.u8(..4) == 0 { &["-1e300", "1e308", "1e-300"] } else { &[] };
    Rows::random(rng, count, extremes)
}

fn with_server(keys: &str) -> Folder {
    let folder = Folder::with_database("");
    folder.write("server.toml", format!("[sql.\"s/d\"]\n{keys}"));
    folder
}

fn on_every_route(seed: u64, size: usize, count: u64) {
    let server = Postgres::start();
    let folder = with_server(&server.keys());
    let mut ways = [
        Way::local("pqfold.toml", Route::Rows),
        Way::local("pqfold.toml", Route::Engine),
        Way { memory_limit: Some(size * 20), ..Way::local("pqfold.toml", Route::Engine) },
        Way::folded("pqfold.toml"),
        Way::folded("server.toml"),
    ];
    compare(&folder, &mut ways, seed, count, |rng| {
        let rows = rows(rng, size);
        folder.sql("d.db", &rows.script(Dialect::Sqlite));
        server.sql(&rows.script(Dialect::Postgres));
    });
}

#[test]
fn every_route_gives_one_answer() {
    on_every_route(1, 40, setting("PIPELINES", 600));
}

#[test]
fn every_route_gives_one_answer_across_batches() {
    on_every_route(2, 9000, setting("PIPELINES", 600).isqrt() / 3);
}

#[test]
fn postgres_folds_nan_and_infinity_as_m_has_them() {
    let server = Postgres::start();
    let mut ways = [Way::local("server.toml", Route::Rows), Way::folded("server.toml")];
    compare(&with_server(&server.keys()), &mut ways, 3, setting("PIPELINES", 600).isqrt() * 10, |rng| {
        server.sql(&Rows::random(rng, 40, &["'NaN'", "'NaN'", "'Infinity'", "'-Infinity'"]).script(Dialect::Postgres));
    });
}

/// That server has no `date` and no `decimal`, so what it gives unfolded defines the answer.
#[test]
fn the_tds_server_gives_that_answer_too() {
    let folder = Folder::with_database("CREATE TABLE t (id INT)");
    let server = TdsServer::start(&folder.path().join("d.db"));
    folder.write("server.toml", format!("[sql.\"s/d\"]\n{}", server.keys()));
    let mut ways = [Way::local("server.toml", Route::Rows), Way { is_partial: true, ..Way::folded("server.toml") }];
    compare(&folder, &mut ways, 4, setting("PIPELINES", 600) / 3, |rng| {
        // Its fixture takes strict ISO dates only.
        folder.sql("d.db", &rows(rng, 40).script(Dialect::Sqlite).replace(" 9:", " 09:"));
    });
}

#[test]
#[ignore = "needs a SQL Server: see docs/databases.md"]
fn any_sql_server_gives_that_answer_too() {
    let server = AnySqlServer::connect();
    let folder = with_server(&server.keys());
    let mut ways = [Way::local("pqfold.toml", Route::Rows), Way::folded("server.toml")];
    compare(&folder, &mut ways, 5, setting("PIPELINES", 600), |rng| {
        let rows = rows(rng, 40);
        folder.sql("d.db", &rows.script(Dialect::Sqlite));
        server.sql(&rows.script(Dialect::SqlServer));
    });
}
