//! How M arguments become Rust parameters.

use crate::{
    Binary, Context, Culture, Date, DateTime, DateTimeZone, Duration, Error, Function, List, Number, Record, Result,
    Table, Text, Time, Type, Value,
};

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub cx: &'a Context,
    pub(crate) values: &'a [Value],
    /// Text lent by a column, in place of the empty text at the same position of `values`.
    pub(crate) texts: &'a [Option<&'a str>],
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn read<T: Param<'a>>(self, at: usize) -> Result<T> {
        if T::TAKES.borrowed_text
            && let Some(Some(text)) = self.texts.get(at)
            && let Some(read) = T::from_text(text)
        {
            return Ok(read);
        }
        T::from_value(self.cx, self.values.get(at).unwrap_or(&Value::Null))
    }
}

#[derive(Clone, Copy)]
pub struct Takes {
    /// If not, a null argument makes the result null, and the Rust function does not run.
    pub null: bool,
    /// Whether [`Param::from_text`] is implemented.
    pub borrowed_text: bool,
    /// Whether the conversion can refuse some values of a kind and accept others.
    pub some_values: bool,
}

impl Takes {
    pub const VALUES: Takes = Takes { null: false, borrowed_text: false, some_values: false };
    pub const SOME_VALUES: Takes = Takes { some_values: true, ..Takes::VALUES };
    pub const NULL_TOO: Takes = Takes { null: true, ..Takes::VALUES };
}

/// A Rust type that a library function can take.
pub trait Param<'a>: Sized {
    const TAKES: Takes = Takes::VALUES;

    /// `value` may carry metadata.
    fn from_value(cx: &'a Context, value: &'a Value) -> Result<Self>;

    fn from_text(_text: &'a str) -> Option<Self> {
        None
    }
}

macro_rules! params {
    ($($takes:ident $ty:ty, $value:ident => $read:expr;)*) => {$(
        impl<'a> Param<'a> for $ty {
            const TAKES: Takes = Takes::$takes;

            #[inline]
            fn from_value(_: &'a Context, $value: &'a Value) -> Result<Self> {
                $read
            }
        }
    )*};
}

/// An argument of any kind, with its metadata and ascribed type. `&Value` drops them.
#[derive(Clone, Copy)]
pub struct WithMetadata<'a>(pub &'a Value);

params! {
    NULL_TOO &'a Value, value => Ok(value.plain());
    NULL_TOO WithMetadata<'a>, value => Ok(WithMetadata(value));
    VALUES bool, value => value.as_logical();
    VALUES f64, value => value.as_f64();
    SOME_VALUES i64, value => value.as_i64();
    SOME_VALUES i32, value => value.as_i32();
    VALUES &'a Number, value => value.as_number();
    VALUES &'a Text, value => value.as_text();
    VALUES Date, value => value.as_date();
    VALUES Time, value => value.as_time();
    VALUES DateTime, value => value.as_datetime();
    VALUES DateTimeZone, value => value.as_datetimezone();
    VALUES Duration, value => value.as_duration();
    VALUES &'a Binary, value => value.as_binary();
    VALUES &'a List, value => value.as_list();
    VALUES &'a Record, value => value.as_record();
    VALUES &'a Table, value => value.as_table();
    VALUES &'a Function, value => value.as_function();
    VALUES Type, value => value.as_type();
}

impl<'a> Param<'a> for &'a str {
    const TAKES: Takes = Takes { borrowed_text: true, ..Takes::VALUES };

    #[inline]
    fn from_value(_: &'a Context, value: &'a Value) -> Result<Self> {
        value.as_text().map(Text::as_str)
    }

    #[inline]
    fn from_text(text: &'a str) -> Option<Self> {
        Some(text)
    }
}

/// An argument of any kind but null, for functions such as `Number.From` that mostly get a column of text.
#[derive(Clone, Copy)]
pub enum TextOr<'a> {
    Text(&'a str),
    /// Plain, and never text.
    Other(&'a Value),
}

impl<'a> From<&'a Value> for TextOr<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        match value.plain() {
            Value::Text(text) => Self::Text(text),
            other => Self::Other(other),
        }
    }
}

impl<'a> Param<'a> for TextOr<'a> {
    const TAKES: Takes = <&str>::TAKES;

    #[inline]
    fn from_value(_: &'a Context, value: &'a Value) -> Result<Self> {
        Ok(value.into())
    }

    #[inline]
    fn from_text(text: &'a str) -> Option<Self> {
        Some(Self::Text(text))
    }
}

impl<'a, T: Param<'a>> Param<'a> for Option<T> {
    const TAKES: Takes = Takes { null: true, ..T::TAKES };

    #[inline]
    fn from_value(cx: &'a Context, value: &'a Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::from_value(cx, value).map(Some) }
    }

    #[inline]
    fn from_text(text: &'a str) -> Option<Self> {
        T::from_text(text).map(Some)
    }
}

/// A culture's name. Null means the culture of the run.
impl<'a> Param<'a> for &'static Culture {
    const TAKES: Takes = Takes { null: true, ..Takes::SOME_VALUES };

    #[inline]
    fn from_value(cx: &'a Context, value: &'a Value) -> Result<Self> {
        if value.is_null() {
            return Ok(cx.culture);
        }
        let name = value.as_text()?;
        Culture::named(name).ok_or_else(|| Error::unknown_culture(name))
    }
}

impl Error {
    /// The error for a name that is no known culture's.
    pub fn unknown_culture(name: &str) -> Self {
        let known: Vec<&str> =
            Culture::all().iter().map(|culture| culture.name).filter(|name| !name.is_empty()).collect();
        Error::expression(format!("The specified culture '{name}' is not supported."))
            .with_hint(format!("the cultures are {}", known.join(", ")))
    }
}
