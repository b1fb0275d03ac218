//! Writes the files of a table that has no partitions and no nested columns, with a row group on each thread.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use deltalake::kernel::Add;
use deltalake::logstore::ObjectStoreRef;
use parking_lot::Mutex;
use pqfold_engine::runtime::block_on;
use pqfold_eval::threads::{self, Pending, Workers};
use pqfold_eval::{Error, Result};
use tokio::io::AsyncWriteExt;

use super::{failure, statistics};
use crate::store::Location;
use crate::store::object_store::buffered::BufWriter;
use crate::write::parquet::{Encoder, File, GROUP_BYTES, GROUP_ROWS, RowGroup};

/// The least that S3 takes.
const UPLOAD_BYTES: usize = 5 << 20;

pub struct FlatFiles {
    pub store: ObjectStoreRef,
    pub location: Location,
    pub schema: SchemaRef,
    /// How many columns get statistics.
    pub indexed: usize,
    pub file_bytes: usize,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    /// The start of the next row group, and its rows and bytes.
    waiting: (Vec<RecordBatch>, usize, usize),
    workers: Workers,
    encoder: Option<Encoder>,
    encoding: VecDeque<Pending<Result<RowGroup>>>,
    open: Option<OpenFile>,
    files: usize,
}

struct OpenFile {
    path: String,
    file: File<Unsent>,
    upload: Upload,
}

struct Upload {
    unsent: Unsent,
    out: BufWriter,
    size: usize,
}

#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Write::write(&mut *self.0.lock(), bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload {
    fn send(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut *self.unsent.0.lock());
        self.size += bytes.len();
        Ok(block_on(self.out.put(bytes.into()))?)
    }
}

/// Without the rest of any buffer that it is a slice of.
fn bytes_in(array: &ArrayRef) -> usize {
    match array.as_string_view_opt() {
        Some(texts) => size_of_val(&texts.views()[..]) + texts.total_buffer_bytes_used(),
        None => array.to_data().get_slice_memory_size().unwrap_or_default(),
    }
}

impl FlatFiles {
    /// Adds each file that it completes to `written`.
    pub fn write(&mut self, batch: RecordBatch, written: &mut Vec<Add>) -> Result<()> {
        let (batches, rows, bytes) = &mut self.progress.waiting;
        (*rows, *bytes) = (*rows + batch.num_rows(), *bytes + batch.columns().iter().map(bytes_in).sum::<usize>());
        batches.extend((batch.num_rows() > 0).then_some(batch));
        if *rows >= GROUP_ROWS || *bytes >= GROUP_BYTES.min(self.file_bytes) {
            self.start_group()?;
        }
        self.take_groups(threads::count(), written)
    }

    pub fn finish(&mut self, written: &mut Vec<Add>) -> Result<()> {
        self.start_group()?;
        self.take_groups(0, written)?;
        self.close(written)
    }

    /// Gives up the rows that are in no complete file.
    pub fn abort(&mut self) {
        if let Some(mut open) = std::mem::take(&mut self.progress).open {
            let _ = block_on(open.upload.out.abort());
        }
    }

    fn start_group(&mut self) -> Result<()> {
        let Progress { waiting, workers, encoder, encoding, .. } = &mut self.progress;
        let (batches, ..) = std::mem::take(waiting);
        if !batches.is_empty() {
            let encoder = match encoder {
                Some(encoder) => encoder.clone(),
                None => encoder.insert(File::new(io::sink(), self.schema.clone())?.encoder()).clone(),
            };
            encoding.push_back(workers.start(move || encoder.encode(&batches)));
        }
        Ok(())
    }

    fn take_groups(&mut self, left_running: usize, written: &mut Vec<Add>) -> Result<()> {
        while self.progress.encoding.len() > left_running
            && let Some(group) = self.progress.encoding.pop_front()
        {
            let open = self.progress.open.take().map_or_else(|| self.open(), Ok)?;
            let OpenFile { file, upload, .. } = self.progress.open.insert(open);
            file.append(group.wait()??)?;
            upload.send().map_err(|error| failure(&self.location, error))?;
            if upload.size >= self.file_bytes {
                self.close(written)?;
            }
        }
        Ok(())
    }

    fn open(&mut self) -> Result<OpenFile> {
        // The number keeps files that were written in one millisecond in order.
        let path = format!("part-{:05}-{}-c000.snappy.parquet", self.progress.files, uuid::Uuid::new_v4());
        self.progress.files += 1;
        let (out, unsent) =
            (BufWriter::with_capacity(self.store.clone(), path.as_str().into(), UPLOAD_BYTES), Unsent::default());
        Ok(OpenFile {
            path,
            file: File::new(unsent.clone(), self.schema.clone())?,
            upload: Upload { unsent, out, size: 0 },
        })
    }

    fn close(&mut self, written: &mut Vec<Add>) -> Result<()> {
        let Some(OpenFile { path, file, mut upload }) = self.progress.open.take() else { return Ok(()) };
        let failed = |error| -> Error { failure(&self.location, error) };
        let sent = file.close().and_then(|footer| upload.send().map(|()| footer).map_err(failed));
        let footer = sent.inspect_err(|_| _ = block_on(upload.out.abort()))?;
        block_on(upload.out.shutdown()).map_err(failed)?;
        written.push(Add {
            path,
            size: upload.size as i64,
            modification_time: chrono::Utc::now().timestamp_millis(),
            data_change: true,
            stats: statistics::of_file(&footer, &self.schema, self.indexed),
            ..Add::default()
        });
        Ok(())
    }
}
