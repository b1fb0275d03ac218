//! Drops the columns that nothing reads, down to the source. A cell that is dropped is never computed.

use foldhash::{HashMap, HashSet};

use crate::limits::guard;
use crate::table::{Aggregate, Derive, GroupRows, Join, JoinKind, RowExpr, Schema, SortKey, Step, Table, Wanted};
use crate::{Result, Text};

/// The same rows with exactly the wanted columns, which all differ.
pub fn prune(table: &Table, wanted: &[Wanted]) -> Result<Table> {
    guard(|| match table.step() {
        Step::Scan(source) => {
            let may_select = table.context().fold || !source.takes_filters();
            Ok(match may_select.then(|| source.select(wanted)).flatten() {
                Some(source) => table.replaced(Step::Scan(source), Vec::new(), narrowed(table, wanted)),
                None => pick(table.clone(), wanted.iter().map(|wanted| wanted.column)),
            })
        }
        Step::Derive(Derive { copies: Some(copies), .. }) => Ok(derived(table, copies, wanted)),
        Step::Literal(_) | Step::Derive(_) => Ok(pick(table.clone(), wanted.iter().map(|wanted| wanted.column))),
        Step::Project(outputs) => project(table, outputs, wanted),
        Step::Filter(condition) => same_columns(table, wanted, |reads| Step::Filter(reads.expression(condition))),
        Step::Slice { .. } if table.stops_folding() && table.inputs()[0].takes_filters() => {
            let mut reads = Reads::new(&table.inputs()[0]);
            reads.whole();
            Ok(pick(table.with_inputs(vec![reads.prune()?]), wanted.iter().map(|wanted| wanted.column)))
        }
        Step::Slice { .. } => same_columns(table, wanted, |_| table.step().clone()),
        Step::Sort(keys) => same_columns(table, wanted, |reads| Step::Sort(reads.sort_keys(keys))),
        Step::Distinct(keys) => same_columns(table, wanted, |reads| Step::Distinct(reads.all(keys))),
        Step::Index => index(table, wanted),
        Step::Group { keys, aggregates } => group(table, keys, aggregates, wanted),
        Step::Join(join) => joined(table, join, wanted),
        Step::Concat => {
            let inputs = table.inputs().iter().map(|input| prune(input, wanted)).collect::<Result<_>>()?;
            Ok(table.replaced(Step::Concat, inputs, narrowed(table, wanted)))
        }
    })
}

/// The columns that a step reads from one input, numbered in the order in which they were asked for.
struct Reads<'t> {
    input: &'t Table,
    wanted: Vec<Wanted>,
    positions: HashMap<usize, usize>,
}

impl<'t> Reads<'t> {
    fn new(input: &'t Table) -> Self {
        Self { input, wanted: Vec::new(), positions: HashMap::default() }
    }

    fn add_as(&mut self, column: usize, name: &Text) -> usize {
        *self.positions.entry(column).or_insert_with(|| {
            self.wanted.push(Wanted { column, name: name.clone() });
            self.wanted.len() - 1
        })
    }

    fn add(&mut self, column: usize) -> usize {
        self.add_as(column, &self.input.names()[column])
    }

    fn all(&mut self, columns: &[usize]) -> Vec<usize> {
        columns.iter().map(|&column| self.add(column)).collect()
    }

    fn sort_keys(&mut self, keys: &[SortKey]) -> Vec<SortKey> {
        keys.iter().map(|key| SortKey { column: self.add(key.column), ..*key }).collect()
    }

    /// Call this first, so that the columns keep their positions.
    fn whole(&mut self) {
        (0..self.input.width()).for_each(|column| _ = self.add(column));
    }

    fn expression(&mut self, expr: &RowExpr) -> RowExpr {
        expr.map_columns(|column| RowExpr::Column(self.add(column)))
    }

    fn prune(&self) -> Result<Table> {
        prune(self.input, &self.wanted)
    }
}

fn narrowed(table: &Table, wanted: &[Wanted]) -> Schema {
    table.schema().select(wanted.iter().map(|wanted| wanted.column))
}

fn pick(table: Table, columns: impl Iterator<Item = usize> + Clone) -> Table {
    if columns.clone().eq(0..table.width()) {
        return table;
    }
    table.then(Step::Project(columns.clone().map(RowExpr::Column).collect()), table.schema().select(columns))
}

fn same_columns(table: &Table, wanted: &[Wanted], step: impl FnOnce(&mut Reads) -> Step) -> Result<Table> {
    let mut reads = Reads::new(&table.inputs()[0]);
    wanted.iter().for_each(|wanted| _ = reads.add_as(wanted.column, &wanted.name));
    let step = step(&mut reads);
    let input = reads.prune()?;
    Ok(pick(table.replaced(step, vec![input.clone()], input.schema().clone()), 0..wanted.len()))
}

fn project(table: &Table, outputs: &[RowExpr], wanted: &[Wanted]) -> Result<Table> {
    let mut reads = Reads::new(&table.inputs()[0]);
    let output = |wanted: &Wanted| match &outputs[wanted.column] {
        RowExpr::Column(column) => RowExpr::Column(reads.add_as(*column, &wanted.name)),
        computed => reads.expression(computed),
    };
    let outputs: Vec<RowExpr> = wanted.iter().map(output).collect();
    let input = reads.prune()?;
    if outputs.iter().map(RowExpr::as_column).eq((0..input.width()).map(Some)) {
        return Ok(input);
    }
    Ok(table.replaced(Step::Project(outputs), vec![input], narrowed(table, wanted)))
}

/// The step's code knows its input's columns by position, so those that nothing reads become null.
fn derived(table: &Table, copies: &[Option<usize>], wanted: &[Wanted]) -> Table {
    let input = &table.inputs()[0];
    let mut unread: HashSet<usize> = copies.iter().flatten().copied().collect();
    wanted.iter().filter_map(|wanted| copies[wanted.column]).for_each(|column| _ = unread.remove(&column));
    let cell = |at: usize| if unread.contains(&at) { RowExpr::null() } else { RowExpr::Column(at) };
    let narrowed = match unread.is_empty() || input.is_in_memory() {
        true => table.clone(),
        false => table
            .with_inputs(vec![input.project_positional(input.schema().iter().cloned().zip((0..).map(cell)).collect())]),
    };
    pick(narrowed, wanted.iter().map(|wanted| wanted.column))
}

fn index(table: &Table, wanted: &[Wanted]) -> Result<Table> {
    let (mut reads, index) = (Reads::new(&table.inputs()[0]), table.width() - 1);
    let positions: Vec<Option<usize>> = wanted
        .iter()
        .map(|wanted| (wanted.column != index).then(|| reads.add_as(wanted.column, &wanted.name)))
        .collect();
    let indexed = table.rebuilt(Step::Index, vec![reads.prune()?]);
    let last = indexed.width() - 1;
    Ok(pick(indexed, positions.iter().map(|position| position.unwrap_or(last))))
}

fn group(table: &Table, keys: &[usize], aggregates: &[Aggregate], wanted: &[Wanted]) -> Result<Table> {
    let mut reads = Reads::new(&table.inputs()[0]);
    let kept: Vec<usize> = wanted.iter().filter_map(|wanted| wanted.column.checked_sub(keys.len())).collect();
    let renumbered = |&at: &usize| match aggregates[at].clone() {
        Aggregate::Reduce { function, reduction, column } => {
            Aggregate::Reduce { function, reduction, column: reads.add(column) }
        }
        Aggregate::Rows(GroupRows { schema, columns, only_first_by }) => Aggregate::Rows(GroupRows {
            schema,
            columns: columns.iter().map(|column| column.map(|column| reads.add(column))).collect(),
            only_first_by: only_first_by.map(|keys| reads.sort_keys(&keys)),
        }),
        Aggregate::Count => Aggregate::Count,
    };
    let aggregates = kept.iter().map(renumbered).collect();
    let columns: Vec<usize> = (0..keys.len()).chain(kept.iter().map(|at| keys.len() + at)).collect();
    let step = Step::Group { keys: reads.all(keys), aggregates };
    let grouped = table.replaced(step, vec![reads.prune()?], table.schema().select(columns.iter().copied()));
    Ok(pick(grouped, wanted.iter().filter_map(|wanted| columns.iter().position(|&column| column == wanted.column))))
}

fn joined(table: &Table, join: &Join, wanted: &[Wanted]) -> Result<Table> {
    let (mut left, mut right) = (Reads::new(&table.inputs()[0]), Reads::new(&table.inputs()[1]));
    let left_width = left.input.width();
    let mut nested = join.nested.clone();
    let nests_wanted = nested.is_some() && wanted.iter().any(|wanted| wanted.column == left_width);
    let mut kind = join.kind;
    match (nests_wanted, kind) {
        (true, _) => right.whole(),
        _ if nested.is_none() => {}
        // With its matches unread, a nested join only chooses among the left rows.
        (false, JoinKind::LeftOuter) if !table.step_may_raise() && !right.input.may_raise() => {
            return prune(left.input, wanted);
        }
        (false, JoinKind::Inner) => (kind, nested) = (JoinKind::LeftSemi, None),
        (false, JoinKind::LeftAnti | JoinKind::LeftSemi) => nested = None,
        (false, _) => {}
    }
    let (left_keys, right_keys) = (left.all(&join.left_keys), right.all(&join.right_keys));
    let position = |wanted: &Wanted| match wanted.column.checked_sub(left_width) {
        None => (false, left.add_as(wanted.column, &wanted.name)),
        Some(_) if nests_wanted => (true, 0),
        Some(column) => (true, right.add_as(column, &wanted.name)),
    };
    let positions: Vec<(bool, usize)> = wanted.iter().map(position).collect();
    let (left, right) = (left.prune()?, right.prune()?);
    if !nests_wanted {
        nested = nested.map(|_| right.schema().clone());
    }
    let join = Join { kind, left_keys, right_keys, nested };
    let (schema, offset) = (join.schema(left.schema(), right.schema()), left.width());
    let joined = table.replaced(Step::Join(join), vec![left, right], schema);
    Ok(pick(joined, positions.iter().map(|&(is_right, at)| if is_right { offset + at } else { at })))
}
