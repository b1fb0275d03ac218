//! Turns columns into arrays that DataFusion can sort with M's result.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BinaryViewArray, BinaryViewBuilder, Int64Array};
use datafusion::arrow::datatypes::DataType;
use pqfold_eval::column::{Array, Batch, Column};
use pqfold_eval::table::Facts;
use pqfold_eval::{Key, Kind, Result, Value, utf16_units};

/// It is chosen before the first batch and must suit them all, so it follows facts and not what a batch holds.
#[derive(Clone, Copy)]
enum Encoding {
    /// Whole numbers, or the ticks of one kind.
    Int,
    /// CESU-8, whose bytes are in the order of UTF-16.
    Text,
    Any,
}

#[derive(Clone)]
pub struct Keys {
    pub columns: Vec<usize>,
    encodings: Vec<Encoding>,
}

impl Keys {
    pub fn new(columns: &[usize], facts: impl IntoIterator<Item = Facts>) -> Self {
        let encoding = |facts: Facts| match facts.kind {
            Some(Kind::Number) if facts.whole => Encoding::Int,
            Some(Kind::Date | Kind::Time | Kind::DateTime | Kind::Duration) => Encoding::Int,
            Some(Kind::Text) => Encoding::Text,
            _ => Encoding::Any,
        };
        Self { columns: columns.to_vec(), encodings: facts.into_iter().map(encoding).collect() }
    }

    pub fn types(&self) -> impl Iterator<Item = DataType> {
        self.encodings
            .iter()
            .map(|encoding| if let Encoding::Int = encoding { DataType::Int64 } else { DataType::BinaryView })
    }

    pub fn encode(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.columns
            .iter()
            .zip(&self.encodings)
            .map(|(&column, encoding)| encoding.encode(&batch.columns[column]))
            .collect()
    }
}

impl Encoding {
    fn encode(self, column: &Column) -> Result<ArrayRef> {
        let plain = column.others().is_empty();
        Ok(match (self, column.array()) {
            (Self::Int, Array::Int(array) | Array::Ticks(_, array)) if plain => Arc::new(array.clone()),
            (Self::Int, _) => {
                let whole = |value: Value| {
                    if value.is_null() { Ok(None) } else { value.ticks().map_or_else(|| value.as_i64(), Ok).map(Some) }
                };
                Arc::new(column.iter().map(|cell| whole(cell.into_value()?)).collect::<Result<Int64Array>>()?)
            }
            (Self::Text, Array::Text(array)) if plain && array.bytes_iter().all(is_basic_plane) => {
                Arc::new(array.clone().to_binary_view())
            }
            (Self::Text, _) => {
                let bytes = |value: Value| {
                    if value.is_null() { Ok(None) } else { value.as_text().map(|text| Some(cesu8(text))) }
                };
                Arc::new(column.iter().map(|cell| bytes(cell.into_value()?)).collect::<Result<BinaryViewArray>>()?)
            }
            (Self::Any, array) => {
                let (mut key, mut keys) = (Key::default(), BinaryViewBuilder::with_capacity(array.as_arrow().len()));
                for row in 0..column.len() {
                    key.clear();
                    column.push_key(row, &mut key)?;
                    keys.append_value(key.as_bytes());
                }
                Arc::new(keys.finish())
            }
        })
    }
}

fn is_basic_plane(text: &[u8]) -> bool {
    text.iter().fold(0, |highest, &byte| highest.max(byte)) < 0xF0
}

fn cesu8(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for unit in utf16_units(text) {
        match char::from_u32(unit.into()) {
            Some(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => bytes.extend([0xED, 0x80 | (unit >> 6) as u8 & 0x3F, 0x80 | unit as u8 & 0x3F]),
        }
    }
    bytes
}
