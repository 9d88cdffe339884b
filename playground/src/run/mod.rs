//! A notebook while it runs: its worker, its timeline and its dataflow.
//!
//! [`Session`] shares the worker's latest outline and frame with all below it, and takes their orders.

mod check;
mod panel;
mod session;
mod timeline;

pub use session::Session;
