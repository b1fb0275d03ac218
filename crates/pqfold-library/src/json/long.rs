//! A long JSON document is mostly one array. This cuts it between items as it streams in, and parses the pieces on
//! several threads, straight into columns.

use std::iter;

use pqfold_eval::column::{Batch, Column};
use pqfold_eval::limits::deep;
use pqfold_eval::table::{Field, Schema};
use pqfold_eval::threads::in_order;
use pqfold_eval::{Binary, Context, Lazy, List, Record, Result, Table, Text, Value};

use super::columns;
use super::read::parse;
use crate::encoding::{Encoding, TextReader};
use crate::marks::{Block, Toggle, blocks};
use crate::parsed::MANY_ROWS;

const PIECE_BYTES: usize = 256 << 10;

/// `None` if the document is short, or has a fault that the plain parser must put in words.
pub fn read(cx: &Context, binary: &Binary, encoding: Encoding) -> Result<Option<Value>> {
    if binary.known_len().is_none_or(|length| length < PIECE_BYTES as u64) {
        return Ok(None);
    }
    let mut input =
        Input { reader: Some(TextReader::open(binary, encoding, Some(cx))?), text: String::new(), has_ended: false };
    input.fill(PIECE_BYTES)?;
    let Some(start) = first_array(&input.text) else { return Ok(None) };
    let before: String = input.text.drain(..=start).collect();
    let pieces = iter::from_fn(|| input.next_piece().transpose()).map(|piece| move || Ok(items(&piece?)));
    let Some(batches) = in_order(pieces).collect::<Result<Option<Vec<Batch>>>>()? else { return Ok(None) };
    input.fill(usize::MAX)?;
    let Ok(outline) = parse(&(before + &input.text)) else { return Ok(None) };
    let list = match batches.iter().map(|batch| batch.rows).sum() {
        ..MANY_ROWS => batches.iter().flat_map(|batch| batch.columns[0].iter()).collect(),
        _ => List::column(Table::from_batches(cx, Schema::positional(vec![Field::untyped(Text::default())]), batches)),
    };
    Ok(with_first_list(&outline, &list))
}

fn items(array: &str) -> Option<Batch> {
    let as_values = || Some(parse(array).ok()?.as_list().ok()?.as_slice()?.iter().cloned().collect::<Column>());
    // A piece with no item follows a comma that JSON forbids.
    Some(Batch::from(columns::parse(array).or_else(as_values)?)).filter(|items| items.rows > 0)
}

fn with_first_list(value: &Value, list: &List) -> Option<Value> {
    let Value::Record(record) = value else { return value.as_list().is_ok().then(|| list.clone().into()) };
    let mut cells = record.cells().to_vec();
    let (at, replaced) =
        deep(|| cells.iter().enumerate().find_map(|(at, cell)| Some((at, with_first_list(cell.ready()?, list)?))))?;
    cells[at] = Lazy::from(replaced);
    Some(Record::new(record.names().clone(), cells).into())
}

struct Input {
    reader: Option<TextReader>,
    /// Starts at an item of the array, or at its closing bracket.
    text: String,
    has_ended: bool,
}

impl Input {
    fn fill(&mut self, size: usize) -> Result<()> {
        while self.text.len() < size
            && let Some(reader) = &mut self.reader
        {
            if !reader.read(PIECE_BYTES / 2, &mut self.text)? {
                self.reader = None;
            }
        }
        Ok(())
    }

    /// Some items, as an array. Where the text is no JSON, it gives a piece that is none either.
    fn next_piece(&mut self) -> Result<Option<String>> {
        let mut size = PIECE_BYTES;
        while !std::mem::replace(&mut self.has_ended, true) {
            self.fill(size)?;
            let (end, is_last) = match end_of_items(&self.text) {
                Some(found) => found,
                None if self.reader.is_none() => return Ok(Some(String::new())),
                None => {
                    (size, self.has_ended) = (2 * self.text.len(), false);
                    continue;
                }
            };
            let piece = ["[", &self.text[..end], "]"].concat();
            self.text.drain(..end + usize::from(!is_last));
            self.has_ended = is_last;
            return Ok(Some(piece));
        }
        Ok(None)
    }
}

#[derive(Default)]
struct Strings {
    quoted: Toggle,
    starts_escaped: bool,
}

impl Strings {
    #[inline(always)]
    fn outside(&mut self, block: &Block) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.starts_escaped));
        let mut slashes = block.marks(b'\\') & !escaped;
        while slashes != 0 {
            let first = slashes & slashes.wrapping_neg();
            (escaped, self.starts_escaped) = (escaped | first << 1, first >> 63 == 1);
            slashes &= !(first | first << 1);
        }
        !self.quoted.is_on(block.marks(b'"') & !escaped)
    }
}

fn first_array(text: &str) -> Option<usize> {
    let mut strings = Strings::default();
    blocks(text).find_map(|(start, block)| {
        let brackets = strings.outside(&block) & block.marks(b'[');
        (brackets != 0).then(|| start + brackets.trailing_zeros() as usize)
    })
}

/// Where the array that `text` is inside of closes, and true; or else its last comma, and false.
fn end_of_items(text: &str) -> Option<(usize, bool)> {
    let (mut strings, mut in_item, mut depth, mut comma) = (Strings::default(), Toggle::default(), 0_isize, None);
    for (start, block) in blocks(text) {
        let outside = strings.outside(&block);
        let opening = (block.marks(b'[') | block.marks(b'{')) & outside;
        let (mut brackets, mut edges) = (opening | (block.marks(b']') | block.marks(b'}')) & outside, 0);
        while brackets != 0 {
            let (bracket, before) = (brackets & brackets.wrapping_neg(), depth);
            depth += if opening & bracket != 0 { 1 } else { -1 };
            if depth < 0 {
                return Some((start + bracket.trailing_zeros() as usize, true));
            }
            edges |= if before + depth == 1 { bracket } else { 0 };
            brackets ^= bracket;
        }
        let commas = block.marks(b',') & outside & !in_item.is_on(edges);
        comma = commas.checked_ilog2().map(|last| start + last as usize).or(comma);
    }
    comma.map(|comma| (comma, false))
}
