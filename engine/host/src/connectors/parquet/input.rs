//! `rw.io.parquet.read`: reads files once. The workers take a row group each, and only the wanted columns of it.

use std::collections::VecDeque;
use std::fs;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use rillway_data::connector::{
    Backlog, Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Wanted,
};
use rillway_data::{Batch, Column, Id, Options, Result, Value, bail, nearest};
use rillway_io::parse::Slot;
use rillway_io::{Builtin, Claim, lock};

use super::from_arrow;
use super::group::{Group, Records};
use super::ledger::Ledger;

pub struct ParquetInput {
    builtin: Builtin,
    path: String,
    slots: Vec<Slot>,
    key: Option<Vec<usize>>,
    append_only: bool,
}

impl ParquetInput {
    pub fn new(
        target: &Value,
        options: &Options,
        declared: Declared,
        builtin: Builtin,
    ) -> Result<ParquetInput> {
        let fields = declared.fields()?;
        options.choice("mode", &[("static", ())])?;
        let key = rillway_io::primary_key(&fields, declared.primary_key)?;
        Ok(ParquetInput {
            builtin,
            path: rillway_io::path(target)?,
            slots: Slot::all(&fields, options)?,
            key,
            append_only: options.flag("appendOnly")?.unwrap_or(false),
        })
    }

    /// Such as Spark's `_SUCCESS` and all below its `_temporary`, unless the user has named it.
    fn is_marker(&self, path: &str) -> bool {
        let given = self.path.split('/').chain(std::iter::repeat(""));
        path.split('/')
            .zip(given)
            .any(|(name, given)| name != given && name.starts_with('_') && !name.contains('='))
    }

    /// A file that was read before has none.
    fn groups_of(&self, path: &str, ledger: &mut Ledger) -> Result<Vec<Group>> {
        let file = fs::File::open(path).map_err(|error| error.to_string())?;
        if !ledger.enter(path, &file)? {
            return Ok(Vec::new());
        }
        let position = &mut ledger.rows;
        let metadata =
            ArrowReaderMetadata::load(&file, Default::default()).map_err(|error| error.to_string())?;
        let names = || metadata.schema().fields().iter().map(|field| field.name().as_str());
        if let Some(slot) = self
            .slots
            .iter()
            .find(|slot| slot.default.is_none() && names().all(|name| name != slot.field.name))
        {
            bail!("there is no column \"{}\"; {}", slot.field.name, nearest(&slot.field.name, names()));
        }
        let (path, start): (Arc<str>, _) = (path.into(), *position);
        let group = |(number, group): (usize, &parquet::file::metadata::RowGroupMetaData)| {
            let first = std::mem::replace(position, position.saturating_add(group.num_rows().max(0)));
            let bytes = group.compressed_size().max(0) as u64;
            Group {
                path: path.clone(),
                metadata: metadata.clone(),
                number,
                bytes,
                row: first - start,
                position: first,
            }
        };
        Ok(metadata.metadata().row_groups().iter().enumerate().map(group).collect())
    }
}

impl Input for ParquetInput {
    fn describe(&self) -> Description {
        Description {
            label: format!("parquet {}", self.path),
            fields: self.slots.iter().map(|slot| slot.field.clone()).collect(),
            hidden: Vec::new(),
            key: self.key.clone(),
            changes: Changes::Appends,
            once: true,
        }
    }

    fn size_hint(&self) -> u64 {
        self.builtin
            .claim_input(&self.path, false)
            .map_or(0, |(files, _)| files.iter().map(|file| file.1.size).sum())
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        self.resume(wanted, workers, &Saved::default())
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let (files, claim) = self.builtin.claim_input(&self.path, !saved.positions.is_empty())?;
        let mut ledger = Ledger::new(saved)?;
        let mut paths: Vec<&str> =
            files.iter().map(|file| &*file.0).filter(|path| !self.is_marker(path)).collect();
        let mut groups = VecDeque::new();
        for path in &paths {
            let found = self
                .groups_of(path, &mut ledger)
                .map_err(|error| error.within(format!("cannot read {path}")))?;
            groups.extend(found.into_iter().filter(|_| !ledger.has_all));
        }
        if !self.append_only {
            paths.sort_unstable();
            ledger.check_none_is_gone(&paths)?;
        }
        let mut ledger = Some(ledger);
        let (bytes, groups) = (groups.iter().map(|group| group.bytes).sum(), Arc::new(Mutex::new(groups)));
        let reader = |_| -> Box<dyn Reader> {
            let (slots, wanted) = (self.slots.clone(), wanted.to_vec());
            Box::new(ParquetReader {
                slots,
                wanted,
                groups: groups.clone(),
                bytes,
                open: None,
                ledger: ledger.take(),
                _claim: claim.clone(),
            })
        };
        Ok((0..workers).map(reader).collect())
    }
}

struct ParquetReader {
    slots: Vec<Slot>,
    wanted: Vec<Wanted>,
    groups: Arc<Mutex<VecDeque<Group>>>,
    bytes: u64,
    open: Option<(Group, Records)>,
    /// The first worker's.
    ledger: Option<Ledger>,
    _claim: Arc<Claim>,
}

impl ParquetReader {
    fn start(&self, group: &Group) -> parquet::errors::Result<Records> {
        group.open(self.wanted.iter().filter_map(|wanted| match *wanted {
            Wanted::Field(at) => Some(self.slots[at].field.name.as_str()),
            _ => None,
        }))
    }

    fn convert(
        &self,
        group: &Group,
        (records, in_seconds): &(RecordBatch, Option<RecordBatch>),
        rejects: &mut Vec<Reject>,
    ) -> Batch {
        let rows = records.num_rows();
        let mut faults: Vec<Option<String>> = vec![None; rows];
        let column = |wanted: &Wanted| match *wanted {
            Wanted::Field(at) => {
                let slot @ Slot { field, default, .. } = &self.slots[at];
                let mut fault =
                    |row: usize, message| faults[row] = Some(format!("column \"{}\": {message}", field.name));
                if let Some(array) = in_seconds.as_ref().and_then(|all| all.column_by_name(&field.name)) {
                    from_arrow::column(array, slot, &mut fault);
                }
                match records.column_by_name(&field.name) {
                    Some(array) => from_arrow::column(array, slot, fault),
                    None => Column::repeat(&field.ty, &default.clone().unwrap_or_default(), rows),
                }
            }
            Wanted::Origin => {
                let file = Id::of(&[Value::Text(group.path.clone())]);
                Column::ids((group.row..).take(rows).map(|row| file.child(row as u64)).collect())
            }
            Wanted::Position => Column::ints((group.position..).take(rows).collect()),
        };
        let batch = Batch::new(self.wanted.iter().map(column), vec![1; rows]);
        for (row, fault) in (group.row + 1..).zip(&faults) {
            rejects.extend(fault.as_ref().map(|fault| Reject {
                message: format!("{}, row {row}, {fault}", group.path),
                record: String::new(),
            }));
        }
        batch.filter(|row| faults[row].is_none())
    }
}

impl Reader for ParquetReader {
    fn poll(&mut self, _: Millis) -> Result<Ready> {
        // An epoch without rows, so that a checkpoint follows and names the files.
        let lacks_names = self.ledger.as_ref().is_some_and(|ledger| ledger.has_all);
        Ok(if lock(&self.groups).is_empty() && !lacks_names { Ready::Ended } else { Ready::At(0) })
    }

    fn read(&mut self, rejects: &mut Vec<Reject>) -> Result<Option<Batch>> {
        self.ledger.iter_mut().for_each(|ledger| ledger.has_all = false);
        loop {
            let failed = |group: &Group, error: &dyn std::fmt::Display| {
                format!("cannot read {}, row {}: {error}", group.path, group.row + 1)
            };
            let (mut group, mut reader) = match self.open.take() {
                Some(open) => open,
                None => {
                    let Some(group) = lock(&self.groups).pop_front() else { return Ok(None) };
                    let reader = self.start(&group).map_err(|error| failed(&group, &error))?;
                    (group, reader)
                }
            };
            if let Some(records) = reader.next().map_err(|error| failed(&group, &error))? {
                let batch = self.convert(&group, &records, rejects);
                group.row += records.0.num_rows() as i64;
                group.position += records.0.num_rows() as i64;
                self.open = Some((group, reader));
                return Ok(Some(batch));
            }
        }
    }

    fn position(&mut self) -> Value {
        self.ledger.as_ref().map_or(Value::Null, |ledger| ledger.position(lock(&self.groups).is_empty()))
    }

    fn save_kept(&mut self, whole: bool) -> Vec<Value> {
        self.ledger.as_mut().map_or(Vec::new(), |ledger| ledger.save(lock(&self.groups).is_empty(), whole))
    }

    fn backlog(&self) -> Backlog {
        Backlog {
            bytes: lock(&self.groups).iter().map(|group| group.bytes).sum(),
            of_bytes: self.bytes,
            messages: 0,
        }
    }
}
