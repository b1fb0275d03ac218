//! Runs the pipelines that Fabric and Azure Data Factory export, on pqfold's engine, connectors and destinations.
//!
//! ```no_run
//! use pqfold_pipeline::{Pipeline, Start, Status};
//!
//! let options = pqfold::Options { access: pqfold::Access::all(), ..Default::default() };
//! let pipeline = Pipeline::open("Nightly.DataPipeline", options)?;
//! let run = pipeline.run(Start::Next, &())?;
//! assert_eq!(run.status, Status::Succeeded);
//! # Ok::<(), pqfold::Error>(())
//! ```

#![warn(missing_docs)]

mod activities;
mod check;
mod export;
mod expression;
mod history;
mod json;
mod run;

use std::path::Path;
use std::sync::Arc;

use pqfold::stores::Stores;
use pqfold::{Error, Options, Result};

pub use check::{check, skeleton};
pub use export::{find_all, is_pipeline};
pub use history::{Failure, Run, Status, Step};
pub use json::Json;

use export::Definition;
use history::History;

/// A pipeline, with its config.
pub struct Pipeline {
    definition: Arc<Definition>,
    stores: Arc<Stores>,
    options: Options,
}

/// Which run to make.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// A new one. If the last run loaded rows and did not get to record that, it is finished first.
    Next,
    /// A new one, whatever became of the last.
    Fresh,
    /// The rest of the run whose id starts so, or of the `last`.
    Resume(&'a str),
}

/// Follows a run, from the threads of its activities. Nothing that it is given holds a secret.
pub trait Monitor: Sync {
    /// A run is about to start, or to go on.
    fn began(&self, _id: &str, _is_resumed: bool) {}

    /// An activity has started, and that is recorded.
    fn started(&self, _step: &Step) {}

    /// An activity has read this many rows so far.
    fn progress(&self, _step: &Step, _rows: usize) {}

    /// An activity is over, and that is about to be recorded. One that failed by itself comes with its error.
    fn finished(&self, _step: &Step, _error: Option<&Error>) {}

    /// The cause of a result that may surprise.
    fn warn(&self, _warning: &Error) {}

    /// True cancels the run. Writes that are not committed are dropped.
    fn is_stopped(&self) -> bool {
        false
    }
}

impl Monitor for () {}

impl Pipeline {
    /// Reads an `X.DataPipeline` folder, a factory's `pipeline/x.json`, a template, or a folder with just one pipeline
    /// that no other calls. `options.parameters` are the pipeline's, and `options.access` must be all. Connects to
    /// nothing.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        let definition = export::open(path.as_ref())?;
        Ok(Self { stores: Arc::new(Stores::open(definition.home(), options.clone())?), definition, options })
    }

    /// Its name in Data Factory.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// An activity that fails gives a run that has failed. An error means that nothing has run: the pipeline is at
    /// fault, another run of it is going on, or its history cannot be written.
    pub fn run(&self, start: Start, monitor: &dyn Monitor) -> Result<Run> {
        check::refuse_faults(&self.definition, &self.stores)?;
        run::run(self, start, monitor)
    }

    /// The `most` last runs, newest first.
    pub fn history(&self, most: usize) -> Result<Vec<Run>> {
        History::of(&self.stores, self.name()).last(most)
    }

    /// The run whose id starts with `id`, or the `last`.
    pub fn past_run(&self, id: &str) -> Result<Run> {
        History::of(&self.stores, self.name()).run(id)
    }
}
