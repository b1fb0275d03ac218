//! The functions that folded SQL uses where SQLite's own would not give M's answer.

use std::sync::LazyLock;

use pqfold_eval::{Run, Settings, Value, native, utf16_order};
use pqfold_sql::Storage;
use pqfold_sql::dialect::Sqlite;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{Connection, Error, Result};

use super::{decode, parameter};

/// Starts the message of `pq_read` for a cell that does not fit its column's type.
pub const UNREADABLE: &str = "a cell does not hold the declared type";

pub fn add_to(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function("pq_read", 2, flags, |call| {
        let shown = || decode::as_stored(call.get_raw(0)).to_m().unwrap_or_default();
        read(call)?.ok_or_else(|| {
            failure(format!("{UNREADABLE}, {}: {}", call.get_raw(1).as_str().unwrap_or_default(), shown()))
        })
    })?;
    connection.create_scalar_function("pq_is_readable", 2, flags, |call| Ok(read(call)?.is_some()))?;
    connection.create_scalar_function("pq_call", -1, flags, call_library)?;
    connection.create_aggregate_function("pq_sum", 1, flags, Total { averages: false })?;
    connection.create_aggregate_function("pq_avg", 1, flags, Total { averages: true })?;
    connection.create_collation("UTF16", utf16_order)
}

fn failure(message: impl ToString) -> Error {
    Error::UserFunctionError(message.to_string().into())
}

/// The cell as M reads it from a column of the declared type, in the one form that SQLite compares rightly.
fn read(call: &Context) -> Result<Option<SqlValue>> {
    let column = call.get_or_create_aux(1, |ty| ty.as_str().map(|ty| decode::column("".into(), ty, true)))?;
    let regular = |value: Value| Sqlite::spelling(&value).map_or_else(|| parameter(&value), SqlValue::Text);
    Ok(match call.get_raw(0) {
        ValueRef::Null => Some(SqlValue::Null),
        cell @ ValueRef::Text(bytes)
            if column.storage == Storage::DateTime && decode::usual_datetime(bytes).is_some() =>
        {
            Some(SqlValue::Text([cell.as_str()?, ".0000000"].concat()))
        }
        cell => decode::convert(cell, &column).filter(|value| !value.is_null()).map(regular),
    })
}

fn call_library(call: &mut Context) -> Result<SqlValue> {
    static RUN: LazyLock<Run> = LazyLock::new(|| Run::new(Settings::default()));
    if call.is_empty() {
        return Err(failure("pq_call needs the name of a function"));
    }
    let find = |name: ValueRef| {
        let name = name.as_str().ok().filter(|name| Sqlite::CALLED_BACK.contains(name));
        name.and_then(|name| native::find(RUN.context(), name)).ok_or("pq_call does not know this function")
    };
    let function = call.get_or_create_aux(0, find)?;
    let arguments: Vec<Value> = (1..call.len()).map(|at| decode::as_stored(call.get_raw(at))).collect();
    let result = function.as_function().and_then(|function| function.call(&arguments));
    result.map(|result| parameter(&result)).map_err(|error| failure(error.message()))
}

struct Total {
    averages: bool,
}

impl Aggregate<(f64, u64), Option<f64>> for Total {
    fn init(&self, _: &mut Context) -> Result<(f64, u64)> {
        Ok((0.0, 0))
    }

    fn step(&self, call: &mut Context, (sum, count): &mut (f64, u64)) -> Result<()> {
        if let Some(number) = call.get::<Option<f64>>(0)? {
            (*sum, *count) = (*sum + number, *count + 1);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, total: Option<(f64, u64)>) -> Result<Option<f64>> {
        let total = total.filter(|&(_, count)| count > 0);
        Ok(total.map(|(sum, count)| if self.averages { sum / count as f64 } else { sum }))
    }
}
