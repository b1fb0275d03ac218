//! Rows gathered by group.

use std::ops::Range;

use arrow_array::UInt32Array;
use arrow_buffer::NullBufferBuilder;

use super::BATCH_ROWS;

pub struct Members {
    /// The rows of the first group in order, then those of the second, and so on.
    pub rows: UInt32Array,
    /// Where each group starts in `rows`, and then their end.
    pub starts: Vec<u32>,
}

impl Members {
    pub fn new(group_of_row: &[u32], groups: usize) -> Self {
        let mut starts = vec![0; groups + 1];
        group_of_row.iter().for_each(|&group| starts[group as usize] += 1);
        (0..groups).for_each(|group| starts[group + 1] += starts[group]);
        let mut rows = vec![0; group_of_row.len()];
        for (row, &group) in group_of_row.iter().enumerate().rev() {
            starts[group as usize] -= 1;
            rows[starts[group as usize] as usize] = row as u32;
        }
        Self { rows: rows.into(), starts }
    }

    #[inline]
    pub fn range(&self, group: usize) -> Range<usize> {
        self.starts[group] as usize..self.starts[group + 1] as usize
    }
}

/// Repeats each row for each of its items, a batch at a time. A row with no items comes once, with a null item.
pub fn fan_out(rows: Vec<(u32, Range<usize>)>) -> impl Iterator<Item = (UInt32Array, UInt32Array)> + Send {
    let mut rows = rows.into_iter().peekable();
    std::iter::from_fn(move || {
        let (mut repeated, mut items, mut valid) = (Vec::new(), Vec::new(), NullBufferBuilder::new(0));
        while let Some((row, range)) = rows.peek_mut().filter(|_| items.len() < 2 * BATCH_ROWS) {
            let count = range.len().min(2 * BATCH_ROWS - items.len());
            if count == 0 {
                valid.append_null();
                items.push(0);
            } else {
                valid.append_n_non_nulls(count);
                items.extend(range.start as u32..(range.start + count) as u32);
            }
            repeated.resize(items.len(), *row);
            range.start += count;
            rows.next_if(|(_, range)| range.is_empty());
        }
        (!items.is_empty()).then(|| (repeated.into(), UInt32Array::new(items.into(), valid.finish())))
    })
}
