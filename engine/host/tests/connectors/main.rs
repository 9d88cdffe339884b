//! The command's own connectors, against servers that the tests start on loopback.

mod debezium;
mod http;
mod kafka;
mod parquet;
mod postgres;
mod secured;
mod shipments;
mod stopping;
mod support;
