//! Conversion to a column's type, for a writer that is meant to convert.

use pqfold_culture::TICKS_PER_MINUTE;
use pqfold_eval::{DateTime, DateTimeZone, Result, Time, Value};
use pqfold_sql::dialect::SqlServer;
use pqfold_tsql::Ty;

use super::StoredColumn;
use super::column::Holds;

impl StoredColumn {
    pub fn ty(&self) -> Ty {
        match self.holds {
            Holds::Logical => Ty::Bit,
            Holds::Whole { .. } => Ty::Int,
            Holds::Single | Holds::Double | Holds::AnyNumber => Ty::Float,
            Holds::Decimal { scale, .. } => Ty::Decimal(38, scale),
            Holds::Text { .. } | Holds::Guid => Ty::TEXT,
            Holds::Bytes { .. } => Ty::Binary,
            Holds::Date => Ty::Date,
            Holds::Time(_) => Ty::Time,
            Holds::DateTime(_) | Holds::OldDateTime | Holds::SmallDateTime => Ty::DateTime,
            Holds::DateTimeZone(_) => Ty::DateTimeOffset,
            Holds::Duration | Holds::Anything { .. } => Ty::Any,
        }
    }

    /// A value of [`StoredColumn::ty`], rounded as the database would round it.
    pub fn nearest(&self, value: Value) -> Result<Value> {
        let rounded = |ticks: i64, step: i64| (ticks + step / 2) / step * step;
        Ok(match (self.holds, &value) {
            (Holds::Single, Value::Number(number)) => f64::from(number.to_f64() as f32).into(),
            (Holds::Time(step), Value::Time(time)) => Time::wrapping(rounded(time.ticks(), step).into()).into(),
            (Holds::DateTime(step), Value::DateTime(at)) => DateTime::from_ticks(rounded(at.ticks(), step))?.into(),
            (Holds::SmallDateTime, Value::DateTime(at)) => {
                DateTime::from_ticks(rounded(at.ticks(), TICKS_PER_MINUTE))?.into()
            }
            (Holds::OldDateTime, Value::DateTime(at)) => {
                let time = SqlServer::datetime_ticks((at.time().ticks() * 3 + 50_000) / 100_000);
                DateTime::from_ticks(at.date().ticks() + time)?.into()
            }
            (Holds::DateTimeZone(step), Value::DateTimeZone(zoned)) => {
                DateTimeZone::from_utc_ticks(rounded(zoned.utc_ticks(), step), zoned.offset_minutes().into())?.into()
            }
            _ => value,
        })
    }
}
