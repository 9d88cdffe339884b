//! What surrounds a notebook: opening, saving and sharing it.

mod app;
mod library;
mod notice;
mod top_bar;

pub use app::App;
