//! The notebooks that are saved in this browser. Each has a key of its own, so tabs with different notebooks
//! never write over each other.

use serde::{Deserialize, Serialize};

use super::{Notebook, file};
use crate::browser::{message, storage};

const PREFIX: &str = "rillway.notebook.";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub title: String,
    pub text: String,
    /// False for one that came in a link, until its reader has agreed to run it.
    pub trusted: bool,
    /// In milliseconds. It also tells one version from another.
    pub stamp: u64,
}

pub fn new_id() -> String {
    format!("{:010x}", (js_sys::Math::random() * 2f64.powi(40)) as u64)
}

pub fn key(id: &str) -> String {
    format!("{PREFIX}{id}")
}

pub fn load(id: &str) -> Option<Saved> {
    serde_json::from_str(&storage().ok()?.get_item(&key(id)).ok()??).ok()
}

/// Gives the new version's stamp, which is later than `former`.
pub fn save(id: &str, notebook: &Notebook, trusted: bool, former: u64) -> Result<u64, String> {
    let stamp = (js_sys::Date::now() as u64).max(former + 1);
    let saved = Saved { title: notebook.title().into(), text: file::write(notebook), trusted, stamp };
    let json = serde_json::to_string(&saved).map_err(|error| error.to_string())?;
    storage()?.set_item(&key(id), &json).map_err(message)?;
    Ok(stamp)
}

pub fn remove(id: &str) -> Result<(), String> {
    storage()?.remove_item(&key(id)).map_err(message)
}

/// With their ids, newest first.
pub fn list() -> Vec<(String, Saved)> {
    let Ok(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|at| storage.key(at).ok()?);
    let entry = |key: String| key.strip_prefix(PREFIX).and_then(|id| Some((id.to_string(), load(id)?)));
    let mut entries: Vec<_> = keys.filter_map(entry).collect();
    entries.sort_by_key(|(_, saved)| std::cmp::Reverse(saved.stamp));
    entries
}
