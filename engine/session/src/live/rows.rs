//! The current rows of a table that has views.
//!
//! A row keeps its slot for as long as it is unchanged. The script holds one object for each slot that it has
//! been sent, and that is what keeps a row's identity from one `rows()` to the next.

use std::collections::HashMap;

use rillway_core::state::RowSet;
use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Field, Result, Type, Value};

use super::index::Index;
use super::selection::Selection;
use crate::Event;

pub struct Rows {
    fields: Vec<Field>,
    /// The fields, and then the id.
    set: RowSet,
    slots: Vec<Slot>,
    /// A place is `None` when its index has been freed.
    indexes: Vec<Option<Index>>,
    /// Each view's index and group.
    views: HashMap<usize, (usize, u32)>,
    /// Those of the view closed last. They are kept for one that takes its place, as on turning a page.
    spare: Option<(usize, u32)>,
    seed: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    copies: Diff,
    is_listed: bool,
    is_sent: bool,
}

impl Rows {
    pub fn new(fields: &[Field], seed: u64) -> Rows {
        let set = RowSet::new(fields.iter().map(|field| &field.ty).chain([&Type::Pointer]), seed);
        let (slots, indexes, views) = Default::default();
        Rows { fields: fields.to_vec(), set, slots, indexes, views, spare: None, seed }
    }

    /// Takes changes, and reports each view that they change.
    pub fn apply(&mut self, changes: impl Iterator<Item = Batch>, changed: &mut dyn FnMut(usize)) {
        self.drop_spare();
        let mut touched = Vec::new();
        for batch in changes {
            let slots = self.set.intern(&batch.columns, batch.len());
            self.slots.resize(self.set.capacity(), Slot::default());
            slots
                .iter()
                .zip(batch.diffs.iter())
                .for_each(|(&slot, diff)| self.slots[slot as usize].copies += diff);
            touched.extend(slots);
        }
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        for &slot in &touched {
            let Slot { copies, is_listed, .. } = &mut self.slots[slot as usize];
            if *is_listed != (*copies > 0) {
                *is_listed = !*is_listed;
                if *is_listed { &mut added } else { &mut removed }.push(slot);
            }
        }
        for index in self.indexes.iter_mut().flatten() {
            index.apply(self.set.store(), &added, &removed, changed);
        }
        for slot in touched {
            if self.slots[slot as usize].copies == 0 {
                self.slots[slot as usize] = Slot::default();
                self.set.remove(slot);
            }
        }
    }

    pub fn open(&mut self, view: usize, options: &Value) -> Result<()> {
        let selection = Selection::parse(options, &self.fields)?;
        let fits =
            |index: &Option<Index>| index.as_ref().is_some_and(|index| index.columns == selection.columns);
        let at = self.indexes.iter().position(fits).or_else(|| self.indexes.iter().position(Option::is_none));
        let at = at.unwrap_or_else(|| {
            self.indexes.push(None);
            self.indexes.len() - 1
        });
        let index = self.indexes[at].get_or_insert_with(|| {
            let types = selection.columns.iter().map(|&column| &self.fields[column].ty);
            let mut index = Index::new(selection.columns.clone(), types, self.seed);
            let listed = Batch::rows_where(self.slots.len(), |slot| self.slots[slot].is_listed);
            index.apply(self.set.store(), &listed, &[], &mut |_| {});
            index
        });
        self.views.insert(view, (at, index.open(view, selection, self.set.store())));
        Ok(())
    }

    pub fn close(&mut self, view: usize) {
        let Some((at, group)) = self.views.remove(&view) else { return };
        self.drop_spare();
        self.indexes[at].iter_mut().for_each(|index| index.close(view, group));
        self.spare = Some((at, group));
    }

    /// Adds `fresh` events with the rows that the script lacks, each with its slot, and then the view's `slots`.
    pub fn read(&mut self, view: usize, events: &mut Vec<Event>) {
        let shown = |(at, group): &(usize, u32)| Some(self.indexes[*at].as_ref()?.shown(view, *group));
        let slots = self.views.get(&view).and_then(shown).unwrap_or_default();
        let numbers = |slots: &[u32]| Column::ints(slots.iter().map(|&slot| slot.into()).collect());
        let is_fresh = |slot: &u32| !std::mem::replace(&mut self.slots[*slot as usize].is_sent, true);
        let fresh: Vec<u32> = slots.iter().copied().filter(is_fresh).collect();
        for fresh in fresh.chunks(BATCH_ROWS) {
            let rows = Batch::new(self.set.store().gather_all(fresh).take(self.fields.len()), Vec::new());
            let event = Event::new("fresh", view, Value::Null).with_rows(&self.fields, &rows);
            events.push(event.with_column(Type::Int, numbers(fresh)));
        }
        events.push(Event::new("slots", view, Value::Null).with_column(Type::Int, numbers(&slots)));
    }

    fn drop_spare(&mut self) {
        let Some((at, group)) = self.spare.take() else { return };
        self.indexes[at].iter_mut().for_each(|index| index.tidy(group));
        self.indexes[at].take_if(|index| index.views == 0);
    }
}
