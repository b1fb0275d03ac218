//! A lakehouse's SQL endpoint: the subset of T-SQL on its Delta tables, run by DataFusion.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TableType, TypeSignature, Volatility,
};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::{SinkExt, StreamExt};
use pqfold_engine::runtime::block_on;
use pqfold_eval::column::{Batch, Batches, Column};
use pqfold_eval::{Context, Error, Lazy, Result, Table, Value};
use pqfold_tsql::{Backend, Call, Engine, Name, Object, ObjectKind, Output, Query, StoredColumn, StoredTable, Ty};

use super::{ItemKey, ItemKind, Lakehouse, Workspace};
use crate::arrow::{export, import};
use crate::sql::script::{Answer, GoOn, Ran, Script, now};
use crate::{Host, delta};

impl Lakehouse {
    /// `name` is the lakehouse's own.
    pub fn run(&self, cx: &Context, name: &str, script: &Script, answer: Answer) -> Result<String> {
        // One partition keeps the rows of a plain SELECT in the table's order.
        let session = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
        let mut endpoint = Endpoint { cx, name, lakehouse: self, session, tables: 0, go_on: script.go_on.clone() };
        let outcome = pqfold_tsql::Script::parse(script.text)?.run(&mut endpoint, script.parameters, now(cx)?)?;
        answer(Ran::of(cx, outcome)?)
    }
}

struct Endpoint<'a> {
    cx: &'a Context,
    name: &'a str,
    lakehouse: &'a Lakehouse,
    session: SessionContext,
    tables: usize,
    go_on: GoOn,
}

impl Endpoint<'_> {
    /// A database that the config does not know is taken to be this one, under its name in Fabric.
    fn lakehouse(&self, database: Option<&str>) -> Result<Lakehouse> {
        let Some(key) = database.map(|name| ItemKey::Name(name.into())) else { return Ok(self.lakehouse.clone()) };
        let (items, workspace) = (&Host::of(self.cx)?.connections.fabric, Workspace::of(self.cx)?);
        match ItemKind::Lakehouse.mapped(&key, &items.lakehouses, &workspace) {
            Some(other) => Ok(other.target.clone()),
            None if ItemKind::Warehouse.mapped(&key, &items.warehouses, &workspace).is_some() => {
                Err(Error::unsupported(format!("In a lakehouse, a name from the warehouse '{}'", key.text()))
                    .with_hint("use the warehouse's own connection"))
            }
            None => Ok(self.lakehouse.clone()),
        }
    }
}

impl Backend for Endpoint<'_> {
    fn engine(&self) -> Engine {
        Engine::DataFusion
    }

    fn database(&self) -> &str {
        self.name
    }

    fn objects(&mut self, database: Option<&str>) -> Result<Vec<Object>> {
        let tables = self.lakehouse(database)?.existing_tables(self.cx)?;
        Ok(tables.into_iter().map(|(schema, name)| Object { schema, name, kind: ObjectKind::Table }).collect())
    }

    /// Lists, records and maps are left out, as in Fabric.
    fn table(&mut self, name: &Name) -> Result<Option<StoredTable>> {
        let place = self.lakehouse(name.database.as_deref())?.table(self.cx, Some(name.schema()), &name.name)?;
        if !delta::exists(self.cx, &place)? {
            return Ok(None);
        }
        let table = delta::read(self.cx, &place)?;
        let table = table.select((0..table.width()).filter(|&at| Ty::holding(&table.schema()[at].ty) != Ty::Any));
        let column = |(at, field): (usize, &pqfold_eval::table::Field)| StoredColumn {
            name: field.name.to_string(),
            sql: format!("c{at}"),
            ty: Ty::holding(&field.ty),
            is_nullable: field.ty.nullable,
            is_identity: false,
        };
        let columns: Vec<StoredColumn> = table.schema().iter().enumerate().map(column).collect();
        let schema = Arc::new(Schema::new(Vec::from_iter(columns.iter().map(|it| field(&it.sql, it.ty)))));
        self.tables += 1;
        let (sql, rows) = (format!("delta{}", self.tables), Rows { table, schema, go_on: self.go_on.clone() });
        self.session.register_table(&sql, Arc::new(rows)).map_err(failure)?;
        Ok(Some(StoredTable { sql, columns }))
    }

    fn query(&mut self, Query { sql, calls, columns }: Query, _: bool) -> Result<Batches> {
        let any = [TypeSignature::Nullary, TypeSignature::VariadicAny];
        for call in calls {
            // Only a call with no arguments, such as NEWID, can give another value each time.
            let volatility =
                if sql.contains(&format!("{}()", call.name)) { Volatility::Volatile } else { Volatility::Immutable };
            self.session.register_udf(ScalarUDF::from(Function(call, Signature::one_of(any.to_vec(), volatility))));
        }
        let mut batches = block_on(async { self.session.sql(&sql).await?.execute_stream().await }).map_err(failure)?;
        let values = move |batch: RecordBatch| {
            let column = |(array, output): (&ArrayRef, &Output)| {
                let value = |cell: Lazy| Lazy::from_result(cell.into_value().and_then(|cell| output.value(cell)));
                Ok(import(array)?.iter().map(value).collect::<Column>())
            };
            Ok(Batch {
                columns: batch.columns().iter().zip(&columns).map(column).collect::<Result<_>>()?,
                rows: batch.num_rows(),
            })
        };
        Ok(Box::new(std::iter::from_fn(move || Some(block_on(batches.next())?.map_err(failure).and_then(&values)))))
    }

    fn execute(&mut self, _: &str, _: &[Call]) -> Result<usize> {
        Err(read_only())
    }

    fn procedure(&mut self, _: &Name) -> Result<Option<String>> {
        Ok(None)
    }

    fn set_procedure(&mut self, _: &Name, _: Option<&str>) -> Result<()> {
        Err(read_only())
    }

    fn go_on(&self) -> Result<()> {
        (self.go_on)()
    }
}

fn read_only() -> Error {
    Error::unsupported("Changing a lakehouse with SQL")
}

fn failure(error: DataFusionError) -> Error {
    match error.find_root() {
        DataFusionError::External(own) if let Some(own) = own.downcast_ref::<Error>() => own.clone(),
        other => Error::data_source(format!("T-SQL on a lakehouse: {}", other.message())),
    }
}

fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

/// For cells of this type.
fn field(name: &str, ty: Ty) -> Field {
    let cell = match ty {
        Ty::Text(_) => DataType::Utf8View,
        Ty::Binary => DataType::Binary,
        Ty::Float => DataType::Float64,
        Ty::Decimal(_, scale) => DataType::Decimal128(38, scale as i8),
        _ => DataType::Int64,
    };
    Field::new(name, cell, true)
}

fn array(column: &Column, field: &Field) -> Result<ArrayRef> {
    export(column, field, false).map_err(|misfit| misfit.error)
}

/// A table as dataflows read it, which is with the last digit of its latest times.
#[derive(Clone)]
struct Rows {
    table: Table,
    schema: SchemaRef,
    go_on: GoOn,
}

impl Rows {
    fn cells(&self, batch: &Batch) -> Result<RecordBatch> {
        (self.go_on)()?;
        let column = |at: usize| match Ty::holding(&self.table.schema()[at].ty) {
            ty if ty.is_temporal() || ty == Ty::Bit => {
                let cell = |cell: Lazy| Lazy::from_result(cell.into_value().map(|value| ty.to_cell(value)));
                array(&batch.columns[at].iter().map(cell).collect(), self.schema.field(at))
            }
            _ => array(&batch.columns[at], self.schema.field(at)),
        };
        let arrays = (0..batch.columns.len()).map(column).collect::<Result<_>>()?;
        let counted = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &counted).map_err(pqfold_engine::from_datafusion)
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.fmt(f)
    }
}

#[async_trait]
impl TableProvider for Rows {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        let wanted = projection.cloned().unwrap_or_else(|| (0..self.table.width()).collect());
        let schema = Arc::new(self.schema.project(&wanted)?);
        let rows = Self { table: self.table.select(wanted), schema: schema.clone(), ..self.clone() };
        Ok(Arc::new(StreamingTableExec::try_new(schema, vec![Arc::new(rows)], None, [], false, None)?))
    }
}

impl PartitionStream for Rows {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Reading a table blocks, so it has a thread of its own.
    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let ((mut sender, receiver), rows) = (futures::channel::mpsc::channel(2), self.clone());
        std::thread::spawn(move || {
            let batches = rows.table.batches().unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
            let mut cells = batches.map(|batch| rows.cells(&batch?)).map(|batch| batch.map_err(external));
            cells.try_for_each(|batch| block_on(sender.send(batch)))
        });
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), receiver))
    }
}

struct Function(Call, Signature);

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn signature(&self) -> &Signature {
        &self.1
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(field("", self.0.result).data_type().clone())
    }

    fn invoke_with_args(&self, given: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        let arrays = given.args.iter().map(|it| it.to_array(given.number_rows)).collect::<Result<Vec<_>, _>>()?;
        let call = || {
            let columns = arrays.iter().map(|array| import(array)).collect::<Result<Vec<_>>>()?;
            let cell = |row: usize| {
                let cells =
                    columns.iter().map(|column| column.get(row).into_value()).collect::<Result<Vec<Value>>>()?;
                (self.0.body)(&cells).map(Lazy::from)
            };
            array(&(0..given.number_rows).map(cell).collect::<Result<Column>>()?, &field("", self.0.result))
        };
        call().map(ColumnarValue::Array).map_err(external)
    }
}
