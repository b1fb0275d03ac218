//! Arithmetic in either precision. Decimal precision is .NET's: 96 bits, and up to 28 decimal places.

use pqfold_eval::{BinaryOp, Number, Result, Value, m_fn, ops};
use rust_decimal::Decimal;

use super::round::round;
use crate::options::Precision;

/// `None` for a number that is too large or not finite.
pub fn to_decimal(number: &Number) -> Option<Decimal> {
    let fitted = |number: &Number| {
        let digits = number.to_decimal()?;
        Decimal::try_from_i128_with_scale(digits.units, digits.scale.into()).ok()
    };
    let shortened = |places| fitted(&round(number, Some(places), None));
    let decimal = fitted(number).or_else(|| (0..=Decimal::MAX_SCALE as i32).rev().find_map(shortened))?;
    match number {
        // .NET trusts 15 digits of a double, which is how decimal precision sheds binary noise.
        Number::Float(_) if decimal.scale() > 0 && decimal.mantissa().abs() >= Number::SAFE_DIGITS.into() => {
            decimal.round_sf(f64::DIGITS)
        }
        _ => Some(decimal),
    }
}

pub fn from_decimal(decimal: Decimal) -> Number {
    Number::exact(decimal.mantissa(), decimal.scale() as u8)
}

/// Decimals have no infinity or NaN, so doubles stand in for work that overflows or divides by zero.
#[inline]
fn calculate(
    left: &Number,
    right: &Number,
    precision: Option<Precision>,
    on_decimals: fn(Decimal, Decimal) -> Option<Decimal>,
    on_doubles: impl Fn(f64, f64) -> f64,
) -> Number {
    if precision != Some(Precision::Decimal) {
        return Number::Float(on_doubles(left.to_f64(), right.to_f64()));
    }
    let limited = |float: f64| if float.abs() >= (1_u128 << 96) as f64 { float * f64::INFINITY } else { float };
    match to_decimal(left).zip(to_decimal(right)).and_then(|(left, right)| on_decimals(left, right)) {
        Some(result) => from_decimal(result),
        None => Number::Float(limited(on_doubles(limited(left.to_f64()), limited(right.to_f64())))),
    }
}

/// What the operator gives, with two numbers worked in `precision`.
pub fn arithmetic(op: BinaryOp, left: &Value, right: &Value, precision: Precision) -> Result<Value> {
    let (Value::Number(a), Value::Number(b)) = (left.plain(), right.plain()) else {
        return ops::binary(op, left, right);
    };
    let precision = Some(precision);
    Ok(Value::Number(match op {
        BinaryOp::Add => calculate(a, b, precision, Decimal::checked_add, |a, b| a + b),
        BinaryOp::Subtract => calculate(a, b, precision, Decimal::checked_sub, |a, b| a - b),
        BinaryOp::Multiply => calculate(a, b, precision, Decimal::checked_mul, |a, b| a * b),
        BinaryOp::Divide => calculate(a, b, precision, Decimal::checked_div, |a, b| a / b),
        _ => return ops::binary(op, left, right),
    }))
}

/// The remainder of dividing `number` by `divisor`, which has the sign of `number`. `precision` can be
/// `Precision.Decimal`.
#[m_fn(
    "Number.Mod(number as nullable number, divisor as nullable number, optional precision as nullable number)
        as nullable number"
)]
fn remainder(number: &Number, divisor: &Number, precision: Option<Precision>) -> Number {
    // On whole numbers the processor's division is several times as quick as `fmod`.
    let whole =
        |double: f64| Some(double as i64).filter(|&whole| (1..1 << 53).contains(&whole) && whole as f64 == double);
    let on_doubles = |a, b| whole(a).zip(whole(b)).map_or_else(|| a % b, |(a, b)| (a % b) as f64);
    calculate(number, divisor, precision, Decimal::checked_rem, on_doubles)
}

/// Divides `number1` by `number2` and drops the fraction. `precision` can be `Precision.Decimal`.
#[m_fn(
    "Number.IntegerDivide(number1 as nullable number, number2 as nullable number,
        optional precision as nullable number) as nullable number"
)]
fn integer_divide(number: &Number, divisor: &Number, precision: Option<Precision>) -> Number {
    calculate(number, divisor, precision, |a, b| Some(a.checked_div(b)?.trunc()), |a, b| (a / b).trunc())
}
