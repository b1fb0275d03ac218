//! Where asynchronous libraries meet our threads.

use std::sync::LazyLock;

use pqfold_eval::{Result, limits, watch};
use tokio::runtime::{Builder, Handle, Runtime};

pub fn handle() -> &'static Handle {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = Builder::new_multi_thread();
        builder.enable_all().thread_name("pqfold").thread_stack_size(8 << 20).build().expect("threads can be started")
    });
    RUNTIME.handle()
}

/// Polls `future` on this thread. Unlike Tokio's own, this can be nested, and can be called inside a host's runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let _entered = handle().enter();
    limits::roomy(|| pollster::block_on(tokio::task::unconstrained(future)))
}

/// Gives up on `future` once the run that this thread works for is stopped. For use inside [`block_on`].
pub async fn unless_stopped<T>(future: impl Future<Output = T>) -> Result<T> {
    let mut future = std::pin::pin!(future);
    loop {
        match tokio::time::timeout(watch::POLL, &mut future).await {
            Ok(done) => return Ok(done),
            Err(_) => watch::check()?,
        }
    }
}
