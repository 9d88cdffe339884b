//! Whole records of one file: what a worker takes to parse.

use std::ops::Range;
use std::sync::Arc;

use rillway_data::connector::Time;
use rillway_data::{BATCH_ROWS, Diff, Id};

use super::records::Block;
use crate::parse::Slot;
use crate::parse::scan::count_lines;

#[derive(Clone)]
pub struct Piece {
    pub block: Arc<Block>,
    pub range: Range<usize>,
    pub path: Arc<str>,
    /// With a line's number, it gives the id of the record that starts there.
    pub origin: Id,
    /// Of its first line: the number in the file, and the position among all lines of the input.
    pub line: u64,
    pub position: i64,
    /// -1 when its records are taken back.
    pub sign: Diff,
}

impl Piece {
    pub fn text(&self) -> &[u8] {
        &self.block.text[self.range.clone()]
    }

    /// The start of the first record after the block's offset `at`.
    fn start_after(&self, at: usize) -> usize {
        let next = match &self.block.starts {
            Some(starts) => {
                starts.get(starts.partition_point(|&start| start as usize <= at)).map(|&at| at as usize)
            }
            None => memchr::memchr(b'\n', &self.block.text[at..]).map(|offset| at + offset + 1),
        };
        next.unwrap_or(usize::MAX).min(self.range.end)
    }

    /// Takes off the records before `end`, as equal shares of at most about a batch, as many for each worker.
    pub fn deal(&mut self, end: usize, workers: usize) -> Vec<Piece> {
        const SMALLEST: usize = 2 << 10;
        let size = end - self.range.start;
        let batch = (self.block.text.len() / self.block.lines.max(1)).saturating_mul(BATCH_ROWS);
        let share = (size / size.div_ceil(batch.max(1)).max(1).next_multiple_of(workers)).max(SMALLEST);
        let mut pieces = Vec::new();
        while self.range.start < end {
            let cut = self.start_after(end.min(self.range.start + share)).min(end);
            let piece = Piece { range: self.range.start..cut, ..self.clone() };
            let lines = count_lines(piece.text());
            (self.range.start, self.line, self.position) =
                (cut, self.line + lines as u64, self.position + lines as i64);
            pieces.push(piece);
        }
        pieces
    }

    /// The first time that can be read within `range`, and the end of its record.
    pub fn first_time(&self, slot: &Slot, range: Range<usize>) -> Option<(Time, usize)> {
        let mut start = range.start;
        while start < range.end {
            let end = self.start_after(start);
            let parsed = self.block.layout.parse(std::slice::from_ref(slot), &self.block.text[start..end]);
            if let Some(&time) = parsed.columns[0].as_ints().first() {
                return Some((time, end));
            }
            start = end;
        }
        None
    }

    /// Where the first record after `time` starts. As times are sorted, a few probes find it,
    /// and the workers can share the epoch's text before any of them has parsed it.
    pub fn end_of(&self, time: Time, slot: &Slot, likely_size: usize) -> usize {
        let (mut low, mut high, mut step) = (self.range.start, self.range.end, likely_size.max(1));
        while low < high {
            let middle = self.start_after(low + step.min((high - low) / 2));
            let middle = if middle < high { middle } else { low };
            match self.first_time(slot, middle..high) {
                Some((found, end)) if found <= time => (low, step) = (end, step.saturating_mul(2)),
                _ => high = middle,
            }
        }
        if self.first_time(slot, low..self.range.end).is_some() { low } else { self.range.end }
    }
}
