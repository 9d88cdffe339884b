//! The threads of one run: each steps a runner, and sleeps while that has nothing to do.

mod mesh;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread::{self, JoinHandle};

pub use mesh::Crew;
use mesh::TimelyMesh;
use rillway_core::{CallRequest, Function, Plan, Runner, Step};
use rillway_data::Result;
use rillway_session::functions::{self, Outcome};
use rillway_session::{Seat, Wake, Worker};
use timely_communication::AllocatorBuilder;

use crate::bell::{Bell, Linger};
use crate::clock;
use crate::monitor::Gauge;
use crate::threads::STACK_BYTES;

/// What a worker does with its runner before the first step.
pub type Setup = Box<dyn FnOnce(&mut Runner) + Send>;

/// A function that a worker calls on its own thread. It is told whether a failure is fatal, and should give
/// up soon after the last flag is set.
pub type Local = Arc<dyn Fn(&Function, &CallRequest, bool, &AtomicBool) -> Outcome + Send + Sync>;

/// For each of a plan's functions, how to call it if the script is not needed for that.
pub type Locals = Arc<[Option<Local>]>;

/// Of the functions in `local`, by the script's numbers, those whose options leave the script nothing to do.
pub fn locals(plan: &Plan, local: &BTreeMap<i64, Local>) -> Locals {
    let on_workers = |function: &Function| {
        local.get(&function.id).filter(|_| functions::is_direct(&function.options)).cloned()
    };
    plan.functions().iter().map(on_workers).collect()
}

pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// The bells of everyone who takes part in a run.
pub struct Bells {
    script: Arc<Bell>,
    workers: Arc<[Bell]>,
    pub abandoned: Arc<AtomicBool>,
    forward: OnceLock<Box<dyn Fn() + Send + Sync>>,
    pub gauges: Arc<[Gauge]>,
}

impl Bells {
    pub fn new(script: Arc<Bell>, workers: usize) -> Self {
        Self {
            script,
            workers: (0..workers).map(|_| Bell::default()).collect(),
            abandoned: Arc::default(),
            forward: OnceLock::new(),
            gauges: (0..workers).map(|_| Gauge::new()).collect(),
        }
    }

    /// Also calls `wake` at each ring, for the thread that stands in for those in other processes.
    pub fn forward(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.forward.get_or_init(|| Box::new(wake));
    }

    pub fn ring_workers(&self) {
        self.workers.iter().for_each(Bell::ring);
    }

    /// Says that nobody needs the results of the calls in progress, or waits for an output's server.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    /// Whether there was a moment at which every worker slept, with no deadline and no news on its way.
    pub fn all_asleep(&self) -> bool {
        let look = || self.workers.iter().map(Bell::asleep).collect::<Option<Vec<_>>>();
        look().is_some_and(|first| look() == Some(first))
    }
}

impl Wake for Bells {
    fn script(&self) {
        self.script.ring();
        self.forward.get().inspect(|wake| wake());
    }

    fn workers(&self) {
        self.ring_workers();
        self.forward.get().inspect(|wake| wake());
    }
}

/// Starts a thread for each seat. The threads end when their session does.
pub fn start(
    seats: Vec<Seat>,
    bells: &Arc<Bells>,
    locals: &Locals,
    Crew { seed, first, builders }: Crew,
    setups: Vec<Setup>,
) -> Result<Vec<JoinHandle<()>>> {
    let mut setups = setups.into_iter();
    let workers = seats.len();
    // The threads that carry rows between processes need the cores too.
    let is_alone = matches!(builders[..], [AllocatorBuilder::Process(_), ..]);
    let linger = if is_alone && workers <= cores() { Linger::Spin } else { Linger::Yield };
    let start = |(index, (seat, builder)): (usize, (Seat, _))| {
        let (bells, locals, setup) = (bells.clone(), locals.clone(), setups.next());
        let thread = thread::Builder::new().name(format!("worker {index}")).stack_size(STACK_BYTES);
        let spawned = thread.spawn(move || {
            let bell = &bells.workers[index];
            bell.claim();
            let mesh = TimelyMesh::connect(builder, bells.workers.clone(), first);
            let mut worker = seat.start(seed, mesh);
            setup.into_iter().for_each(|setup| setup(worker.runner()));
            work(worker, bell, linger, &locals, &bells.abandoned, &bells.gauges[index]);
        });
        spawned.map_err(|error| format!("cannot start {workers} worker threads: {error}").into())
    };
    seats.into_iter().zip(builders).enumerate().map(start).collect()
}

fn work(
    mut worker: Worker,
    bell: &Bell,
    when_busy: Linger,
    locals: &Locals,
    abandoned: &AtomicBool,
    gauge: &Gauge,
) {
    let mut linger = when_busy;
    loop {
        let seen = bell.rings();
        let step = worker.step(clock::now());
        gauge.after_step(&mut worker, step);
        for call in worker.take_calls() {
            let Some(local) = &locals[call.function] else {
                worker.ask_script(call);
                continue;
            };
            worker.answer(&call, |function, fatal| local(function, &call, fatal, abandoned));
            bell.ring();
        }
        match step {
            Step::Working | Step::Epoch(_) => linger = when_busy,
            Step::Waiting => bell.wait(seen, None, linger),
            Step::Idle { until } => {
                // Until rows come again, the votes on whether there are any are not worth a core.
                linger = Linger::No;
                bell.wait(seen, until.map(clock::instant_of), linger);
            }
            Step::Done => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use rillway_session::Prepared;
    use rillway_session::functions::Functions;

    use super::*;
    use crate::connectors::Native;

    const ONE_CALL: &str = r#"{
        "tables": [
            { "call": { "op": "input", "kind": "markdown", "target": "n\n1" }, "inputs": [] },
            { "call": { "op": "select", "columns": [["y", { "function": 7, "args": [{ "column": "n", "of": 0 }] }]] },
              "inputs": [0] }
        ],
        "outputs": [{ "call": { "op": "output", "kind": "collect", "target": 1 }, "inputs": [1] }]
    }"#;

    #[test]
    fn a_panic_on_one_worker_fails_the_run_and_ends_the_others() -> Result<()> {
        let program = serde_json::from_str(ONE_CALL).unwrap();
        let prepared = Prepared::new(&program, &Native::new(Arc::new(|| ())), 4)?;
        let panics: Local = Arc::new(|_, _, _, _| panic!("on purpose"));
        let locals = locals(prepared.plan(), &BTreeMap::from([(7, panics)]));
        let bells = Arc::new(Bells::new(Arc::default(), 4));
        let (mut session, seats) = prepared.open(Functions::new(0, None), bells.clone())?;

        let threads = start(seats, &bells, &locals, Crew::alone(4), Vec::new())?;
        assert_eq!(threads.into_iter().filter_map(|thread| thread.join().err()).count(), 1);
        assert_eq!(session.poll(0).err(), Some("a worker stopped unexpectedly".to_string().into()));
        Ok(())
    }
}
