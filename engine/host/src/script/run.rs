//! The script's open runs, each a session with its worker threads.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::JoinHandle;

use rillway_core::{Plan, Settings};
use rillway_data::Value;
use rillway_session::functions::{Functions, Store};
use rillway_session::{Prepared, Session, Wake};
use rquickjs::{Ctx, Object, Result};

use super::convert::{self, Plain};
use super::event_loop::Poll;
use super::{Host, OrThrow, provide};
use crate::adapter::{Adapted, Adapter};
use crate::checkpoint::{Checkpoints, Persistence, Ports};
use crate::cluster::{Led, Order, Placement, SentComponent};
use crate::connectors::Native;
use crate::disk_cache::DiskStore;
use crate::monitor::Monitor;
use crate::workers::{self, Bells, Crew, Local};
use crate::{clock, interrupt};

struct Run {
    session: Session,
    threads: Vec<JoinHandle<()>>,
    bells: Arc<Bells>,
    /// A connector with a thread of its own keeps a copy.
    wake_for_connectors: Arc<dyn Fn() + Send + Sync>,
    checkpoints: Option<Checkpoints>,
    led: Option<Led>,
    stopped: bool,
    done: bool,
    _open: interrupt::Guard,
    _monitor: Monitor,
}

impl Run {
    fn start(
        host: &Host,
        program: &Value,
        (local, components): (BTreeMap<i64, Local>, Vec<SentComponent>),
    ) -> rillway_data::Result<Run> {
        let open = interrupt::Guard::new();
        if interrupt::exit_code().is_some() {
            rillway_data::bail!("no run can start, as the process was asked to stop");
        }
        let bells = Arc::new(Bells::new(host.events.bell.clone(), host.launch.threads));
        let woken = bells.clone();
        let wake_for_connectors: Arc<dyn Fn() + Send + Sync> = Arc::new(move || woken.workers());
        let persistence = Persistence::of(program)?;
        let durable =
            persistence.as_ref().filter(|given| given.saves_state).map(|given| (given, Ports::default()));
        let placement = Placement::first(host.launch.threads);
        let native = Native::new(wake_for_connectors.clone()).until(bells.abandoned.clone());
        let prepared = prepare(host, program, &native, durable.as_ref().map(|(_, ports)| ports), &placement)?;
        let recovered =
            durable.map(|(given, ports)| given.recover(prepared.plan().outline(), ports)).transpose()?;
        let on_disk = persistence.filter(Persistence::is_folder);
        let functions =
            Functions::new(fastrand::u64(..), on_disk.as_ref().map(|given| disk_store(host, given)));
        let (plan, relay) = (prepared.plan().clone(), prepared.relay());
        let (session, mut seats) = prepared.open(functions, bells.clone())?;
        on_disk.iter().try_for_each(|given| native.check_unread(&given.path))?;
        // A run that goes step by step has one worker.
        let cluster = host.launch.cluster.as_ref().filter(|_| seats.len() > 1);
        seats.truncate(host.launch.threads);
        let processes = cluster.map_or(1, |cluster| cluster.processes());
        let saving = recovered
            .map(|state| state.start(processes, seats.len(), relay.clone(), wake_for_connectors.clone()));
        let (checkpoints, setups) = saving.transpose()?.unzip();
        let order = Order {
            program,
            plan: &plan,
            placement: &placement,
            components,
            checkpoints: checkpoints.as_ref(),
            relay,
            bells: &bells,
        };
        let (led, crew) = cluster.map(|cluster| cluster.lead(order)).transpose()?.unzip();
        let crew = crew.unwrap_or_else(|| Crew::alone(seats.len()));
        let threads =
            workers::start(seats, &bells, &workers::locals(&plan, &local), crew, setups.unwrap_or_default())?;
        let woken = bells.clone();
        Ok(Run {
            _monitor: Monitor::start(bells.gauges.clone(), move || woken.workers()),
            session,
            threads,
            bells,
            wake_for_connectors,
            checkpoints,
            led,
            stopped: false,
            done: false,
            _open: open,
        })
    }

    fn poll<'js>(&mut self, ctx: &Ctx<'js>) -> Result<Poll<'js>> {
        if !self.stopped && interrupt::exit_code().is_some() {
            self.stopped = true;
            self.session.stop();
        }
        let events = self.session.poll(clock::now()).or_throw(ctx)?;
        if events.is_empty() {
            return Ok(Poll::Pending(self.session.deadline().map(clock::instant_of)));
        }
        self.done |= events.iter().any(|event| event.kind == "done");
        convert::events(ctx, &events).map(Poll::Ready)
    }

    /// After a good end the workers free their state unwatched. After a bad one they must first take back
    /// what they have written of the last epoch.
    fn close(self) {
        drop((self.session, self.led));
        self.bells.abandon();
        if !self.done {
            self.threads.into_iter().for_each(|thread| drop(thread.join()));
        }
        drop(self.checkpoints);
    }
}

/// Plans a run whose connectors, if it saves its state, go through `ports`, and in a cluster through `placement`.
fn prepare(
    host: &Host,
    program: &Value,
    native: &Native,
    ports: Option<&Ports>,
    placement: &Placement,
) -> rillway_data::Result<Prepared> {
    let processes = host.launch.cluster.as_ref().map_or(1, |cluster| cluster.processes());
    Prepared::planned_by(program, native, processes * host.launch.threads, |connectors, settings| {
        let adapters = [ports.map(|ports| ports as &dyn Adapter), (processes > 1).then_some(placement)];
        let adapters = adapters.into_iter().flatten().collect();
        Plan::build(
            program,
            &Adapted { connectors, adapters },
            Settings { durable: ports.is_some(), ..settings },
        )
    })
}

fn disk_store(host: &Host, persistence: &Persistence) -> Arc<dyn Store> {
    let mut script = host.modules.sources();
    script.extend(host.launch.args.iter().map(|argument| argument.as_str().into()));
    Arc::new(DiskStore::new(&persistence.path, &script))
}

#[derive(Default)]
pub struct Runs {
    open: RefCell<BTreeMap<u32, Run>>,
    started: Cell<u32>,
}

impl Runs {
    /// Whether only the script can make any of them go on.
    pub fn are_asleep(&self) -> bool {
        let asleep = |run: &Run| {
            run.led.is_none() && Arc::strong_count(&run.wake_for_connectors) == 1 && run.bells.all_asleep()
        };
        self.open.borrow().values().all(asleep)
    }

    pub fn close_all(&self) {
        self.open.take().into_values().for_each(Run::close);
    }
}

pub fn define<'js>(native: &Object<'js>, shared: &Rc<Host<'js>>) -> Result<()> {
    let host = shared.clone();
    provide(native, "explain", move |ctx: Ctx<'js>, Plain(program)| {
        // A run that saves its state has another plan, since none of its inputs ends.
        let ports = Persistence::of(&program)
            .or_throw(&ctx)?
            .filter(|given| given.saves_state)
            .map(|_| Ports::default());
        let (native, placement) = (Native::new(Arc::new(|| ())), Placement::first(host.launch.threads));
        let prepared = prepare(&host, &program, &native, ports.as_ref(), &placement);
        prepared.map(|prepared| prepared.plan().explain()).or_throw(&ctx)
    })?;
    let host = shared.clone();
    provide(
        native,
        "start",
        move |ctx: Ctx<'js>, Plain(program), of_components: Vec<Vec<usize>>| -> Result<u32> {
            #[cfg(feature = "components")]
            let components = host.components.for_workers(&of_components);
            #[cfg(not(feature = "components"))]
            let (components, _) = (Default::default(), of_components);
            let id = host.runs.started.replace(host.runs.started.get().wrapping_add(1));
            let run = Run::start(&host, &program, components).or_throw(&ctx)?;
            host.runs.open.borrow_mut().insert(id, run);
            Ok(id)
        },
    )?;
    let host = shared.clone();
    provide(native, "next", move |ctx: Ctx<'js>, id: u32| {
        let polled = host.clone();
        host.events.when(&ctx, move |ctx| match polled.runs.open.borrow_mut().get_mut(&id) {
            Some(run) => run.poll(ctx),
            None => convert::events(ctx, &[]).map(Poll::Ready),
        })
    })?;
    let host = shared.clone();
    provide(native, "send", move |ctx: Ctx<'js>, id: u32, request: Object<'js>| {
        let request = convert::request(&request)?;
        let mut runs = host.runs.open.borrow_mut();
        runs.get_mut(&id).map_or(Ok(()), |run| run.session.send(request, clock::now())).or_throw(&ctx)
    })?;
    let host = shared.clone();
    provide(native, "close", move |id: u32| {
        host.runs.open.borrow_mut().remove(&id).into_iter().for_each(Run::close)
    })
}
