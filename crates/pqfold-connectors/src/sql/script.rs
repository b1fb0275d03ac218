//! A user's T-SQL, which may change the database, and single tables by name.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pqfold_eval::column::Batches;
use pqfold_eval::table::{Description, Field, Schema, Source};
use pqfold_eval::{Context, DateTime, Error, Result, Table, Value, suggest};
use pqfold_sql::{SqlColumn, SqlSource, SqlTable};
use pqfold_tsql::{Name, Output, Parameter};

use super::driver::{Driver, unbound};
use super::native::{self, distinct_names};
use super::options::Timeouts;
use super::write::MARKS;
use super::{Server, SqlConnection};
use crate::Host;

/// Fails once the work is to stop.
pub type GoOn = Arc<dyn Fn() -> Result<()> + Send + Sync>;

pub struct Script<'a> {
    pub text: &'a str,
    pub parameters: &'a [Parameter],
    pub wanted: Wanted,
    /// With an id, SQLite runs a script that writes only once, and gives the same answer after that.
    pub id: Option<&'a str>,
    pub go_on: GoOn,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// Only what it does.
    Effect,
    /// Its rows may be many, and are read as they come.
    FirstResult,
    AllResults,
}

#[derive(Default)]
pub struct Ran {
    /// Each can be read once.
    pub results: Vec<Table>,
    pub rows_affected: usize,
    pub outputs: Vec<(String, Value)>,
}

/// Makes of a script's results the answer that is kept with its changes.
pub type Answer<'a> = &'a mut dyn FnMut(Ran) -> Result<String>;

impl Script<'_> {
    /// `name` is the database's name in reports. A SQLite file that is missing is created, if the script writes.
    pub fn run(&self, cx: &Context, name: &str, connection: &SqlConnection, answer: Answer) -> Result<String> {
        if let Server::Sqlite(sqlite) = &connection.server
            && !sqlite.file.exists()
            && pqfold_tsql::Script::parse(self.text)?.may_write()
        {
            sqlite.create()?;
        }
        patient(cx, name, connection)?.script(cx, self, answer)
    }

    /// For a database that has its own SQL: one statement, as it is written.
    pub(super) fn run_natively(&self, cx: &Context, driver: Arc<dyn Driver>, answer: Answer) -> Result<String> {
        if !self.parameters.is_empty() {
            return Err(Error::unsupported("A script or a procedure with parameters on PostgreSQL"));
        }
        if self.wanted == Wanted::Effect {
            let mut session = driver.session()?;
            pqfold_tsql::batches(self.text).into_iter().try_for_each(|sql| session.run(&unbound(sql)).map(drop))?;
            return answer(Ran::default());
        }
        answer(Ran { results: vec![native::query(cx, driver, self.text, &Value::Null, false)?], ..Ran::default() })
    }
}

/// The caller has a limit of its own on the time.
fn patient(cx: &Context, name: &str, connection: &SqlConnection) -> Result<Arc<dyn Driver>> {
    Host::of(cx)?.database(
        name,
        connection,
        Timeouts { command: Duration::from_secs(7 * 24 * 3600), ..Timeouts::default() },
    )
}

/// A table or a view, found in any letter case. If there is none, the error's reason is `DataSource.NotFound`.
pub fn find_table(cx: &Context, name: &str, connection: &SqlConnection, wanted: &Name) -> Result<SqlTable> {
    let (default, mut tables) = patient(cx, name, connection)?.listing()?;
    let wanted = match (&connection.server, wanted.schema()) {
        (Server::Sqlite(_), _) => format!("dbo.{}", wanted.flat()),
        (_, "dbo") => format!("{default}.{}", wanted.name),
        (_, schema) => format!("{schema}.{}", wanted.name),
    };
    let names: Vec<String> = tables.iter().map(|table| format!("{}.{}", table.schema, table.name)).collect();
    let alike = || names.iter().position(|own| own.to_lowercase() == wanted.to_lowercase());
    names.iter().position(|own| *own == wanted).or_else(alike).map(|at| tables.swap_remove(at)).ok_or_else(|| {
        Error::new("DataSource.NotFound", format!("The database '{name}' has no table '{wanted}'.")).with_hint(
            suggest::among(&wanted, "tables", names.iter().map(String::as_str).filter(|it| !it.ends_with(MARKS))),
        )
    })
}

pub fn read_table(cx: &Context, name: &str, connection: &SqlConnection, wanted: &Name) -> Result<Table> {
    let source = SqlSource::open(patient(cx, name, connection)?, find_table(cx, name, connection, wanted)?, &[])?;
    Ok(Table::from_source(cx, Arc::new(source)))
}

pub(crate) fn now(cx: &Context) -> Result<DateTime> {
    DateTime::from_naive(cx.now.naive_utc())
}

impl Ran {
    pub(crate) fn of(cx: &Context, outcome: pqfold_tsql::Outcome) -> Result<Self> {
        let table = |it: pqfold_tsql::ResultSet| result(cx, &Vec::from_iter(it.columns.iter().map(column_of)), it.rows);
        let results = outcome.results.into_iter().map(table).collect::<Result<_>>()?;
        Ok(Self { results, rows_affected: outcome.rows_affected, outputs: outcome.outputs })
    }
}

pub fn column_of(output: &Output) -> SqlColumn {
    SqlColumn::declared(output.name.as_str().into(), &output.ty.to_string(), true, |name| name)
}

pub(super) fn result(cx: &Context, columns: &[SqlColumn], rows: Batches) -> Result<Table> {
    let fields = distinct_names(columns).into_iter().zip(columns).map(|(name, it)| Field::new(name, it.ty.clone()));
    Ok(read_once(cx, Schema::new(fields.collect())?, rows))
}

/// A table of rows that are on their way already.
pub fn read_once(cx: &Context, schema: Schema, rows: Batches) -> Table {
    Table::from_source(cx, Arc::new(Once { schema, rows: Mutex::new(Some(rows)) }))
}

struct Once {
    schema: Schema,
    rows: Mutex<Option<Batches>>,
}

impl Source for Once {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        "the result of a script".to_owned().into()
    }

    fn scan(&self) -> Result<Batches> {
        self.rows.lock().take().ok_or_else(|| Error::data_source("The result of a script can be read only once."))
    }
}
