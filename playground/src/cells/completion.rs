//! Tells the editors which names there are.

use std::collections::BTreeMap;

use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::kernel::protocol::Outline;

#[wasm_bindgen(raw_module = "rillway-editor")]
extern "C" {
    #[wasm_bindgen(js_name = setVocabulary)]
    fn set_vocabulary(json: &str);
    #[wasm_bindgen(js_name = setColumns)]
    fn set_columns(json: &str);
}

pub fn learn_api(words: &BTreeMap<String, Vec<String>>) {
    set_vocabulary(&json!(words).to_string());
}

pub fn learn_notebook(outline: &Outline) {
    let variables: Vec<_> = outline.cells.iter().flat_map(|cell| &cell.declares).collect();
    set_columns(&json!({ "tables": outline.tables, "variables": variables }).to_string());
}
