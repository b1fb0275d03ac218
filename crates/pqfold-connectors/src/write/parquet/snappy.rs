//! Snappy for the pages of one column chunk. Its search for matches is the slowest part of writing Parquet, so that is
//! left out where the matches are known beforehand, or are too few to pay.

use super::runs::push_varint;

pub struct Snappy {
    encoder: snap::raw::Encoder,
    room: Vec<u8>,
    /// Whether a long page of numbers shrank by less than a fifth.
    is_in_vain: bool,
}

impl Snappy {
    pub fn new() -> Self {
        Self { encoder: snap::raw::Encoder::new(), room: Vec::new(), is_in_vain: false }
    }

    /// `page` ends in that many `numbers` of 8 bytes.
    pub fn compress(&mut self, page: &[u8], numbers: usize) -> Result<Vec<u8>, snap::Error> {
        let mut out = Vec::new();
        push_varint(page.len(), &mut out);
        if compress_numbers(page, numbers, &mut out) {
            return Ok(out);
        }
        if self.is_in_vain && numbers > 0 {
            push_literal(page, &mut out);
            return Ok(out);
        }
        self.room.resize(self.room.len().max(snap::raw::max_compress_len(page.len())), 0);
        let length = self.encoder.compress(page, &mut self.room)?;
        self.is_in_vain = numbers > 1000 && length > page.len() / 5 * 4;
        Ok(self.room[..length].to_vec())
    }
}

/// Gives false, and adds nothing, unless only a few of the numbers' bytes vary.
fn compress_numbers(page: &[u8], count: usize, out: &mut Vec<u8>) -> bool {
    const MOST_VARYING: usize = 4;
    let (before, numbers) = page.split_at(page.len() - 8 * count);
    let Some((first, rest)) = numbers.as_chunks::<8>().0.split_first() else { return false };
    let varying = rest.iter().fold(0, |bits, &number| bits | u64::from_le_bytes(number) ^ u64::from_le_bytes(*first));
    let low = varying.trailing_zeros() as usize / 8;
    let width = (8 - varying.leading_zeros() as usize / 8).saturating_sub(low);
    let Some((_, middle)) = rest.split_last().filter(|_| (1..=MOST_VARYING).contains(&width)) else { return false };
    push_literal(&page[..before.len() + 8 + low], out);
    // Each number's varying bytes as a literal, and then a copy from 8 bytes back, up to the next number's.
    let tags = ((width as u64 - 1) << 2) | (8 << 8 | (8 - width as u64 - 4) << 2 | 1) << (8 * (width + 1));
    let (start, step, mask) = (out.len(), width + 3, (1 << (8 * width)) - 1);
    out.resize(start + middle.len() * step + 8, 0);
    for (at, &number) in middle.iter().enumerate() {
        let encoded = tags | (u64::from_le_bytes(number) >> (8 * low) & mask) << 8;
        out[start + at * step..][..8].copy_from_slice(&encoded.to_le_bytes());
    }
    out.truncate(out.len() - 8);
    push_literal(&page[page.len() - 8 + low..], out);
    true
}

fn push_literal(bytes: &[u8], out: &mut Vec<u8>) {
    const LENGTH_IN_FOUR_BYTES: u8 = 63 << 2;
    match bytes.len() as u32 - 1 {
        short @ ..60 => out.push((short as u8) << 2),
        long => out.extend([LENGTH_IN_FOUR_BYTES].into_iter().chain(long.to_le_bytes())),
    }
    out.extend_from_slice(bytes);
}
