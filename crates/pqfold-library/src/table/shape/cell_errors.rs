//! Finding and replacing the errors in cells.

use pqfold_eval::table::{RowExpr, RowOp};
use pqfold_eval::{List, Result, Table, Value, m_fn};

use crate::table::arguments::{operations, positions};

/// Keeps the rows that have an error in one of `columns`, or the rows that have none.
fn by_errors(table: &Table, columns: &Value, with_errors: bool) -> Result<Table> {
    let columns = if columns.is_null() { (0..table.width()).collect() } else { positions(table, columns)? };
    let fallible = columns.into_iter().filter(|&column| table.schema()[column].facts.may_be_error());
    let sound = fallible.rfold(RowExpr::constant(!with_errors), |rest, column| {
        RowExpr::apply(RowOp::Then, vec![RowExpr::Column(column), rest])
    });
    if !with_errors && sound.as_value().is_some() {
        return Ok(table.clone());
    }
    Ok(table.filter(RowExpr::apply(RowOp::Otherwise, vec![sound, RowExpr::constant(with_errors)])))
}

/// Drops the rows that have an error in one of `columns`, or in any column.
#[m_fn("Table.RemoveRowsWithErrors(table as table, optional columns as nullable list) as table")]
fn remove_rows_with_errors(table: &Table, columns: &Value) -> Result<Table> {
    by_errors(table, columns, false)
}

/// Keeps the rows that have an error in one of `columns`, or in any column.
#[m_fn("Table.SelectRowsWithErrors(table as table, optional columns as nullable list) as table")]
fn select_rows_with_errors(table: &Table, columns: &Value) -> Result<Table> {
    by_errors(table, columns, true)
}

/// Puts a value in place of each error in a column. `errorReplacement` is `{column, value}` or a list of such pairs.
#[m_fn("Table.ReplaceErrorValues(table as table, errorReplacement as list) as table")]
fn replace_error_values(table: &Table, replacements: &List) -> Result<Table> {
    let mut outputs = table.keep_all();
    for replacement in operations(replacements, 2)? {
        let (field, cell) = &mut outputs[table.schema().index(&replacement.column)?];
        if field.facts.may_be_error() {
            *cell = RowExpr::apply(RowOp::Otherwise, vec![cell.clone(), RowExpr::Constant(replacement.operand)]);
        }
    }
    table.project(outputs)
}
