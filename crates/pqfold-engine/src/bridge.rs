//! Feeds our iterators to DataFusion's operators, and reads their streams as iterators.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::error::DataFusionError;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::expressions::Column;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use futures::StreamExt;
use parking_lot::Mutex;
use pqfold_eval::{Error, Result};

use crate::runtime::block_on;

type Arrays = Box<dyn Iterator<Item = Result<Vec<ArrayRef>>> + Send>;

/// The leaf of a DataFusion plan.
pub struct Feed {
    schema: SchemaRef,
    loaded: Mutex<Option<Arrays>>,
}

impl Feed {
    pub fn new(types: impl IntoIterator<Item = DataType>) -> Arc<Self> {
        Arc::new(Self { schema: schema(types), loaded: Mutex::new(None) })
    }

    pub fn load(&self, batches: impl Iterator<Item = Result<Vec<ArrayRef>>> + Send + 'static) {
        *self.loaded.lock() = Some(Box::new(batches));
    }

    pub fn plan(self: &Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        let leaf = StreamingTableExec::try_new(self.schema.clone(), vec![self.clone()], None, [], false, None);
        Ok(Arc::new(leaf.map_err(from_datafusion)?))
    }

    pub fn column(&self, at: usize) -> Arc<dyn PhysicalExpr> {
        Arc::new(Column::new(self.schema.field(at).name(), at))
    }
}

/// Columns get generated names, so that a user's never reach DataFusion.
fn schema(types: impl IntoIterator<Item = DataType>) -> SchemaRef {
    Arc::new(Schema::new(
        types.into_iter().zip(0..).map(|(ty, at)| Field::new(format!("c{at}"), ty, true)).collect::<Vec<_>>(),
    ))
}

impl PartitionStream for Feed {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let schema = self.schema.clone();
        let batches = self.loaded.lock().take().into_iter().flatten().map(move |arrays| {
            let arrays = arrays.map_err(|error| DataFusionError::External(Box::new(error)))?;
            Ok(RecordBatch::try_new(schema.clone(), arrays)?)
        });
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), futures::stream::iter(batches)))
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Feed")
    }
}

/// With `memory`, an operator spills to stay within that many bytes.
pub fn task(memory: Option<usize>) -> Result<Arc<TaskContext>> {
    /// DataFusion sets 10 MB aside for merging.
    const LEAST_THAT_WORKS: usize = 24 << 20;
    let mut runtime = RuntimeEnvBuilder::new();
    if let Some(bytes) = memory {
        runtime = runtime.with_memory_pool(Arc::new(FairSpillPool::new(bytes.max(LEAST_THAT_WORKS))));
    }
    Ok(Arc::new(TaskContext::default().with_runtime(runtime.build_arc().map_err(from_datafusion)?)))
}

pub fn run(
    plan: &dyn ExecutionPlan,
    task: Arc<TaskContext>,
) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    Ok(pull(block_on(async { plan.execute(0, task) }).map_err(from_datafusion)?))
}

pub fn pull(mut stream: SendableRecordBatchStream) -> impl Iterator<Item = Result<RecordBatch>> + Send {
    std::iter::from_fn(move || block_on(stream.next())).map(|batch| batch.map_err(from_datafusion))
}

/// Gives back an M error that passed through DataFusion. DataFusion's own say nothing about the data, so are fatal.
pub fn from_datafusion(error: impl Into<DataFusionError>) -> Error {
    let error = error.into();
    match error.find_root() {
        DataFusionError::External(inner) if let Some(ours) = inner.downcast_ref::<Error>() => ours.clone(),
        DataFusionError::ResourcesExhausted(_) => Error::limit("This step needs more memory than the limit allows.")
            .with_hint("raise --memory-limit, or filter rows and remove columns before this step"),
        root => Error::data_source(root.to_string()).fatal(),
    }
}
