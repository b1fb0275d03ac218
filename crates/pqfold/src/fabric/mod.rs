//! What an export means beyond its M: destinations, preview-only steps, variables, and the files around it.

mod attributes;
mod dataflows;
mod destination;
mod preview;
mod variables;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_connectors::access::Grants;
use pqfold_connectors::excel;
use pqfold_eval::{Binary, Context, Error, Result, Table, m_fn};

use crate::Session;
use crate::config::Config;
use crate::documents::{Export, unreadable};
use crate::session::Life;
pub use attributes::named_queries;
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

/// The tables and named ranges of the workbook that the queries were taken from, or else of the one that `workbook`
/// names in `pqfold.toml`. Cells have the values that were last saved.
#[m_fn("Excel.CurrentWorkbook() as table")]
fn current_workbook(cx: &Context) -> Result<Table> {
    let Surroundings { config, workbook, workbook_items, .. } = &*Surroundings::of(cx)?;
    let workbook = workbook.as_ref().or(config.workbook.as_ref()).ok_or_else(|| {
        Error::config("These queries are not in a workbook.").with_hint(format!(
            "run the .xlsx file itself, or add to the top of {}:\n\nworkbook = \"Book.xlsx\"",
            config.connections.file
        ))
    })?;
    let mut items = workbook_items.lock();
    if let Some(items) = &*items {
        return Ok(items.clone());
    }
    let bytes = std::fs::read(workbook).map_err(|error| unreadable(workbook, error))?;
    Ok(items.insert(excel::current_workbook(cx, &Binary::new(bytes))?).clone())
}

impl Drop for Life {
    fn drop(&mut self) {
        if let Ok(surroundings) = Surroundings::of(self.0.context()) {
            surroundings.workbook_items.lock().take();
        }
    }
}
