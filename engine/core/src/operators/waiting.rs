//! Rows that wait for the watermark to reach their limit, which is their second column.
//!
//! They are kept as the batches in which they came, each sorted, in a heap. A deletion waits like an insertion,
//! and the two are netted once deletions make up a good part of what is held.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rillway_data::{BATCH_ROWS, Batch, sort};

use crate::plan::Axis;
use crate::state::Tally;

pub struct Waiting {
    runs: BinaryHeap<Run>,
    rows: usize,
    /// Since the last netting.
    deletions: usize,
    tally: Tally,
}

struct Run {
    batch: Batch,
    /// The first row that is still held, and its limit.
    next: usize,
    head: i64,
}

impl Run {
    fn limit(&self, row: usize) -> i64 {
        Axis::point(&self.batch.columns[1].value(row))
    }

    /// The first held row whose limit is beyond `watermark`.
    fn end_of(&self, watermark: i64) -> usize {
        let (mut low, mut high) = (self.next, self.batch.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.limit(middle) > watermark { (low, middle) } else { (middle + 1, high) };
        }
        low
    }
}

impl Waiting {
    pub fn new(tally: Tally) -> Waiting {
        Waiting { runs: BinaryHeap::new(), rows: 0, deletions: 0, tally }
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        self.runs.iter().map(|run| run.batch.slice(run.next..run.batch.len()))
    }

    pub fn hold(&mut self, batch: Batch) {
        self.deletions += batch.diffs.iter().filter(|diff| **diff < 0).count();
        self.add_run(batch);
        if self.deletions > BATCH_ROWS.max(self.rows / 3) {
            let mut netted = Vec::new();
            self.runs.drain().for_each(|run| self.tally.add(run.batch.slice(run.next..run.batch.len())));
            self.tally.drain(&mut |batch| netted.push(batch));
            (self.rows, self.deletions) = (0, 0);
            netted.into_iter().for_each(|batch| self.add_run(batch));
        }
    }

    fn add_run(&mut self, mut batch: Batch) {
        let limits = Axis::points(&batch.columns[1]);
        let Some(&head) = limits.iter().min() else { return };
        if !limits.is_sorted() {
            let mut order: Vec<u32> = (0..batch.len() as u32).collect();
            sort::unstable(&mut order, |a, b| limits[*a as usize].cmp(&limits[*b as usize]));
            batch = batch.take(&order);
        }
        self.rows += batch.len();
        self.runs.push(Run { batch, next: 0, head });
    }

    /// Hands over the rows whose limit is at most `watermark`.
    pub fn release(&mut self, watermark: i64, mut emit: impl FnMut(Batch)) {
        let mut due = Batch::default();
        while let Some(mut run) = self.runs.peek_mut().filter(|run| run.head <= watermark) {
            let len = run.batch.len();
            let end = run.end_of(watermark);
            due.append(&run.batch.slice(run.next..end));
            self.rows -= end - run.next;
            if end == len {
                PeekMut::pop(run);
            } else {
                (run.head, run.next) = (run.limit(end), end);
                if end > len / 2 {
                    (run.batch, run.next) = (run.batch.slice(end..len), 0);
                }
            }
            if due.len() >= BATCH_ROWS {
                emit(std::mem::take(&mut due));
            }
        }
        emit(due);
    }
}

/// The earliest head is the greatest, for the heap.
impl Ord for Run {
    fn cmp(&self, other: &Run) -> Ordering {
        other.head.cmp(&self.head)
    }
}

impl PartialOrd for Run {
    fn partial_cmp(&self, other: &Run) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Run) -> bool {
        self.head == other.head
    }
}

impl Eq for Run {}
