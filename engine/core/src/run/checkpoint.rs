//! When a durable run saves its state.
//!
//! One worker's keeper has a say in each vote, so that all workers save between the same two epochs. They then
//! vote again, and none reads on before all have saved. A run closes or ends only once nothing is unsaved.

use rillway_data::Result;
use rillway_data::connector::{Millis, Time};

use super::Runner;
use crate::context::Piece;

/// The host's side of checkpoints, on one worker.
pub trait Keeper {
    /// Asked before each vote. Only the first worker's keeper may need anything.
    fn need(&mut self, now: Millis) -> Result<Need>;

    /// An epoch was published. A closing one has emptied the buffers after the input ended.
    fn published(&mut self, closing: bool);

    /// Whether the coming checkpoint should hold the whole state, even if the changes would do.
    fn wants_whole(&self) -> bool;

    fn keep(&mut self, snapshot: Snapshot, now: Millis);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// A checkpoint is being written. The host wakes the workers when it is done.
    Patience,
    /// A checkpoint at this time, or sooner if the run would end.
    CheckpointBy(Millis),
}

/// One worker's share of a checkpoint.
pub struct Snapshot {
    pub is_whole: bool,
    pub pieces: Vec<Piece>,
    /// The size that a whole one would have.
    pub state_rows: usize,
    /// The number and the time of the last epoch.
    pub last_epoch: Option<(i64, Time)>,
}

/// A [`Need`] in a vote, where the largest wins.
#[derive(Clone, Copy)]
pub(super) enum Urge {
    None,
    Patience,
    Later,
    Now,
}

impl Runner {
    /// Call it on every worker of a durable plan, before the first step.
    pub fn set_keeper(&mut self, keeper: Box<dyn Keeper>) {
        self.keeper = Some(keeper);
    }

    pub(super) fn urge(&mut self, now: Millis) -> Result<Urge> {
        let Some(keeper) = &mut self.keeper else { return Ok(Urge::None) };
        self.checkpoint_by = None;
        Ok(match keeper.need(now)? {
            Need::Nothing => Urge::None,
            Need::Patience => Urge::Patience,
            Need::CheckpointBy(time) if time <= now => Urge::Now,
            Need::CheckpointBy(time) => {
                self.checkpoint_by = Some(time);
                Urge::Later
            }
        })
    }

    /// Saves, once the workers have agreed whether all of the state must be. False until then.
    pub(super) fn checkpoint(&mut self, now: Millis) -> bool {
        let cost = self.save_cost();
        let whole = cost.changes.is_none() || self.keeper.as_ref().is_some_and(|keeper| keeper.wants_whole());
        let Some([whole, _]) = self.shared.links.agree([whole.into(), 0]) else { return false };
        let (is_whole, last_epoch) = (whole != 0, self.last_epoch());
        let snapshot = Snapshot { is_whole, pieces: self.save(is_whole), state_rows: cost.whole, last_epoch };
        if let Some(keeper) = &mut self.keeper {
            keeper.keep(snapshot, now);
        }
        true
    }
}
