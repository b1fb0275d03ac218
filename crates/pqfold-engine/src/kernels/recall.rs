//! Computes a part of a formula once for each distinct value of the columns that it reads. Analysts' columns of
//! names, codes and dates repeat a few values, and finding one is quicker than parsing it or looking it up again.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::RwLock;
use pqfold_eval::column::{ABSENT, Array, Batch, Column, Numbering, is_short};
use pqfold_eval::table::{RowExpr, RowOp};
use pqfold_eval::{Context, Result};

use super::Scope;
use super::formula::Node;

pub struct Recall {
    columns: Vec<usize>,
    /// It gives up once the columns seem to have more distinct values than this.
    most: usize,
    fewest_rows: usize,
    has_given_up: AtomicBool,
    /// The keys, and the result for each.
    known: RwLock<Option<(Numbering, Column)>>,
}

impl Recall {
    /// `above` is how many columns a part around this one is recalled by.
    pub fn if_worth_trying(cx: &Context, expr: &RowExpr, above: usize) -> Option<Self> {
        const LARGEST: usize = 512;
        const MOST_COLUMNS: usize = 3;
        let columns = (above > 1 && expr.size() <= LARGEST).then(|| expr.columns())?;
        if !(1..above.min(MOST_COLUMNS + 1)).contains(&columns.len()) {
            return None;
        }
        let (mut calls, mut is_costly) = (0, false);
        expr.visit(&mut |part| {
            if let RowExpr::Apply(apply) = part {
                calls += usize::from(matches!(apply.op, RowOp::Call(_) | RowOp::If));
                is_costly = is_costly || !apply.is_pure(cx) && part.columns().len() == columns.len();
            }
        });
        let (most, fewest_rows) = match calls {
            _ if !cx.calls_are_unobserved() && !expr.is_pure(cx) => return None,
            _ if is_costly => (1 << 19, 2),
            _ if columns.len() > 1 || calls == 0 => return None,
            ..3 => (1 << 14, 256),
            _ => (1 << 17, 256),
        };
        Some(Self { columns, most, fewest_rows, has_given_up: AtomicBool::new(false), known: RwLock::new(None) })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// `compute` gives the results for some rows. `None` once it has given up.
    fn column(&self, keys: &Batch, compute: impl FnOnce(Vec<u32>) -> Column) -> Result<Option<Column>> {
        let find = || -> Result<(Vec<u32>, Column)> {
            Ok(match &*self.known.read() {
                Some((known, results)) => (known.find(keys)?, results.clone()),
                None => (vec![ABSENT; keys.rows], Column::from_iter([])),
            })
        };
        let (numbers, results) = find()?;
        if !numbers.contains(&ABSENT) {
            return Ok(Some(results.take(&numbers.into())));
        }
        let missing: Vec<u32> = (0..keys.rows as u32).filter(|&row| numbers[row as usize] == ABSENT).collect();
        let distinct = Numbering::new(self.width()).add(&keys.take(&missing.clone().into()))?.first_rows;
        let new_rows: Vec<u32> = distinct.values().iter().map(|&at| missing[at as usize]).collect();
        // The share of rows that repeat a known value is about the share of all values that are known.
        let count = results.len() + new_rows.len();
        if count > 2048 && count * keys.rows > self.most * (keys.rows - new_rows.len()) && keys.rows > 1024
            || count > self.most
        {
            return Ok(None);
        }
        let (new_keys, computed) = (keys.take(&new_rows.clone().into()), compute(new_rows));
        {
            let mut known = self.known.write();
            let (known, results) = known.get_or_insert_with(|| (Numbering::new(self.width()), Column::from_iter([])));
            // Another thread may have added some meanwhile.
            let added = computed.take(&known.add(&new_keys)?.first_rows).compacted();
            // Lists in arrays are quick to make, and would become values here.
            if let Array::Nested(_) = added.array() {
                self.has_given_up.store(true, Relaxed);
            }
            *results = Column::concat(&[results, &added]);
        }
        find().map(|(numbers, results)| Some(results.take(&numbers.into())))
    }
}

/// Whether no script could tell cells apart that are equal as keys.
fn is_exact(column: &Column) -> bool {
    match column.plain() {
        Some(Array::Float(floats)) => {
            floats.values().iter().all(|&float| is_short(float as i64) && float.to_bits() != (-0.0_f64).to_bits())
        }
        array => matches!(
            array,
            Some(Array::Null(_) | Array::Logical(_) | Array::Int(_) | Array::Text(_) | Array::Ticks(..))
        ),
    }
}

impl Scope<'_> {
    pub(super) fn recalled(&self, node: &Node) -> Option<Column> {
        let recall = node
            .recall
            .as_ref()
            .filter(|recall| self.batch.rows >= recall.fewest_rows && !recall.has_given_up.load(Relaxed))?;
        let keys = Some(self.batch.select(&recall.columns)).filter(|keys| keys.columns.iter().all(is_exact))?;
        let column = recall.column(&keys, |rows| self.on_rows(node, rows, |scope| scope.computed(node))).ok()?;
        if column.is_none() {
            recall.has_given_up.store(true, Relaxed);
        }
        column
    }
}
