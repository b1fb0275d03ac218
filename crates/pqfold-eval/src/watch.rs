//! Stopping an evaluation from outside, as when it is cancelled or out of time.
//!
//! Lists and values do not know their run. So a thread notes which run it is working for, and [`check`], which every
//! call, item, row and batch passes through, asks that one.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How soon a thread that is waiting notices.
pub const POLL: Duration = Duration::from_millis(20);

/// The stopped runs that still exist. While there is none, a check is one load.
static STOPPED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CURRENT: RefCell<Option<Watch>> = const { RefCell::new(None) };
    static CURRENT_ADDRESS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Default)]
pub struct Watch(Arc<State>);

#[derive(Default)]
struct State {
    reason: OnceLock<Error>,
    largest_value: Option<usize>,
}

/// While this lives, its thread works for the run.
#[must_use]
pub struct Entered(Option<Option<Watch>>);

impl Watch {
    /// For a run that is refused any text or binary of more than `largest_value` bytes.
    pub fn new(largest_value: Option<usize>) -> Self {
        Self(Arc::new(State { reason: OnceLock::new(), largest_value }))
    }

    /// That of the run which this thread is working for, to be entered on another.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    /// From now on the run fails with `reason`, which `try` does not catch.
    pub fn stop(&self, reason: Error) {
        self.0.reason.get_or_init(|| {
            STOPPED.fetch_add(1, Ordering::Relaxed);
            reason.fatal()
        });
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.0.reason.get().map_or(Ok(()), |reason| Err(reason.clone()))
    }

    pub(crate) fn largest_value(&self) -> Option<usize> {
        self.0.largest_value
    }

    #[inline]
    pub fn enter(&self) -> Entered {
        Entered((CURRENT_ADDRESS.get() != self.address()).then(|| switch(Some(self.clone()))))
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

#[cold]
fn switch(watch: Option<Watch>) -> Option<Watch> {
    CURRENT_ADDRESS.set(watch.as_ref().map_or(0, Watch::address));
    CURRENT.try_with(|current| current.replace(watch)).ok().flatten()
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if let Some(outer) = self.0.take() {
            switch(outer);
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        STOPPED.fetch_sub(self.reason.get().is_some().into(), Ordering::Relaxed);
    }
}

/// Fails if the run that this thread is working for has been stopped.
#[inline]
pub fn check() -> Result<()> {
    if STOPPED.load(Ordering::Relaxed) == 0 { Ok(()) } else { check_current() }
}

#[cold]
fn check_current() -> Result<()> {
    CURRENT.try_with(|current| current.borrow().as_ref().map_or(Ok(()), Watch::check)).unwrap_or(Ok(()))
}

/// Sleeps until `time` is over, or the run is stopped.
pub fn sleep(time: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = time.checked_sub(started.elapsed()) {
        check()?;
        std::thread::sleep(left.min(POLL));
    }
    Ok(())
}
