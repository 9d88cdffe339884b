//! Runs a plan on one worker.

mod checkpoint;
mod inspect;
mod pass;
mod runner;
mod saving;

pub use checkpoint::{Keeper, Need, Snapshot};
pub use runner::{Runner, Step};
pub use saving::SaveCost;
