//! Helpers for the threads that serve a run beside its workers.

use std::thread::{self, JoinHandle};

use rillway_data::Result;
pub use rillway_io::lock;

/// Values and expressions are handled by recursion, to the depth that the limits allow.
pub const STACK_BYTES: usize = 16 << 20;

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let spawned = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work);
    spawned.map_err(|error| format!("cannot start the thread \"{name}\": {error}").into())
}
