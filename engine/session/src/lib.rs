//! What a script needs of every host, apart from JavaScript itself.
//!
//! The builder and this crate talk in [`Request`]s and [`Event`]s. A host converts them, and lends threads,
//! a clock and its connectors:
//!
//! ```text
//! builder ── Request ──► Session ── rows, answers ──► Worker (one per thread, around a Runner)
//! builder ◄── Event ──── Session ◄─ changes, calls ── Worker
//! ```

mod bookmark;
mod calls;
mod cells;
mod check;
mod clock;
mod connectors;
mod feed;
pub mod functions;
mod link;
mod live;
mod message;
mod order;
mod outputs;
mod queue;
mod relay;
mod session;
mod worker;

pub use cells::Cells;
pub use check::check;
pub use link::Wake;
pub use live::Live;
pub use message::{Event, Request};
pub use order::net;
pub use relay::Relay;
pub use session::{Prepared, Session};
pub use worker::{Seat, Worker};
