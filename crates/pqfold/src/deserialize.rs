//! M values as serde types.

use std::fmt;

use pqfold_connectors::sql::without_navigation;
use pqfold_connectors::write::scalar_text;
use pqfold_eval::{Error, Lazy, Number, Record, Result, Text, Value};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

/// As in serde_json, since the types that are read into recurse without a guard.
const DEEPEST: usize = 128;

/// Reads a record as a struct or a map, a list as a sequence, and a table as a sequence of records. Dates, times and
/// durations are ISO 8601 text, which chrono's types read. A binary is a sequence of bytes. An enum is the name of a
/// variant, or a record with one field of that name.
///
/// A record's fields that the type lacks are not evaluated. Nothing is rounded: a fraction is no integer.
pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(Cell { value: value.clone().into(), position: None, depth: 0 }).map_err(|Failure(error)| error)
}

#[derive(Debug)]
struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::data_format(format!("The value does not fit the Rust type: {message}.")))
    }
}

enum Position {
    Field(Text),
    Item(&'static str, usize),
}

struct Cell {
    value: Lazy,
    position: Option<Position>,
    depth: usize,
}

impl Cell {
    /// Evaluates the cell for `visit`, and says in any error where it is.
    fn read<T>(&self, visit: impl FnOnce(&Value) -> Result<T, Failure>) -> Result<T, Failure> {
        if self.depth > DEEPEST {
            return Err(
                Error::limit(format!("A value that is read into a Rust type nests more than {DEEPEST} deep.")).into()
            );
        }
        let outcome = self.value.get().map_err(Failure).and_then(|value| visit(value.plain()));
        outcome.map_err(|Failure(error)| match &self.position {
            Some(Position::Field(name)) if !error.is_fatal() => error.with_note(format!("in field '{name}'")).into(),
            Some(Position::Item(noun, at)) if !error.is_fatal() => {
                error.with_note(format!("in {noun} {}", at + 1)).into()
            }
            _ => error.into(),
        })
    }

    fn inner(&self, value: Lazy, position: Position) -> Self {
        Self { value, position: Some(position), depth: self.depth + 1 }
    }

    fn fields<'de>(&self, record: &Record) -> impl de::MapAccess<'de, Error = Failure> {
        let field =
            |(name, cell): (&Text, &Lazy)| (name.to_string(), self.inner(cell.clone(), Position::Field(name.clone())));
        MapDeserializer::new(record.iter().map(field))
    }

    fn items<'de, V: Visitor<'de>>(
        &self,
        noun: &'static str,
        items: impl Iterator<Item = Result<Lazy>>,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let item =
            |(at, item): (usize, Result<Lazy>)| self.inner(item.unwrap_or_else(Lazy::error), Position::Item(noun, at));
        // serde counts the items that a tuple leaves unread, which may be endless, so it is given them one by one.
        let mut items = items.enumerate().map(item).fuse();
        let value = visitor.visit_seq(&mut SeqDeserializer::new(items.by_ref()))?;
        items.next().map_or(Ok(value), |_| Err(de::Error::custom(format!("it has too many {noun}s"))))
    }
}

impl<'de> Deserializer<'de> for Cell {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.read(|value| match value {
            Value::Null => visitor.visit_unit(),
            Value::Logical(logical) => visitor.visit_bool(*logical),
            Value::Number(number) => match (number.to_i64(), number) {
                (Some(whole), _) => visitor.visit_i64(whole),
                (_, Number::Decimal(exact)) if let (0, Ok(whole)) = (exact.scale, exact.units.try_into()) => {
                    visitor.visit_u64(whole)
                }
                _ => visitor.visit_f64(number.to_f64()),
            },
            Value::Text(text) => visitor.visit_str(text),
            Value::Binary(binary) => SeqDeserializer::new(binary.bytes()?.into_iter()).deserialize_any(visitor),
            Value::List(list) => self.items("item", list.items(), visitor),
            Value::Record(record) => visitor.visit_map(self.fields(record)),
            Value::Table(table) => {
                self.items("row", without_navigation(table).records()?.map(|row| row.map(Lazy::from)), visitor)
            }
            Value::Function(_) | Value::Type(_) => {
                Err(de::Error::custom(format!("it is a {}", value.kind().keyword())))
            }
            moment => visitor.visit_string(scalar_text(moment)?),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.read(|value| Ok(value.is_null()))? { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Failure> {
        self.read(|value| match value {
            Value::Record(record) if record.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.fields(record)))
            }
            name => visitor.visit_enum(name.as_text()?.as_str().into_deserializer()),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}

impl IntoDeserializer<'_, Failure> for Cell {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
