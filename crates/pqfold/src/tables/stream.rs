//! Batches for asynchronous code. They are computed on a thread of their own, so no task is blocked.

use std::sync::Arc;

use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use pqfold_eval::{Error, Result};
use tokio::sync::{mpsc, oneshot};

use super::Batches;
use crate::session::guarded;
use crate::{CancellationToken, Options, Project, Session};

const BATCHES_AHEAD: usize = 2;

impl Project {
    /// As [`Session::batches`] in a new session, without blocking. Dropping the future or the stream cancels the
    /// evaluation. An [`Error`] in the stream is a `DataFusionError::External`.
    pub async fn stream(&self, query: &str) -> Result<SendableRecordBatchStream> {
        let query = query.to_owned();
        self.stream_of(move |session| session.batches(&query)).await
    }

    pub(super) async fn stream_of(
        &self,
        open: impl FnOnce(&Session) -> Result<Batches> + Send + 'static,
    ) -> Result<SendableRecordBatchStream> {
        let cancel = self.options.cancel.as_ref().map_or_else(CancellationToken::new, CancellationToken::child_token);
        let options = Arc::new(Options { cancel: Some(cancel.clone()), ..Options::clone(&self.options) });
        let (project, cancel_on_drop) = (Project { options, ..self.clone() }, cancel.drop_guard());
        let ((tell, told), (sender, mut receiver)) = (oneshot::channel(), mpsc::channel(BATCHES_AHEAD));
        std::thread::Builder::new().name("pqfold-stream".into()).spawn(move || {
            let opened = guarded(|| open(&project.start()?));
            let _ = tell.send(opened.as_ref().map(Batches::schema).map_err(Error::clone));
            let Ok(mut batches) = opened else { return };
            while let Some(batch) = guarded(|| batches.next().transpose()).transpose() {
                let is_last = batch.is_err();
                if sender.blocking_send(batch.map_err(external)).is_err() || is_last {
                    break;
                }
            }
        })?;
        let schema = told.await.unwrap_or_else(|_| Err(crate::watchdog::cancelled()))?;
        let batches = futures::stream::poll_fn(move |task| {
            let _held = &cancel_on_drop;
            receiver.poll_recv(task)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, batches)))
    }
}

pub fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}
