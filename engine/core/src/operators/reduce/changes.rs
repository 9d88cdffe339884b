//! What has happened to the values of large groups since the last checkpoint, so that the next need not hold
//! them all. Small groups, and those that have mostly changed, are saved whole.

use rillway_data::{Diff, Value};

use super::ranked::{Key, bag_from_value, bag_to_value};
use crate::state::Bag;

const LARGE: usize = 64;

/// By group. `None` where the group will be saved whole. Empty in a run without checkpoints.
pub struct Changes<K>(Vec<Option<Vec<(K, Diff)>>>);

impl<K: Key> Changes<K> {
    pub fn new() -> Self {
        Changes(Vec::new())
    }

    /// Before the rows are added to `bags`.
    pub fn note(&mut self, bags: &[Bag<K>], groups: &[u32], keys: &[K], diffs: &[Diff]) {
        if self.0.is_empty() {
            return;
        }
        for ((&group, key), &diff) in groups.iter().zip(keys).zip(diffs) {
            match self.0.get_mut(group as usize) {
                Some(Some(log)) if log.len() < bags[group as usize].len() / 4 => {
                    log.push((key.clone(), diff))
                }
                Some(Some(_)) => self.forget(group),
                _ => {}
            }
        }
    }

    pub fn forget(&mut self, group: u32) {
        self.0.get_mut(group as usize).map(Option::take);
    }

    /// The bag as a list of pairs, or its changes as such a list with a null at the end.
    pub fn save(&mut self, group: u32, bag: &Bag<K>, whole: bool) -> Value {
        let log = self.0.get_mut(group as usize).and_then(Option::take).filter(|_| !whole);
        self.begin(group, bag);
        let Some(log) = log else { return bag_to_value(bag) };
        Value::List(
            log.iter().flat_map(|(key, diff)| [key.pack(), (*diff).into()]).chain([Value::Null]).collect(),
        )
    }

    pub fn restore(&mut self, group: u32, bag: &mut Bag<K>, saved: &Value) {
        if saved.as_list().is_none_or(|list| list.len().is_multiple_of(2)) {
            *bag = Bag::default();
        }
        bag_from_value(bag, saved);
        self.begin(group, bag);
    }

    fn begin(&mut self, group: u32, bag: &Bag<K>) {
        if bag.len() >= LARGE {
            self.0.resize_with(self.0.len().max(group as usize + 1), || None);
            self.0[group as usize] = Some(Vec::new());
        }
    }
}
