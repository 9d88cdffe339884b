//! The columns that an index only carries along. Its entries refer to them by slot.

use std::sync::Arc;

use rillway_data::{Column, Type};

use super::{Entry, RowSet, Store};

pub struct Payloads {
    rows: RowSet,
    /// How many entries refer to each slot. Not kept when nothing is ever removed.
    uses: Option<Vec<u32>>,
    unused: Vec<u32>,
}

impl Payloads {
    /// With `keeps_all`, rows are never looked up again, and so are not hashed.
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>, keeps_all: bool, seed: u64) -> Payloads {
        let rows = RowSet::new(types, seed);
        let counted = !keeps_all && rows.store().width() > 0;
        Payloads { rows, uses: counted.then(Vec::new), unused: Vec::new() }
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn store(&self) -> &Store {
        self.rows.store()
    }

    /// Slots for rows. Each stays valid until a [`Payloads::sweep`] finds it unused.
    pub fn intern(&mut self, columns: &[Arc<Column>], rows: usize) -> Vec<u32> {
        match &mut self.uses {
            None if columns.is_empty() => vec![0; rows],
            None => self.rows.append(columns, rows),
            Some(uses) => {
                let slots = self.rows.intern(columns, rows);
                uses.resize(self.rows.capacity(), 0);
                slots
            }
        }
    }

    /// Follows what a bag did to an entry that refers to `slot`.
    #[inline]
    pub fn track(&mut self, slot: u32, entry: Entry) {
        let Some(uses) = &mut self.uses else { return };
        let uses = &mut uses[slot as usize];
        *uses = *uses + u32::from(entry == Entry::Created) - u32::from(entry == Entry::Removed);
        if *uses == 0 {
            self.unused.push(slot);
        }
    }

    /// For a slot that was interned and then not put into any bag.
    pub fn discard(&mut self, slot: u32) {
        self.track(slot, Entry::Changed);
    }

    pub fn sweep(&mut self) {
        let Some(uses) = &self.uses else { return };
        self.unused
            .drain(..)
            .filter(|&slot| uses[slot as usize] == 0)
            .for_each(|slot| self.rows.remove(slot));
    }
}
