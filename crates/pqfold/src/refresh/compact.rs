//! Joins the small files of Delta destinations.

use pqfold_connectors::access::Purpose;
use pqfold_connectors::delta::{Compacted, DeltaSink};
use pqfold_connectors::destination::Sink;
use pqfold_connectors::store::Location;
use pqfold_eval::Result;

use super::destination::Target;
use super::jobs::Job;
use super::schedule::{ATTEMPTS, overtaken};
use super::{Report, Tables};
use crate::{Project, Session};

/// How to compact.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compact {
    /// Also deletes the files that no version within the table's retention period names.
    pub vacuum: bool,
    /// Counts the files, and changes nothing.
    pub dry_run: bool,
}

impl Project {
    /// Joins the small files of each Delta destination into large ones. No row changes, and refreshes can go on.
    pub fn compact(&self, tables: Tables, compact: Compact) -> Result<Vec<Report<Compacted>>> {
        let session = self.start()?;
        let report = |job: &Job| match job.destination().map(|destination| &destination.target) {
            Ok(Target::Delta(location)) => Some(job.report(compact.run(&session, location))),
            Ok(_) => None,
            Err(error) => Some(job.report(Err(error))),
        };
        Ok(self.places(&session, tables)?.iter().filter_map(report).collect())
    }
}

impl Compact {
    fn run(self, session: &Session, location: &Location) -> Result<Compacted> {
        session.host.grants.location(location, Purpose::Write)?;
        let table = DeltaSink::open(&session.host, location, Vec::new())?;
        for _ in 0..ATTEMPTS {
            if let Some(compacted) = table.compact(self.dry_run)? {
                let files_deleted = if self.vacuum { table.vacuum(self.dry_run)? } else { 0 };
                return Ok(Compacted { files_deleted, ..compacted });
            }
            table.catch_up()?;
        }
        Err(overtaken())
    }
}
