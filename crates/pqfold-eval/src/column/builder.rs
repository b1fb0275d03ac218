//! Builds a column from cells whose kinds are not known in advance.

use arrow_array::{Array as _, BooleanArray};
use arrow_array::{Decimal128Array, Float64Array, Int64Array};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;

use super::texts::TextsBuilder;
use super::{Array, Batch, Column, Nested, Nesting, span};
use crate::{Error, Kind, Lazy, Number, Result, Value};

pub struct ColumnBuilder {
    storage: Storage,
    /// Reaches only as far as the last null.
    valid: BooleanBufferBuilder,
    others: Vec<(u32, Lazy)>,
    len: usize,
    capacity: usize,
}

enum Storage {
    Undecided,
    Logical(Vec<bool>),
    Int(Vec<i64>),
    Float(Vec<f64>),
    Decimal(Vec<i128>, DataType),
    Text(TextsBuilder),
    Ticks(Kind, Vec<i64>),
    Lists(Vec<i64>, Box<ColumnBuilder>),
}

/// Whether no script could tell the number from the double that equals it.
#[inline]
pub fn is_short(whole: i64) -> bool {
    whole.unsigned_abs() < Number::SAFE_DIGITS as u64
}

impl ColumnBuilder {
    pub fn new(capacity: usize) -> Self {
        Self { storage: Storage::Undecided, valid: BooleanBufferBuilder::new(0), others: Vec::new(), len: 0, capacity }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Makes room for this many cells in all.
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = capacity;
        let more = capacity.saturating_sub(self.len);
        match &mut self.storage {
            Storage::Undecided => {}
            Storage::Logical(cells) => cells.reserve(more),
            Storage::Int(cells) | Storage::Ticks(_, cells) | Storage::Lists(cells, _) => cells.reserve(more),
            Storage::Float(cells) => cells.reserve(more),
            Storage::Decimal(cells, _) => cells.reserve(more),
            Storage::Text(cells) => cells.reserve(more),
        }
    }

    /// About how much memory the cells take.
    pub fn bytes(&self) -> usize {
        self.others.len() * super::OTHER_BYTES
            + match &self.storage {
                Storage::Undecided | Storage::Logical(_) => self.len,
                Storage::Int(_) | Storage::Ticks(..) | Storage::Float(_) => self.len * 8,
                Storage::Decimal(..) => self.len * 16,
                Storage::Text(texts) => self.len * 16 + texts.long_bytes(),
                Storage::Lists(_, items) => self.len * 8 + items.bytes(),
            }
    }

    #[inline]
    pub fn push(&mut self, cell: Result<Value>) {
        match cell {
            Ok(value) => self.push_value(value),
            Err(error) => self.push_error(error),
        }
    }

    #[inline(always)]
    pub fn push_value(&mut self, value: impl Into<Value>) {
        if let Err(value) = self.store(value.into()) {
            self.push_slowly(value);
        }
    }

    #[inline]
    pub fn push_text(&mut self, text: impl AsRef<str>) {
        match &mut self.storage {
            Storage::Text(texts) => {
                texts.push(text.as_ref());
                self.len += 1;
            }
            _ => self.push_slowly(text.as_ref().into()),
        }
    }

    pub fn push_error(&mut self, error: Error) {
        self.push_other(Lazy::error(error));
    }

    pub fn push_nulls(&mut self, count: usize) {
        if count > 0 {
            self.valid.append_n(self.len - self.valid.len(), true);
            self.valid.append_n(count, false);
            self.storage.pad(count);
            self.len += count;
        }
    }

    /// Appends a list of the cells that `fill` appends. Gives false, and calls nothing, if this column cannot take one.
    #[inline]
    pub fn push_list(&mut self, fill: impl FnOnce(&mut ColumnBuilder)) -> bool {
        // One more text's parts still leave the positions within a span's 32 bits.
        const MOST_ITEMS: usize = 1 << 28;
        if let Storage::Undecided = self.storage {
            self.decide(Storage::Lists(Vec::new(), Box::new(Self::new(2 * self.capacity))));
        }
        let Storage::Lists(spans, items) = &mut self.storage else { return false };
        let first = items.len;
        if first < MOST_ITEMS {
            fill(items);
            spans.push(span(first, items.len - first));
            self.len += 1;
        }
        first < MOST_ITEMS
    }

    /// Gives the value back unless the storage can take it as it is.
    #[inline(always)]
    fn store(&mut self, value: Value) -> Result<(), Value> {
        match (&mut self.storage, value) {
            (Storage::Int(cells), Value::Number(Number::Int(whole))) => cells.push(whole),
            (Storage::Float(cells), Value::Number(Number::Float(float))) => cells.push(float),
            (Storage::Float(cells), Value::Number(Number::Int(whole))) if is_short(whole) => cells.push(whole as f64),
            (Storage::Text(cells), Value::Text(text)) => cells.push(&text),
            (Storage::Logical(cells), Value::Logical(logical)) => cells.push(logical),
            (Storage::Ticks(Kind::Date, cells), Value::Date(date)) => cells.push(date.ticks()),
            (Storage::Ticks(Kind::Time, cells), Value::Time(time)) => cells.push(time.ticks()),
            (Storage::Ticks(Kind::DateTime, cells), Value::DateTime(datetime)) => cells.push(datetime.ticks()),
            (Storage::Ticks(Kind::Duration, cells), Value::Duration(duration)) => cells.push(duration.ticks()),
            (_, value) => return Err(value),
        }
        self.len += 1;
        Ok(())
    }

    #[inline(never)]
    fn push_slowly(&mut self, value: Value) {
        match (&self.storage, &value) {
            (_, Value::Null) => return self.push_nulls(1),
            (Storage::Undecided, _) => self.decide(Storage::for_value(&value)),
            (_, Value::Number(Number::Float(_))) => self.widen(),
            _ => {}
        }
        if let Err(value) = self.store(value) {
            self.push_other(value.into());
        }
    }

    fn decide(&mut self, storage: Storage) {
        if !matches!(storage, Storage::Undecided) {
            self.storage = storage;
            self.storage.pad(self.len);
            self.reserve(self.capacity);
        }
    }

    /// Turns whole numbers into doubles, if that changes none.
    fn widen(&mut self) {
        // Searching from the end finds a long integer at once in a column that has many.
        if let Storage::Int(wholes) = &self.storage
            && wholes.iter().rev().all(|&whole| is_short(whole))
        {
            self.storage = Storage::Float(wholes.iter().map(|&whole| whole as f64).collect());
            self.reserve(self.capacity);
        }
    }

    fn push_other(&mut self, cell: Lazy) {
        self.others.push((self.len as u32, cell));
        self.push_nulls(1);
    }

    /// Appends every cell of `column`, and keeps none of its buffers.
    pub fn extend(&mut self, column: &Column) {
        match (&self.storage, column.array()) {
            (Storage::Undecided, array) => self.decide(Storage::for_array(array)),
            (_, Array::Float(_)) => self.widen(),
            _ => {}
        }
        match (&mut self.storage, column.array()) {
            (storage, Array::Null(nulls)) => storage.pad(nulls.len()),
            (Storage::Logical(cells), Array::Logical(array)) => cells.extend(array.values()),
            (Storage::Int(cells), Array::Int(array)) => cells.extend_from_slice(array.values()),
            (Storage::Float(cells), Array::Float(array)) => cells.extend_from_slice(array.values()),
            (Storage::Float(cells), Array::Int(array)) if array.values().iter().all(|&whole| is_short(whole)) => {
                cells.extend(array.values().iter().map(|&whole| whole as f64));
            }
            (Storage::Decimal(cells, ty), Array::Decimal(array)) if ty == array.data_type() => {
                cells.extend_from_slice(array.values());
            }
            (Storage::Text(cells), Array::Text(array)) => cells.extend(array),
            (Storage::Ticks(kind, cells), Array::Ticks(other, array)) if kind == other => {
                cells.extend_from_slice(array.values());
            }
            _ => return column.iter().for_each(|cell| self.push(cell.into_value())),
        }
        if let Some(nulls) = column.array().as_arrow().logical_nulls().filter(|nulls| nulls.null_count() > 0) {
            self.valid.append_n(self.len - self.valid.len(), true);
            self.valid.append_buffer(nulls.inner());
        }
        self.others.extend(column.others().iter().map(|(row, cell)| (row + self.len as u32, cell.clone())));
        self.len += column.len();
    }

    pub fn finish(mut self) -> Column {
        let nulls = (!self.valid.is_empty()).then(|| {
            self.valid.append_n(self.len - self.valid.len(), true);
            NullBuffer::new(self.valid.finish())
        });
        let array = match self.storage {
            Storage::Undecided => Array::nulls(self.len),
            Storage::Logical(cells) => Array::Logical(BooleanArray::new(cells[..].into(), nulls)),
            Storage::Int(cells) => Array::Int(Int64Array::new(cells.into(), nulls)),
            Storage::Float(cells) => Array::Float(Float64Array::new(cells.into(), nulls)),
            Storage::Decimal(cells, ty) => Array::Decimal(Decimal128Array::new(cells.into(), nulls).with_data_type(ty)),
            Storage::Text(cells) => Array::Text(cells.finish(nulls)),
            Storage::Ticks(kind, cells) => Array::Ticks(kind, Int64Array::new(cells.into(), nulls)),
            Storage::Lists(spans, items) => {
                let items = Batch::from(items.finish());
                Array::Nested(Nested::new(Nesting::Lists, items, Int64Array::new(spans.into(), nulls)))
            }
        };
        Column::new(array, self.others)
    }
}

impl Storage {
    fn for_value(value: &Value) -> Self {
        match value {
            Value::Logical(_) => Self::Logical(Vec::new()),
            Value::Number(Number::Int(_)) => Self::Int(Vec::new()),
            Value::Number(Number::Float(_)) => Self::Float(Vec::new()),
            Value::Text(_) => Self::Text(TextsBuilder::default()),
            _ if value.ticks().is_some() => Self::Ticks(value.kind(), Vec::new()),
            _ => Self::Undecided,
        }
    }

    fn for_array(array: &Array) -> Self {
        match array {
            Array::Null(_) | Array::Nested(_) => Self::Undecided,
            Array::Logical(_) => Self::Logical(Vec::new()),
            Array::Int(_) => Self::Int(Vec::new()),
            Array::Float(_) => Self::Float(Vec::new()),
            Array::Decimal(array) => Self::Decimal(Vec::new(), array.data_type().clone()),
            Array::Text(_) => Self::Text(TextsBuilder::default()),
            Array::Ticks(kind, _) => Self::Ticks(*kind, Vec::new()),
        }
    }

    /// Appends cells that will be null.
    #[inline]
    fn pad(&mut self, count: usize) {
        fn pad<T: Clone + Default>(cells: &mut Vec<T>, count: usize) {
            cells.resize(cells.len() + count, T::default());
        }
        match self {
            Self::Undecided => {}
            Self::Logical(cells) => pad(cells, count),
            Self::Int(cells) | Self::Ticks(_, cells) | Self::Lists(cells, _) => pad(cells, count),
            Self::Float(cells) => pad(cells, count),
            Self::Decimal(cells, _) => pad(cells, count),
            Self::Text(cells) => cells.push_empty(count),
        }
    }
}
