//! Finds the bytes that give text its structure, 64 at a time, as the bits of a word.

use wide::u8x16;

pub struct Block([u8x16; 4]);

impl Block {
    #[inline(always)]
    pub fn marks(&self, byte: u8) -> u64 {
        let part = |at: usize| u64::from(self.0[at].simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * at);
        part(0) | part(1) | part(2) | part(3)
    }
}

/// Each block and its offset. The last is padded with zeros.
#[inline(always)]
pub fn blocks(text: &str) -> impl Iterator<Item = (usize, Block)> {
    (0..text.len()).step_by(64).map(|start| {
        let rest = &text.as_bytes()[start..];
        let bytes: [u8; 64] =
            rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
        (start, Block(std::array::from_fn(|at| u8x16::new(bytes.as_chunks().0[at]))))
    })
}

/// Follows marks that turn something on and off by turns, such as quotes.
#[derive(Default)]
pub struct Toggle(u64);

impl Toggle {
    /// The bytes from each mark that turns it on, up to the one that turns it off.
    #[inline(always)]
    pub fn is_on(&mut self, marks: u64) -> u64 {
        if marks == 0 {
            return self.0;
        }
        let on = [1, 2, 4, 8, 16, 32].iter().fold(marks, |on, shift| on ^ on << shift) ^ self.0;
        self.0 = (on as i64 >> 63) as u64;
        on
    }
}

/// Moves marks to the byte after them, across blocks.
#[derive(Default)]
pub struct After(u64);

impl After {
    #[inline(always)]
    pub fn of(&mut self, marks: u64) -> u64 {
        marks << 1 | std::mem::replace(&mut self.0, marks >> 63)
    }
}
