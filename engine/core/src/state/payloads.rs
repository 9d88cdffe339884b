//! The columns that an index only carries along. Its entries refer to them by slot.

use std::sync::Arc;

use rillway_data::{Column, Type};

use super::{Entry, RowSet, Store};

pub enum Payloads {
    /// Nothing is ever removed, so rows are neither hashed nor counted.
    Kept { store: Store, len: usize },
    /// `uses` says how many entries refer to each slot.
    Counted { rows: Box<RowSet>, uses: Vec<u32>, unused: Vec<u32> },
}

impl Payloads {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>, keeps_all: bool, seed: u64) -> Payloads {
        let mut types = types.into_iter().peekable();
        if keeps_all || types.peek().is_none() {
            return Payloads::Kept { store: Store::for_appending(types), len: 0 };
        }
        Payloads::Counted { rows: Box::new(RowSet::new(types, seed)), uses: Vec::new(), unused: Vec::new() }
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        match self {
            Payloads::Kept { len, .. } => *len,
            Payloads::Counted { rows, .. } => rows.len(),
        }
    }

    #[inline]
    pub fn store(&self) -> &Store {
        match self {
            Payloads::Kept { store, .. } => store,
            Payloads::Counted { rows, .. } => rows.store(),
        }
    }

    /// Slots for rows. Each stays valid until a [`Payloads::sweep`] finds it unused.
    pub fn intern(&mut self, columns: &[Arc<Column>], count: usize) -> Vec<u32> {
        match self {
            Payloads::Kept { .. } if columns.is_empty() => vec![0; count],
            Payloads::Kept { store, len } => {
                store.append(*len, columns);
                *len += count;
                ((*len - count) as u32..*len as u32).collect()
            }
            Payloads::Counted { rows, uses, .. } => {
                let slots = rows.intern(columns, count);
                uses.resize(rows.capacity(), 0);
                slots
            }
        }
    }

    /// Follows what a bag did to an entry that refers to `slot`.
    #[inline]
    pub fn track(&mut self, slot: u32, entry: Entry) {
        let Payloads::Counted { uses, unused, .. } = self else { return };
        let uses = &mut uses[slot as usize];
        *uses = *uses + u32::from(entry == Entry::Created) - u32::from(entry == Entry::Removed);
        if *uses == 0 {
            unused.push(slot);
        }
    }

    /// For a slot that was interned and then not put into any bag.
    pub fn discard(&mut self, slot: u32) {
        self.track(slot, Entry::Changed);
    }

    pub fn sweep(&mut self) {
        let Payloads::Counted { rows, uses, unused } = self else { return };
        unused.drain(..).filter(|&slot| uses[slot as usize] == 0).for_each(|slot| rows.remove(slot));
    }
}
