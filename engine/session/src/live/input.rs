//! An input of a live engine. It turns writes into exact changes, so that no query has to keep keys.
//!
//! With a key it holds every current row, from which a late query starts. Without one it holds nothing, and
//! its changes carry one more column: the row's number.

use std::sync::Arc;

use rillway_core::state::{NONE, RowSet, Store};
use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Field, Result, Type, Value, bail};

use crate::Request;
use crate::message::{items, number};
use crate::queue::admit;

/// Checked rows, or the keys of rows.
pub enum Write {
    Put(Vec<Arc<Column>>),
    Delete(Vec<Arc<Column>>),
}

pub struct LiveInput {
    pub fields: Vec<Field>,
    /// Empty if it has none.
    pub key: Vec<usize>,
    /// Among the engine's inputs. The ids of keyless rows derive from it.
    pub ordinal: usize,
    /// The queries that read it.
    pub queries: Vec<usize>,
    keys: RowSet,
    rows: Store,
    is_present: Vec<bool>,
    /// By slot, while a batch is applied: the last of its rows with that key.
    last_row: Vec<u32>,
    appended: i64,
    ones: Arc<Vec<Diff>>,
}

impl LiveInput {
    /// `detail` is `{ columns: [[name, type]], key: [name] }`.
    pub fn new(detail: &Value, ordinal: usize, seed: u64) -> Result<LiveInput> {
        let field = |column: &Value| match column.as_list() {
            Some([Value::Text(name), ty]) => Ok(Field { name: name.to_string(), ty: Type::parse(ty)? }),
            _ => bail!("{column} is not a column"),
        };
        let fields: Vec<Field> = items(detail, "columns").iter().map(field).collect::<Result<_>>()?;
        let names: Vec<String> =
            items(detail, "key").iter().filter_map(Value::as_str).map(Into::into).collect();
        let key = rillway_io::key_positions(&fields, &names)?;
        let keys = RowSet::new(key.iter().map(|&at| &fields[at].ty), seed);
        let rows = Store::new(fields.iter().map(|field| &field.ty));
        let (queries, is_present, last_row, ones) = Default::default();
        Ok(LiveInput { fields, key, ordinal, queries, keys, rows, is_present, last_row, appended: 0, ones })
    }

    /// Checks a `put` or `delete` request, whose detail counts the rows of the same write before it.
    pub fn check(&self, request: Request) -> Result<Write> {
        let (before, deletes) = (number(&request.detail)?, request.kind == "delete");
        let key_fields: Vec<Field> =
            self.key.iter().filter(|_| deletes).map(|&at| self.fields[at].clone()).collect();
        let (columns, failed) = admit(request, if deletes { &key_fields } else { &self.fields });
        if let Some((row, message)) = failed.first_key_value() {
            bail!("row {}: {message}", before + row + 1);
        }
        let columns = columns.into_iter().map(Arc::new).collect();
        Ok(if deletes { Write::Delete(columns) } else { Write::Put(columns) })
    }

    /// Growing in one step spares a large write the copying, and the memory, of growing by halves.
    pub fn reserve(&mut self, rows: usize) {
        if !self.key.is_empty() {
            self.keys.reserve(rows);
            self.rows.reserve(rows);
        }
    }

    pub fn apply(&mut self, write: Write) -> Batch {
        match write {
            Write::Put(mut columns) if self.key.is_empty() => {
                let (first, rows) = (self.appended, columns[0].len());
                self.appended += rows as i64;
                columns.push(Arc::new(Column::ints((first..self.appended).collect())));
                Batch { columns, diffs: self.ones(rows) }
            }
            Write::Put(columns) => self.put(columns),
            Write::Delete(keys) => self.delete(&keys),
        }
    }

    /// Takes back the latest changes of [`LiveInput::apply`].
    pub fn undo(&mut self, changes: &Batch) {
        if self.key.is_empty() {
            self.appended -= changes.len() as i64;
        } else {
            self.delete(&changes.filter(|row| changes.diffs[row] > 0).project(&self.key).columns);
            self.put(changes.filter(|row| changes.diffs[row] < 0).columns);
        }
    }

    /// All its rows, as insertions.
    pub fn current(&self) -> Result<Vec<Batch>> {
        if self.appended > 0 {
            bail!("an input without a primaryKey keeps no rows, so open its views before the first write");
        }
        let slots = Batch::rows_where(self.is_present.len(), |slot| self.is_present[slot]);
        Ok(slots.chunks(BATCH_ROWS).map(|slots| self.held(slots, 1)).collect())
    }

    fn held(&self, slots: &[u32], diff: i64) -> Batch {
        Batch::new(self.rows.gather_all(slots), vec![diff; slots.len()])
    }

    /// Of several rows with one key the last counts. A row that is there already changes nothing.
    fn put(&mut self, columns: Vec<Arc<Column>>) -> Batch {
        let count = columns[0].len();
        let keys: Vec<_> = self.key.iter().map(|&at| columns[at].clone()).collect();
        let known = self.keys.len();
        let slots = self.keys.intern(&keys, count);
        self.is_present.resize(self.keys.capacity(), false);
        let new = Batch { columns: columns.clone(), diffs: self.ones(count) };
        if self.keys.len() - known == count {
            self.set(&slots.into_iter().zip(0..).collect::<Vec<_>>(), &columns);
            return new;
        }
        self.last_row.resize(self.keys.capacity(), 0);
        slots.iter().zip(0..).for_each(|(&slot, row)| self.last_row[slot as usize] = row);
        let old: Vec<u32> =
            slots.iter().map(|&slot| if self.is_present[slot as usize] { slot } else { NONE }).collect();
        let mut is_news: Vec<bool> = old.iter().map(|&slot| slot == NONE).collect();
        self.rows.flag_differences(&old, &columns, 0, &mut is_news);
        let rows =
            Batch::rows_where(count, |row| is_news[row] && self.last_row[slots[row] as usize] == row as u32);
        let replaced: Vec<u32> =
            rows.iter().map(|&row| old[row as usize]).filter(|&slot| slot != NONE).collect();
        let mut changes = if replaced.is_empty() { Batch::default() } else { self.held(&replaced, -1) };
        let places: Vec<(u32, u32)> = rows.iter().map(|&row| (slots[row as usize], row)).collect();
        self.set(&places, &columns);
        changes.append(&if rows.len() == count { new } else { new.take(&rows) });
        changes
    }

    fn set(&mut self, places: &[(u32, u32)], columns: &[Arc<Column>]) {
        self.rows.set(places, columns);
        places.iter().for_each(|&(slot, _)| self.is_present[slot as usize] = true);
    }

    /// The diffs of so many insertions. The pieces of a large write share them.
    fn ones(&mut self, count: usize) -> Arc<Vec<Diff>> {
        if self.ones.len() != count {
            self.ones = Arc::new(vec![1; count]);
        }
        self.ones.clone()
    }

    fn delete(&mut self, keys: &[Arc<Column>]) -> Batch {
        let mut slots = self.keys.find(keys, keys[0].len());
        slots.retain(|&slot| self.is_present.get_mut(slot as usize).is_some_and(std::mem::take));
        let changes = self.held(&slots, -1);
        for slot in slots {
            self.keys.remove(slot);
            self.rows.release(slot);
        }
        changes
    }
}
