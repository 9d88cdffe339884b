//! What any component may ask of the root, which owns the document.

use web_sys::File;
use yew::prelude::*;

use crate::notebook::document::Document;
use crate::notebook::{Cell, CellId, Change, Kind};

#[derive(Clone, PartialEq)]
pub enum Notice {
    Problem(String),
    Link { address: String, is_copied: bool },
    Removed { at: usize, cell: Cell },
}

pub enum Action {
    Navigate,
    Opened(Result<Document, String>),
    /// Another tab has saved something.
    Follow,
    Change(Change),
    AddCell {
        at: usize,
        kind: Kind,
    },
    RemoveCell(CellId),
    Trust,
    Share,
    Export,
    Receive(Vec<File>),
    Read(String, Result<Vec<u8>, String>),
    Notify(Option<Notice>),
    ToggleGraph,
}

#[hook]
pub fn use_actions() -> Callback<Action> {
    use_context().unwrap_or_default()
}
