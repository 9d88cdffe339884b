//! Runs a plan on one worker.

mod calls;
mod checkpoint;
mod context;
mod incidents;
mod inspect;
mod journal;
mod links;
mod pass;
mod runner;

pub use calls::{CallAnswer, CallRequest, Ticket};
pub use checkpoint::{Keeper, Need, Snapshot};
pub(crate) use context::{Context, Moment, Operator, Progress};
pub(crate) use incidents::Incident;
pub(crate) use journal::{COMMON, UNFINISHED};
pub use journal::{Piece, SaveCost};
pub use links::{Mesh, Message};
pub use runner::{Runner, Step};
