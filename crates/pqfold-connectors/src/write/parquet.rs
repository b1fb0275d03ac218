//! Tables as Parquet.

use std::io::Write;
use std::sync::mpsc::sync_channel;
use std::thread;

use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::properties::WriterProperties;
use pqfold_eval::column::Batches;
use pqfold_eval::table::Schema;
use pqfold_eval::{Error, Result};

use crate::arrow::{Export, infer_schema};

pub fn write(schema: &Schema, batches: Batches, out: &mut (dyn Write + Send)) -> Result<usize> {
    let failed = |error: ParquetError| Error::data_source(format!("We couldn't write Parquet: {error}"));
    let (schema, batches) = infer_schema(schema, batches)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let options = ArrowWriterOptions::new().with_properties(properties);
    let mut writer = ArrowWriter::try_new_with_options(out, schema.clone(), options).map_err(failed)?;
    let mut export = Export::new(schema, true);
    let (sender, receiver) = sync_channel(4);
    thread::scope(|scope| {
        let encoder = scope.spawn(move || receiver.iter().try_for_each(|batch| writer.write(&batch)).map(|()| writer));
        for batch in batches {
            if sender.send(export.convert(&batch?)?).is_err() {
                break;
            }
        }
        drop(sender);
        let writer = encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        writer.and_then(ArrowWriter::close).map(|_| export.rows()).map_err(failed)
    })
}
