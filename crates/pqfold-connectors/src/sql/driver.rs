//! What each kind of database implements, beyond what folding needs.

use std::sync::Arc;

use pqfold_eval::column::Batches;
use pqfold_eval::table::{Row, Statement};
use pqfold_eval::{Context, Error, Number, Result, Text, Value};
use pqfold_sql::dialect::Dialect;
use pqfold_sql::{Database, SqlColumn, SqlTable, Storage};

use super::native::Syntax;
use super::options::Timeouts;
use super::script::{Answer, Script};
use super::write::Session;
use crate::host::Log;

#[derive(Clone)]
pub struct Settings {
    /// The script's name for the database.
    pub name: String,
    pub address: String,
    pub timeouts: Timeouts,
    pub compares_text_itself: bool,
    pub log: Log,
}

impl Settings {
    pub fn mapping(&self) -> String {
        format!("'{}' is mapped to {}", self.name, self.address)
    }
}

pub trait Driver: Database {
    fn syntax(&self) -> Syntax;

    /// A connection of its own, for a transaction.
    fn session(&self) -> Result<Box<dyn Session>>;

    /// Runs a user's script, which may change the database.
    fn script(self: Arc<Self>, cx: &Context, script: &Script, answer: Answer) -> Result<String>;

    /// The other databases of its server.
    fn databases(&self) -> Result<Vec<Text>>;

    /// The default schema, and the tables and views in order of schema.
    fn listing(&self) -> Result<(Text, Vec<SqlTable>)>;

    /// A row for each column of each primary or foreign key, in order: what tells the table's keys apart, the
    /// schema, the table and the column, and then the schema, table and column that a foreign key refers to.
    fn keys(&self) -> Result<Vec<Vec<Value>>>;

    /// The statement that asks the catalog for the columns of these tables and maybe of others, and what reads its rows.
    fn columns_query(&self, tables: &[SqlTable]) -> (Statement, ReadColumn);

    /// The columns of these tables and maybe of others, with those that the catalog leaves in doubt settled.
    fn describe(&self, tables: &[SqlTable]) -> Result<Vec<Described>>;

    /// The columns of a user's statement, and its rows too if it had to be run to learn them.
    fn native_columns(&self, statement: &Statement, as_subquery: bool) -> Result<(Vec<SqlColumn>, Option<Batches>)>;

    /// Runs a user's statement, which leaves the database as it was.
    fn native_rows(&self, statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.query(statement, columns)
    }
}

pub type ReadColumn = fn(&[Value]) -> Result<Described>;

/// A column as the catalog has it.
#[derive(Clone)]
pub struct Described {
    pub schema: Text,
    pub table: Text,
    pub column: SqlColumn,
    /// Whether its keys match in any letter case and with any trailing spaces.
    pub ignores_case: bool,
    /// The type as a statement would give it.
    pub declared: String,
    /// The most characters or bytes, or the decimals of a second.
    pub size: Option<usize>,
    pub collation: Option<Text>,
}

impl Described {
    pub fn is_in(&self, table: &SqlTable) -> bool {
        self.table == table.name && self.schema == table.schema
    }
}

pub fn columns_of(driver: &dyn Driver, table: &SqlTable) -> Result<Vec<SqlColumn>> {
    let described = driver.describe(std::slice::from_ref(table))?;
    Ok(described.into_iter().filter(|described| described.is_in(table)).map(|described| described.column).collect())
}

/// Puts a test that `column` names one of `tables` in the place of `{tables}`.
pub fn for_tables(sql: &str, column: &str, tables: &[SqlTable], dialect: &dyn Dialect) -> Statement {
    const MOST_NAMES: usize = 500;
    if tables.len() > MOST_NAMES {
        return unbound(&sql.replace("{tables}", "1 = 1"));
    }
    let marks: Vec<String> = (1..=tables.len()).map(|number| dialect.placeholder(number)).collect();
    let sql = sql.replace("{tables}", &format!("{column} IN ({})", marks.join(", ")));
    Statement { sql, parameters: tables.iter().map(|table| table.name.clone().into()).collect() }
}

pub fn unbound(sql: &str) -> Statement {
    Statement { sql: sql.into(), parameters: Vec::new() }
}

/// A cell of a row of the catalog.
pub fn text(row: &[Value], at: usize) -> Result<Text> {
    row.get(at).unwrap_or(&Value::Null).as_text().cloned()
}

pub fn whole(row: &[Value], at: usize) -> Option<i64> {
    row.get(at)?.as_i64().ok()
}

pub fn cells(row: &Row, columns: &[usize]) -> Result<Vec<Value>> {
    columns.iter().map(|&at| row[at].get()).collect()
}

/// A server may send a computed column in a neighbouring type. Folding relies on kinds, so any other is an error.
#[inline]
pub fn conform(value: Value, column: &SqlColumn) -> Result<Value> {
    Ok(match (column.storage, &value) {
        (Storage::Integer, Value::Number(Number::Int(_))) | (_, Value::Null) => value,
        (Storage::Integer, Value::Number(number)) if let Some(whole) = number.to_i64() => whole.into(),
        (Storage::Logical, Value::Number(number)) => (number.to_f64() != 0.0).into(),
        (Storage::Date, Value::DateTime(datetime)) => datetime.date().into(),
        (Storage::DateTime, Value::Date(date)) => date.midnight().into(),
        _ if column.ty.assertion().admits(value.kind()) => value,
        _ => {
            let message = format!("The server sent a value of another type than the column '{}' has.", column.name);
            return Err(Error::data_source(message).with_detail(value));
        }
    })
}
