//! Keeps batches to be read again: the first in memory, and the rest in a temporary file.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, SeekFrom, Write};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, new_empty_array};
use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use parking_lot::Mutex;
use pqfold_eval::column::{Array, Batch, Batches, Column, Nested, Nesting};
use pqfold_eval::table::Replay;
use pqfold_eval::{Error, Lazy, Result};

const BYTES_IN_MEMORY: usize = 64 << 20;

#[derive(Default)]
pub struct Spool {
    parts: Vec<Part>,
    held: usize,
    file: Option<Mutex<File>>,
}

enum Part {
    Held(Result<Batch>),
    Stored(Stored),
}

/// Errors and values that a script nested have no Arrow form, so they stay here.
struct Stored {
    start: u64,
    columns: Vec<(Meaning, Vec<(u32, Lazy)>)>,
}

enum Meaning {
    /// An empty array of the column's kind.
    Like(Array),
    Nested(Nesting, Stored),
}

impl Spool {
    /// One that holds nothing in memory.
    pub fn on_disk() -> Self {
        Self { held: BYTES_IN_MEMORY, ..Self::default() }
    }

    /// Reads all the batches now. An error among them comes again in its place.
    pub fn keep(batches: Batches) -> Replay {
        let mut spool = Self::default();
        if let Err(error) = batches.into_iter().try_for_each(|batch| spool.push(batch?)) {
            spool.parts.push(Part::Held(Err(error)));
        }
        let spool = Arc::new(spool);
        Box::new(move || spool.clone().batches())
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.held += batch.bytes();
        let part = match self.held < BYTES_IN_MEMORY {
            true => Part::Held(Ok(batch.compacted())),
            false => Part::Stored(self.store(&batch).map_err(failure)?),
        };
        self.parts.push(part);
        Ok(())
    }

    fn store(&mut self, batch: &Batch) -> Result<Stored, ArrowError> {
        let (mut arrays, mut columns) = (Vec::<ArrayRef>::new(), Vec::new());
        // A view would bring along all the text that it was cut from, and a span all its neighbours' items.
        for column in batch.compacted().columns {
            let (array, meaning) = match column.array() {
                Array::Nested(nested) => {
                    let nested = nested.compacted();
                    (
                        Arc::new(nested.spans().clone()) as ArrayRef,
                        Meaning::Nested(nested.nesting().clone(), self.store(nested.items())?),
                    )
                }
                array => (array.to_arrow(), Meaning::Like(array.like(&new_empty_array(array.as_arrow().data_type())))),
            };
            arrays.push(array);
            columns.push((meaning, column.others().to_vec()));
        }
        let file = match &mut self.file {
            Some(file) => file.get_mut(),
            none => none.insert(Mutex::new(tempfile::tempfile()?)).get_mut(),
        };
        let start = file.stream_position()?;
        let schema =
            Schema::new(Vec::from_iter(arrays.iter().map(|array| Field::new("", array.data_type().clone(), true))));
        let mut writer = StreamWriter::try_new(BufWriter::with_capacity(1 << 16, file), &schema)?;
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        writer.write(&RecordBatch::try_new_with_options(schema.into(), arrays, &rows)?)?;
        writer.into_inner()?.flush()?;
        Ok(Stored { start, columns })
    }

    fn read(&self, stored: &Stored) -> Result<Batch, ArrowError> {
        let lost = || ArrowError::IpcError("a batch is missing".into());
        let arrays = {
            let mut file = self.file.as_ref().ok_or_else(lost)?.lock();
            file.seek(SeekFrom::Start(stored.start))?;
            StreamReader::try_new(BufReader::new(&mut *file), None)?.next().ok_or_else(lost)??
        };
        let column = |((meaning, others), array): (&(Meaning, Vec<_>), &ArrayRef)| {
            let array = match meaning {
                Meaning::Like(model) => model.like(array),
                Meaning::Nested(nesting, items) => {
                    Array::Nested(Nested::new(nesting.clone(), self.read(items)?, array.as_primitive().clone()))
                }
            };
            Ok(Column::new(array, others.clone()))
        };
        let columns = stored.columns.iter().zip(arrays.columns()).map(column).collect::<Result<_, ArrowError>>()?;
        Ok(Batch { columns, rows: arrays.num_rows() })
    }

    pub fn batches(self: Arc<Self>) -> Batches {
        Box::new((0..self.parts.len()).map(move |at| match &self.parts[at] {
            Part::Held(batch) => batch.clone(),
            Part::Stored(stored) => self.read(stored).map_err(failure),
        }))
    }
}

fn failure(error: ArrowError) -> Error {
    let folder = std::env::temp_dir();
    Error::data_source(format!("We couldn't keep rows in a temporary file in '{}': {error}", folder.display())).fatal()
}
