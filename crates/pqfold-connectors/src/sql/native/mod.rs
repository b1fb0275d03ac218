//! A user's own SQL as a table.

mod parameters;
mod tokens;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_eval::column::Batches;
use pqfold_eval::table::{Description, Field, Schema, Source, Statement};
use pqfold_eval::{Context, Error, Result, Table, Text, Value};
use pqfold_sql::{SqlColumn, SqlSource};

use super::driver::Driver;
use crate::Host;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    SqlServer,
    Postgres,
    Sqlite,
}

pub fn query(cx: &Context, driver: Arc<dyn Driver>, sql: &str, parameters: &Value, folds: bool) -> Result<Table> {
    if driver.syntax() != Syntax::Sqlite {
        Host::of(cx)?.grants.native_query(driver.name())?;
    }
    let statement = parameters::bind(sql, parameters, driver.syntax(), driver.dialect())?;
    let (columns, started) = driver.native_columns(&statement, folds)?;
    if columns.is_empty() {
        return Err(Error::data_source("The native query gives no table, and so has had no effect.")
            .with_hint("a native query can only read; a destination writes"));
    }
    let names = distinct_names(&columns);
    if folds {
        if let Some(column) = columns.iter().zip(&names).find(|(column, name)| column.name != **name) {
            return Err(Error::data_source(format!("The native query has no name of its own for '{}'.", column.1))
                .with_hint("with EnableFolding, give every column a different name with AS"));
        }
        return Ok(Table::from_source(cx, Arc::new(SqlSource::native(driver, statement, columns)?)));
    }
    let fields = names.into_iter().zip(&columns).map(|(name, column)| Field::guaranteed(name, column.ty.clone()));
    let schema = Schema::new(fields.collect())?;
    Ok(Table::from_source(cx, Arc::new(Native { driver, statement, columns, schema, started: Mutex::new(started) })))
}

/// SQL lets a column have no name, or another's.
pub fn distinct_names(columns: &[SqlColumn]) -> Vec<Text> {
    let mut taken = HashSet::new();
    let name = |(at, column): (usize, &SqlColumn)| {
        let stem = if column.name.is_empty() { format!("Column{}", at + 1).into() } else { column.name.clone() };
        let (mut name, mut number) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}{number}").into();
        }
        name
    };
    columns.iter().enumerate().map(name).collect()
}

struct Native {
    driver: Arc<dyn Driver>,
    statement: Statement,
    columns: Vec<SqlColumn>,
    schema: Schema,
    /// The rows of the run that gave the columns, for the first reader.
    started: Mutex<Option<Batches>>,
}

impl Source for Native {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        Description { statement: Some(self.statement.clone()), ..self.driver.name().to_owned().into() }
    }

    fn scan(&self) -> Result<Batches> {
        let started = self.started.lock().take();
        started.map_or_else(|| self.driver.native_rows(self.statement.clone(), self.columns.clone()), Ok)
    }
}
