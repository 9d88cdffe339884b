//! Gives each left row the right row of its key that is nearest in time, in one direction or both.
//!
//! Inputs: the keys and the time, for the right side also the id, which breaks ties; then the payload. Both sides
//! are stored in the order of time. A right change revisits only the left rows between its neighbours.

use rillway_data::{Batch, Id, sort};

use super::draft::{Draft, Stores};
use super::{Blueprint, saving, timed_rows};
use crate::context::{Context, Operator, Progress};
use crate::plan::{Asof, Axis, Direction};
use crate::state::{Bag, Change, NONE, Ordered, RowSet};

type Right = ((i64, Id), u32);

fn first_at(time: i64) -> Right {
    ((time, Id::default()), 0)
}

fn last_at(time: i64) -> Right {
    ((time, Id::MAX), u32::MAX)
}

impl Asof {
    /// The payload of the match.
    fn find(self, time: i64, rights: &Bag<Right>) -> u32 {
        let before = || rights.before(&if self.is_strict { first_at(time) } else { last_at(time) });
        let from = if self.is_strict { last_at(time) } else { first_at(time) };
        let after = || rights.range(from..).next().map(|(row, _)| row);
        let found = match self.direction {
            Direction::Backward => before(),
            Direction::Forward => after(),
            Direction::Nearest => match (before(), after()) {
                (Some(a), Some(b)) => {
                    Some(if self.axis.sub(time, a.0.0) < self.axis.sub(b.0.0, time) { a } else { b })
                }
                (a, b) => a.or(b),
            },
        };
        found.map_or(NONE, |row| row.1)
    }

    /// The left times whose match may depend on a right row at `time`.
    fn reach(self, time: i64, rights: &Bag<Right>) -> (i64, i64) {
        let from = || rights.before(&first_at(time)).map_or(i64::MIN, |row| row.0.0);
        let to = || rights.after(&last_at(time)).map_or(i64::MAX, |row| row.0.0);
        match self.direction {
            Direction::Backward => (time, to()),
            Direction::Forward => (from(), time),
            Direction::Nearest => (from(), to()),
        }
    }
}

pub struct AsofJoin {
    asof: Asof,
    keys: RowSet,
    lefts: Ordered<i64>,
    rights: Ordered<(i64, Id)>,
    /// By key: the right row that forgetting has taken, but that is still stored.
    spared: Vec<Option<Change<(i64, Id)>>>,
    draft: Draft,
}

impl AsofJoin {
    pub fn new(asof: Asof, blueprint: &Blueprint) -> AsofJoin {
        AsofJoin {
            asof,
            keys: blueprint.key_set(),
            lefts: blueprint.ordered(0, true),
            rights: blueprint.ordered(1, true),
            spared: Vec::new(),
            draft: Draft::new(blueprint.node, asof.axis),
        }
    }

    fn answer(&mut self, key: u32, left: u32, right: u32, diff: i64, cx: &mut Context) {
        if right != NONE || self.asof.pads {
            self.draft.add(key, [left, right, NONE], 0, diff);
            self.draft.emit_if_full(
                Stores(&self.keys, [self.lefts.payloads.store(), self.rights.payloads.store()]),
                cx,
            );
        }
    }

    fn change_left(&mut self, ((key, row), diff): Change<i64>, cx: &mut Context) {
        self.lefts.add(key, row, diff);
        self.answer(key, row.1, self.asof.find(row.0, self.rights.bag(key)), diff, cx);
    }

    fn change_rights(&mut self, key: u32, changes: &[Change<(i64, Id)>], cx: &mut Context) {
        let (lefts, rights) = (self.lefts.bag(key), self.rights.bag(key));
        let mut affected = Vec::new();
        let mut covered = None;
        for ((_, ((time, _), _)), _) in changes.iter().filter(|_| !lefts.is_empty()) {
            let (from, to) = self.asof.reach(*time, rights);
            if covered < Some(to) {
                let from = covered.map_or(from, |covered| from.max(covered + 1));
                let rows = lefts.range((from, 0)..).take_while(|(row, _)| row.0 <= to);
                affected.extend(rows.map(|(row, count)| (*row, count, self.asof.find(row.0, rights))));
                covered = Some(to);
            }
        }
        for &((_, row), diff) in changes {
            self.rights.add(key, row, diff);
        }
        for ((time, left), count, old) in affected {
            let new = self.asof.find(time, self.rights.bag(key));
            if new != old {
                self.answer(key, left, old, -count, cx);
                self.answer(key, left, new, count, cx);
            }
        }
    }

    fn free(&mut self, mut keys: Vec<u32>) {
        keys.retain(|&key| self.lefts.bag(key).is_empty() && self.rights.bag(key).is_empty());
        keys.into_iter().for_each(|key| self.keys.remove(key));
    }

    fn note_spared(&self, keys: impl Iterator<Item = u32>, cx: &mut Context) {
        if cx.is_journalled() {
            let spared: Vec<_> = keys.filter_map(|key| *self.spared.get(key as usize)?).collect();
            saving::note_changes(2, &spared, &self.rights, &self.keys, cx);
        }
    }

    /// Puts off the deletion of each key's newest forgotten row, and catches up on the one put off before.
    fn spare_newest(&mut self, changes: &mut Vec<Change<(i64, Id)>>) {
        self.spared.resize(self.keys.capacity(), None);
        changes.retain_mut(|change| {
            let spared = &mut self.spared[change.0.0 as usize];
            if change.1 > 0 || Some(*change) < *spared {
                return true;
            }
            spared.replace(*change).map(|older| *change = older).is_some()
        });
        sort::unstable(changes, Ord::cmp);
    }
}

impl Operator for AsofJoin {
    fn push(&mut self, side: usize, batch: Batch, cx: &mut Context) {
        let batch = timed_rows(batch, side, 0..cx.node().ports[side].fixed, cx);
        let (keys, rest) = batch.columns.split_at(cx.node().key_count());
        let (keys, times) = (self.keys.intern(keys, batch.len()), Axis::points(&rest[0]));
        match side {
            0 => self.lefts.gather(&keys, |row| times[row], &rest[1..], &batch.diffs),
            _ => {
                self.rights.gather(&keys, |row| (times[row], rest[1].as_ids()[row]), &rest[2..], &batch.diffs)
            }
        }
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let mut touched = Vec::new();
        let (lefts, mut rights) =
            (self.lefts.take_changes(&mut touched), self.rights.take_changes(&mut touched));
        if self.asof.spares_newest && cx.moment().forgetting {
            self.spare_newest(&mut rights);
        }
        lefts.iter().filter(|(_, diff)| *diff < 0).for_each(|change| self.change_left(*change, cx));
        rights
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .for_each(|changes| self.change_rights(changes[0].0.0, changes, cx));
        lefts.iter().filter(|(_, diff)| *diff > 0).for_each(|change| self.change_left(*change, cx));
        self.draft.emit(Stores(&self.keys, [self.lefts.payloads.store(), self.rights.payloads.store()]), cx);
        saving::conclude(0, &mut self.lefts, &self.keys, cx);
        saving::conclude(1, &mut self.rights, &self.keys, cx);
        if self.asof.spares_newest && cx.moment().forgetting {
            self.note_spared(touched.iter().copied(), cx);
        }
        self.free(touched);
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        if whole {
            saving::save_ordered(0, &self.lefts, &self.keys, cx);
            saving::save_ordered(1, &self.rights, &self.keys, cx);
            self.note_spared(self.keys.slots(), cx);
        }
    }

    fn restore(&mut self, lane: usize, batch: Batch, _: &mut Context) {
        let keys = match lane {
            0 => saving::restore_ordered(&mut self.lefts, &mut self.keys, &batch)
                .iter()
                .map(|c| c.0.0)
                .collect(),
            1 => saving::restore_ordered(&mut self.rights, &mut self.keys, &batch)
                .iter()
                .map(|c| c.0.0)
                .collect(),
            _ => {
                let spared = saving::read_changes(&mut self.rights, &mut self.keys, &batch);
                self.spared.resize(self.keys.capacity(), None);
                return spared.into_iter().for_each(|change| self.spared[change.0.0 as usize] = Some(change));
            }
        };
        self.free(keys);
    }

    fn state_rows(&self) -> usize {
        self.lefts.len() + self.rights.len()
    }
}
