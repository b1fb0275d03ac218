//! One evaluation of the project, with every destination fixed as it was before any query ran.

use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_connectors::Sent;
use pqfold_connectors::destination::{FileSink, Sink, SqlPlace, SqlSink};
use pqfold_eval::Result;

use super::destination::{Destination, Target};
use super::jobs::Job;
use crate::Session;

pub struct Attempt {
    /// By job. Jobs with one target have one sink, so that the second follows the first.
    sinks: Vec<Result<Arc<dyn Sink>>>,
    sent: Mutex<Vec<Sent>>,
    /// Later attempts have greater numbers.
    pub number: usize,
    pub session: Session,
}

impl Attempt {
    pub fn new(session: Session, jobs: &[Job], number: usize, will_write: bool) -> Arc<Self> {
        let mut sinks: Vec<Result<Arc<dyn Sink>>> = Vec::new();
        for (at, job) in jobs.iter().enumerate() {
            let writers = jobs.iter().filter(|other| job.shares_target_with(other));
            sinks.push(match jobs[..at].iter().position(|earlier| job.shares_target_with(earlier)) {
                Some(earlier) => sinks[earlier].clone(),
                None => job
                    .destination()
                    .and_then(|it| open(&session, it, will_write, writers.map(|job| job.query.clone()).collect())),
            });
        }
        Arc::new(Self { sinks, sent: Mutex::default(), number, session })
    }

    pub fn sink(&self, job: usize) -> Result<&dyn Sink> {
        self.sinks[job].as_deref().map_err(Clone::clone)
    }

    /// Every statement so far.
    pub fn sent(&self) -> Vec<Sent> {
        let mut sent = self.sent.lock();
        sent.extend(self.session.take_sent());
        sent.clone()
    }
}

fn open(session: &Session, destination: &Destination, will_write: bool, queries: Vec<String>) -> Result<Arc<dyn Sink>> {
    let host = &session.host;
    Ok(match destination.target.clone() {
        #[cfg(feature = "delta")]
        Target::Delta(location) => Arc::new(pqfold_connectors::delta::DeltaSink::open(host, &location, queries)?),
        #[cfg(not(feature = "delta"))]
        Target::Delta(_) => return Err(pqfold_connectors::without_feature("delta")),
        Target::File { location, format } => Arc::new(FileSink::open(host, &location, format)?),
        Target::Sql { database, connection, schema, table } => Arc::new(SqlSink::open(
            host,
            SqlPlace { database, connection, schema, name: table },
            will_write && destination.may_create,
        )?),
    })
}
