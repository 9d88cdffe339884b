//! Outputs that end in the script: `subscribe`, `collect`, `print` and `printUpdates`.

use std::sync::Arc;

use rillway_data::connector::{Output, Recovery, Time, Writer};
use rillway_data::{BATCH_ROWS, Batch, Column, Field, Result, Type};
use rillway_io::print::{self, Printed};

use crate::Event;
use crate::link::Link;
use crate::order::net;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `changes` events and a `timeEnd`, for each epoch that has changes.
    Subscribe,
    /// The same events, for a script that wants all epochs even after a restart.
    CollectUpdates,
    /// `rows` events at the end.
    Collect,
    /// One `text` event at the end.
    Print { updates: bool, include_id: bool },
}

#[derive(Clone)]
pub struct ScriptOutput {
    pub link: Arc<Link>,
    pub number: usize,
    pub form: Form,
    pub fields: Vec<Field>,
}

impl Output for ScriptOutput {
    fn label(&self) -> String {
        match self.form {
            Form::Subscribe => "subscribe",
            Form::Collect | Form::CollectUpdates => "collect",
            Form::Print { .. } => "print",
        }
        .into()
    }

    fn wants_ids(&self) -> bool {
        true
    }

    fn gathers(&self) -> bool {
        true
    }

    fn recovery(&self) -> Recovery {
        match self.form {
            Form::Subscribe => Recovery::Repeats,
            Form::Collect | Form::Print { updates: false, .. } => Recovery::Restates,
            Form::CollectUpdates | Form::Print { updates: true, .. } => Recovery::Retells,
        }
    }

    fn sync(&self) -> Result<()> {
        if self.form == Form::Subscribe { self.link.await_script() } else { Ok(()) }
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        let writer = |_| {
            let (held, printed) = Default::default();
            Box::new(ScriptWriter { output: self.clone(), held, netted: 0, printed }) as Box<dyn Writer>
        };
        Ok((0..writers).map(writer).collect())
    }
}

struct ScriptWriter {
    output: ScriptOutput,
    /// The changes of this epoch or, where only the final rows count, of all.
    held: Batch,
    /// The size of `held` when it was last netted.
    netted: usize,
    printed: Vec<Printed>,
}

impl ScriptWriter {
    fn take(&mut self) -> Batch {
        net(&std::mem::take(&mut self.held))
    }

    fn print(&mut self, batch: &Batch, time: Time) {
        let Some((ids, columns)) = batch.columns.split_last() else { return };
        self.printed.extend(batch.diffs.iter().enumerate().map(|(row, diff)| {
            let cells = columns.iter().map(|column| column.value(row)).collect();
            Printed { id: ids.as_ids()[row], cells, time, diff: *diff }
        }));
    }

    /// Each row as often as it is there.
    fn final_rows(&mut self) -> Batch {
        let netted = self.take();
        let copies = |(row, diff): (usize, &i64)| std::iter::repeat_n(row as u32, (*diff).max(0) as usize);
        netted.take(&netted.diffs.iter().enumerate().flat_map(copies).collect::<Vec<_>>())
    }
}

/// The events that tell of a batch with ids: its fields, then the ids and the diffs.
pub fn changes(target: usize, fields: &[Field], batch: &Batch, time: Time) -> impl Iterator<Item = Event> {
    batch.pieces().map(move |piece| {
        Event::new("changes", target, time)
            .with_rows(fields, &piece)
            .with_column(Type::Pointer, piece.columns[fields.len()].clone())
            .with_column(Type::Int, Column::ints(piece.diffs.to_vec()))
    })
}

impl Writer for ScriptWriter {
    fn write(&mut self, batch: &Batch, _: Time) -> Result<()> {
        self.held.append(batch);
        Ok(())
    }

    fn commit(&mut self, time: Time) -> Result<()> {
        match self.output.form {
            Form::Subscribe | Form::CollectUpdates if !self.held.is_empty() => {
                let batch = self.take();
                let ScriptOutput { link, number, fields, .. } = &self.output;
                changes(*number, fields, &batch, time).for_each(|event| link.emit(event));
                link.emit(Event::new("timeEnd", *number, time));
            }
            Form::Print { updates: true, .. } => {
                let batch = self.take();
                self.print(&batch, time);
            }
            // Netting at each doubling keeps memory near the size of the table, not of its history.
            _ if self.held.len() > 2 * self.netted + BATCH_ROWS => {
                self.held = self.take();
                self.netted = self.held.len();
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let rows = self.final_rows();
        if let Form::Print { .. } = self.output.form {
            self.print(&rows, 0);
        }
        let ScriptOutput { link, number, fields, form } = &self.output;
        match *form {
            Form::Print { updates, include_id } => {
                let layout = if updates { print::updates } else { print::table };
                let text = layout(fields, std::mem::take(&mut self.printed), include_id);
                link.emit(Event::new("text", *number, text));
            }
            Form::Collect | Form::CollectUpdates | Form::Subscribe => {
                for piece in rows.pieces() {
                    link.emit(Event::new("rows", *number, piece.len() as i64).with_rows(fields, &piece));
                }
            }
        }
        Ok(())
    }
}
