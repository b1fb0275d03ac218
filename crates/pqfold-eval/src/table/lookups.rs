//! A table that one place in a script filters by key again and again, as in `each Other{[Id = [Id]]}`, gets an index.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Row, RowExpr, RowOp, Step, Table};
use crate::column::{ABSENT, Array, Batch, Column, Members, Numbering};
use crate::{BinaryOp, Comparison, Key, Kind, LazyOp, Result, Span, Value};

/// This many lookups are cheaper than anything that could be done about them.
const FEW: usize = 8;

#[derive(Default)]
pub struct Lookups {
    count: AtomicUsize,
    sites: OnceLock<Box<Mutex<Vec<Site>>>>,
}

struct Site {
    span: Option<Span>,
    columns: Vec<usize>,
    last: Key,
    lookups: usize,
    index: Option<Arc<Index>>,
}

struct Index {
    keys: Numbering,
    members: Members,
    rows: Stored,
    /// For each column whose cells are all null or of one kind, that kind.
    kinds: Vec<Option<Kind>>,
    /// The tables of keys with many rows stay, and with them what further lookups in each have learnt.
    large: Mutex<HashMap<u32, Table>>,
}

enum Stored {
    /// Their other cells stay lazy.
    Rows(Vec<Row>),
    ByKey(Arc<Batch>),
}

impl Stored {
    fn only_kind(&self, column: usize) -> Option<Kind> {
        match self {
            Self::ByKey(batch) => batch.columns[column].plain().map(Array::kind),
            Self::Rows(rows) => {
                let mut kinds = rows.iter().map(|row| row[column].ready().map(Value::kind));
                let first = kinds.find(|kind| *kind != Some(Kind::Null))?;
                first.filter(|_| kinds.all(|kind| kind == first || kind == Some(Kind::Null)))
            }
        }
    }
}

impl Table {
    /// The same rows, taken from an index if a filter near the top of the plan has earned one.
    pub(super) fn through_index(&self, levels: usize) -> Option<Table> {
        let ([input], false) = (self.inputs(), levels == 0 || matches!(self.step(), Step::Derive(_))) else {
            return None;
        };
        if let Step::Filter(condition) = self.step()
            && input.0.lookups.count.fetch_add(1, Relaxed) >= FEW / 2
            && let Some(found) = self.looked_up(input, condition)
        {
            return Some(found);
        }
        Some(self.with_inputs(vec![input.through_index(levels - 1)?]))
    }

    /// Only the first conditions count. One that stands before a key's must be unable to raise for the rows left out.
    fn looked_up(&self, input: &Table, condition: &RowExpr) -> Option<Table> {
        let conditions = condition.conjuncts();
        let mut first: Vec<_> = conditions.iter().map_while(comparison).collect();
        first.truncate(first.iter().rposition(|(is_equality, ..)| *is_equality)? + 1);
        let keys = first.iter().filter(|(is_equality, ..)| *is_equality);
        let (columns, values): (Vec<usize>, Vec<Value>) =
            keys.map(|(_, column, value)| (*column, value.clone())).unzip();
        let index = self.index_for(input, &columns, &values)?;
        if !first.iter().all(|(is_equality, column, value)| *is_equality || index.kinds[*column] == Some(value.kind()))
        {
            return None;
        }
        let key = values.into_iter().map(|value| Column::repeat(&value.into(), 1)).collect();
        let number = index.keys.find(&Batch { columns: key, rows: 1 }).ok()?[0];
        let (cx, schema) = (self.context(), input.schema().clone());
        let range = if number == ABSENT { 0..0 } else { index.members.range(number as usize) };
        let is_large = range.len() > 8 * FEW;
        let make = || match &index.rows {
            Stored::ByKey(batch) => Table::from_batch(cx, schema, batch.clone(), Some(range)),
            Stored::Rows(rows) => {
                let found = index.members.rows.values()[range].iter().map(|&row| rows[row as usize].clone());
                Table::new(cx, Step::Literal(Arc::new(found.collect())), Vec::new(), schema)
            }
        };
        let found = if is_large { index.large.lock().entry(number).or_insert_with(make).clone() } else { make() };
        let both = |left, right| RowExpr::apply(RowOp::Lazy(LazyOp::And), vec![left, right]);
        let rest = conditions.into_iter().enumerate().filter(|(at, _)| !first.get(*at).is_some_and(|first| first.0));
        Some(match rest.map(|(_, condition)| condition).reduce(both) {
            Some(rest) => self.replaced(Step::Filter(rest), vec![found], self.schema().clone()),
            None => found,
        })
    }

    fn index_for(&self, input: &Table, columns: &[usize], values: &[Value]) -> Option<Arc<Index>> {
        let (span, sites) =
            (self.origin().map(|origin| origin.place.span), input.0.lookups.sites.get_or_init(Box::default));
        let (at, lookups) = {
            let mut sites = sites.lock();
            let at = sites.iter().position(|site| site.span == span && site.columns == columns).unwrap_or_else(|| {
                sites.push(Site { span, columns: columns.to_vec(), last: Key::default(), lookups: 0, index: None });
                sites.len() - 1
            });
            let (site, mut key) = (&mut sites[at], Key::default());
            if site.index.is_some() {
                return site.index.clone();
            }
            values.iter().try_for_each(|value| key.push(value)).ok()?;
            // Reading one filtered table many times is no loop of lookups.
            (std::mem::replace(&mut site.last, key) != site.last).then_some(())?;
            site.lookups += 1;
            (at, site.lookups)
        };
        let index = Index::of(input, columns, input.rows_worth_reading(lookups)?).ok()?.map(Arc::new);
        sites.lock()[at].index.clone_from(&index);
        index
    }

    /// The table is read only as far as the lookups so far have paid for, and again when they have grown fourfold.
    pub(super) fn rows_worth_reading(&self, lookups: usize) -> Option<usize> {
        let is_due = lookups >= FEW && lookups.is_power_of_two() && lookups.trailing_zeros() % 2 == 1;
        let (fewest, rows_each) = is_due.then(|| self.price_of_index())?;
        (lookups >= fewest).then(|| lookups.saturating_mul(rows_each))
    }

    /// How many lookups come first, and how many rows are worth reading for each.
    fn price_of_index(&self) -> (usize, usize) {
        let (mut pending, mut has_costly_cells, mut visits) = (vec![self], false, 0..1000);
        while let Some(table) = pending.pop().filter(|_| visits.next().is_some()) {
            if let Step::Project(outputs) = table.step() {
                has_costly_cells |= !outputs.iter().all(|output| output.is_pure(self.context()));
            }
            pending.extend(table.inputs());
        }
        match () {
            () if self.is_in_memory() => (FEW, 1 << 14),
            () if has_costly_cells && !self.context().calls_are_unobserved() => (usize::MAX, 0),
            () if has_costly_cells => (FEW, 1 << 8),
            () if self.takes_steps() => (4 * FEW, 1 << 10),
            () => (FEW, 1 << 18),
        }
    }
}

/// Of a comparison of a column with a value that can be hashed: whether it is `=`, the column and the value.
fn comparison(condition: &RowExpr) -> Option<(bool, usize, Value)> {
    let (&RowOp::Binary(BinaryOp::Compare(comparison)), operands) = condition.parts()? else { return None };
    let ([RowExpr::Column(column), RowExpr::Constant(value)] | [RowExpr::Constant(value), RowExpr::Column(column)]) =
        operands
    else {
        return None;
    };
    let value = value.get().ok()?.plain().clone();
    (value.kind() < Kind::Binary && !matches!(&value, Value::Number(number) if number.is_nan())).then_some((
        comparison == Comparison::Equal,
        *column,
        value,
    ))
}

impl Index {
    /// `None` if the table has more than `most` rows. Any error is left for a plain read to meet in its place.
    fn of(table: &Table, columns: &[usize], most: usize) -> Result<Option<Self>> {
        let enough = table.slice(0, Some(most.saturating_add(1)));
        let (keys, mut rows) = if table.is_in_memory() {
            let rows: Vec<Row> = enough.rows()?.collect::<Result<_>>()?;
            let keys = columns.iter().map(|&column| rows.iter().map(|row| row[column].clone()).collect()).collect();
            (Batch { columns: keys, rows: rows.len() }, Stored::Rows(rows))
        } else {
            let batches = enough.read_batches(true)?.map(|batch| Ok(batch?.compacted()));
            let batch = Batch::concat(table.width(), &batches.collect::<Result<Vec<_>>>()?)?;
            (batch.select(columns), Stored::ByKey(Arc::new(batch)))
        };
        if keys.rows > most {
            return Ok(None);
        }
        let mut numbering = Numbering::new(columns.len());
        let members = Members::new(&numbering.add(&keys)?.numbers, numbering.count());
        if let Stored::ByKey(batch) = &mut rows {
            *batch = Arc::new(batch.take(&members.rows));
        }
        let kinds = (0..table.width()).map(|column| rows.only_kind(column)).collect();
        Ok(Some(Self { keys: numbering, members, rows, kinds, large: Mutex::default() }))
    }
}
