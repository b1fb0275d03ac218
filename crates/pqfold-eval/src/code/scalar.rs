//! The values that loops mostly compute with, in a form that stays in registers and needs no dropping.

use crate::{BinaryOp, Comparison, Number, Value, ops};

/// Every payload is a `u64`, so that the compiler returns one in two registers.
#[derive(Clone, Copy)]
pub enum Scalar {
    /// The bits of an `i64` that a double holds exactly.
    Whole(u64),
    Double(u64),
    Logical(u64),
}

impl Scalar {
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Number(Number::Int(whole)) if whole.unsigned_abs() <= 1 << 53 => Some(Self::Whole(whole as u64)),
            Value::Number(Number::Float(double)) => Some(Self::Double(double.to_bits())),
            Value::Logical(holds) => Some(Self::Logical(holds.into())),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        match self {
            Self::Whole(bits) => Value::Number(Number::Int(bits as i64)),
            Self::Double(bits) => Value::Number(Number::Float(f64::from_bits(bits))),
            Self::Logical(holds) => Value::Logical(holds != 0),
        }
    }

    #[inline(always)]
    pub fn holds(self) -> Option<bool> {
        if let Self::Logical(holds) = self { Some(holds != 0) } else { None }
    }

    #[inline(always)]
    pub fn double(self) -> Option<f64> {
        match self {
            Self::Whole(bits) => Some(bits as i64 as f64),
            Self::Double(bits) => Some(f64::from_bits(bits)),
            Self::Logical(_) => None,
        }
    }

    /// `None` leaves the answer to [`ops::binary`].
    #[inline(always)]
    pub fn binary(self, op: BinaryOp, right: Self) -> Option<Self> {
        let (left, right) = (self.double()?, right.double()?);
        let BinaryOp::Compare(comparison) = op else {
            return Some(Self::Double(ops::on_doubles(op, left, right)?.to_bits()));
        };
        let holds = match comparison {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        };
        Some(Self::Logical(holds.into()))
    }
}
