//! Delta Lake tables: `DeltaLake.Table`, and the destination.

mod commit;
mod compact;
mod encoders;
mod flat;
mod latest;
mod layout;
mod merge;
mod read;
mod repeats;
mod scan;
mod sink;
mod snapshots;
mod statistics;
mod target;

use std::sync::Arc;

use pqfold_eval::{Context, Error, Record, Result, Table, m_fn};

pub use compact::Compacted;
pub use sink::DeltaSink;
pub use snapshots::Snapshots;

use crate::Host;
use crate::files::Folder;
use crate::store::Location;

/// Reads the Delta table in the folder that `directory` lists, as in `DeltaLake.Table(Folder.Contents(path))`.
/// A run sees one version of each table. If there is no table yet, the error's reason is `DataSource.NotFound`.
#[m_fn("DeltaLake.Table(directory as table, optional options as nullable record) as any")]
fn table(cx: &Context, directory: &Table, options: Option<&Record>) -> Result<Table> {
    if let Some(option) =
        options.and_then(|options| options.iter().find(|(_, value)| !value.get().is_ok_and(|value| value.is_null())))
    {
        return Err(Error::unsupported(format!("The option '{}' of DeltaLake.Table", option.0)));
    }
    let folder = Folder::of(directory).ok_or_else(|| {
        Error::unsupported("DeltaLake.Table on anything but a plain folder listing")
            .with_hint("write DeltaLake.Table(Folder.Contents(path))")
    })?;
    read(cx, &folder.path)
}

/// The table as this run sees it. If there is none, the error's reason is `DataSource.NotFound`.
pub fn read(cx: &Context, location: &Location) -> Result<Table> {
    let pinned = Host::of(cx)?.pinned(location)?;
    let snapshot = pinned.read().ok_or_else(|| {
        Error::new("DataSource.NotFound", format!("There is no Delta table in '{location}'."))
            .with_hint("a table's folder has a `_delta_log` folder in it")
    })?;
    Ok(Table::from_source(cx, Arc::new(scan::DeltaSource::new(snapshot, pinned.writers())?)))
}

/// Whether [`read`] would find a table.
pub fn exists(cx: &Context, location: &Location) -> Result<bool> {
    Ok(Host::of(cx)?.pinned(location)?.view.is_some())
}

/// Fatal, because a script that takes any failure for "no table yet" would load every row again.
fn failure(location: &Location, error: impl std::fmt::Display) -> Error {
    Error::data_source(format!("Delta Lake: {error}")).with_hint(format!("the table is in {location}")).fatal()
}
