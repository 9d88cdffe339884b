//! What has happened to the values of large groups since the last checkpoint, so that the next need not hold
//! them all. Small groups, and those that have mostly changed, are saved whole.

use rillway_data::Diff;

const LARGE: usize = 64;

/// By group. `None` where the group will be saved whole. Empty in a run without checkpoints.
pub struct Changes<K>(Vec<Option<Vec<(K, Diff)>>>);

impl<K: Clone> Changes<K> {
    pub fn new() -> Self {
        Changes(Vec::new())
    }

    /// Before the rows are added. `size` tells how many values a group keeps.
    pub fn note(&mut self, size: impl Fn(u32) -> usize, groups: &[u32], keys: &[K], diffs: &[Diff]) {
        if self.0.is_empty() {
            return;
        }
        for ((&group, key), &diff) in groups.iter().zip(keys).zip(diffs) {
            match self.0.get_mut(group as usize) {
                Some(Some(log)) if log.len() < size(group) / 4 => log.push((key.clone(), diff)),
                Some(Some(_)) => self.forget(group),
                _ => {}
            }
        }
    }

    pub fn forget(&mut self, group: u32) {
        self.0.get_mut(group as usize).map(Option::take);
    }

    /// At a save or a restore: a group's changes since the last one, if they were kept.
    pub fn restart(&mut self, group: u32, size: usize) -> Option<Vec<(K, Diff)>> {
        if size >= LARGE && self.0.len() <= group as usize {
            self.0.resize_with(group as usize + 1, || None);
        }
        std::mem::replace(self.0.get_mut(group as usize)?, (size >= LARGE).then(Vec::new))
    }
}
