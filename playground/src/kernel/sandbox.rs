//! A worker inside a sandboxed frame. The frame's origin is opaque, so the worker can reach neither the page nor
//! its storage; for the same reason it cannot read the site's files, and gets them from here.

use gloo_events::EventListener;
use gloo_utils::{body, document};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlIFrameElement, MessageChannel, MessageEvent, MessagePort};
use yew::Callback;

use super::protocol::{Command, Report};
use crate::browser::fetch;

/// Dropping it ends the worker, whatever that is doing.
pub struct Sandbox {
    frame: HtmlIFrameElement,
    port: MessagePort,
    _listeners: [EventListener; 2],
}

impl Sandbox {
    pub fn start(on_report: Callback<Report>) -> Result<Sandbox, JsValue> {
        let channel = MessageChannel::new()?;
        let frame: HtmlIFrameElement = document().create_element("iframe")?.unchecked_into();
        frame.set_attribute("sandbox", "allow-scripts")?;
        frame.set_hidden(true);
        frame.set_src("sandbox.html");
        let launch = launch(frame.clone(), channel.port2(), on_report.clone());
        let loaded = EventListener::once(&frame, "load", |_| spawn_local(launch));
        let port = channel.port1();
        let received = EventListener::new(&channel.port1(), "message", move |event| {
            let json = event.unchecked_ref::<MessageEvent>().data().as_string().unwrap_or_default();
            match serde_json::from_str(&json) {
                Ok(Report::File(path)) => spawn_local(serve(port.clone(), path)),
                Ok(report) => on_report.emit(report),
                Err(error) => {
                    on_report.emit(Report::Crashed(format!("it sent an unreadable report: {error}")))
                }
            }
        });
        channel.port1().start();
        body().append_child(&frame)?;
        Ok(Sandbox { frame, port: channel.port1(), _listeners: [loaded, received] })
    }

    /// The port keeps commands until the worker has started.
    pub fn send(&self, command: &Command) {
        if let Ok(json) = serde_json::to_string(command) {
            _ = self.port.post_message(&json.into());
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.port.close();
        self.frame.remove();
    }
}

async fn launch(frame: HtmlIFrameElement, port: MessagePort, on_report: Callback<Report>) {
    match (fetch("worker.js").await, frame.content_window()) {
        (Ok(script), Some(window)) => _ = window.post_message_with_transfer(&script, "*", &Array::of1(&port)),
        (Err(message), Some(_)) => on_report.emit(Report::Crashed(message)),
        (_, None) => {}
    }
}

async fn serve(port: MessagePort, path: String) {
    let bytes = if is_engine_file(&path) { fetch(&path).await.ok() } else { None };
    _ = port.post_message(&Array::of2(&path.into(), &bytes.map_or(JsValue::NULL, JsValue::from)));
}

fn is_engine_file(path: &str) -> bool {
    let name = path.strip_prefix("engine/").and_then(|rest| rest.strip_suffix(".wasm"));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_engine_is_served() {
        assert!(super::is_engine_file("engine/jco/core2.wasm"));
        let others =
            ["engine/../a.wasm", "engine/%2e%2e/a.wasm", "/engine/a.wasm", "engine/a?b.wasm", "engine/a.js"];
        assert!(!others.into_iter().any(super::is_engine_file));
    }
}
