//! Sort keys as small integers.

use datafusion::arrow::array::{Array as _, Int64Array};
use pqfold_eval::column::{Array, Batch, Column, Numbering};
use pqfold_eval::{Key, Result, threads};

/// Integers in the order of the values, in which NaN is the least number.
pub fn as_integers(array: &Array) -> Option<Int64Array> {
    match array {
        Array::Int(wholes) | Array::Ticks(_, wholes) => Some(wholes.clone()),
        Array::Float(floats) => Some(floats.unary(Key::ordered_bits)),
        _ => None,
    }
}

/// A key as integers from 0 to `greatest`.
pub struct Ranks {
    of: RanksOf,
    greatest: u64,
    descending: bool,
}

enum RanksOf {
    /// Null is 0, and the least value 1.
    Integers {
        values: Int64Array,
        least: i64,
        common_zeros: u32,
    },
    Listed(Vec<u32>),
}

impl Ranks {
    pub fn new(column: &Column, descending: bool) -> Result<Self> {
        if let Some(values) = column.plain().and_then(as_integers) {
            let widen =
                |(least, most, ones): (i64, i64, i64), value: i64| (least.min(value), most.max(value), ones | value);
            let (least, most, ones) = match values.null_count() {
                0 => values.values().iter().copied().fold((i64::MAX, i64::MIN, 0), widen),
                _ => values.iter().flatten().fold((i64::MAX, i64::MIN, 0), widen),
            };
            // Whole days and seconds end in many zero bits.
            let common_zeros = ones.trailing_zeros() % 64;
            if let Some(greatest) = (most.abs_diff(least) >> common_zeros).checked_add(1) {
                return Ok(Self { of: RanksOf::Integers { values, least, common_zeros }, greatest, descending });
            }
        }
        let mut numbered = Numbering::new(1);
        let (mut ranks, mut distinct, mut keys) = (Vec::with_capacity(column.len()), Vec::new(), Vec::new());
        for batch in Batch::from(column.clone()).split() {
            let added = numbered.add(&batch)?;
            for &row in added.first_rows.values() {
                let mut key = Key::default();
                batch.columns[0].push_key(row as usize, &mut key)?;
                let mut start = [0; 16];
                start.iter_mut().zip(key.as_bytes()).for_each(|(place, &byte)| *place = byte);
                distinct.push((u128::from_be_bytes(start), keys.len()));
                keys.push(key);
            }
            ranks.extend(added.numbers);
        }
        sort_on_threads(&mut distinct, threads::count());
        let mut rank_of_number = vec![0; distinct.len()];
        distinct.chunk_by_mut(|a, b| a.0 == b.0).for_each(|alike| alike.sort_unstable_by_key(|&(_, at)| &keys[at]));
        distinct.iter().zip(0..).for_each(|(&(_, number), rank)| rank_of_number[number] = rank);
        ranks.iter_mut().for_each(|rank| *rank = rank_of_number[*rank as usize]);
        Ok(Self { of: RanksOf::Listed(ranks), greatest: distinct.len().saturating_sub(1) as u64, descending })
    }

    pub fn bits(&self) -> u32 {
        u64::BITS - self.greatest.leading_zeros()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> u64 {
        let rank = match &self.of {
            RanksOf::Integers { values, .. } if values.is_null(row) => 0,
            RanksOf::Integers { values, least, common_zeros } => {
                (values.value(row).abs_diff(*least) >> common_zeros) + 1
            }
            RanksOf::Listed(ranks) => ranks[row].into(),
        };
        if self.descending { self.greatest - rank } else { rank }
    }
}

fn sort_on_threads<T: Ord + Send>(items: &mut [T], threads: usize) {
    if threads < 2 || items.len() < 1 << 16 {
        return items.sort_unstable();
    }
    let (lower, _, upper) = items.select_nth_unstable(items.len() / threads * (threads / 2));
    std::thread::scope(|scope| {
        scope.spawn(|| sort_on_threads(lower, threads / 2));
        sort_on_threads(upper, threads - threads / 2);
    });
}
