//! The values of an array as Parquet stores them: plain, and as statistics.

use datafusion::arrow::array::{
    Array as _, ArrayRef, AsArray, BinaryViewArray, BooleanArray, Decimal128Array, Int64Array, StringViewArray,
};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{cast, filter};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type};
use datafusion::arrow::error::ArrowError;
use datafusion::parquet::basic::Type as Physical;
use datafusion::parquet::data_type::ByteArray;
use datafusion::parquet::file::statistics::Statistics;
use datafusion::parquet::schema::types::ColumnDescriptor;
use pqfold_eval::column::{Array, Column, INLINE_BYTES};

/// They have no nulls.
#[derive(Clone)]
pub enum Cells {
    Logical(BooleanBuffer),
    /// Integers, short decimals, or the bits of doubles.
    Words(Int64Array),
    Wide(Decimal128Array),
    Text(StringViewArray),
    Binary(BinaryViewArray),
}

impl Cells {
    pub fn of(array: &ArrayRef) -> Result<Self, ArrowError> {
        use DataType::*;
        let array = match array.nulls().filter(|valid| valid.null_count() > 0) {
            Some(valid) => filter(array, &BooleanArray::from(valid.inner().clone()))?,
            None => array.clone(),
        };
        Ok(match array.data_type() {
            Boolean => Self::Logical(array.as_boolean().values().clone()),
            Utf8 | LargeUtf8 | Utf8View => Self::Text(cast(&array, &Utf8View)?.as_string_view().clone()),
            Binary | LargeBinary | BinaryView => Self::Binary(cast(&array, &BinaryView)?.as_binary_view().clone()),
            Float32 | Float64 => {
                let bits = cast(&array, &Float64)?.as_primitive::<Float64Type>().values().inner().clone();
                Self::Words(Int64Array::new(bits.into(), None))
            }
            Decimal128(..) => match array.as_primitive::<Decimal128Type>() {
                units if units.values().iter().all(|&units| i64::try_from(units).is_ok()) => {
                    Self::Words(units.unary(|units| units as i64))
                }
                units => Self::Wide(units.clone()),
            },
            _ => Self::Words(cast(&array, &Int64)?.as_primitive().clone()),
        })
    }

    /// As keys that are equal only if their bytes are.
    pub fn as_keys(&self) -> Option<Column> {
        match self {
            Self::Words(words) => Some(Array::Int(words.clone()).into()),
            Self::Text(texts) => Some(Array::Text(texts.clone()).into()),
            _ => None,
        }
    }

    pub fn of_keys(keys: &Column) -> Option<Self> {
        match keys.array() {
            Array::Int(words) => Some(Self::Words(words.clone())),
            Array::Text(texts) => Some(Self::Text(texts.clone())),
            _ => None,
        }
    }

    pub fn eight_byte_numbers(&self, column: &ColumnDescriptor) -> usize {
        match (self, column.physical_type()) {
            (Self::Words(words), Physical::INT64 | Physical::DOUBLE) => words.len(),
            _ => 0,
        }
    }

    /// Logical values must be the only ones of their page.
    pub fn push_plain(&self, column: &ColumnDescriptor, out: &mut Vec<u8>) {
        let push_units =
            |units: i128, out: &mut Vec<u8>| out.extend_from_slice(&fixed(units)[16 - column.type_length() as usize..]);
        match (self, column.physical_type()) {
            (Self::Logical(bits), _) => out.extend_from_slice(&bits.sliced()[..bits.len().div_ceil(8)]),
            (Self::Words(words), Physical::INT32) => {
                out.extend(words.values().iter().flat_map(|&word| (word as i32).to_le_bytes()))
            }
            (Self::Words(words), Physical::FLOAT) => {
                out.extend(doubles(words).flat_map(|double| (double as f32).to_le_bytes()))
            }
            (Self::Words(words), Physical::FIXED_LEN_BYTE_ARRAY) => {
                words.values().iter().for_each(|&units| push_units(units.into(), out))
            }
            (Self::Words(words), _) => out.extend(words.values().iter().flat_map(|word| word.to_le_bytes())),
            (Self::Wide(units), _) => units.values().iter().for_each(|&units| push_units(units, out)),
            (Self::Text(texts), _) => push_bytes(&texts.clone().to_binary_view(), out),
            (Self::Binary(binaries), _) => push_bytes(binaries, out),
        }
    }
}

fn fixed(units: i128) -> [u8; 16] {
    units.to_be_bytes()
}

fn doubles(words: &Int64Array) -> impl Iterator<Item = f64> {
    words.values().iter().map(|&bits| f64::from_bits(bits as u64))
}

/// A short value's view is its length and then its bytes, which is also its plain form.
fn push_bytes(values: &BinaryViewArray, out: &mut Vec<u8>) {
    for (row, view) in values.views().iter().enumerate() {
        let (start, length) = (out.len(), *view as u32 as usize);
        out.extend_from_slice(&view.to_le_bytes());
        if length > INLINE_BYTES {
            out.truncate(start + 4);
            out.extend_from_slice(values.value(row));
        } else {
            out.truncate(start + 4 + length);
        }
    }
}

/// `all` has every distinct value. Binaries get no bounds, nor do texts if one would be long.
pub fn statistics(all: &[Cells], column: &ColumnDescriptor, nulls: u64) -> Statistics {
    const LONGEST_BOUND: usize = 64;
    fn bounds<T: Copy + PartialOrd>(values: impl Iterator<Item = T>) -> Option<(T, T)> {
        values.fold(None, |bounds, value| {
            let (least, most) = bounds.unwrap_or((value, value));
            Some((if value < least { value } else { least }, if value > most { value } else { most }))
        })
    }
    let words = || all.iter().filter_map(|cells| if let Cells::Words(words) = cells { Some(words) } else { None });
    let integers = || bounds(words().flat_map(|words| words.values().iter().copied()));
    // Parquet wants a zero bound to cover both zeros.
    let floats = || {
        bounds(words().flat_map(doubles).filter(|double| !double.is_nan()))
            .map(|(least, most)| (-(0.0 - least), most + 0.0))
    };
    macro_rules! made {
        ($make:ident, $bounds:expr, $convert:expr) => {{
            let (least, most) = $bounds.map(|(least, most)| ($convert(least), $convert(most))).unzip();
            Statistics::$make(least, most, None, Some(nulls), false)
        }};
    }
    match column.physical_type() {
        Physical::BOOLEAN => {
            let bits = all.iter().filter_map(|cells| if let Cells::Logical(bits) = cells { Some(bits) } else { None });
            made!(boolean, bounds(bits.flatten()), |bit| bit)
        }
        Physical::INT32 => made!(int32, integers(), |word| word as i32),
        Physical::INT64 | Physical::INT96 => made!(int64, integers(), |word| word),
        Physical::FLOAT => made!(float, floats(), |double| double as f32),
        Physical::DOUBLE => made!(double, floats(), |double| double),
        Physical::FIXED_LEN_BYTE_ARRAY => {
            let wide =
                all.iter().filter_map(|cells| if let Cells::Wide(units) = cells { Some(units.values()) } else { None });
            let short = integers().into_iter().flat_map(|(least, most)| [least, most].map(i128::from));
            let bytes = |units| ByteArray::from(fixed(units)[16 - column.type_length() as usize..].to_vec()).into();
            made!(fixed_len_byte_array, bounds(wide.flatten().copied().chain(short)), bytes)
        }
        Physical::BYTE_ARRAY => {
            let texts = all.iter().filter_map(|cells| if let Cells::Text(texts) = cells { Some(texts) } else { None });
            let texts = bounds(texts.flat_map(text_bounds))
                .filter(|(least, most)| least.len().max(most.len()) <= LONGEST_BOUND);
            made!(byte_array, texts, ByteArray::from)
        }
    }
}

/// The least and the greatest. A view holds the first bytes, which settle most comparisons.
fn text_bounds(texts: &StringViewArray) -> impl Iterator<Item = &str> {
    let (views, are_short) = (texts.views(), texts.data_buffers().is_empty());
    let (known, length) = if are_short { (u128::MAX, 0xFF) } else { (u128::MAX << 96, 0) };
    let start = |row: usize| (views[row] >> 32).swap_bytes() & known | views[row] & length;
    let (mut least, mut most) = (0, 0);
    let mut starts = if texts.is_empty() { (0, 0) } else { (start(0), start(0)) };
    for row in 1..texts.len() {
        let start = start(row);
        if start < starts.0 || start == starts.0 && !are_short && texts.value(row) < texts.value(least) {
            (least, starts.0) = (row, start);
        } else if start > starts.1 || start == starts.1 && !are_short && texts.value(row) > texts.value(most) {
            (most, starts.1) = (row, start);
        }
    }
    [least, most].into_iter().filter(|&row| row < texts.len()).map(|row| texts.value(row))
}
