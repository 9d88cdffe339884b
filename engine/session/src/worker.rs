//! A worker's end of one run: a runner, tied to the script's thread.

use std::mem::take;
use std::sync::Arc;

use rillway_core::{CallAnswer, CallRequest, Connections, Function, Mesh, Plan, Runner, Step};
use rillway_data::connector::Millis;
use rillway_data::{Error, Value};

use crate::Event;
use crate::functions::Outcome;
use crate::link::Link;

/// All that a worker starts from, to be moved to its thread.
pub struct Seat {
    pub(crate) index: usize,
    pub(crate) connections: Connections,
    pub(crate) plan: Arc<Plan>,
    pub(crate) link: Arc<Link>,
}

impl Seat {
    /// `seed` is the same on all workers. A single worker needs no mesh.
    pub fn start(self, seed: u64, mesh: Option<Box<dyn Mesh>>) -> Worker {
        let presence = Presence { link: self.link, has_left: false };
        let runner = Runner::new(self.plan.clone(), self.connections, seed, mesh);
        if presence.link.lock().step_asked.is_some() {
            presence.link.emit(Event::new("state", 0, runner.inspect()));
        }
        Worker { index: self.index, plan: self.plan, runner, presence, stopping: false }
    }
}

/// Fails the run if its worker goes before the end, so that a panic leaves nobody waiting.
struct Presence {
    link: Arc<Link>,
    has_left: bool,
}

impl Presence {
    fn leave(&mut self) {
        self.has_left = true;
        self.link.lock().running -= 1;
        self.link.wake_script();
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if !self.has_left {
            self.link.fail(Error::new("a worker stopped unexpectedly"));
        }
    }
}

pub struct Worker {
    index: usize,
    plan: Arc<Plan>,
    runner: Runner,
    presence: Presence,
    stopping: bool,
}

impl Worker {
    /// As [`Runner::step`], except that a failure goes to the session, and every worker is then done.
    /// `Waiting` may also mean that the script is behind; [`crate::Wake::workers`] ends either wait.
    pub fn step(&mut self, now: Millis) -> Step {
        let link = &self.presence.link;
        let mut shared = link.lock();
        if self.presence.has_left || shared.failure.is_some() {
            return Step::Done;
        }
        if shared.is_backed_up() || shared.step_asked == Some(false) {
            return Step::Waiting;
        }
        let (answers, stopping) = (take(&mut shared.answers[self.index]), shared.stopping);
        let stepwise = shared.step_asked.is_some();
        drop(shared);
        answers.into_iter().for_each(|answer| self.runner.answer(answer));
        if stopping && !self.stopping {
            self.stopping = true;
            self.runner.stop();
        }
        let step = self.runner.step(now);
        for warning in self.runner.take_warnings() {
            link.emit(Event::new("warning", 0, warning));
        }
        let step = step.unwrap_or_else(|error| {
            link.fail(error);
            Step::Done
        });
        match step {
            Step::Done => self.presence.leave(),
            Step::Idle { until } if until.is_some_and(|until| until <= now) => {}
            Step::Idle { .. } if stepwise => self.pause(Event::new("idle", 0, Value::Null)),
            Step::Epoch(_) if stepwise => self.pause(Event::new("state", 0, self.runner.inspect())),
            _ => {}
        }
        step
    }

    /// After every step. Each goes to [`Worker::ask_script`], unless the host answers it on this thread.
    pub fn take_calls(&mut self) -> Vec<CallRequest> {
        self.runner.take_calls()
    }

    pub fn ask_script(&self, call: CallRequest) {
        self.presence.link.lock().calls.push((self.index, call));
        self.presence.link.wake_script();
    }

    /// Answers a request on this thread. `call` is told whether a failure is fatal, as [`Call::fatal`] is.
    ///
    /// [`Call::fatal`]: crate::functions::Call::fatal
    pub fn answer(&mut self, request: &CallRequest, call: impl FnOnce(&Function, bool) -> Outcome) {
        let function = &self.plan.functions()[request.function];
        let outcome = call(function, self.plan.fails_with(request.function));
        if outcome.results.len() < request.rows
            && let Some(cause) = outcome.cause(&request.arguments, &function.arguments)
        {
            return self.presence.link.fail(cause.at(&function.site));
        }
        let Outcome { results, faults } = outcome;
        self.runner.answer(CallAnswer { ticket: request.ticket, results, faults });
    }

    /// For restoring a checkpoint.
    pub fn runner(&mut self) -> &mut Runner {
        &mut self.runner
    }

    fn pause(&self, report: Event) {
        self.presence.link.lock().step_asked = Some(false);
        self.presence.link.emit(report);
    }
}
