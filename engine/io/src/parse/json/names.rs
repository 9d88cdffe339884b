//! The paths of the wanted cells as a tree of names.

use crate::parse::Slot;

pub struct Names<'a>(Vec<Name<'a>>);

struct Name<'a> {
    /// The number of the object that has it. The line itself is 0, and the object at name `n` is `n + 1`.
    parent: u32,
    text: &'a str,
    /// The slot at which it ends, or the first that it leads on to.
    slot: usize,
    is_last: bool,
}

/// An object that the lexer is in: the nearest one on a wanted path, and how many others it has entered since.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    object: u32,
    astray: u32,
}

pub enum Leads {
    ToCell(usize),
    /// Into an object, on the way to this slot and perhaps others.
    On(Place, usize),
    Astray(Place),
}

impl<'a> Names<'a> {
    /// One tree, unless a cell lies inside another, so that a line must be gone through again.
    pub fn of(slots: &'a [Slot]) -> Vec<Names<'a>> {
        let mut trees = vec![Names(Vec::new())];
        for (number, slot) in slots.iter().enumerate() {
            let path = slot.path();
            if !trees.iter_mut().any(|tree| tree.add(path, number)) {
                let mut tree = Names(Vec::new());
                tree.add(path, number);
                trees.push(tree);
            }
        }
        trees
    }

    fn add(&mut self, path: &'a [String], slot: usize) -> bool {
        let mut parent = 0;
        for (depth, text) in path.iter().enumerate() {
            let is_last = depth + 1 == path.len();
            let at = match self.find(parent, text.as_bytes()) {
                Some(at) if is_last || self.0[at].is_last => return false,
                Some(at) => at,
                None => {
                    self.0.push(Name { parent, text, slot, is_last });
                    self.0.len() - 1
                }
            };
            parent = at as u32 + 1;
        }
        true
    }

    fn find(&self, parent: u32, text: &[u8]) -> Option<usize> {
        self.0.iter().position(|name| name.parent == parent && name.text.as_bytes() == text)
    }

    /// `name` is called only where it could matter.
    pub fn follow<N: AsRef<[u8]>>(&self, place: Place, name: impl FnOnce() -> Option<N>) -> Option<Leads> {
        let found = if place.astray == 0 { self.find(place.object, name()?.as_ref()) } else { None };
        Some(match found {
            Some(at) if self.0[at].is_last => Leads::ToCell(self.0[at].slot),
            Some(at) => Leads::On(Place { object: at as u32 + 1, astray: 0 }, self.0[at].slot),
            None => Leads::Astray(Place { astray: place.astray + 1, ..place }),
        })
    }

    /// `None` for the line itself.
    pub fn around(&self, Place { object, astray }: Place) -> Option<Place> {
        Some(match astray.checked_sub(1) {
            Some(astray) => Place { object, astray },
            None => Place { object: self.0[object.checked_sub(1)? as usize].parent, astray: 0 },
        })
    }
}
