//! The types that Parquet files have and Delta tables lack.

use std::sync::Arc;

use datafusion::arrow::array::{Array as _, ArrayRef, AsArray, ListArray};
use datafusion::arrow::compute::{cast, unary};
use datafusion::arrow::datatypes::{DataType, Field as ArrowField, FieldRef, Int64Type, Schema, SchemaRef, TimeUnit};
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::parquet::basic::Type as Physical;
use pqfold_culture::TICKS_PER_DAY;
use pqfold_engine::from_datafusion;
use pqfold_eval::column::{Array, Column};
use pqfold_eval::table::Field;
use pqfold_eval::{DateTime, Kind, Result, Type};

use crate::arrow::{import, m_type};

/// The types to ask the decoder for, so that text is not copied and Spark's old timestamps cannot overflow.
pub fn decoded_as(file: &ArrowReaderMetadata) -> SchemaRef {
    let stored = file.parquet_schema().root_schema().get_fields();
    let field = |(field, stored): (&FieldRef, &Arc<datafusion::parquet::schema::types::Type>)| {
        let ty = match field.data_type() {
            DataType::Dictionary(_, values) => values,
            other => other,
        };
        ArrowField::clone(field).with_data_type(match ty {
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            _ if stored.is_primitive() && stored.get_physical_type() == Physical::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, None)
            }
            other => other.clone(),
        })
    };
    Arc::new(Schema::new(file.schema().fields().iter().zip(stored).map(field).collect::<Vec<_>>()))
}

pub fn field(field: &ArrowField) -> Field {
    let ty =
        in_ticks(field.data_type()).map_or_else(|| m_type(&plainer(field.data_type())), |(kind, _)| Type::of(kind));
    match ty.kind() {
        Kind::Any => Field::untyped(field.name().as_str()),
        _ => Field::guaranteed(field.name().as_str().into(), ty.to_nullable()),
    }
}

pub fn column(array: &ArrayRef) -> Result<Column> {
    let cast_to = |array: &ArrayRef, ty: &DataType| cast(array, ty).map_err(from_datafusion);
    if let Some(map) = array.as_map_opt() {
        let entry = Arc::new(ArrowField::new_list_field(map.entries().data_type().clone(), false));
        let entries =
            ListArray::try_new(entry, map.offsets().clone(), Arc::new(map.entries().clone()), map.nulls().cloned());
        return column(&(Arc::new(entries.map_err(from_datafusion)?) as ArrayRef));
    }
    let Some((kind, unit)) = in_ticks(array.data_type()) else {
        return import(&cast_to(array, &plainer(array.data_type()))?);
    };
    let ticks = |count: i64| match unit {
        TimeUnit::Second => count.saturating_mul(10_000_000),
        TimeUnit::Millisecond => count.saturating_mul(10_000),
        TimeUnit::Microsecond => count.saturating_mul(10),
        TimeUnit::Nanosecond => count.div_euclid(100),
    };
    let counts = cast_to(array, &DataType::Int64)?;
    let ticks = unary(counts.as_primitive::<Int64Type>(), |count| match kind {
        Kind::DateTime => ticks(count) + DateTime::UNIX_EPOCH.ticks(),
        Kind::Time => ticks(count).rem_euclid(TICKS_PER_DAY),
        _ => ticks(count),
    });
    Ok(Array::Ticks(kind, ticks).into())
}

fn in_ticks(ty: &DataType) -> Option<(Kind, TimeUnit)> {
    match *ty {
        DataType::Timestamp(TimeUnit::Nanosecond, _) => Some((Kind::DateTime, TimeUnit::Nanosecond)),
        DataType::Time32(unit) | DataType::Time64(unit) => Some((Kind::Time, unit)),
        DataType::Duration(unit) => Some((Kind::Duration, unit)),
        _ => None,
    }
}

/// A type that holds the same values, and that Delta has too.
fn plainer(ty: &DataType) -> DataType {
    use DataType::*;
    let inner = |field: &FieldRef| Arc::new(ArrowField::clone(field).with_data_type(plainer(field.data_type())));
    match ty {
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        &(Decimal32(precision, scale) | Decimal64(precision, scale) | Decimal256(precision @ ..=38, scale)) => {
            Decimal128(precision, scale)
        }
        Date64 => Date32,
        Timestamp(TimeUnit::Nanosecond, zone) => Timestamp(TimeUnit::Microsecond, zone.clone()),
        FixedSizeBinary(_) => Binary,
        Dictionary(_, values) => plainer(values),
        List(item) | LargeList(item) | FixedSizeList(item, _) => LargeList(inner(item)),
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    }
}
