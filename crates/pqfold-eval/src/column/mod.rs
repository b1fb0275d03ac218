//! Columns of M values, on Arrow arrays.
//!
//! A declared type is only a claim, so a column is typed by what it holds: one array for the kind that it met
//! first, and beside it the few cells that the array cannot hold, such as errors, other kinds and values that a script nested.
//! A column with none of those is a plain Arrow array.

mod ahead;
mod array;
mod batch;
mod builder;
mod members;
mod nested;
mod numbering;
mod parts;
mod texts;

use std::sync::Arc;

use arrow_array::{Array as _, BooleanArray, StringViewArray, UInt32Array};

pub use ahead::{read_ahead, read_ahead_if_long};
pub use array::Array;
pub use batch::{BATCH_ROWS, Batch, Batches, batches_of_rows, later, or_failed, rows_of_batches};
pub use builder::{ColumnBuilder, is_short};
pub use members::{Members, fan_out};
pub use nested::{Flat, Layout, Nested, Nesting, span};
pub use numbering::{ABSENT, Numbered, Numbering};
pub use parts::{Parts, in_parallel, read_parts};
pub use texts::{INLINE_BYTES, SharedText};

use crate::{Error, Key, Lazy, Result, Value};

/// A guess at the memory of a cell that lies beside its array.
const OTHER_BYTES: usize = 96;

#[derive(Clone)]
pub struct Column {
    array: Array,
    /// Sorted by row. The array is null at these rows.
    others: Option<Arc<[(u32, Lazy)]>>,
}

/// An argument of a kernel.
#[derive(Clone)]
pub enum Operand {
    Constant(Value),
    Column(Column),
}

impl From<Array> for Column {
    fn from(array: Array) -> Self {
        Self { array, others: None }
    }
}

impl Column {
    /// `others` is sorted by row, and `array` is null at those rows.
    pub fn new(array: Array, others: Vec<(u32, Lazy)>) -> Self {
        Self { array, others: (!others.is_empty()).then(|| others.into()) }
    }

    pub fn repeat(cell: &Lazy, rows: usize) -> Self {
        let one: Column = [cell.clone()].into_iter().collect();
        match (&one.array, &one.others) {
            _ if rows == 1 => one,
            (Array::Null(_), None) => Array::nulls(rows).into(),
            _ => one.take(&UInt32Array::from(vec![0; rows])),
        }
    }

    pub fn array(&self) -> &Array {
        &self.array
    }

    pub fn others(&self) -> &[(u32, Lazy)] {
        self.others.as_deref().unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.array.as_arrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The array, if it holds every cell.
    pub fn plain(&self) -> Option<&Array> {
        self.others.is_none().then_some(&self.array)
    }

    /// The rows whose cells are null or lie beside the array.
    pub fn gaps(&self) -> Vec<u32> {
        self.array
            .as_arrow()
            .logical_nulls()
            .map_or_else(Vec::new, |valid| (!valid.inner()).set_indices_u32().collect())
    }

    /// About how much memory it would take alone.
    pub fn bytes(&self) -> usize {
        let beside = match &self.array {
            Array::Null(_) => 0,
            Array::Text(texts) if texts.data_buffers().is_empty() => self.len() * 16,
            Array::Text(texts) => self.len() * 16 + texts.total_buffer_bytes_used(),
            Array::Nested(nested) => self.len() * 8 + nested.bytes_of_items(),
            _ => self.len() * 8,
        };
        beside + self.others().len() * OTHER_BYTES
    }

    /// The same cells. A few texts would otherwise keep all that they were cut from alive.
    pub fn compacted(&self) -> Self {
        let held = |texts: &StringViewArray| texts.data_buffers().iter().map(|block| block.len()).sum::<usize>();
        match &self.array {
            Array::Text(texts) if held(texts) > 0 && held(texts) > texts.total_buffer_bytes_used() => {
                Self { array: Array::Text(texts.gc()), others: self.others.clone() }
            }
            _ => self.clone(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Lazy {
        match self.array.get(row) {
            Some(value) => value.into(),
            None => self.other(row).cloned().unwrap_or_default(),
        }
    }

    /// The cell, if it is in an array of text.
    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        match &self.array {
            Array::Text(texts) if texts.is_valid(row) => Some(texts.value(row)),
            _ => None,
        }
    }

    #[inline]
    fn other(&self, row: usize) -> Option<&Lazy> {
        let others = self.others.as_deref()?;
        let dense = others.get(row).is_some_and(|(at, _)| *at as usize == row);
        let at = if dense { row } else { others.binary_search_by_key(&row, |(at, _)| *at as usize).ok()? };
        Some(&others[at].1)
    }

    /// Adds a cell to a key, or raises its error.
    #[inline]
    pub fn push_key(&self, row: usize, key: &mut Key) -> Result<()> {
        match &self.array {
            Array::Text(texts) if texts.is_valid(row) => key.push_text(texts.value(row)),
            Array::Int(wholes) if wholes.is_valid(row) => key.push_number(&crate::Number::Int(wholes.value(row))),
            Array::Float(floats) if floats.is_valid(row) => key.push_number(&crate::Number::Float(floats.value(row))),
            Array::Ticks(kind, ticks) if ticks.is_valid(row) => key.push_word(*kind, ticks.value(row)),
            _ => key.push(&self.get(row).into_value()?)?,
        }
        Ok(())
    }

    /// The first error, and its row.
    pub fn first_error(&self) -> Option<(usize, Error)> {
        self.others().iter().find_map(|(row, cell)| Some((*row as usize, cell.get().err()?)))
    }

    /// A null index gives a null cell.
    pub fn take(&self, rows: &UInt32Array) -> Self {
        let array = self.array.map(|array| arrow_select::take::take(array, rows, None));
        if self.others.is_none() {
            return array.into();
        }
        let moved = rows.iter().zip(0..).filter_map(|(from, to)| Some((to, self.other(from? as usize)?.clone())));
        Self::new(array, moved.collect())
    }

    /// `mask` has no nulls.
    pub fn filter(&self, mask: &BooleanArray) -> Self {
        match self.others {
            None => self.array.map(|array| arrow_select::filter::filter(array, mask)).into(),
            Some(_) => self.take(&mask.values().set_indices_u32().collect()),
        }
    }

    pub fn slice(&self, start: usize, len: usize) -> Self {
        let position = |row: usize| self.others().partition_point(|(at, _)| (*at as usize) < row);
        let others = &self.others()[position(start)..position(start + len)];
        let others = others.iter().map(|(row, cell)| (row - start as u32, cell.clone())).collect();
        Self::new(self.array.map(|array| Ok(array.slice(start, len))), others)
    }

    pub fn concat(columns: &[&Column]) -> Self {
        if let [only] = columns {
            return Self::clone(only);
        }
        let Some(array) = Array::concat(&columns.iter().map(|column| &column.array).collect::<Vec<_>>()) else {
            let mut builder = ColumnBuilder::new(columns.iter().map(|column| column.len()).sum());
            columns.iter().for_each(|column| builder.extend(column));
            return builder.finish();
        };
        let (mut others, mut offset) = (Vec::new(), 0);
        for column in columns {
            others.extend(column.others().iter().map(|(row, cell)| (row + offset, cell.clone())));
            offset += column.len() as u32;
        }
        Self::new(array, others)
    }

    pub fn iter(&self) -> impl Iterator<Item = Lazy> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Changes each error, for instance to give it a place.
    pub fn map_errors(mut self, change: impl Fn(Error) -> Error) -> Self {
        if self.others().iter().any(|(_, cell)| cell.failure().is_some()) {
            for (_, cell) in self.others.iter_mut().flat_map(Arc::make_mut).filter(|(_, cell)| cell.failure().is_some())
            {
                *cell = Lazy::from_result(std::mem::take(cell).into_value().map_err(&change));
            }
        }
        self
    }
}

/// Evaluates each cell.
impl FromIterator<Lazy> for Column {
    fn from_iter<I: IntoIterator<Item = Lazy>>(cells: I) -> Self {
        let cells = cells.into_iter();
        let mut builder = ColumnBuilder::new(cells.size_hint().0);
        cells.for_each(|cell| builder.push(cell.into_value()));
        builder.finish()
    }
}

impl Operand {
    #[inline]
    pub fn get(&self, row: usize) -> Lazy {
        match self {
            Self::Constant(value) => value.clone().into(),
            Self::Column(column) => column.get(row),
        }
    }

    pub fn into_column(self, rows: usize) -> Column {
        match self {
            Self::Constant(value) => Column::repeat(&value.into(), rows),
            Self::Column(column) => column,
        }
    }
}
