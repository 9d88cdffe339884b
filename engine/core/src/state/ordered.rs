//! The rows of each key in the order of a rank: the index behind `sort`, `topK`, sessions and temporal joins.
//!
//! Changes are gathered during a pass and then taken sorted and netted, so an operator never meets a row that
//! cancels, and walks each tree from left to right.

use std::sync::Arc;

use rillway_data::{Column, Diff, Id, Type, Value, sort};

use super::{Bag, Entry, Payloads};

pub struct Ordered<R> {
    pub payloads: Payloads,
    /// By key: each row's rank and payload.
    bags: Vec<Bag<(R, u32)>>,
    changes: Vec<Change<R>>,
    rows: usize,
    /// What has been added since it was last taken, if that is to be saved.
    log: Option<Vec<Change<R>>>,
    empty: Bag<(R, u32)>,
}

/// `((key, (rank, payload)), diff)`
pub type Change<R> = ((u32, (R, u32)), Diff);

/// Sorts, adds up the diffs of equal items, and hands those that come to zero to `cancelled`.
pub fn net<K: Ord>(changes: &mut Vec<(K, Diff)>, mut cancelled: impl FnMut(&K)) {
    sort::unstable(changes, |a, b| a.0.cmp(&b.0));
    changes.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        kept.1 += if same { next.1 } else { 0 };
        same
    });
    changes.retain(|(key, diff)| {
        if *diff == 0 {
            cancelled(key);
        }
        *diff != 0
    });
}

/// What rows are ordered by, and its form in saved state.
pub trait Rank: Ord + Clone {
    const WIDTH: usize;
    fn to_columns(ranks: &mut dyn Iterator<Item = &Self>) -> Vec<Column>;
    fn from_columns(columns: &[Arc<Column>], row: usize) -> Self;
}

impl Rank for i64 {
    const WIDTH: usize = 1;

    fn to_columns(ranks: &mut dyn Iterator<Item = &i64>) -> Vec<Column> {
        vec![Column::ints(ranks.copied().collect())]
    }

    fn from_columns(columns: &[Arc<Column>], row: usize) -> i64 {
        columns[0].as_ints()[row]
    }
}

impl Rank for Value {
    const WIDTH: usize = 1;

    fn to_columns(ranks: &mut dyn Iterator<Item = &Value>) -> Vec<Column> {
        vec![Column::from_values(&Type::Any, ranks.cloned())]
    }

    fn from_columns(columns: &[Arc<Column>], row: usize) -> Value {
        columns[0].value(row)
    }
}

/// With the id to break ties.
impl<R: Rank> Rank for (R, Id) {
    const WIDTH: usize = R::WIDTH + 1;

    fn to_columns(ranks: &mut dyn Iterator<Item = &Self>) -> Vec<Column> {
        let (ranks, ids): (Vec<R>, Vec<Id>) = ranks.cloned().unzip();
        R::to_columns(&mut ranks.iter()).into_iter().chain([Column::ids(ids)]).collect()
    }

    fn from_columns(columns: &[Arc<Column>], row: usize) -> Self {
        (R::from_columns(columns, row), columns[R::WIDTH].as_ids()[row])
    }
}

impl<R: Rank> Ordered<R> {
    pub fn new(payloads: Payloads, is_logged: bool) -> Self {
        let log = is_logged.then(Vec::new);
        Ordered { payloads, bags: Vec::new(), changes: Vec::new(), rows: 0, log, empty: Bag::default() }
    }

    pub fn take_log(&mut self) -> Vec<Change<R>> {
        self.log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn bag(&self, key: u32) -> &Bag<(R, u32)> {
        self.bags.get(key as usize).unwrap_or(&self.empty)
    }

    pub fn gather(
        &mut self,
        keys: &[u32],
        rank: impl Fn(usize) -> R,
        payload: &[Arc<Column>],
        diffs: &[Diff],
    ) {
        let payloads = self.payloads.intern(payload, keys.len());
        self.changes.extend((0..keys.len()).map(|row| ((keys[row], (rank(row), payloads[row])), diffs[row])));
    }

    /// The pass's changes by key and rank. Keys whose changes cancel are added to `touched`, like all others.
    pub fn take_changes(&mut self, touched: &mut Vec<u32>) -> Vec<Change<R>> {
        let mut changes = std::mem::take(&mut self.changes);
        net(&mut changes, |(key, (_, payload))| {
            touched.push(*key);
            self.payloads.discard(*payload);
        });
        touched.extend(changes.chunk_by(|a, b| a.0.0 == b.0.0).map(|run| run[0].0.0));
        changes
    }

    pub fn add(&mut self, key: u32, row: (R, u32), diff: Diff) -> Entry {
        if self.bags.len() <= key as usize {
            self.bags.resize_with(key as usize + 1, Bag::default);
        }
        let payload = row.1;
        self.log.iter_mut().for_each(|log| log.push(((key, row.clone()), diff)));
        let entry = self.bags[key as usize].add(row, diff);
        self.payloads.track(payload, entry);
        self.rows = self.rows + usize::from(entry == Entry::Created) - usize::from(entry == Entry::Removed);
        entry
    }
}
