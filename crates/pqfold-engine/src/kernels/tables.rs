//! Runs a table function on all the nested tables of a column at once, by running its steps on their rows.

use datafusion::arrow::array::{Int64Array, UInt32Array};
use pqfold_eval::column::{Array, Batch, Column, Flat, Nested, Nesting, Numbering};
use pqfold_eval::table::{Applied, Schema, SortKey, Step};
use pqfold_eval::{Function, Table, Value};

use super::formula::{Node, Prepared};
use super::{Formula, Partial, Scope, kept_rows, lists};
use crate::sort::{check_ordered, order};

pub struct Steps {
    input: Schema,
    steps: Vec<(Step, Vec<Formula>)>,
    output: Schema,
    gives_row: bool,
}

impl Steps {
    /// `None` unless every cell that they compute can be computed at once, as cells of nested tables are lazy.
    fn new(probe: &Table, function: &Function, arguments: &[Value]) -> Option<Self> {
        let (plan, gives_row) = match probe.applied(function, arguments)? {
            Applied::Table(plan) => (plan, false),
            Applied::Row(plan) => (plan, true),
        };
        let compiled = |table: &&Table| {
            let formulas = match table.step() {
                Step::Project(outputs) => Formula::all(table, outputs),
                Step::Filter(condition) => vec![Formula::new(table.context(), condition)],
                _ => Vec::new(),
            };
            formulas.iter().all(Formula::is_pure).then(|| (table.step().clone(), formulas))
        };
        let steps = plan.on_probe()?.0.iter().map(compiled).collect::<Option<_>>()?;
        Some(Self { input: probe.schema().clone(), steps, output: plan.schema().clone(), gives_row })
    }

    /// `None` if a step would end some table with an error.
    fn run(&self, flat: Flat) -> Option<Flat> {
        self.steps.iter().try_fold(flat, |mut flat, (step, formulas)| match *step {
            Step::Project(_) => Some(Flat { items: Formula::project(formulas, &flat.items), ..flat }),
            Step::Filter(_) => filter(&flat, &formulas[0]),
            Step::Sort(ref keys) => sort(flat, keys),
            Step::Distinct(ref keys) => distinct(&flat, keys),
            Step::Index => {
                let mut positions = Vec::with_capacity(flat.items.rows);
                flat.ranges().for_each(|rows| positions.extend(0..rows.len() as i64));
                flat.items.columns.push(Array::Int(positions.into()).into());
                Some(flat)
            }
            Step::Slice { skip, take } => {
                let kept = flat.ranges().flat_map(|rows| rows.skip(skip).take(take.unwrap_or(usize::MAX)));
                Some(flat.keep(kept.map(|row| row as u32).collect()))
            }
            _ => None,
        })
    }
}

impl Scope<'_> {
    pub(super) fn on_tables(
        &self,
        node: &Node,
        function: &Function,
        schema: &Schema,
        tables: &Nested,
        arguments: &[Value],
    ) -> Option<Partial> {
        let prepare = || Steps::new(&Table::probe(self.cx, schema), function, arguments).map(Prepared::ForEachTable);
        let Prepared::ForEachTable(steps) = node.prepared(prepare)? else { return None };
        let flat = steps.run(std::ptr::eq(&steps.input[..], &schema[..]).then(|| tables.flat())??)?;
        let result = flat.nest(Nesting::Tables(self.cx.clone(), steps.output.clone()), tables.nulls());
        Some(if steps.gives_row { lists::pick(&result, |rows| (rows > 0).then_some(0), false) } else { result.into() })
    }
}

pub fn filter(flat: &Flat, condition: &Formula) -> Option<Flat> {
    let (kept, failure) = kept_rows(&condition.column(&flat.items));
    failure.is_none().then(|| flat.keep(kept))
}

/// These columns, after one that says which cell each item belongs to.
fn by_owner(flat: &Flat, columns: impl Iterator<Item = usize>) -> Batch {
    let owners: Int64Array = UInt32Array::from(flat.owners()).unary(i64::from);
    let columns = columns.map(|at| flat.items.columns[at].clone());
    Batch { columns: [Column::from(Array::Int(owners))].into_iter().chain(columns).collect(), rows: flat.items.rows }
}

pub fn sort(flat: Flat, keys: &[SortKey]) -> Option<Flat> {
    if flat.ranges().all(|items| items.len() < 2) {
        return check_ordered(&flat.items, keys).ok().map(|()| flat);
    }
    check_ordered(&flat.items, keys).ok()?;
    let directions = [false].into_iter().chain(keys.iter().map(|key| key.descending));
    let all: Vec<SortKey> = directions.zip(0..).map(|(descending, column)| SortKey { column, descending }).collect();
    let order = order(&by_owner(&flat, keys.iter().map(|key| key.column)), &all).ok()?;
    Some(Flat { items: flat.items.take(&order), ..flat })
}

pub fn distinct(flat: &Flat, keys: &[usize]) -> Option<Flat> {
    let added = Numbering::new(keys.len() + 1).add(&by_owner(flat, keys.iter().copied())).ok()?;
    Some(flat.keep(added.first_rows.values().to_vec()))
}
