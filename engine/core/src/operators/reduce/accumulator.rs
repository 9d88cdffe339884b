//! The state of one aggregate for all groups, indexed by the group's slot.

use std::sync::Arc;

use rillway_data::{Column, Diff, Type, Value};
use rillway_expr::Fault;

use super::extremes::{Extremes, Peaks};
use super::ranked::{Best, Every, Ranked};
use super::scripted::Scripted;
use super::sums::{ArraySums, Counter, FloatSums, IntSums};
use crate::context::{Context, Moment, Progress};
use crate::plan::{Aggregate, Axis, Reducer};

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

/// `argument` is the type of the first argument.
pub fn accumulator(aggregate: &Aggregate, argument: &Type) -> Box<dyn Accumulator> {
    use Reducer::*;
    let Aggregate { reducer, insert_only, ty, .. } = aggregate;
    // Times and numbers are ordered as integers, unless nulls are among the values.
    let is_word = matches!(
        argument.required(),
        Type::Int | Type::Float | Type::Datetime | Type::DatetimeUtc | Type::Duration
    ) && (aggregate.skips_nulls_of.is_some() || !argument.is_optional());
    match (reducer, argument.required()) {
        (Count, _) => Box::new(Counter),
        (Sum | Avg, Type::Float) => Box::new(FloatSums::new(*reducer == Avg)),
        (Sum | Avg, Type::Array(item)) => Box::new(ArraySums::new(**item == Type::Float)),
        (Sum | Avg, _) => Box::new(IntSums::new(*reducer == Avg, ty)),
        (Min | Max, _) if *insert_only && is_word => {
            Box::new(Extremes::new(Axis::of(argument), *reducer == Min))
        }
        (Min | Max, _) if is_word => Box::new(Peaks::new(Axis::of(argument), *reducer == Min)),
        (Min | Max, _) if *insert_only => Box::new(Best::<Value>::new(aggregate, argument)),
        (CountDistinct | Unique | Sorted, _) if is_word => Box::new(Every::<i64>::new(aggregate, argument)),
        (Min | Max | CountDistinct | Unique | Sorted, _) => {
            Box::new(Every::<Value>::new(aggregate, argument))
        }
        (Earliest | Latest, _) => Box::new(Best::<Ranked>::new(aggregate, argument)),
        (First | Last, _) if *insert_only => Box::new(Best::<Ranked>::new(aggregate, argument)),
        (First | Last | List, _) => Box::new(Every::<Ranked>::new(aggregate, argument)),
        (Script(script), _) => Box::new(Scripted::new(*script, aggregate)),
    }
}
