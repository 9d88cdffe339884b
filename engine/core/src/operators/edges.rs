//! Where rows enter and leave a plan or a loop. The runner itself reads the sources.

use rillway_data::{Batch, Column, Type, Value};

use crate::context::{Context, Operator, Progress};
use crate::plan::Log;

/// Stands where no row ever arrives.
pub struct Idle;

impl Operator for Idle {
    fn push(&mut self, _: usize, _: Batch, _: &mut Context) {}
}

pub struct Sink {
    /// Without ids, rows that differ only in their id may have been merged. The writer gets one each.
    pub repeats: bool,
}

impl Operator for Sink {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        if !self.repeats || batch.diffs.iter().all(|diff| diff.abs() == 1) {
            return cx.write(&batch);
        }
        let mut rows = (0..batch.len()).flat_map(|row| (0..batch.diffs[row].abs()).map(move |_| row as u32));
        loop {
            let mut piece = batch.take(&rows.by_ref().take(rillway_data::BATCH_ROWS).collect::<Vec<_>>());
            if piece.is_empty() {
                return;
            }
            piece.diffs = piece.diffs.iter().map(|diff| diff.signum()).collect::<Vec<_>>().into();
            cx.write(&piece);
        }
    }
}

/// The failed or late rows, as the message, the site and the row.
pub struct LogSource(pub Log);

impl Operator for LogSource {
    fn push(&mut self, _: usize, _: Batch, _: &mut Context) {}

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let (incidents, diffs): (Vec<_>, Vec<_>) = cx.take_log(self.0).into_iter().unzip();
        let columns = [
            Column::texts(incidents.iter().map(|incident| &*incident.message).collect()),
            Column::texts(incidents.iter().map(|incident| &*incident.site).collect()),
            Column::from_values(&Type::Any, incidents.into_iter().map(|incident| -> Value { incident.row })),
        ];
        cx.emit(Batch::new(columns, diffs));
        Progress::Done
    }
}

pub struct Variable(pub usize);

impl Operator for Variable {
    fn push(&mut self, _: usize, start: Batch, cx: &mut Context) {
        cx.emit(start);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        std::mem::take(cx.feedback(self.0)).into_iter().for_each(|batch| cx.emit(batch));
        Progress::Done
    }
}

pub struct Feedback(pub usize);

impl Operator for Feedback {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        cx.feedback(self.0).push(batch);
    }
}
