//! `Parquet.Document`.

pub mod types;

use std::iter;
use std::sync::Arc;

use datafusion::parquet::DecodeResult;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use datafusion::parquet::file::metadata::ParquetMetaDataReader;
use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, Parts, later, read_parts};
use pqfold_eval::limits::{Guarded, check_bytes, check_unpacked};
use pqfold_eval::table::{Description, Fold, RowExpr, Schema, Source, Wanted};
use pqfold_eval::{Binary, Context, Error, Record, Result, Table, m_fn};

use crate::arrow::Skipping;

/// Reads a Parquet file. Only the columns that the query uses are read, and filters skip row groups.
#[m_fn("Parquet.Document(binary as binary, optional options as nullable record) as any")]
fn document(cx: &Context, binary: &Binary, _options: Option<&Record>) -> Result<Table> {
    let file = File::open(binary)?;
    let schema = Schema::new(file.metadata.schema().fields().iter().map(|field| types::field(field)).collect())?;
    let columns = (0..schema.len()).collect();
    Ok(Table::from_source(cx, Arc::new(ParquetSource { file, schema, columns, skipping: Skipping::default() })))
}

#[derive(Clone)]
struct File {
    /// It can be read by position.
    binary: Binary,
    label: Arc<str>,
    metadata: ArrowReaderMetadata,
}

fn damaged(label: &str, why: impl std::fmt::Display) -> Error {
    Error::data_format(format!("Parquet: We couldn't read {label}.")).with_hint(why.to_string())
}

fn read(binary: &Binary, range: std::ops::Range<u64>) -> Result<bytes::Bytes> {
    check_bytes(range.end.saturating_sub(range.start).try_into().unwrap_or(usize::MAX))?;
    binary.read_range(range).unwrap_or_else(|| Err(Error::data_source("The Parquet file is no longer there.")))
}

impl File {
    fn open(binary: &Binary) -> Result<Self> {
        const FOOTER: u64 = 8;
        let label = binary.label();
        let binary = if binary.read_range(0..0).is_some() { binary.clone() } else { Binary::new(binary.bytes()?) };
        let length = binary.known_len().unwrap_or(0);
        let size = match read(&binary, length.saturating_sub(FOOTER)..length)?[..] {
            [a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])),
            [.., b'P', b'A', b'R', b'E'] => return Err(Error::unsupported("An encrypted Parquet file")),
            _ => {
                return Err(damaged(
                    &label,
                    "it does not end as a Parquet file does, so it is another format or cut short",
                ));
            }
        };
        let footer = read(&binary, (length - FOOTER).saturating_sub(size)..length - FOOTER)?;
        let metadata = ParquetMetaDataReader::decode_metadata(&footer).map(Arc::new).and_then(|metadata| {
            let stored = ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new())?;
            let options = ArrowReaderOptions::new().with_schema(types::decoded_as(&stored));
            Ok(ArrowReaderMetadata::try_new(metadata, options).unwrap_or(stored))
        });
        Ok(Self { binary, metadata: metadata.map_err(|why| damaged(&label, why))?, label: label.into() })
    }

    fn row_group(self, group: usize, columns: Vec<usize>) -> Result<Batches> {
        let label = self.label.clone();
        let failed = move |why: &dyn std::fmt::Display| damaged(&label, why);
        let sizes = self.metadata.metadata().row_group(group);
        check_unpacked(sizes.total_byte_size().unsigned_abs(), sizes.compressed_size().unsigned_abs())
            .map_err(|error| error.in_file(&self.binary))?;
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
        let builder = ParquetPushDecoderBuilder::new_with_metadata(self.metadata.clone());
        let builder = builder.with_projection(mask).with_row_groups(vec![group]).with_batch_size(BATCH_ROWS);
        let mut decoder = builder.build().map_err(|why| failed(&why))?;
        // The decoder gives the columns in the file's order.
        let mut stored = columns.clone();
        stored.sort_unstable();
        let positions: Vec<usize> =
            columns.iter().map(|column| stored.partition_point(|other| other < column)).collect();
        let mut next = move || loop {
            match decoder.try_decode().map_err(|why| failed(&why))? {
                DecodeResult::NeedsData(ranges) => {
                    let bytes = ranges.iter().map(|range| read(&self.binary, range.clone())).collect::<Result<_>>()?;
                    decoder.push_ranges(ranges, bytes).map_err(|why| failed(&why))?;
                }
                DecodeResult::Data(batch) => {
                    let columns = positions.iter().map(|&at| types::column(batch.column(at))).collect::<Result<_>>()?;
                    return Ok(Some(Batch { columns, rows: batch.num_rows() }));
                }
                DecodeResult::Finished => return Ok(None),
            }
        };
        Ok(Box::new(Guarded::new(iter::from_fn(move || next().transpose()))))
    }
}

#[derive(Clone)]
struct ParquetSource {
    file: File,
    schema: Schema,
    /// Positions in the file.
    columns: Vec<usize>,
    skipping: Skipping,
}

impl ParquetSource {
    fn in_parts(&self) -> Parts {
        let (file, columns) = (self.file.clone(), self.columns.clone());
        Box::new(self.row_groups().into_iter().map(move |group| {
            let (file, columns) = (file.clone(), columns.clone());
            Ok(later(move || file.row_group(group, columns)))
        }))
    }

    fn row_groups(&self) -> Vec<usize> {
        self.skipping.row_groups(self.file.metadata.metadata(), self.file.metadata.schema(), Some)
    }
}

impl Source for ParquetSource {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        let (read, all) = (self.row_groups().len(), self.file.metadata.metadata().num_row_groups());
        format!("Parquet from {}, {read} of {all} row groups", self.file.label).into()
    }

    fn scan(&self) -> Result<Batches> {
        Ok(read_parts(self.in_parts()))
    }

    fn parts(&self) -> Option<Result<Parts>> {
        Some(Ok(self.in_parts()))
    }

    fn takes_filters(&self) -> bool {
        true
    }

    fn filter(&self, condition: &RowExpr) -> Result<Fold> {
        Ok(match self.skipping.and(condition, &self.schema, &self.columns) {
            Some(skipping) => Fold::Superset(
                Arc::new(Self { skipping, ..self.clone() }),
                "Parquet's statistics only skip row groups".into(),
            ),
            None => Fold::Declined("only comparisons of a column with a value skip row groups".into()),
        })
    }

    fn select(&self, wanted: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns = wanted.iter().map(|wanted| wanted.column);
        let (schema, columns) = (self.schema.select(columns.clone()), columns.map(|at| self.columns[at]).collect());
        Some(Arc::new(Self { schema, columns, ..self.clone() }))
    }
}
