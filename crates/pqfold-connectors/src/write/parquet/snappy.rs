//! Snappy for a page of 8-byte numbers. Where only a few of their bytes vary, the matches are known without a search,
//! which would be the slowest part of writing them.

/// Compresses `page`, which ends in `count` numbers, into `out`. Gives false if too many of their bytes vary.
pub fn compress_numbers(page: &[u8], count: usize, out: &mut Vec<u8>) -> bool {
    const MOST_VARYING: usize = 4;
    let (before, numbers) = page.split_at(page.len() - 8 * count);
    let Some((first, rest)) = numbers.as_chunks::<8>().0.split_first() else { return false };
    let varying = rest.iter().fold(0, |bits, &number| bits | u64::from_le_bytes(number) ^ u64::from_le_bytes(*first));
    let low = varying.trailing_zeros() as usize / 8;
    let width = (8 - varying.leading_zeros() as usize / 8).saturating_sub(low);
    let Some((_, middle)) = rest.split_last().filter(|_| (1..=MOST_VARYING).contains(&width)) else { return false };
    out.clear();
    super::runs::push_varint(page.len(), out);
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

#[cfg(test)]
mod tests {
    #[test]
    fn snappy_reads_it_back() {
        let (mut rng, mut compressed, mut accepted) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
        for _ in 0..2000 {
            let (count, base, varying) = (rng.usize(..9), rng.u64(..), u64::MAX >> rng.u32(..64) << rng.u32(..64));
            let mut page = vec![7; rng.usize(..80)];
            page.extend((0..count).flat_map(|_| (base ^ rng.u64(..) & varying).to_le_bytes()));
            if super::compress_numbers(&page, count, &mut compressed) {
                assert_eq!(snap::raw::Decoder::new().decompress_vec(&compressed).unwrap(), page);
                accepted += 1;
            }
        }
        assert!(accepted > 500, "{accepted}");
    }
}
