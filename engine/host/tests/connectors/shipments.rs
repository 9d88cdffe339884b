//! The example that joins Kafka to Debezium and writes to PostgreSQL.

use std::path::Path;

use tempfile::TempDir;

use crate::support::broker::Broker;
use crate::support::database::Database;
use crate::support::{Pipeline, eventually};

#[test]
fn dwell_times_follow_the_scans_and_the_routes() {
    let (broker, database) = (Broker::start(&[("scans", 2), ("depot.public.routes", 1)]), Database::start());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shipments/dwell_times.js");
    let _run = Pipeline::launch(
        TempDir::new().unwrap(),
        &script,
        &["--", &broker.cluster.bootstrap_servers(), &database.url()],
    );
    let route = |op, minutes| {
        let event = format!(
            r#"{{"op":"{op}","after":{{"id":7,"carrier":"Northline","max_dwell_minutes":{minutes}}}}}"#
        );
        broker.send("depot.public.routes", Some(r#"{"id":7}"#), Some(&event));
    };
    let scan = |time| {
        let scan = format!(r#"{{"shipment":"S1","route":7,"hub":"Leeds","at":"2025-03-04T{time}:00Z"}}"#);
        broker.send("scans", None, Some(&scan));
    };
    let dwell = || database.query("SELECT shipment, hub, carrier, dwell, overdue FROM dwell_times");
    route("r", 120);
    scan("09:00");
    scan("10:30");
    eventually(dwell, "S1|Leeds|Northline|01:30:00|f");
    route("u", 60);
    eventually(dwell, "S1|Leeds|Northline|01:30:00|t");
}
