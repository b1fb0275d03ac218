//! A transaction on SQLite, which loads rows with a prepared statement.

use std::sync::Arc;

use pqfold_eval::table::Statement;
use pqfold_eval::{Result, Value};
use pqfold_sql::SqlColumn;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, params_from_iter};

use super::connect::Pool;
use super::{decode, parameter, rows};
use crate::sql::write::{Cells, Session};

pub struct Writer {
    pool: Arc<Pool>,
    connection: Connection,
}

impl Writer {
    pub fn open(pool: Arc<Pool>) -> Result<Self> {
        let connection = pool.connect().and_then(with_functions).map_err(|error| pool.failure(error))?;
        Ok(Self { pool, connection })
    }
}

/// `pqfold_date(cell)` and its like give one number for all the spellings of a value.
fn with_functions(connection: Connection) -> rusqlite::Result<Connection> {
    for ty in ["bit", "date", "time", "datetime", "datetimeoffset"] {
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
        let column = SqlColumn::new(ty.into(), ty, None, true);
        connection.create_scalar_function(format!("pqfold_{ty}").as_str(), 1, flags, move |call| {
            Ok(decode::convert(call.get_raw(0), &column).and_then(|value| match value {
                Value::Logical(logical) => Some(logical.into()),
                Value::DateTimeZone(zoned) => Some(zoned.utc_ticks()),
                other => other.ticks(),
            }))
        })?;
    }
    Ok(connection)
}

impl Session for Writer {
    fn run(&mut self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        rows(&self.connection, statement).map_err(|error| self.pool.failure(error))
    }

    /// The transaction holds the whole file.
    fn lock(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn copy(&mut self, table: &str, columns: &[String], next: &mut dyn FnMut() -> Result<Option<Cells>>) -> Result<()> {
        let sql =
            format!("INSERT INTO {table} ({}) VALUES ({})", columns.join(", "), vec!["?"; columns.len()].join(", "));
        let mut insert = self.connection.prepare(&sql).map_err(|error| self.pool.failure(error))?;
        while let Some(cells) = next()? {
            for row in 0..cells[0].len() {
                let values = params_from_iter(cells.iter().map(|column| parameter(&column[row])));
                insert.execute(values).map_err(|error| self.pool.failure(error))?;
            }
        }
        Ok(())
    }
}
