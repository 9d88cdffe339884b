//! A copy of the table that Debezium reports on.
//!
//! An event may leave out what the database takes as known: a truncation names no rows, and an update does
//! not repeat a large value that stays as it was.

use std::collections::{HashMap, HashSet};

use rillway_data::{Diff, Id, Value};

pub type Changes = Vec<(Vec<Value>, Diff)>;

/// Orders events across partitions: by the place in the database's log, or else by their timestamp.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Its number among the input's topics, from 1. A checkpoint may have 0, which stands for any.
    pub topic: i32,
    pub partition: i32,
    pub rank: i64,
}

impl Moment {
    fn shares_topic(self, other: Moment) -> bool {
        self.topic == other.topic || self.topic == 0 || other.topic == 0
    }

    fn to_saved(self) -> [i64; 2] {
        [i64::from(self.topic) << 32 | i64::from(self.partition), self.rank]
    }

    fn from_saved([source, rank]: [i64; 2]) -> Moment {
        Moment { topic: (source >> 32) as i32, partition: source as i32, rank }
    }
}

struct Row {
    cells: Vec<Value>,
    copies: Diff,
    written: Moment,
}

#[derive(Default)]
pub struct Replica {
    /// By the key's cells, or by all cells if there is no key.
    rows: HashMap<Id, Row>,
    /// The latest of each topic.
    truncations: Vec<Moment>,
    /// How many changes it has given.
    pub position: i64,
    /// With persistence, the rows that changed since the last checkpoint.
    unsaved: Option<HashSet<Id>>,
}

impl Replica {
    pub fn get(&self, id: Id) -> Option<&[Value]> {
        self.rows.get(&id).map(|row| &*row.cells)
    }

    fn touch(&mut self, id: Id) {
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.insert(id);
        }
    }

    pub fn insert(
        &mut self,
        id: Id,
        cells: Vec<Value>,
        written: Moment,
        replaces: bool,
        changes: &mut Changes,
    ) {
        self.touch(id);
        changes.push((cells.clone(), 1));
        let others = self.rows.get(&id).filter(|_| !replaces).map_or(0, |row| row.copies);
        self.rows.insert(id, Row { cells, copies: others + 1, written });
    }

    pub fn delete(&mut self, id: Id, changes: &mut Changes) {
        let Some(row) = self.rows.get_mut(&id) else { return };
        changes.push((row.cells.clone(), -1));
        row.copies -= 1;
        if row.copies == 0 {
            self.rows.remove(&id);
        }
        self.touch(id);
    }

    /// Spares what another partition has already brought from after the truncation.
    pub fn truncate(&mut self, now: Moment, changes: &mut Changes) {
        let is_gone = |_: &Id, Row { written, .. }: &mut Row| {
            written.shares_topic(now) && (written.partition == now.partition || written.rank <= now.rank)
        };
        for (id, row) in self.rows.extract_if(is_gone).collect::<Vec<_>>() {
            self.touch(id);
            changes.extend(std::iter::repeat_n((row.cells, -1), row.copies as usize));
        }
        if !self.is_truncated(now) {
            self.truncations.retain(|last| last.topic != now.topic);
            self.truncations.push(now);
        }
    }

    /// Whether a truncation in another partition came after this event in the database.
    pub fn is_truncated(&self, event: Moment) -> bool {
        let follows = |last: &Moment| last.partition != event.partition && event.rank < last.rank;
        self.truncations.iter().any(|last| last.shares_topic(event) && follows(last))
    }

    pub fn durable() -> Replica {
        Replica { unsaved: Some(HashSet::new()), ..Replica::default() }
    }

    pub fn position(&self) -> Value {
        let truncations = self.truncations.iter().flat_map(|moment| moment.to_saved());
        Value::List([self.position].into_iter().chain(truncations).map(Value::Int).collect())
    }

    /// A row that is gone is saved as its id alone.
    pub fn save(&mut self, whole: bool) -> Vec<Value> {
        let unsaved = self.unsaved.as_mut().map(std::mem::take).unwrap_or_default();
        let saved = |id: &Id| match self.rows.get(id) {
            Some(Row { cells, copies, written }) => {
                let [source, rank] = written.to_saved();
                let numbers = [*copies, source, rank].map(Value::Int);
                Value::List(
                    [Value::Id(*id)].into_iter().chain(numbers).chain(cells.iter().cloned()).collect(),
                )
            }
            None => Value::Id(*id),
        };
        if whole { self.rows.keys().map(saved).collect() } else { unsaved.iter().map(saved).collect() }
    }

    pub fn bytes(&self) -> usize {
        self.rows.len() * self.rows.values().next().map_or(0, |row| 16 * (row.cells.len() + 3))
    }

    pub fn restore(position: &Value, kept: &[Value]) -> Option<Replica> {
        let numbers: Vec<i64> = position.as_list()?.iter().map(Value::as_int).collect::<Option<_>>()?;
        let (&position, truncations) = numbers.split_first()?;
        let truncations = truncations.as_chunks().0.iter().copied().map(Moment::from_saved).collect();
        let mut replica = Replica { position, truncations, ..Replica::durable() };
        for saved in kept {
            match saved.as_list().unwrap_or(std::slice::from_ref(saved)) {
                [Value::Id(id)] => replica.rows.remove(id),
                [Value::Id(id), Value::Int(copies), Value::Int(source), Value::Int(rank), cells @ ..] => {
                    let written = Moment::from_saved([*source, *rank]);
                    replica.rows.insert(*id, Row { cells: cells.into(), copies: *copies, written })
                }
                _ => return None,
            };
        }
        Some(replica)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_without_topics_keeps_its_rows_and_its_truncation() {
        let (id, mut changes) = (Id::of(&[]), Changes::new());
        let position = Value::List([4, 2, 50].map(Value::Int).into());
        let row = Value::from(vec![Value::Id(id), 1.into(), 1.into(), 60.into(), "a".into()]);
        let mut replica = Replica::restore(&position, std::slice::from_ref(&row)).unwrap();
        assert_eq!((replica.position(), replica.save(true)), (position, vec![row]));
        assert!(replica.is_truncated(Moment { topic: 1, partition: 0, rank: 49 }));
        replica.truncate(Moment { topic: 1, partition: 0, rank: 70 }, &mut changes);
        assert_eq!(changes, [(vec!["a".into()], -1)]);
    }
}
