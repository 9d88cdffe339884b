//! What the package lends to an instance.

use std::cell::OnceCell;
use std::sync::OnceLock;

use rillway_data::connector::Connectors;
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

    /// A time zone's rules. It throws a message if they cannot be loaded.
    #[wasm_bindgen(method, catch)]
    fn zone(this: &Host, name: &str) -> Result<Vec<u8>, JsValue>;
}

thread_local! {
    static HOST: OnceCell<Host> = const { OnceCell::new() };
}

type MakeConnectors = fn() -> Box<dyn Connectors>;

static CONNECTORS: OnceLock<MakeConnectors> = OnceLock::new();

/// For a module's `main`. `make` is called for each run.
pub fn lend_connectors(make: MakeConnectors) {
    CONNECTORS.get_or_init(|| make);
}

pub fn connectors() -> Box<dyn Connectors> {
    CONNECTORS.get().unwrap_throw()()
}

/// Comes before any other call from JavaScript.
#[wasm_bindgen]
pub fn attach(host: Host) {
    HOST.with(|cell| drop(cell.set(host)));
    rillway_expr::ZONE_RULES.get_or_init(|| {
        |name| {
            with_host(|host| host.zone(name))
                .map_err(|message| message.as_string().unwrap_or_default().into())
        }
    });
    std::panic::set_hook(Box::new(|panic| with_host(|host| host.panicked(&panic.to_string()))));
}

pub fn with_host<T>(work: impl FnOnce(&Host) -> T) -> T {
    HOST.with(|host| work(host.get().unwrap_throw()))
}
