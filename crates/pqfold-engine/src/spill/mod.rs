//! What a grouping or a join does with rows that do not fit in memory: it deals them out by key to temporary files,
//! works through those one at a time, and merges the results by the position that each row had.

mod spool;

use std::sync::Arc;

use pqfold_eval::column::{Array, BATCH_ROWS, Batch, Batches, Members, Numbering};
use pqfold_eval::limits::Guarded;
use pqfold_eval::table::SortKey;
use pqfold_eval::{Error, Result};
pub use spool::Spool;

use crate::memory::{Budget, Heap};
use crate::sort::order;
use crate::streaming::with_index;

const FILES: usize = 32;
/// A file that is still too large is dealt out again, this many times. What is left then shares a few keys.
pub const DEEPEST: usize = 3;

pub struct Dealt {
    pub files: Vec<Batches>,
    /// The error that ended the input. The files have the rows before it.
    pub failure: Option<Error>,
}

/// At depth 0 it gives the rows their positions, as a last column.
pub fn deal(
    input: &mut dyn Iterator<Item = Result<Batch>>,
    keys: &[usize],
    depth: usize,
    budget: &Budget,
) -> Result<Dealt> {
    let (mut files, mut failure, mut has_ended) = (Vec::from_iter((0..FILES).map(|_| Spool::on_disk())), None, false);
    let mut dealt = 0;
    while !has_ended {
        // Enough that each file gets a batch worth writing.
        let mut heap = None::<Heap>;
        while heap.as_ref().is_none_or(|heap| heap.rows < 16 * BATCH_ROWS && heap.bytes() < budget.for_steps() / 8) {
            match input.next() {
                Some(Ok(batch)) => heap.get_or_insert_with(|| Heap::new(batch.columns.len())).push(&batch)?,
                end => {
                    (failure, has_ended) = (end.and_then(Result::err), true);
                    break;
                }
            }
        }
        let Some(mut rows) = heap.map(Heap::finish) else { break };
        if depth == 0 {
            rows = with_index(rows, &mut dealt);
        }
        let hashes = Numbering::hashes(&rows.select(keys), depth as u64)?;
        let members = Members::new(&Vec::from_iter(hashes.iter().map(|hash| (hash % FILES as u64) as u32)), FILES);
        for (file, range) in
            files.iter_mut().zip((0..).map(|at| members.range(at))).filter(|(_, range)| !range.is_empty())
        {
            file.push(rows.take(&members.rows.slice(range.start, range.len())))?;
        }
    }
    Ok(Dealt { files: files.into_iter().map(|file| Arc::new(file).batches()).collect(), failure })
}

/// Reads each result in turn, and gives all their rows in the order of the last column, in which each ascends.
pub fn merge(results: impl Iterator<Item = Result<Batches>>) -> Result<Batches> {
    let mut heads: Vec<_> = results.map(|result| Ok((Batch::nulls(0, 0), to_disk(result?)?))).collect::<Result<_>>()?;
    Ok(Box::new(Guarded::new(std::iter::from_fn(move || next_merged(&mut heads).transpose()))))
}

/// Reads all the batches now, so that whatever holds them can be freed.
pub fn to_disk(batches: Batches) -> Result<Batches> {
    // A merge has one batch of every file in memory at once.
    const BYTES: usize = 128 << 10;
    let mut file = Spool::on_disk();
    for batch in batches {
        let batch = batch?;
        let rows = (batch.rows * BYTES / batch.bytes().max(1)).max(1);
        (0..batch.rows)
            .step_by(rows)
            .try_for_each(|start| file.push(batch.slice(start, rows.min(batch.rows - start))))?;
    }
    Ok(Arc::new(file).batches())
}

fn next_merged(heads: &mut Vec<(Batch, Batches)>) -> Result<Option<Batch>> {
    const BYTES: usize = 1 << 20;
    let (mut pieces, mut all_rows, mut bytes) = (Vec::new(), 0, 0);
    while all_rows < BATCH_ROWS && bytes < BYTES {
        for (head, rest) in heads.iter_mut().filter(|(head, _)| head.rows == 0) {
            *head = rest.next().transpose()?.unwrap_or_else(|| Batch::nulls(0, 0));
        }
        heads.retain(|(head, _)| head.rows > 0);
        let Some(settled) = heads.iter().map(|(head, _)| positions(head)[head.rows - 1]).min() else { break };
        for (head, _) in heads.iter_mut() {
            let rows = positions(head).partition_point(|&position| position <= settled);
            let piece = (rows > 0).then(|| head.slice(0, rows));
            (all_rows, bytes) = (all_rows + rows, bytes + piece.as_ref().map_or(0, Batch::bytes));
            pieces.extend(piece);
            *head = head.slice(rows, head.rows - rows);
        }
    }
    let Some(width) = pieces.first().map(|piece| piece.columns.len()) else { return Ok(None) };
    let rows = Batch::concat(width, &pieces)?;
    Ok(Some(rows.take(&order(&rows, &[SortKey { column: width - 1, descending: false }])?)))
}

pub fn positions(batch: &Batch) -> &[i64] {
    match batch.columns.last().map(|column| column.array()) {
        Some(Array::Int(positions)) => positions.values(),
        _ => &[],
    }
}

pub fn without_positions(batches: Batches) -> Batches {
    Box::new(batches.map(|batch| {
        let mut batch = batch?;
        batch.columns.pop();
        Ok(batch)
    }))
}
