//! The values of pipelines.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexMap;
use pqfold::{Error, Result};
pub use pqfold_tsql::same;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// JSON that keeps the order of its properties, and is cheap to clone. Indexing ignores letter case, as Data Factory
/// does, and gives null for what is not there.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    /// `null`
    #[default]
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number with no point.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(Arc<str>),
    /// An array.
    Array(Arc<Vec<Json>>),
    /// An object.
    Object(Arc<IndexMap<String, Json>>),
}

macro_rules! object {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::Json::object([$(($key.to_string(), $crate::Json::from($value))),*])
    };
}
pub(crate) use object;

impl Json {
    pub(crate) fn object(properties: impl IntoIterator<Item = (String, Json)>) -> Self {
        Self::Object(Arc::new(properties.into_iter().collect()))
    }

    pub(crate) fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(properties) = self else { return None };
        properties.get(key).or_else(|| self.properties().find(|(own, _)| same(own, key)).map(|(_, value)| value))
    }

    pub(crate) fn properties(&self) -> impl Iterator<Item = (&String, &Self)> + Clone {
        (if let Self::Object(properties) = self { Some(properties.iter()) } else { None }).into_iter().flatten()
    }

    /// None, unless it is an array.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// The same object, with these properties too.
    pub(crate) fn with(&self, more: impl IntoIterator<Item = (impl ToString, Json)>) -> Self {
        let more = more.into_iter().map(|(key, value)| (key.to_string(), value));
        Self::object(self.properties().map(|(key, value)| (key.clone(), value.clone())).chain(more))
    }

    pub(crate) fn is_null(&self) -> bool {
        *self == Self::Null
    }

    /// This, or else `other`.
    pub(crate) fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(whole) => Some(whole as f64),
            Self::Float(float) => Some(float),
            _ => None,
        }
    }

    /// Whether it is this word, in any letter case.
    pub(crate) fn is(&self, word: &str) -> bool {
        self.as_str().is_some_and(|own| own.eq_ignore_ascii_case(word))
    }

    /// As `string()` and `@{…}` give it.
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Bool(logical) => if *logical { "True" } else { "False" }.into(),
            Self::Float(float) if *float != 0.0 && !(1e-5..1e15).contains(&float.abs()) => {
                let spelt = format!("{float:E}");
                let (digits, exponent) = spelt.split_once('E').unwrap_or_default();
                format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
            }
            Self::Float(float) => float.to_string(),
            Self::Text(text) => text.to_string(),
            other => other.to_string(),
        }
    }

    /// A setting as text, unless it is missing or empty.
    pub(crate) fn setting(&self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty())
    }

    /// A setting that exports spell as a boolean or as text.
    pub(crate) fn flag(&self, default: bool) -> bool {
        self.setting().map_or(default, |text| text.eq_ignore_ascii_case("true"))
    }

    /// A setting that exports spell as a number or as text.
    pub(crate) fn count(&self, name: &str) -> Result<Option<usize>> {
        let invalid = |_| {
            Error::expression(format!("{name} must be a whole number that is not negative, and is {}.", self.brief()))
        };
        self.setting().map(|text| text.trim().parse().map_err(invalid)).transpose()
    }

    /// As Data Factory's errors call it.
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "Null",
            Self::Bool(_) => "Boolean",
            Self::Int(_) => "Integer",
            Self::Float(_) => "Float",
            Self::Text(_) => "String",
            Self::Array(_) => "Array",
            Self::Object(_) => "Object",
        }
    }

    /// For an error. Text is never cut, since a part of a secret could not be recognised.
    pub(crate) fn brief(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Text(text) if text.len() <= 100 => format!("the String '{text}'"),
            Self::Text(_) => "a long String".into(),
            Self::Array(_) | Self::Object(_) => format!("an {}", self.type_name()),
            other => format!("the {} {other}", other.type_name()),
        }
    }

    /// Calls `visit` for each string in it.
    pub(crate) fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a Arc<str>)) {
        match self {
            Self::Text(text) => visit(text),
            _ => {
                self.items().iter().chain(self.properties().map(|(_, value)| value)).for_each(|it| it.each_text(visit))
            }
        }
    }

    /// The same array or object, with each value that is directly in it changed. `change` is given its key.
    pub(crate) fn map<E>(&self, mut change: impl FnMut(&str, &Self) -> Result<Self, E>) -> Result<Self, E> {
        Ok(match self {
            Self::Array(items) => items.iter().map(|item| change("", item)).collect::<Result<_, E>>()?,
            Self::Object(_) => {
                let changed = self.properties().map(|(key, value)| Ok((key.clone(), change(key, value)?)));
                Self::object(changed.collect::<Result<Vec<_>, E>>()?)
            }
            other => other.clone(),
        })
    }
}

impl Index<&str> for Json {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Self::Null)
    }
}

impl Index<usize> for Json {
    type Output = Self;

    fn index(&self, at: usize) -> &Self {
        self.items().get(at).unwrap_or(&Self::Null)
    }
}

/// As JSON, on one line.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

macro_rules! conversions {
    ($($source:ty, $value:ident => $json:expr;)*) => {$(
        impl From<$source> for Json {
            fn from($value: $source) -> Self {
                $json
            }
        }
    )*};
}

conversions! {
    bool, logical => Self::Bool(logical);
    i64, whole => Self::Int(whole);
    usize, count => Self::Int(count as i64);
    f64, float => Self::Float(float);
    &str, text => Self::Text(text.into());
    String, text => Self::Text(text.into());
    Vec<Json>, items => Self::Array(Arc::new(items));
    &Json, json => json.clone();
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items.into_iter().map(Into::into)).into()
    }
}

impl Serialize for Json {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(logical) => out.serialize_bool(*logical),
            Self::Int(whole) => out.serialize_i64(*whole),
            Self::Float(float) => out.serialize_f64(*float),
            Self::Text(text) => out.serialize_str(text),
            Self::Array(items) => out.collect_seq(items.iter()),
            Self::Object(properties) => out.collect_map(properties.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Reading)
    }
}

struct Reading;

impl<'de> Visitor<'de> for Reading {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, logical: bool) -> Result<Json, E> {
        Ok(logical.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Json, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Json, E> {
        Ok(i64::try_from(whole).map_or(Json::Float(whole as f64), Json::Int))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Json, E> {
        Ok(float.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element::<Json>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let properties: Result<_, _> =
            std::iter::from_fn(|| entries.next_entry::<String, Json>().transpose()).collect();
        Ok(Json::Object(Arc::new(properties?)))
    }
}
