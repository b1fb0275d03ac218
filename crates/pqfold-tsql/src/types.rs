//! T-SQL's types, and its conversions between them.

use std::fmt;

use pqfold_culture::{
    Moment, ParsedMoment, TICKS_PER_DAY, TICKS_PER_SECOND, format_moment, parse_exact_number, parse_moment,
};
use pqfold_eval::{
    Binary, Culture, Date, DateTime, DateTimeZone, Decimal, Error, Kind, Number, Result, Time, Type, Value,
};

/// 1900-01-01, which is the number 0 and the text `''` as a date.
pub const DAY_ZERO: i64 = 693_595 * TICKS_PER_DAY;

/// In order of precedence: of two operands, the earlier is converted to the later's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ty {
    /// Of `NULL` itself.
    Null,
    Binary,
    /// With its greatest length.
    Text(Option<usize>),
    /// Of a SQLite column that declares none.
    Any,
    Bit,
    Int,
    /// With its precision and its scale.
    Decimal(u8, u8),
    Float,
    Time,
    Date,
    DateTime,
    DateTimeOffset,
}

impl Ty {
    pub const TEXT: Self = Self::Text(None);

    /// From a declaration such as `DECIMAL(9, 2)`.
    pub fn named(declared: &str) -> Option<Self> {
        let declared = declared.to_lowercase().replace(['[', ']', '"'], "");
        let (base, size) = declared.split_once('(').unwrap_or((&declared, ""));
        let mut sizes = size.split([',', ')']).filter_map(|number| number.trim().parse::<usize>().ok());
        Some(match base.trim() {
            "bit" | "bool" | "boolean" => Self::Bit,
            "tinyint" | "smallint" | "int" | "integer" | "bigint" => Self::Int,
            "float" | "real" | "double" | "double precision" => Self::Float,
            "decimal" | "numeric" | "dec" => {
                let (precision, scale) = (sizes.next().unwrap_or(18), sizes.next().unwrap_or(0));
                (scale.max(1)..=38).contains(&precision).then_some(Self::Decimal(precision as u8, scale as u8))?
            }
            "money" | "smallmoney" => Self::Decimal(19, 4),
            "char" | "varchar" | "nchar" | "nvarchar" | "character" => Self::Text(sizes.next()),
            "text" | "ntext" | "sysname" | "xml" | "uniqueidentifier" => Self::TEXT,
            "binary" | "varbinary" | "image" => Self::Binary,
            "date" => Self::Date,
            "time" => Self::Time,
            "datetime" | "datetime2" | "smalldatetime" => Self::DateTime,
            "datetimeoffset" => Self::DateTimeOffset,
            _ => return None,
        })
    }

    /// The one that holds the values of an M type.
    pub fn holding(ty: &Type) -> Self {
        let digits = ty.facet("NumericPrecision").zip(ty.facet("NumericScale"));
        match (ty.kind(), ty.label) {
            (_, Some("Byte.Type" | "Int8.Type" | "Int16.Type" | "Int32.Type" | "Int64.Type")) => Self::Int,
            (_, Some("Decimal.Type" | "Currency.Type")) if let Some((precision, scale)) = digits => {
                Self::Decimal(precision as u8, scale as u8)
            }
            (Kind::Number, _) => Self::Float,
            (Kind::Logical, _) => Self::Bit,
            (Kind::Text, _) => Self::TEXT,
            (Kind::Binary, _) => Self::Binary,
            (Kind::Date, _) => Self::Date,
            (Kind::Time, _) => Self::Time,
            (Kind::DateTime, _) => Self::DateTime,
            (Kind::DateTimeZone, _) => Self::DateTimeOffset,
            _ => Self::Any,
        }
    }

    pub fn is_temporal(self) -> bool {
        self >= Self::Time
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// The type in which two values are compared, or that can hold either.
    pub(crate) fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Decimal(_, left), Self::Decimal(_, right)) => Self::Decimal(38, left.max(right)),
            (Self::Int | Self::Text(_), Self::Decimal(_, scale)) => Self::Decimal(38, scale),
            (Self::Any, Self::Bit | Self::Int | Self::Decimal(..)) => Self::Any,
            (_, Self::Text(_)) => Self::TEXT,
            (_, later) => later,
        }
    }

    /// With room for any number of digits before the point.
    pub(crate) fn widened(self) -> Self {
        self.common(self)
    }

    /// A value of this type as an engine holds it.
    pub fn to_cell(self, value: Value) -> Value {
        match value {
            Value::Logical(bit) => i64::from(bit).into(),
            Value::DateTimeZone(zoned) => zoned.utc_ticks().into(),
            Value::Number(number) if self == Self::Float => number.to_f64().into(),
            other => other.ticks().map_or(other, Value::from),
        }
    }

    /// The reverse of [`Ty::to_cell`].
    pub fn of_cell(self, cell: Value) -> Result<Value> {
        Ok(match (self, &cell) {
            (Self::Date, Value::Number(Number::Int(ticks))) => Date::from_ticks(*ticks)?.into(),
            (Self::Time, Value::Number(Number::Int(ticks))) => Time::from_ticks(*ticks)?.into(),
            (Self::DateTime, Value::Number(Number::Int(ticks))) => DateTime::from_ticks(*ticks)?.into(),
            (Self::DateTimeOffset, Value::Number(Number::Int(ticks))) => {
                DateTimeZone::from_utc_ticks(*ticks, 0)?.into()
            }
            (Self::Bit, Value::Number(number)) => (number.to_f64() != 0.0).into(),
            _ => cell,
        })
    }

    /// As `CAST`, except that text is never cut to its length.
    pub fn convert(self, value: &Value) -> Result<Value> {
        let value = value.plain();
        self.converted(value).ok_or_else(|| {
            let shown = value.brief().unwrap_or_else(|| format!("a {}", value.kind().keyword()));
            Error::data_format(format!("Conversion failed when converting {shown} to {self}."))
        })
    }

    fn converted(self, value: &Value) -> Option<Value> {
        Some(match (self, value) {
            (Self::Any | Self::Null, _) | (_, Value::Null) => value.clone(),
            (Self::Text(_), Value::Text(_)) | (Self::Binary, Value::Binary(_)) => value.clone(),
            (Self::Text(_), _) => spelt(value)?.into(),
            (Self::Binary, Value::Text(text)) => Binary::new(text.as_bytes().to_vec()).into(),
            (Self::Binary, _) => return None,
            (Self::Bit, Value::Text(text)) if let Ok(bit) = text.trim().to_lowercase().parse::<bool>() => bit.into(),
            (Self::Bit, _) => (number(value)?.to_f64() != 0.0).into(),
            (Self::Int, Value::Text(_)) => number(value)?.to_i64()?.into(),
            (Self::Int, _) => {
                let number = number(value)?;
                number.to_i64().or_else(|| Number::Float(number.to_f64().trunc()).to_i64())?.into()
            }
            (Self::Float, _) => number(value)?.to_f64().into(),
            (Self::Decimal(precision, scale), _) => {
                let units = units_at(&number(value)?, scale)?;
                Decimal { units, scale }.fits(precision).then(|| Number::exact(units, scale))?.into()
            }
            (_, _) => {
                let (local, offset) = moment(value)?;
                match self {
                    Self::Date => local.date().into(),
                    Self::Time => local.time().into(),
                    Self::DateTime => local.into(),
                    _ => DateTimeZone::new(local, offset.into()).ok()?.into(),
                }
            }
        })
    }

    /// As [`Ty::text`], unless that would round it.
    pub fn exact_text(self, value: &Value) -> Option<String> {
        self.widened()
            .convert(value)
            .ok()?
            .equals(value)
            .ok()
            .filter(|&is_exact| is_exact)
            .and_then(|_| self.text(value))
    }

    /// A value of this type as text, with all the decimals that the type has.
    pub fn text(self, value: &Value) -> Option<String> {
        match (self, value) {
            (Self::Decimal(_, scale), Value::Number(number)) => Some(fixed(units_at(number, scale)?, scale)),
            _ => spelt(value),
        }
    }
}

/// As T-SQL declares it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(Some(length)) => return write!(f, "nvarchar({length})"),
            Self::Decimal(precision, scale) => return write!(f, "decimal({precision}, {scale})"),
            Self::Text(None) => "nvarchar(max)",
            Self::Binary => "varbinary(max)",
            Self::Any => "sql_variant",
            Self::Bit => "bit",
            Self::Null | Self::Int => "bigint",
            Self::Float => "float",
            Self::Time => "time",
            Self::Date => "date",
            Self::DateTime => "datetime2",
            Self::DateTimeOffset => "datetimeoffset",
        })
    }
}

fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::Logical(bit) => Some(Number::Int((*bit).into())),
        Value::Text(text) if text.trim().is_empty() => Some(Number::Int(0)),
        Value::Text(text) if let Ok(whole) = text.trim().parse() => Some(Number::Int(whole)),
        // A comma is a decimal point in much of the world, and must not be dropped as a separator of thousands.
        Value::Text(text) if !text.contains([',', '%']) => {
            Some(Number::from(parse_exact_number(text.trim(), Culture::invariant())?)).filter(|it| !it.is_nan())
        }
        _ => None,
    }
}

/// Halves go away from zero.
pub fn units_at(number: &Number, scale: u8) -> Option<i128> {
    let exact = number.to_decimal().or_else(|| Decimal::parse(&format!("{:.1$}", number.to_f64(), scale.into())))?;
    exact.units_at(scale).or_else(|| {
        let step = 10_i128.checked_pow(exact.scale.checked_sub(scale)?.into())?;
        Some((exact.units + exact.units.signum() * (step / 2)) / step)
    })
}

fn fixed(units: i128, scale: u8) -> String {
    let digits = format!("{:0>1$}", units.unsigned_abs(), usize::from(scale) + 1);
    let (whole, fraction) = digits.split_at(digits.len() - usize::from(scale));
    format!("{}{whole}{}{fraction}", if units < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
}

/// Its clock, and its offset in minutes.
pub fn moment(value: &Value) -> Option<(DateTime, i16)> {
    let (ticks, offset) = match value {
        Value::DateTimeZone(zoned) => return Some((zoned.local(), zoned.offset_minutes())),
        Value::Date(_) | Value::DateTime(_) => (value.ticks()?, 0),
        Value::Time(time) => (DAY_ZERO + time.ticks(), 0),
        Value::Number(days) => {
            let milliseconds = (days.to_f64() * 86_400_000.0).round() as i64;
            (DAY_ZERO.checked_add(milliseconds.checked_mul(TICKS_PER_SECOND / 1_000)?)?, 0)
        }
        Value::Text(text) if text.trim().is_empty() => (DAY_ZERO, 0),
        Value::Text(text) => {
            let ParsedMoment { date, time, offset_minutes } = parse_moment(text, Culture::invariant(), 1900)?;
            (date.unwrap_or(DAY_ZERO) + time.unwrap_or(0), offset_minutes.unwrap_or(0))
        }
        _ => return None,
    };
    Some((DateTime::from_ticks(ticks).ok()?, offset))
}

/// A date or a time in a .NET format.
pub fn formatted(value: &Value, format: &str) -> Option<String> {
    let ((local, offset), mut text) = (moment(value)?, String::new());
    let moment = Moment { ticks: local.ticks(), offset_minutes: Some(offset) };
    format_moment(moment, format, Culture::en_us(), &mut text).ok().map(|()| text)
}

fn spelt(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(text.to_string()),
        Value::Number(number) => Some(number.to_string()),
        Value::Logical(bit) => Some(u8::from(*bit).to_string()),
        Value::Binary(binary) => String::from_utf8(binary.bytes().ok()?.to_vec()).ok(),
        Value::Date(_) => formatted(value, "yyyy-MM-dd"),
        Value::Time(_) => formatted(value, "HH:mm:ss.FFFFFFF"),
        Value::DateTime(_) => formatted(value, "yyyy-MM-dd HH:mm:ss.FFFFFFF"),
        Value::DateTimeZone(_) => formatted(value, "yyyy-MM-dd HH:mm:ss.FFFFFFFzzz"),
        _ => None,
    }
}
