//! A DataFusion table as a source.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, binary_expr, ident, lit};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt, stream};
use pqfold_engine::runtime::{block_on, unless_stopped};

use super::literal::{OPERATORS, literal};
use super::{Filter, Scan, Source, SourceError};

pub struct Provided {
    pub provider: Arc<dyn TableProvider>,
    pub context: SessionContext,
}

impl Source for Provided {
    fn schema(&self) -> SchemaRef {
        self.provider.schema()
    }

    fn accepts(&self, filter: &Filter) -> bool {
        let support = expression(filter, &self.schema()).map(|expr| self.provider.supports_filters_pushdown(&[&expr]));
        matches!(support, Some(Ok(support)) if !support.contains(&TableProviderFilterPushDown::Unsupported))
    }

    fn scan(&self, columns: &[&str], filters: &[Filter]) -> Result<Scan, SourceError> {
        let (schema, state) = (self.schema(), self.context.state());
        let mut projection = columns.iter().map(|name| schema.index_of(name)).collect::<Result<Vec<_>, _>>()?;
        projection.sort_unstable();
        let filters = Vec::from_iter(filters.iter().filter_map(|filter| expression(filter, &schema)));
        let plan = block_on(unless_stopped(self.provider.scan(&state, Some(&projection), &filters, None)))??;
        let (partitions, task) = (plan.output_partitioning().partition_count(), state.task_ctx());
        let mut batches = stream::iter(0..partitions).map(move |at| plan.execute(at, task.clone())).try_flatten();
        let mut next = move || Ok(block_on(unless_stopped(batches.try_next()))??);
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

fn expression(filter: &Filter, schema: &Schema) -> Option<Expr> {
    const MOST_ALTERNATIVES: usize = 200;
    let each = |parts: &[Filter]| Vec::from_iter(parts.iter().map(|part| expression(part, schema))).into_iter();
    match filter {
        Filter::Compare { column, comparison, value } => {
            let value = literal(value, *comparison, schema.field_with_name(column).ok()?.data_type())?;
            let (_, operator) = OPERATORS.iter().find(|(own, _)| own == comparison)?;
            Some(binary_expr(ident(column), *operator, lit(value)))
        }
        Filter::IsNull(column) => Some(ident(column).is_null()),
        Filter::IsNotNull(column) => Some(ident(column).is_not_null()),
        Filter::All(parts) => each(parts).flatten().take(MOST_ALTERNATIVES).reduce(Expr::and),
        Filter::Any(parts) if parts.len() > MOST_ALTERNATIVES => None,
        Filter::Any(parts) => each(parts).collect::<Option<Vec<_>>>()?.into_iter().reduce(Expr::or),
    }
}
