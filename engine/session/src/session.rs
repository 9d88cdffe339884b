//! The script's end of one run.

use std::mem::take;
use std::sync::Arc;

use rillway_core::{Plan, Settings};
use rillway_data::connector::{Connectors, Millis};
use rillway_data::{Error, Options, Result, Value, bail};

use crate::connectors::Registry;
use crate::functions::Functions;
use crate::link::Link;
use crate::{Event, Relay, Request, Seat, Wake, calls};

/// A planned run that has touched nothing yet.
pub struct Prepared {
    plan: Arc<Plan>,
    link: Arc<Link>,
}

impl Prepared {
    /// A `stepwise` run has one worker. The option `persistence` is the host's to read, or to refuse.
    pub fn new(program: &Value, host: &dyn Connectors, workers: usize) -> Result<Prepared> {
        Prepared::planned_by(program, host, workers, |connectors, settings| {
            Plan::build(program, connectors, settings)
        })
    }

    /// For a host that changes the settings, or stands between the plan and all of its connectors.
    pub fn planned_by(
        program: &Value,
        host: &dyn Connectors,
        workers: usize,
        build: impl FnOnce(&dyn Connectors, Settings) -> Result<Plan>,
    ) -> Result<Prepared> {
        let options = Options::new(program.get("options").unwrap_or(&Value::Null))?;
        let optimize = options.flag("optimize")?.unwrap_or(true);
        let stepwise = options.flag("stepwise")? == Some(true);
        options.get("onError");
        options.get("persistence");
        options.finish()?;
        let link = Arc::<Link>::default();
        link.lock().step_asked = stepwise.then_some(false);
        let workers = if stepwise { 1 } else { workers };
        let plan = build(&Registry::new(host, link.clone()), Settings { workers, optimize, durable: false })?;
        Ok(Prepared { plan: Arc::new(plan), link })
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn relay(&self) -> Relay {
        Relay(self.link.clone())
    }

    /// Opens the caches, the inputs and the outputs. Each seat is for one worker.
    pub fn open(self, mut functions: Functions, wake: Arc<dyn Wake>) -> Result<(Session, Vec<Seat>)> {
        self.plan.functions().iter().try_for_each(|function| functions.prepare(function))?;
        let seats = self.seats(wake)?;
        Ok((Session { plan: self.plan, link: self.link, functions }, seats))
    }

    /// The part of `open` that a process without the script needs.
    pub fn seats(&self, wake: Arc<dyn Wake>) -> Result<Vec<Seat>> {
        let Prepared { plan, link } = self;
        link.wake.get_or_init(|| wake);
        let seat = |(index, connections)| Seat { index, connections, plan: plan.clone(), link: link.clone() };
        let seats: Vec<Seat> = plan.open()?.into_iter().enumerate().map(seat).collect();
        let mut shared = link.lock();
        shared.running = seats.len();
        shared.answers.resize_with(seats.len(), Vec::new);
        Ok(seats)
    }
}

/// Dropping it ends the workers at their next step.
pub struct Session {
    plan: Arc<Plan>,
    link: Arc<Link>,
    functions: Functions,
}

impl Session {
    pub fn send(&mut self, request: Request, now: Millis) -> Result<()> {
        match &*request.kind {
            "results" => {
                calls::finish(&mut self.functions, request, now)?;
                self.deliver_answers();
                return Ok(());
            }
            "feed" => self.link.lock().feeds.entry(request.target).or_default().push(request)?,
            "feedEnd" => self.link.lock().feeds.entry(request.target).or_default().end(),
            "step" => self.link.lock().step_asked = Some(true),
            "stop" => self.stop(),
            other => bail!("a run takes no request \"{other}\""),
        }
        self.link.wake_workers();
        Ok(())
    }

    /// What there is for the script. If nothing, ask again after [`Wake::script`], after a `send`, or by
    /// [`Session::deadline`]. A failure comes after the events of the epochs before it.
    pub fn poll(&mut self, now: Millis) -> Result<Vec<Event>> {
        let mut shared = self.link.lock();
        self.link.note_handled(&mut shared);
        let was_backed_up = shared.is_backed_up();
        shared.backlog = 0;
        let (mut events, requests) = (take(&mut shared.events), take(&mut shared.calls));
        let (failure, running) = (shared.failure.clone(), shared.running);
        drop(shared);
        if let Some(error) = failure {
            return if events.is_empty() { Err(error) } else { Ok(events) };
        }
        if was_backed_up {
            self.link.wake_workers();
        }
        self.functions.verdict(now)?;
        for (worker, request) in requests {
            let fatal = self.plan.fails_with(request.function);
            self.functions.submit(worker, &self.plan.functions()[request.function], request, fatal, now)?;
        }
        calls::start(&mut self.functions, now, &mut events);
        self.deliver_answers();
        if running == 0 {
            events.push(Event::new("done", 0, Value::Null));
        }
        Ok(events)
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.functions.deadline()
    }

    /// Lets the workers finish their epoch, flush, and end as if the inputs had.
    pub fn stop(&self) {
        self.link.lock().stopping = true;
        self.link.wake_workers();
    }

    fn deliver_answers(&mut self) {
        while let Some((worker, answer)) = self.functions.next_answer() {
            self.link.lock().answers[worker].push(answer);
            self.link.wake_workers();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.link.fail(Error::new("the run was closed"));
    }
}
