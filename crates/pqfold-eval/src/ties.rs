//! Frees the reference cycles of recursive scripts when their run ends.
//!
//! A cycle starts at the knot of a recursive binding. But a thunk or a stream that read such a knot remembers what it
//! found, which can be the value that holds it. So they are tied to the run too, as is whatever reads them in turn.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::Error;

pub trait Untie: Send + Sync {
    /// Lets go of the values that it holds.
    fn untie(&self);
}

#[derive(Default)]
pub struct Ties {
    all: Mutex<Vec<Weak<dyn Untie>>>,
    /// Whether some binding's value may lead back to it.
    pub has_cycles: AtomicBool,
}

thread_local! {
    static READS: Cell<u64> = const { Cell::new(0) };
    static LAST_READ: RefCell<Weak<Ties>> = const { RefCell::new(Weak::new()) };
}

impl Ties {
    pub fn add(&self, tied: &Arc<impl Untie + 'static>) {
        let mut all = self.all.lock();
        if all.len() == all.capacity() {
            all.retain(|tied| tied.strong_count() > 0);
            let kept = all.len();
            all.reserve(kept);
        }
        all.push(Arc::downgrade(tied) as _);
    }

    pub fn untie(&self) {
        let all = std::mem::take(&mut *self.all.lock());
        all.iter().filter_map(Weak::upgrade).for_each(|tied| tied.untie());
    }
}

/// Says that this thread has read something that is among `ties`.
pub fn note_read(ties: &Weak<Ties>) {
    READS.set(READS.get() + 1);
    LAST_READ.with_borrow_mut(|last| {
        if !last.ptr_eq(ties) {
            *last = ties.clone();
        }
    });
}

/// Finds out whether a piece of work reads anything that is tied.
pub struct Reads(u64);

impl Reads {
    #[inline]
    pub fn start() -> Self {
        Self(READS.get())
    }

    #[inline]
    pub fn any(&self) -> bool {
        READS.get() != self.0
    }

    /// For work whose result holds no other value.
    pub fn forget(self) {
        READS.set(self.0);
    }

    /// Ties `holder` to the run of what was read.
    pub fn tie(self, holder: &Arc<impl Untie + 'static>) -> Weak<Ties> {
        let ties = LAST_READ.with_borrow(Weak::clone);
        ties.upgrade().inspect(|ties| ties.add(holder));
        ties
    }
}

pub fn ended() -> Error {
    Error::expression("This value belongs to an evaluation that has ended.")
        .with_hint("keep the session for as long as you read its values")
        .fatal()
}
