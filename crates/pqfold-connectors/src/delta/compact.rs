//! Joins a table's small files into large ones, and deletes the files that it no longer names.

use std::collections::BTreeMap;
use std::fmt::Display;

use chrono::{TimeDelta, Utc};
use deltalake::kernel::{Action, Add};
use deltalake::operations::vacuum::VacuumMode;
use deltalake::protocol::DeltaOperation;
use deltalake::{ObjectMeta, Path};
use futures::{StreamExt, TryStreamExt, stream};
use pqfold_engine::runtime::block_on;
use pqfold_eval::{Error, Result};

use super::commit::Commit;
use super::encoders::{Encoders, file_bytes};
use super::read::Reader;
use super::snapshots::Snapshot;
use super::{DeltaSink, failure};
use crate::arrow::Skipping;
use crate::destination::{Note, Sink};
use crate::store::DRAFT_PREFIX;

/// What `compact` did to a table, or would do in a dry run.
#[derive(Clone, Debug, Default)]
pub struct Compacted {
    /// How many small files were joined.
    pub files_before: usize,
    /// How many files took their place. In a dry run, the least that they could be.
    pub files_after: usize,
    /// How many files that no recent version names were deleted.
    pub files_deleted: usize,
    /// The table's version after the files were joined. `None` if there is no table.
    pub version: Option<u64>,
    /// What failed after the commit, and so did not undo it.
    pub warning: Option<Error>,
}

impl DeltaSink {
    /// Changes no row. `None` means that another writer came first.
    pub fn compact(&self, dry_run: bool) -> Result<Option<Compacted>> {
        let Some(table) = self.head()? else { return Ok(Some(Compacted::default())) };
        let (groups, layout) = (small_files(&table), &table.layout);
        let (files, version) = (groups.concat(), self.version());
        let planned =
            Compacted { files_before: files.len(), files_after: groups.len(), version, ..Compacted::default() };
        if dry_run || files.is_empty() {
            return Ok(Some(planned));
        }
        let (location, log) = (&self.location, &self.pinned.log);
        let reader = Reader::new(&table, layout, &files, (0..layout.width()).collect(), Skipping::default())?;
        let mut encoders = Encoders::new(location, log, layout, Some(&table));
        for group in groups {
            reader.read(group).try_for_each(|batch| encoders.write(batch?))?;
            encoders.finish()?;
        }
        let added = encoders.finish()?;
        let files_after = added.len();
        let removed = files.iter().map(|&file| Action::Remove(table.files[file].remove_action(false)));
        let actions =
            removed.chain(added.iter().map(|add| Action::Add(Add { data_change: false, ..add.clone() }))).collect();
        let operation =
            DeltaOperation::Optimize { predicate: None, target_size: file_bytes(Some(&table)).get() as i64 };
        let note = Note::new("compacted");
        let committed =
            Commit { location, log, table: Some(&table), operation, actions, marks: Vec::new(), note }.run(encoders)?;
        Ok(committed.map(|(version, warning)| Compacted { files_after, version: Some(version), warning, ..planned }))
    }

    /// Deletes the files that no version within the table's retention period names, and gives their number.
    pub fn vacuum(&self, dry_run: bool) -> Result<usize> {
        self.catch_up()?;
        let Some(table) = self.head()? else { return Ok(0) };
        let (store, failed) = (table.table.object_store(), |error: &dyn Display| failure(&self.location, error));
        let vacuum = table.table.clone().vacuum().with_mode(VacuumMode::Full).with_dry_run(true);
        let (_, unnamed) = block_on(async { vacuum.await }).map_err(|error| failed(&error))?;
        let yesterday = Utc::now() - TimeDelta::days(1);
        let is_abandoned = |file: &ObjectMeta| {
            file.last_modified < yesterday
                && file.location.filename().is_some_and(|name| name.starts_with(DRAFT_PREFIX))
        };
        let drafts = store.list(None).try_filter_map(async |file| Ok(is_abandoned(&file).then_some(file.location)));
        let mut files: Vec<Path> = block_on(drafts.try_collect()).map_err(|error| failed(&error))?;
        files.extend(
            unnamed.files_deleted.iter().filter(|path| is_data_file(path)).filter_map(|path| Path::parse(path).ok()),
        );
        let count = files.len();
        let deleted = store.delete_stream(stream::iter(files.into_iter().filter(move |_| !dry_run).map(Ok)).boxed());
        block_on(deleted.try_for_each(async |_| Ok(()))).map(|()| count).map_err(|error| failed(&error))
    }
}

/// A table can be in a folder that has other things in it, even other tables, and delta-rs would delete them all.
fn is_data_file(path: &str) -> bool {
    let mut names = path.rsplit('/');
    let name = names.next().unwrap_or_default();
    (name.starts_with("part-") && name.ends_with(".parquet") || name.starts_with("deletion_vector_"))
        && names.all(|folder| folder.contains('='))
}

/// For each partition that has several files of less than half the full size: those files, oldest first.
fn small_files(table: &Snapshot) -> Vec<Vec<usize>> {
    let mut by_partition: BTreeMap<BTreeMap<_, _>, Vec<usize>> = BTreeMap::new();
    for file in table.candidates(&Skipping::default()) {
        let view = &table.files[file];
        if (view.size() as u64) < file_bytes(Some(table)).get() / 2 {
            by_partition.entry(view.partition_values_map().into_iter().collect()).or_default().push(file);
        }
    }
    by_partition.into_values().filter(|files| files.len() > 1).collect()
}
