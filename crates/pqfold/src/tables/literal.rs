//! The values that DataFusion and M compare alike, so that a filter can pass from one to the other and lose no row.

use datafusion::arrow::datatypes::{DataType, Field, TimeUnit};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Operator;
use pqfold_connectors::arrow::export;
use pqfold_eval::column::Column;
use pqfold_eval::{Comparison, DateTime, Number, Value};

pub const OPERATORS: [(Comparison, Operator); 6] = [
    (Comparison::Equal, Operator::Eq),
    (Comparison::NotEqual, Operator::NotEq),
    (Comparison::Less, Operator::Lt),
    (Comparison::LessOrEqual, Operator::LtEq),
    (Comparison::Greater, Operator::Gt),
    (Comparison::GreaterOrEqual, Operator::GtEq),
];

/// `value` in a column's type. `None` if the type cannot hold it, or the two would not compare it alike.
pub fn literal(value: &Value, comparison: Comparison, ty: &DataType) -> Option<ScalarValue> {
    use Comparison::{Greater, GreaterOrEqual, Less};
    let scalar = match (ty, value) {
        (DataType::Dictionary(_, values), _) => literal(value, comparison, values)?.cast_to(ty).ok()?,
        (DataType::Timestamp(unit, _), Value::DateTime(moment)) => {
            // One side cuts off digits that the other has, which changes only whether two moments are equal.
            let is_alike = *unit != TimeUnit::Nanosecond || matches!(comparison, Less | Greater | GreaterOrEqual);
            let nanoseconds = i128::from(moment.ticks() - DateTime::UNIX_EPOCH.ticks()) * 100;
            let each = 1_000_i128.pow(3 - *unit as u32);
            let count = i64::try_from(nanoseconds / each).ok().filter(|_| is_alike && nanoseconds % each == 0)?;
            ScalarValue::from(count).cast_to(ty).ok()?
        }
        (_, Value::Number(number)) if ty.is_integer() => ScalarValue::from(number.to_i64()?).cast_to(ty).ok()?,
        // DataFusion tells the two zeros apart.
        (_, Value::Number(number)) if ty.is_floating() && (number.to_f64() == 0.0 || number.is_nan()) => return None,
        // Past this, the order of UTF-8 is not that of M's UTF-16.
        (_, Value::Text(text)) if text.chars().any(|letter| letter > '\u{D7FF}') => return None,
        (_, Value::Number(_) | Value::Text(_) | Value::Logical(_) | Value::Date(_)) => {
            let array = export(&Column::repeat(&value.clone().into(), 1), &Field::new("", ty.clone(), false), false);
            ScalarValue::try_from_array(&array.ok()?, 0).ok()?
        }
        _ => return None,
    };
    match scalar {
        // M compares fractions as doubles.
        ScalarValue::Decimal128(Some(units), ..) if units.abs() >= Number::SAFE_DIGITS.into() => None,
        scalar => Some(scalar),
    }
}
