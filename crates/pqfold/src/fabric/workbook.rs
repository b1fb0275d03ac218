//! `Excel.CurrentWorkbook`

use pqfold_connectors::excel;
use pqfold_eval::{Binary, Context, Error, Result, Table, m_fn};

use super::Surroundings;
use crate::documents::unreadable;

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
