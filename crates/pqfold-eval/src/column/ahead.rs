//! Reading a source on another thread, while its reader works on the batches before.

use std::iter;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};

use super::{Batch, Batches, or_failed};
use crate::limits::Guarded;
use crate::watch::{self, Watch};
use crate::{Error, Result};

const BATCHES_AHEAD: usize = 4;

/// Runs `produce` on a thread of its own. It should stop when the function that it is given returns false.
pub fn read_ahead(
    produce: impl FnOnce(&mut dyn FnMut(Batch) -> bool) -> Result<()> + Send + 'static,
) -> Result<Batches> {
    let (sender, receiver) = sync_channel::<Result<Option<Batch>>>(BATCHES_AHEAD);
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
            batches = on_thread(rest);
        }
        read += 1;
        batches.next()
    }))
}

fn on_thread(batches: Batches) -> Batches {
    or_failed(read_ahead(|send| {
        batches.map(|batch| batch.map(&mut *send)).find(|sent| !matches!(sent, Ok(true))).transpose().map(drop)
    }))
}
