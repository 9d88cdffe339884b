//! Lets checkpoints and the cluster stand between a plan and its connectors.

use std::sync::Arc;

use rillway_data::connector::{Connectors, Declared, Input, Output};
use rillway_data::{Field, Options, Result, Value};

pub trait Adapter {
    fn input(&self, input: Arc<dyn Input>) -> Arc<dyn Input>;
    fn output(&self, output: Arc<dyn Output>) -> Arc<dyn Output>;
}

pub struct Adapted<'a> {
    pub connectors: &'a dyn Connectors,
    /// The first is next to the connector, and the last next to the plan.
    pub adapters: Vec<&'a dyn Adapter>,
}

impl Connectors for Adapted<'_> {
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>> {
        let input = self.connectors.input(kind, target, options, declared)?;
        Ok(self.adapters.iter().fold(input, |input, adapter| adapter.input(input)))
    }

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>> {
        let output = self.connectors.output(kind, target, options, fields)?;
        Ok(self.adapters.iter().fold(output, |output, adapter| adapter.output(output)))
    }
}
