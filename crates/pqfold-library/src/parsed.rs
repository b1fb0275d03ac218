//! Tables of values that a document has given.

use std::sync::Arc;

use pqfold_eval::column::{Batch, ColumnBuilder};
use pqfold_eval::table::{Field, Row, Schema};
use pqfold_eval::{Context, Lazy, Table};

/// No script writes out this many rows, and for fewer the engine gains little.
pub const MANY_ROWS: usize = 2048;

/// As `Table::from_rows`, but many rows of plain values are held as columns, so that later steps run in the engine.
pub fn table(cx: &Context, schema: Schema, rows: Vec<Row>) -> Table {
    if rows.len() < MANY_ROWS || !rows.iter().flatten().all(Lazy::is_immediate) {
        return Table::from_rows(cx, schema, rows);
    }
    let (count, mut builders) = (rows.len(), Vec::from_iter(schema.iter().map(|_| ColumnBuilder::new(rows.len()))));
    for row in rows {
        builders.iter_mut().zip(row).for_each(|(builder, cell)| builder.push(cell.into_value()));
    }
    let claimed = schema.iter().map(|field| Field::new(field.name.clone(), field.ty.clone()));
    let schema = Schema::positional(claimed.collect()).with_keys(schema.keys().to_vec());
    Table::from_batch(cx, schema, Arc::new(Batch::finish(builders, count)), None)
}
