//! Takes the state out of a worker's operators, and shares saved state out among the workers again.

use rillway_data::connector::Time;
use rillway_data::hash_rows;

use super::Runner;
use crate::context::{COMMON, Journal, Piece, UNFINISHED, visit};
use crate::operators::owner;
use crate::plan::Op;

/// A journal may outgrow its state by this many rows before a whole save is the cheaper one.
const SLACK: usize = 4096;

/// The size of a save, in rows.
#[derive(Clone, Copy, Debug)]
pub struct SaveCost {
    pub whole: usize,
    /// `None` if the changes were too many to keep, and only a whole save is possible.
    pub changes: Option<usize>,
}

impl Runner {
    pub fn save_cost(&self) -> SaveCost {
        let operators = self.stations.iter().map(|station| &station.operator);
        let unsaved: usize = operators.clone().map(|operator| operator.unsaved_rows()).sum();
        SaveCost {
            whole: operators.map(|operator| operator.state_rows()).sum(),
            changes: self.shared.journal.as_ref().map(|journal| journal.rows + unsaved),
        }
    }

    /// Between epochs: this worker's whole state, or its changes since the last save or restore. The latter
    /// only while [`SaveCost::changes`] is there.
    pub fn save(&mut self, whole: bool) -> Vec<Piece> {
        if whole {
            self.shared.journal = Some(Journal::default());
        }
        for node in 0..self.stations.len() {
            visit(&mut self.stations[node..], node, &mut self.shared, |operator, cx| {
                operator.save(whole, cx)
            });
        }
        self.shared.journal.as_mut().map(std::mem::take).unwrap_or_default().pieces
    }

    /// After an epoch: gives up a journal that has outgrown the state.
    pub(super) fn bound_journal(&mut self) {
        if self
            .shared
            .journal
            .as_ref()
            .is_some_and(|journal| journal.rows > SLACK && journal.rows > SLACK + self.save_cost().whole)
        {
            self.shared.journal = None;
        }
    }

    /// Takes this worker's share of one save of all former workers. Call it before the first step, for the last
    /// whole save and then for each later one, and end with [`Runner::resume_at`].
    pub fn restore(&mut self, pieces: impl Iterator<Item = Piece>) {
        let plan = self.shared.plan.clone();
        let (worker, mut hashes) = (self.shared.links.worker, Vec::new());
        self.unfinished.clear();
        for Piece { operator, lane, mut batch } in pieces {
            let Some(at) = (0..plan.nodes.len()).find(|&at| plan.nodes[at].id == Some(operator)) else {
                continue;
            };
            let node = &plan.nodes[at];
            let keys = match node.op {
                // A gate's rows may be anywhere, and a function's results are where their ids are.
                Op::Gate(_) => 1..2,
                Op::Call(_) => node.ports[0].fixed - 1..node.ports[0].fixed,
                _ => 0..node.key_count(),
            };
            if plan.workers > 1 && lane != COMMON {
                hash_rows(&batch.columns[keys.clone()], batch.len(), self.seed, &mut hashes);
                batch = batch.filter(|row| {
                    worker == if keys.is_empty() { 0 } else { owner(hashes[row], plan.workers) }
                });
            }
            match lane {
                _ if batch.is_empty() => {}
                UNFINISHED => self.unfinished.push((at, batch)),
                _ => visit(&mut self.stations[at..], at, &mut self.shared, |operator, cx| {
                    operator.restore(lane, batch, &mut cx.capture(&mut Vec::new()));
                }),
            }
        }
    }

    /// Carries on after the given epoch, the last one that was saved.
    pub fn resume_at(&mut self, epoch: i64, time: Time) {
        (self.shared.moment.epoch, self.last_time) = (epoch, Some(time));
        for (at, batch) in std::mem::take(&mut self.unfinished) {
            visit(&mut self.stations[at..], at, &mut self.shared, |operator, cx| operator.push(0, batch, cx));
        }
    }

    /// The number of the last epoch, and its time.
    pub fn last_epoch(&self) -> Option<(i64, Time)> {
        self.last_time.map(|time| (self.shared.moment.epoch, time))
    }
}
