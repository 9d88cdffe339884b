//! The workers' side of a checkpoint. Each hands over its share, and the first also says when one is due,
//! adds the connectors' positions, and tells them when it is durable.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use rillway_core::{Keeper, Need, Piece, Runner, Snapshot};
use rillway_data::Result;
use rillway_data::connector::{Millis, Time};

use super::commit::{Draft, Note};
use super::inputs::OpenInput;
use super::manifest::Positions;
use super::outputs::OpenOutput;
use super::parts::{Entry, Share};
use crate::workers::Setup;

const INTERVAL: Millis = 1000;
/// The interval while an output's changes wait for a checkpoint.
const INTERVAL_WHEN_AWAITED: Millis = 100;

/// For each of a process's workers, what restores its state and gives it its keeper.
pub fn setups(
    saves: Vec<Vec<Piece>>,
    last_epoch: Option<(i64, Time)>,
    shares: &Sender<Share>,
    mut schedule: Option<Schedule>,
    workers: usize,
) -> Vec<Setup> {
    let saves = Arc::new(saves);
    let setup = |_| -> Setup {
        let (saves, keeper) =
            (saves.clone(), WorkerKeeper { shares: shares.clone(), schedule: schedule.take() });
        Box::new(move |runner: &mut Runner| {
            saves.iter().for_each(|pieces| runner.restore(pieces.iter().cloned()));
            last_epoch.into_iter().for_each(|(epoch, time)| runner.resume_at(epoch, time));
            runner.set_keeper(Box::new(keeper));
        })
    };
    (0..workers).map(setup).collect()
}

struct WorkerKeeper {
    shares: Sender<Share>,
    schedule: Option<Schedule>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The run has just resumed, and outputs may not have got what the last checkpoint holds for them.
    Resumed,
    Writing,
    Between,
}

pub struct Schedule {
    pub inputs: Vec<OpenInput>,
    pub outputs: Vec<OpenOutput>,
    pub notes: Sender<Note>,
    /// After each checkpoint, whether the next should be whole.
    pub done: Receiver<bool>,
    pub wants_whole: bool,
    pub interval: Option<Millis>,
    /// When the last checkpoint began.
    pub began: Millis,
    pub stage: Stage,
    pub has_news: bool,
}

impl Schedule {
    fn need(&mut self, now: Millis) -> Result<Need> {
        if self.stage == Stage::Writing {
            let Ok(wants_whole) = self.done.try_recv() else { return Ok(Need::Patience) };
            self.wants_whole = wants_whole;
            self.inputs.iter().for_each(OpenInput::acknowledge);
        }
        if std::mem::replace(&mut self.stage, Stage::Between) != Stage::Between {
            for output in &self.outputs {
                // The next checkpoint records that these need not be repeated.
                self.has_news |= output.release()?;
            }
        }
        if !self.has_news && !self.inputs.iter().any(OpenInput::has_news) {
            return Ok(Need::Nothing);
        }
        let interval = match self.interval {
            _ if self.inputs.iter().any(OpenInput::owes_acknowledgement) => 0,
            Some(interval) => interval,
            None if self.outputs.iter().any(OpenOutput::is_held_back) => INTERVAL_WHEN_AWAITED,
            None => INTERVAL,
        };
        // The clock may have been set back.
        self.began = self.began.min(now);
        Ok(Need::CheckpointBy(self.began.saturating_add(interval)))
    }
}

impl Keeper for WorkerKeeper {
    fn need(&mut self, now: Millis) -> Result<Need> {
        self.schedule.as_mut().map_or(Ok(Need::Nothing), |schedule| schedule.need(now))
    }

    /// The last flush is left unsaved, so that a run with more input can take it back. That cannot be once it
    /// reaches an output that does not rewind.
    fn published(&mut self, closing: bool) {
        if let Some(schedule) = &mut self.schedule {
            schedule.has_news |= !closing || schedule.outputs.iter().any(OpenOutput::is_held_back);
            // Only a whole save shows that the buffers are empty.
            schedule.wants_whole |= closing;
        }
    }

    fn wants_whole(&self) -> bool {
        self.schedule.as_ref().is_some_and(|schedule| schedule.wants_whole)
    }

    /// A thread that no longer listens has failed the run.
    fn keep(&mut self, Snapshot { is_whole, pieces, state_rows, last_epoch }: Snapshot, now: Millis) {
        let mut share = Share { entries: pieces.into_iter().map(Entry::State).collect(), state_rows };
        if let Some(schedule) = &mut self.schedule {
            let mut positions = Positions::default();
            schedule.inputs.iter().for_each(|input| input.save(is_whole, &mut positions, &mut share));
            schedule.outputs.iter().for_each(|output| output.save(is_whole, &mut positions, &mut share));
            let _ = schedule.notes.send(Note::Draft(Draft { is_whole, last_epoch, positions }));
            (schedule.stage, schedule.has_news, schedule.began) = (Stage::Writing, false, now);
        }
        let _ = self.shares.send(share);
    }
}
