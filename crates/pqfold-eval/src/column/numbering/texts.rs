//! A map from texts. A short one is hashed and compared as the two words of its view.

use std::hash::{BuildHasher, Hasher};

use arrow_array::StringViewArray;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::ABSENT;
use crate::column::INLINE_BYTES;
use crate::column::texts::view;

#[derive(Default)]
pub struct Texts {
    state: RandomState,
    short: HashTable<([u64; 2], u32)>,
    /// Where in `bytes` each starts, its length and its number.
    long: HashTable<(usize, u32, u32)>,
    bytes: Vec<u8>,
}

#[inline]
fn words(view: u128) -> [u64; 2] {
    [view as u64, (view >> 64) as u64]
}

#[inline]
fn hash_short(state: &RandomState, [low, high]: [u64; 2]) -> u64 {
    state.hash_one(u128::from(high) << 64 | u128::from(low))
}

#[inline]
fn hash_long(state: &RandomState, text: &[u8]) -> u64 {
    let mut hasher = state.build_hasher();
    hasher.write(text);
    hasher.finish()
}

impl Texts {
    pub fn bytes(&self) -> usize {
        self.short.capacity() * 28 + self.long.capacity() * 20 + self.bytes.len()
    }

    #[inline(always)]
    fn get_short(&self, view: u128) -> u32 {
        let words = words(view);
        self.short.find(hash_short(&self.state, words), |entry| entry.0 == words).map_or(ABSENT, |entry| entry.1)
    }

    #[inline(always)]
    fn get_long(&self, text: &[u8]) -> u32 {
        let is_it = |&(start, len, _): &(usize, u32, u32)| self.bytes[start..][..len as usize] == *text;
        self.long.find(hash_long(&self.state, text), is_it).map_or(ABSENT, |entry| entry.2)
    }

    #[inline]
    pub fn get(&self, text: &str) -> u32 {
        if text.len() > INLINE_BYTES {
            self.get_long(text.as_bytes())
        } else {
            self.get_short(view(text.as_bytes(), 0, 0))
        }
    }

    /// Arbitrary where the array is null.
    pub fn find(&self, texts: &StringViewArray) -> Vec<u32> {
        let views = texts.views();
        let is_long = |view: u128| view as u32 as usize > INLINE_BYTES;
        if self.long.is_empty() {
            return views.iter().map(|&view| self.get_short(view)).collect();
        }
        // A pass for each length, since a mixture would mispredict a branch on every other row.
        let (mut rows, mut shorts, mut longs) = (vec![0; views.len()], 0, views.len());
        for (&view, row) in views.iter().zip(0_u32..) {
            (rows[shorts], rows[longs - 1]) = (row, row);
            (shorts, longs) = (shorts + usize::from(!is_long(view)), longs - usize::from(is_long(view)));
        }
        let mut numbers = vec![ABSENT; views.len()];
        rows[..shorts].iter().for_each(|&row| numbers[row as usize] = self.get_short(views[row as usize]));
        for &row in rows[shorts..].iter().rev() {
            numbers[row as usize] = self.get_long(texts.value(row as usize).as_bytes());
        }
        numbers
    }

    /// The text's number, which is `next` if it had none.
    #[inline]
    pub fn get_or_insert(&mut self, text: &str, next: u32) -> u32 {
        let (known, text) = (self.get(text), text.as_bytes());
        let Self { state, short, long, bytes } = self;
        if known != ABSENT {
            return known;
        } else if text.len() > INLINE_BYTES {
            let entry = (bytes.len(), text.len() as u32, next);
            bytes.extend_from_slice(text);
            long.insert_unique(hash_long(state, text), entry, |&(start, len, _)| {
                hash_long(state, &bytes[start..][..len as usize])
            });
        } else {
            let words = words(view(text, 0, 0));
            short.insert_unique(hash_short(state, words), (words, next), |entry| hash_short(state, entry.0));
        }
        next
    }
}
