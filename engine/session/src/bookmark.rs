//! How far an iterable has been read, in a run with persistence.
//!
//! An iterable cannot seek. After a restart it is expected to give the same items again, and those that the
//! checkpoint holds are skipped. They are compared by a digest, so that new items are never skipped unnoticed.

use rillway_data::{Batch, Id, Result, bail, wire};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bookmark {
    items: u64,
    /// The digest of the first item, by which a source of new items is refused at once.
    first: Id,
    all: Id,
}

wire!(struct Bookmark { items, first, all });

impl Bookmark {
    pub fn add(&mut self, item: &Batch) {
        let rows = Id::of_rows(&item.columns.iter().map(|column| &**column).collect::<Vec<_>>(), item.len());
        self.all = rows.iter().fold(self.all.child(0), |all, row| all.child(row.0[0]));
        if self.items == 0 {
            self.first = self.all;
        }
        self.items += 1;
    }

    /// Takes an item that comes again, or the end. True once it has caught up with `saved`.
    pub fn catch_up(&mut self, item: Option<&Batch>, saved: &Bookmark) -> Result<bool> {
        item.into_iter().for_each(|item| self.add(item));
        if item.is_none() || self.first != saved.first || (self.items == saved.items && self != saved) {
            bail!(
                "fromIterable did not start with the {} items that the last checkpoint holds; if it gives \
                 only new items after a restart, set repeats: false",
                saved.items
            );
        }
        Ok(self == saved)
    }

    pub fn is_start(&self) -> bool {
        self.items == 0
    }
}
