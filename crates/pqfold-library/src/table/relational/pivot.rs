//! Turning the values of a column into columns.

use std::iter;
use std::sync::Arc;

use pqfold_eval::column::{Batch, Batches, Column, Numbering};
use pqfold_eval::native::Reduction;
use pqfold_eval::table::{Field, OnColumns, Row, RowExpr, Schema, SortKey};
use pqfold_eval::{Function, Key, Kind, Lazy, List, Names, Result, Table, Text, Type, Value, m_fn};

use super::{library_function, of_column};

/// Makes a column for each name in `pivotValues`, from the `valueColumn` of the rows that have that name in
/// `attributeColumn`. There is a row for each value of the other columns, sorted by them. `aggregationFunction` gets
/// a cell's values as a list; without it, several values are an error in that cell.
#[m_fn(
    "Table.Pivot(table as table, pivotValues as list, attributeColumn as text, valueColumn as text, optional aggregationFunction as nullable function) as table"
)]
fn pivot(table: &Table, names: &List, attribute: &Text, value: &Text, aggregation: Option<&Function>) -> Result<Table> {
    let (cx, input) = (table.context(), table.schema());
    let (attribute_at, value_at) = (input.index(attribute)?, input.index(value)?);
    let keys: Vec<usize> = (0..table.width()).filter(|at| ![attribute_at, value_at].contains(at)).collect();
    let names: Vec<Text> = names.to_values()?.iter().map(|name| name.as_text().cloned()).collect::<Result<_>>()?;
    let ty = cell_type(&input[value_at].ty, aggregation);
    let pivoted = names.iter().map(|name| Field::new(name.clone(), ty.clone()));
    let schema = Schema::new(keys.iter().map(|&key| input[key].clone()).chain(pivoted).collect())?;

    let aggregation = aggregation.cloned().map_or_else(|| library_function(cx, "List.SingleOrDefault"), Ok)?;
    let cell = of_column(cx, &aggregation, RowExpr::Column(keys.len() + 1), value);
    let cells = table.group_with([&keys[..], &[attribute_at]].concat(), vec![(Field::untyped(value.clone()), cell)])?;
    let sorted = cells.sort((0..keys.len()).map(|column| SortKey { column, descending: false }).collect());
    let absent = Lazy::new(move || aggregation.apply(List::default().into()));
    let (width, names) = (keys.len(), Names::new(names));
    let columns = (names.clone(), absent.clone());
    let on_batches = move |cells| spread_batches(cells, width, columns.0.clone(), columns.1.clone());
    let spread = sorted.derive(schema, move |cells| spread(cells, width, names.clone(), absent.clone()));
    Ok(spread.on_columns(OnColumns::InTurn(Arc::new(on_batches))))
}

fn cell_type(values: &Type, aggregation: Option<&Function>) -> Type {
    match aggregation.map(|function| function.native().and_then(|native| native.reduces)) {
        None | Some(Some(Reduction::Sum | Reduction::Min | Reduction::Max)) => values.to_nullable(),
        Some(Some(Reduction::Count | Reduction::NonNullCount)) => Type::of(Kind::Number),
        Some(_) => Type::any(),
    }
}

/// `cells` has `width` keys, by which it is sorted, then an attribute and a value.
fn spread(
    cells: &Table,
    width: usize,
    names: Names,
    absent: Lazy,
) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    let (mut cells, keys, mut current) = (cells.rows()?.fuse(), Vec::from_iter(0..width), None::<(Key, Row)>);
    let mut next = move || {
        for cell in cells.by_ref() {
            let cell = cell?;
            let key = Key::of_cells(&cell, &keys)?;
            let finished = current.take_if(|(previous, _)| *previous != key);
            let blank = || cell[..width].iter().cloned().chain(iter::repeat_n(absent.clone(), names.len())).collect();
            let (_, row) = current.get_or_insert_with(|| (key, blank()));
            if let Value::Text(attribute) = cell[width].get()?.plain()
                && let Some(at) = names.position(attribute)
            {
                row[width + at] = cell[width + 1].clone();
            }
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok(current.take())
    };
    Ok(iter::from_fn(move || next().map(|finished| finished.map(|(_, row)| row)).transpose()))
}

/// As [`spread`].
fn spread_batches(cells: Batches, width: usize, names: Names, absent: Lazy) -> Batches {
    const MOST_CELLS: usize = 1 << 20;
    let (keys, mut open) = (Vec::from_iter(0..width), Batch::nulls(width + 2, 0));
    let step = (MOST_CELLS / names.len().max(1)).max(64);
    let cells = cells.flat_map(move |batch| match batch {
        Ok(batch) => Vec::from_iter(
            (0..batch.rows).step_by(step).map(|start| Ok(batch.slice(start, step.min(batch.rows - start)))),
        ),
        failure => vec![failure],
    });
    Box::new(cells.map(Some).chain([None]).map(move |batch| {
        let (batch, open_rows) = (batch.transpose()?, open.clone());
        let is_last = batch.is_none();
        let cells = Batch::concat(width + 2, &[[open_rows].as_slice(), batch.as_slice()].concat())?;
        let mut rows = Numbering::new(width).add(&cells.select(&keys))?.numbers;
        // The last key may go on in the next batch.
        let count = rows.last().map_or(0, |last| last + u32::from(is_last));
        rows.truncate(rows.partition_point(|&row| row < count));
        open = cells.slice(rows.len(), cells.rows - rows.len());
        let (mut firsts, mut sources) =
            (vec![0; count as usize], vec![vec![cells.rows as u32; count as usize]; names.len()]);
        for (cell, &row) in rows.iter().enumerate().rev() {
            firsts[row as usize] = cell as u32;
            let position = |name: &str| names.position(name);
            let attributes = &cells.columns[width];
            if let Some(at) =
                attributes.text(cell).map_or_else(|| position(attributes.get(cell).ready()?.as_text().ok()?), position)
            {
                sources[at][row as usize] = cell as u32;
            }
        }
        let has_gaps = sources.iter().flatten().any(|&source| source as usize == cells.rows);
        let values = Column::concat(&[
            &cells.columns[width + 1],
            &Column::repeat(&if has_gaps { absent.clone() } else { Lazy::default() }, 1),
        ]);
        let mut spread = cells.select(&keys).take(&firsts.into());
        spread.columns.extend(sources.into_iter().map(|sources| values.take(&sources.into())));
        Ok(spread)
    }))
}
