//! Reading a source on another thread, while its reader works on the batches before.

use std::collections::VecDeque;
use std::iter;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};

use super::{Batch, Batches};
use crate::limits::Guarded;
use crate::watch::{self, Watch};
use crate::{Error, Result};

const BATCHES_AHEAD: usize = 4;

/// Runs `produce` on a thread of its own. It should stop when the function that it is given returns false.
pub fn read_ahead(
    produce: impl FnOnce(&mut dyn FnMut(Batch) -> bool) -> Result<()> + Send + 'static,
) -> Result<Batches> {
    spawn(BATCHES_AHEAD, produce)
}

fn spawn(
    ahead: usize,
    produce: impl FnOnce(&mut dyn FnMut(Batch) -> bool) -> Result<()> + Send + 'static,
) -> Result<Batches> {
    let (sender, receiver) = sync_channel::<Result<Option<Batch>>>(ahead);
    let watch = Watch::current();
    std::thread::Builder::new().name("pqfold-source".into()).spawn(move || {
        let _entered = watch.as_ref().map(Watch::enter);
        let outcome = produce(&mut |batch| sender.send(Ok(Some(batch))).is_ok());
        let _ = sender.send(outcome.map(|()| None));
    })?;
    // Only an explicit end counts as one, so a producer that dies cannot pass for a short table.
    let died = || Error::data_source("The source stopped before its last row.").fatal();
    let next = move || loop {
        match receiver.recv_timeout(watch::POLL) {
            Err(RecvTimeoutError::Timeout) => watch::check()?,
            received => return received.unwrap_or_else(|_| Err(died())),
        }
    };
    Ok(Box::new(Guarded::new(iter::from_fn(move || next().transpose()))))
}

/// Moves a stream to a thread of its own, once it has proved long enough to be worth one.
pub fn read_ahead_if_long(mut batches: Batches) -> Batches {
    const INLINE: usize = 3;
    let mut read = 0;
    Box::new(iter::from_fn(move || {
        if read == INLINE {
            let rest = std::mem::replace(&mut batches, Box::new(iter::empty()));
            batches = on_thread(BATCHES_AHEAD, || Ok(rest));
        }
        read += 1;
        batches.next()
    }))
}

/// The batches of each part in turn, while the next few parts are opened and read on other threads.
pub fn in_parallel<Part>(mut parts: impl Iterator<Item = Part> + Send + 'static) -> Batches
where
    Part: FnOnce() -> Result<Batches> + Send + 'static,
{
    /// Enough to hold a usual file or row group, so that a part that waits for its turn can finish.
    const PART_BATCHES_AHEAD: usize = 16;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8) + 1;
    let mut running = VecDeque::new();
    Box::new(Guarded::new(iter::from_fn(move || {
        loop {
            let room = threads - running.len();
            running.extend(parts.by_ref().take(room).map(|part| on_thread(PART_BATCHES_AHEAD, part)));
            match running.front_mut()?.next() {
                None => running.pop_front(),
                batch => return batch,
            };
        }
    })))
}

fn on_thread(ahead: usize, open: impl FnOnce() -> Result<Batches> + Send + 'static) -> Batches {
    let produce = |send: &mut dyn FnMut(Batch) -> bool| {
        open()?.map(|batch| batch.map(&mut *send)).find(|sent| !matches!(sent, Ok(true))).transpose().map(drop)
    };
    spawn(ahead, produce).unwrap_or_else(|error| Box::new(iter::once(Err(error))))
}
