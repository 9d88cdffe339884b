//! The connectors between a live engine and the runner of one of its queries.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use rillway_data::connector::{
    Changes, Connectors, Declared, Description, Input, Millis, Output, Reader, Ready, Reject, Time, Wanted,
    Writer,
};
use rillway_data::{Batch, Column, Field, Id, Options, Result, Value, bail};
use rillway_io::Fileless;

use super::input::LiveInput;
use crate::clock::Clock;
use crate::feed::describe;
use crate::message::number;

/// What waits on either side of a runner.
#[derive(Default)]
pub struct Trays {
    /// For each reader, its input's number and the changes that it has yet to read.
    pub inputs: Vec<(usize, VecDeque<Batch>)>,
    pub fields: Vec<Field>,
    /// Whether the output's last column is the id.
    pub has_ids: bool,
    pub output: Vec<Batch>,
}

#[derive(Clone, Default)]
pub struct SharedTrays(Arc<Mutex<Trays>>);

impl SharedTrays {
    pub fn lock(&self) -> MutexGuard<'_, Trays> {
        rillway_io::lock(&self.0)
    }
}

pub struct Ports<'a> {
    pub inputs: &'a BTreeMap<usize, Box<LiveInput>>,
    pub trays: SharedTrays,
}

impl Connectors for Ports<'_> {
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>> {
        match kind {
            "live" => {
                let number = number(target)?;
                let Some(input) = self.inputs.get(&number) else {
                    bail!("this input belongs to another live engine")
                };
                let source = Id::of(&[kind.into(), Value::Int(input.ordinal as i64)]);
                let bound = Bound { trays: self.trays.clone(), number, key: input.key.clone(), source };
                Ok(Arc::new(Port { bound: Some(bound), ..Port::unbound(declared)? }))
            }
            "clock" => Ok(Arc::new(Clock::new(options)?)),
            "markdown" | "rows" => Fileless.input(kind, target, options, declared),
            _ => bail!("a live engine reads only its own inputs, inline tables and rw.utcNow"),
        }
    }

    fn output(&self, kind: &str, _: &Value, _: &Options, fields: &[Field]) -> Result<Arc<dyn Output>> {
        let mut trays = self.trays.lock();
        (trays.fields, trays.has_ids) = (fields.to_vec(), kind == "collect");
        Ok(Arc::new(self.trays.clone()))
    }
}

/// A live input, as a plan sees it: without a key, and able to take back any row.
pub struct Port {
    description: Description,
    bound: Option<Bound>,
}

#[derive(Clone)]
struct Bound {
    trays: SharedTrays,
    number: usize,
    key: Vec<usize>,
    source: Id,
}

impl Port {
    /// One that can be checked, and not run.
    pub fn unbound(declared: Declared) -> Result<Port> {
        let has_empty_key = declared.primary_key.as_ref().is_some_and(Vec::is_empty);
        let description = describe("live input", declared, Changes::Retracts)?;
        if description.fields.is_empty() || has_empty_key {
            bail!("the schema and the primaryKey of a live input must each name a column");
        }
        Ok(Port { description: Description { key: None, ..description }, bound: None })
    }
}

impl Input for Port {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn size_hint(&self) -> u64 {
        0
    }

    fn open(&self, wanted: &[Wanted], _: usize) -> Result<Vec<Box<dyn Reader>>> {
        let Some(bound) = self.bound.clone() else {
            bail!("a table over a live input is read with live.view or live.subscribe");
        };
        let mut trays = bound.trays.lock();
        let tray = trays.inputs.len();
        trays.inputs.push((bound.number, VecDeque::new()));
        drop(trays);
        Ok(vec![Box::new(PortReader { bound, tray, wanted: wanted.to_vec() })])
    }
}

struct PortReader {
    bound: Bound,
    tray: usize,
    wanted: Vec<Wanted>,
}

impl Reader for PortReader {
    fn poll(&mut self, _: Millis) -> Result<Ready> {
        Ok(if self.bound.trays.lock().inputs[self.tray].1.is_empty() {
            Ready::Idle(None)
        } else {
            Ready::Now
        })
    }

    fn read(&mut self, _: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let Bound { trays, key, source, .. } = &self.bound;
        let Some(batch) = trays.lock().inputs[self.tray].1.pop_front() else { return Ok(None) };
        let numbers = batch.columns.last().filter(|_| key.is_empty());
        let column = |wanted: &Wanted| match (wanted, numbers) {
            (Wanted::Field(field), _) => batch.columns[*field].clone(),
            (Wanted::Position, Some(numbers)) => numbers.clone(),
            (Wanted::Position, None) => Column::ints(vec![0; batch.len()]).into(),
            (Wanted::Origin, Some(numbers)) => {
                Column::ids(numbers.as_ints().iter().map(|&number| source.child(number as u64)).collect())
                    .into()
            }
            (Wanted::Origin, None) => {
                let keys: Vec<&Column> = key.iter().map(|&at| &*batch.columns[at]).collect();
                Column::ids(Id::of_rows(&keys, batch.len())).into()
            }
        };
        Ok(Some(batch.with_columns(self.wanted.iter().map(column).collect())))
    }
}

impl Output for SharedTrays {
    fn label(&self) -> String {
        "live".into()
    }

    fn wants_ids(&self) -> bool {
        self.lock().has_ids
    }

    fn nets_across_ids(&self) -> bool {
        !self.wants_ids()
    }

    fn gathers(&self) -> bool {
        true
    }

    fn open(&self, _: usize) -> Result<Vec<Box<dyn Writer>>> {
        Ok(vec![Box::new(self.clone())])
    }
}

/// The query takes the output when its runner reports the epoch.
impl Writer for SharedTrays {
    fn write(&mut self, batch: &Batch, _: Time) -> Result<()> {
        self.lock().output.push(batch.clone());
        Ok(())
    }

    fn commit(&mut self, _: Time) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
