//! Sorting: in memory if the rows fit, and otherwise by DataFusion, which spills.

mod external;
mod keys;
mod order;
mod ranks;

use std::sync::Arc;

pub use order::order;
use pqfold_eval::column::{Array, BATCH_ROWS, Batch, Batches, later};
use pqfold_eval::table::SortKey;
use pqfold_eval::{Result, Table};
pub use ranks::as_integers;

use crate::flow::Flow;
use crate::memory::{Budget, Heap};

/// Up to this many first rows are found without sorting the rest.
pub const LARGEST_TOP: usize = 10_000;

pub fn top(plan: &Table, input: Batches, keys: &[SortKey], rows: usize) -> Result<Flow> {
    external::sort(plan, input, keys, Some(rows), None).map(Flow::Serial)
}

pub fn sort(plan: &Table, mut input: Batches, keys: &[SortKey], budget: &Budget) -> Result<Flow> {
    let (mut heap, mut share) = (Heap::new(plan.width()), budget.share());
    while let Some(batch) = input.next().transpose()? {
        check_ordered(&batch, keys)?;
        heap.push(&batch)?;
        if !share.fits(heap.bytes() + heap.rows * order::BYTES_PER_ROW) {
            return external::sort(plan, heap.before(input), keys, None, Some(budget.for_steps())).map(Flow::Serial);
        }
    }
    let rows = heap.finish();
    let (order, held) = (order(&rows, keys)?, Arc::new((rows, share)));
    Ok(Flow::Parts(Box::new((0..order.len()).step_by(2 * BATCH_ROWS).map(move |start| {
        let (rows, held) = (order.slice(start, (2 * BATCH_ROWS).min(order.len() - start)), held.clone());
        Ok(later(move || Ok(Box::new(held.0.take(&rows).split().map(Ok)))))
    }))))
}

/// Raises the error of the first row that has one in a key, or a key with no order.
pub fn check_ordered(batch: &Batch, keys: &[SortKey]) -> Result<()> {
    let first_fault = |key: &SortKey| {
        let column = &batch.columns[key.column];
        let fault = |row: usize| Some((row, column.get(row).get().and_then(|value| value.check_ordered()).err()?));
        match column.array() {
            Array::Nested(_) => (0..batch.rows).find_map(fault),
            _ => column.others().iter().find_map(|&(row, _)| fault(row as usize)),
        }
    };
    keys.iter().filter_map(first_fault).min_by_key(|(row, _)| *row).map_or(Ok(()), |(_, error)| Err(error))
}
