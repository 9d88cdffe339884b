//! Makes the plan's connectors resume instead of open, and enters them among the ports.

use std::sync::Arc;

use rillway_data::Result;
use rillway_data::connector::{Description, Input, Output, Reader, Recovery, Resumption, Wanted, Writer};

use super::inputs::OpenInput;
use super::outputs::OpenOutput;
use super::ports::Ports;
use crate::adapter::Adapter;

struct Resumed<T: ?Sized> {
    inner: Arc<T>,
    name: String,
    ports: Ports,
}

impl Adapter for Ports {
    fn input(&self, inner: Arc<dyn Input>) -> Arc<dyn Input> {
        Arc::new(Resumed { name: self.name(inner.describe().label), inner, ports: self.clone() })
    }

    fn output(&self, inner: Arc<dyn Output>) -> Arc<dyn Output> {
        Arc::new(Resumed { name: self.name(inner.label()), inner, ports: self.clone() })
    }
}

impl Input for Resumed<dyn Input> {
    fn describe(&self) -> Description {
        self.inner.describe()
    }

    fn size_hint(&self) -> u64 {
        self.inner.size_hint()
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        let mut ports = self.ports.lock();
        let saved = ports.saved_inputs.remove(&self.name).unwrap_or_default();
        let open = OpenInput::new(self.name.clone(), self.inner.resume(wanted, workers, &saved)?);
        let readers = open.lend();
        ports.inputs.push(open);
        Ok(readers)
    }
}

impl Output for Resumed<dyn Output> {
    fn label(&self) -> String {
        self.inner.label()
    }

    fn wants_ids(&self) -> bool {
        self.inner.wants_ids()
    }

    fn gathers(&self) -> bool {
        self.inner.recovery() != Recovery::Rewinds || self.inner.gathers()
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        let mut ports = self.ports.lock();
        let saved = ports.saved_outputs.remove(&self.name).unwrap_or_default();
        let name = format!("{}-{:016x}", ports.identity, xxhash_rust::xxh3::xxh3_64(self.name.as_bytes()));
        let last_due = saved.last_changes.last().map(|(time, _)| *time);
        let from = Resumption { name, position: saved.position.clone(), last_due };
        let mut writers = self.inner.resume(writers, &from)?;
        let open = OpenOutput::new(self.name.clone(), self.inner.recovery(), writers.remove(0), saved)?;
        writers.insert(0, Box::new(open.clone()));
        ports.outputs.push((open, self.inner.clone()));
        Ok(writers)
    }
}
