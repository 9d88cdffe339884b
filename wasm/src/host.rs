//! What the package lends to an instance.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Host;

    /// Takes one packed event. `numbers` is a view of the module's memory.
    #[wasm_bindgen(method)]
    pub fn deliver(this: &Host, numbers: &[f64], text: &str, others: JsValue);

    /// Hears the cause of the trap that follows.
    #[wasm_bindgen(method)]
    fn panicked(this: &Host, message: &str);

    /// Only Node has them.
    #[wasm_bindgen(method, getter)]
    pub fn files(this: &Host) -> Option<crate::files::NodeFiles>;
}

thread_local! {
    static HOST: OnceCell<Host> = const { OnceCell::new() };
}

/// Comes before all else.
#[wasm_bindgen]
pub fn attach(host: Host) {
    HOST.with(|cell| drop(cell.set(host)));
    std::panic::set_hook(Box::new(|panic| with_host(|host| host.panicked(&panic.to_string()))));
}

pub fn with_host<T>(work: impl FnOnce(&Host) -> T) -> T {
    HOST.with(|host| work(host.get().unwrap_throw()))
}
