//! Remembers what `asofNowJoin` told each left row, so that deleting the row takes back exactly that.
//!
//! Port 0 has the answers, with the left id first; port 1 has the left ids as they change.

use rillway_data::{Batch, sort};

use super::{Blueprint, saving};
use crate::context::{Context, Operator, Progress};
use crate::state::{History, NONE, RowSet};

pub struct Answers {
    askers: RowSet,
    given: History,
    new: Vec<Batch>,
}

impl Answers {
    pub fn new(blueprint: &Blueprint) -> Answers {
        let given = History::new(blueprint.node.ports[0].payload_types(), false, blueprint.seed);
        Answers { askers: blueprint.key_set(), given, new: Vec::new() }
    }

    fn record(&mut self, batch: &Batch, cx: &mut Context) {
        cx.note(0, || batch.clone());
        let askers = saving::restore_history(&mut self.given, &mut self.askers, batch);
        askers
            .into_iter()
            .filter(|&asker| !self.given.has(asker))
            .for_each(|asker| self.askers.remove(asker));
    }
}

impl Operator for Answers {
    fn push(&mut self, port: usize, batch: Batch, cx: &mut Context) {
        // An updated row's new answers wait, so that they are not taken back with the old ones.
        if port == 0 {
            return self.new.push(batch);
        }
        let deleted = batch.filter(|row| batch.diffs[row] < 0);
        let mut askers = self.askers.find(&deleted.columns, deleted.len());
        sort::unstable(&mut askers, Ord::cmp);
        askers.dedup();
        askers.retain(|&asker| asker != NONE);
        let old = self.given.rows_of(&self.askers, &askers).0.negated();
        self.record(&old, cx);
        cx.emit(old);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        for batch in std::mem::take(&mut self.new) {
            self.record(&batch, cx);
            cx.emit(batch);
        }
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        if whole {
            saving::save_history(0, &self.given, &self.askers, cx);
        }
    }

    fn restore(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        self.record(&batch, cx);
    }

    fn state_rows(&self) -> usize {
        self.given.len()
    }
}
