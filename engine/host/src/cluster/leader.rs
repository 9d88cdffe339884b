//! A run in the first process: it starts the others on it, and stands in for their workers before the script.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use rillway_core::Plan;
use rillway_data::{Error, Id, Result, Value};
use rillway_session::Relay;
use timely_communication::allocator::zero_copy::initialize::CommsGuard;

use super::control::{Control, News, SentComponent, Start};
use super::{Cluster, Mail, Placement, transport};
use crate::checkpoint::{Checkpoints, Receipts};
use crate::threads::{lock, spawn};
use crate::workers::{Bells, Crew};

/// What the first process has made of a run.
pub struct Order<'a> {
    pub program: &'a Value,
    pub plan: &'a Plan,
    pub placement: &'a Placement,
    pub components: Vec<SentComponent>,
    pub checkpoints: Option<&'a Checkpoints>,
    pub relay: Relay,
    pub bells: &'a Arc<Bells>,
}

/// Dropping it closes the run in all processes.
pub struct Led {
    cluster: Arc<Cluster>,
    run: u64,
    mailbox: Sender<Mail>,
}

/// Equal for plans whose workers can talk to each other.
pub fn digest(plan: &Plan) -> Id {
    Id::of(&[plan.explain().into()])
}

impl Cluster {
    /// Returns once every process has its plan and its state.
    pub fn lead(self: &Arc<Self>, order: Order) -> Result<(Led, Crew)> {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        let Order { program, plan, placement, components, checkpoints, relay, bells } = order;
        let (run, seed, (mailbox, mail)) =
            (RUNS.fetch_add(1, Ordering::Relaxed), fastrand::u64(..), mpsc::channel());
        lock(&self.runs).insert(run, mailbox.clone());
        let led = Led { cluster: self.clone(), run, mailbox: mailbox.clone() };
        self.check()?;
        let persistence = checkpoints.map(|checkpoints| (checkpoints.path.clone(), checkpoints.past.clone()));
        let start = Start {
            program: program.clone(),
            sizes: placement.sizes(),
            plan: digest(plan),
            seed,
            components,
            persistence,
        };
        self.broadcast(&Control::Run(run, News::Start(start.into())));
        for mail in mail.iter().take(self.processes() - 1) {
            match mail {
                Mail::News(peer, News::Failed(error)) => return Err(error.within(self.door.name(peer))),
                Mail::Abort(cause) => return Err(cause),
                _ => {}
            }
        }
        self.broadcast(&Control::Run(run, News::Go));
        let (builders, guard) = transport::connect(self, run, bells)?;
        bells.forward(move || drop(mailbox.send(Mail::Wake)));
        let (cluster, receipts) = (self.clone(), checkpoints.map(|checkpoints| checkpoints.receipts.clone()));
        spawn("relay", move || cluster.stand_in(run, &mail, &relay, receipts.as_ref(), guard))?;
        Ok((led, Crew { seed, first: 0, builders }))
    }

    fn stand_in(
        &self,
        run: u64,
        mail: &Receiver<Mail>,
        relay: &Relay,
        receipts: Option<&Receipts>,
        guard: CommsGuard,
    ) {
        let threads = self.threads();
        for mail in mail {
            match mail {
                Mail::News(_, News::Call(worker, call)) => relay.ask_script(worker, call),
                Mail::News(peer, News::Receipt(receipt)) => {
                    receipts.into_iter().zip([receipt]).for_each(|(all, one)| all.add(peer, one))
                }
                Mail::News(_, News::Failed(error)) | Mail::Abort(error) => relay.fail(error),
                Mail::News(_, News::Ended) => relay.dismiss(threads),
                Mail::News(_, News::Close) => break,
                Mail::News(..) => relay.fail(Error::new("a process has spoken out of turn")),
                Mail::Wake => {
                    for (worker, answer) in relay.take_answers(threads) {
                        self.send(worker / threads, &Control::Run(run, News::Answer(worker, answer)));
                    }
                }
            }
        }
        drop(guard);
    }
}

impl Drop for Led {
    fn drop(&mut self) {
        lock(&self.cluster.runs).remove(&self.run);
        self.cluster.broadcast(&Control::Run(self.run, News::Close));
        let _ = self.mailbox.send(Mail::News(0, News::Close));
    }
}
