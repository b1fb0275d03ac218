//! Between the values of tables and those of pipelines.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pqfold::stores::{Rows, Ty};
use pqfold::{Error, Result};
use pqfold_eval::{Number, Value};

use super::Done;
use crate::Json;

/// Data Factory stops here, without a word.
const ROWS_IN_DATA_FACTORY: usize = 5_000;
const MOST_ROWS: usize = 100_000;

/// A date has midnight as its time. A number that a double would change is text, so that it can be put in SQL whole.
pub fn to_json(value: &Value) -> Result<Json> {
    Ok(match value.plain() {
        Value::Null => Json::Null,
        Value::Logical(logical) => (*logical).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Number(Number::Int(whole)) => (*whole).into(),
        Value::Number(number)
            if number.to_f64().is_finite() && Number::Float(number.to_f64()).to_decimal() == number.to_decimal() =>
        {
            number.to_f64().into()
        }
        Value::Number(number) => number.to_string().into(),
        Value::Date(date) => return to_json(&date.midnight().into()),
        Value::Binary(binary) => STANDARD.encode(binary.bytes()?).into(),
        other => {
            Json::parse(&pqfold::output::json_text(other)?).map_err(|error| Error::data_format(error.to_string()))?
        }
    })
}

/// An array or an object becomes its JSON.
pub fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(logical) => (*logical).into(),
        Json::Int(whole) => (*whole).into(),
        Json::Float(float) => (*float).into(),
        other => other.text().into(),
    }
}

pub fn type_of(json: &Json) -> Ty {
    match json {
        Json::Null => Ty::Null,
        Json::Bool(_) => Ty::Bit,
        Json::Int(_) => Ty::Int,
        Json::Float(_) => Ty::Float,
        _ => Ty::TEXT,
    }
}

/// One of Data Factory's own types, which parameters and mappings name.
pub fn interim_type(name: &Json) -> Option<Ty> {
    Some(match name.text().to_lowercase().as_str() {
        "string" | "guid" => Ty::TEXT,
        "boolean" | "bool" => Ty::Bit,
        "byte" | "sbyte" | "int" | "int16" | "int32" | "int64" | "uint16" | "uint32" | "integer" => Ty::Int,
        "single" | "double" | "float" => Ty::Float,
        "decimal" => Ty::Decimal(38, 18),
        "byte[]" => Ty::Binary,
        "date" => Ty::Date,
        "datetime" => Ty::DateTime,
        "datetimeoffset" => Ty::DateTimeOffset,
        "timespan" | "time" => Ty::Time,
        _ => return None,
    })
}

/// Each row as an object.
pub fn objects(rows: &Rows) -> Result<impl Iterator<Item = Result<Json>> + use<>> {
    let names: Vec<String> = rows.columns().into_iter().map(|(name, _)| name).collect();
    Ok(rows.values()?.map(move |row| {
        let row = row?.iter().map(to_json).collect::<Result<Vec<_>>>()?;
        Ok(Json::object(names.iter().cloned().zip(row)))
    }))
}

/// Never only some of them.
pub fn all(rows: impl Iterator<Item = Result<Json>>) -> Result<Vec<Json>> {
    let rows = rows.take(MOST_ROWS + 1).collect::<Result<Vec<_>>>()?;
    if rows.len() > MOST_ROWS {
        return Err(Error::limit(format!(
            "The result has more than {MOST_ROWS} rows, which is too many for an activity's output."
        ))
        .with_hint("ask for fewer at a time, or move the rows with a Copy"));
    }
    Ok(rows)
}

/// Warns of a result of `count` rows that Data Factory would have cut short.
pub fn with_count(output: Json, count: usize) -> Done {
    let message = format!(
        "The output has all {count} rows, where Data Factory would give only the first {ROWS_IN_DATA_FACTORY}."
    );
    let warning = (count > ROWS_IN_DATA_FACTORY).then(|| Error::new("Pqfold.LongResult", message));
    Done { output, rows: None, warnings: warning.into_iter().collect() }
}
