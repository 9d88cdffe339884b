//! The one asynchronous runtime for a script's requests, with a pool of threads for work that blocks.

use std::future::pending;
use std::sync::LazyLock;

use rillway_data::{Error, Result};
use tokio::runtime::{Builder, Handle};

use crate::threads;

/// Further jobs that block wait their turn.
const MAX_THREADS: usize = 1000;

static RUNTIME: LazyLock<Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().max_blocking_threads(MAX_THREADS).build();
    let runtime = runtime.map_err(|error| format!("cannot start work in the background: {error}"))?;
    let handle = runtime.handle().clone();
    threads::spawn("background", move || runtime.block_on(pending()))?;
    Ok(handle)
});

pub fn runtime() -> Result<&'static Handle> {
    RUNTIME.as_ref().map_err(Error::clone)
}
