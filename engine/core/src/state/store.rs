//! Columns whose cells are written and read by slot, a batch at a time.

use std::cmp::Ordering;
use std::hint::black_box;
use std::sync::Arc;

use compact_str::CompactString;
use rillway_data::{Column, Data, Id, Mark, Texts, Type, Value};

use super::NONE;
use super::cache::{warm, warm_behind};

pub struct Store {
    columns: Vec<Stored>,
}

struct Stored {
    cells: Cells,
    /// Empty until a marked cell is stored.
    marks: Vec<Mark>,
}

enum Cells {
    Bool(Vec<bool>),
    Int(Vec<i64>),
    Float(Vec<u64>),
    Id(Vec<Id>),
    Text(Vec<CompactString>),
    /// Strings that are only ever appended.
    Log(Texts),
    Values(Vec<Value>),
}

fn write<T: Default + Clone>(
    cells: &mut Vec<T>,
    size: usize,
    places: &[(u32, u32)],
    cell: impl Fn(usize) -> T,
) {
    if cells.len() < size {
        cells.resize(size, T::default());
    }
    places.iter().for_each(|&(slot, row)| cells[slot as usize] = cell(row as usize));
}

fn read<T, U: Default>(cells: &[T], slots: &[u32], convert: impl Fn(&T) -> U) -> Vec<U> {
    slots.iter().map(|&slot| cells.get(slot as usize).map(&convert).unwrap_or_default()).collect()
}

fn flag<T>(cells: &[T], slots: &[u32], flags: &mut [bool], differs: impl Fn(&T, usize) -> bool) {
    for (row, (flag, &slot)) in flags.iter_mut().zip(slots).enumerate() {
        *flag |= cells.get(slot as usize).is_some_and(|cell| differs(cell, row));
    }
}

/// Most keys are short, and `memcmp` is a call, which in WebAssembly goes a byte at a time.
#[inline(always)]
fn differ(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
        bytes.first_chunk().zip(bytes.last_chunk())
    }
    match a.len() {
        len if len != b.len() => true,
        4..=8 => ends::<4>(a) != ends(b),
        9..=16 => ends::<8>(a) != ends(b),
        _ => a != b,
    }
}

impl Store {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>) -> Store {
        let cells = |ty| match Data::empty(ty) {
            Data::Bool(_) => Cells::Bool(Vec::new()),
            Data::Int(_) => Cells::Int(Vec::new()),
            Data::Float(_) => Cells::Float(Vec::new()),
            Data::Id(_) => Cells::Id(Vec::new()),
            Data::Text(_) => Cells::Text(Vec::new()),
            Data::Values(_) => Cells::Values(Vec::new()),
        };
        Store {
            columns: types.into_iter().map(|ty| Stored { cells: cells(ty), marks: Vec::new() }).collect(),
        }
    }

    /// A store that takes rows only through [`Store::append`].
    pub fn for_appending<'a>(types: impl IntoIterator<Item = &'a Type>) -> Store {
        let mut store = Store::new(types);
        for stored in store.columns.iter_mut().filter(|stored| matches!(stored.cells, Cells::Text(_))) {
            stored.cells = Cells::Log(Texts::default());
        }
        store
    }

    /// Puts the rows of `columns` into the next slots, of which there are `first` so far.
    pub fn append(&mut self, first: usize, columns: &[Arc<Column>]) {
        for (stored, column) in self.columns.iter_mut().zip(columns) {
            match (&mut stored.cells, column.data()) {
                (Cells::Bool(cells), Data::Bool(new)) => cells.extend_from_slice(new),
                (Cells::Int(cells), Data::Int(new)) => cells.extend_from_slice(new),
                (Cells::Float(cells), Data::Float(new)) => cells.extend(new.iter().map(|x| x.to_bits())),
                (Cells::Id(cells), Data::Id(new)) => cells.extend_from_slice(new),
                (Cells::Log(cells), Data::Text(new)) => cells.append(new),
                (Cells::Values(cells), Data::Values(new)) => cells.extend_from_slice(new),
                _ => unreachable!("a column of another type than its store"),
            }
            if !column.marks().is_empty() {
                stored.marks.resize(first, Mark::Value);
                stored.marks.extend_from_slice(column.marks());
            }
        }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Makes room for so many slots in all.
    pub fn reserve(&mut self, slots: usize) {
        fn room<T>(cells: &mut Vec<T>, slots: usize) {
            cells.reserve(slots.saturating_sub(cells.len()));
        }
        self.columns.iter_mut().for_each(|stored| match &mut stored.cells {
            Cells::Bool(cells) => room(cells, slots),
            Cells::Int(cells) => room(cells, slots),
            Cells::Float(cells) => room(cells, slots),
            Cells::Id(cells) => room(cells, slots),
            Cells::Text(cells) => room(cells, slots),
            Cells::Values(cells) => room(cells, slots),
            Cells::Log(_) => {}
        });
    }

    /// Copies rows of `columns` into slots. `places` holds `(slot, row)`.
    pub fn set(&mut self, places: &[(u32, u32)], columns: &[Arc<Column>]) {
        let Some(size) = places.iter().map(|&(slot, _)| slot as usize + 1).max() else { return };
        for (stored, column) in self.columns.iter_mut().zip(columns) {
            match (&mut stored.cells, column.data()) {
                (Cells::Bool(cells), Data::Bool(new)) => write(cells, size, places, |row| new[row]),
                (Cells::Int(cells), Data::Int(new)) => write(cells, size, places, |row| new[row]),
                (Cells::Float(cells), Data::Float(new)) => {
                    write(cells, size, places, |row| new[row].to_bits())
                }
                (Cells::Id(cells), Data::Id(new)) => write(cells, size, places, |row| new[row]),
                (Cells::Text(cells), Data::Text(new)) => {
                    write(cells, size, places, |row| new.get(row).into())
                }
                (Cells::Values(cells), Data::Values(new)) => {
                    write(cells, size, places, |row| new[row].clone())
                }
                _ => unreachable!("a column of another type than its store"),
            }
            if !stored.marks.is_empty() || !column.marks().is_empty() {
                write(&mut stored.marks, size, places, |row| column.mark(row));
            }
        }
    }

    /// One column's cells at `slots`, with null for [`NONE`].
    pub fn gather(&self, column: usize, slots: &[u32]) -> Column {
        let stored = &self.columns[column];
        let data = match &stored.cells {
            Cells::Bool(cells) => Data::Bool(read(cells, slots, |cell| *cell)),
            Cells::Int(cells) => Data::Int(read(cells, slots, |cell| *cell)),
            Cells::Float(cells) => Data::Float(read(cells, slots, |bits| f64::from_bits(*bits))),
            Cells::Id(cells) => Data::Id(read(cells, slots, |cell| *cell)),
            Cells::Values(cells) => Data::Values(read(cells, slots, Value::clone)),
            Cells::Log(cells) => {
                let (all, offsets) = cells.parts();
                let span = |&slot: &u32| match offsets.get(slot as usize..) {
                    Some(&[start, end, ..]) => (start, end),
                    _ => (0, 0),
                };
                let spans: Vec<_> = slots.iter().map(span).collect();
                // Their first and last bytes are fetched all at once.
                let byte = |at: usize| all.as_bytes().get(at).copied().unwrap_or(0);
                black_box(spans.iter().fold(0, |seen, span| seen ^ byte(span.0) ^ byte(span.1)));
                let mut texts =
                    Texts::with_capacity(slots.len(), spans.iter().map(|span| span.1 - span.0).sum());
                spans.into_iter().for_each(|(start, end)| texts.push(&all[start..end]));
                Data::Text(texts)
            }
            Cells::Text(cells) => {
                let text = |&slot: &u32| cells.get(slot as usize).map_or("", |text| text);
                // Measuring them has no branch, so it also fetches them all at once.
                let mut texts =
                    Texts::with_capacity(slots.len(), slots.iter().map(|slot| text(slot).len()).sum());
                warm_behind(cells, slots, |text| text.as_bytes().first().map_or(0, |&byte| byte.into()));
                slots.iter().for_each(|slot| texts.push(text(slot)));
                Data::Text(texts)
            }
        };
        if stored.marks.is_empty() && !slots.contains(&NONE) {
            return Column::new(data, Vec::new());
        }
        Column::new(
            data,
            slots.iter().map(|&slot| if slot == NONE { Mark::Null } else { stored.mark(slot) }).collect(),
        )
    }

    /// The cells of an int column, by slot.
    pub(super) fn ints(&self, column: usize) -> &[i64] {
        if let Cells::Int(cells) = &self.columns[column].cells { cells } else { &[] }
    }

    pub fn gather_all(&self, slots: &[u32]) -> impl Iterator<Item = Column> {
        (0..self.width()).map(move |column| self.gather(column, slots))
    }

    /// Sets flag `i` if row `first + i` of `columns` differs from what `slots[i]` holds. [`NONE`] is passed over.
    pub fn flag_differences(&self, slots: &[u32], columns: &[Arc<Column>], first: usize, flags: &mut [bool]) {
        for (stored, column) in self.columns.iter().zip(columns) {
            match (&stored.cells, column.data()) {
                (Cells::Bool(cells), Data::Bool(new)) => {
                    flag(cells, slots, flags, |c, i| *c != new[first + i])
                }
                (Cells::Int(cells), Data::Int(new)) => flag(cells, slots, flags, |c, i| *c != new[first + i]),
                (Cells::Id(cells), Data::Id(new)) => flag(cells, slots, flags, |c, i| *c != new[first + i]),
                (Cells::Values(cells), Data::Values(new)) => {
                    flag(cells, slots, flags, |c, i| *c != new[first + i])
                }
                (Cells::Float(cells), Data::Float(new)) => {
                    flag(cells, slots, flags, |bits, i| *bits != new[first + i].to_bits());
                }
                (Cells::Text(cells), Data::Text(new)) => {
                    warm(cells, slots, |text| text.len() as i64);
                    flag(cells, slots, flags, |text, i| differ(text.as_bytes(), new.bytes(first + i)));
                }
                _ => unreachable!("a column of another type than its store"),
            }
            if !stored.marks.is_empty() || !column.marks().is_empty() {
                for (i, (flag, &slot)) in flags.iter_mut().zip(slots).enumerate() {
                    *flag |= slot != NONE && stored.mark(slot) != column.mark(first + i);
                }
            }
        }
    }

    pub fn equals(&self, slot: u32, columns: &[Arc<Column>], row: usize) -> bool {
        let mut differs = [false];
        self.flag_differences(&[slot], columns, row, &mut differs);
        !differs[0]
    }

    /// The order of two slots' cells, which is that of their values.
    #[inline]
    pub fn compare(&self, column: usize, a: u32, b: u32) -> Ordering {
        let stored = &self.columns[column];
        let rank = |slot| [1, 0, 2][stored.mark(slot) as usize];
        let marks = rank(a).cmp(&rank(b));
        let (a, b) = (a as usize, b as usize);
        marks.then_with(|| match &stored.cells {
            Cells::Bool(cells) => cells[a].cmp(&cells[b]),
            Cells::Int(cells) => cells[a].cmp(&cells[b]),
            Cells::Float(cells) => f64::from_bits(cells[a]).total_cmp(&f64::from_bits(cells[b])),
            Cells::Id(cells) => cells[a].cmp(&cells[b]),
            Cells::Text(cells) => cells[a].cmp(&cells[b]),
            Cells::Log(cells) => cells.get(a).cmp(cells.get(b)),
            Cells::Values(cells) => cells[a].cmp(&cells[b]),
        })
    }

    /// Frees what a slot's cells own on the heap.
    pub fn release(&mut self, slot: u32) {
        for stored in &mut self.columns {
            match &mut stored.cells {
                Cells::Text(cells) => drop(cells.get_mut(slot as usize).map(std::mem::take)),
                Cells::Values(cells) => drop(cells.get_mut(slot as usize).map(std::mem::take)),
                _ => {}
            }
        }
    }
}

impl Stored {
    fn mark(&self, slot: u32) -> Mark {
        self.marks.get(slot as usize).copied().unwrap_or_default()
    }
}
