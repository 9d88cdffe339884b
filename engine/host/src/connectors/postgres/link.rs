//! One connection. The driver is asynchronous, so statements can follow each other without a pause, and a run that
//! has failed need not wait for a server that is frozen or holds a lock.

use std::pin::pin;
use std::time::Instant;

use rillway_data::Result;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::Client;

use super::server::{Failure, Server};
use crate::connectors::outage::{GLANCE, Patience};

/// Dropping it closes the socket, which rolls back an open transaction. Nothing is sent between calls of `run`.
pub struct Link {
    client: Client,
    runtime: Runtime,
    patience: Patience,
}

impl Link {
    pub fn connect(server: &Server, patience: &Patience) -> Result<Link, Failure> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Failure::lasting(error.to_string()))?;
        let client = runtime.block_on(unless_futile(patience, server.connect()))?;
        Ok(Link { client, runtime, patience: patience.clone() })
    }

    pub fn run<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Client) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.runtime.block_on(unless_futile(&self.patience, work(&mut self.client)))
    }
}

async fn unless_futile<T>(
    patience: &Patience,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let (mut work, start) = (pin!(work), Instant::now());
    while !patience.is_futile(start) {
        if let Ok(outcome) = tokio::time::timeout(GLANCE, &mut work).await {
            return outcome;
        }
    }
    Err(Failure::lasting("stopped while waiting for the server".into()))
}
