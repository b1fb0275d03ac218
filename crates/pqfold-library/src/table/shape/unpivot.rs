//! Turning columns into rows of attribute and value.

use std::sync::Arc;

use arrow_array::UInt32Array;
use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, Column};
use pqfold_eval::table::{Field, Row, Schema};
use pqfold_eval::{Kind, Lazy, Result, Table, Text, Type, Value, m_fn};

use super::{Stream, filled, is_null, others, row_wise};
use crate::table::arguments::positions;

/// Makes a row of each cell of `pivotColumns` that is not null, with the column's name in `attributeColumn` and the
/// cell in `valueColumn`.
#[m_fn("Table.Unpivot(table as table, pivotColumns as list, attributeColumn as text, valueColumn as text) as table")]
fn unpivot(table: &Table, columns: &Value, attribute: &Text, value: &Text) -> Result<Table> {
    unpivoted(table, positions(table, columns)?, attribute, value)
}

/// As Table.Unpivot, for all the columns but `pivotColumns`.
#[m_fn(
    "Table.UnpivotOtherColumns(table as table, pivotColumns as list, attributeColumn as text, valueColumn as text) as table"
)]
fn unpivot_other_columns(table: &Table, columns: &Value, attribute: &Text, value: &Text) -> Result<Table> {
    unpivoted(table, others(table, positions(table, columns)?), attribute, value)
}

fn unpivoted(table: &Table, columns: Vec<usize>, attribute: &Text, value: &Text) -> Result<Table> {
    let kept = others(table, columns.iter().copied());
    let types = columns.iter().map(|&column| table.schema()[column].ty.clone());
    let mut fields = table.schema().select(kept.iter().copied()).to_vec();
    fields.push(Field::new(attribute.clone(), Type::of(Kind::Text)));
    fields.push(Field::new(value.clone(), types.reduce(|left, right| left.common(&right)).unwrap_or_else(Type::any)));
    let copies = kept.iter().copied().map(Some).chain([None; 2]).collect();
    let names = columns.iter().map(|&column| Lazy::from(table.names()[column].clone())).collect();
    let unpivot = Arc::new(Unpivot { kept, columns, names });
    let for_batches = unpivot.clone();
    let by_row = move |row| Ok(Box::new(unpivot.row(&row)?.into_iter().map(Ok)) as Stream<Row>);
    Ok(row_wise(table, Schema::new(fields)?, by_row, move |batch| for_batches.clone().batch(batch.clone()))
        .copying(copies))
}

struct Unpivot {
    kept: Vec<usize>,
    columns: Vec<usize>,
    names: Column,
}

impl Unpivot {
    fn row(&self, row: &Row) -> Result<Vec<Row>> {
        let mut rows = Vec::with_capacity(self.columns.len());
        for (at, &column) in self.columns.iter().enumerate() {
            if !is_null(&row[column])? {
                let pair = [self.names.get(at), row[column].clone()];
                rows.push(self.kept.iter().map(|&at| row[at].clone()).chain(pair).collect());
            }
        }
        Ok(rows)
    }

    fn batch(self: Arc<Self>, batch: Batch) -> Option<Batches> {
        let filled: Vec<_> =
            self.columns.iter().map(|&column| filled(&batch.columns[column]).ok()).collect::<Option<_>>()?;
        let step = (2 * BATCH_ROWS).checked_div(self.columns.len())?.max(1);
        Some(Box::new((0..batch.rows).step_by(step).map(move |start| {
            let part = batch.slice(start, step.min(batch.rows - start));
            let (mut places, mut count) = ([(); 3].map(|()| vec![0; part.rows * filled.len()]), 0);
            for row in 0..part.rows {
                for (at, filled) in filled.iter().enumerate() {
                    [places[0][count], places[1][count], places[2][count]] =
                        [row, at, at * part.rows + row].map(|place| place as u32);
                    count += usize::from(filled.value(start + row));
                }
            }
            let [rows, names, cells] = places.map(|places| UInt32Array::from(places).slice(0, count));
            let values = Column::concat(&Vec::from_iter(self.columns.iter().map(|&column| &part.columns[column])));
            let mut unpivoted = part.select(&self.kept).take(&rows);
            unpivoted.columns.extend([self.names.take(&names), values.take(&cells)]);
            Ok(unpivoted)
        })))
    }
}
