//! Values as bytes, for hashing and sorting.

use smallvec::SmallVec;

use crate::limits::{check_bytes, nested};
use crate::{Kind, Lazy, Names, Number, Result, Value, utf16_units};

/// Two keys are equal when their values are, except that NaN equals itself. Keys of values that have an order
/// compare as [`Value::order`] does. Pushing several values makes a compound key.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(SmallVec<[u8; 24]>);

/// Ends a sequence, and sorts before anything that could continue it.
const END: u8 = 0;

impl Key {
    pub fn of(value: &Value) -> Result<Self> {
        let mut key = Self::default();
        key.push(value)?;
        Ok(key)
    }

    /// The compound key of some of a row's cells.
    pub fn of_cells(row: &[Lazy], columns: &[usize]) -> Result<Self> {
        let mut key = Self::default();
        columns.iter().try_for_each(|&column| key.push(&row[column].get()?))?;
        Ok(key)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, value: &Value) -> Result<()> {
        self.push_at(value, 0)
    }

    pub fn push_text(&mut self, text: &str) {
        self.push_kind(Kind::Text);
        if text.bytes().all(|byte| (2..0x7F).contains(&byte)) {
            self.0.extend_from_slice(text.as_bytes());
        } else {
            utf16_units(text).for_each(|unit| self.push_unit(unit));
        }
        self.0.push(END);
    }

    fn push_unit(&mut self, unit: u16) {
        let [high, low] = unit.to_be_bytes();
        match unit {
            0..2 => self.0.extend([1, low]),
            2..0x7F => self.0.push(low),
            _ => self.0.extend([0x7F, high, low]),
        }
    }

    #[inline]
    fn push_kind(&mut self, kind: Kind) {
        self.0.push(kind as u8 + 1);
    }

    #[inline]
    fn push_signed(&mut self, whole: i64) {
        self.0.extend_from_slice(&(whole as u64 ^ 1 << 63).to_be_bytes());
    }

    /// An integer that sorts as the double does, with NaN least.
    #[inline]
    pub fn ordered_bits(float: f64) -> i64 {
        // Adding zero turns -0 into 0.
        let bits = (float + 0.0).to_bits() as i64;
        if float.is_nan() { i64::MIN } else { bits ^ ((bits >> 63) as u64 >> 1) as i64 }
    }

    #[inline(always)]
    pub(crate) fn push_word(&mut self, kind: Kind, word: i64) {
        self.push_kind(kind);
        self.push_signed(word);
    }

    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: &Number) {
        let (float, excess) = number.split();
        self.push_word(Kind::Number, Self::ordered_bits(float));
        self.0.push((excess.signum() + 1) as u8);
        if excess != 0 {
            self.0.extend_from_slice(&excess.to_be_bytes());
        }
    }

    fn push_at(&mut self, value: &Value, depth: usize) -> Result<()> {
        if !matches!(value.plain(), Value::Text(_) | Value::Number(_)) {
            self.push_kind(value.kind());
        }
        match value.plain() {
            Value::Text(text) => self.push_text(text),
            Value::Logical(logical) => self.0.push((*logical).into()),
            Value::Number(number) => self.push_number(number),
            Value::DateTimeZone(zoned) => self.push_signed(zoned.utc_ticks()),
            Value::Function(function) => self.push_signed(function.identity() as i64),
            Value::Type(ty) => self.push_text(&ty.to_string()),
            Value::Record(_) | Value::Table(_) if let Some(identity) = value.navigation_identity() => {
                self.push_at(identity, depth)?
            }
            Value::Binary(_) | Value::List(_) | Value::Record(_) | Value::Table(_) => {
                nested(depth, || self.push_contents(value, depth + 1))?;
                self.0.push(END);
                check_bytes(self.0.len())?;
            }
            other => other.ticks().into_iter().for_each(|ticks| self.push_signed(ticks)),
        }
        Ok(())
    }

    fn push_contents(&mut self, value: &Value, depth: usize) -> Result<()> {
        match value.plain() {
            Value::List(list) => list.values().try_for_each(|item| self.push_at(&item?, depth)),
            Value::Record(record) => {
                let order = self.push_names(record.names());
                order.iter().try_for_each(|&at| self.push_at(&record.cells()[at].get()?, depth))
            }
            Value::Table(table) => {
                let order = self.push_names(table.names());
                table.rows()?.try_for_each(|row| {
                    let row = row?;
                    self.push_kind(Kind::Record);
                    order.iter().try_for_each(|&at| self.push_at(&row[at].get()?, depth))
                })
            }
            other => {
                other.as_binary()?.bytes()?.iter().for_each(|&byte| self.push_unit(byte.into()));
                Ok(())
            }
        }
    }

    /// Field order does not count, so names go in sorted. Returns their positions in that order.
    fn push_names(&mut self, names: &Names) -> Vec<usize> {
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_unstable_by_key(|&at| &names[at]);
        order.iter().for_each(|&at| self.push_text(&names[at]));
        self.0.push(END);
        order
    }
}
