//! A join whose right table does not fit in memory, as many small joins.

use datafusion::arrow::array::Int64Array;
use pqfold_eval::Result;
use pqfold_eval::column::{Array, Batch, Batches};
use pqfold_eval::table::JoinKind;

use super::Joining;
use crate::flow::Flow;
use crate::spill::{self, positions};
use crate::streaming::until_error_in;

/// Added to the positions of right rows that stand alone, and twice to those of the left rows that follow them.
const AFTER_THE_LEFT_ROWS: i64 = 1 << 61;

impl Joining {
    /// Once dealt out, each table has its rows' positions as a last column, and so has the result of their join.
    pub(super) fn spilled(self, mut right: Batches, left: Box<dyn FnOnce() -> Result<Flow> + '_>) -> Result<Batches> {
        let right = spill::deal(&mut right, &self.join.right_keys, self.depth, &self.budget)?;
        right.failure.map_or(Ok(()), Err)?;
        let mut left = until_error_in(left()?.batches(), &self.join.left_keys);
        let left = spill::deal(&mut left, &self.join.left_keys, self.depth, &self.budget)?;
        let widths = self.widths.map(|width| width + usize::from(self.depth == 0));
        let inner = Self { widths, depth: self.depth + 1, ..self.clone() };
        let merged = spill::merge(left.files.into_iter().zip(right.files).map(|(left, right)| {
            let (joined, inner) =
                (inner.clone().run(right, Box::new(|| Ok(Flow::Serial(left))))?.batches(), inner.clone());
            Ok(Box::new(joined.map(move |batch| Ok(inner.with_position(batch?)))) as Batches)
        }))?;
        let (has_failed, is_top) = (left.failure.is_some(), self.depth == 0);
        let rows = spill::without_positions(Box::new(merged.map(move |batch| {
            let batch = batch?;
            let before_failure =
                positions(&batch).partition_point(|&position| !has_failed || position < AFTER_THE_LEFT_ROWS);
            Ok(batch.slice(0, before_failure))
        })));
        let is_flat = self.join.nested.is_none();
        let rows = rows.map(move |batch| {
            let mut batch = batch?;
            if is_top {
                batch.columns.remove(widths[0] - 1);
                batch.columns.truncate(batch.columns.len() - usize::from(is_flat));
            }
            Ok(batch)
        });
        Ok(Box::new(rows.chain(left.failure.map(Err))))
    }

    fn with_position(&self, mut joined: Batch) -> Batch {
        let position = |column: usize, row: usize| joined.columns[column].array().get(row)?.as_i64().ok();
        let right = |row: usize| position(joined.columns.len() - 1, row);
        let positions = (0..joined.rows).map(|row| match position(self.widths[0] - 1, row) {
            Some(left) if self.join.kind == JoinKind::FullOuter && right(row).is_none() => {
                2 * AFTER_THE_LEFT_ROWS + left
            }
            Some(left) => left,
            None => AFTER_THE_LEFT_ROWS + right(row).unwrap_or_default(),
        });
        let positions = Int64Array::from_iter_values(positions);
        joined.columns.push(Array::Int(positions).into());
        joined
    }
}
