//! Keeps a server's idle connections for the rest of the run, and tries again after a passing fault.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pqfold_eval::column::Batches;
use pqfold_eval::{Error, Result, watch};

use super::stream::{Batcher, stream};

pub struct Failure {
    pub error: Error,
    /// The milliseconds to wait before each further attempt.
    pub waits: &'static [u64],
}

/// For a dropped connection or a lost deadlock.
pub const BRIEF: &[u64] = &[50, 500];
/// For a server that is busy, failing over or waking up, which can take a minute.
pub const OUTAGE: &[u64] = &[1_000, 5_000, 15_000, 40_000];

/// Whether a connection that was made has ended.
pub fn is_lost(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof
    )
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, waits: &[] }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub fn retrying<T>(mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let mut failed = 0;
    loop {
        match attempt() {
            Ok(outcome) => return Ok(outcome),
            Err(failure) => match failure.waits.get(failed) {
                Some(&wait) => watch::sleep(Duration::from_millis(wait))?,
                None if failed == 0 => return Err(failure.error),
                None => return Err(failure.error.with_note(format!("tried {} times", failed + 1))),
            },
        }
        failed += 1;
    }
}

pub trait Connect: Send + Sync + 'static {
    type Client: Send;

    fn address(&self) -> &str;

    fn connect(&self) -> Result<Self::Client, Failure>;
}

/// What becomes of a connection. Draining an unread result could take long.
#[derive(Clone, Copy, PartialEq)]
pub enum Afterwards {
    Reuse,
    Close,
}

pub struct Pool<S: Connect> {
    pub server: S,
    idle: Mutex<Vec<S::Client>>,
}

impl<S: Connect> Pool<S> {
    pub fn new(server: S) -> Arc<Self> {
        Arc::new(Self { server, idle: Mutex::default() })
    }

    /// `work` may run more than once, so it must change nothing.
    pub fn with<T>(&self, mut work: impl FnMut(&mut S::Client) -> Result<T, Failure>) -> Result<T> {
        retrying(|| self.attempt(|client| Ok((work(client)?, Afterwards::Reuse))))
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut S::Client) -> Result<(T, Afterwards), Failure>) -> Result<T, Failure> {
        let mut client = self.take()?;
        // What ended this connection has likely ended the others.
        let (outcome, afterwards) = work(&mut client).inspect_err(|_| self.idle.lock().clear())?;
        if afterwards == Afterwards::Reuse {
            self.idle.lock().push(client);
        }
        Ok(outcome)
    }

    fn take(&self) -> Result<S::Client, Failure> {
        let idle = self.idle.lock().pop();
        idle.map_or_else(|| self.server.connect(), Ok)
    }

    /// `read` starts again after a passing fault, unless rows have been handed on.
    pub fn stream(
        self: &Arc<Self>,
        mut read: impl FnMut(&S, &mut S::Client, &mut Batcher) -> Result<Afterwards, Failure> + Send + 'static,
    ) -> Result<Batches> {
        let pool = self.clone();
        stream(self.server.address(), move |batcher| {
            retrying(|| match pool.attempt(|client| Ok(((), read(&pool.server, client, batcher)?))) {
                Err(failure) if batcher.has_sent() => Err(failure.error.into()),
                outcome => outcome,
            })
        })
    }
}
