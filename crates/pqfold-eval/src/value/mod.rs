//! M's values. Each is 16 bytes, and shares anything larger by pointer.

mod binary;
mod compare;
mod finder;
mod function;
mod key;
mod lazy;
mod list;
mod navigation;
mod number;
mod print;
mod record;
mod stream;
mod temporal;
mod text;
mod totals;
mod types;

use std::sync::Arc;

pub use binary::{Binary, BinarySource, Reader};
pub(crate) use function::Callable;
pub use function::{Function, Parameter, Signature};
pub use key::Key;
pub(crate) use lazy::Knot;
pub use lazy::Lazy;
pub use list::{Items, List, ListId};
pub use number::{Decimal, Number};
pub use print::{identifier_literal, text_literal};
pub use record::{Names, Record};
pub use temporal::{Date, DateTime, DateTimeZone, Duration, Time};
pub use text::{Text, TextBuilder, utf16_len, utf16_order, utf16_units};
pub use types::{Shape, TableKey, Type, TypeData, TypedField};

use crate::{Assertion, Error, Kind, Result, Table};

/// Match on [`Value::plain`], so that a value with metadata is not missed. The `as_` methods do.
#[derive(Clone, Default)]
pub enum Value {
    /// `null`
    #[default]
    Null,
    /// `true` or `false`.
    Logical(bool),
    /// A double, a 64-bit integer or a decimal.
    Number(Number),
    /// Derefs to `str`.
    Text(Text),
    /// A day.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// A date and a time, with no zone.
    DateTime(DateTime),
    /// A date and a time, with an offset from UTC.
    DateTimeZone(Arc<DateTimeZone>),
    /// A length of time.
    Duration(Duration),
    /// Bytes.
    Binary(Binary),
    /// Lazy items.
    List(List),
    /// Lazy fields.
    Record(Record),
    /// Lazy rows.
    Table(Table),
    /// One written in M, or in Rust.
    Function(Function),
    /// A type, as a value.
    Type(Type),
    /// Any of the others, with metadata or an ascribed type.
    Annotated(Arc<Annotated>),
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Result<Value>>() == 16 && size_of::<Lazy>() == 16);

/// A plain value with metadata or an ascribed type.
#[derive(Clone)]
pub struct Annotated {
    value: Value,
    metadata: Option<Record>,
    ascribed: Option<Type>,
}

macro_rules! accessors {
    ($($method:ident $kind:ident $result:ty, $inner:ident => $read:expr;)*) => {$(
        #[doc = concat!("Fails unless it is a [`Kind::", stringify!($kind), "`].")]
        #[inline]
        pub fn $method(&self) -> Result<$result> {
            match self.plain() {
                Value::$kind($inner) => Ok($read),
                other => Err(Error::cannot_convert(other, Kind::$kind)),
            }
        }
    )*};
}

impl Value {
    /// The value without its metadata.
    #[inline]
    pub fn plain(&self) -> &Value {
        match self {
            Value::Annotated(annotated) => &annotated.value,
            plain => plain,
        }
    }

    /// Its primitive type.
    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Null,
            Value::Logical(_) => Kind::Logical,
            Value::Number(_) => Kind::Number,
            Value::Text(_) => Kind::Text,
            Value::Date(_) => Kind::Date,
            Value::Time(_) => Kind::Time,
            Value::DateTime(_) => Kind::DateTime,
            Value::DateTimeZone(_) => Kind::DateTimeZone,
            Value::Duration(_) => Kind::Duration,
            Value::Binary(_) => Kind::Binary,
            Value::List(_) => Kind::List,
            Value::Record(_) => Kind::Record,
            Value::Table(_) => Kind::Table,
            Value::Function(_) => Kind::Function,
            Value::Type(_) => Kind::Type,
            Value::Annotated(annotated) => annotated.value.kind(),
        }
    }

    /// Whether it is null, with or without metadata.
    /// Whether it is of a usual kind that holds no other value.
    #[inline(always)]
    fn is_shallow(&self) -> bool {
        matches!(self, Value::Null | Value::Logical(_) | Value::Number(_) | Value::Text(_) | Value::Date(_))
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Value::Null)
    }

    accessors! {
        as_logical Logical bool, logical => *logical;
        as_number Number &Number, number => number;
        as_f64 Number f64, number => number.to_f64();
        as_text Text &Text, text => text;
        as_date Date Date, date => *date;
        as_time Time Time, time => *time;
        as_datetime DateTime DateTime, datetime => *datetime;
        as_datetimezone DateTimeZone DateTimeZone, zoned => **zoned;
        as_duration Duration Duration, duration => *duration;
        as_binary Binary &Binary, binary => binary;
        as_list List &List, list => list;
        as_record Record &Record, record => record;
        as_table Table &Table, table => table;
        as_function Function &Function, function => function;
    }

    /// A whole number, as arguments that count or index take it.
    pub fn as_i64(&self) -> Result<i64> {
        let out_of_range = || Error::expression("The number is out of range of a 64 bit integer value.");
        self.as_number()?.to_i64().ok_or_else(|| out_of_range().with_detail(self.clone()))
    }

    /// As [`Value::as_i64`], in 32 bits.
    pub fn as_i32(&self) -> Result<i32> {
        let out_of_range = || Error::expression("The number is out of range of a 32 bit integer value.");
        let whole = self.as_number()?.to_i64().and_then(|whole| whole.try_into().ok());
        whole.ok_or_else(|| out_of_range().with_detail(self.clone()))
    }

    /// The type, carrying this value's metadata so that it survives inside other types.
    pub fn as_type(&self) -> Result<Type> {
        match (self.plain(), self.metadata()) {
            (Value::Type(ty), None) => Ok(ty.clone()),
            (Value::Type(ty), metadata) => Ok(ty.with(|data| data.metadata = metadata.cloned())),
            (other, _) => Err(Error::cannot_convert(other, Kind::Type)),
        }
    }

    /// What `as` does.
    #[inline]
    pub fn assert(&self, assertion: Assertion) -> Result<()> {
        if assertion.admits(self.kind()) { Ok(()) } else { Err(Error::cannot_convert(self, assertion.kind)) }
    }

    /// The ticks of a date, time, datetime or duration.
    #[inline]
    pub fn ticks(&self) -> Option<i64> {
        match self.plain() {
            Value::Date(date) => Some(date.ticks()),
            Value::Time(time) => Some(time.ticks()),
            Value::DateTime(datetime) => Some(datetime.ticks()),
            Value::Duration(duration) => Some(duration.ticks()),
            _ => None,
        }
    }

    /// What `Value.Metadata` gives, unless that is empty.
    pub fn metadata(&self) -> Option<&Record> {
        match self {
            Value::Annotated(annotated) => annotated.metadata.as_ref(),
            _ => None,
        }
    }

    fn ascribed(&self) -> Option<&Type> {
        match self {
            Value::Annotated(annotated) => annotated.ascribed.as_ref(),
            _ => None,
        }
    }

    fn annotate(&self, metadata: Option<Record>, ascribed: Option<Type>) -> Value {
        let value = self.plain().clone();
        match (metadata.filter(|metadata| !metadata.is_empty()), ascribed) {
            (None, None) => value,
            (metadata, ascribed) => Value::Annotated(Arc::new(Annotated { value, metadata, ascribed })),
        }
    }

    /// Replaces the metadata.
    pub fn with_metadata(&self, metadata: Option<Record>) -> Value {
        self.annotate(metadata, self.ascribed().cloned())
    }

    /// Makes [`Value::type_of`] give `ty`, without any check. A table keeps its type in its schema instead.
    pub fn with_type(&self, ty: Type) -> Value {
        self.annotate(self.metadata().cloned(), Some(ty))
    }

    /// What `Value.Type` gives.
    pub fn type_of(&self) -> Type {
        match (self.ascribed(), self.plain()) {
            (Some(ty), _) => ty.clone(),
            (None, Value::Table(table)) => table.schema().to_type(),
            (None, Value::Function(function)) => function.signature().to_type(),
            (None, Value::Record(record)) => {
                let fields = record.names().iter().map(|name| TypedField::new(name.clone(), Type::any())).collect();
                Type::new(Shape::Record { fields, open: false }).with(|data| data.inferred = true)
            }
            (None, other) => Type::of(other.kind()),
        }
    }
}

macro_rules! conversions {
    ($($source:ty, $inner:ident => $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($inner: $source) -> Value {
                $value
            }
        }
    )*};
}

conversions! {
    bool, logical => Value::Logical(logical);
    Number, number => Value::Number(number);
    f64, float => Value::Number(Number::Float(float));
    i64, whole => Value::Number(Number::Int(whole));
    i32, whole => i64::from(whole).into();
    u32, whole => i64::from(whole).into();
    u8, whole => i64::from(whole).into();
    usize, count => Number::from(pqfold_culture::Numeric::Exact { units: count as i128, scale: 0 }).into();
    Text, text => Value::Text(text);
    &str, text => Value::Text(text.into());
    String, text => Value::Text(text.into());
    Date, date => Value::Date(date);
    Time, time => Value::Time(time);
    DateTime, datetime => Value::DateTime(datetime);
    DateTimeZone, zoned => Value::DateTimeZone(Arc::new(zoned));
    Duration, duration => Value::Duration(duration);
    Binary, binary => Value::Binary(binary);
    List, list => Value::List(list);
    Record, record => Value::Record(record);
    Table, table => Value::Table(table);
    Function, function => Value::Function(function);
    Type, ty => match ty.metadata.clone() {
        None => Value::Type(ty),
        metadata => Value::Type(ty.with(|data| data.metadata = None)).with_metadata(metadata),
    };
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.brief().as_deref().unwrap_or(self.kind().title()))
    }
}
