//! Field access, projection, item access and ranges.

use crate::table::{Field, RowExpr};
use crate::{Error, Lazy, List, Names, Record, Result, Table, Text, Type, Value, utf16_units};

/// `target[name]`, or `target[name]?`.
#[inline]
pub fn field(target: &Value, name: &str, optional: bool) -> Result<Value> {
    match target.plain() {
        Value::Record(record) if optional => record.cell(name).map_or(Ok(Value::Null), Lazy::get),
        Value::Record(record) => record.field(name),
        Value::Table(table) if optional && table.names().position(name).is_none() => Ok(Value::Null),
        Value::Table(table) => Ok(table.column(table.schema().index(name)?).into()),
        Value::Null if optional => Ok(Value::Null),
        other => Err(no_fields(other)),
    }
}

fn no_fields(target: &Value) -> Error {
    let error = Error::expression(format!("We cannot apply field access to the type {}.", target.kind().title()));
    error.with_hint("[name] reads a record or a table; inside `each` it reads from that function's own argument")
}

/// `target[[a], [b]]`, with or without `?`.
pub fn projection(target: &Value, names: &Names, optional: bool) -> Result<Value> {
    match target.plain() {
        Value::Record(record) => {
            let cell = |name: &Text| match record.cell(name) {
                None if !optional => Err(Error::missing_field(name, record.names())),
                cell => Ok(cell.cloned().unwrap_or_default()),
            };
            Ok(Record::new(names.clone(), names.iter().map(cell).collect::<Result<_>>()?).into())
        }
        Value::Table(table) => {
            let column = |name: &Text| match table.schema().index(name) {
                Err(_) if optional => Ok((Field::new(name.clone(), Type::any()), RowExpr::null())),
                found => Ok(table.keep(found?)),
            };
            Ok(table.project(names.iter().map(column).collect::<Result<_>>()?)?.into())
        }
        Value::Null if optional => Ok(Value::Null),
        other => Err(no_fields(other)),
    }
}

/// A metadata field for a navigation table that cannot list all its rows, or not cheaply. It holds a function from a
/// key to a table of the rows that the key could pick.
pub const ROWS_FOR_KEY: &str = "Pqfold.RowsForKey";

/// `target{selector}`, or `target{selector}?`.
pub fn item(target: &Value, selector: &Value, optional: bool) -> Result<Value> {
    let found = match (target.plain(), selector.plain()) {
        (Value::Null, _) if optional => None,
        (Value::Table(table), Value::Record(key)) => {
            return match target.metadata().and_then(|metadata| metadata.cell(ROWS_FOR_KEY)) {
                Some(rows) => {
                    row_by_key(rows.get()?.as_function()?.apply(selector.clone())?.as_table()?, key, optional)
                }
                None => row_by_key(table, key, optional),
            };
        }
        (Value::Table(table), _) => table.row_at(position(selector)?)?.map(Lazy::from),
        (list, _) => list.as_list()?.get(position(selector)?)?,
    };
    match found {
        Some(item) => item.into_value(),
        None if optional => Ok(Value::Null),
        None => Err(Error::too_few_elements().with_hint("positions count from 0, and {n}? gives null past the end")),
    }
}

fn position(selector: &Value) -> Result<usize> {
    usize::try_from(selector.as_i64()?).map_err(|_| Error::expression("The index cannot be negative."))
}

fn row_by_key(table: &Table, key: &Record, optional: bool) -> Result<Value> {
    let mut matches = table.matching(key)?.slice(0, Some(2)).records()?;
    match (matches.next().transpose()?, matches.next().transpose()?) {
        (Some(row), None) => Ok(row.into()),
        (None, _) if optional => Ok(Value::Null),
        (None, _) => {
            let (table, key) = (table.clone(), key.clone());
            Err(Error::expression("The key didn't match any rows in the table.")
                .with_lazy_hint(move || unmatched_hint(&table, &key)))
        }
        _ => Err(Error::expression("The key matched more than one row in the table.")
            .with_hint("a key picks exactly one row; Table.SelectRows picks several")),
    }
}

/// In a navigation table, lists what the key could have named.
fn unmatched_hint(table: &Table, key: &Record) -> String {
    let mut hint = format!("no row matches {}", Value::from(key.clone()).to_m().unwrap_or_default());
    for (name, wanted) in key.iter().filter(|_| table.is_in_memory()) {
        let (Some(Value::Text(wanted)), Ok(column)) = (wanted.ready(), table.schema().index(name)) else { continue };
        let cells = table.column(column).items().take(10_000).flatten();
        let present: Vec<Text> = cells.filter_map(|cell| cell.ready()?.as_text().ok().cloned()).collect();
        if !present.contains(wanted) {
            let what = format!("values of {name}");
            hint = format!("{hint}\n{}", crate::suggest::among(wanted, &what, present.iter().map(Text::as_str)));
        }
    }
    hint
}

/// `first..last`, of whole numbers or of single characters.
pub fn range(first: &Value, last: &Value) -> Result<List> {
    if let Value::Text(_) = first.plain() {
        let (first, last) = (single_unit(first)?, single_unit(last)?);
        return Ok((first..=last).map(|unit| Text::from_utf16(&[unit])).collect());
    }
    let (first, last) = (first.as_i64()?, last.as_i64()?);
    let len = (i128::from(last) - i128::from(first) + 1).max(0);
    if len > 1 << 53 {
        return Err(Error::limit("A list has more than 2^53 items."));
    }
    Ok(List::range(first, len as usize))
}

fn single_unit(value: &Value) -> Result<u16> {
    let mut units = utf16_units(value.as_text()?);
    let only = units.next().filter(|_| units.next().is_none());
    only.ok_or_else(|| Error::expression("The value isn't a single-character string.").with_detail(value.clone()))
}
