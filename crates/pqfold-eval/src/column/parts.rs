//! A table in parts, which are computed on several threads and read in order.

use std::collections::VecDeque;
use std::iter::{self, Fuse};
use std::time::{Duration, Instant};

use super::{BATCH_ROWS, Batch, Batches, later, or_failed};
use crate::Result;
use crate::limits::Guarded;
use crate::threads::{Pending, Workers};

/// Listing the parts should be quick, with the work left until each is read.
pub type Parts = Box<dyn Iterator<Item = Result<Batches>> + Send>;

/// A part that waits for its turn is computed only this far.
const CELLS_AHEAD: usize = 2 << 20;

/// Batches, and the rest of their part if it has not ended.
type Stretch = (Vec<Result<Batch>>, Option<Batches>);

/// The batches of each part in turn. The first few are read on the caller's thread, so that a small table starts no
/// other, and a reader who wants a few rows sets off no work on the rest.
pub fn read_parts(parts: Parts) -> Batches {
    const PARTS_INLINE: usize = 3;
    const WORTH_THREADS: Duration = Duration::from_millis(1);
    let mut first_read = None;
    let (mut parts, mut current, mut started, mut rows) = (Some(parts.fuse()), None::<Batches>, 0, 0);
    Box::new(Guarded::new(iter::from_fn(move || {
        loop {
            let is_long = rows >= 2 * BATCH_ROWS || started >= PARTS_INLINE && current.is_none();
            let (is_long, since) = (is_long && !Workers::is_one(), *first_read.get_or_insert_with(Instant::now));
            if let Some(parts) =
                parts.take_if(|_| (is_long || rows >= 32 * BATCH_ROWS) && since.elapsed() > WORTH_THREADS)
            {
                current = Some(on_workers(Box::new(current.take().map(Ok).into_iter().chain(parts))));
            }
            if current.is_none() {
                (current, started) = (Some(or_failed(parts.as_mut()?.next()?)), started + 1);
            }
            match current.as_mut()?.next() {
                None => current = None,
                Some(batch) => {
                    rows += batch.as_ref().map_or(0, |batch| batch.rows);
                    return Some(batch);
                }
            }
        }
    })))
}

/// As [`read_parts`], for parts that are worth other threads from the first.
pub fn in_parallel<Part>(parts: impl Iterator<Item = Part> + Send + 'static) -> Batches
where
    Part: FnOnce() -> Result<Batches> + Send + 'static,
{
    on_workers(Box::new(parts.map(|part| Ok(later(part)))))
}

fn on_workers(parts: Parts) -> Batches {
    let (workers, running, ready) = (Workers::default(), VecDeque::new(), Vec::new().into_iter());
    let mut ahead = Ahead { parts: parts.fuse(), workers, running, ready };
    Box::new(Guarded::new(iter::from_fn(move || ahead.next_batch().transpose())))
}

struct Ahead {
    parts: Fuse<Parts>,
    workers: Workers,
    running: VecDeque<Pending<Stretch>>,
    ready: std::vec::IntoIter<Result<Batch>>,
}

impl Ahead {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        loop {
            if let Some(batch) = self.ready.next() {
                return batch.map(Some);
            }
            while self.running.len() < Workers::backlog()
                && let Some(part) = self.parts.next()
            {
                self.running.push_back(self.workers.start(|| stretch(or_failed(part))));
            }
            let Some(first) = self.running.pop_front() else { return Ok(None) };
            let (batches, rest) = first.wait()?;
            if let Some(rest) = rest {
                self.running.push_front(self.workers.start(|| stretch(rest)));
            }
            self.ready = batches.into_iter();
        }
    }
}

fn stretch(mut part: Batches) -> Stretch {
    let (mut batches, mut cells) = (Vec::new(), 0);
    while cells < CELLS_AHEAD {
        match part.next() {
            Some(Ok(batch)) => {
                cells += batch.rows * batch.columns.len().max(1);
                batches.push(Ok(batch));
            }
            end => {
                batches.extend(end);
                return (batches, None);
            }
        }
    }
    (batches, Some(part))
}
