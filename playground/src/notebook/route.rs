//! Which notebook the address names. All of it is in the fragment, so any static host and sub-path will do.

use gloo_utils::{history, window};
use wasm_bindgen::JsValue;

use super::guides::GUIDES;
use super::shelf;

#[derive(Clone, PartialEq)]
pub enum Route {
    Guide(String),
    Saved(String),
    Shared(String),
    New,
}

impl Route {
    pub fn first_guide() -> Route {
        Route::Guide(GUIDES[0].name.into())
    }

    /// An address that names nothing opens the notebook that was changed last.
    pub fn current() -> Route {
        let hash = window().location().hash().unwrap_or_default();
        match hash.split_once('=').unwrap_or((&hash, "")) {
            ("#guide", name) => Route::Guide(name.into()),
            ("#notebook", id) => Route::Saved(id.into()),
            ("#shared", packed) => Route::Shared(packed.into()),
            ("#new", _) => Route::New,
            _ => shelf::list().into_iter().next().map_or_else(Route::first_guide, |(id, _)| Route::Saved(id)),
        }
    }

    pub fn fragment(&self) -> String {
        match self {
            Route::Guide(name) => format!("#guide={name}"),
            Route::Saved(id) => format!("#notebook={id}"),
            Route::Shared(packed) => format!("#shared={packed}"),
            Route::New => "#new".into(),
        }
    }

    pub fn address(&self) -> String {
        let here = window().location().href().unwrap_or_default();
        format!("{}{}", here.split('#').next().unwrap_or_default(), self.fragment())
    }

    /// Puts it in the address bar, without opening it.
    pub fn show(&self) {
        _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&self.fragment()));
    }

    /// Adds a step to the browser's history, without opening it.
    pub fn push(&self) {
        _ = history().push_state_with_url(&JsValue::NULL, "", Some(&self.fragment()));
    }
}
