//! Operators that wait for a whole pass, and leave its rows as they are.

use rillway_data::Batch;

use super::Blueprint;
use crate::context::{Context, Operator, Progress};
use crate::state::Tally;

#[derive(Default)]
pub struct Hold(Vec<Batch>);

impl Operator for Hold {
    fn push(&mut self, _: usize, batch: Batch, _: &mut Context) {
        self.0.push(batch);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        self.0.drain(..).for_each(|batch| cx.emit(batch));
        Progress::Done
    }
}

/// Lets insertions and deletions of equal rows cancel, and emits the deletions that are left first.
pub struct Consolidate {
    tally: Tally,
    whole_epoch: bool,
}

impl Consolidate {
    pub fn new(whole_epoch: bool, blueprint: &Blueprint) -> Consolidate {
        Consolidate { tally: Tally::new(blueprint.node.ports[0].edge.types(), blueprint.seed), whole_epoch }
    }
}

impl Operator for Consolidate {
    fn push(&mut self, _: usize, batch: Batch, _: &mut Context) {
        self.tally.add(batch);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if self.whole_epoch && cx.moment().half_step_follows {
            cx.flush_in_half_step();
        } else {
            self.tally.drain(&mut |batch| cx.emit(batch));
        }
        Progress::Done
    }
}
