//! A run as a host's other threads see it: those that write checkpoints, or talk to other processes.

use std::mem::take;
use std::sync::Arc;

use rillway_core::{CallAnswer, CallRequest};
use rillway_data::Error;

use crate::link::Link;

#[derive(Clone)]
pub struct Relay(pub(crate) Arc<Link>);

impl Relay {
    /// Ends the run, unless an earlier cause has.
    pub fn fail(&self, error: Error) {
        self.0.fail(error);
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.lock().failure.clone()
    }

    /// The calls that workers have made, where there is no script to take them.
    pub fn take_calls(&self) -> Vec<(usize, CallRequest)> {
        take(&mut self.0.lock().calls)
    }

    /// Passes on the call of a worker in another process.
    pub fn ask_script(&self, worker: usize, call: CallRequest) {
        self.0.lock().calls.push((worker, call));
        self.0.wake_script();
    }

    /// The script's answers for a worker in another process.
    pub fn take_answers(&self, worker: usize) -> Vec<CallAnswer> {
        take(&mut self.0.lock().answers[worker])
    }

    pub fn answer(&self, worker: usize, answer: CallAnswer) {
        self.0.lock().answers[worker].push(answer);
        self.0.wake_workers();
    }

    /// That many workers in other processes have ended well.
    pub fn dismiss(&self, workers: usize) {
        self.0.lock().running -= workers;
        self.0.wake_script();
    }
}
