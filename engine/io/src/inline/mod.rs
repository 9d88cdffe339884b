//! Tables that are written out in the pipeline: `tableFromMarkdown` and `tableFromRows`.

mod markdown;

use std::ops::Range;
use std::sync::Arc;

use rillway_data::connector::{
    Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Time, Wanted, from_saved,
    to_saved,
};
use rillway_data::{BATCH_ROWS, Batch, Column, Diff, Field, Id, Result, Type, Value, bail, nearest, sort};

use crate::key_positions;

const TIME: &str = "__time__";
const DIFF: &str = "__diff__";

pub struct Inline {
    description: Description,
    rows: Arc<Rows>,
}

/// In the order of time, and within a time as they were written.
struct Rows {
    columns: Vec<Column>,
    times: Vec<Time>,
    diffs: Vec<Diff>,
}

/// How the cells of one kind of table become values.
struct Notation {
    label: &'static str,
    type_of: fn(&Value) -> Type,
    admit: fn(&Type, &Value) -> Result<Value>,
    /// The type of a column whose cells have no type in common.
    mixed: Type,
}

impl Inline {
    pub fn markdown(target: &Value, declared: Declared) -> Result<Inline> {
        let Some(text) = target.as_str() else { bail!("a markdown table is text, not {target}") };
        let (names, rows) = markdown::split(text)?;
        let notation = Notation {
            label: "markdown",
            type_of: markdown::type_of,
            admit: markdown::admit,
            mixed: Type::String,
        };
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        Inline::new(&notation, &names, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), declared)
    }

    pub fn rows(target: &Value, declared: Declared) -> Result<Inline> {
        let list = |name| target.get(name).and_then(Value::as_list);
        let names =
            list("columns").and_then(|names| names.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
        let rows = list("rows").and_then(|rows| rows.iter().map(Value::as_list).collect::<Option<Vec<_>>>());
        let (Some(mut names), Some(rows)) = (names, rows) else { bail!("expected rows, got {target}") };
        let schema = declared.schema.clone().unwrap_or_default();
        for field in &schema {
            if !names.contains(&&*field.name) && (rows.is_empty() || field.ty.admits_null()) {
                names.push(&field.name);
            }
        }
        let notation = Notation { label: "rows", type_of: Type::of, admit: Type::admit, mixed: Type::Any };
        Inline::new(&notation, &names, &rows, declared)
    }

    fn new(notation: &Notation, names: &[&str], rows: &[&[Value]], declared: Declared) -> Result<Inline> {
        let schema = declared.schema.unwrap_or_default();
        if let Some(field) = schema.iter().find(|field| !names.contains(&&*field.name)) {
            let hint = nearest(&field.name, names.iter().copied());
            bail!("the schema names \"{}\", which the table lacks; {hint}", field.name);
        }
        let (mut fields, mut columns, mut hidden) = (Vec::new(), Vec::new(), None);
        let (mut times, mut diffs) = (vec![0; rows.len()], vec![1; rows.len()]);
        for (at, &name) in names.iter().enumerate() {
            if names[..at].contains(&name) {
                bail!("two columns are named \"{name}\"");
            }
            let cells = rows.iter().map(|row| row.get(at).unwrap_or(&Value::Null));
            let ty = match schema.iter().find(|field| field.name == name) {
                _ if name == TIME || name == DIFF => Type::Int.optional(),
                Some(field) => field.ty.clone(),
                None => notation.infer(cells.clone()),
            };
            let mut column = Column::empty(&ty);
            for (row, cell) in cells.enumerate() {
                let place = || format!("row {}, column \"{name}\"", row + 1);
                match (name, (notation.admit)(&ty, cell).map_err(|error| error.within(place()))?) {
                    (TIME, Value::Int(time @ 0..)) => times[row] = time,
                    (DIFF, Value::Int(diff @ (1 | -1))) => diffs[row] = diff,
                    (TIME, Value::Int(time)) => bail!("{}: a time is at least 0, not {time}", place()),
                    (DIFF, Value::Int(diff)) => bail!("{}: a diff is 1 or -1, not {diff}", place()),
                    (_, value) => column.push(value),
                }
            }
            match name {
                TIME | DIFF => {}
                "" if at == 0 => hidden = Some((ty, column)),
                "" => bail!("column {} has no name; a table in GitHub's style needs its --- line", at + 1),
                _ => {
                    fields.push(Field { name: name.into(), ty });
                    columns.push(column);
                }
            }
        }

        let key = match declared.primary_key {
            Some(names) => Some(key_positions(&fields, &names)?).filter(|key| !key.is_empty()),
            None if hidden.is_some() => Some(vec![fields.len()]),
            None => fields.iter().position(|field| field.name == "id").map(|at| vec![at]),
        };
        let (hidden, hidden_column): (Vec<Type>, Vec<Column>) = hidden.into_iter().unzip();
        let deletes = diffs.contains(&-1);
        let description = Description {
            label: notation.label.into(),
            fields,
            hidden,
            key,
            changes: if deletes { Changes::Edits } else { Changes::Appends },
            once: !deletes && times.iter().all(|time| *time == 0),
        };
        let mut order: Vec<u32> = (0..rows.len() as u32).collect();
        sort::stable(&mut order, |a, b| times[*a as usize].cmp(&times[*b as usize]));
        let sorted = |cells: &[i64]| order.iter().map(|&row| cells[row as usize]).collect();
        let columns = columns.iter().chain(&hidden_column).map(|column| column.take(&order)).collect();
        Ok(Inline {
            description,
            rows: Arc::new(Rows { columns, times: sorted(&times), diffs: sorted(&diffs) }),
        })
    }

    fn readers(&self, wanted: &[Wanted], workers: usize, origin: Id, start: usize) -> Vec<Box<dyn Reader>> {
        let reader = |worker| -> Box<dyn Reader> {
            let (rows, wanted) = (self.rows.clone(), wanted.to_vec());
            Box::new(InlineReader { rows, wanted, origin, worker, workers, epoch: start..start, share: None })
        };
        (0..workers).map(reader).collect()
    }

    /// Stands for the whole table, so that its rows have the same ids in every run, and other tables' do not.
    fn origin(&self) -> Id {
        let Rows { columns, times, .. } = &*self.rows;
        let names: Vec<Value> =
            self.description.fields.iter().map(|field| field.name.as_str().into()).collect();
        let rows = Id::of_rows(&columns.iter().collect::<Vec<_>>(), times.len());
        let mix = |all: Id, (row, time): (&Id, &Time)| all.child(row.0[0]).child(row.0[1] ^ *time as u64);
        rows.iter().zip(times).fold(Id::of(&names), mix)
    }
}

impl Notation {
    fn infer<'a>(&self, mut cells: impl Iterator<Item = &'a Value> + Clone) -> Type {
        let mut types = cells.clone().map(self.type_of);
        let Some(first) = types.next() else { return Type::Any };
        let common = types.try_fold(first, |all, one| all.common(&one));
        common.unwrap_or_else(|| self.mixed.clone().optional_if(cells.any(Value::is_null)))
    }
}

impl Input for Inline {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn size_hint(&self) -> u64 {
        (8 * self.rows.times.len() * self.rows.columns.len()) as u64
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        let origin = if wanted.contains(&Wanted::Origin) { self.origin() } else { Id::default() };
        Ok(self.readers(wanted, workers, origin, 0))
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let origin = self.origin();
        let (former, start) = saved.positions.first().map_or(Ok((origin, 0)), from_saved)?;
        if former != origin {
            bail!(
                "this table's rows have changed since the last checkpoint; change them back, or remove the saved state to start over"
            );
        }
        Ok(self.readers(wanted, workers, origin, start))
    }
}

struct InlineReader {
    rows: Arc<Rows>,
    wanted: Vec<Wanted>,
    origin: Id,
    worker: usize,
    workers: usize,
    epoch: Range<usize>,
    /// What is left of this worker's part of `epoch`, until `read` has said that it is over.
    share: Option<Range<usize>>,
}

impl Reader for InlineReader {
    fn poll(&mut self, _: Millis) -> Result<Ready> {
        if self.share.is_none() {
            let (start, rest) = (self.epoch.end, &self.rows.times[self.epoch.end..]);
            let Some(time) = rest.first() else { return Ok(Ready::Ended) };
            let rows = rest.partition_point(|other| other == time);
            let bound = |worker: usize| start + (rows * worker).div_ceil(self.workers);
            self.share = Some(bound(self.worker)..bound(self.worker + 1));
            self.epoch = start..start + rows;
        }
        Ok(Ready::At(self.rows.times[self.epoch.start]))
    }

    fn read(&mut self, _: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let Some(share) = self.share.take().filter(|share| !share.is_empty()) else { return Ok(None) };
        let rows = share.start..share.end.min(share.start + BATCH_ROWS);
        self.share = Some(rows.end..share.end);
        let column = |wanted: &Wanted| match *wanted {
            Wanted::Field(at) => self.rows.columns[at].slice(rows.clone()),
            Wanted::Origin => Column::ids(rows.clone().map(|row| self.origin.child(row as u64)).collect()),
            Wanted::Position => Column::ints(rows.clone().map(|row| row as i64).collect()),
        };
        Ok(Some(Batch::new(self.wanted.iter().map(column), self.rows.diffs[rows.clone()].to_vec())))
    }

    fn position(&mut self) -> Value {
        to_saved(&(self.origin, if self.share.is_some() { self.epoch.start } else { self.epoch.end }))
    }
}
