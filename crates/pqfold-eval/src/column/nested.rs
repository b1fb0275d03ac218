//! Lists, records and tables as cells, with their contents in columns of their own.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array as _, Int64Array, UInt32Array};
use arrow_buffer::NullBuffer;

use super::{Array, Batch, Column};
use crate::table::Schema;
use crate::{Context, Kind, List, Names, Record, Table, Value};

/// Choosing rows moves only the spans.
#[derive(Clone)]
pub struct Nested {
    pub(super) contents: Arc<Contents>,
    /// The first item in the high half. In the low half the number of items, or a record's layout.
    pub(super) spans: Int64Array,
}

pub(super) struct Contents {
    nesting: Nesting,
    items: Arc<Batch>,
}

#[derive(Clone)]
pub enum Nesting {
    /// The items have one column.
    Lists,
    Tables(Context, Schema),
    /// A column for each name, which is null for the records that lack it.
    Records(Names, Vec<Layout>),
}

impl Nesting {
    /// Records that all have these fields.
    pub fn records(names: &Names) -> Self {
        Self::Records(names.clone(), vec![(names.clone(), (0..names.len()).collect())])
    }
}

/// The fields of some records, and the column of each.
pub type Layout = (Names, Vec<usize>);

/// Lists or tables with their items one after another.
pub struct Flat {
    pub items: Batch,
    /// One more than there are cells. A null cell has no items.
    pub starts: Vec<u32>,
}

#[inline]
pub fn span(first: usize, count: usize) -> i64 {
    (first << 32 | count) as i64
}

impl Nested {
    /// Each of `spans` is made by [`span`], and lies within `items` even where it is null.
    pub fn new(nesting: Nesting, items: impl Into<Arc<Batch>>, spans: Int64Array) -> Self {
        Self { contents: Arc::new(Contents { nesting, items: items.into() }), spans }
    }

    /// A record of each row.
    pub fn records(names: Names, fields: Batch, nulls: Option<NullBuffer>) -> Self {
        let spans = Int64Array::new((0..fields.rows).map(|row| span(row, 0)).collect(), nulls);
        Self::new(Nesting::records(&names), fields, spans)
    }

    pub fn with_spans(&self, spans: Int64Array) -> Self {
        Self { contents: self.contents.clone(), spans }
    }

    pub fn nesting(&self) -> &Nesting {
        &self.contents.nesting
    }

    pub fn items(&self) -> &Batch {
        &self.contents.items
    }

    pub fn spans(&self) -> &Int64Array {
        &self.spans
    }

    pub fn nulls(&self) -> Option<NullBuffer> {
        self.spans.nulls().cloned()
    }

    pub fn kind(&self) -> Kind {
        match self.nesting() {
            Nesting::Lists => Kind::List,
            Nesting::Tables(..) => Kind::Table,
            Nesting::Records(..) => Kind::Record,
        }
    }

    /// The items of a list or a table.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        let span = if self.spans.is_valid(row) { self.spans.value(row) as usize } else { 0 };
        span >> 32..(span >> 32) + span as u32 as usize
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        (0..self.spans.len()).map(|row| self.range(row))
    }

    pub(super) fn get(&self, row: usize) -> Value {
        const COPIED: usize = 64;
        let (range, items) = (self.range(row), &self.contents.items);
        match self.nesting() {
            Nesting::Lists if range.len() <= COPIED => List::from_iter(range.map(|at| items.columns[0].get(at))).into(),
            Nesting::Lists => {
                let items = items.clone();
                List::indexed(range.len(), move |at| items.columns[0].get(range.start + at)).into()
            }
            Nesting::Tables(cx, schema) => Table::from_batch(cx, schema.clone(), items.clone(), Some(range)).into(),
            Nesting::Records(_, layouts) => {
                let (names, columns) = &layouts[range.len()];
                Record::new(names.clone(), columns.iter().map(|&at| items.columns[at].get(range.start)).collect())
                    .into()
            }
        }
    }

    /// The share of the items that these cells have.
    pub(super) fn bytes_of_items(&self) -> usize {
        let is_records = matches!(self.nesting(), Nesting::Records(..));
        let used = if is_records { self.spans.len() } else { self.ranges().map(|range| range.len()).sum() };
        let sample = self.items().slice(0, self.items().rows.min(1024));
        used.min(self.items().rows) * sample.bytes() / sample.rows.max(1)
    }

    /// One column of the records, which is null where they are.
    pub fn field(&self, column: usize) -> Column {
        let (cells, rows) = (&self.items().columns[column], self.spans.unary(|span| (span >> 32) as u32));
        let rows: UInt32Array = rows;
        let first = rows.values().first().map_or(0, |&first| first);
        match rows.null_count() == 0 && rows.values().iter().zip(first..).all(|(&row, next)| row == next) {
            true => cells.slice(first as usize, rows.len()),
            false => cells.take(&rows),
        }
    }

    /// The same cells, with no more items than they need.
    pub fn compacted(&self) -> Self {
        match self.nesting() {
            Nesting::Records(..) => {
                let fields = Batch {
                    columns: (0..self.items().columns.len()).map(|at| self.field(at)).collect(),
                    rows: self.spans.len(),
                };
                let spans = self.ranges().enumerate().map(|(row, range)| span(row, range.len())).collect();
                Self::new(self.nesting().clone(), fields, Int64Array::new(spans, self.nulls()))
            }
            nesting => self.flat().map_or_else(|| self.clone(), |flat| flat.nest(nesting.clone(), self.nulls())),
        }
    }

    /// `None` if cells share so many items that laying them out would take much memory.
    pub fn flat(&self) -> Option<Flat> {
        const MOST_COPIES: usize = 1 << 20;
        let (mut starts, mut count) = (Vec::with_capacity(self.spans.len() + 1), 0);
        let first = self.ranges().find(|range| !range.is_empty()).map_or(0, |range| range.start);
        let mut is_in_place = true;
        for range in self.ranges() {
            is_in_place &= range.is_empty() || range.start == first + count;
            starts.push(count as u32);
            count += range.len();
        }
        starts.push(count as u32);
        let items = match is_in_place {
            true => self.items().slice(first, count),
            false if count > MOST_COPIES.max(self.items().rows) => return None,
            false => self
                .items()
                .take(&UInt32Array::from_iter_values(Vec::from_iter(self.ranges().flatten().map(|at| at as u32)))),
        };
        Some(Flat { items, starts })
    }
}

impl Flat {
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// For each item, the cell that it belongs to.
    pub fn owners(&self) -> Vec<u32> {
        // Counting the starts up to each item does not branch on the lengths.
        let mut owners = vec![0; self.items.rows + 1];
        self.starts[1..].iter().for_each(|&start| owners[start as usize] += 1);
        owners.pop();
        (1..owners.len()).for_each(|at| owners[at] += owners[at - 1]);
        owners
    }

    /// Keeps these items, which are in the order of their cells.
    pub fn keep(&self, items: Vec<u32>) -> Self {
        let mut before = vec![0; self.items.rows + 1];
        items.iter().for_each(|&item| before[item as usize + 1] = 1);
        (1..before.len()).for_each(|at| before[at] += before[at - 1]);
        let starts = self.starts.iter().map(|&start| before[start as usize]).collect();
        Self { items: self.items.take(&items.into()), starts }
    }

    pub fn nest(self, nesting: Nesting, nulls: Option<NullBuffer>) -> Nested {
        let spans = Int64Array::new(self.ranges().map(|range| span(range.start, range.len())).collect(), nulls);
        Nested::new(nesting, self.items, spans)
    }
}

impl From<Nested> for Column {
    fn from(nested: Nested) -> Self {
        Array::Nested(nested).into()
    }
}
