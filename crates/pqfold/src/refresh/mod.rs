//! Writes the queries that have a destination, and looks after those destinations.

mod attempt;
#[cfg(feature = "delta")]
mod compact;
pub(crate) mod destination;
mod incremental;
mod jobs;
mod order;
mod prepare;
pub(crate) mod schedule;
mod upkeep;

use std::time::{Duration, Instant};

use pqfold_connectors::Sent;
pub use pqfold_connectors::destination::{Entry, Note, Status, Written};
use pqfold_eval::{Error, Result, Value};

pub use upkeep::{Report, Tables};
#[cfg(feature = "delta")]
pub use {compact::Compact, pqfold_connectors::delta::Compacted};

use crate::Project;

/// What to refresh, and how.
#[derive(Clone, Debug, Default)]
pub struct Refresh {
    /// By default, every query that has a destination.
    pub query: Option<String>,
    /// Reads and checks every row, and writes nothing.
    pub dry_run: bool,
    /// A destination that a run with this id has written is skipped, so a scheduler can safely try again.
    pub run_id: Option<String>,
    /// Writes even what would be skipped as already loaded, or as written by a run with this id.
    pub force: bool,
}

/// Follows a refresh, from the threads that run its queries.
pub trait Monitor: Sync {
    /// This many queries are to be written.
    fn planned(&self, _queries: usize) {}

    /// A query has begun, or has given `rows` rows so far.
    fn progress(&self, _query: &str, _rows: usize) {}

    /// A query is over, however it ended.
    fn finished(&self, _query: &str) {}

    /// Is asked between batches of rows. True stops the writes that are not yet committed.
    fn is_stopped(&self) -> bool {
        false
    }
}

impl Monitor for () {}

/// What became of one destination.
#[derive(Debug)]
pub struct Refreshed {
    /// The name of the query.
    pub query: String,
    /// Where it is written. This is empty if that could not be worked out.
    pub destination: String,
    /// After an error the destination is as it was.
    pub outcome: Result<Written>,
    /// The scalar queries that it used, such as its watermark, but for text that may be a secret.
    pub scalars: Vec<(String, Value)>,
    /// The SQL that was sent to read its rows. If it is the only destination, also that for its scalars.
    pub sent: Vec<Sent>,
    /// The causes of results that may surprise.
    pub warnings: Vec<Error>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Project {
    /// Writes each query to its destination, all or nothing. A query that fails stops only those that depend on it.
    pub fn refresh(&self, refresh: &Refresh) -> Result<Vec<Refreshed>> {
        self.refresh_with(refresh, &())
    }

    /// As [`Project::refresh`], with progress and a way to stop.
    pub fn refresh_with(&self, refresh: &Refresh, monitor: &dyn Monitor) -> Result<Vec<Refreshed>> {
        let project = Self { started: Some(Instant::now()), ..self.clone() };
        let session = project.start()?;
        let jobs = self.jobs(&session, refresh.query.as_deref())?;
        monitor.planned(jobs.len());
        Ok(schedule::Run::new(&project, &jobs, refresh, monitor).write_all(session))
    }

    /// The destinations in the config that name no query here. A config can serve several projects, so they are
    /// no error, but one may be misspelt.
    pub fn unused_destinations(&self) -> Result<Vec<&str>> {
        let session = crate::Session::new(self)?;
        Ok(self.config.destinations.keys().map(String::as_str).filter(|name| session.query(name).is_err()).collect())
    }
}
