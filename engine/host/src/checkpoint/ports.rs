//! The connectors of a run with persistence: their names, what the last checkpoint has for them, and, once
//! they are open, the handles through which the next one asks them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use rillway_core::Piece;
use rillway_data::connector::{Output, Saved};

use super::inputs::OpenInput;
use super::manifest::Manifest;
use super::outputs::{OpenOutput, SavedOutput};
use super::parts::Entry;
use crate::threads::lock;

#[derive(Clone, Default)]
pub struct Ports(Arc<Mutex<Register>>);

#[derive(Default)]
pub struct Register {
    /// How many connectors have had each label.
    labels: BTreeMap<String, usize>,
    pub identity: String,
    pub saved_inputs: BTreeMap<String, Saved>,
    pub saved_outputs: BTreeMap<String, SavedOutput>,
    pub inputs: Vec<OpenInput>,
    pub outputs: Vec<(OpenOutput, Arc<dyn Output>)>,
}

impl Ports {
    pub fn lock(&self) -> MutexGuard<'_, Register> {
        lock(&self.0)
    }

    pub fn name(&self, label: String) -> String {
        let mut register = self.lock();
        format!(
            "{label} #{}",
            register.labels.entry(label.clone()).and_modify(|count| *count += 1).or_default()
        )
    }

    /// Takes the connectors' entries out of a chain, and leaves the operators'.
    pub fn restore(&self, manifest: &Manifest, chain: Vec<Vec<Entry>>) -> Vec<Vec<Piece>> {
        let Register { identity, saved_inputs, saved_outputs, .. } = &mut *self.lock();
        identity.clone_from(&manifest.identity);
        for (name, positions) in &manifest.positions.inputs {
            saved_inputs.entry(name.clone()).or_default().positions.clone_from(positions);
        }
        for (name, position) in &manifest.positions.outputs {
            saved_outputs.entry(name.clone()).or_default().position = position.clone();
        }
        let sort = |entries: Vec<Entry>| {
            saved_outputs.values_mut().for_each(|output| output.last_changes.clear());
            let mut pieces = Vec::new();
            for entry in entries {
                match entry {
                    Entry::State(piece) => pieces.push(piece),
                    Entry::Kept(name, kept) => saved_inputs.entry(name).or_default().kept.push(kept),
                    Entry::Changes(name, time, batch) => {
                        let output = saved_outputs.entry(name).or_default();
                        output.all_changes.push((time, batch.clone()));
                        output.last_changes.push((time, batch));
                    }
                }
            }
            pieces
        };
        chain.into_iter().map(sort).collect()
    }
}
