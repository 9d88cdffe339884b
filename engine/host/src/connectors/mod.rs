//! The connectors of the native host.

mod files;

use std::sync::Arc;

use rillway_data::connector::{Connectors, Declared, Input, Output};
use rillway_data::{Field, Options, Result, Value};
use rillway_io::Builtin;

/// Tells the workers that an input has data.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Serves one run.
pub struct Native {
    builtin: Builtin,
}

impl Native {
    pub fn new(_wake: Wake) -> Native {
        Native { builtin: Builtin::new(Some(Arc::new(files::Disk))) }
    }
}

impl Connectors for Native {
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>> {
        self.builtin.input(kind, target, options, declared)
    }

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>> {
        self.builtin.output(kind, target, options, fields)
    }
}
