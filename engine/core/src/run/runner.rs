//! The life of an epoch: choose its time, run it, net its errors, publish it.
//!
//! The runner never calls out, and only a writer can block it. Whenever it needs its host, `step` returns.

use std::sync::Arc;

use rillway_data::connector::{Millis, Reader, Ready, Time, Writer};
use rillway_data::{Batch, Result};

use super::checkpoint::{Keeper, Urge};
use crate::context::{
    CallAnswer, CallRequest, Calls, Incidents, Links, Mesh, Moment, Route, Shared, Station, Undo, Word,
};
use crate::operators;
use crate::plan::{Connections, Log, Op, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// A slice of a large epoch is done: step again.
    Working,
    /// An epoch was published.
    Epoch(Time),
    /// It needs the answers to its calls, or a message from another worker.
    Waiting,
    /// There is no input. Step again by `until`, or when an input, an answer or a message has come.
    Idle {
        until: Option<Millis>,
    },
    Done,
}

enum Phase {
    Between,
    /// The workers tell each other what their inputs have.
    Voting(Word),
    Saving,
    Passing,
    BeforeHalfStep,
    Reporting(Word),
    Done,
}

pub(super) struct Source {
    pub node: usize,
    pub reader: Box<dyn Reader>,
    ready: Ready,
}

/// What a worker wants next when no input has a time of its own. The most urgent wins.
#[derive(Clone, Copy)]
enum Wish {
    End,
    Close,
    Wait,
    Run,
}

pub struct Runner {
    pub(super) shared: Shared,
    pub(super) stations: Vec<Station>,
    pub(super) sources: Vec<Source>,
    /// The nodes that every pass visits.
    pub(super) always: Vec<usize>,
    /// For each node in a loop, that loop's last node.
    pub(super) loop_ends: Vec<Option<usize>>,
    pub(super) last_time: Option<Time>,
    pub(super) seed: u64,
    /// Restored input that waits for the run to resume, each with its node.
    pub(super) unfinished: Vec<(usize, Batch)>,
    pub(super) keeper: Option<Box<dyn Keeper>>,
    pub(super) checkpoint_by: Option<Millis>,
    /// This worker's last vote, without the clock, if that left the run idle.
    idle_vote: Option<[i64; 4]>,
    has_half_steps: bool,
    /// For the epochs that begin from now on.
    pub undo: Undo,
    wants_to_stop: bool,
    /// Only once all workers know, or an epoch would lack the rows of those that did.
    is_stopping: bool,
    phase: Phase,
}

impl Runner {
    /// `seed` keys the hash tables, and must be the same on all workers. One worker needs no mesh.
    pub fn new(plan: Arc<Plan>, connections: Connections, seed: u64, mesh: Option<Box<dyn Mesh>>) -> Runner {
        let nodes = &plan.nodes;
        let station = |at| Station {
            operator: operators::build(&plan, at, seed),
            routes: Vec::new(),
            rows_in: 0,
            rows_out: 0,
        };
        let mut stations: Vec<Station> = (0..nodes.len()).map(station).collect();
        let mut loop_ends = vec![None; nodes.len()];
        for (at, node) in nodes.iter().enumerate() {
            for (port, edge) in node.ports.iter().map(|port| &port.edge).enumerate() {
                let columns: Vec<usize> = edge.columns.iter().map(|slot| slot.index).collect();
                let is_whole = columns.iter().copied().eq(0..nodes[edge.node].outputs.len());
                stations[edge.node].routes.push(Route {
                    node: at,
                    port,
                    columns: (!is_whole).then_some(columns),
                });
            }
            if matches!(node.op, Op::LoopEnd { .. }) {
                (0..=at)
                    .filter(|&member| nodes[member].scope == node.scope)
                    .for_each(|m| loop_ends[m] = Some(at));
            }
        }
        let is_always = |op: &Op| match op {
            Op::Log(_) => true,
            Op::Call(call) => call.detached,
            op => plan.workers > 1 && op.meets_other_workers(),
        };
        let variables =
            nodes.iter().filter_map(|n| if let Op::Variable(at) = n.op { Some(at + 1) } else { None });
        let logs = [Log::Errors, Log::LateRows].map(|log| nodes.iter().any(|node| node.op == Op::Log(log)));
        let source = |(node, reader)| Source { node, reader, ready: Ready::Idle(None) };
        Runner {
            stations,
            sources: connections.readers.into_iter().map(source).collect(),
            always: (0..nodes.len()).filter(|&at| is_always(&nodes[at].op)).collect(),
            loop_ends,
            last_time: None,
            seed,
            unfinished: Vec::new(),
            has_half_steps: nodes.iter().any(|node| node.op.starts_half_steps()),
            undo: Undo::Never,
            wants_to_stop: false,
            is_stopping: false,
            keeper: None,
            checkpoint_by: None,
            idle_vote: None,
            phase: Phase::Between,
            shared: Shared {
                moment: Moment::default(),
                links: Links::new(connections.worker, plan.workers, mesh),
                calls: Calls::default(),
                incidents: Incidents::new(plan.stops_on_error, logs),
                dirty: vec![0; nodes.len().div_ceil(64)],
                forgetters: Vec::new(),
                feedback: vec![Vec::new(); variables.max().unwrap_or(0)],
                writers: connections.writers,
                journal: plan.durable.then(Default::default),
                failure: None,
                plan,
            },
        }
    }

    /// Works until an epoch is published or the host is needed. After an error the runner is of no more use.
    pub fn step(&mut self, now: Millis) -> Result<Step> {
        loop {
            if !matches!(self.phase, Phase::Passing) {
                self.deliver();
            }
            match &self.phase {
                Phase::Between => {
                    let word = self.vote(now)?;
                    // Without news there is no vote, or each needless wake would cause the next.
                    if self.idle_vote == Some(without_clock(word.numbers))
                        && !self.shared.links.is_addressed()
                    {
                        return Ok(self.idle(now));
                    }
                    self.phase = Phase::Voting(word);
                }
                Phase::Saving => match self.checkpoint(now) {
                    true => self.phase = Phase::Between,
                    false => return Ok(Step::Waiting),
                },
                Phase::Voting(word) => {
                    let Some(all) = self.shared.links.meet(word) else { return Ok(Step::Waiting) };
                    let own = without_clock(word.numbers);
                    let step = self.begin_epoch(all.numbers)?;
                    self.idle_vote = matches!(step, Some(Step::Idle { .. })).then_some(own);
                    // News that came while it waited for the others has used up its wake, so it looks again.
                    let has_waited = self.idle_vote.is_some() && self.shared.links.workers() > 1;
                    if let Some(step) = step.filter(|_| !has_waited) {
                        return Ok(step);
                    }
                }
                Phase::Passing => match self.advance()? {
                    Some(step) => return Ok(step),
                    None if self.shared.moment.half_step_follows => self.phase = Phase::BeforeHalfStep,
                    None => {
                        let report = self.shared.incidents.take_report();
                        self.phase = Phase::Reporting(Word { report, ..Word::default() });
                    }
                },
                Phase::BeforeHalfStep => {
                    let Some(_) = self.shared.links.agree([0; 2]) else { return Ok(Step::Waiting) };
                    (self.shared.moment.forgetting, self.shared.moment.half_step_follows) = (true, false);
                    std::mem::take(&mut self.shared.forgetters)
                        .into_iter()
                        .for_each(|node| self.shared.mark(node));
                    self.begin_pass();
                    self.phase = Phase::Passing;
                }
                Phase::Reporting(word) => {
                    let Some(all) = self.shared.links.meet(word) else { return Ok(Step::Waiting) };
                    all.report.iter().try_for_each(|report| self.shared.incidents.settle(report))?;
                    return self.publish();
                }
                Phase::Done => return Ok(Step::Done),
            }
        }
    }

    /// After an error of rows, which leaves the state sound: publishes their epoch, and lets the run go on.
    /// After any other error it does nothing, and says so.
    pub fn publish_anyway(&mut self) -> bool {
        matches!(self.phase, Phase::Reporting(_)) && self.publish().is_ok()
    }

    /// The calls that operators have asked for since the last time.
    pub fn take_calls(&mut self) -> Vec<CallRequest> {
        std::mem::take(&mut self.shared.calls.unsent)
    }

    pub fn answer(&mut self, answer: CallAnswer) {
        self.shared.calls.answer(answer);
    }

    /// Treats the inputs as ended after the current epoch. It is enough to tell one worker.
    pub fn stop(&mut self) {
        self.wants_to_stop = true;
    }

    /// Only the first worker has any.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let warnings = std::mem::take(&mut self.shared.incidents.warnings);
        if self.shared.links.worker == 0 { warnings } else { Vec::new() }
    }

    /// The numbers are: the next time that an input names (negated, as the largest wins), a [`Wish`], the clock,
    /// whether to stop, and an [`Urge`] to save.
    fn vote(&mut self, now: Millis) -> Result<Word> {
        let calls = &self.shared.calls;
        let mut wish = if calls.any_untaken() {
            Wish::Run
        } else if calls.any_open() {
            Wish::Wait
        } else {
            Wish::End
        } as i64;
        let mut earliest = i64::MIN;
        for source in &mut self.sources {
            if self.is_stopping {
                source.ready = Ready::Ended;
            } else if source.ready != Ready::Ended {
                let site = &self.shared.plan.nodes[source.node].site;
                source.ready = source.reader.poll(now).map_err(|error| error.at(site))?;
            }
            match source.ready {
                Ready::At(time) => earliest = earliest.max(-time),
                Ready::Now => wish = Wish::Run as i64,
                Ready::Idle(_) => wish = wish.max(Wish::Wait as i64),
                Ready::Ended => {}
            }
        }
        let holds_rows = || self.stations.iter().any(|station| station.operator.holds_rows());
        if wish == Wish::End as i64 && earliest == i64::MIN && holds_rows() {
            wish = Wish::Close as i64;
        }
        // Last, since a poll can bring news without rows.
        let urge = self.urge(now)? as i64;
        Ok(Word { numbers: [earliest, wish, now, self.wants_to_stop.into(), urge], report: None })
    }

    /// Acts on the vote: starts an epoch, or says why there is none.
    fn begin_epoch(&mut self, [earliest, mut wish, now, stop, urge]: [i64; 5]) -> Result<Option<Step>> {
        let own_time = (earliest != i64::MIN).then(|| -earliest);
        self.is_stopping |= stop != 0;
        self.phase = Phase::Between;
        let has_ended = own_time.is_none() && wish < Wish::Wait as i64;
        if urge == Urge::Now as i64 || (has_ended && urge == Urge::Later as i64) {
            self.phase = Phase::Saving;
            return Ok(None);
        } else if has_ended && urge == Urge::Patience as i64 {
            wish = Wish::Wait as i64;
        } else if has_ended && self.is_stopping && self.keeper.is_some() {
            // The next run goes on with what the buffers hold.
            wish = Wish::End as i64;
        }
        let time = match own_time {
            Some(time) => time,
            None if wish == Wish::Run as i64 => now,
            None if wish == Wish::Close as i64 => self.last_time.map_or(0, |last| last.saturating_add(2)),
            None if wish == Wish::Wait as i64 => return Ok(Some(self.idle(now))),
            None => return self.end().map(Some),
        };
        self.shared.moment = Moment {
            epoch: self.last_time.map_or(0, |_| self.shared.moment.epoch + 1),
            time: self.last_time.map_or(time, |last| time.max(last.saturating_add(1))),
            half_step_follows: self.has_half_steps,
            undo: self.undo,
            closing: own_time.is_none() && wish == Wish::Close as i64,
            ..Moment::default()
        };
        for source in &self.sources {
            if source.ready == Ready::Now || Some(source.ready) == own_time.map(Ready::At) {
                self.shared.mark(source.node);
            }
        }
        if self.shared.moment.closing {
            (0..self.stations.len())
                .filter(|&at| self.stations[at].operator.holds_rows())
                .for_each(|at| self.shared.mark(at));
        }
        self.begin_pass();
        self.phase = Phase::Passing;
        Ok(None)
    }

    fn idle(&self, now: Millis) -> Step {
        let until = |source: &Source| if let Ready::Idle(until) = source.ready { until } else { None };
        let is_news = self.is_stopping && self.sources.iter().any(|source| source.ready != Ready::Ended);
        let deadlines = self.sources.iter().filter_map(until).chain(self.checkpoint_by);
        Step::Idle { until: if is_news { Some(now) } else { deadlines.min() } }
    }

    fn publish(&mut self) -> Result<Step> {
        let Moment { time, closing, .. } = self.shared.moment;
        self.each_writer(|writer| writer.commit(time))?;
        self.last_time = Some(time);
        if !self.sources.iter().any(|source| matches!(source.ready, Ready::At(_))) {
            self.shared.writers.iter_mut().for_each(|(_, writer)| writer.catch_up());
        }
        self.keeper.iter_mut().for_each(|keeper| keeper.published(closing));
        self.phase = Phase::Between;
        self.bound_journal();
        Ok(Step::Epoch(time))
    }

    fn each_writer(&mut self, act: impl Fn(&mut dyn Writer) -> Result<()>) -> Result<()> {
        let Shared { writers, plan, .. } = &mut self.shared;
        writers.iter_mut().try_for_each(|(node, writer)| {
            act(&mut **writer).map_err(|error| error.at(&plan.nodes[*node].site))
        })
    }

    fn end(&mut self) -> Result<Step> {
        self.each_writer(|writer| writer.finish())?;
        self.shared.incidents.sum_up();
        self.phase = Phase::Done;
        Ok(Step::Done)
    }
}

fn without_clock([earliest, wish, _, stop, urge]: [i64; 5]) -> [i64; 4] {
    [earliest, wish, stop, urge]
}
