//! How Rust results become M values, or cells of a column.

use std::borrow::Cow;

use crate::column::ColumnBuilder;
use crate::limits::check_items;
use crate::{
    Binary, Date, DateTime, DateTimeZone, Duration, Function, Kind, List, Number, Record, Result, Table, Text, Time,
    Type, Value,
};

/// What the Rust type of a result guarantees.
#[derive(Clone, Copy)]
pub struct Gives {
    pub kind: Option<Kind>,
    /// Whether a number is always whole and within 64 bits.
    pub whole: bool,
    /// Whether it can be null although no argument is.
    pub null: bool,
    pub errors: bool,
}

/// A Rust type that a library function can return.
pub trait Output {
    const GIVES: Gives;

    /// Appends to `column` if there is one, and returns the value otherwise.
    fn deliver(self, column: Option<&mut ColumnBuilder>) -> Result<Value>;
}

macro_rules! outputs {
    ($push:ident $convert:expr; $($kind:expr, $whole:literal: $($ty:ty),*;)*) => {$($(
        impl Output for $ty {
            const GIVES: Gives = Gives { kind: $kind, whole: $whole, null: Option::<Kind>::is_none(&$kind), errors: false };

            #[inline(always)]
            fn deliver(self, column: Option<&mut ColumnBuilder>) -> Result<Value> {
                let Some(column) = column else { return Ok($convert(self)) };
                column.$push(self);
                Ok(Value::Null)
            }
        }
    )*)*};
}

fn text_value(text: impl AsRef<str>) -> Value {
    text.as_ref().into()
}

outputs! { push_text text_value; Some(Kind::Text), false: &str, String, Cow<'_, str>; }

outputs! {
    push_value Value::from;
    None, false: Value;
    Some(Kind::Logical), false: bool;
    Some(Kind::Number), false: f64, Number;
    Some(Kind::Number), true: i64, i32, u32, u8, usize;
    Some(Kind::Text), false: Text;
    Some(Kind::Date), false: Date;
    Some(Kind::Time), false: Time;
    Some(Kind::DateTime), false: DateTime;
    Some(Kind::DateTimeZone), false: DateTimeZone;
    Some(Kind::Duration), false: Duration;
    Some(Kind::Binary), false: Binary;
    Some(Kind::List), false: List;
    Some(Kind::Record), false: Record;
    Some(Kind::Table), false: Table;
    Some(Kind::Function), false: Function;
    Some(Kind::Type), false: Type;
}

/// A list of texts. In a column, they go straight into an array.
pub struct Pieces<I>(pub I);

impl<I: Iterator<Item: AsRef<str>>> Output for Pieces<I> {
    const GIVES: Gives = Gives { errors: true, ..List::GIVES };

    #[inline]
    fn deliver(mut self, mut column: Option<&mut ColumnBuilder>) -> Result<Value> {
        let fill = |items: &mut ColumnBuilder| self.0.by_ref().for_each(|piece| items.push_text(piece));
        if column.as_mut().is_some_and(|column| column.push_list(fill)) {
            return Ok(Value::Null);
        }
        let pieces = self.0.zip(1..).map(|(piece, count)| check_items(count).map(|()| text_value(piece)));
        pieces.collect::<Result<List>>().deliver(column)
    }
}

impl<T: Output> Output for Option<T> {
    const GIVES: Gives = Gives { null: true, ..T::GIVES };

    #[inline(always)]
    fn deliver(self, column: Option<&mut ColumnBuilder>) -> Result<Value> {
        match self {
            Some(value) => value.deliver(column),
            None => Value::Null.deliver(column),
        }
    }
}

impl<T: Output> Output for Result<T> {
    const GIVES: Gives = Gives { errors: true, ..T::GIVES };

    #[inline(always)]
    fn deliver(self, column: Option<&mut ColumnBuilder>) -> Result<Value> {
        self?.deliver(column)
    }
}
