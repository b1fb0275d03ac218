//! Lists side by side, as the columns of a table. Short ones are padded with null.

use std::iter::{self, Fuse};
use std::sync::Arc;

use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, Column, ColumnBuilder, later};
use pqfold_eval::table::{OnColumns, Row, Schema, Step};
use pqfold_eval::{Context, Items, Lazy, Result, Table};

pub fn zipped(cx: &Context, schema: Schema, lists: Vec<Lazy>) -> Table {
    let origins: Vec<Option<(Table, usize)>> = lists.iter().map(origin).collect();
    let Some((table, _)) = origins.iter().flatten().next().cloned() else {
        return Table::generate(cx, Vec::new(), schema, move |_| rows(&lists));
    };
    // `Table.ToColumns(table) & {added}` reads the table once, and not once for each column.
    let (mut read, mut sources) = (Vec::new(), Vec::new());
    for origin in origins {
        let column = origin.filter(|(other, _)| other.is(&table)).map(|(_, column)| table.keep(column));
        sources.push(column.is_some().then_some(read.len()));
        read.extend(column);
    }
    let (by_row, lists) = (lists.clone(), Arc::new(lists));
    let on_batches = move |batches: Batches| {
        let (lists, sources) = (lists.clone(), sources.clone());
        later(move || beside(batches, &lists, &sources))
    };
    table
        .project_positional(read)
        .derive(schema, move |_| rows(&by_row))
        .on_columns(OnColumns::InTurn(Arc::new(on_batches)))
}

/// The table and the column that a list is, unless the table is small.
fn origin(list: &Lazy) -> Option<(Table, usize)> {
    let list = list.get().ok()?;
    let column = list.as_list().ok()?.as_column().filter(|column| !column.is_in_memory())?;
    let Step::Project(outputs) = column.step() else { return None };
    Some((column.inputs()[0].clone(), outputs[0].as_column()?))
}

fn items(list: &Lazy) -> Result<Fuse<Items>> {
    Ok(list.get()?.as_list()?.items().fuse())
}

fn rows(lists: &[Lazy]) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    let mut columns: Vec<_> = lists.iter().map(items).collect::<Result<_>>()?;
    Ok(iter::from_fn(move || {
        let cells: Vec<Option<Result<Lazy>>> = columns.iter_mut().map(Iterator::next).collect();
        let goes_on = cells.iter().any(Option::is_some);
        goes_on.then(|| cells.into_iter().map(|cell| cell.unwrap_or(Ok(Lazy::default()))).collect())
    }))
}

/// `sources` has, for each list, its column in `batches` if it is one.
fn beside(batches: Batches, lists: &[Lazy], sources: &[Option<usize>]) -> Result<Batches> {
    let open =
        |(list, source): (&Lazy, &Option<usize>)| source.map_or_else(|| items(list).map(Err), |column| Ok(Ok(column)));
    let mut sources: Vec<Result<usize, Fuse<Items>>> = lists.iter().zip(sources).map(open).collect::<Result<_>>()?;
    let mut batches = batches.fuse();
    let mut next = move || -> Result<Vec<Result<Batch>>> {
        let batch = batches.next().transpose()?;
        let (mut most, mut rows) = batch.as_ref().map_or((BATCH_ROWS, 0), |batch| (batch.rows, batch.rows));
        let (mut builders, mut failure) = (Vec::new(), None);
        for items in sources.iter_mut().filter_map(|source| source.as_mut().err()) {
            let mut cells = ColumnBuilder::new(most);
            if let Err(error) = items.take(most).try_for_each(|item| item.map(|item| cells.push(item.into_value()))) {
                (most, failure) = (cells.len(), Some(error));
            }
            rows = rows.max(cells.len());
            builders.push(cells);
        }
        let mut builders = builders.into_iter();
        let column = |source: &Result<usize, _>| -> Column {
            let mut cells = match (source, &batch) {
                (Ok(column), Some(batch)) => return batch.columns[*column].clone(),
                (Ok(_), None) => ColumnBuilder::new(0),
                (Err(_), _) => builders.next().unwrap_or_else(|| ColumnBuilder::new(0)),
            };
            cells.push_nulls(rows - cells.len());
            cells.finish()
        };
        let zipped = Batch { columns: sources.iter().map(column).collect(), rows }.slice(0, rows.min(most));
        Ok(Some(zipped).filter(|zipped| zipped.rows > 0).map(Ok).into_iter().chain(failure.map(Err)).collect())
    };
    let steps =
        iter::from_fn(move || Some(next().unwrap_or_else(|error| vec![Err(error)])).filter(|step| !step.is_empty()));
    Ok(Box::new(steps.flatten()))
}
