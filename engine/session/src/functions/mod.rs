//! The policy of user functions: caches, capacity, rate limits, timeouts, retries and batches.
//!
//! [`Functions`] stands between the runners, which ask for results a batch at a time, and whatever runs
//! a function. It is handed the time and runs nothing itself, so every host shares it:
//!
//! ```text
//! Runner::take_calls ─► submit ─► cache ─► capacity, rate ─► next_call ─► the host calls the function
//! Runner::answer ◄─ next_answer ◄─ cache ◄─ timeout, retry ◄─ finish ◄─┘
//! ```
//!
//! A function without such options gets its request's columns, and its reply is the answer.

mod cache;
mod lane;
mod outcome;
mod policy;
mod requests;
mod sandbox;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rillway_core::{CallAnswer, CallRequest, Function};
use rillway_data::connector::Millis;
use rillway_data::{Column, Error, Id, Result, Value};

pub use cache::{Cache, Store};
use lane::Lane;
pub use outcome::{Call, Outcome};
pub use policy::CachePolicy;
use policy::Policy;
use requests::{Asker, Cell, Requests};
pub use sandbox::Sandbox;

/// The runner reports a failure, with its column, once the epoch's other calls have ended. When that takes
/// longer than this, as it does if each of them waits for a timeout, the run ends without them.
pub const GRACE: Millis = 2_000;

/// Refuses a wrong or unknown option of `rw.udf`.
pub fn check(options: &Value) -> Result<()> {
    Policy::parse(options).map(drop)
}

/// Whether a function with these options may be called by each worker on its own.
pub fn is_direct(options: &Value) -> bool {
    Policy::parse(options).is_ok_and(|policy| policy.is_direct())
}

/// Where the results of a job go.
enum Targets {
    Whole(Asker),
    Cells(Vec<Cell>),
    /// Into the cache, and to the cells that wait for these keys.
    Keys(Vec<Id>),
}

/// A call, through all its retries.
struct Job {
    call: Call,
    lane: usize,
    targets: Targets,
    retries: usize,
    retry_at: Option<Millis>,
}

pub struct Functions {
    lanes: Vec<Lane>,
    lane_of: HashMap<(i64, Value), usize>,
    jobs: HashMap<u64, Job>,
    /// The timeouts and retries of jobs.
    alarms: BTreeSet<(Millis, u64)>,
    requests: Requests,
    last_id: u64,
    /// When to give up on the run, and why.
    doom: Option<(Millis, Error)>,
    disk: Option<Arc<dyn Store>>,
    random: fastrand::Rng,
}

impl Functions {
    pub fn new(seed: u64, disk: Option<Arc<dyn Store>>) -> Functions {
        let (lanes, lane_of, jobs, alarms, requests) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        Functions { lanes, lane_of, jobs, alarms, requests, last_id: 0, doom: None, disk, random }
    }

    /// Opens the function's cache, so that a mistake can show before the first row does.
    pub fn prepare(&mut self, function: &Function) -> Result<()> {
        self.lane(function).map(drop)
    }

    /// Takes a runner's request. `origin` comes back with the answer. For `fatal`, see [`Call::fatal`].
    pub fn submit(
        &mut self,
        origin: usize,
        function: &Function,
        request: CallRequest,
        fatal: bool,
        now: Millis,
    ) -> Result<()> {
        let lane = self.lane(function)?;
        let asker = Asker { origin, ticket: request.ticket };
        let call = Call {
            id: self.new_id(),
            function: function.id,
            arguments: request.arguments,
            types: function.arguments.as_slice().into(),
            returns: function.returns.clone(),
            rows: request.rows,
            batched: self.lanes[lane].policy.max_batch.is_some(),
            deadline: None,
            fatal,
        };
        if call.rows == 0 {
            self.requests.answer(asker, Outcome::new(&call.returns));
        } else if self.lanes[lane].policy.is_direct() {
            self.enqueue(lane, call, Targets::Whole(asker));
        } else {
            self.requests.open(call.id, asker, call.returns.clone(), call.rows);
            self.split(lane, &call, now).map_err(|error| error.at(&function.site))?;
        }
        Ok(())
    }

    /// The next call that may start. Ask until there is none, and again by [`Functions::deadline`].
    pub fn next_call(&mut self, now: Millis) -> Option<Call> {
        while let Some(&(at, id)) = self.alarms.first().filter(|(at, _)| *at <= now) {
            self.alarms.remove(&(at, id));
            match self.jobs.get_mut(&id) {
                Some(job) if job.call.deadline.is_some_and(|deadline| deadline <= now) => {
                    self.time_out(id, now)
                }
                Some(job) => self.lanes[job.lane].again.push_back(id),
                None => {}
            }
        }
        let id = self.lanes.iter_mut().find_map(|lane| lane.start(now))?;
        let job = self.jobs.get_mut(&id)?;
        if let (None, Some(timeout)) = (job.call.deadline, self.lanes[job.lane].policy.timeout) {
            job.call.deadline = Some(now + timeout);
            self.alarms.insert((now + timeout, id));
        }
        Some(job.call.clone())
    }

    /// Takes what a call gave. That of a call which has timed out is dropped.
    pub fn finish(&mut self, id: u64, outcome: Outcome, now: Millis) -> Result<()> {
        let Some(job) = self.jobs.get_mut(&id) else { return Ok(()) };
        if job.call.deadline.is_some_and(|deadline| deadline <= now) {
            self.time_out(id, now);
            return Ok(());
        }
        if job.call.fatal
            && outcome.results.len() < job.call.rows
            && let Some(cause) = outcome.cause(&job.call.arguments, &job.call.types)
        {
            return Err(cause.at(&self.lanes[job.lane].site));
        }
        let outcome = outcome.of_length(&job.call.returns, job.call.rows);
        let lane = job.lane;
        if let Some(retry) = self.lanes[lane].policy.retry
            && !outcome.faults.is_empty()
            && job.retries < retry.max_retries
        {
            let at = now.saturating_add(retry.pause(job.retries, &mut self.random));
            (job.retries, job.retry_at) = (job.retries + 1, Some(at));
            self.alarms.insert((at, id));
            return Ok(());
        }
        let returns = job.call.returns.clone();
        let results = self.end(id, outcome, now);
        let Lane { cache, waiting, .. } = &mut self.lanes[lane];
        cache.as_mut().map_or(Ok(()), |cache| cache.put(results, &returns, !waiting.is_empty(), now))
    }

    pub fn next_answer(&mut self) -> Option<(usize, CallAnswer)> {
        self.requests.answers.pop_front()
    }

    /// Fails once a fatal failure has waited for [`GRACE`].
    pub fn verdict(&self, now: Millis) -> Result<()> {
        self.doom.as_ref().filter(|(at, _)| *at <= now).map_or(Ok(()), |(_, cause)| Err(cause.clone()))
    }

    /// When a timeout, a retry, a rate limit or the verdict is next due.
    pub fn deadline(&self) -> Option<Millis> {
        let alarms = [self.alarms.first().map(|(at, _)| *at), self.doom.as_ref().map(|(at, _)| *at)];
        self.lanes.iter().map(Lane::next_start).chain(alarms).flatten().min()
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.requests.answers.is_empty()
    }

    /// Drops the calls that have not started, and that only `origin` waits for.
    pub fn abandon(&mut self, origin: usize) {
        if !self.requests.abandon(origin) {
            return;
        }
        for Lane { fresh, waiting, .. } in &mut self.lanes {
            fresh.retain(|id| {
                let is_awaited = match &self.jobs[id].targets {
                    Targets::Whole(_) => true,
                    Targets::Cells(cells) => self.requests.awaits(cells),
                    Targets::Keys(keys) => keys.iter().any(|key| self.requests.awaits(&waiting[key])),
                };
                if !is_awaited && let Some(Job { targets: Targets::Keys(keys), .. }) = self.jobs.remove(id) {
                    keys.iter().for_each(|key| drop(waiting.remove(key)));
                }
                is_awaited
            });
        }
    }

    /// Frees what is kept for functions that may never be called again. A cache or a rate limit stays; any other
    /// lane is made anew when it is needed.
    pub fn tidy(&mut self) {
        if self.jobs.is_empty() {
            let remembers = |lane: &Lane| lane.cache.is_some() || lane.policy.rate.is_some();
            let kept: Vec<usize> = (0..self.lanes.len()).filter(|&at| remembers(&self.lanes[at])).collect();
            self.lane_of.retain(|_, lane| kept.binary_search(lane).map(|at| *lane = at).is_ok());
            self.lanes.retain(remembers);
        }
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn lane(&mut self, function: &Function) -> Result<usize> {
        let key = (function.id, function.options.clone());
        if let Some(lane) = self.lane_of.get(&key) {
            return Ok(*lane);
        }
        let lane = Policy::parse(&function.options)
            .and_then(|policy| Lane::new(function, policy, self.disk.as_deref()));
        self.lanes.push(lane.map_err(|error| error.at(&function.site))?);
        self.lane_of.insert(key, self.lanes.len() - 1);
        Ok(self.lanes.len() - 1)
    }

    fn enqueue(&mut self, lane: usize, call: Call, targets: Targets) {
        self.lanes[lane].fresh.push_back(call.id);
        self.jobs.insert(call.id, Job { call, lane, targets, retries: 0, retry_at: None });
    }

    /// Makes jobs of the rows that the cache cannot answer.
    fn split(&mut self, lane: usize, whole: &Call, now: Millis) -> Result<()> {
        let cell = |row: u32| Cell { request: whole.id, row: row as usize };
        let mut rows: Vec<u32> = (0..whole.rows as u32).collect();
        let Lane { cache, waiting, policy, .. } = &mut self.lanes[lane];
        let size = policy.rows_per_call();
        let keys = cache.is_some().then(|| keys_of(whole));
        if let Some((cache, keys)) = cache.as_mut().zip(keys.as_ref()) {
            let mut cached = cache.get(keys, &whole.returns, now)?;
            rows.retain(|&row| {
                if let Some(value) = cached[row as usize].take() {
                    self.requests.fill(cell(row), Ok(value));
                    return false;
                }
                let cells = waiting.entry(keys[row as usize]).or_default();
                cells.push(cell(row));
                cells.len() == 1
            });
        }
        for rows in rows.chunks(size) {
            let targets = match &keys {
                Some(keys) => Targets::Keys(rows.iter().map(|&row| keys[row as usize]).collect()),
                None => Targets::Cells(rows.iter().copied().map(cell).collect()),
            };
            let arguments = whole.arguments.iter().map(|column| Arc::new(column.take(rows))).collect();
            let call = Call { id: self.new_id(), arguments, rows: rows.len(), ..whole.clone() };
            self.enqueue(lane, call, targets);
        }
        Ok(())
    }

    fn time_out(&mut self, id: u64, now: Millis) {
        let Some(Job { call, lane, .. }) = self.jobs.get(&id) else { return };
        let lane = &mut self.lanes[*lane];
        lane.again.retain(|other| *other != id);
        let message = format!("the function timed out after {} ms", lane.policy.timeout.unwrap_or_default());
        self.end(id, Outcome::failed(&call.returns, call.rows, &message), now);
    }

    /// Hands out a job's results, and returns those that belong in its cache.
    fn end(&mut self, id: u64, outcome: Outcome, now: Millis) -> Vec<(Id, Value)> {
        let mut results = Vec::new();
        let Some(job) = self.jobs.remove(&id) else { return results };
        for at in job.call.deadline.into_iter().chain(job.retry_at) {
            self.alarms.remove(&(at, id));
        }
        let lane = &mut self.lanes[job.lane];
        lane.running -= 1;
        if job.call.fatal && self.doom.is_none() {
            let cause = outcome.cause(&job.call.arguments, &job.call.types);
            self.doom = cause.map(|cause| (now + GRACE, cause.at(&lane.site)));
        }
        match job.targets {
            Targets::Whole(asker) => self.requests.answer(asker, outcome),
            Targets::Cells(cells) => {
                for (cell, result) in cells.into_iter().zip(outcome.into_cells()) {
                    self.requests.fill(cell, result);
                }
            }
            Targets::Keys(keys) => {
                for (key, result) in keys.into_iter().zip(outcome.into_cells()) {
                    for cell in lane.waiting.remove(&key).unwrap_or_default() {
                        self.requests.fill(cell, result.clone());
                    }
                    results.extend(result.map(|value| (key, value)));
                }
            }
        }
        results
    }
}

/// The types count too: an int and a datetime can have the same bits.
fn keys_of(call: &Call) -> Vec<Id> {
    let types: Vec<Value> =
        call.types.iter().chain([&call.returns]).map(|ty| ty.required().spelling()).collect();
    let signature = Column::ids(vec![Id::of(&types); call.rows]);
    let columns: Vec<&Column> = call.arguments.iter().map(|column| &**column).chain([&signature]).collect();
    Id::of_rows(&columns, call.rows)
}
