//! The Arrow arrays that hold M values.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array as ArrowArray, ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, NullArray, StringViewArray,
    new_null_array,
};
use arrow_schema::ArrowError;

use super::Nested;
use crate::{Decimal, Kind, Number, Value};

#[derive(Clone)]
pub enum Array {
    Null(NullArray),
    Logical(BooleanArray),
    Int(Int64Array),
    Float(Float64Array),
    /// With a scale from 0 to 38.
    Decimal(Decimal128Array),
    Text(StringViewArray),
    /// Dates, times, datetimes or durations, in range. Arrow has no unit of 100 ns.
    Ticks(Kind, Int64Array),
    /// Its Arrow array says only where each cell's contents are.
    Nested(Nested),
}

impl Array {
    pub fn nulls(rows: usize) -> Self {
        Self::Null(NullArray::new(rows))
    }

    pub fn as_arrow(&self) -> &dyn ArrowArray {
        match self {
            Self::Null(array) => array,
            Self::Logical(array) => array,
            Self::Int(array) | Self::Ticks(_, array) => array,
            Self::Float(array) => array,
            Self::Decimal(array) => array,
            Self::Text(array) => array,
            Self::Nested(nested) => &nested.spans,
        }
    }

    pub fn to_arrow(&self) -> ArrayRef {
        self.as_arrow().slice(0, self.as_arrow().len())
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Null(_) => Kind::Null,
            Self::Logical(_) => Kind::Logical,
            Self::Int(_) | Self::Float(_) | Self::Decimal(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Ticks(kind, _) => *kind,
            Self::Nested(nested) => nested.kind(),
        }
    }

    /// Whether both arrays store the same kind in the same way.
    pub fn is_like(&self, other: &Array) -> bool {
        match (self, other) {
            (Self::Nested(left), Self::Nested(right)) => Arc::ptr_eq(&left.contents, &right.contents),
            _ => self.kind() == other.kind() && self.as_arrow().data_type() == other.as_arrow().data_type(),
        }
    }

    /// `array`, which has this one's Arrow type, with this one's meaning.
    pub fn like(&self, array: &dyn ArrowArray) -> Self {
        match self {
            Self::Null(_) => Self::nulls(array.len()),
            Self::Logical(_) => Self::Logical(array.as_boolean().clone()),
            Self::Int(_) => Self::Int(array.as_primitive().clone()),
            Self::Float(_) => Self::Float(array.as_primitive().clone()),
            Self::Decimal(_) => Self::Decimal(array.as_primitive().clone()),
            Self::Text(_) => Self::Text(array.as_string_view().clone()),
            Self::Ticks(kind, _) => Self::Ticks(*kind, array.as_primitive().clone()),
            Self::Nested(nested) => Self::Nested(nested.with_spans(array.as_primitive().clone())),
        }
    }

    /// `None` where the array is null.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Value> {
        match self {
            Self::Null(_) => None,
            Self::Logical(array) => array.is_valid(row).then(|| array.value(row).into()),
            Self::Int(array) => array.is_valid(row).then(|| array.value(row).into()),
            Self::Float(array) => array.is_valid(row).then(|| array.value(row).into()),
            Self::Decimal(array) => {
                array.is_valid(row).then(|| Number::exact(array.value(row), array.scale() as u8).into())
            }
            Self::Text(array) => array.is_valid(row).then(|| array.value(row).into()),
            Self::Ticks(kind, array) => array.is_valid(row).then(|| Value::from_ticks(*kind, array.value(row))),
            Self::Nested(nested) => nested.spans.is_valid(row).then(|| nested.get(row)),
        }
    }

    /// The numbers as the arithmetic operators see them.
    pub fn doubles(&self) -> Option<Float64Array> {
        match self {
            Self::Float(floats) => Some(floats.clone()),
            Self::Int(wholes) => Some(wholes.unary(|whole| whole as f64)),
            Self::Decimal(decimals) => {
                let scale = decimals.scale() as u8;
                let divisor = 10_i64.checked_pow(scale.into()).map(|power| power as f64);
                Some(decimals.unary(|units| match (i64::try_from(units), divisor) {
                    // Both are exact as doubles, so the quotient is correctly rounded.
                    (Ok(units), Some(divisor)) if super::is_short(units) => units as f64 / divisor,
                    _ => Decimal { units, scale }.to_f64(),
                }))
            }
            _ => None,
        }
    }

    /// Applies a kernel that only selects rows.
    pub(super) fn map(&self, select: impl FnOnce(&dyn ArrowArray) -> Result<ArrayRef, ArrowError>) -> Self {
        self.like(
            &select(self.as_arrow()).expect("the rows are in range, and every array type here can be selected from"),
        )
    }

    /// `None` if they are not all alike or all null.
    pub(super) fn concat(arrays: &[&Array]) -> Option<Self> {
        let is_null = |array: &Array| matches!(array, Self::Null(_));
        let model = arrays.iter().find(|array| !is_null(array)).or(arrays.first())?;
        let typed = |array: &&Array| match is_null(array) {
            true => Some(new_null_array(model.as_arrow().data_type(), array.as_arrow().len())),
            false => array.is_like(model).then(|| array.to_arrow()),
        };
        let arrays: Vec<ArrayRef> = arrays.iter().map(typed).collect::<Option<_>>()?;
        let joined = arrow_select::concat::concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>()).ok()?;
        Some(model.like(&joined))
    }
}
