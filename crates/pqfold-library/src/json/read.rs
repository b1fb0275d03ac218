//! JSON as values.

use std::fmt;

use foldhash::{HashMap, HashSet};
use pqfold_eval::limits::{self, MAX_DEPTH};
use pqfold_eval::{Context, Error, Lazy, List, Names, Number, Record, Result, Text, Value, m_fn, record};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::encoding::Encoding;

/// Parses `jsonText`, which is text, or a binary in the given `encoding` (UTF-8 by default). Objects become records
/// and arrays lists, nested at most 10,000 deep. Whole numbers of up to 64 bits stay exact.
#[m_fn("Json.Document(jsonText as any, optional encoding as nullable number) as any")]
fn document(cx: &Context, json: &Value, encoding: Option<i32>) -> Result<Value> {
    let read =
        |json: &str| parse(json).or_else(|error| with_lone_surrogates(json).map_or(Err(error), |json| parse(&json)));
    match json {
        Value::Text(text) => read(text),
        other => {
            let (binary, encoding) = (other.as_binary()?, Encoding::of(encoding)?);
            match super::long::read(cx, binary, encoding)? {
                Some(value) => Ok(value),
                None => read(&encoding.read(binary, Some(cx))?).map_err(|error| error.in_file(binary)),
            }
        }
    }
}

pub fn parse(json: &str) -> Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(json.strip_prefix('\u{FEFF}').unwrap_or(json));
    deserializer.disable_recursion_limit();
    let mut builder = Builder::default();
    let value = builder.deserialize(&mut deserializer).map_err(|fault| match builder.failure.take() {
        Some(error) => located(error, &fault),
        None if fault.is_eof() => located(Error::data_format("We reached the end of the buffer."), &fault),
        None => {
            let error = Error::data_format("We found an unexpected character in the JSON input.");
            located(error.with_hint(cause(json, &fault)), &fault)
        }
    })?;
    let extra = |fault| {
        let error = Error::data_format("We found extra characters at the end of the JSON input.");
        let hint = "for a value on each line, use List.Transform(Lines.FromBinary(source), Json.Document)";
        located(error.with_hint(hint), &fault)
    };
    deserializer.end().map_err(extra)?;
    Ok(value)
}

fn cause(json: &str, fault: &serde_json::Error) -> String {
    if json.trim_start().starts_with('<') {
        return "it is HTML or XML, such as a page to sign in".into();
    }
    let line = json.split('\n').nth(fault.line().saturating_sub(1)).unwrap_or_default();
    let rest = &line[line.floor_char_boundary(fault.column().saturating_sub(1))..];
    let shown: String = rest.chars().take_while(|character| !character.is_control()).take(12).collect();
    format!("the text there is `{shown}`; JSON has no comments, single quotes, NaN or comma after the last item")
}

fn located(error: Error, fault: &serde_json::Error) -> Error {
    error.with_detail(record!["Line" => fault.line(), "Column" => fault.column()]).with_note(fault)
}

/// The text with its escaped surrogates decoded, since serde_json refuses half a pair. `None` if there is no such half.
fn with_lone_surrogates(json: &str) -> Option<String> {
    let surrogate = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xD800..0xE000).contains(&unit).then_some(unit)
    };
    let (mut decoded, mut rest, mut found) = (String::new(), json, false);
    while let Some(at) = rest.find('\\') {
        decoded.push_str(&rest[..at]);
        rest = &rest[at..];
        let units: Vec<u16> = (0..).map_while(|at| surrogate(rest.get(6 * at..)?)).collect();
        found |= char::decode_utf16(units.iter().copied()).any(|character| character.is_err());
        let (escape, after) = rest.split_at((6 * units.len()).max(if rest.starts_with("\\\\") { 2 } else { 1 }));
        decoded.push_str(&if units.is_empty() { escape.into() } else { Text::from_utf16(&units) });
        rest = after;
    }
    found.then(|| decoded + rest)
}

#[derive(Default)]
struct Builder {
    depth: usize,
    /// Objects of one shape share their names.
    keys: HashSet<Text>,
    shapes: HashMap<Vec<Text>, Names>,
    /// The keys of the objects that are open, innermost last.
    open_keys: Vec<Text>,
    /// serde carries only a message, so an M error waits here.
    failure: Option<Error>,
}

impl Builder {
    fn fail<E: de::Error>(&mut self, error: Error, what: &str) -> E {
        self.failure = Some(error);
        E::custom(what)
    }

    fn nested<E: de::Error>(&mut self, read: impl FnOnce(&mut Self) -> Result<Value, E>) -> Result<Value, E> {
        if self.depth == MAX_DEPTH {
            return Err(self.fail(Error::limit(format!("The JSON nests more than {MAX_DEPTH} deep.")), "too deep"));
        }
        self.depth += 1;
        let value = limits::deep(|| read(self));
        self.depth -= 1;
        value
    }

    /// Takes the open keys from `start` on.
    fn names(&mut self, start: usize) -> Result<Names> {
        if let Some(names) = self.shapes.get(&self.open_keys[start..]) {
            self.open_keys.truncate(start);
            return Ok(names.clone());
        }
        let names = Names::new(self.open_keys.split_off(start));
        if let Some(name) = names.repeated() {
            return Err(Error::data_format(format!("There is a duplicate name '{name}' in the JSON input.")));
        }
        self.shapes.insert(names.to_vec(), names.clone());
        Ok(names)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, logical: bool) -> Result<Value, E> {
        Ok(logical.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(unsigned(whole).into())
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        self.nested(|builder| {
            let mut items: Vec<Lazy> = Vec::new();
            while let Some(item) = array.next_element_seed(&mut *builder)? {
                items.push(item.into());
                limits::check_items(items.len()).map_err(|error| builder.fail(error, "the array is too long"))?;
            }
            Ok(List::new(items).into())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        self.nested(|builder| {
            let (start, mut cells) = (builder.open_keys.len(), Vec::new());
            while let Some(key) = object.next_key_seed(SharedKey(&mut builder.keys))? {
                builder.open_keys.push(key);
                cells.push(object.next_value_seed(&mut *builder)?.into());
            }
            let names = builder.names(start).map_err(|error| builder.fail(error, "the object ends"))?;
            Ok(Record::new(names, cells).into())
        })
    }
}

#[inline]
pub fn unsigned(whole: u64) -> Number {
    i64::try_from(whole).map_or_else(|_| Number::exact(whole.into(), 0), Number::Int)
}

/// Reads a key without allocating, if it was seen before.
struct SharedKey<'a>(&'a mut HashSet<Text>);

impl<'de> DeserializeSeed<'de> for SharedKey<'_> {
    type Value = Text;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Text, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for SharedKey<'_> {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Text, E> {
        Ok(shared(self.0, key))
    }
}

/// The copy of `name` that is among `seen`, which gets one if it has none.
#[inline]
pub fn shared(seen: &mut HashSet<Text>, name: &str) -> Text {
    seen.get(name).cloned().unwrap_or_else(|| {
        let name = Text::from(name);
        seen.insert(name.clone());
        name
    })
}
