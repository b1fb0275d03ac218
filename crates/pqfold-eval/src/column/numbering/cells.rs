//! Numbers the distinct cells of one column, whatever their kinds.

use std::hash::BuildHasher;

use arrow_array::Array as _;
use foldhash::HashMap;
use pqfold_culture::TICKS_PER_DAY;

use super::ABSENT;
use super::texts::Texts;
use super::wholes::Wholes;
use crate::column::{Array, Column};
use crate::{Key, Kind, Number, Result, Text, Value};

/// The sorts of value that 64 bits tell apart.
#[derive(Clone, Copy, Hash)]
enum Class {
    Null,
    Logical,
    Whole,
    /// By a double's bits.
    Fraction,
    Date,
    Time,
    DateTime,
    Duration,
}

/// The one form of all the values that are equal.
#[derive(Hash)]
enum Canonical {
    Bits(Class, i64),
    Text(Text),
    Other(Box<Key>),
}

#[derive(Default)]
pub struct Cells {
    pub count: u32,
    /// By class.
    bits: [Wholes; 8],
    texts: Texts,
    others: HashMap<Box<Key>, u32>,
}

#[inline]
fn of_ticks(kind: Kind, ticks: i64) -> (Class, i64) {
    match kind {
        Kind::Date => (Class::Date, ticks / TICKS_PER_DAY),
        Kind::Time => (Class::Time, ticks),
        Kind::DateTime => (Class::DateTime, ticks),
        _ => (Class::Duration, ticks),
    }
}

/// `None` beyond 64 bits, where a decimal can equal it.
#[inline]
fn of_double(float: f64) -> Option<(Class, i64)> {
    match Number::Float(float).to_i64() {
        Some(whole) => Some((Class::Whole, whole)),
        None if float.is_nan() => Some((Class::Fraction, 0)),
        None => (float.abs() < i64::MAX as f64).then(|| (Class::Fraction, float.to_bits() as i64)),
    }
}

impl Canonical {
    #[inline(always)]
    fn of(column: &Column, row: usize) -> Result<Self> {
        let (class, bits) = match column.array() {
            Array::Int(wholes) if wholes.is_valid(row) => (Class::Whole, wholes.value(row)),
            Array::Ticks(kind, ticks) if ticks.is_valid(row) => of_ticks(*kind, ticks.value(row)),
            _ => return Self::of_value(&column.get(row).into_value()?),
        };
        Ok(Self::Bits(class, bits))
    }

    fn of_value(value: &Value) -> Result<Self> {
        let bits = match value.plain() {
            Value::Text(text) => return Ok(Self::Text(text.clone())),
            Value::Null => Some((Class::Null, 0)),
            Value::Logical(logical) => Some((Class::Logical, (*logical).into())),
            Value::Number(Number::Int(whole)) => Some((Class::Whole, *whole)),
            Value::Number(Number::Decimal(decimal)) if decimal.scale == 0 => None,
            Value::Number(number) => of_double(number.to_f64()),
            other => other.ticks().map(|ticks| of_ticks(other.kind(), ticks)),
        };
        bits.map_or_else(|| Ok(Self::Other(Key::of(value)?.into())), |(class, bits)| Ok(Self::Bits(class, bits)))
    }
}

impl Cells {
    pub fn bytes(&self) -> usize {
        self.bits.iter().map(Wholes::bytes).sum::<usize>() + self.texts.bytes() + self.others.len() * 80
    }

    pub fn find(&self, column: &Column) -> Result<Vec<u32>> {
        let one = |row: usize| -> Result<u32> {
            Ok(match Canonical::of(column, row)? {
                Canonical::Bits(class, bits) => self.bits[class as usize].get(bits),
                Canonical::Text(text) => self.texts.get(&text),
                Canonical::Other(key) => self.others.get(&key).copied().unwrap_or(ABSENT),
            })
        };
        let mut numbers = match (column.array(), column.array().as_arrow().len()) {
            (Array::Int(wholes), _) => self.bits[Class::Whole as usize].find(wholes.values().iter().copied()),
            (Array::Ticks(Kind::Date, ticks), _) => {
                self.bits[Class::Date as usize].find(ticks.values().iter().map(|&ticks| of_ticks(Kind::Date, ticks).1))
            }
            (Array::Ticks(kind, ticks), _) => {
                self.bits[of_ticks(*kind, 0).0 as usize].find(ticks.values().iter().copied())
            }
            (Array::Float(floats), _) if floats.values().iter().all(|float| float.abs() < i64::MAX as f64) => {
                let number =
                    |&float| of_double(float).map_or(ABSENT, |(class, bits)| self.bits[class as usize].get(bits));
                floats.values().iter().map(number).collect()
            }
            (Array::Text(texts), _) => self.texts.find(texts),
            (_, rows) => return (0..rows).map(one).collect(),
        };
        let null = self.bits[Class::Null as usize].get(0);
        column.gaps().into_iter().for_each(|row| numbers[row as usize] = null);
        for &(row, _) in column.others() {
            numbers[row as usize] = one(row as usize)?;
        }
        Ok(numbers)
    }

    pub fn add(&mut self, column: &Column) -> Result<Vec<u32>> {
        let mut numbers = self.find(column)?;
        if !numbers.contains(&ABSENT) {
            return Ok(numbers);
        }
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
            *number = match column.text(row) {
                Some(text) => self.texts.get_or_insert(text, self.count),
                None => match Canonical::of(column, row)? {
                    Canonical::Bits(class, bits) => self.bits[class as usize].get_or_insert(bits, self.count),
                    Canonical::Text(text) => self.texts.get_or_insert(&text, self.count),
                    Canonical::Other(key) => *self.others.entry(key).or_insert(self.count),
                },
            };
            self.count += u32::from(*number == self.count);
        }
        Ok(numbers)
    }
}

pub fn mix_into(hashes: &mut [u64], column: &Column) -> Result<()> {
    let state = foldhash::quality::FixedState::default();
    for (row, hash) in hashes.iter_mut().enumerate() {
        *hash = match column.text(row) {
            Some(text) => state.hash_one((*hash, text)),
            None => match Canonical::of(column, row)? {
                Canonical::Text(text) => state.hash_one((*hash, text.as_str())),
                other => state.hash_one((*hash, other)),
            },
        };
    }
    Ok(())
}
