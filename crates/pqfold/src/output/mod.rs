//! Writes values out. Only [`Format::Table`] is ever shortened, and the others fail on a cell that holds an error.

mod preview;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use pqfold_connectors::sql::without_navigation;
use pqfold_connectors::write::{Csv, FileFormat};
pub use pqfold_connectors::write::{json_text, scalar_text};
use pqfold_eval::table::{Field, Schema};
use pqfold_eval::{Context, Error, Result, Table, Value};
use pqfold_library::json::write_json;

use crate::Session;

/// A way to write a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A preview for people, of the first rows.
    Table,
    /// UTF-8 with a header, numbers with a decimal point, and dates in ISO 8601.
    Csv,
    /// As `Json.FromValue` gives it.
    Json,
    /// M source.
    M,
    /// Times are cut to microseconds.
    Parquet,
    /// One sheet. Text stays text.
    Xlsx,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            "pq" | "m" => Some(Self::M),
            "parquet" => Some(Self::Parquet),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    /// The same format, if a destination can have it.
    pub(crate) fn of_destination(self) -> Option<FileFormat> {
        match self {
            Self::Csv => Some(FileFormat::Csv(Csv::default())),
            Self::Parquet => Some(FileFormat::Parquet),
            Self::Xlsx => Some(FileFormat::Xlsx { sheet: None }),
            Self::Table | Self::Json | Self::M => None,
        }
    }
}

impl Session {
    /// Evaluates a query and streams it to `out`.
    pub fn write(&self, query: &str, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        self.read(query, |value| {
            let cx = self.context();
            match (format, value.plain()) {
                _ if let Some(format) = format.of_destination() => {
                    let table = as_table(cx, value)?;
                    format.write(table.schema(), table.batches()?, out)?;
                }
                (Format::Table, Value::Record(record)) => preview::record(record, out)?,
                (Format::Table, Value::Table(_) | Value::List(_)) => preview::table(&rows_of(cx, value.plain())?, out)?,
                (Format::Table, Value::Null) => writeln!(out, "null")?,
                (Format::Table, scalar) => writeln!(out, "{}", scalar_text(scalar)?)?,
                (_, plain) => {
                    let value = if let Value::Table(_) = plain { as_table(cx, plain)?.into() } else { value.clone() };
                    match format {
                        Format::Json => write_json(&value, out).and_then(|()| Ok(writeln!(out)?))?,
                        _ => writeln!(out, "{}", value.to_m()?)?,
                    }
                }
            }
            Ok(out.flush()?)
        })
    }

    /// As [`Session::write`], to a file that is replaced only once it is complete.
    pub fn write_file(&self, query: &str, format: Format, path: &Path) -> Result<()> {
        let failed = |error: std::io::Error| Error::unwritable(path, error.kind());
        let scratch = tempfile::tempdir_in(path.parent().unwrap_or(path).join(".")).map_err(failed)?;
        let draft = scratch.path().join("draft");
        self.write(query, format, &mut BufWriter::with_capacity(1 << 16, File::create(&draft).map_err(failed)?))?;
        fs::rename(draft, path).map_err(failed)
    }
}

/// A record is one row, and a list or a scalar is one column.
fn rows_of(cx: &Context, value: &Value) -> Result<Table> {
    let column = || Schema::new(vec![Field::untyped("Value")]);
    Ok(match value.clone() {
        Value::Table(table) => table,
        Value::Record(record) => Table::from_rows(
            cx,
            Schema::new(record.names().iter().cloned().map(Field::untyped).collect())?,
            vec![record.cells().to_vec()],
        ),
        Value::List(list) => {
            Table::generate(cx, Vec::new(), column()?, move |_| Ok(list.items().map(|item| Ok(vec![item?]))))
        }
        scalar => Table::from_rows(cx, column()?, vec![vec![scalar.into()]]),
    })
}

/// The table that leaves the session for a value, without the columns that lead to related tables, and through
/// those to the whole database.
pub(crate) fn as_table(cx: &Context, value: &Value) -> Result<Table> {
    rows_of(cx, value.plain()).map(|table| without_navigation(&table))
}
