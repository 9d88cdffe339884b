//! `min` and `max` of numbers and times. [`Extremes`] keeps one word per group, and is for rows that are only
//! ever inserted. Deleting the extreme uncovers the next value, so [`Peaks`] keeps them all.

use std::sync::Arc;

use rillway_data::connector::{from_saved, to_saved};
use rillway_data::{Batch, Column, Diff, Mark, Type, Value};
use rillway_expr::Fault;

use super::accumulator::{Accumulator, Rows, next};
use super::changes::Changes;
use super::sums::null_where_empty;
use crate::plan::Axis;
use crate::state::Peak;

pub struct Extremes {
    axis: Axis,
    /// All ones for `min`. Inverting the bits reverses the order, so that both look for the largest.
    flip: i64,
    largest: Vec<i64>,
}

impl Extremes {
    pub fn new(axis: Axis, is_min: bool) -> Extremes {
        Extremes { axis, flip: -i64::from(is_min), largest: Vec::new() }
    }

    fn offer(&mut self, groups: &[u32], points: &[i64]) {
        for (&group, point) in groups.iter().zip(points) {
            let largest = &mut self.largest[group as usize];
            *largest = (*largest).max(point ^ self.flip);
        }
    }

    fn points(&self, groups: &[u32]) -> Vec<i64> {
        groups.iter().map(|&group| self.largest[group as usize] ^ self.flip).collect()
    }
}

impl Accumulator for Extremes {
    fn grow(&mut self, groups: usize) {
        self.largest.resize(groups, i64::MIN);
    }

    fn update(&mut self, rows: Rows) {
        self.offer(rows.groups, &Axis::points(rows.args[0]));
    }

    fn results(&self, groups: &[u32], counts: Vec<Diff>, _: &mut Vec<Fault>) -> Column {
        Column::new(self.axis.column(self.points(groups)).into_parts().0, null_where_empty(&counts))
    }

    fn clear(&mut self, group: u32) {
        self.largest[group as usize] = i64::MIN;
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        columns.push(Column::ints(self.points(groups)));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        self.offer(groups, next(columns).as_ints());
    }
}

pub struct Peaks {
    axis: Axis,
    /// As in [`Extremes`].
    flip: i64,
    peaks: Vec<Peak>,
    changes: Changes<i64>,
}

impl Peaks {
    pub fn new(axis: Axis, is_min: bool) -> Peaks {
        Peaks { axis, flip: -i64::from(is_min), peaks: Vec::new(), changes: Changes::new() }
    }
}

/// With `adds`, the changes add to the group's saved values, and else they are all of them.
fn pack(adds: bool, changes: impl Iterator<Item = (i64, Diff)>) -> Value {
    let (points, diffs) = changes.unzip();
    to_saved(&(adds, Batch::new([Column::ints(points)], diffs)))
}

/// Adds packed changes to `peak`. With `replaces`, those of a whole group take the place of what it has.
fn unpack(packed: &Value, peak: &mut Peak, replaces: bool) {
    let Ok((adds, changes)) = from_saved::<(bool, Batch)>(packed) else { return };
    if replaces && !adds {
        *peak = Peak::default();
    }
    changes.columns[0]
        .as_ints()
        .iter()
        .zip(changes.diffs.iter())
        .for_each(|(&point, &diff)| peak.add(point, diff));
}

impl Accumulator for Peaks {
    fn grow(&mut self, groups: usize) {
        self.peaks.resize_with(groups, Peak::default);
    }

    fn update(&mut self, Rows { groups, args, diffs, .. }: Rows) {
        let points: Vec<i64> = Axis::points(args[0]).iter().map(|point| point ^ self.flip).collect();
        self.changes.note(|group| self.peaks[group as usize].len(), groups, &points, diffs);
        crate::state::warm(&self.peaks, groups, |peak| peak.len() as i64);
        for ((&group, point), &diff) in groups.iter().zip(points).zip(diffs) {
            self.peaks[group as usize].add(point, diff);
        }
    }

    fn results(&self, groups: &[u32], _: Vec<Diff>, _: &mut Vec<Fault>) -> Column {
        let result = |&group: &u32| match self.peaks[group as usize].get() {
            Some(point) => (point ^ self.flip, Mark::Value),
            None => (0, Mark::Null),
        };
        let (points, marks) = groups.iter().map(result).unzip();
        Column::new(self.axis.column(points).into_parts().0, marks)
    }

    fn clear(&mut self, group: u32) {
        self.peaks[group as usize] = Peak::default();
        self.changes.forget(group);
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        let packed = groups.iter().map(|&group| pack(false, self.peaks[group as usize].changes()));
        columns.push(Column::from_values(&Type::Any, packed));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, packed) in groups.iter().zip(next(columns).values()) {
            unpack(&packed, &mut self.peaks[group as usize], false);
            self.changes.forget(group);
        }
    }

    fn save(&mut self, groups: &[u32], whole: bool, columns: &mut Vec<Column>) {
        let save = |&group: &u32| {
            let peak = &self.peaks[group as usize];
            match self.changes.restart(group, peak.len()).filter(|_| !whole) {
                Some(log) => pack(true, log.into_iter()),
                None => pack(false, peak.changes()),
            }
        };
        columns.push(Column::from_values(&Type::Any, groups.iter().map(save)));
    }

    fn restore(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, packed) in groups.iter().zip(next(columns).values()) {
            unpack(&packed, &mut self.peaks[group as usize], true);
            self.changes.restart(group, self.peaks[group as usize].len());
        }
    }
}
