//! Numbers the distinct keys of some columns from 0, in order of first appearance.
//!
//! Keys are equal as [`Key`](crate::Key)s are. The way to find one follows each batch's arrays, since a column that M
//! computes has no type in advance.

mod cells;
mod pairs;
mod texts;
mod wholes;

use arrow_array::UInt32Array;
use cells::Cells;
use pairs::Pairs;

use super::Batch;
use crate::{Error, Result};

/// The number of a key that has not been added.
pub const ABSENT: u32 = u32::MAX;

pub struct Numbering {
    columns: Vec<Cells>,
    /// Each numbers the key so far together with the next column.
    pairs: Vec<Pairs>,
}

pub struct Numbered {
    pub numbers: Vec<u32>,
    /// The rows that brought a new key.
    pub first_rows: UInt32Array,
}

impl Numbering {
    /// With no columns there is one key, which has been added.
    pub fn new(width: usize) -> Self {
        Self {
            columns: (0..width).map(|_| Cells::default()).collect(),
            pairs: (1..width).map(|_| Pairs::default()).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.pairs.last().map(|pairs| pairs.count).or(self.columns.first().map(|cells| cells.count)).unwrap_or(1)
            as usize
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(Cells::bytes).chain(self.pairs.iter().map(Pairs::bytes)).sum()
    }

    /// Raises the error of any cell.
    pub fn find(&self, keys: &Batch) -> Result<Vec<u32>> {
        let mut columns = self.columns.iter().zip(&keys.columns).map(|(cells, column)| cells.find(column));
        let first = columns.next().unwrap_or_else(|| Ok(vec![0; keys.rows]));
        self.pairs.iter().zip(columns).try_fold(first?, |before, (pairs, next)| Ok(pairs.find(&before, &next?)))
    }

    pub fn add(&mut self, keys: &Batch) -> Result<Numbered> {
        let (mut numbers, known) = (None::<Vec<u32>>, self.count());
        if known + keys.rows >= ABSENT as usize / 2 {
            return Err(Error::limit("A step has more than 2^31 distinct keys in memory."));
        }
        for (at, column) in keys.columns.iter().enumerate() {
            let next = self.columns[at].add(column)?;
            numbers = Some(match numbers {
                Some(before) => self.pairs[at - 1].add(&before, &next, self.columns[at].count),
                None => next,
            });
        }
        let (numbers, mut first_rows) = (numbers.unwrap_or_else(|| vec![0; keys.rows]), Vec::new());
        let rows = if self.count() > known { keys.rows as u32 } else { 0 };
        for (row, &number) in (0..rows).zip(&numbers) {
            if number as usize == known + first_rows.len() {
                first_rows.push(row);
            }
        }
        Ok(Numbered { numbers, first_rows: first_rows.into() })
    }

    /// Equal keys get equal hashes, under one seed.
    pub fn hashes(keys: &Batch, seed: u64) -> Result<Vec<u64>> {
        let mut hashes = vec![seed; keys.rows];
        keys.columns.iter().try_for_each(|column| cells::mix_into(&mut hashes, column))?;
        Ok(hashes)
    }
}
