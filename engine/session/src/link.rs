//! What the script's thread and the workers of one run share.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use rillway_core::{CallAnswer, CallRequest};
use rillway_data::{Error, Result};

use crate::Event;
use crate::queue::Queue;

/// How a host rouses threads that sleep. A call that comes before the sleep must cut it short.
pub trait Wake: Send + Sync {
    fn script(&self);
    fn workers(&self);
}

/// Workers pause while this many rows wait for the script, so a slow listener bounds memory.
const MAX_BACKLOG: usize = 1 << 16;
/// What an event weighs by itself, in rows.
const EVENT_WEIGHT: usize = 16;

#[derive(Default)]
pub struct Shared {
    pub events: Vec<Event>,
    pub backlog: usize,
    /// How many events the script has taken, and how many of those it has dealt with.
    taken: u64,
    handled: u64,
    is_awaited: bool,
    /// With the worker that asks.
    pub calls: Vec<(usize, CallRequest)>,
    /// By worker.
    pub answers: Vec<Vec<CallAnswer>>,
    pub feeds: HashMap<usize, Box<Queue>>,
    pub running: usize,
    pub stopping: bool,
    /// Whether the run goes an epoch at a time, and if so whether the script has asked for one.
    pub step_asked: Option<bool>,
    /// The first cause. Once it is set, no worker takes another step.
    pub failure: Option<Error>,
}

impl Shared {
    pub fn is_backed_up(&self) -> bool {
        self.backlog >= MAX_BACKLOG
    }
}

#[derive(Default)]
pub struct Link {
    shared: Mutex<Shared>,
    progress: Condvar,
    pub wake: OnceLock<Arc<dyn Wake>>,
}

impl Link {
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        rillway_io::lock(&self.shared)
    }

    pub fn wake_script(&self) {
        self.wake.get().inspect(|wake| wake.script());
    }

    pub fn wake_workers(&self) {
        self.wake.get().inspect(|wake| wake.workers());
    }

    pub fn emit(&self, event: Event) {
        let mut shared = self.lock();
        shared.backlog += EVENT_WEIGHT + event.columns.first().map_or(0, |(_, column)| column.len());
        shared.events.push(event);
        let is_first = shared.events.len() == 1;
        drop(shared);
        if is_first {
            self.wake_script();
        }
    }

    /// The script is about to take the events, so it is through with the earlier ones.
    pub fn note_handled(&self, shared: &mut Shared) {
        shared.handled = shared.taken;
        shared.taken += shared.events.len() as u64;
        if shared.is_awaited {
            self.progress.notify_all();
        }
    }

    /// Blocks until the script has dealt with every event so far.
    pub fn await_script(&self) -> Result<()> {
        let mut shared = self.lock();
        let goal = shared.taken + shared.events.len() as u64;
        shared.is_awaited = true;
        let waited =
            self.progress.wait_while(shared, |shared| shared.handled < goal && shared.failure.is_none());
        let mut shared = waited.unwrap_or_else(PoisonError::into_inner);
        shared.is_awaited = false;
        shared.failure.clone().map_or(Ok(()), Err)
    }

    pub fn fail(&self, error: Error) {
        self.lock().failure.get_or_insert(error);
        self.progress.notify_all();
        self.wake_workers();
        self.wake_script();
    }
}
