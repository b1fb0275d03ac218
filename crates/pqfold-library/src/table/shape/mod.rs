//! Table functions that make, reshape and read tables.

mod cell_errors;
mod columns;
mod combine;
mod construct;
mod evaluation;
mod expand;
mod expand_files;
mod fill;
mod headers;
mod read;
mod rows;
mod schema;
mod split;
mod transform;
mod unpivot;
mod view;
mod zip;

use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use pqfold_eval::column::{Batch, Batches, Column, batches_of_rows, rows_of_batches};
use pqfold_eval::table::{Field, OnColumns, Row, RowExpr, Rows, Schema};
use pqfold_eval::{Function, Lazy, Names, Result, Table, Text, Type};
pub use split::from_list;

/// A column of a projection.
type Output = (Field, RowExpr);

/// The type of a column that `function` computes: the one given, or else the one that it declares.
fn result_type(function: &Function, given: Option<Type>) -> Type {
    given.unwrap_or_else(|| function.signature().returns.into())
}

/// [`Table::project`], for the functions that report a repeated name as a field of the row.
fn project_fields(table: &Table, outputs: Vec<Output>) -> Result<Table> {
    Names::distinct(outputs.iter().map(|(field, _)| field.name.clone()).collect())?;
    table.project(outputs)
}

/// `columns`, with the one at `position` giving way to `replacements`.
fn spliced<T>(mut columns: Vec<T>, position: usize, replacements: impl IntoIterator<Item = T>) -> Vec<T> {
    columns.splice(position..=position, replacements);
    columns
}

/// The positions of the columns other than `columns`.
fn others(table: &Table, columns: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut kept = vec![true; table.width()];
    columns.into_iter().for_each(|column| kept[column] = false);
    (0..table.width()).filter(|&column| kept[column]).collect()
}

/// The columns with these names, which are null where `table` lacks them.
fn aligned(table: &Table, names: &[Text]) -> Table {
    if names == &table.names()[..] {
        return table.clone();
    }
    let output = |name: &Text| match table.names().position(name) {
        Some(column) => table.keep(column),
        None => (Field::untyped(name.clone()), RowExpr::null()),
    };
    table.project_positional(names.iter().map(output).collect())
}

type Stream<T> = Box<dyn Iterator<Item = Result<T>> + Send>;

/// Lets a failure to start a stream be that stream's only item.
fn or_failure<T: Send + 'static>(started: Result<impl Iterator<Item = Result<T>> + Send + 'static>) -> Stream<T> {
    match started {
        Ok(items) => Box::new(items),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

/// A table whose rows `each` makes of one input row at a time. `kernel` makes the same of a whole batch, if it can.
fn row_wise(
    table: &Table,
    schema: Schema,
    each: impl Fn(Row) -> Result<Stream<Row>> + Send + Sync + 'static,
    kernel: impl Fn(&Batch) -> Option<Batches> + Send + Sync + 'static,
) -> Table {
    let (each, width) = (Arc::new(each), schema.len());
    let of_rows = move |rows: Rows| -> Rows {
        let each = each.clone();
        Box::new(rows.flat_map(move |row| or_failure(row.and_then(&*each))))
    };
    let by_row = of_rows.clone();
    let on_batch = move |batch: Batch| {
        kernel(&batch)
            .unwrap_or_else(|| batches_of_rows(by_row(rows_of_batches(Box::new(std::iter::once(Ok(batch))))), width))
    };
    table.derive(schema, move |table| Ok(of_rows(table.rows()?))).on_columns(OnColumns::EachBatch(Arc::new(on_batch)))
}

/// Which of a column's cells are not null, by [`is_null`].
fn filled(column: &Column) -> Result<BooleanBuffer> {
    let mut filled = BooleanBufferBuilder::new(column.len());
    match column.array().as_arrow().logical_nulls() {
        Some(valid) => filled.append_buffer(valid.inner()),
        None => filled.append_n(column.len(), true),
    }
    for (row, cell) in column.others() {
        filled.set_bit(*row as usize, !is_null(cell)?);
    }
    Ok(filled.finish())
}

/// Whether a cell is null. An error in it counts as a value, so that it stays in its cell.
fn is_null(cell: &Lazy) -> Result<bool> {
    cell.get().map(|value| value.is_null()).or_else(|error| error.catch().map(|_| false))
}
