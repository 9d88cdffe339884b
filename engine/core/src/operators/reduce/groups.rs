//! The groups of a reduce: their keys, their sizes and their accumulators.
//!
//! Nulls and errors are counted here, so that no accumulator meets one. While a group holds an error in an
//! argument, that aggregate is an error.

use std::sync::Arc;

use rillway_data::{Batch, Column, Diff, Id, Mark, Type};

use super::accumulator::{Accumulator, Rows, next};
use super::choice::accumulator;
use crate::context::{Context, Moment, Progress};
use crate::operators::Blueprint;
use crate::plan::{Aggregate, Origin};
use crate::state::RowSet;

pub struct Groups {
    keys: RowSet,
    counts: Vec<Diff>,
    tracks: Vec<Track>,
    /// Whether an accumulator has a say in which groups have a row.
    has_deciders: bool,
}

struct Track {
    aggregate: Aggregate,
    accumulator: Box<dyn Accumulator>,
    /// By group, the rows kept from the accumulator for a null and for an error. Empty until there is one.
    skipped: Vec<[Diff; 2]>,
}

impl Track {
    fn skipped(&self, group: u32) -> [Diff; 2] {
        self.skipped.get(group as usize).copied().unwrap_or_default()
    }

    fn skip(&mut self, group: u32, kind: usize, diff: Diff) {
        if self.skipped.len() <= group as usize {
            self.skipped.resize(group as usize + 1, [0; 2]);
        }
        self.skipped[group as usize][kind] += diff;
    }

    fn update(&mut self, groups: &[u32], batch: &Batch, moment: &Moment) {
        let args: Vec<&Column> = self.aggregate.args.iter().map(|&arg| &*batch.columns[arg]).collect();
        if args.iter().all(|column| column.marks().is_empty()) {
            return self.accumulator.update(Rows { groups, args: &args, diffs: &batch.diffs, moment });
        }
        let rows = Batch::rows_where(groups.len(), |row| {
            let is_error = args.iter().any(|column| column.mark(row) == Mark::Error);
            let is_skipped =
                is_error || self.aggregate.skips_nulls_of.is_some_and(|arg| !args[arg].is_value(row));
            if is_skipped {
                self.skip(groups[row], is_error.into(), batch.diffs[row]);
            }
            !is_skipped
        });
        let groups: Vec<u32> = rows.iter().map(|&row| groups[row as usize]).collect();
        let kept = batch.project(&self.aggregate.args).take(&rows);
        let args: Vec<&Column> = kept.columns.iter().map(|column| &**column).collect();
        self.accumulator.update(Rows { groups: &groups, args: &args, diffs: &kept.diffs, moment });
    }
}

impl Groups {
    pub fn new(blueprint: &Blueprint) -> Groups {
        let columns = &blueprint.node.ports[0].edge.columns;
        let track = |origin: &Origin| {
            let Origin::Aggregate(aggregate) = origin else { return None };
            let accumulator =
                accumulator(aggregate, aggregate.args.first().map_or(&Type::Null, |&arg| &columns[arg].ty));
            Some(Track { aggregate: aggregate.clone(), accumulator, skipped: Vec::new() })
        };
        let tracks: Vec<Track> = blueprint.node.outputs.iter().filter_map(track).collect();
        let has_deciders = tracks.iter().any(|track| track.aggregate.decides_rows());
        Groups { keys: blueprint.key_set(), counts: Vec::new(), tracks, has_deciders }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn capacity(&self) -> usize {
        self.keys.capacity()
    }

    pub fn count(&self, group: u32) -> Diff {
        self.counts[group as usize]
    }

    pub fn key(&self, column: usize, groups: &[u32]) -> Column {
        self.keys.store().gather(column, groups)
    }

    #[inline]
    pub fn has_row(&self, group: u32) -> bool {
        let allows =
            |track: &Track| track.skipped(group)[1] > 0 || track.accumulator.has_state(group) != Some(false);
        self.count(group) > 0 && (!self.has_deciders || self.tracks.iter().all(allows))
    }

    /// The group of each row, by the batch's leading columns.
    pub fn locate(&mut self, batch: &Batch) -> Vec<u32> {
        let groups = self.keys.intern(&batch.columns[..self.keys.store().width()], batch.len());
        if self.counts.len() < self.keys.capacity() {
            self.counts.resize(self.keys.capacity(), 0);
            self.tracks.iter_mut().for_each(|track| track.accumulator.grow(self.keys.capacity()));
        }
        groups
    }

    pub fn update(&mut self, groups: &[u32], batch: &Batch, moment: &Moment) {
        groups.iter().zip(batch.diffs.iter()).for_each(|(&group, diff)| self.counts[group as usize] += diff);
        self.tracks.iter_mut().for_each(|track| track.update(groups, batch, moment));
    }

    pub fn prepare(&mut self, cx: &mut Context) -> Progress {
        let waiting = self.tracks.iter_mut().map(|track| track.accumulator.prepare(&self.counts, cx));
        if waiting.filter(|progress| *progress == Progress::Waiting).count() > 0 {
            Progress::Waiting
        } else {
            Progress::Done
        }
    }

    /// The aggregates of `groups`. Their failures are reported with `diff`.
    pub fn results(&self, groups: &[u32], diff: Diff, cx: &mut Context) -> Vec<Column> {
        let result = |track: &Track| {
            let mut counts: Vec<Diff> = groups.iter().map(|&group| self.count(group)).collect();
            if !track.skipped.is_empty() {
                counts
                    .iter_mut()
                    .zip(groups)
                    .for_each(|(count, &group)| *count -= track.skipped(group).iter().sum::<Diff>());
            }
            let mut faults = Vec::new();
            let column = track.accumulator.results(groups, counts, &mut faults);
            for fault in faults.into_iter().filter(|_| !track.aggregate.quiet) {
                let group = groups[fault.row as usize];
                if self.has_row(group) && track.skipped(group)[1] <= 0 {
                    let message = format!("column \"{}\": {}", track.aggregate.name, fault.message);
                    cx.fail_row(message, self.show_key(group, cx), diff);
                }
            }
            if track.skipped.is_empty() || groups.iter().all(|&group| track.skipped(group)[1] <= 0) {
                return column;
            }
            let mark =
                |(row, &group)| if track.skipped(group)[1] > 0 { Mark::Error } else { column.mark(row) };
            let marks = groups.iter().enumerate().map(mark).collect();
            Column::new(column.into_parts().0, marks)
        };
        self.tracks.iter().map(result).collect()
    }

    /// Whether nothing of a group is left to keep.
    #[inline]
    pub fn is_spent(&self, group: u32) -> bool {
        self.count(group) == 0
            && !self.tracks.iter().any(|track| track.accumulator.has_state(group) == Some(true))
    }

    pub fn remove(&mut self, group: u32) {
        self.keys.remove(group);
        self.reset(group);
    }

    fn reset(&mut self, group: u32) {
        self.counts[group as usize] = 0;
        for track in &mut self.tracks {
            track.accumulator.clear(group);
            track.skipped.get_mut(group as usize).map(std::mem::take);
        }
    }

    pub fn clear(&mut self) {
        (0..self.keys.capacity() as u32).for_each(|group| self.reset(group));
        self.keys.clear();
    }

    /// The state of `groups`, a row each and keys first, as [`Groups::merge`] takes it.
    pub fn export(&mut self, groups: &[u32]) -> Batch {
        self.export_by(groups, |accumulator, columns| accumulator.export(groups, columns))
    }

    /// As `export`, for [`Groups::restore`].
    pub fn save(&mut self, groups: &[u32], whole: bool) -> Batch {
        self.export_by(groups, |accumulator, columns| accumulator.save(groups, whole, columns))
    }

    fn export_by(
        &mut self,
        groups: &[u32],
        export: impl Fn(&mut dyn Accumulator, &mut Vec<Column>),
    ) -> Batch {
        let mut columns: Vec<Column> = self.keys.store().gather_all(groups).collect();
        columns.push(Column::ints(groups.iter().map(|&group| self.count(group)).collect()));
        for track in self.tracks.iter_mut().filter(|track| !track.aggregate.args.is_empty()) {
            columns.push(Column::ids(
                groups.iter().map(|&group| Id(track.skipped(group).map(|n| n as u64))).collect(),
            ));
            export(&mut *track.accumulator, &mut columns);
        }
        Batch::new(columns, vec![1; groups.len()])
    }

    pub fn merge(&mut self, groups: &[u32], batch: &Batch) {
        self.merge_by(groups, batch, |accumulator, columns| accumulator.merge(groups, columns));
    }

    pub fn restore(&mut self, groups: &[u32], batch: &Batch) {
        for &group in groups {
            self.counts[group as usize] = 0;
            self.tracks
                .iter_mut()
                .filter_map(|track| track.skipped.get_mut(group as usize))
                .for_each(|skipped| *skipped = [0; 2]);
        }
        self.merge_by(groups, batch, |accumulator, columns| accumulator.restore(groups, columns));
    }

    fn merge_by(
        &mut self,
        groups: &[u32],
        batch: &Batch,
        merge: impl Fn(&mut dyn Accumulator, &mut &[Arc<Column>]),
    ) {
        let columns = &mut &batch.columns[self.keys.store().width()..];
        groups
            .iter()
            .zip(next(columns).as_ints())
            .for_each(|(&group, count)| self.counts[group as usize] += count);
        for track in self.tracks.iter_mut().filter(|track| !track.aggregate.args.is_empty()) {
            for (&group, skipped) in groups.iter().zip(next(columns).as_ids()).filter(|(_, s)| s.0 != [0; 2])
            {
                (0..2).for_each(|kind| track.skip(group, kind, skipped.0[kind] as Diff));
            }
            merge(&mut *track.accumulator, columns);
        }
    }
}
