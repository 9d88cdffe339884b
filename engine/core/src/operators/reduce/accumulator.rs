//! The state of one aggregate for all groups, indexed by the group's slot.

use std::sync::Arc;

use rillway_data::{Column, Diff};
use rillway_expr::Fault;

use crate::context::{Context, Moment, Progress};

/// Rows on their way into their groups. None has an error, or a null that the aggregate skips.
pub struct Rows<'a> {
    pub groups: &'a [u32],
    pub args: &'a [&'a Column],
    pub diffs: &'a [Diff],
    pub moment: &'a Moment,
}

pub trait Accumulator {
    /// Makes room for the groups below `groups`.
    fn grow(&mut self, groups: usize);

    fn update(&mut self, rows: Rows);

    /// Gets ready for `results` at the end of a pass. `counts` has each group's number of rows.
    fn prepare(&mut self, _counts: &[Diff], _cx: &mut Context) -> Progress {
        Progress::Done
    }

    /// `counts` has the number of rows that each of `groups` has given to this accumulator.
    fn results(&self, groups: &[u32], counts: Vec<Diff>, faults: &mut Vec<Fault>) -> Column;

    /// For a stateful reducer: without state the group has no row, and with it the state outlasts the rows.
    fn has_state(&self, _group: u32) -> Option<bool> {
        None
    }

    fn clear(&mut self, group: u32);

    /// Appends the state of `groups` as columns.
    fn export(&self, groups: &[u32], columns: &mut Vec<Column>);

    /// Adds exported state to `groups`, taking as many columns as `export` gives.
    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]);

    /// As `export`, for a checkpoint. Unless it is `whole`, a large group may give only what has changed.
    fn save(&mut self, groups: &[u32], _whole: bool, columns: &mut Vec<Column>) {
        self.export(groups, columns);
    }

    /// Makes `groups` what they were at that `save`.
    fn restore(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        groups.iter().for_each(|&group| self.clear(group));
        self.merge(groups, columns);
    }
}

/// The next exported column.
pub fn next<'a>(columns: &mut &'a [Arc<Column>]) -> &'a Column {
    let (first, rest) = columns.split_at(1);
    *columns = rest;
    &first[0]
}
