//! The readers of one file input. Under a lock they only take whole records; each parses its own.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rillway_data::connector::{
    Backlog, Millis, Reader, Ready, Reject, Saved, Time, Wanted, from_saved, to_saved,
};
use rillway_data::{Batch, Column, Data, Result, Value, bail};

use super::Settings;
use super::piece::Piece;
use super::watch::{Position, Watch};
use crate::claims::Claim;
use crate::lock;
use crate::parse::{Parsed, Slot};

pub fn readers(
    settings: &Arc<Settings>,
    mut watch: Watch,
    claim: Arc<Claim>,
    wanted: &[Wanted],
    workers: usize,
    saved: &Saved,
) -> Result<Vec<Box<dyn Reader>>> {
    let (mut time, mut next, mut rejects) = (0, None, Vec::new());
    if let Some(position) = saved.positions.first() {
        let place: Position;
        (time, place, rejects) = from_saved(position)?;
        next = watch.restore(place, &saved.kept)?;
    }
    let epochs = Arc::new(Mutex::new(Epochs {
        settings: settings.clone(),
        watch,
        _claim: claim,
        workers,
        number: 0,
        is_open: false,
        time,
        last_size: 0,
        next,
        dealt: VecDeque::new(),
        is_last: false,
        rejects,
    }));
    let mut fields: Vec<usize> = Vec::new();
    for wanted in wanted {
        if let Wanted::Field(field) = wanted
            && !fields.contains(field)
        {
            fields.push(*field);
        }
    }
    let slots = fields.iter().chain(&settings.time).chain(&settings.diff);
    let slots: Vec<Slot> = slots.map(|&slot| settings.slots[slot].clone()).collect();
    let reader = |worker| -> Box<dyn Reader> {
        let (settings, epochs, wanted) = (settings.clone(), epochs.clone(), wanted.to_vec());
        Box::new(FileReader {
            settings,
            epochs,
            wanted,
            fields: fields.clone(),
            slots: slots.clone(),
            epoch: 0,
            is_first: worker == 0,
        })
    };
    Ok((0..workers).map(reader).collect())
}

/// Divides the supply into epochs. The first reader to poll opens one, and the first to find it empty closes it.
struct Epochs {
    settings: Arc<Settings>,
    watch: Watch,
    _claim: Arc<Claim>,
    workers: usize,
    number: u64,
    is_open: bool,
    time: Time,
    /// In bytes, as a guess for the next one.
    last_size: usize,
    /// Supplied, and not yet given to an epoch.
    next: Option<Piece>,
    dealt: VecDeque<Piece>,
    /// Whether the epoch is known to end with those.
    is_last: bool,
    rejects: Vec<Reject>,
}

impl Epochs {
    fn has_next(&mut self) -> bool {
        if self.next.as_ref().is_none_or(|piece| piece.range.is_empty()) {
            self.next = self.watch.supply(&mut self.rejects);
        }
        self.next.is_some()
    }

    fn poll(&mut self, now: Millis) -> Result<Ready> {
        if !self.is_open {
            if self.watch.is_stale || !self.has_next() {
                self.watch.look(now)?;
            }
            if !self.has_next() && self.rejects.is_empty() {
                return Ok(self.watch.idle());
            }
            if let (Some(slot), Some(piece)) = (self.settings.time, &self.next)
                && let Some((time, _)) = piece.first_time(&self.settings.slots[slot], piece.range.clone())
            {
                self.time = self.time.max(time);
            }
            (self.number, self.is_open) = (self.number + 1, true);
        }
        Ok(if self.settings.watches && self.settings.time.is_none() {
            Ready::Now
        } else {
            Ready::At(self.time)
        })
    }

    fn take(&mut self, epoch: u64) -> Option<Piece> {
        if !self.is_open || epoch != self.number {
            return None;
        }
        if self.dealt.is_empty() && self.has_next() {
            let (Some(slot), Some(piece)) = (self.settings.time, &mut self.next) else {
                return self.next.take();
            };
            let end = piece.end_of(self.time, &self.settings.slots[slot], self.last_size);
            if end > piece.range.start {
                self.last_size = end - piece.range.start;
                self.dealt = piece.deal(end, self.workers).into();
                self.is_last = !piece.range.is_empty();
            }
        }
        let piece = self.dealt.pop_front();
        self.is_open = piece.is_some() && !(self.is_last && self.dealt.is_empty());
        piece
    }
}

struct FileReader {
    settings: Arc<Settings>,
    epochs: Arc<Mutex<Epochs>>,
    wanted: Vec<Wanted>,
    /// The wanted fields, each once.
    fields: Vec<usize>,
    /// Those, then the time and the diff.
    slots: Vec<Slot>,
    /// The number of the epoch that `poll` announced.
    epoch: u64,
    /// The first speaks for all in a checkpoint.
    is_first: bool,
}

impl Reader for FileReader {
    fn poll(&mut self, now: Millis) -> Result<Ready> {
        let mut epochs = lock(&self.epochs);
        let ready = epochs.poll(now)?;
        self.epoch = epochs.number;
        Ok(ready)
    }

    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let (piece, time) = {
            let mut epochs = lock(&self.epochs);
            let piece = epochs.take(self.epoch);
            if epochs.number == self.epoch {
                rejects.append(&mut epochs.rejects);
            }
            (piece, epochs.time)
        };
        let Some(piece) = piece else { return Ok(None) };
        let mut parsed = piece.block.layout.parse(&self.slots, piece.text());
        for fault in parsed.faults.drain(..).filter(|_| piece.sign > 0) {
            let line = piece.line + u64::from(fault.line);
            rejects.push(fault.reject(format_args!("{}, line {line}", piece.path)));
        }
        // Even an empty batch is returned, so that a file of bad records is not read to its end in one call.
        self.batch(&piece, parsed, time).map(Some)
    }

    fn backlog(&self) -> Backlog {
        lock(&self.epochs).watch.backlog()
    }

    fn position(&mut self) -> Value {
        if !self.is_first {
            return Value::Null;
        }
        let epochs = lock(&self.epochs);
        to_saved(&(epochs.time, epochs.watch.position(epochs.next.as_ref()), epochs.rejects.clone()))
    }

    fn save_kept(&mut self, whole: bool) -> Vec<Value> {
        if self.is_first { lock(&self.epochs).watch.save(whole) } else { Vec::new() }
    }

    fn has_news(&self) -> bool {
        self.is_first && lock(&self.epochs).watch.has_unsaved_moves
    }

    fn kept_bytes(&self) -> usize {
        if self.is_first { lock(&self.epochs).watch.kept_bytes() } else { 0 }
    }
}

impl FileReader {
    fn batch(&self, piece: &Piece, parsed: Parsed, time: Time) -> Result<Batch> {
        let Parsed { mut columns, lines, .. } = parsed;
        let mut last_ints =
            |slot: Option<usize>| match slot.and_then(|_| columns.pop()).map(Column::into_parts) {
                Some((Data::Int(cells), _)) => Some(cells),
                _ => None,
            };
        let diffs = last_ints(self.settings.diff).unwrap_or_else(|| vec![piece.sign; lines.len()]);
        let times = last_ints(self.settings.time).unwrap_or_default();
        if let Some(row) = times.iter().position(|other| *other != time) {
            let (path, line, other) = (&piece.path, piece.line + u64::from(lines[row]), times[row]);
            bail!(
                "{path}, line {line}: the time {other} stands among rows of the time {time}; sort the rows by timeColumn"
            );
        }
        let columns: Vec<Arc<Column>> = columns.into_iter().map(Arc::new).collect();
        let column = |wanted: &Wanted| match wanted {
            Wanted::Field(field) => {
                columns[self.fields.iter().take_while(|other| *other != field).count()].clone()
            }
            Wanted::Origin => Column::ids(
                lines.iter().map(|&line| piece.origin.child(piece.line + u64::from(line))).collect(),
            )
            .into(),
            Wanted::Position => {
                Column::ints(lines.iter().map(|&line| piece.position + i64::from(line)).collect()).into()
            }
        };
        Ok(Batch { columns: self.wanted.iter().map(column).collect(), diffs: Arc::new(diffs) })
    }
}
