//! The script's event loop: timers, work on other threads, and promises that wait for a run.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, Exception, Function, IntoJs, Persistent, Promise, Result, Runtime, Value};
use tokio::task::AbortHandle;

use super::OrThrow;
use crate::bell::{Bell, Linger};
use crate::{background, interrupt};

/// How often a script that has only its runs to wait for looks whether they wait for it.
const DEADLOCK_CHECK: Duration = Duration::from_millis(250);

pub enum Ending {
    Finished,
    /// It waits, and nothing is left that could happen.
    Stuck,
}

pub enum Poll<'js> {
    Ready(Value<'js>),
    /// Look again when the bell rings, or by then.
    Pending(Option<Instant>),
}

type Poller<'js> = Box<dyn FnMut(&Ctx<'js>) -> Result<Poll<'js>> + 'js>;

/// What a job on another thread leaves for the script's thread to do.
type Delivery = Box<dyn for<'js> FnOnce(&Ctx<'js>) -> Result<Value<'js>> + Send>;

struct Settle<'js> {
    resolve: Function<'js>,
    reject: Function<'js>,
}

impl<'js> Settle<'js> {
    fn with(self, ctx: &Ctx<'js>, outcome: Result<Value<'js>>) -> Result<()> {
        match outcome {
            Ok(value) => self.resolve.call((value,)),
            Err(error) if error.is_exception() => self.reject.call((ctx.catch(),)),
            Err(error) => self.reject.call((Exception::from_message(ctx.clone(), &error.to_string())?,)),
        }
    }
}

/// The reasons of rejected promises that nothing handles so far.
#[derive(Clone, Default)]
pub struct Rejections(Rc<RefCell<HashMap<Persistent<Value<'static>>, Persistent<Value<'static>>>>>);

impl Rejections {
    pub fn track(runtime: &Runtime) -> Rejections {
        let rejections = Rejections::default();
        let Rejections(unhandled) = rejections.clone();
        runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, reason, handled| {
            let promise = Persistent::save(&ctx, promise);
            match handled {
                true => unhandled.borrow_mut().remove(&promise),
                false => unhandled.borrow_mut().insert(promise, Persistent::save(&ctx, reason)),
            };
        })));
        rejections
    }
}

pub struct EventLoop<'js> {
    pub bell: Arc<Bell>,
    rejections: Rejections,
    last_id: Cell<u64>,
    timers: RefCell<BTreeMap<(Instant, u64), Function<'js>>>,
    pollers: RefCell<Vec<(Poller<'js>, Settle<'js>)>>,
    jobs: RefCell<HashMap<u64, (Promise<'js>, Settle<'js>, AbortHandle)>>,
    deliver: mpsc::Sender<(u64, Delivery)>,
    delivered: mpsc::Receiver<(u64, Delivery)>,
}

impl<'js> EventLoop<'js> {
    pub fn new(bell: Arc<Bell>, rejections: Rejections) -> Self {
        let (deliver, delivered) = mpsc::channel();
        let (last_id, timers, pollers, jobs) = Default::default();
        Self { bell, rejections, last_id, timers, pollers, jobs, deliver, delivered }
    }

    /// Gives what [`EventLoop::cancel`] takes.
    pub fn timer(&self, callback: Function<'js>, after: Duration) -> (Instant, u64) {
        let key = (Instant::now() + after, self.new_id());
        self.timers.borrow_mut().insert(key, callback);
        key
    }

    pub fn cancel(&self, timer: (Instant, u64)) {
        self.timers.borrow_mut().remove(&timer);
    }

    /// A promise of the first value that `poll` is ready with.
    pub fn when(
        &self,
        ctx: &Ctx<'js>,
        poll: impl FnMut(&Ctx<'js>) -> Result<Poll<'js>> + 'js,
    ) -> Result<Promise<'js>> {
        let (promise, resolve, reject) = ctx.promise()?;
        self.pollers.borrow_mut().push((Box::new(poll), Settle { resolve, reject }));
        Ok(promise)
    }

    /// A promise of what `job` gives on another thread.
    pub fn in_background<T: for<'any> IntoJs<'any> + Send + 'static>(
        &self,
        ctx: &Ctx<'js>,
        job: impl Future<Output = rillway_data::Result<T>> + Send + 'static,
    ) -> Result<Promise<'js>> {
        let (id, deliver, bell) = (self.new_id(), self.deliver.clone(), self.bell.clone());
        let task = background::runtime().or_throw(ctx)?.spawn(async move {
            let panicked = |_| Err(rillway_data::Error::new("a background thread panicked"));
            let outcome = AssertUnwindSafe(job).catch_unwind().await.unwrap_or_else(panicked);
            deliver.send((id, Box::new(|ctx| outcome.or_throw(ctx)?.into_js(ctx)))).ok();
            bell.ring();
        });
        let (promise, resolve, reject) = ctx.promise()?;
        self.jobs.borrow_mut().insert(id, (promise.clone(), Settle { resolve, reject }, task.abort_handle()));
        Ok(promise)
    }

    /// Cancels a job in the background. Its promise is never settled.
    pub fn abandon(&self, job: &Promise<'js>) {
        for (_, (.., task)) in self.jobs.borrow_mut().extract_if(|_, (promise, ..)| promise == job) {
            task.abort();
        }
    }

    /// Turns until `main` is settled and nothing is pending. An error is what the script did not catch.
    pub fn run(
        &self,
        ctx: &Ctx<'js>,
        main: &Promise<'js>,
        runs_are_asleep: impl Fn() -> bool,
    ) -> Result<Ending> {
        let mut linger = Linger::No;
        loop {
            let seen = self.bell.rings();
            self.microtasks(ctx)?;
            main.result::<Value>().transpose()?;
            if interrupt::exit_code().is_some() && !interrupt::has_open_runs() {
                return Ok(Ending::Finished);
            }
            let acted = self.fire_timers(ctx)? | self.take_deliveries(ctx)?;
            let (settled, deadline) = self.poll(ctx)?;
            if acted || settled {
                linger = if settled { Linger::Yield } else { Linger::No };
                continue;
            }
            let timer = self.timers.borrow().keys().next().map(|(at, _)| *at);
            let mut until = deadline.into_iter().chain(timer).min();
            if until.is_none() && self.jobs.borrow().is_empty() {
                if self.pollers.borrow().is_empty() && main.state() == PromiseState::Resolved {
                    return Ok(Ending::Finished);
                }
                if self.pollers.borrow().is_empty() || runs_are_asleep() && self.bell.rings() == seen {
                    return Ok(Ending::Stuck);
                }
                until = Some(Instant::now() + DEADLOCK_CHECK);
            }
            self.bell.wait(seen, until, std::mem::replace(&mut linger, Linger::No));
        }
    }

    fn new_id(&self) -> u64 {
        self.last_id.replace(self.last_id.get() + 1)
    }

    fn microtasks(&self, ctx: &Ctx<'js>) -> Result<()> {
        ctx.drain_jobs().map_err(|failed| {
            failed.into_value(ctx).map_or_else(|error| error, |thrown| ctx.throw(thrown))
        })?;
        let unhandled = self.rejections.0.borrow().values().next().cloned();
        unhandled.map_or(Ok(()), |reason| Err(ctx.throw(reason.restore(ctx)?)))
    }

    fn fire_timers(&self, ctx: &Ctx<'js>) -> Result<bool> {
        let (now, mut fired) = (Instant::now(), false);
        let next_due =
            || Some(self.timers.borrow_mut().first_entry().filter(|timer| timer.key().0 <= now)?.remove());
        while let Some(callback) = next_due() {
            callback.call::<_, ()>(())?;
            self.microtasks(ctx)?;
            fired = true;
        }
        Ok(fired)
    }

    fn take_deliveries(&self, ctx: &Ctx<'js>) -> Result<bool> {
        let mut taken = false;
        for (id, delivery) in self.delivered.try_iter() {
            let settle = self.jobs.borrow_mut().remove(&id);
            settle.map(|(_, settle, _)| settle.with(ctx, delivery(ctx))).transpose()?;
            taken = true;
        }
        Ok(taken)
    }

    /// Whether a promise was settled, and the earliest deadline of the rest.
    fn poll(&self, ctx: &Ctx<'js>) -> Result<(bool, Option<Instant>)> {
        let (mut settled, mut deadline) = (false, None);
        for (mut poll, settle) in self.pollers.take() {
            let outcome = match poll(ctx) {
                Ok(Poll::Pending(until)) => {
                    deadline = until.into_iter().chain(deadline).min();
                    self.pollers.borrow_mut().push((poll, settle));
                    continue;
                }
                Ok(Poll::Ready(value)) => Ok(value),
                Err(error) => Err(error),
            };
            settle.with(ctx, outcome)?;
            settled = true;
        }
        Ok((settled, deadline))
    }
}
