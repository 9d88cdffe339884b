//! Between tables and streams of events about keys.

use std::sync::Arc;

use rillway_data::{Batch, Column, sort};

use super::{Blueprint, saving};
use crate::context::{Context, Operator, Progress};
use crate::plan::Replace;
use crate::state::{NONE, RowSet, Store};

/// Keeps the current row of each key: an insertion replaces it, and a deletion removes it.
pub struct Upsert {
    replace: Replace,
    /// Where the cells that make up a row begin, after the keys and any position.
    first_cell: usize,
    keys: RowSet,
    rows: Store,
    states: Vec<State>,
    queued: Vec<Batch>,
    is_last_epoch: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The event that decides this epoch, as its batch (from 1) and row.
    winner: (u32, u32),
    is_present: bool,
    was_overwritten: bool,
}

impl Upsert {
    pub fn new(replace: Replace, blueprint: &Blueprint) -> Upsert {
        let first_cell = blueprint.node.key_count() + usize::from(replace != Replace::Unordered);
        Upsert {
            replace,
            first_cell,
            keys: blueprint.key_set(),
            rows: Store::new(blueprint.node.ports[0].edge.types().skip(first_cell)),
            states: Vec::new(),
            queued: Vec::new(),
            is_last_epoch: blueprint.node.facts.once,
        }
    }

    /// Whether a later event takes the place of the one that stands so far.
    fn overrules(&self, slot: u32, (batch, row): (&Batch, usize), (earlier, at): (&Batch, usize)) -> bool {
        if batch.diffs[row] > 0 || earlier.diffs[at] < 0 {
            return true;
        }
        let (state, cells) = (self.states[slot as usize], &batch.columns[self.first_cell..]);
        let is_same = || {
            cells.iter().zip(&earlier.columns[self.first_cell..]).all(|(a, b)| a.value(row) == b.value(at))
        };
        let is_replaced = || state.was_overwritten || state.is_present && self.rows.equals(slot, cells, row);
        match self.replace {
            Replace::ByPosition => true,
            Replace::Edits => is_same() || !is_replaced(),
            Replace::Unordered => false,
        }
    }

    /// Applies the event that wins each key. The batches are in order, but for where their positions `may_overlap`.
    fn decide(&mut self, batches: Vec<Batch>, may_overlap: bool, cx: &mut Context) {
        let keys = cx.node().key_count();
        let position = |(batch, row): (&Batch, usize)| batch.columns[keys].as_ints()[row];
        let slots: Vec<Vec<u32>> =
            batches.iter().map(|batch| self.keys.intern(&batch.columns[..keys], batch.len())).collect();
        self.states.resize(self.keys.capacity(), State::default());
        for ((batch, slots), number) in batches.iter().zip(&slots).zip(1..) {
            for (row, &slot) in slots.iter().enumerate() {
                let (earlier, at) = self.states[slot as usize].winner;
                let standing = earlier.checked_sub(1).map(|batch| (&batches[batch as usize], at as usize));
                let is_later = |standing| !may_overlap || position((batch, row)) >= position(standing);
                if standing.is_none_or(|other| is_later(other) && self.overrules(slot, (batch, row), other)) {
                    let state = &mut self.states[slot as usize];
                    state.was_overwritten |= standing.is_some_and(|(batch, at)| batch.diffs[at] > 0);
                    state.winner = (number, row as u32);
                }
            }
        }
        for ((batch, mut slots), number) in batches.into_iter().zip(slots).zip(1..) {
            let wins = |row: usize| self.states[slots[row] as usize].winner == (number, row as u32);
            let rows = Batch::rows_where(batch.len(), wins);
            let winners = if rows.len() == batch.len() { batch } else { batch.take(&rows) };
            slots = rows.iter().map(|&row| slots[row as usize]).collect();
            cx.note(0, || winners.clone());
            self.apply(winners, &slots, cx);
        }
    }

    fn apply(&mut self, batch: Batch, slots: &[u32], cx: &mut Context) {
        let cells = &batch.columns[self.first_cell..];
        let held = |&slot: &u32| if self.states[slot as usize].is_present { slot } else { NONE };
        let held: Vec<u32> = slots.iter().map(held).collect();
        let mut changes: Vec<bool> =
            (0..batch.len()).map(|row| (held[row] == NONE) == (batch.diffs[row] > 0)).collect();
        if held.iter().any(|&slot| slot != NONE) {
            self.rows.flag_differences(&held, cells, 0, &mut changes);
            let rows = Batch::rows_where(batch.len(), |row| changes[row] && held[row] != NONE);
            let old: Vec<u32> = rows.iter().map(|&row| slots[row as usize]).collect();
            let leading = batch.columns[..self.first_cell].iter().map(|column| column.take(&rows));
            cx.emit(Batch::new(leading.chain(self.rows.gather_all(&old)), vec![-1; rows.len()]));
        }
        let is_new = |row: usize| changes[row] && batch.diffs[row] > 0;
        if !self.is_last_epoch {
            let places: Vec<_> =
                (0..batch.len()).filter(|&row| is_new(row)).map(|row| (slots[row], row as u32)).collect();
            self.rows.set(&places, cells);
        }
        for (&slot, &diff) in slots.iter().zip(batch.diffs.iter()) {
            self.states[slot as usize] = State { is_present: diff > 0, ..State::default() };
            if diff < 0 {
                self.keys.remove(slot);
                self.rows.release(slot);
            }
        }
        let new = batch.filter(is_new);
        cx.emit(Batch { diffs: Arc::new(vec![1; new.len()]), columns: new.columns });
    }
}

impl Operator for Upsert {
    fn push(&mut self, _: usize, batch: Batch, _: &mut Context) {
        self.queued.push(batch);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let keys = cx.node().key_count();
        let mut batches = std::mem::take(&mut self.queued);
        if self.replace != Replace::Unordered {
            sort::stable(&mut batches, |a, b| {
                a.columns[keys].as_ints()[0].cmp(&b.columns[keys].as_ints()[0])
            });
        }
        self.decide(batches, self.replace == Replace::ByPosition, cx);
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        let rows = |slots: &[u32]| {
            let position = (self.replace != Replace::Unordered).then(|| Column::ints(vec![0; slots.len()]));
            let columns =
                self.keys.store().gather_all(slots).chain(position).chain(self.rows.gather_all(slots));
            Batch::new(columns, vec![1; slots.len()])
        };
        if whole {
            saving::in_batches(&self.keys, |slots| cx.note(0, || rows(slots)));
        }
    }

    /// The rows are the winners of several epochs, so the last one of each key stands.
    fn restore(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let replace = std::mem::replace(&mut self.replace, Replace::ByPosition);
        self.decide(vec![batch], false, cx);
        self.replace = replace;
    }

    fn state_rows(&self) -> usize {
        self.keys.len()
    }
}

/// Makes one event of each id's changes in an epoch: its new row, or else its deleted one. It keeps nothing
/// between epochs. Own column: whether the event is an upsert.
pub struct ToStream {
    inserted: RowSet,
    deletions: Vec<Batch>,
}

impl ToStream {
    pub fn new(blueprint: &Blueprint) -> ToStream {
        ToStream { inserted: blueprint.key_set(), deletions: Vec::new() }
    }

    fn emit(mut batch: Batch, is_upsert: bool, cx: &mut Context) {
        batch.columns.push(Arc::new(Column::bools(vec![is_upsert; batch.len()])));
        cx.emit(batch);
    }
}

impl Operator for ToStream {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let insertions = batch.filter(|row| batch.diffs[row] > 0);
        self.deletions.push(batch.filter(|row| batch.diffs[row] < 0));
        self.inserted.intern(&insertions.columns[..1], insertions.len());
        Self::emit(insertions, true, cx);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        for batch in self.deletions.drain(..) {
            let slots = self.inserted.find(&batch.columns[..1], batch.len());
            Self::emit(batch.filter(|row| slots[row] == NONE).negated(), false, cx);
        }
        self.inserted.clear();
        Progress::Done
    }
}
