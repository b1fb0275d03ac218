//! A list that is produced on demand.
//!
//! It remembers its first items, so a short list is produced once however often it is read, while a pass over a
//! long one takes no more memory. Reading by position remembers everything before that position.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use crate::limits::{self, Guarded};
use crate::threads::{Exclusive, Holder, take_turn};
use crate::ties::{self, Reads, Ties, Untie};
use crate::{Error, Items, Lazy, Result};

const REMEMBERED: usize = 1 << 16;

pub struct Stream {
    start: Box<dyn Fn() -> Result<Items> + Send + Sync>,
    memory: ReentrantMutex<RefCell<Memory>>,
    holder: Holder,
}

impl Exclusive for Stream {
    fn holder(&self) -> &Holder {
        &self.holder
    }
}

#[derive(Default)]
struct Memory {
    items: Vec<Lazy>,
    /// Positioned just after `items`.
    rest: Option<Items>,
    producing: bool,
    len: Option<usize>,
    /// Set once an item may hold this list.
    ties: Option<Weak<Ties>>,
}

impl Untie for Stream {
    fn untie(&self) {
        let _held = self.memory.lock().take();
    }
}

impl Stream {
    pub fn new(start: impl Fn() -> Result<Items> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { start: Box::new(start), memory: ReentrantMutex::default(), holder: Holder::default() })
    }

    #[inline]
    fn lock(self: &Arc<Self>) -> Result<ReentrantMutexGuard<'_, RefCell<Memory>>> {
        self.memory
            .try_lock()
            .map_or_else(|| take_turn(self.clone(), |patience| self.memory.try_lock_for(patience)), Ok)
    }

    pub fn known_len(self: &Arc<Self>) -> Option<usize> {
        self.lock().ok()?.borrow().len
    }

    pub fn set_len(self: &Arc<Self>, len: Option<usize>) {
        self.lock().iter().for_each(|memory| memory.borrow_mut().len = len);
    }

    pub fn count(self: &Arc<Self>) -> Result<usize> {
        let len = self.items().try_fold(0, |len, item| item.map(|_| len + 1))?;
        self.set_len(Some(len));
        Ok(len)
    }

    pub fn get(self: &Arc<Self>, index: usize) -> Result<Option<Lazy>> {
        let memory = self.lock()?;
        let _held = self.holder.hold();
        memory.borrow().ties.iter().for_each(ties::note_read);
        let mut reads = Some(Reads::start());
        loop {
            let (rest, known) = {
                let mut memory = memory.borrow_mut();
                if index < memory.items.len() || memory.len.is_some_and(|len| index >= len) {
                    return Ok(memory.items.get(index).cloned());
                }
                limits::check_items(index)?;
                if std::mem::replace(&mut memory.producing, true) {
                    return Err(Error::cyclic());
                }
                (memory.rest.take(), memory.items.len())
            };
            // The borrow is released meanwhile, because producing an item may read this list's earlier ones.
            let next = |mut rest: Items| Ok((limits::guard(|| rest.next().transpose())?, rest));
            let produced = self.resume(rest, known).and_then(next);
            let mut memory = memory.borrow_mut();
            memory.producing = false;
            if let Some(reads) = reads.take_if(|reads| reads.any()) {
                memory.ties.get_or_insert_with(|| reads.tie(self));
            }
            match produced? {
                (Some(item), rest) => {
                    memory.items.push(item);
                    memory.rest = Some(rest);
                }
                (None, _) => memory.len = Some(known),
            }
        }
    }

    fn resume(&self, rest: Option<Items>, position: usize) -> Result<Items> {
        if let Some(rest) = rest {
            return Ok(rest);
        }
        let mut items = limits::guard(&self.start)?;
        Guarded::new(items.by_ref().take(position)).try_for_each(|item| item.map(drop))?;
        Ok(items)
    }

    /// Takes over production from `position`, if that is where remembering stops.
    fn detach(self: &Arc<Self>, position: usize) -> Result<Option<Items>> {
        let memory = self.lock()?;
        let _held = self.holder.hold();
        if position < memory.borrow().items.len() || memory.borrow().len == Some(position) {
            return Ok(None);
        }
        let rest = memory.borrow_mut().rest.take();
        self.resume(rest, position).map(Some)
    }

    pub fn items(self: &Arc<Self>) -> Items {
        let (stream, mut position, mut own) = (self.clone(), 0, None::<Items>);
        Box::new(Guarded::new(std::iter::from_fn(move || {
            if own.is_none() && position >= REMEMBERED {
                match stream.detach(position) {
                    Ok(detached) => own = detached,
                    Err(error) => return Some(Err(error)),
                }
            }
            position += 1;
            own.as_mut().map_or_else(|| stream.get(position - 1).transpose(), Iterator::next)
        })))
    }
}
