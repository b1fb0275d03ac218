//! The stated limits, and the guard that keeps recursion from overflowing the stack.

use std::cell::Cell;

use crate::watch::{self, Watch};
use crate::{Error, Result};

/// How deep expressions may nest, and how deep a value may be to be printed or serialised.
pub const MAX_DEPTH: usize = 10_000;
/// The most bytes in one text or one binary held in memory.
pub const MAX_VALUE_BYTES: usize = 1 << 30;
/// The most items that one list may hold in memory at once. Lists that stream may be longer.
pub const MAX_ITEMS: usize = 100_000_000;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 100_000;
/// The most stack that one thread may add for recursion.
pub const MAX_STACK_BYTES: usize = 1 << 30;

const HEADROOM: usize = 256 << 10;
const SEGMENT: usize = 16 << 20;

thread_local!(static SEGMENTS: Cell<usize> = const { Cell::new(0) });

/// Call this before allocating a text or binary whose size the script chose.
#[inline(always)]
pub fn check_bytes(bytes: usize) -> Result<()> {
    const ALWAYS_ALLOWED: usize = 1 << 20;
    if bytes <= ALWAYS_ALLOWED { Ok(()) } else { check_many_bytes(bytes) }
}

#[cold]
fn check_many_bytes(bytes: usize) -> Result<()> {
    if Watch::current().and_then(|watch| watch.largest_value()).is_some_and(|largest| bytes > largest) {
        return Err(Error::limit("A text or binary value is larger than the ceiling on memory."));
    }
    if bytes <= MAX_VALUE_BYTES {
        return Ok(());
    }
    Err(Error::limit("A text or binary value is larger than the limit of 1 GiB.")
        .with_hint("keep large data in a table or a list, which stream"))
}

/// Refuses a decompression bomb. Real data does not shrink as much as one.
pub fn check_unpacked(unpacked: u64, packed: u64) -> Result<()> {
    const ANY_RATIO_BYTES: u64 = 256 << 20;
    const LARGEST_RATIO: u64 = 200;
    if unpacked <= ANY_RATIO_BYTES || unpacked / LARGEST_RATIO <= packed {
        return Ok(());
    }
    Err(Error::limit(format!(
        "The decompressed size is past the limit: over {} MiB, and over {LARGEST_RATIO} times the compressed size.",
        ANY_RATIO_BYTES >> 20
    ))
    .with_hint("if you trust the file, decompress it first"))
}

/// Call this before holding a number of items that the script chose.
pub fn check_items(items: usize) -> Result<()> {
    if items <= MAX_ITEMS {
        return Ok(());
    }
    Err(Error::limit(format!("A list in memory is longer than the limit of {MAX_ITEMS} items."))
        .with_hint("filter it first, or look for a List.Generate that never ends"))
}

/// Call this before making a number of columns that the script chose.
pub fn check_columns(columns: usize) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::limit(format!("A table has more than the limit of {MAX_COLUMNS} columns."))
        .with_hint("keep long data in rows"))
}

/// Runs one level of a walk over a nested value, such as printing it. A cyclic value ends here.
pub fn nested<T>(depth: usize, walk: impl FnOnce() -> Result<T>) -> Result<T> {
    if depth > MAX_DEPTH {
        return Err(Error::limit(format!("A value nests more than {MAX_DEPTH} deep."))
            .with_hint("a list or record that contains itself cannot be written out"));
    }
    guard(walk)
}

/// Runs one level of a recursion, on a new stack segment if this one is nearly full. Fails if the run is stopped.
#[inline(always)]
pub fn guard<T>(recurse: impl FnOnce() -> Result<T>) -> Result<T> {
    if has_room() { recurse() } else { grow(recurse) }
}

/// Whether [`guard`] would do nothing but recurse.
#[inline(always)]
pub(crate) fn has_room() -> bool {
    watch::check().is_ok() && stacker::remaining_stack().is_some_and(|left| left > HEADROOM)
}

#[cold]
#[inline(never)]
fn grow<T>(recurse: impl FnOnce() -> Result<T>) -> Result<T> {
    watch::check()?;
    let segments = SEGMENTS.get();
    if segments * SEGMENT >= MAX_STACK_BYTES {
        return Err(Error::limit("Evaluation resulted in a stack overflow and cannot continue.")
            .with_hint("look for a recursion that never ends; List.Generate and List.Accumulate loop without one"));
    }
    SEGMENTS.set(segments + 1);
    let result = stacker::grow(SEGMENT, recurse);
    SEGMENTS.set(segments);
    result
}

/// As [`guard`], for a recursion over something that is already in memory, and so must end.
#[inline]
pub fn deep<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(HEADROOM, SEGMENT, recurse)
}

/// Runs code that has no guards of its own, such as a dependency's, with stack to spare.
pub fn roomy<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(SEGMENT / 4, SEGMENT, work)
}

/// Holds a link of a chain that may be too long to drop by plain recursion.
pub(crate) struct Deep<T>(Option<T>);

impl<T> Deep<T> {
    pub fn new(inner: T) -> Self {
        Self(Some(inner))
    }
}

impl<T> std::ops::Deref for Deep<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is emptied only while being dropped")
    }
}

impl<T> Drop for Deep<T> {
    #[inline]
    fn drop(&mut self) {
        deep(|| self.0 = None);
    }
}

/// A stream that may sit on thousands of others, and that ends after its first error. On whichever thread it is
/// read, it stops with the run that made it.
pub struct Guarded<I>(Option<I>, Option<Watch>);

impl<I> Guarded<I> {
    pub fn new(stream: I) -> Self {
        Self(Some(stream), Watch::current())
    }
}

impl<T, I: Iterator<Item = Result<T>>> Iterator for Guarded<I> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let (stream, _entered) = (self.0.as_mut()?, self.1.as_ref().map(Watch::enter));
        let item = if has_room() { stream.next() } else { grow(|| stream.next().transpose()).transpose() };
        if !matches!(item, Some(Ok(_))) {
            self.0 = None;
        }
        item
    }
}

impl<I> Drop for Guarded<I> {
    fn drop(&mut self) {
        deep(|| self.0 = None);
    }
}
