//! Parquet's mixture of repeated and bit-packed runs, for dictionary numbers and for nulls.

use datafusion::arrow::buffer::BooleanBuffer;

/// A multiple of eight. Fewer repeats than this are packed with their neighbours.
const STRETCH: usize = 32;

pub fn push_varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// The width in a byte, and then the runs. Each number is below `2^bits`, which is at most 65,536.
pub fn push_numbers(mut numbers: &[u32], bits: usize, out: &mut Vec<u8>) {
    let repeats =
        |stretch: &[u32], number: u32| stretch.iter().fold(0, |differs, other| differs | (other ^ number)) == 0;
    out.push(bits as u8);
    while let Some(&first) = numbers.first() {
        let repeated = numbers.chunks(STRETCH).take_while(|stretch| repeats(stretch, first)).count();
        let mixed = || numbers.chunks(STRETCH).take_while(|stretch| !repeats(stretch, stretch[0])).count();
        let run;
        (run, numbers) = numbers.split_at(numbers.len().min(STRETCH * if repeated > 0 { repeated } else { mixed() }));
        if repeated > 0 {
            push_varint(run.len() << 1, out);
            out.extend_from_slice(&first.to_le_bytes()[..bits.div_ceil(8)]);
        } else {
            push_packed(run, bits, out);
        }
    }
}

fn push_packed(numbers: &[u32], bits: usize, out: &mut Vec<u8>) {
    let (groups, rest) = numbers.as_chunks::<8>();
    let last = (!rest.is_empty()).then(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
    push_varint(numbers.len().div_ceil(8) << 1 | 1, out);
    let (start, length) = (out.len(), numbers.len().div_ceil(8) * bits);
    out.resize(start + length + 16, 0);
    for (at, group) in groups.iter().chain(&last).enumerate() {
        let four = |four: &[u32]| four.iter().rfold(0, |packed, &number| packed << bits | u64::from(number));
        let packed = u128::from(four(&group[..4])) | u128::from(four(&group[4..])) << (4 * bits);
        out[start + at * bits..][..16].copy_from_slice(&packed.to_le_bytes());
    }
    out.truncate(start + length);
}

/// A page's definition levels, after their length. `None` stands for no nulls.
pub fn push_validity(rows: usize, valid: Option<&BooleanBuffer>, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 4]);
    match valid {
        Some(valid) => {
            push_varint(rows.div_ceil(8) << 1 | 1, out);
            out.extend_from_slice(&valid.sliced()[..rows.div_ceil(8)]);
        }
        None => {
            push_varint(rows << 1, out);
            out.push(1);
        }
    }
    let length = (out.len() - start - 4) as u32;
    out[start..][..4].copy_from_slice(&length.to_le_bytes());
}
