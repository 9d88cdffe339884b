//! A table's rows grouped by the columns of a `where`, shared by all views on those columns.
//!
//! A group is sorted only while a view looks at it, once for each order that is asked for. So opening a view
//! costs as much as its own rows, and a change touches only the views of its own group.

use std::sync::Arc;

use rillway_core::state::{RowSet, Store};
use rillway_data::{BATCH_ROWS, Column, Type};

use super::selection::{Order, Selection};
use super::sorted::Sorted;

pub struct Index {
    pub columns: Vec<usize>,
    pub views: usize,
    keys: RowSet,
    groups: Vec<Group>,
    /// By a row's slot: its group, and its position among the members.
    places: Vec<(u32, u32)>,
}

#[derive(Default)]
struct Group {
    members: Vec<u32>,
    listings: Vec<Listing>,
    /// How many rows this epoch has added or removed so far.
    changes: usize,
}

struct Listing {
    order: Order,
    sorted: Sorted,
    views: Vec<View>,
}

struct View {
    number: usize,
    offset: usize,
    limit: usize,
    /// What a view of part of its listing shows, to tell whether a change was outside it.
    shown: Option<Vec<u32>>,
}

impl Group {
    /// Past this, sorting anew is faster than placing each row.
    fn is_overrun(&self) -> bool {
        self.changes > 16 + self.members.len() / 2
    }
}

impl Index {
    pub fn new<'a>(columns: Vec<usize>, types: impl IntoIterator<Item = &'a Type>, seed: u64) -> Index {
        Index { columns, views: 0, keys: RowSet::new(types, seed), groups: Vec::new(), places: Vec::new() }
    }

    /// Follows an epoch, while `store` still holds the removed rows. Reports each view that shows other rows now.
    pub fn apply(&mut self, store: &Store, added: &[u32], removed: &[u32], changed: &mut dyn FnMut(usize)) {
        let mut touched = Vec::new();
        for slots in added.chunks(BATCH_ROWS) {
            let keys: Vec<_> =
                self.columns.iter().map(|&column| Arc::new(store.gather(column, slots))).collect();
            for (&slot, key) in slots.iter().zip(self.intern(&keys, slots.len())) {
                let group = &mut self.groups[key as usize];
                self.places.resize(self.places.len().max(slot as usize + 1), (0, 0));
                self.places[slot as usize] = (key, group.members.len() as u32);
                group.members.push(slot);
            }
        }
        for &slot in removed {
            let (key, position) = self.places[slot as usize];
            let members = &mut self.groups[key as usize].members;
            members.swap_remove(position as usize);
            members.get(position as usize).inspect(|&&moved| self.places[moved as usize].1 = position);
        }
        for &slot in added.iter().chain(removed) {
            let key = self.places[slot as usize].0;
            let group = &mut self.groups[key as usize];
            touched.extend((group.changes == 0).then_some(key));
            group.changes += 1;
        }
        for (slots, adds) in [(removed, false), (added, true)] {
            for &slot in slots {
                let group = &mut self.groups[self.places[slot as usize].0 as usize];
                let listings = if group.is_overrun() { &mut [] } else { &mut group.listings[..] };
                for Listing { order, sorted, .. } in listings {
                    let change = if adds { Sorted::insert } else { Sorted::remove };
                    change(sorted, slot, &|a, b| order.compare(store, a, b));
                }
            }
        }
        touched.into_iter().for_each(|key| self.settle(key, store, changed));
    }

    /// Returns the view's group.
    pub fn open(&mut self, number: usize, selection: Selection, store: &Store) -> u32 {
        let Selection { values, order, offset, limit, .. } = selection;
        let key = self.intern(&values, 1)[0];
        let Group { members, listings, .. } = &mut self.groups[key as usize];
        let at = listings.iter().position(|listing| listing.order == order).unwrap_or_else(|| {
            let sorted = Sorted::new(members.clone(), &|a, b| order.compare(store, a, b));
            listings.push(Listing { order, sorted, views: Vec::new() });
            listings.len() - 1
        });
        let (is_part, limit) = (offset > 0 || limit.is_some(), limit.unwrap_or(usize::MAX));
        let shown = is_part.then(|| listings[at].sorted.window(offset, limit));
        listings[at].views.push(View { number, offset, limit, shown });
        self.views += 1;
        key
    }

    /// Its listing stays until [`Index::tidy`].
    pub fn close(&mut self, number: usize, key: u32) {
        let listings = &mut self.groups[key as usize].listings;
        listings.iter_mut().for_each(|listing| listing.views.retain(|view| view.number != number));
        self.views -= 1;
    }

    /// Frees what no view and no row of the group needs.
    pub fn tidy(&mut self, key: u32) {
        let group = &mut self.groups[key as usize];
        group.listings.retain(|listing| !listing.views.is_empty());
        if group.members.is_empty() && group.listings.is_empty() {
            *group = Group::default();
            self.keys.remove(key);
        }
    }

    pub fn shown(&self, number: usize, key: u32) -> Vec<u32> {
        let window = |listing: &Listing| {
            let view = listing.views.iter().find(|view| view.number == number)?;
            Some(listing.sorted.window(view.offset, view.limit))
        };
        self.groups[key as usize].listings.iter().find_map(window).unwrap_or_default()
    }

    fn intern(&mut self, keys: &[Arc<Column>], rows: usize) -> Vec<u32> {
        let slots = self.keys.intern(keys, rows);
        self.groups.resize_with(self.keys.capacity(), Group::default);
        slots
    }

    fn settle(&mut self, key: u32, store: &Store, changed: &mut dyn FnMut(usize)) {
        let group = &mut self.groups[key as usize];
        let is_overrun = group.is_overrun();
        group.changes = 0;
        for Listing { order, sorted, views } in &mut group.listings {
            if is_overrun {
                *sorted = Sorted::new(group.members.clone(), &|a, b| order.compare(store, a, b));
            }
            for view in views {
                let shown = view.shown.as_ref().map(|_| sorted.window(view.offset, view.limit));
                if shown.is_none() || shown != view.shown {
                    view.shown = shown;
                    changed(view.number);
                }
            }
        }
        self.tidy(key);
    }
}
