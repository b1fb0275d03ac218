//! Runs a plan row by row. This route defines the answer, and the others are tested against it.

use std::iter;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::expr::RowScope;
use super::{Aggregate, GroupRows, Join, JoinKind, Row, RowExpr, Rows, SortKey, Step, Table};
use crate::column::rows_of_batches;
use crate::limits::{Guarded, check_items, guard};
use crate::{Context, Key, Lazy, List, Result, ops};

pub fn execute(table: &Table) -> Result<Rows> {
    let locate = table.locator();
    let rows = guard(|| start(table)).map_err(&locate)?;
    Ok(Box::new(Guarded::new(rows.map(move |row| row.map_err(&locate)))))
}

fn start(table: &Table) -> Result<Rows> {
    let input = || execute(&table.inputs()[0]);
    Ok(match table.step().clone() {
        Step::Literal(rows) => Box::new((0..rows.len()).map(move |at| Ok(rows[at].clone()))),
        Step::Scan(source) => rows_of_batches(source.scan()?),
        Step::Derive(derive) => (derive.rows)(table.inputs())?,
        Step::Filter(condition) => {
            retain(input()?, move |row| ops::keeps(&condition.evaluate(&mut RowScope::new(row))?))
        }
        Step::Project(outputs) => {
            let outputs: Vec<RowExpr> = outputs.iter().map(|output| output.or_at(table.origin())).collect();
            Box::new(input()?.map(move |row| {
                let row = row?;
                let mut scope = RowScope::new(&row);
                Ok(outputs.iter().map(|output| output.defer(&mut scope)).collect())
            }))
        }
        Step::Index => {
            Box::new(input()?.zip(0_i64..).map(|(row, index)| Ok(row?.into_iter().chain([index.into()]).collect())))
        }
        Step::Slice { take: Some(0), .. } => Box::new(iter::empty()),
        Step::Slice { skip, take } if let Step::Literal(rows) = table.inputs()[0].step().clone() => {
            Box::new((skip..rows.len()).take(take.unwrap_or(usize::MAX)).map(move |at| Ok(rows[at].clone())))
        }
        Step::Slice { skip, take } => {
            let kept = input()?.enumerate().filter(move |(at, row)| *at >= skip || row.is_err());
            Box::new(kept.map(|(_, row)| row).take(take.unwrap_or(usize::MAX)))
        }
        Step::Sort(keys) => Box::new(sort(input()?, &keys)?.map(Ok)),
        Step::Distinct(keys) => {
            let mut seen = HashSet::default();
            retain(input()?, move |row| Ok(seen.insert(Key::of_cells(row, &keys)?)))
        }
        Step::Group { keys, aggregates } => group(table.context().clone(), input()?, keys, aggregates)?,
        Step::Join(join) => Joining::start(table, join)?,
        Step::Concat => {
            let inputs = table.concatenated();
            Box::new(inputs.flat_map(|input| execute(&input).unwrap_or_else(|error| Box::new(iter::once(Err(error))))))
        }
    })
}

fn retain(rows: Rows, mut keep: impl FnMut(&Row) -> Result<bool> + Send + 'static) -> Rows {
    Box::new(rows.filter_map(move |row| row.and_then(|row| Ok(keep(&row)?.then_some(row))).transpose()))
}

/// Fails once more rows have passed than memory should hold.
fn held(rows: Rows) -> impl Iterator<Item = Result<Row>> {
    rows.enumerate().map(|(count, row)| check_items(count).and(row))
}

fn sort(rows: Rows, keys: &[SortKey]) -> Result<impl Iterator<Item = Row> + use<>> {
    let keyed = |row: Result<Row>| {
        let (row, mut bytes) = (row?, smallvec::SmallVec::<[u8; 24]>::new());
        for key in keys {
            let value = row[key.column].get()?;
            value.check_ordered()?;
            // No key is a prefix of another, so inverting its bytes reverses its order.
            bytes.extend(Key::of(&value)?.as_bytes().iter().map(|&byte| if key.descending { !byte } else { byte }));
        }
        Ok((bytes, row))
    };
    let mut keyed = held(rows).map(keyed).collect::<Result<Vec<_>>>()?;
    keyed.sort_by(|(left, _), (right, _)| left.cmp(right));
    Ok(keyed.into_iter().map(|(_, row)| row))
}

fn group(cx: Context, rows: Rows, keys: Vec<usize>, aggregates: Vec<Aggregate>) -> Result<Rows> {
    let mut groups: IndexMap<Key, Vec<Row>, foldhash::fast::RandomState> = IndexMap::default();
    if keys.is_empty() {
        groups.insert(Key::default(), Vec::new());
    }
    for row in held(rows) {
        let row = row?;
        groups.entry(Key::of_cells(&row, &keys)?).or_default().push(row);
    }
    Ok(Box::new(groups.into_values().map(move |rows| {
        let rows = Arc::new(rows);
        let aggregate = |aggregate: &Aggregate| match aggregate.clone() {
            Aggregate::Rows(GroupRows { schema, columns, .. }) => {
                let cell = |row: &Row, column: Option<usize>| column.map(|at| row[at].clone()).unwrap_or_default();
                let own = match rows.first().is_none_or(|row| columns.iter().copied().eq((0..row.len()).map(Some))) {
                    true => rows.clone(),
                    false => {
                        Arc::new(rows.iter().map(|row| columns.iter().map(|&at| cell(row, at)).collect()).collect())
                    }
                };
                Table::new(&cx, Step::Literal(own), Vec::new(), schema).into()
            }
            Aggregate::Count => rows.len().into(),
            Aggregate::Reduce { function, column, .. } => {
                let rows = rows.clone();
                Lazy::new(move || function.apply(rows.iter().map(|row| row[column].clone()).collect::<List>().into()))
            }
        };
        Ok(keys.iter().map(|&key| rows[0][key].clone()).chain(aggregates.iter().map(aggregate)).collect())
    })))
}

struct Joining {
    cx: Context,
    join: Join,
    widths: [usize; 2],
    right: Vec<Row>,
    matched: Vec<bool>,
    index: HashMap<Key, Vec<usize>>,
    postponed: Vec<Row>,
}

impl Joining {
    fn start(table: &Table, join: Join) -> Result<Rows> {
        let (left, right) = (&table.inputs()[0], &table.inputs()[1]);
        let widths = [left.width(), right.width()];
        let (mut rows, mut index) = (Vec::new(), HashMap::<Key, Vec<usize>>::default());
        for row in held(execute(right)?) {
            let row = row?;
            index.entry(Key::of_cells(&row, &join.right_keys)?).or_default().push(rows.len());
            rows.push(row);
        }
        let (cx, matched) = (table.context().clone(), vec![false; rows.len()]);
        let mut joining = Self { cx, join, widths, right: rows, matched, index, postponed: Vec::new() };
        Ok(Box::new(execute(left)?.map(Some).chain([None]).flat_map(move |row| {
            let rows = match row {
                Some(row) => row.and_then(|row| joining.probe(row)),
                None => Ok(joining.finish()),
            };
            rows.map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())
        })))
    }

    fn probe(&mut self, left: Row) -> Result<Vec<Row>> {
        let matches = self.index.get(&Key::of_cells(&left, &self.join.left_keys)?).map_or(&[][..], Vec::as_slice);
        if matches.first().is_some_and(|&first| !self.matched[first]) {
            matches.iter().for_each(|&at| self.matched[at] = true);
        }
        let (kind, mut rows) = (self.join.kind, Vec::new());
        if kind.pairs() && !matches.is_empty() {
            rows = self.combine(&left, matches);
        } else if kind.left_alone(!matches.is_empty()) {
            rows = self.combine(&left, &[]);
            if kind == JoinKind::FullOuter {
                self.postponed.append(&mut rows);
            }
        }
        Ok(rows)
    }

    fn finish(&mut self) -> Vec<Row> {
        let alone: Vec<usize> =
            (0..self.right.len()).filter(|&at| self.join.kind.right_alone(self.matched[at])).collect();
        let mut rows =
            if alone.is_empty() { Vec::new() } else { self.combine(&vec![Lazy::default(); self.widths[0]], &alone) };
        rows.append(&mut self.postponed);
        rows
    }

    fn combine(&self, left: &[Lazy], matches: &[usize]) -> Vec<Row> {
        let mut right: Vec<Row> = matches.iter().map(|&at| self.right[at].clone()).collect();
        if right.is_empty() && (self.join.nested.is_none() || self.join.kind.nests_null_row()) {
            right.push(vec![Lazy::default(); self.widths[1]]);
        }
        match &self.join.nested {
            Some(schema) => vec![[left, &[Table::from_rows(&self.cx, schema.clone(), right).into()]].concat()],
            None => right.iter().map(|right| [left, right].concat()).collect(),
        }
    }
}
