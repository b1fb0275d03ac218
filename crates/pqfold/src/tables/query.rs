//! A query as a table in the host's DataFusion context.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, SchemaRef, TimeUnit};
use datafusion::catalog::{Session as Catalog, TableProvider};
use datafusion::error::Result as DataFusionResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{TryFutureExt, TryStreamExt, stream};
use pqfold_connectors::parquet::types;
use pqfold_eval::table::{RowExpr, RowOp};
use pqfold_eval::{BinaryOp, Comparison, LazyOp, Result, Table, UnaryOp};

use super::Batches;
use super::batches::origin;
use super::literal::{OPERATORS, literal};
use super::stream::external;
use crate::output::as_table;
use crate::{Project, Session};

impl Project {
    /// A query as a table for `SessionContext::register_table`. This call evaluates it as far as its columns.
    ///
    /// Each scan is a session of its own. The scan's columns, its limit and its comparisons of a column with a value
    /// become last steps of the query, and so fold into its source as any others do.
    pub fn table_provider(&self, query: &str) -> Result<Arc<dyn TableProvider>> {
        let schema = self.start()?.batches(query)?.schema();
        Ok(Arc::new(QueryTable { project: self.clone(), query: query.into(), schema }))
    }
}

#[derive(Clone)]
struct QueryTable {
    project: Project,
    query: String,
    schema: SchemaRef,
}

#[derive(Clone, Debug)]
struct QueryScan {
    table: QueryTable,
    /// Of the columns that are read.
    schema: SchemaRef,
    filters: Vec<Expr>,
    limit: Option<usize>,
}

#[async_trait]
impl TableProvider for QueryTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::View
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> DataFusionResult<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.condition(filter, &|_| Some(0), 0) {
            Some(_) => TableProviderFilterPushDown::Inexact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        _: &dyn Catalog,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> DataFusionResult<Arc<dyn ExecutionPlan>> {
        let schema = datafusion::common::project_schema(&self.schema, projection)?;
        let limit = limit.filter(|_| filters.is_empty());
        let scan = QueryScan { table: self.clone(), schema: schema.clone(), filters: filters.to_vec(), limit };
        Ok(Arc::new(StreamingTableExec::try_new(schema, vec![Arc::new(scan)], None, [], false, limit)?))
    }
}

impl QueryTable {
    /// A condition that keeps at least the rows that `filter` does. `find` gives the position of a column.
    fn condition(&self, filter: &Expr, find: &dyn Fn(&str) -> Option<usize>, depth: usize) -> Option<RowExpr> {
        const DEEPEST: usize = 100;
        let part = |part: &Expr| self.condition(part, find, depth + 1);
        let join = |op, left, right| RowExpr::apply(RowOp::Lazy(op), vec![left, right]);
        let null_test =
            |column: &Expr, comparison| Some(compare(find(&column.try_as_col()?.name)?, comparison, RowExpr::null()));
        match filter {
            _ if depth == DEEPEST => None,
            Expr::IsNull(column) => null_test(column, Comparison::Equal),
            Expr::IsNotNull(column) => null_test(column, Comparison::NotEqual),
            Expr::InList(list) if !list.negated && list.list.len() <= DEEPEST => {
                let tests = list.list.iter().map(|value| self.comparison(&list.expr, Operator::Eq, value, find));
                tests.collect::<Option<Vec<_>>>()?.into_iter().reduce(|left, right| join(LazyOp::Or, left, right))
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
                Operator::And => Some(join(LazyOp::And, part(left)?, part(right)?)),
                Operator::Or => Some(join(LazyOp::Or, part(left)?, part(right)?)),
                _ => self.comparison(left, *op, right, find),
            },
            _ => None,
        }
    }

    fn comparison(
        &self,
        column: &Expr,
        operator: Operator,
        value: &Expr,
        find: &dyn Fn(&str) -> Option<usize>,
    ) -> Option<RowExpr> {
        let (name, Expr::Literal(scalar, _)) = (&column.try_as_col()?.name, value) else { return None };
        let (ty, column) = (self.schema.field_with_name(name).ok()?.data_type(), find(name)?);
        let &(comparison, _) = OPERATORS.iter().find(|(_, own)| *own == operator)?;
        let value = types::column(&scalar.to_array().ok()?).ok()?.get(0).get().ok()?;
        // A column with a zone holds another kind of value. Any other loses its last digit on the way out.
        let ty = match ty {
            DataType::Timestamp(_, Some(_)) => return None,
            DataType::Timestamp(..) => &DataType::Timestamp(TimeUnit::Nanosecond, None),
            other => other,
        };
        literal(&value, comparison, ty)?;
        Some(match ty.is_floating() && !comparison.is_equality() {
            // DataFusion gives NaN a place in the order, and M fails it in every test.
            true => RowExpr::apply(
                RowOp::Unary(UnaryOp::Not),
                vec![compare(column, comparison.negated(), RowExpr::constant(value))],
            ),
            false => compare(column, comparison, RowExpr::constant(value)),
        })
    }
}

fn compare(column: usize, comparison: Comparison, value: RowExpr) -> RowExpr {
    RowExpr::apply(RowOp::Binary(BinaryOp::Compare(comparison)), vec![RowExpr::Column(column), value])
}

impl QueryScan {
    fn open(&self, session: &Session) -> Result<Batches> {
        session.read(&self.table.query, |value| {
            let table = self.narrowed(as_table(session.context(), value)?);
            let columns = self.schema.fields().iter().map(|field| table.schema().index(field.name()));
            Batches::new(session, &table.select(columns.collect::<Result<Vec<_>>>()?), Some(self.schema.clone()))
        })
    }

    /// Arrays that are handed on as they came are cheaper for DataFusion to filter.
    fn narrowed(&self, table: Table) -> Table {
        if (0..table.width()).any(|at| origin(&table, at).is_some_and(|(.., is_untouched)| is_untouched)) {
            return table;
        }
        let find = |name: &str| table.names().position(name);
        let conditions = self.filters.iter().filter_map(|filter| self.table.condition(filter, &find, 0));
        let filtered = conditions.fold(table.clone(), |table, condition| table.filter(condition));
        self.limit.map_or(filtered.clone(), |limit| filtered.slice(0, Some(limit)))
    }
}

impl PartitionStream for QueryScan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (project, scan) = (self.table.project.clone(), self.clone());
        let opening = async move { project.stream_of(move |session| scan.open(session)).await };
        Box::pin(RecordBatchStreamAdapter::new(
            self.schema.clone(),
            stream::once(opening.map_err(external)).try_flatten(),
        ))
    }
}

impl fmt::Debug for QueryTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the M query {}", self.query)
    }
}
