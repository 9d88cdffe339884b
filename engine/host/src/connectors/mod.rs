//! The connectors of the native host.

mod files;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(any(feature = "kafka", feature = "postgres"))]
mod live_keys;
#[cfg(any(feature = "kafka", feature = "postgres"))]
mod outage;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "kafka", feature = "parquet", feature = "postgres"))]
mod sound_rows;
#[cfg(any(feature = "kafka", feature = "postgres"))]
mod spool;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rillway_data::connector::{Connectors, Declared, Input, Output};
use rillway_data::{Field, Options, Result, Value, bail};
use rillway_io::Builtin;

/// Tells the workers that an input has data.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Serves one run.
pub struct Native {
    builtin: Builtin,
    #[cfg_attr(not(any(feature = "http", feature = "kafka")), expect(dead_code))]
    wake: Wake,
    #[cfg_attr(not(any(feature = "kafka", feature = "postgres")), expect(dead_code))]
    abandoned: Arc<AtomicBool>,
}

impl Native {
    pub fn new(wake: Wake) -> Native {
        Native { builtin: Builtin::new(Some(Arc::new(files::Disk))), wake, abandoned: Arc::default() }
    }

    /// Once the flag is set, its connectors stop waiting for their servers.
    pub fn until(self, abandoned: Arc<AtomicBool>) -> Native {
        Native { abandoned, ..self }
    }

    /// Once the inputs are open: refuses a folder for persistence whose files one of them would read.
    pub fn check_unread(&self, folder: &str) -> Result<()> {
        match self.builtin.reader_of(&format!("{folder}/checkpoints/part")) {
            Some(input) => {
                bail!("persistence: this pipeline reads {folder} as part of {input}; choose another path")
            }
            None => Ok(()),
        }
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
        match kind {
            #[cfg(feature = "http")]
            "http" => Ok(Arc::new(http::HttpInput::new(options, declared, self.wake.clone())?)),
            #[cfg(feature = "kafka")]
            "kafka" | "debezium" => {
                Ok(Arc::new(kafka::KafkaInput::new(kind, target, options, declared, self)?))
            }
            #[cfg(feature = "parquet")]
            "parquet" => {
                Ok(Arc::new(parquet::ParquetInput::new(target, options, declared, self.builtin.clone())?))
            }
            _ => self.builtin.input(kind, target, options, declared),
        }
    }

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>> {
        match kind {
            #[cfg(feature = "kafka")]
            "kafka" => Ok(Arc::new(kafka::KafkaOutput::new(target, options, fields, self)?)),
            #[cfg(feature = "parquet")]
            "parquet" => {
                Ok(Arc::new(parquet::ParquetOutput::new(target, options, fields, self.builtin.clone())?))
            }
            #[cfg(feature = "postgres")]
            "postgres" => Ok(Arc::new(postgres::PostgresOutput::new(target, options, fields, self)?)),
            _ => self.builtin.output(kind, target, options, fields),
        }
    }
}
