//! The destinations to look after, and their history.

use std::path::Path;

use pqfold_connectors::destination::Entry;
use pqfold_connectors::store::Location;
use pqfold_eval::Result;

use super::attempt::Attempt;
use super::destination::{Destination, Mode, Target};
use super::jobs::{Identity, Job};
use crate::{Project, Session};

/// What was found or done at one destination.
#[derive(Debug)]
pub struct Report<T> {
    /// The name of the first query that is written there.
    pub query: String,
    /// Where it is. This is empty if that could not be worked out.
    pub destination: String,
    /// An error here does not stop the other destinations.
    pub outcome: Result<T>,
}

/// Which destinations to look after.
#[derive(Clone, Copy, Debug)]
pub enum Tables<'a> {
    /// Those of every query.
    All,
    /// That of one query.
    Of(&'a str),
    /// The Delta table in this folder or at this URL, whichever query writes it.
    Delta(&'a str),
}

impl Project {
    /// The `most` last writes to each destination, newest first. A file has none.
    pub fn history(&self, tables: Tables, most: usize) -> Result<Vec<Report<Vec<Entry>>>> {
        let session = self.start()?;
        let jobs = self.places(&session, tables)?;
        let attempt = Attempt::new(session, &jobs, 0, false);
        Ok(jobs
            .iter()
            .zip(0..)
            .map(|(job, at)| job.report(attempt.sink(at).and_then(|sink| sink.history(most))))
            .collect())
    }

    /// One job for each place.
    pub(super) fn places(&self, session: &Session, tables: Tables) -> Result<Vec<Job>> {
        let jobs = match tables {
            Tables::All => self.jobs(session, None)?,
            Tables::Of(query) => self.jobs(session, Some(query))?,
            Tables::Delta(place) => {
                let location = Location::parse(place, Path::new(""))?;
                let query = location.name().unwrap_or_default().into();
                let destination = Destination::new(Target::Delta(location.clone()), Mode::Append);
                vec![Job { query, destination: Ok((destination, Identity::Stored(location))), after: Vec::new() }]
            }
        };
        Ok(jobs.into_iter().fold(Vec::new(), |mut places, job| {
            places.extend(Some(job).filter(|job| !places.iter().any(|earlier| job.shares_target_with(earlier))));
            places
        }))
    }
}

impl Job {
    pub(super) fn report<T>(&self, outcome: Result<T>) -> Report<T> {
        Report { query: self.query.clone(), destination: self.place(), outcome }
    }
}
