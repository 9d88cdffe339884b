//! The engine: it lowers a pipeline's calls to a plan, and runs that plan on one worker.
//!
//! It knows nothing of clocks, files, sockets, threads or JavaScript, and so runs the same in every host.

mod context;
mod lower;
mod operators;
mod plan;
mod run;
pub mod state;

pub use context::{CallAnswer, CallRequest, Mesh, Message, Piece, Ticket, Undo};
pub use lower::check;
pub use plan::{Connections, Function, Plan, Settings};
pub use rillway_expr::Fault;
pub use run::{Keeper, Need, Runner, SaveCost, Snapshot, Step};
