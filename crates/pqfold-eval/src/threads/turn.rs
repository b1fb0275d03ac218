//! Waiting for a value that another thread is computing.
//!
//! A value that needs itself is an error in M. Across threads that would be a deadlock, so a thread that is about to
//! wait first follows who waits for whom.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Error, Result, watch};

/// The thread that holds a lock, or 0.
#[derive(Default)]
pub struct Holder(AtomicUsize);

pub struct Held<'h>(&'h Holder, usize);

pub trait Exclusive: Send + Sync {
    fn holder(&self) -> &Holder;
}

/// What each thread waits for. A thread in here releases nothing.
static WAITS: Mutex<BTreeMap<usize, Arc<dyn Exclusive>>> = Mutex::new(BTreeMap::new());

#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Holder {
    /// Call this with the lock taken, and drop the result before the lock's guard.
    #[inline]
    pub fn hold(&self) -> Held<'_> {
        let before = self.0.load(Relaxed);
        self.0.store(this_thread(), Relaxed);
        Held(self, before)
    }
}

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.0.store(self.1, Relaxed);
    }
}

pub fn waiting<T>(wanted: Arc<dyn Exclusive>, wait: impl FnOnce() -> T) -> T {
    WAITS.lock().insert(this_thread(), wanted);
    let outcome = wait();
    let _wanted = WAITS.lock().remove(&this_thread());
    outcome
}

/// Waits until `try_lock` succeeds, unless its holder is waiting for this thread.
#[cold]
pub fn take_turn<Guard>(wanted: Arc<dyn Exclusive>, try_lock: impl Fn(Duration) -> Option<Guard>) -> Result<Guard> {
    // The wait that closes a cycle can begin after this one.
    waiting(wanted, || {
        while !waits_for_itself() {
            watch::check()?;
            if let Some(guard) = try_lock(watch::POLL) {
                return Ok(guard);
            }
        }
        Err(Error::cyclic())
    })
}

fn waits_for_itself() -> bool {
    let waits = WAITS.lock();
    let blocker = |thread: &usize| Some(waits.get(thread)?.holder().0.load(Relaxed));
    std::iter::successors(blocker(&this_thread()), blocker).take(waits.len()).any(|thread| thread == this_thread())
}
