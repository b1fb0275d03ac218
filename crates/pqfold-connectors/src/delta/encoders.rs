//! Encodes a write's Parquet files, on other threads while the query produces its rows.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use datafusion::arrow::array::RecordBatch;
use deltalake::datafile::writer::{DeltaWriter, WriterConfig};
use deltalake::kernel::Add;
use deltalake::logstore::{LogStoreRef, ObjectStoreRef};
use deltalake::operations::get_num_idx_cols_and_stats_columns;
use deltalake::{DeltaResult, DeltaTableError};
use pqfold_engine::runtime::{block_on, handle};
use pqfold_eval::Result;
use tokio::sync::mpsc::{Sender, channel};
use tokio::task::JoinHandle;

use super::failure;
use super::flat::FlatFiles;
use super::layout::Layout;
use super::snapshots::Snapshot;
use crate::store::Location;
use crate::store::object_store::ObjectStoreExt;

const INDEXED_COLUMNS: &str = "delta.dataSkippingNumIndexedCols";
const FILE_BYTES: NonZero<u64> = NonZero::new(100 << 20).unwrap();

enum Writer {
    Flat(Box<FlatFiles>),
    /// delta-rs's, for any table.
    General(Box<WriterConfig>, Option<Running>),
}

struct Running {
    batches: Sender<RecordBatch>,
    files: JoinHandle<DeltaResult<Vec<Add>>>,
}

/// Files that no commit names yet. Dropping this removes them, and the folders that were made for them.
pub struct Encoders {
    store: ObjectStoreRef,
    location: Location,
    writer: Writer,
    written: Vec<Add>,
    new_folders: Vec<PathBuf>,
}

/// The size at which a table's files are cut.
pub fn file_bytes(table: Option<&Snapshot>) -> NonZero<u64> {
    table.and_then(|table| table.state.table_properties().target_file_size).unwrap_or(FILE_BYTES)
}

impl Encoders {
    /// Batches must have the physical columns of `layout`.
    pub fn new(location: &Location, log: &LogStoreRef, layout: &Layout, table: Option<&Snapshot>) -> Self {
        let properties = table.map(|table| table.state.table_properties());
        let (indexed, with_statistics) = get_num_idx_cols_and_stats_columns(properties, Default::default());
        let (store, schema, size) = (log.object_store(None), layout.physical.clone(), file_bytes(table));
        let is_flat =
            schema.fields().iter().all(|field| !field.data_type().is_nested() && !field.data_type().is_null());
        let writer = if is_flat && layout.partitions.is_empty() && with_statistics.is_none() {
            // -1 asks for all.
            let asked = table.and_then(|table| table.state.metadata().configuration().get(INDEXED_COLUMNS));
            let indexed = asked.map_or(32, |count| count.parse().unwrap_or(usize::MAX));
            let (store, location, file_bytes) = (store.clone(), location.clone(), size.get() as usize);
            Writer::Flat(Box::new(FlatFiles {
                store,
                location,
                schema,
                indexed,
                file_bytes,
                progress: Default::default(),
            }))
        } else {
            let partitions = layout.partitions.iter().map(|&column| schema.field(column).name().clone()).collect();
            let config = WriterConfig::new(schema, partitions, None, Some(size), None, indexed, with_statistics);
            Writer::General(Box::new(config), None)
        };
        let folder = if let Location::Local(path) = location { Some(path) } else { None };
        let missing = folder.iter().flat_map(|path| path.ancestors()).take_while(|folder| !folder.exists());
        let new_folders = missing.map(Path::to_owned).collect();
        Self { store, location: location.clone(), writer, written: Vec::new(), new_folders }
    }

    pub fn write(&mut self, batch: RecordBatch) -> Result<()> {
        let running = match &mut self.writer {
            Writer::Flat(files) => return files.write(batch, &mut self.written),
            Writer::General(config, running) => {
                running.get_or_insert_with(|| start(DeltaWriter::new(self.store.clone(), WriterConfig::clone(config))))
            }
        };
        match block_on(running.batches.send(batch)) {
            Ok(()) => Ok(()),
            Err(_) => self.finish().map(drop).and(Err(failure(&self.location, "an encoder stopped early"))),
        }
    }

    /// Waits for the files that have been begun, and gives all so far.
    pub fn finish(&mut self) -> Result<&[Add]> {
        match &mut self.writer {
            Writer::Flat(files) => files.finish(&mut self.written)?,
            Writer::General(_, running) => {
                if let Some(files) = running.take().map(|running| running.files) {
                    let files = block_on(files).unwrap_or_else(|panic| Err(DeltaTableError::generic(panic)));
                    self.written.extend(files.map_err(|error| failure(&self.location, error))?);
                }
            }
        }
        Ok(&self.written)
    }

    /// Call this once a commit may name the files.
    pub fn keep(mut self) {
        self.written.clear();
        self.new_folders.clear();
    }
}

fn start(mut writer: DeltaWriter) -> Running {
    let (batches, mut receiver) = channel::<RecordBatch>(2);
    let files = handle().spawn(async move {
        while let Some(batch) = receiver.recv().await {
            if let Err(error) = writer.write(&batch).await {
                return writer.abort().await.and(Err(error));
            }
        }
        writer.close().await
    });
    Running { batches, files }
}

impl Drop for Encoders {
    fn drop(&mut self) {
        if let Writer::Flat(files) = &mut self.writer {
            files.abort();
        }
        // Whatever cannot be removed is harmless, as the table does not name it.
        let _ = self.finish();
        for path in self.written.iter().filter_map(|file| deltalake::Path::parse(&file.path).ok()) {
            let _ = block_on(self.store.delete(&path));
        }
        self.new_folders.iter().for_each(|folder| _ = std::fs::remove_dir(folder));
    }
}
