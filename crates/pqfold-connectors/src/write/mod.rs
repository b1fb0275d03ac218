//! Tables as files.

mod csv;
mod json;
pub(crate) mod parquet;
#[cfg(feature = "excel")]
mod xlsx;

use std::io::Write;

use pqfold_culture::format_number;
use pqfold_eval::column::Batches;
use pqfold_eval::table::Schema;
use pqfold_eval::{Culture, Result, Value};
use pqfold_library::json::{push_iso_text, write_json};

pub use self::csv::Csv;
pub(crate) use self::csv::{check_code_page, write_in_order};
use crate::delimited::Delimited;

#[derive(Clone, Debug)]
pub enum FileFormat {
    Csv(Csv),
    Delimited(Box<Delimited>),
    Json {
        in_array: bool,
    },
    Parquet,
    /// One sheet, called `Sheet1` unless it is named.
    Xlsx {
        sheet: Option<String>,
    },
}

impl FileFormat {
    /// Gives the number of rows. A cell that holds an error, or that the format would change, fails the whole.
    pub fn write(&self, schema: &Schema, batches: Batches, out: &mut (dyn Write + Send)) -> Result<usize> {
        match self {
            Self::Csv(csv) => csv.write(schema, batches, out),
            Self::Delimited(format) => format.write(schema, batches, out),
            Self::Json { in_array } => json::write(*in_array, schema, batches, out),
            Self::Parquet => parquet::write(schema, batches, out),
            #[cfg(feature = "excel")]
            Self::Xlsx { sheet } => xlsx::write(sheet.as_deref(), schema, batches, out),
            #[cfg(not(feature = "excel"))]
            Self::Xlsx { .. } => Err(crate::without_feature("excel")),
        }
    }
}

/// A value as plain text that no culture changes. Lists, records and tables are written as JSON.
pub fn scalar_text(value: &Value) -> Result<String> {
    let mut text = String::new();
    push_scalar(value, &mut text).map(|()| text)
}

pub(crate) fn push_scalar(value: &Value, out: &mut String) -> Result<()> {
    match value.plain() {
        Value::Null => {}
        Value::Text(text) => out.push_str(text),
        // Only a format can make this fail.
        Value::Number(number) => _ = format_number(number.numeric(), None, Culture::invariant(), out),
        Value::Logical(logical) => out.push_str(if *logical { "true" } else { "false" }),
        Value::Function(_) | Value::Type(_) => out.push_str(&value.to_m()?),
        other if push_iso_text(other, out) => {}
        other => out.push_str(json_text(other)?.trim_matches('"')),
    }
    Ok(())
}

/// As `Json.FromValue` gives it.
pub fn json_text(value: &Value) -> Result<String> {
    let mut json = Vec::new();
    write_json(value, &mut json)?;
    Ok(String::from_utf8_lossy(&json).into_owned())
}
