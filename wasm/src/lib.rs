//! The engine for JavaScript hosts: `rillway-session` behind a few functions.
//!
//! The programs in `bin` are the modules that are built from it.
//! An instance of the module serves one run or one live engine, so a trap or a full memory harms no other,
//! and all its memory goes when it does.

#[cfg(target_arch = "wasm32")]
mod heap;
mod host;
mod pack;
mod plain;
mod unpack;

use std::cell::RefCell;
use std::sync::Arc;

pub use host::{Host, lend_connectors, with_host};
use rillway_core::Step;
use rillway_data::connector::Millis;
use rillway_data::{Result, Value, bail};
use rillway_session::functions::Functions;
use rillway_session::{Live, Prepared, Session, Wake, Worker};
use wasm_bindgen::prelude::*;

enum Job {
    None,
    Run(Box<(Session, Worker)>),
    Live(Box<Live>),
}

thread_local! {
    static JOB: RefCell<Job> = const { RefCell::new(Job::None) };
}

/// The script and the worker share one thread, which the package steps after every request.
struct SameThread;

impl Wake for SameThread {
    fn script(&self) {}
    fn workers(&self) {}
}

fn thrown<T>(work: impl FnOnce() -> Result<T>) -> Result<T, JsError> {
    work().map_err(|error| JsError::new(&error.to_string()))
}

#[wasm_bindgen]
pub fn check(call: JsValue, shapes: JsValue) -> Result<JsValue, JsError> {
    thrown(|| {
        let (call, shapes) = (plain::from_js(call)?, plain::from_js(shapes)?);
        let shapes = shapes.as_list().unwrap_or_default();
        plain::to_js(&rillway_session::check(&call, shapes, &*host::connectors())?)
    })
}

#[wasm_bindgen(js_name = startRun)]
pub fn start_run(program: JsValue, seed: u64) -> Result<(), JsError> {
    thrown(|| {
        let program = plain::from_js(program)?;
        if program.get("options").and_then(|options| options.get("persistence")).is_some_and(|p| !p.is_null())
        {
            bail!("this host has no persistence; use the command `rillway run`");
        }
        let prepared = Prepared::new(&program, &*host::connectors(), 1)?;
        let (session, mut seats) = prepared.open(Functions::new(seed, None), Arc::new(SameThread))?;
        JOB.set(Job::Run(Box::new((session, seats.remove(0).start(seed, None)))));
        Ok(())
    })
}

#[wasm_bindgen(js_name = startLive)]
pub fn start_live(seed: u64) {
    JOB.set(Job::Live(Box::new(Live::new(seed))));
}

/// Takes one packed request. A live engine delivers its events before this returns.
#[wasm_bindgen]
pub fn send(numbers: &[f64], text: &[u8], others: JsValue, now: f64) -> Result<(), JsError> {
    thrown(|| {
        let others = if others.is_undefined() { Value::Null } else { plain::from_js(others)? };
        let request = unpack::request(numbers, text, others.as_list().unwrap_or_default())?;
        JOB.with_borrow_mut(|job| match job {
            Job::Run(run) => run.0.send(request, now as Millis),
            Job::Live(live) => pack::deliver(live.send(request, now as Millis)?),
            Job::None => bail!("nothing is running"),
        })
    })
}

/// Grows the memory in one step for a write of so many cells. Many small steps would each count towards a full
/// collection of JavaScript's heap.
#[wasm_bindgen]
pub fn expect(cells: usize) {
    const BYTES_PER_CELL: usize = 32;
    const MOST_BYTES: usize = 64 << 20;
    let mut room = Vec::<u8>::new();
    if room.try_reserve(cells.saturating_mul(BYTES_PER_CELL).min(MOST_BYTES)).is_ok() {
        std::hint::black_box(room);
    }
}

/// Delivers the run's events, or else takes one step. Returns the time by which to call again, if no request
/// comes first.
#[wasm_bindgen]
pub fn advance(now: f64) -> Result<f64, JsError> {
    thrown(|| {
        JOB.with_borrow_mut(|job| {
            let Job::Run(run) = job else { bail!("nothing is running") };
            let (session, worker) = &mut **run;
            let mut events = session.poll(now as Millis)?;
            let mut again = Some(now as Millis);
            if events.is_empty() {
                let step = worker.step(now as Millis);
                let calls = worker.take_calls();
                match step {
                    Step::Waiting if calls.is_empty() => again = None,
                    Step::Idle { until } if calls.is_empty() => again = until,
                    _ => calls.into_iter().for_each(|call| worker.ask_script(call)),
                }
                events = session.poll(now as Millis)?;
            }
            pack::deliver(events)?;
            Ok(again.into_iter().chain(session.deadline()).min().map_or(f64::INFINITY, |at| at as f64))
        })
    })
}

/// Closes the run's files.
#[wasm_bindgen]
pub fn close() {
    JOB.set(Job::None);
}
