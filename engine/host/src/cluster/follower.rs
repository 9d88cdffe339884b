//! A process other than the first: it takes part in each run that it is sent, until the script has ended.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rillway_core::{Plan, Settings};
use rillway_data::{Error, Result, bail};
use rillway_session::Prepared;

use super::control::{Control, News, SentComponent, Start};
use super::{Cluster, Duty, Mail, Placement, leader, transport};
use crate::adapter::Adapted;
use crate::checkpoint;
use crate::connectors::Native;
use crate::threads::{lock, spawn};
use crate::workers::{self, Bells, Crew, Local};

/// Gives the script's exit code.
pub fn follow(cluster: &Arc<Cluster>) -> Result<i64> {
    loop {
        match lock(&cluster.duties.1).recv().map_err(|error| error.to_string())? {
            Duty::End(ending) => return ending,
            Duty::Run(run, mail) => {
                let cluster = cluster.clone();
                spawn("run", move || {
                    let served = catch_unwind(AssertUnwindSafe(|| serve(&cluster, run, &mail)));
                    if let Err(error) = served.unwrap_or_else(|_| bail!("a thread stopped unexpectedly")) {
                        cluster.send(0, &Control::Run(run, News::Failed(error)));
                    }
                    lock(&cluster.runs).remove(&run);
                })?;
            }
        }
    }
}

fn plan(cluster: &Cluster, start: &Start) -> Result<Prepared> {
    let (native, placement) = (Native::new(Arc::new(|| ())), Placement::other(start.sizes.clone()));
    let workers = cluster.processes() * cluster.threads();
    let prepared = Prepared::planned_by(&start.program, &native, workers, |connectors, settings| {
        let settings = Settings { durable: start.persistence.is_some(), ..settings };
        Plan::build(&start.program, &Adapted { connectors, adapters: vec![&placement] }, settings)
    })?;
    if leader::digest(prepared.plan()) != start.plan {
        bail!("it makes another plan of the pipeline than process 0; install the same build everywhere");
    }
    Ok(prepared)
}

fn serve(cluster: &Arc<Cluster>, run: u64, mail: &Receiver<Mail>) -> Result<()> {
    let Ok(Mail::News(_, News::Start(start))) = mail.recv() else { return Ok(()) };
    let report = {
        let cluster = cluster.clone();
        move |news| cluster.send(0, &Control::Run(run, news))
    };
    let (prepared, threads) = (plan(cluster, &start)?, cluster.threads());
    let (relay, first) = (prepared.relay(), cluster.index * threads);
    let locals = workers::locals(prepared.plan(), &components(&start.components)?);
    let written = report.clone();
    let follow = |(path, past): &(String, _)| {
        checkpoint::follow(path, past, threads, move |receipt| {
            written(receipt.map_or_else(News::Failed, News::Receipt))
        })
    };
    let setups = start.persistence.as_ref().map(follow).transpose()?.unwrap_or_default();
    let bells = Arc::new(Bells::new(Arc::default(), threads));
    let mut seats = prepared.seats(bells.clone())?;
    relay.dismiss(seats.len() - threads);
    let seats = seats.drain(first..first + threads).collect();
    let Some(mailbox) = lock(&cluster.runs).get(&run).cloned() else { return Ok(()) };
    report(News::Ready);
    let Ok(Mail::News(_, News::Go)) = mail.recv() else { return Ok(()) };
    let (builders, guard) = transport::connect(cluster, run, &bells)?;
    bells.forward(move || drop(mailbox.send(Mail::Wake)));
    workers::start(seats, &bells, &locals, Crew { seed: start.seed, first, builders }, setups)?;
    let mut has_reported = false;
    for mail in mail {
        match mail {
            Mail::News(_, News::Answer(worker, answer)) => relay.answer(worker, answer),
            Mail::Wake => {
                relay.take_calls().into_iter().for_each(|(worker, call)| report(News::Call(worker, call)));
                if let Some(outcome) = relay.outcome().filter(|_| !has_reported) {
                    has_reported = true;
                    report(outcome.map_or_else(News::Failed, |()| News::Ended));
                }
            }
            Mail::News(..) | Mail::Abort(_) => break,
        }
    }
    relay.fail(Error::new("the run was closed"));
    bells.abandon();
    drop(guard);
    Ok(())
}

/// The functions of components, by the script's numbers.
#[cfg(feature = "components")]
fn components(sent: &[SentComponent]) -> Result<BTreeMap<i64, Local>> {
    use std::collections::btree_map::Entry;

    use crate::components::Component;

    static LOADED: std::sync::Mutex<BTreeMap<super::ComponentSource, Arc<Component>>> =
        std::sync::Mutex::new(BTreeMap::new());
    let (mut loaded, mut locals) = (lock(&LOADED), BTreeMap::new());
    for SentComponent { source, functions } in sent {
        let component = match loaded.entry(source.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let sandbox = rillway_session::functions::Sandbox::parse(&source.1)?;
                new.insert(Arc::new(Component::load(source.0.to_vec(), sandbox)?))
            }
        };
        locals.extend(functions.iter().map(|&(function, index)| (function, component.local(index))));
    }
    Ok(locals)
}

/// Calls of them then travel to the first process.
#[cfg(not(feature = "components"))]
fn components(_: &[SentComponent]) -> Result<BTreeMap<i64, Local>> {
    Ok(BTreeMap::new())
}
