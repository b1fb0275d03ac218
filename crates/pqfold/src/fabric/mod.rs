//! What an export means beyond its M: destinations, preview-only steps, variables, and the files around it.

mod attributes;
mod dataflows;
mod destination;
mod preview;
mod variables;
#[cfg(feature = "excel")]
mod workbook;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_connectors::access::Grants;
use pqfold_eval::{Context, Error, Result, Table};

use crate::Session;
use crate::config::Config;
use crate::documents::Export;
use crate::session::Life;
pub use attributes::named_queries;
#[cfg(all(feature = "delta", feature = "web"))]
pub use dataflows::export_of;
pub use preview::skip_preview_steps;
pub use variables::split_identifier;

/// What a run's library functions know of the project that calls them.
pub struct Surroundings {
    pub config: Arc<Config>,
    pub grants: Arc<Grants>,
    pub workbook: Option<PathBuf>,
    /// Its tables and names, once a script has asked. They hold the context, so the session takes them out at its end.
    pub workbook_items: Mutex<Option<Table>>,
    /// Whether an option or the config names the culture, which then holds for other dataflows too.
    pub culture_is_given: bool,
    /// The dataflows through which this one is being read.
    pub readers: Vec<PathBuf>,
    /// The dataflows that this one reads, by their paths.
    pub opened: Mutex<Vec<(PathBuf, Arc<Session>)>>,
}

impl Surroundings {
    pub fn new(
        config: Arc<Config>,
        grants: Arc<Grants>,
        export: &Export,
        culture_is_given: bool,
        readers: Vec<PathBuf>,
    ) -> Self {
        let (workbook, (workbook_items, opened)) = (export.workbook.clone(), Default::default());
        Self { config, grants, workbook, workbook_items, culture_is_given, readers, opened }
    }

    pub fn of(cx: &Context) -> Result<Arc<Self>> {
        cx.service().ok_or_else(|| Error::config("This evaluation belongs to no project."))
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        if let Ok(surroundings) = Surroundings::of(self.0.context()) {
            surroundings.workbook_items.lock().take();
        }
    }
}
