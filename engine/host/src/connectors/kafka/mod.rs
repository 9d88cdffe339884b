//! Kafka topics as inputs and outputs, on librdkafka, and Debezium's change events in them.

mod bulk;
mod client;
mod debezium;
mod decode;
mod encodings;
mod input;
mod keeper;
mod messages;
mod outbox;
mod output;
mod partitions;
mod replica;

use rillway_data::{Options, Result, bail};

pub use input::KafkaInput;
pub use output::KafkaOutput;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Plaintext,
    Raw,
}

impl Format {
    fn new(options: &Options) -> Result<Format> {
        let formats = [("json", Format::Json), ("plaintext", Format::Plaintext), ("raw", Format::Raw)];
        Ok(options.choice("format", &formats)?.unwrap_or(Format::Json))
    }
}

fn check_topic(name: &str) -> Result<()> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
        bail!("{name:?} is no topic; a name has letters, digits, \".\", \"_\" and \"-\"");
    }
    Ok(())
}
