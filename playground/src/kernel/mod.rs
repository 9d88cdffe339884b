//! The link to the worker that runs a notebook's code.

pub mod protocol;
mod sandbox;

pub use sandbox::Sandbox;
