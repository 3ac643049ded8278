//! Blocking calls over asynchronous work, which are safe to make from a caller's own asynchronous code.

use tokio::runtime::Handle;

use crate::{Error, Result};

/// Tokio's own runtime panics if it is blocked on, or dropped, inside another.
pub struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    /// Starts a thread for each core.
    pub fn new() -> Result<Self> {
        let runtime = tokio::runtime::Runtime::new().map_err(|cause| {
            Error::unfinished(format!("cannot start threads: {cause}"), "check the system's limits")
        })?;
        Ok(Self(Some(runtime)))
    }

    /// Waits for `work`. From asynchronous code this holds up the caller's thread, as any blocking call does.
    pub fn block_on<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        let runtime = self.0.as_ref().expect("it is taken only when dropped");
        if Handle::try_current().is_err() {
            return runtime.block_on(work);
        }
        let waited = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(work)).join());
        waited.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
