//! The items of a JSON array as a column, with a column for each field of its objects and no value for any.

use std::fmt;

use arrow_array::Int64Array;
use arrow_buffer::NullBufferBuilder;
use foldhash::HashMap;
use pqfold_eval::column::{Batch, Column, ColumnBuilder, Nested, Nesting, span};
use pqfold_eval::{Names, Text};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::read::unsigned;

/// Objects with more names between them are maps, and would be mostly null as columns.
const MOST_FIELDS: usize = 256;

/// `None` if the text is no array, or if its items differ too much in shape.
pub fn parse(array: &str) -> Option<Column> {
    let (mut parser, mut root) = (serde_json::Deserializer::from_str(array), Slot::default());
    root.deserialize(&mut parser).and_then(|()| parser.end()).ok()?;
    if let Shape::Lists(_, items) = root.shape { Some(items.finish()) } else { None }
}

/// What stands in one place of every item.
#[derive(Default)]
struct Slot {
    len: usize,
    shape: Shape,
}

#[derive(Default)]
enum Shape {
    #[default]
    Nulls,
    Scalars(ColumnBuilder),
    Lists(Spans, Box<Slot>),
    Records(Spans, Box<Fields>),
}

struct Spans(Vec<i64>, NullBufferBuilder);

#[derive(Default)]
struct Fields {
    names: Vec<Text>,
    positions: HashMap<Text, usize>,
    slots: Vec<Slot>,
    layouts: Vec<Vec<usize>>,
    numbers: HashMap<Vec<usize>, usize>,
    /// The layout of the last object, which the next is likely to have.
    last: usize,
    open: Vec<usize>,
}

impl Spans {
    fn of_nulls(count: usize) -> Self {
        let mut spans = Self(Vec::new(), NullBufferBuilder::new(0));
        spans.push_nulls(count);
        spans
    }

    fn push_nulls(&mut self, count: usize) {
        self.0.resize(self.0.len() + count, 0);
        (0..count).for_each(|_| self.1.append_null());
    }

    fn push(&mut self, span: i64) {
        self.0.push(span);
        self.1.append_non_null();
    }

    fn finish(mut self) -> Int64Array {
        Int64Array::new(self.0.into(), self.1.finish())
    }
}

fn misfit<E: de::Error>() -> E {
    E::custom("the items differ in shape")
}

impl Slot {
    fn pad_to(&mut self, len: usize) {
        match &mut self.shape {
            Shape::Nulls => {}
            Shape::Scalars(cells) => cells.push_nulls(len - self.len),
            Shape::Lists(spans, _) | Shape::Records(spans, _) => spans.push_nulls(len - self.len),
        }
        self.len = len;
    }

    #[inline(always)]
    fn scalar<E: de::Error>(&mut self, push: impl FnOnce(&mut ColumnBuilder)) -> Result<(), E> {
        if let Shape::Nulls = self.shape {
            let mut cells = ColumnBuilder::new(1024);
            cells.push_nulls(self.len);
            self.shape = Shape::Scalars(cells);
        }
        let Shape::Scalars(cells) = &mut self.shape else { return Err(misfit()) };
        push(cells);
        self.len += 1;
        Ok(())
    }

    fn finish(self) -> Column {
        match self.shape {
            Shape::Nulls => Batch::nulls(1, self.len).columns.remove(0),
            Shape::Scalars(cells) => cells.finish(),
            Shape::Lists(spans, items) => {
                Nested::new(Nesting::Lists, Batch::from(items.finish()), spans.finish()).into()
            }
            Shape::Records(spans, fields) => {
                let Fields { names, slots, layouts, .. } = *fields;
                let layout =
                    |columns: Vec<usize>| (Names::new(columns.iter().map(|&at| names[at].clone()).collect()), columns);
                let layouts = layouts.into_iter().map(layout).collect();
                let column = |mut slot: Slot| {
                    slot.pad_to(self.len);
                    slot.finish()
                };
                let fields = Batch { columns: slots.into_iter().map(column).collect(), rows: self.len };
                Nested::new(Nesting::Records(Names::new(names), layouts), fields, spans.finish()).into()
            }
        }
    }
}

impl Fields {
    fn layout(&mut self) -> usize {
        if self.layouts.get(self.last) != Some(&self.open) {
            self.last = *self.numbers.entry(self.open.clone()).or_insert_with(|| {
                self.layouts.push(self.open.clone());
                self.layouts.len() - 1
            });
        }
        self.open.clear();
        self.last
    }
}

impl<'de> DeserializeSeed<'de> for &mut Slot {
    type Value = ();

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Slot {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.pad_to(self.len + 1);
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, logical: bool) -> Result<(), E> {
        self.scalar(|cells| cells.push_value(logical))
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<(), E> {
        self.scalar(|cells| cells.push_value(whole))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<(), E> {
        self.scalar(|cells| cells.push_value(unsigned(whole)))
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<(), E> {
        self.scalar(|cells| cells.push_value(float))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.scalar(|cells| cells.push_text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        if let Shape::Nulls = self.shape {
            self.shape = Shape::Lists(Spans::of_nulls(self.len), Box::default());
        }
        let Shape::Lists(spans, items) = &mut self.shape else { return Err(misfit()) };
        let first = items.len;
        while array.next_element_seed(&mut **items)?.is_some() {}
        spans.push(span(first, items.len - first));
        self.len += 1;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        if let Shape::Nulls = self.shape {
            self.shape = Shape::Records(Spans::of_nulls(self.len), Box::default());
        }
        let Shape::Records(spans, fields) = &mut self.shape else { return Err(misfit()) };
        while let Some(field) = object.next_key_seed(&mut **fields)? {
            // A name that repeats finds its slot filled.
            let slot = Some(&mut fields.slots[field]).filter(|slot| slot.len <= self.len).ok_or_else(misfit)?;
            if slot.len < self.len {
                slot.pad_to(self.len);
            }
            object.next_value_seed(slot)?;
        }
        spans.push(span(self.len, fields.layout()));
        self.len += 1;
        Ok(())
    }
}

/// Reads a key, and gives its slot.
impl<'de> DeserializeSeed<'de> for &mut Fields {
    type Value = usize;

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for &mut Fields {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, name: &str) -> Result<usize, E> {
        let likely = self.layouts.get(self.last).and_then(|layout| layout.get(self.open.len()));
        let field =
            match likely.filter(|&&field| self.names[field].as_str() == name).or_else(|| self.positions.get(name)) {
                Some(&field) => field,
                None if self.names.len() == MOST_FIELDS => return Err(misfit()),
                None => {
                    self.names.push(name.into());
                    self.slots.push(Slot::default());
                    *self.positions.entry(name.into()).or_insert(self.names.len() - 1)
                }
            };
        self.open.push(field);
        Ok(field)
    }
}
