//! The one version of each Delta table that a run sees.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use deltalake::DeltaTable;
use deltalake::kernel::{EagerSnapshot, LogicalFileView};
use deltalake::logstore::{LogStoreRef, default_logstore};
use futures::TryStreamExt;
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pqfold_engine::runtime::block_on;
use pqfold_eval::Result;
use url::Url;

use super::failure;
use super::layout::Layout;
use crate::Host;
use crate::access::Purpose;
use crate::destination::Mark;
use crate::store::object_store::prefix::PrefixStore;
use crate::store::{Location, Store};

pub struct Snapshot {
    pub location: Location,
    pub table: DeltaTable,
    pub state: EagerSnapshot,
    pub layout: Arc<Layout>,
    /// In the order of their statistics.
    pub files: Vec<LogicalFileView>,
    marks: Mutex<HashMap<Mark, Option<i64>>>,
}

impl Snapshot {
    /// At `version`, or else the latest. A table is missing only if its log has no version at all. One that cannot be
    /// read is an error.
    pub fn load(location: &Location, log: &LogStoreRef, version: Option<u64>) -> Result<Option<Arc<Self>>> {
        let failed = |error| failure(location, error);
        let mut table = DeltaTable::new(log.clone());
        if let Err(error) = block_on(table.update_incremental(version)) {
            let versions = log.object_store(None).list(Some(log.log_path()));
            let exists = versions.try_any(async |file| matches!(file.location.extension(), Some("json" | "parquet")));
            return match block_on(exists).map_err(|error| location.failure(error))? {
                // Another run may have created it between the two looks.
                true => block_on(table.update_incremental(version)).map_err(|_| failed(error)),
                false => return Ok(None),
            }
            .and_then(|()| Self::new(location, table));
        }
        Self::new(location, table)
    }

    fn new(location: &Location, table: DeltaTable) -> Result<Option<Arc<Self>>> {
        let state = table.snapshot().map_err(|error| failure(location, error))?.snapshot().clone();
        let layout = Layout::new(state.schema().as_ref().clone(), state.metadata().partition_columns(), Some(&state));
        let layout = Arc::new(layout.map_err(|error| failure(location, error))?);
        let files = state.try_log_data().map_err(|error| failure(location, error))?.iter().collect();
        Ok(Some(Arc::new(Self { location: location.clone(), table, state, layout, files, marks: Mutex::default() })))
    }

    /// A mark is an application transaction, so it survives checkpoints and is ignored by other engines.
    pub fn mark(&self, mark: &Mark) -> Result<Option<i64>> {
        let mut known = self.marks.lock();
        if let Some(&value) = known.get(mark) {
            return Ok(value);
        }
        let value = block_on(self.state.transaction_version(&self.table.log_store(), mark.name()));
        Ok(*known.entry(mark.clone()).or_insert(value.map_err(|error| failure(&self.location, error))?))
    }
}

/// By the resolved location of the table.
#[derive(Default)]
pub struct Snapshots(Mutex<HashMap<Location, Arc<Pinned>>>);

pub struct Pinned {
    pub log: LogStoreRef,
    /// `None` is a table that did not exist when the run first looked.
    pub view: Option<Arc<Snapshot>>,
    was_read: AtomicBool,
    /// The queries that this run is to write to it.
    writers: Mutex<Vec<String>>,
}

impl Pinned {
    /// The view, for a script.
    pub fn read(&self) -> Option<Arc<Snapshot>> {
        self.was_read.store(true, Ordering::Relaxed);
        self.view.clone()
    }

    pub fn was_read(&self) -> bool {
        self.was_read.load(Ordering::Relaxed)
    }

    /// Finding out where the queries go does not count as reading.
    pub fn set_writers(&self, queries: Vec<String>) {
        self.was_read.store(false, Ordering::Relaxed);
        *self.writers.lock() = queries;
    }

    pub fn writers(&self) -> Vec<String> {
        self.writers.lock().clone()
    }
}

impl Host {
    /// A script that finds a folder missing has as good as read the tables that are to be in it.
    pub(crate) fn note_missing(&self, folder: &Location) {
        let Ok(Location::Local(folder)) = self.resolved(folder) else { return };
        let is_inside = |table: &Location| matches!(table, Location::Local(path) if path.starts_with(&folder));
        self.snapshots.0.lock().iter().filter(|(table, _)| is_inside(table)).for_each(|(_, pinned)| _ = pinned.read());
    }

    /// The first call fixes the version.
    pub(super) fn pinned(&self, location: &Location) -> Result<Arc<Pinned>> {
        let resolved = self.resolved(&self.grants.location(location, Purpose::Read)?)?;
        let mut all = self.snapshots.0.lock();
        if let Some(pinned) = all.get(&resolved) {
            return Ok(pinned.clone());
        }
        let log = open_log(&resolved, self.store(location)?)?;
        let view = Snapshot::load(location, &log, None)?;
        let pinned = Pinned { log, view, was_read: AtomicBool::default(), writers: Mutex::default() };
        Ok(all.entry(resolved).or_insert(Arc::new(pinned)).clone())
    }
}

fn open_log(location: &Location, store: Store) -> Result<LogStoreRef> {
    let url = match location {
        Location::Local(path) => Url::from_directory_path(path).ok(),
        Location::Remote(remote) => {
            let scheme = if remote.is_s3() { "s3" } else { "az" };
            let names = store.path.parts().map(|name| name.as_ref().to_owned()).chain([String::new()]);
            Url::parse(&format!("{scheme}://{}/", utf8_percent_encode(&remote.container, NON_ALPHANUMERIC)))
                .ok()
                .and_then(|mut url| {
                    url.path_segments_mut().ok()?.clear().extend(names);
                    Some(url)
                })
        }
    };
    let url = url.ok_or_else(|| failure(location, "the path cannot be written as a URL"))?;
    let folder = Arc::new(PrefixStore::new(store.objects.clone(), store.path));
    Ok(default_logstore(folder, store.objects, &url, &Default::default()))
}
