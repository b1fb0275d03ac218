//! The rows of a query as Arrow batches.

use std::any::Any;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use pqfold_connectors::arrow::{export, infer_schema};
use pqfold_engine::from_datafusion;
use pqfold_eval::column::{self, Batch};
use pqfold_eval::table::Step;
use pqfold_eval::{Error, Result, Table};

use super::source::Planned;
use crate::Session;
use crate::output::as_table;
use crate::session::Life;

/// The rows of a query, computed as they are read. They end after an error, such as that of a cell.
pub struct Batches {
    schema: SchemaRef,
    /// For each column, where it is in the input, if it is handed on as it came.
    untouched: Vec<Option<usize>>,
    /// The input, and the batch and the row that are next in it.
    input: Option<(Planned, usize, usize)>,
    /// The other columns, and what is left of their last batch.
    computed: (column::Batches, Batch),
    rows: usize,
    is_over: bool,
    table: Table,
    _life: Arc<Life>,
}

impl Session {
    /// Evaluates a query, and starts to read its rows. A record is one row, and a list or a scalar one column.
    ///
    /// A column has the Arrow type that `pqfold run -o x.parquet` gives it. But as long as no step drops or moves a
    /// row, the columns of [`Inputs::batches`](crate::Inputs::batches) that are not changed come back as the same
    /// arrays, whatever their types.
    pub fn batches(&self, query: &str) -> Result<Batches> {
        self.read(query, |value| Batches::new(self, &as_table(self.context(), value)?, None))
    }
}

/// The input whose column this is, its position there, and whether the rows are still the same.
pub(super) fn origin(mut table: &Table, mut column: usize) -> Option<(&Planned, usize, bool)> {
    let mut is_untouched = true;
    loop {
        match table.step() {
            Step::Scan(source) => {
                let input: &Planned = (&**source as &dyn Any).downcast_ref()?;
                return Some((input, column, is_untouched && input.held().is_some()));
            }
            Step::Project(outputs) => column = outputs[column].as_column()?,
            Step::Index if column + 1 < table.width() => {}
            Step::Filter(_) | Step::Sort(_) | Step::Slice { .. } | Step::Distinct(_) => is_untouched = false,
            _ => return None,
        }
        table = &table.inputs()[0];
    }
}

impl Batches {
    /// With a `schema`, the columns get its types.
    pub(super) fn new(session: &Session, table: &Table, schema: Option<SchemaRef>) -> Result<Self> {
        let origins = Vec::from_iter((0..table.width()).map(|at| origin(table, at)));
        let own_field = |at: usize| origins[at].map(|(input, column, _)| &input.fields[column]);
        let stays = |at: usize| {
            let has_type =
                |schema: &SchemaRef| own_field(at).is_some_and(|own| own.data_type() == schema.field(at).data_type());
            origins[at].filter(|&(.., is_untouched)| is_untouched && schema.as_ref().is_none_or(has_type))
        };
        let untouched = Vec::from_iter((0..table.width()).map(|at| Some(stays(at)?.1)));
        let input = (0..table.width()).find_map(stays).map(|(input, ..)| (input.clone(), 0, 0));
        let others = table.select((0..table.width()).filter(|&at| untouched[at].is_none()));
        let computed = match (&input, others.width()) {
            (Some(_), 0) => Box::new(std::iter::repeat_with(|| Ok(Batch::nulls(0, usize::MAX)))),
            (Some(_), _) => others.read_batches(true)?,
            (None, _) => table.batches()?,
        };
        let (schema, computed) = match schema {
            Some(schema) => (schema, computed),
            None => {
                let (inferred, computed) = infer_schema(others.schema(), computed)?;
                let mut inferred = inferred.fields().iter();
                let field = |at: usize| {
                    let inferred = untouched[at].is_none().then(|| inferred.next()).flatten();
                    let is_string = |own: &&Arc<Field>| matches!(own.data_type(), DataType::Utf8 | DataType::LargeUtf8);
                    let field = own_field(at).filter(is_string).or(inferred).or(own_field(at))?;
                    Some(Field::clone(field).with_name(table.names()[at].as_str()))
                };
                (Arc::new(Schema::new(Vec::from_iter((0..table.width()).filter_map(field)))), computed)
            }
        };
        let (computed, table, _life) = ((computed, Batch::nulls(0, 0)), table.clone(), session.life.clone());
        Ok(Self { schema, untouched, input, computed, rows: 0, is_over: false, table, _life })
    }

    /// That of every batch. It is known even if there are no rows.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The unread rows of the input's next batch.
    fn given(&mut self) -> Option<RecordBatch> {
        let (input, at, row) = self.input.as_mut()?;
        let batches = &input.held()?.batches;
        while batches.get(*at)?.num_rows() == *row {
            (*at, *row) = (*at + 1, 0);
        }
        Some(batches[*at].slice(*row, batches[*at].num_rows() - *row))
    }

    fn read(&mut self) -> Result<Option<RecordBatch>> {
        let (cx, given) = (self.table.context().clone(), self.given());
        cx.check()?;
        if self.input.is_some() && given.is_none() {
            return Ok(None);
        }
        let (rest, last) = &mut self.computed;
        while last.rows == 0 {
            let Some(batch) = rest.next().transpose()? else { return cx.check().map(|()| None) };
            *last = batch;
        }
        let rows = given.as_ref().map_or(last.rows, |given| given.num_rows().min(last.rows));
        let (now, later) = (last.slice(0, rows), last.slice(rows, last.rows - rows));
        *last = later;
        let mut computed = now.columns.iter();
        let array = |(field, untouched): (&Arc<Field>, &Option<usize>)| -> Option<Result<ArrayRef>> {
            Some(match (untouched, &self.input, &given) {
                (Some(at), Some((input, ..)), Some(given)) => input.array(given, *at).map(|array| array.slice(0, rows)),
                _ => export(computed.next()?, field, true)
                    .map_err(|misfit| misfit.error.in_cell(self.rows + misfit.row, field.name())),
            })
        };
        let arrays = self.schema.fields().iter().zip(&self.untouched).filter_map(array).collect::<Result<_>>()?;
        self.rows += rows;
        self.input.iter_mut().for_each(|(.., row)| *row += rows);
        let counted = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &counted).map(Some).map_err(from_datafusion)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = (!self.is_over).then(|| self.read().map_err(self.table.locator()).transpose())?;
        self.is_over = !matches!(batch, Some(Ok(_)));
        batch
    }
}
