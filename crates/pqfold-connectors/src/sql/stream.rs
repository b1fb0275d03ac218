//! Rows on their way from a database, as batches.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pqfold_eval::Result;
use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, ColumnBuilder, read_ahead};

pub struct Batcher<'s> {
    /// The row that is being read goes here.
    pub columns: Vec<ColumnBuilder>,
    rows: usize,
    has_sent: bool,
    send: &'s mut dyn FnMut(Batch) -> bool,
}

impl Batcher<'_> {
    /// Returns whether more rows are wanted.
    #[inline]
    pub fn end_row(&mut self) -> bool {
        self.rows += 1;
        self.rows < BATCH_ROWS || self.flush()
    }

    fn flush(&mut self) -> bool {
        let batch = self.take(self.columns.len());
        self.hand_on(batch)
    }

    /// For rows that were read elsewhere. Returns whether more are wanted.
    pub fn hand_on(&mut self, batch: Batch) -> bool {
        self.has_sent = true;
        (self.send)(batch)
    }

    /// All that `read` gives.
    pub fn gather<E>(read: impl FnOnce(&mut Batcher) -> Result<(), E>) -> Result<Vec<Batch>, E> {
        let mut batches = Vec::new();
        let send = &mut |batch| {
            batches.push(batch);
            true
        };
        let mut batcher = Batcher { columns: Vec::new(), rows: 0, has_sent: false, send };
        read(&mut batcher)?;
        let last = batcher.take(0);
        batches.extend((last.rows > 0).then_some(last));
        Ok(batches)
    }

    fn take(&mut self, width: usize) -> Batch {
        let fresh = (0..width).map(|_| ColumnBuilder::new(BATCH_ROWS)).collect();
        Batch::finish(std::mem::replace(&mut self.columns, fresh), std::mem::take(&mut self.rows))
    }

    /// Drops the rows so far. A reading can start again only if none has been handed on.
    pub fn start(&mut self, width: usize) {
        self.take(width);
    }

    pub fn has_sent(&self) -> bool {
        self.has_sent
    }
}

/// Runs `read` on a thread of its own. It starts the batcher, and its last rows are handed on only if it succeeds.
pub fn stream(address: &str, read: impl FnOnce(&mut Batcher) -> Result<()> + Send + 'static) -> Result<Batches> {
    let running: Arc<str> = address.into();
    let address = Arc::downgrade(&running);
    let rest = read_ahead(move |send| {
        let mut batcher = Batcher { columns: Vec::new(), rows: 0, has_sent: false, send };
        read(&mut batcher)?;
        drop(running);
        let last = batcher.take(0);
        (batcher.send)(last);
        Ok(())
    })?;
    let reader = Arc::new(Mutex::new(Reader { held: VecDeque::new(), rest, last_read: Instant::now() }));
    let mut readings = READINGS.lock();
    readings.retain(|reading| reading.address.strong_count() > 0);
    readings.push(Reading { address, reader: Arc::downgrade(&reader) });
    Ok(Box::new(std::iter::from_fn(move || {
        let mut reader = reader.lock();
        let batch = reader.held.pop_front().or_else(|| reader.rest.next());
        reader.last_read = Instant::now();
        batch
    })))
}

struct Reader {
    held: VecDeque<Result<Batch>>,
    rest: Batches,
    last_read: Instant,
}

#[derive(Clone)]
struct Reading {
    /// Lives for as long as the statement runs.
    address: Weak<str>,
    reader: Weak<Mutex<Reader>>,
}

/// Of all runs, since a database's locks know nothing of them.
static READINGS: Mutex<Vec<Reading>> = Mutex::new(Vec::new());

/// Waits for the statements that are reading a database. One whose reader has stopped halfway, as that of
/// `table{5}` does, would hold its locks for ever, so the rest of its rows are taken into memory.
pub fn finish_reading(address: &str) {
    const PATIENCE: Duration = Duration::from_millis(250);
    let readings = READINGS.lock().clone();
    for reading in readings {
        while reading.address.upgrade().is_some_and(|own| *own == *address)
            && let Some(reader) = reading.reader.upgrade()
        {
            match reader.try_lock().filter(|reader| reader.last_read.elapsed() > PATIENCE) {
                Some(mut reader) => {
                    let Reader { held, rest, .. } = &mut *reader;
                    held.extend(rest);
                    break;
                }
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}
