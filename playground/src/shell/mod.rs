//! What surrounds a notebook: opening, saving and sharing it.

mod app;
mod document;
mod drop_zone;
mod library;
mod notice;
mod route;
mod top_bar;

pub use app::{Action, App, use_actions};
pub use drop_zone::FileButton;
pub use notice::Notice;
