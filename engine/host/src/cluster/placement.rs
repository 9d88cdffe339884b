//! The connectors of a run in a cluster. All are opened by the first process: its threads share the reading,
//! and the first of them writes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rillway_data::Result;
use rillway_data::connector::{Description, Input, NoShare, Output, Reader, Wanted, Writer};

use crate::adapter::Adapter;
use crate::threads::lock;

pub struct Placement {
    /// In the first process, how many threads it has.
    readers: Option<usize>,
    /// The order of a plan depends on them, so the first process notes them and the others are told.
    sizes: Mutex<VecDeque<u64>>,
}

impl Placement {
    pub fn first(threads: usize) -> Placement {
        Placement { readers: Some(threads), sizes: Mutex::default() }
    }

    pub fn other(sizes: Vec<u64>) -> Placement {
        Placement { readers: None, sizes: Mutex::new(sizes.into()) }
    }

    pub fn sizes(&self) -> Vec<u64> {
        lock(&self.sizes).iter().copied().collect()
    }
}

impl Adapter for Placement {
    fn input(&self, inner: Arc<dyn Input>) -> Arc<dyn Input> {
        let mut sizes = lock(&self.sizes);
        let size = match self.readers {
            Some(_) => *sizes.push_back_mut(inner.size_hint()),
            None => sizes.pop_front().unwrap_or_default(),
        };
        Arc::new(PlacedInput { inner, size, readers: self.readers })
    }

    fn output(&self, inner: Arc<dyn Output>) -> Arc<dyn Output> {
        Arc::new(PlacedOutput { inner, is_here: self.readers.is_some() })
    }
}

struct PlacedInput {
    inner: Arc<dyn Input>,
    size: u64,
    readers: Option<usize>,
}

impl Input for PlacedInput {
    fn describe(&self) -> Description {
        self.inner.describe()
    }

    fn size_hint(&self) -> u64 {
        self.size
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        let mut readers =
            self.readers.map_or(Ok(Vec::new()), |readers| self.inner.open(wanted, readers.min(workers)))?;
        readers.resize_with(workers, || Box::new(NoShare));
        Ok(readers)
    }
}

struct PlacedOutput {
    inner: Arc<dyn Output>,
    is_here: bool,
}

impl Output for PlacedOutput {
    fn label(&self) -> String {
        self.inner.label()
    }

    fn wants_ids(&self) -> bool {
        self.inner.wants_ids()
    }

    fn gathers(&self) -> bool {
        true
    }

    fn open(&self, writers: usize) -> Result<Vec<Box<dyn Writer>>> {
        if self.is_here { self.inner.open(writers) } else { Ok(Vec::new()) }
    }
}
