//! A list item, field, variable or cell: a value, an error, or the work that will give one of them.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use crate::code::Body;
use crate::limits::{deep, guard};
use crate::threads::{Exclusive, Holder, take_turn};
use crate::ties::{self, Reads, Ties, Untie};
use crate::{Error, Kind, Result, Value};

#[derive(Clone)]
pub struct Lazy(State);

#[derive(Clone)]
enum State {
    Value(Value),
    Error(Error),
    Thunk(Arc<Thunk>),
    Knot(Arc<Knot>),
}

struct Thunk {
    result: OnceLock<Result<Value>>,
    /// Locked while the work runs.
    work: Mutex<Option<Work>>,
    holder: Holder,
}

enum Work {
    Code(Arc<Body>, Box<[Lazy]>),
    Rust(Box<dyn Fn() -> Result<Value> + Send>),
    /// A result that may hold its own thunk. Unlike [`Thunk::result`], this can be taken away.
    Tied(Box<(Result<Value>, Weak<Ties>)>),
}

/// Stands for a binding that is captured before it is made.
pub(crate) struct Knot(Mutex<Option<Lazy>>, OnceLock<Weak<Ties>>);

impl Lazy {
    pub(crate) const NULL: Self = Self(State::Value(Value::Null));

    /// Runs `work` when the value is first needed, and remembers the value or the error.
    pub fn new(work: impl Fn() -> Result<Value> + Send + 'static) -> Self {
        Self::pending(Work::Rust(Box::new(work)))
    }

    pub(crate) fn code(body: Arc<Body>, captures: Box<[Lazy]>) -> Self {
        Self::pending(Work::Code(body, captures))
    }

    fn pending(work: Work) -> Self {
        let (result, work, holder) = (OnceLock::new(), Mutex::new(Some(work)), Holder::default());
        Self(State::Thunk(Arc::new(Thunk { result, work, holder })))
    }

    pub fn error(error: Error) -> Self {
        Self(State::Error(error))
    }

    pub fn from_result(result: Result<Value>) -> Self {
        result.map_or_else(Self::error, Self::from)
    }

    #[inline]
    pub fn get(&self) -> Result<Value> {
        match &self.0 {
            State::Value(value) => Ok(value.clone()),
            State::Error(error) => Err(error.clone()),
            State::Thunk(thunk) => thunk.result.get().map_or_else(|| thunk.force(), Clone::clone),
            State::Knot(knot) => knot.get(),
        }
    }

    #[inline(always)]
    pub fn into_value(self) -> Result<Value> {
        match self.0 {
            State::Value(value) => Ok(value),
            State::Error(error) => Err(error),
            _ => self.get(),
        }
    }

    /// The value, if no work is needed to get it.
    #[inline]
    pub fn ready(&self) -> Option<&Value> {
        match &self.0 {
            State::Value(value) => Some(value),
            State::Thunk(thunk) => thunk.result.get()?.as_ref().ok(),
            State::Error(_) | State::Knot(_) => None,
        }
    }

    /// Whether it was a value from the start, as a literal is.
    #[inline]
    pub fn is_immediate(&self) -> bool {
        matches!(self.0, State::Value(_))
    }

    /// The error, if no work is needed to get it.
    pub fn failure(&self) -> Option<&Error> {
        match &self.0 {
            State::Error(error) => Some(error),
            State::Thunk(thunk) => thunk.result.get()?.as_ref().err(),
            State::Value(_) | State::Knot(_) => None,
        }
    }

    /// A lazy value computed from this one.
    pub fn map(self, change: impl Fn(Value) -> Result<Value> + Send + 'static) -> Self {
        Self::new(move || change(self.get()?))
    }
}

impl Default for Lazy {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T: Into<Value>> From<T> for Lazy {
    #[inline]
    fn from(value: T) -> Self {
        Self(State::Value(value.into()))
    }
}

impl Thunk {
    fn force(self: &Arc<Self>) -> Result<Value> {
        let mut slot = match self.work.try_lock() {
            Some(slot) => slot,
            None => take_turn(self.clone(), |patience| self.work.try_lock_for(patience))?,
        };
        let _held = self.holder.hold();
        let Some(work) = slot.take() else {
            return self.result.get().cloned().unwrap_or_else(|| Err(Error::cyclic()));
        };
        let reads = Reads::start();
        let result = guard(|| match &work {
            Work::Code(body, captures) => body.evaluate(captures),
            Work::Rust(run) => run(),
            Work::Tied(tied) => {
                ties::note_read(&tied.1);
                tied.0.clone()
            }
        });
        if result.as_ref().is_err_and(Error::is_cyclic) || matches!(work, Work::Tied(_)) {
            *slot = Some(work);
            return result;
        }
        if reads.any() {
            if !result.as_ref().is_ok_and(|value| value.kind() < Kind::Binary && !matches!(value, Value::Annotated(_)))
            {
                *slot = Some(Work::Tied(Box::new((result.clone(), reads.tie(self)))));
                return result;
            }
            reads.forget();
        }
        self.result.get_or_init(|| result).clone()
    }
}

impl Exclusive for Thunk {
    fn holder(&self) -> &Holder {
        &self.holder
    }
}

impl Untie for Thunk {
    fn untie(&self) {
        let _ = self.result.set(Err(ties::ended()));
        let _held = self.work.lock().take();
    }
}

impl Drop for Thunk {
    fn drop(&mut self) {
        deep(|| drop((self.result.take(), self.work.get_mut().take())));
    }
}

impl Knot {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::new(None), OnceLock::new()))
    }

    /// For a binding whose value may lead back to it.
    pub fn set_cyclic(&self, ties: &Arc<Ties>) {
        ties.has_cycles.store(true, std::sync::atomic::Ordering::Relaxed);
        self.1.get_or_init(|| Arc::downgrade(ties));
    }

    pub fn lazy(self: &Arc<Self>) -> Lazy {
        Lazy(State::Knot(self.clone()))
    }

    pub fn tie(&self, target: Lazy) {
        let previous = self.0.lock().replace(target);
        drop(previous);
    }

    pub fn ready(&self) -> Option<Value> {
        self.0.lock().as_ref()?.ready().cloned()
    }

    fn get(&self) -> Result<Value> {
        let target = self.0.lock().clone();
        self.1.get().into_iter().for_each(ties::note_read);
        target.ok_or_else(ties::ended)?.into_value()
    }
}

impl Untie for Knot {
    fn untie(&self) {
        let previous = self.0.lock().take();
        drop(previous);
    }
}
