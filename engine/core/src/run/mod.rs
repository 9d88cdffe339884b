//! Runs a plan on one worker.

mod calls;
mod context;
mod incidents;
mod inspect;
mod links;
mod pass;
mod runner;

pub use calls::{CallAnswer, CallRequest, Ticket};
pub(crate) use context::{Context, Moment, Operator, Progress};
pub(crate) use incidents::Incident;
pub use links::{Mesh, Message};
pub use runner::{Runner, Step};
