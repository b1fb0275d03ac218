//! Batches of rows held as columns, and the conversions between streams of batches and of rows.

use arrow_array::{Array as _, BooleanArray, UInt32Array};

use super::{Array, Column, ColumnBuilder};
use crate::Result;
use crate::table::{Row, Rows};

/// The usual number of rows in a batch.
pub const BATCH_ROWS: usize = 8192;

/// An error here ends the table. An error in a cell belongs to that cell alone.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

#[derive(Clone)]
pub struct Batch {
    pub columns: Vec<Column>,
    /// Kept apart because a batch can have no columns.
    pub rows: usize,
}

impl From<Column> for Batch {
    fn from(column: Column) -> Self {
        Self { rows: column.len(), columns: vec![column] }
    }
}

impl Batch {
    pub fn finish(builders: Vec<ColumnBuilder>, rows: usize) -> Self {
        Self { columns: builders.into_iter().map(ColumnBuilder::finish).collect(), rows }
    }

    pub fn nulls(width: usize, rows: usize) -> Self {
        Self { columns: vec![Array::nulls(rows).into(); width], rows }
    }

    pub fn row(&self, row: usize) -> Row {
        self.columns.iter().map(|column| column.get(row)).collect()
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(Column::bytes).sum()
    }

    pub fn compacted(&self) -> Self {
        self.map(self.rows, Column::compacted)
    }

    fn map(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Self {
        Self { columns: self.columns.iter().map(change).collect(), rows }
    }

    pub fn select(&self, columns: &[usize]) -> Self {
        Self { columns: columns.iter().map(|&at| self.columns[at].clone()).collect(), rows: self.rows }
    }

    /// A null index gives a row of nulls.
    pub fn take(&self, rows: &UInt32Array) -> Self {
        let is_all = rows.len() == self.rows && rows.null_count() == 0;
        match is_all && rows.values().iter().zip(0..).all(|(&row, at)| row == at) {
            true => self.clone(),
            false => self.map(rows.len(), |column| column.take(rows)),
        }
    }

    /// `mask` has no nulls.
    pub fn filter(&self, mask: &BooleanArray) -> Self {
        match mask.true_count() {
            all if all == self.rows => self.clone(),
            _ => self.take(&Vec::from_iter(mask.values().set_indices_u32()).into()),
        }
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        self.map(rows, |column| column.slice(start, rows))
    }

    /// This batch in pieces of the usual size.
    pub fn split(self) -> impl Iterator<Item = Batch> {
        (0..self.rows).step_by(BATCH_ROWS).map(move |start| self.slice(start, BATCH_ROWS.min(self.rows - start)))
    }

    pub fn concat(width: usize, batches: &[Batch]) -> Result<Self> {
        let rows = batches.iter().map(|batch| batch.rows).sum();
        if u32::try_from(rows).is_err() {
            return Err(crate::Error::limit("A table held in memory has more than 2^32 rows."));
        }
        let column = |at: usize| Column::concat(&batches.iter().map(|batch| &batch.columns[at]).collect::<Vec<_>>());
        Ok(Self { columns: (0..width).map(column).collect(), rows })
    }
}

/// Lets a failure to start a stream be its only item.
pub fn or_failed(started: Result<Batches>) -> Batches {
    started.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
}

/// A stream that `start` makes once its first batch is wanted, on whichever thread wants it.
pub fn later(start: impl FnOnce() -> Result<Batches> + Send + 'static) -> Batches {
    Box::new(std::iter::once(start).flat_map(|start| or_failed(start())))
}

pub fn rows_of_batches(mut batches: Batches) -> Rows {
    let (mut batch, mut next) = (Batch::nulls(0, 0), 0);
    Box::new(std::iter::from_fn(move || {
        while next == batch.rows {
            batch = match batches.next()? {
                Ok(batch) => batch,
                Err(error) => return Some(Err(error)),
            };
            next = 0;
        }
        next += 1;
        Some(Ok(batch.row(next - 1)))
    }))
}

/// Evaluates every cell. Batches start small, so that a reader who wants a few rows does not pay for thousands.
pub fn batches_of_rows(mut rows: Rows, width: usize) -> Batches {
    let (mut size, mut failure) = (16, None);
    Box::new(std::iter::from_fn(move || {
        let mut builders: Vec<ColumnBuilder> = (0..width).map(|_| ColumnBuilder::new(size)).collect();
        let mut count = 0;
        while count < size && failure.is_none() {
            match rows.next() {
                Some(Ok(row)) => {
                    builders.iter_mut().zip(row).for_each(|(builder, cell)| builder.push(cell.into_value()));
                    count += 1;
                }
                Some(Err(error)) => failure = Some(error),
                None => break,
            }
        }
        size = BATCH_ROWS.min(size * 8);
        if count > 0 { Some(Ok(Batch::finish(builders, count))) } else { failure.take().map(Err) }
    }))
}
