//! A run as a host's other threads see it: those that write checkpoints, or talk to other processes.

use std::mem::take;
use std::sync::Arc;

use rillway_core::{CallAnswer, CallRequest};
use rillway_data::{Error, Result};

use crate::link::Link;

#[derive(Clone)]
pub struct Relay(pub(crate) Arc<Link>);

impl Relay {
    /// Ends the run, unless an earlier cause has.
    pub fn fail(&self, error: Error) {
        self.0.fail(error);
    }

    /// How the run has ended, once it has failed or all its workers are done.
    pub fn outcome(&self) -> Option<Result<()>> {
        let shared = self.0.lock();
        shared.failure.clone().map(Err).or((shared.running == 0).then_some(Ok(())))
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

    /// The script's answers for the workers from `first` on, which are in other processes.
    pub fn take_answers(&self, first: usize) -> Vec<(usize, CallAnswer)> {
        let mut shared = self.0.lock();
        let queues = shared.answers.iter_mut().enumerate().skip(first);
        queues.flat_map(|(worker, answers)| answers.drain(..).map(move |answer| (worker, answer))).collect()
    }

    pub fn answer(&self, worker: usize, answer: CallAnswer) {
        self.0.lock().answers[worker].push(answer);
        self.0.wake_workers();
    }

    /// That many workers in other processes are no longer waited for.
    pub fn dismiss(&self, workers: usize) {
        self.0.lock().running -= workers;
        self.0.wake_script();
    }
}
