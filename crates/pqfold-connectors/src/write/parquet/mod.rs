//! Tables as Parquet, a row group on each thread.
//!
//! The `parquet` crate writes the file, its page headers and its metadata. The pages are encoded here, since its column
//! writer takes several times as long as all the rest of a usual job. They use only what every reader knows: version 1
//! pages, plain values or a dictionary, and Snappy.

mod cells;
mod chunk;
mod runs;
mod snappy;

use std::io::Write;
use std::iter;

use bytes::Bytes;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::column::writer::ColumnCloseResult;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::ParquetMetaData;
use datafusion::parquet::file::writer::SerializedFileWriter;
use datafusion::parquet::schema::types::ColumnDescPtr;
use pqfold_eval::column::{Batch, Batches};
use pqfold_eval::table::Schema;
use pqfold_eval::threads::in_order;
use pqfold_eval::{Error, Result};

use crate::arrow::{Export, infer_schema};

pub const GROUP_ROWS: usize = 1 << 17;
pub const GROUP_BYTES: usize = 32 << 20;

fn failed(error: ParquetError) -> Error {
    Error::data_source(format!("We couldn't write Parquet: {error}"))
}

pub struct File<W: Write + Send>(SerializedFileWriter<W>);

#[derive(Clone)]
pub struct Encoder(Vec<ColumnDescPtr>);

pub struct RowGroup(Vec<(Bytes, ColumnCloseResult)>);

impl<W: Write + Send> File<W> {
    /// The schema has no nested type.
    pub fn new(out: W, schema: SchemaRef) -> Result<Self> {
        let writer = ArrowWriter::try_new(out, schema, None).and_then(ArrowWriter::into_serialized_writer);
        Ok(Self(writer.map_err(failed)?.0))
    }

    pub fn encoder(&self) -> Encoder {
        Encoder(self.0.schema_descr().columns().to_vec())
    }

    pub fn append(&mut self, group: RowGroup) -> Result<()> {
        let mut writer = self.0.next_row_group().map_err(failed)?;
        group.0.into_iter().try_for_each(|(bytes, chunk)| writer.append_column(&bytes, chunk)).map_err(failed)?;
        writer.close().map(drop).map_err(failed)
    }

    pub fn close(self) -> Result<ParquetMetaData> {
        self.0.close().map_err(failed)
    }
}

impl Encoder {
    pub fn encode(&self, batches: &[RecordBatch]) -> Result<RowGroup> {
        let chunk = |(at, column)| chunk::encode(column, batches.iter().map(|batch| batch.column(at)));
        self.0.iter().enumerate().map(chunk).collect::<Result<_, _>>().map(RowGroup).map_err(failed)
    }
}

/// The batches of each row group. An error comes after the batches before it.
pub fn row_groups(mut batches: Batches) -> impl Iterator<Item = Vec<Result<Batch>>> {
    iter::from_fn(move || {
        let (mut group, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < GROUP_ROWS
            && bytes < GROUP_BYTES
            && let Some(batch) = batches.next()
        {
            let (more_rows, more_bytes) = batch.as_ref().map_or((GROUP_ROWS, 0), |batch| (batch.rows, batch.bytes()));
            (rows, bytes) = (rows + more_rows, bytes + more_bytes);
            group.push(batch);
        }
        (!group.is_empty()).then_some(group)
    })
}

pub fn write(schema: &Schema, batches: Batches, out: &mut (dyn Write + Send)) -> Result<usize> {
    let (schema, batches) = infer_schema(schema, batches)?;
    let (mut file, mut rows) = (File::new(out, schema.clone())?, 0);
    let encoder = file.encoder();
    let groups = row_groups(Box::new(batches.fuse())).map(|group| {
        let (encoder, mut export) = (encoder.clone(), Export::new(schema.clone(), true).after(rows));
        rows += group.iter().flatten().map(|batch| batch.rows).sum::<usize>();
        move || encoder.encode(&group.into_iter().map(|batch| export.convert(&batch?)).collect::<Result<Vec<_>>>()?)
    });
    in_order(groups).try_for_each(|group| file.append(group?))?;
    file.close().map(|_| rows)
}
