//! The stable order of rows in memory. The keys' ranks, laid end to end, are one long number. Its first bits are
//! packed with the row's position into a word, and a radix sort orders those. Only ties go on to the next bits.

use std::ops::Range;

use datafusion::arrow::array::UInt32Array;
use parking_lot::Mutex;
use pqfold_eval::column::Batch;
use pqfold_eval::limits::deep;
use pqfold_eval::table::SortKey;
use pqfold_eval::{Result, threads};

use super::ranks::Ranks;

/// What finding the order takes, beside the rows.
pub const BYTES_PER_ROW: usize = 20;

const DIGIT_BITS: u32 = 11;

/// Every key must have an order.
pub fn order(rows: &Batch, keys: &[SortKey]) -> Result<UInt32Array> {
    const FEW_ROWS: usize = 1 << 14;
    let ranks = keys.iter().map(|key| Ranks::new(&rows.columns[key.column], key.descending)).collect::<Result<_>>()?;
    let keys = Keys { ranks, position_bits: (rows.rows | 1).ilog2() + 1 };
    if rows.rows >= FEW_ROWS {
        return Ok(keys.order_on_threads(rows.rows).into());
    }
    let mut words: Vec<u64> = (0..rows.rows as u64).collect();
    keys.pack(&mut words, 0);
    keys.sort(&mut words, 0, &mut Vec::new());
    Ok(UInt32Array::from_iter_values(words.iter().map(|&word| keys.position(word))))
}

struct Keys {
    ranks: Vec<Ranks>,
    position_bits: u32,
}

impl Keys {
    #[inline(always)]
    fn position(&self, word: u64) -> u32 {
        (word & ((1 << self.position_bits) - 1)) as u32
    }

    /// Above each word's position, puts that row's bits from `start` on.
    fn pack(&self, words: &mut [u64], start: u32) {
        let (end, mut key_end) = (start + u64::BITS - self.position_bits, 0);
        words.iter_mut().for_each(|word| *word = self.position(*word).into());
        for key in &self.ranks {
            let from = start.max(key_end);
            key_end += key.bits();
            let to = end.min(key_end);
            if from < to {
                let (mask, dropped, shift) = ((1 << (to - from)) - 1, key_end - to, u64::BITS - (to - start));
                for word in &mut *words {
                    *word |= (key.get(self.position(*word) as usize) >> dropped & mask) << shift;
                }
            }
        }
    }

    /// `words` hold the bits from `start` on.
    fn sort(&self, words: &mut [u64], start: u32, spare: &mut Vec<u64>) {
        radix_sort(words, spare);
        let next = start + u64::BITS - self.position_bits;
        if next < self.ranks.iter().map(Ranks::bits).sum() {
            for ties in words.chunk_by_mut(|a, b| (a ^ b) >> self.position_bits == 0).filter(|ties| ties.len() > 1) {
                self.pack(ties, next);
                deep(|| self.sort(ties, next, spare));
            }
        }
    }

    /// Packs the words of those rows a few at a time, so that they need no memory.
    fn each_word(&self, rows: Range<usize>, mut visit: impl FnMut(usize, u64)) {
        const AT_A_TIME: usize = 2048;
        let mut words = Vec::new();
        for start in rows.clone().step_by(AT_A_TIME) {
            words.clear();
            words.extend(start as u64..rows.end.min(start + AT_A_TIME) as u64);
            self.pack(&mut words, 0);
            words.iter().for_each(|&word| visit((word >> (u64::BITS - DIGIT_BITS)) as usize, word));
        }
    }

    /// Threads deal the rows out by their first digit, and then take turns at the piles.
    fn order_on_threads(&self, rows: usize) -> Vec<u32> {
        let shares =
            || (0..threads::count()).map(|at| rows * at / threads::count()..rows * (at + 1) / threads::count());
        let counts = at_once(shares(), |share| {
            let mut counts = vec![0; 1 << DIGIT_BITS];
            self.each_word(share, |digit, _| counts[digit] += 1);
            counts
        });
        let (mut words, mut order) = (vec![0; rows], vec![0; rows]);
        let (mut rest, mut places) = (&mut words[..], Vec::from_iter(counts.iter().map(|_| Vec::new())));
        for digit in 0..1 << DIGIT_BITS {
            for (places, counts) in places.iter_mut().zip(&counts) {
                places.push(rest.split_off_mut(..counts[digit]).unwrap_or_default().iter_mut());
            }
        }
        at_once(shares().zip(places), |(share, mut places)| {
            self.each_word(share, |digit, word| places[digit].next().into_iter().for_each(|place| *place = word));
        });
        let mut rest = (&mut words[..], &mut order[..]);
        let piles = Mutex::new((0..1 << DIGIT_BITS).filter_map(|digit| {
            let size = counts.iter().map(|counts| counts[digit]).sum();
            rest.0.split_off_mut(..size).zip(rest.1.split_off_mut(..size))
        }));
        at_once(shares(), |_| {
            let mut spare = Vec::new();
            for (words, order) in std::iter::from_fn(|| piles.lock().next()) {
                self.sort(words, 0, &mut spare);
                order.iter_mut().zip(words).for_each(|(row, word)| *row = self.position(*word));
            }
        });
        order
    }
}

/// A thread for each task.
fn at_once<T: Send, R: Send>(tasks: impl Iterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = tasks.map(|task| scope.spawn(|| work(task))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// By the highest bits that differ, and then each pile in turn.
fn radix_sort(words: &mut [u64], spare: &mut Vec<u64>) {
    const FEW: usize = 48;
    if words.len() <= FEW || words.is_sorted() {
        return words.sort_unstable();
    }
    let (least, most) = words.iter().fold((u64::MAX, 0), |(least, most), &word| (least.min(word), most.max(word)));
    let bits = (words.len().ilog2() - 2).min(DIGIT_BITS);
    let shift = ((most - least).ilog2() + 1).saturating_sub(bits);
    let (digit, mut ends) = (|word: u64| ((word - least) >> shift) as usize, vec![0_u32; 1 << bits]);
    words.iter().for_each(|&word| ends[digit(word)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    spare.clear();
    spare.extend_from_slice(words);
    for &word in &*spare {
        let end = &mut ends[digit(word)];
        words[*end as usize] = word;
        *end += 1;
    }
    ends.iter().fold(0, |start, &end| {
        radix_sort(&mut words[start..end as usize], spare);
        end as usize
    });
}
