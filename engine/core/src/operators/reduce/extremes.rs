//! `min` and `max` of numbers and times that are only ever inserted: one word per group.

use std::sync::Arc;

use rillway_data::{Column, Diff};
use rillway_expr::Fault;

use super::accumulator::{Accumulator, Rows, next};
use super::sums::null_where_empty;
use crate::plan::Axis;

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
