//! Filling cells from the rows above or below, and clearing them again.

use std::collections::VecDeque;
use std::sync::Arc;

use pqfold_eval::column::{Array, Batches, Column};
use pqfold_eval::table::{OnColumns, Row, Rows};
use pqfold_eval::{Lazy, Result, Table, Value, limits, m_fn};

use super::{filled, is_null};
use crate::table::arguments::positions;

/// Changes each row with what `change` remembers of those before it, as one cell for each of `columns`.
fn downwards(
    table: &Table,
    columns: Vec<usize>,
    change: fn(&mut Row, &[usize], &mut Vec<Lazy>) -> Result<()>,
) -> Table {
    table.derive(table.schema().clone(), move |table| {
        let (columns, mut above) = (columns.clone(), Vec::new());
        Ok(table.rows()?.map(move |row| {
            let mut row = row?;
            change(&mut row, &columns, &mut above)?;
            Ok(row)
        }))
    })
}

/// Replaces each null in `columns` with the nearest value above it.
#[m_fn("Table.FillDown(table as table, columns as list) as table")]
fn fill_down(table: &Table, columns: &Value) -> Result<Table> {
    let columns = positions(table, columns)?;
    let copies = (0..table.width()).map(|column| Some(column).filter(|column| !columns.contains(column))).collect();
    let derived = downwards(table, columns.clone(), |row, columns, above| {
        above.resize_with(columns.len(), Lazy::default);
        for (&column, above) in columns.iter().zip(above) {
            match is_null(&row[column])? {
                true => row[column] = above.clone(),
                false => *above = row[column].clone(),
            }
        }
        Ok(())
    });
    let on_batches = move |batches: Batches| -> Batches {
        let mut above: Vec<(usize, Column)> = columns.iter().map(|&column| (column, Array::nulls(1).into())).collect();
        Box::new(batches.map(move |batch| {
            let mut batch = batch?;
            for (column, above) in &mut above {
                batch.columns[*column] = filled_down(&batch.columns[*column], above)?;
            }
            Ok(batch)
        }))
    };
    Ok(derived.passing(copies).on_columns(OnColumns::InTurn(Arc::new(on_batches))))
}

/// `above` is the one cell before the column's first, and becomes its last.
fn filled_down(column: &Column, above: &mut Column) -> Result<Column> {
    let mut source = 0;
    let nearest = |(is_filled, next): (bool, u32)| {
        source = if is_filled { next } else { source };
        source
    };
    let sources: Vec<u32> = filled(column)?.iter().zip(1..).map(nearest).collect();
    let column = Column::concat(&[above, column]).take(&sources.into());
    *above = Column::repeat(&column.get(column.len() - 1), 1);
    Ok(column)
}

/// Sets `columns` to null in each row where all of them repeat the row above.
#[m_fn("Table.ClearDown(table as table, columns as list) as table")]
fn clear_down(table: &Table, columns: &Value) -> Result<Table> {
    let (columns, mut outputs) = (positions(table, columns)?, table.keep_all());
    columns.iter().for_each(|&column| outputs[column].0.ty = outputs[column].0.ty.to_nullable());
    Ok(downwards(&table.project(outputs)?, columns, |row, columns, above| {
        let repeats =
            columns.iter().zip(&*above).try_fold(!above.is_empty(), |repeats, (&column, above)| -> Result<_> {
                Ok(repeats && row[column].get()?.equals(&above.get()?)?)
            })?;
        match repeats {
            true => columns.iter().for_each(|&column| row[column] = Lazy::default()),
            false => *above = columns.iter().map(|&column| row[column].clone()).collect(),
        }
        Ok(())
    }))
}

/// Replaces each null in `columns` with the nearest value below it.
#[m_fn("Table.FillUp(table as table, columns as list) as table")]
fn fill_up(table: &Table, columns: &Value) -> Result<Table> {
    let columns = positions(table, columns)?;
    Ok(table.derive(table.schema().clone(), move |table| {
        let gaps = columns.iter().map(|&column| (column, 0)).collect();
        let mut filling = FillingUp { rows: table.rows()?.fuse(), waiting: VecDeque::new(), gaps };
        Ok(std::iter::from_fn(move || filling.next_row().transpose()))
    }))
}

/// Holds back only the rows that still wait for a value.
struct FillingUp {
    rows: std::iter::Fuse<Rows>,
    waiting: VecDeque<Row>,
    /// Each column, and how many of the last waiting rows are null in it.
    gaps: Vec<(usize, usize)>,
}

impl FillingUp {
    fn next_row(&mut self) -> Result<Option<Row>> {
        while self.waiting.is_empty() || self.gaps.iter().any(|&(_, gap)| gap >= self.waiting.len()) {
            let Some(row) = self.rows.next().transpose()? else { break };
            for (column, gap) in &mut self.gaps {
                if is_null(&row[*column])? {
                    *gap += 1;
                } else {
                    let above = self.waiting.iter_mut().rev().take(std::mem::take(gap));
                    above.for_each(|above| above[*column] = row[*column].clone());
                }
            }
            limits::check_items(self.waiting.len())?;
            self.waiting.push_back(row);
        }
        Ok(self.waiting.pop_front())
    }
}
