//! Finds what is read of the tables that a grouping nests, so that it keeps fewer columns, or one row of each group.

use super::columns::prune;
use crate::limits::{deep, guard};
use crate::table::{Aggregate, Applied, GroupRows, RowExpr, RowOp, SortKey, Step, Table, Wanted};
use crate::{Function, Lazy, Result, Route, Text};

/// Something that is done to a value.
#[derive(Clone)]
enum Link {
    Call(Function, Vec<Lazy>),
    Row(usize),
    Fields(Vec<Text>),
    /// Only whether it is an error counts.
    Evaluated,
}

/// The ways in which a value is read, each a chain whose last link is applied first. An empty chain reads all of it.
type Uses = Vec<Vec<Link>>;

fn whole() -> Uses {
    vec![Vec::new()]
}

pub fn narrow(table: &Table) -> Result<Table> {
    // The row route defines the answer, so it goes without.
    match table.0.has_groups && table.context().route != Route::Rows {
        true => narrowed(table, vec![whole(); table.width()]),
        false => Ok(table.clone()),
    }
}

fn narrowed(table: &Table, uses: Vec<Uses>) -> Result<Table> {
    if !table.0.has_groups {
        return Ok(table.clone());
    }
    let mut step = table.step().clone();
    let mut beneath: Vec<Vec<Uses>> = table.inputs().iter().map(|input| vec![whole(); input.width()]).collect();
    let with_whole = |mut uses: Vec<Uses>, columns: &[usize]| {
        columns.iter().for_each(|&column| uses[column] = whole());
        uses
    };
    match &mut step {
        Step::Project(outputs) => {
            beneath[0].fill(Uses::new());
            outputs.iter().zip(&uses).for_each(|(output, uses)| trace(output, uses, &mut beneath[0]));
        }
        Step::Filter(condition) => {
            beneath[0] = uses;
            trace(condition, &whole(), &mut beneath[0]);
        }
        Step::Index | Step::Slice { .. } => beneath[0] = uses[..table.inputs()[0].width()].to_vec(),
        Step::Sort(keys) => beneath[0] = with_whole(uses, &Vec::from_iter(keys.iter().map(|key| key.column))),
        Step::Distinct(keys) => beneath[0] = with_whole(uses, keys),
        Step::Join(join) => beneath[0] = with_whole(uses[..table.inputs()[0].width()].to_vec(), &join.left_keys),
        Step::Derive(derive) => {
            let copied = derive.copies.iter().flat_map(|copies| copies.iter().zip(&uses));
            copied.filter_map(|(copy, uses)| copy.zip(Some(uses))).for_each(|(at, uses)| beneath[0][at] = uses.clone());
            if let Some((column, names)) = &derive.opens {
                beneath[0][*column] = vec![vec![Link::Fields(names.to_vec())]];
            }
        }
        Step::Group { keys, aggregates } => {
            for (aggregate, uses) in aggregates.iter_mut().zip(&uses[keys.len()..]) {
                if let Aggregate::Rows(rows) = aggregate {
                    keep_only(rows, &Table::probe(table.context(), &rows.schema), uses);
                }
            }
        }
        Step::Literal(_) | Step::Scan(_) | Step::Concat => {}
    }
    let inputs = guard(|| table.inputs().iter().zip(beneath).map(|(input, uses)| narrowed(input, uses)).collect())?;
    Ok(table.replaced(step, inputs, table.schema().clone()))
}

/// Adds the uses that `expr` makes of each column, when its own value has `uses`.
fn trace(expr: &RowExpr, uses: &Uses, columns: &mut [Uses]) {
    const MOST_USES: usize = 256;
    if uses.is_empty() {
        return;
    }
    let Some((op, operands)) = expr.parts() else {
        if let Some(known) = expr.as_column().map(|column| &mut columns[column]) {
            known.extend_from_slice(uses);
            if known.len() > MOST_USES {
                *known = whole();
            }
        }
        return;
    };
    let after = |link: Link| uses.iter().map(|chain| [chain, std::slice::from_ref(&link)].concat()).collect();
    let constant = |operand: &RowExpr| if let RowExpr::Constant(value) = operand { Some(value.clone()) } else { None };
    let (first, others) = match (op, operands) {
        (RowOp::As(_), _) => (uses.clone(), whole()),
        (RowOp::Then, _) => (vec![vec![Link::Evaluated]], uses.clone()),
        (RowOp::Field { name, .. }, _) => (vec![vec![Link::Fields(vec![name.clone()])]], whole()),
        (RowOp::Item { .. }, [_, position])
            if let Some(row) = position.as_value().and_then(|row| row.as_i64().ok()?.try_into().ok()) =>
        {
            (after(Link::Row(row)), whole())
        }
        (RowOp::Call(function), [_, arguments @ ..])
            if let Some(arguments) = arguments.iter().map(constant).collect() =>
        {
            (after(Link::Call(function.clone(), arguments)), whole())
        }
        _ => (whole(), whole()),
    };
    for (at, operand) in operands.iter().enumerate() {
        deep(|| trace(operand, if at == 0 { &first } else { &others }, columns));
    }
}

fn keep_only(rows: &mut GroupRows, probe: &Table, uses: &Uses) {
    let (mut is_read, mut firsts) = (vec![false; probe.width()], Vec::new());
    for chain in uses {
        let plan = followed(probe, chain);
        let all: Vec<Wanted> =
            plan.names().iter().cloned().zip(0..).map(|(name, column)| Wanted { column, name }).collect();
        let Ok(pruned) = prune(&plan, &all) else { return };
        let Some((steps, columns)) = pruned.on_probe() else { return };
        columns.iter().for_each(|&column| is_read[column] = true);
        let stored = |key: &SortKey| Some(SortKey { column: rows.columns[columns[key.column]]?, ..*key });
        let mut steps = steps.iter().filter(|step| !step.only_chooses_columns()).map(|step| step.step());
        firsts.push(match (steps.next(), steps.next()) {
            _ if matches!(chain[..], [Link::Evaluated]) => continue,
            (Some(Step::Slice { skip: 0, take: Some(1) }), _) => Some(Vec::new()),
            (Some(Step::Sort(keys)), Some(Step::Slice { skip: 0, take: Some(1) })) if is_on_probe(&pruned) => {
                keys.iter().map(stored).collect()
            }
            _ => None,
        });
    }
    if firsts.iter().all(|keys| *keys == firsts[0]) && rows.only_first_by.is_none() {
        rows.only_first_by = firsts.pop().flatten();
    }
    rows.columns.iter_mut().zip(is_read).for_each(|(column, is_read)| *column = column.filter(|_| is_read));
}

/// Whether the first step is the sort, whose keys are then the probe's own columns.
fn is_on_probe(plan: &Table) -> bool {
    plan.on_probe().is_some_and(|(steps, _)| matches!(steps[0].step(), Step::Sort(_)))
}

/// The part of the probe that a chain reads.
fn followed(probe: &Table, chain: &[Link]) -> Table {
    let (mut plan, mut is_row) = (probe.clone(), false);
    for link in chain.iter().rev() {
        let next = match link {
            Link::Fields(names) => {
                return plan.select((0..plan.width()).filter(|&at| names.contains(&plan.names()[at])));
            }
            Link::Evaluated => return plan.select([]),
            _ if is_row => None,
            Link::Row(row) => Some(Applied::Row(plan.slice(*row, Some(1)))),
            Link::Call(function, _) if function.native().is_some_and(|native| native.name == "Table.RowCount") => {
                return plan.select([]);
            }
            Link::Call(function, _) if function.native().is_none_or(|native| !native.name.starts_with("Table.")) => {
                None
            }
            Link::Call(function, arguments) => {
                let arguments: Result<Vec<_>> = arguments.iter().map(Lazy::get).collect();
                arguments.ok().and_then(|arguments| plan.applied(function, &arguments))
            }
        };
        (plan, is_row) = match next {
            Some(Applied::Table(table)) => (table, false),
            Some(Applied::Row(table)) => (table, true),
            None => break,
        };
    }
    plan
}
