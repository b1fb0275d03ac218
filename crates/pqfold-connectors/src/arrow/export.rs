//! M columns as Arrow arrays of given types. A value that the type cannot hold is an error, never a cast.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array as _, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, RecordBatch,
    StringViewArray, new_null_array,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, Float64Type, Int32Type, Int64Type, SchemaRef};
use pqfold_culture::TICKS_PER_DAY;
use pqfold_engine::from_datafusion;
use pqfold_eval::column::{Array, Batch, Column, is_short};
use pqfold_eval::{DateTime, Decimal, Error, Kind, Number, Result, Value};

use super::{TICKS_PER_MICROSECOND, to_microseconds};
use crate::destination::Misfit;

/// Converts the batches of one table, and counts their rows for error messages.
pub struct Export {
    schema: SchemaRef,
    /// Whether a timestamp in UTC takes `datetimezone` values. Otherwise it takes `datetime` values, as in Delta.
    zones: bool,
    rows: usize,
}

impl Export {
    pub fn new(schema: SchemaRef, zones: bool) -> Self {
        Self { schema, zones, rows: 0 }
    }

    /// For the batches that follow `rows` others.
    pub fn after(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The batch has the schema's columns, in its order.
    pub fn convert(&mut self, batch: &Batch) -> Result<RecordBatch> {
        let convert = |(column, field): (&Column, &Arc<Field>)| {
            export(column, field, self.zones)
                .map_err(|misfit| misfit.error.in_cell(self.rows + misfit.row, field.name()))
        };
        let arrays = batch.columns.iter().zip(self.schema.fields()).map(convert).collect::<Result<_>>()?;
        self.rows += batch.rows;
        RecordBatch::try_new(self.schema.clone(), arrays).map_err(from_datafusion)
    }
}

/// One column, as [`Export`] converts it.
pub fn export(column: &Column, field: &Field, zones: bool) -> Result<ArrayRef, Misfit> {
    Cells { column, field }.convert(zones)
}

struct Cells<'c> {
    column: &'c Column,
    field: &'c Field,
}

impl Cells<'_> {
    fn convert(&self, zones: bool) -> Result<ArrayRef, Misfit> {
        use DataType::*;
        let (ty, plain) = (self.field.data_type(), self.column.others().is_empty().then(|| self.column.array()));
        let array: ArrayRef = match (ty, plain) {
            (_, Some(Array::Null(_))) => new_null_array(ty, self.column.len()),
            (Boolean, Some(array @ Array::Logical(_)))
            | (Int64, Some(array @ Array::Int(_)))
            | (Float64, Some(array @ Array::Float(_)))
            | (Utf8 | LargeUtf8 | Utf8View, Some(array @ Array::Text(_))) => array.to_arrow(),
            (Decimal128(..), Some(Array::Decimal(array))) if array.data_type() == ty => Arc::new(array.clone()),
            (Float64, Some(Array::Int(wholes))) if wholes.values().iter().all(|&whole| is_short(whole)) => {
                Arc::new(wholes.unary::<_, Float64Type>(|whole| whole as f64))
            }
            (Int64, Some(Array::Float(floats)))
                if floats.values().iter().all(|&float| Number::Float(float).to_i64().is_some()) =>
            {
                Arc::new(floats.unary::<_, Int64Type>(|float| float as i64))
            }
            (Boolean, _) => Arc::new(self.each::<_, BooleanArray>(|value| value.as_logical().ok())?),
            (Utf8 | LargeUtf8 | Utf8View, _) => {
                Arc::new(self.each::<_, StringViewArray>(|value| Some(value.as_text().ok()?.to_string()))?)
            }
            (Binary | LargeBinary | BinaryView, _) => {
                Arc::new(self.each::<_, BinaryViewArray>(|value| value.as_binary().ok()?.bytes().ok())?)
            }
            (Int8 | Int16 | Int32 | Int64, _) => {
                let spare_bits = 64 - 8 * ty.primitive_width().unwrap_or(8);
                let fits = |whole: &i64| whole << spare_bits >> spare_bits == *whole;
                Arc::new(self.each::<_, Int64Array>(|value| value.as_number().ok()?.to_i64().filter(fits))?)
            }
            (Float32 | Float64, _) => {
                Arc::new(self.each::<_, Float64Array>(|value| exact_float(value.as_number().ok()?, *ty == Float32))?)
            }
            (&Decimal128(precision, scale @ 0..), Some(Array::Float(floats)))
                if let Some(units) = all_short(floats, precision, scale as u8) =>
            {
                Arc::new(units.with_data_type(ty.clone()))
            }
            (&Decimal128(precision, scale @ 0..), _) => {
                let units = self
                    .each::<_, Decimal128Array>(|value| exact_units(value.as_number().ok()?, precision, scale as u8))?;
                Arc::new(units.with_data_type(ty.clone()))
            }
            (Date32, _) => Arc::new(
                self.ticks(Kind::Date)?
                    .unary::<_, Int32Type>(|ticks| ((ticks - DateTime::UNIX_EPOCH.ticks()) / TICKS_PER_DAY) as i32),
            ),
            (Timestamp(_, Some(_)), _) if zones => Arc::new(
                self.each::<_, Int64Array>(|value| Some(to_microseconds(value.as_datetimezone().ok()?.utc_ticks())))?,
            ),
            (Timestamp(..), _) => scaled(self.ticks(Kind::DateTime)?, to_microseconds),
            (Time64(_), _) => scaled(self.ticks(Kind::Time)?, |ticks| ticks.wrapping_mul(100)),
            (Duration(_), _) => scaled(self.ticks(Kind::Duration)?, |ticks| ticks / TICKS_PER_MICROSECOND),
            _ => {
                let what = format!("Writing to a column of type {ty}");
                return Err(Misfit { row: 0, error: Error::unsupported(what) });
            }
        };
        match array.nulls().and_then(|valid| valid.iter().position(|valid| !valid)) {
            Some(row) if !self.field.is_nullable() => Err(self.refusal(row, &Value::Null)),
            _ => cast(&array, ty).map_err(|error| Misfit { row: 0, error: from_datafusion(error) }),
        }
    }

    /// `read` gives `None` for a value that does not fit.
    fn each<T, A: FromIterator<Option<T>>>(&self, read: impl Fn(&Value) -> Option<T>) -> Result<A, Misfit> {
        let cell = |row: usize| match self.column.get(row).into_value() {
            Ok(value) if value.is_null() => Ok(None),
            Ok(value) => read(&value).map(Some).ok_or_else(|| self.refusal(row, &value)),
            Err(error) => Err(Misfit { row, error }),
        };
        Ok((0..self.column.len()).map(cell).collect::<Result<Vec<_>, _>>()?.into_iter().collect())
    }

    fn ticks(&self, kind: Kind) -> Result<Int64Array, Misfit> {
        match (self.column.array(), self.column.others()) {
            (Array::Ticks(held, ticks), []) if *held == kind => Ok(ticks.clone()),
            _ => self.each(|value| value.ticks().filter(|_| value.kind() == kind)),
        }
    }

    #[cold]
    fn refusal(&self, row: usize, value: &Value) -> Misfit {
        let shown = value.brief().unwrap_or_else(|| format!("a {}", value.kind().keyword()));
        let ty = match self.field.data_type() {
            DataType::Decimal128(precision, scale) => format!("decimal({precision}, {scale})"),
            other => super::m_type(other).to_string(),
        };
        let not_null = if value.is_null() { " and not null" } else { "" };
        let error = Error::data_format(format!(
            "The destination cannot hold {shown} in a column of type {ty}{not_null}."
        ))
        .with_hint(
            "nothing is converted or rounded on the way out; do that with Table.TransformColumnTypes or Number.Round",
        );
        Misfit { row, error }
    }
}

fn scaled(ticks: Int64Array, scale: impl Fn(i64) -> i64) -> ArrayRef {
    Arc::new(ticks.unary::<_, Int64Type>(scale))
}

fn exact_float(number: &Number, single: bool) -> Option<f64> {
    let float = if single { f64::from(number.to_f64() as f32) } else { number.to_f64() };
    number.order(&Number::Float(float)).is_eq().then_some(float)
}

fn factor(scale: u8) -> Option<f64> {
    10_u64.checked_pow(scale.into()).map(|factor| factor as f64)
}

/// Printing the digits is slow, and a short decimal can be recognised without it.
#[inline]
fn short_units(float: f64, factor: f64) -> Option<i64> {
    let units = (float * factor + 0.5_f64.copysign(float)) as i64;
    (units.unsigned_abs() < Number::SAFE_DIGITS as u64 && units as f64 / factor == float).then_some(units)
}

fn all_short(floats: &Float64Array, precision: u8, scale: u8) -> Option<Decimal128Array> {
    let (factor, limit) = (factor(scale)?, 10_u64.saturating_pow(precision.into()));
    let units = |float| short_units(float, factor).filter(|units| units.unsigned_abs() < limit).map(i128::from);
    floats.try_unary(|float| units(float).ok_or(())).ok()
}

#[inline]
fn exact_units(number: &Number, precision: u8, scale: u8) -> Option<i128> {
    let units = match number {
        Number::Float(float) if let Some(units) = factor(scale).and_then(|factor| short_units(*float, factor)) => {
            units.into()
        }
        other => other.to_decimal()?.units_at(scale)?,
    };
    Decimal { units, scale }.fits(precision).then_some(units)
}
