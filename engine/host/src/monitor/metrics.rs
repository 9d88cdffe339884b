//! `--metrics`: the figures of the open runs, in Prometheus's text format.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, Weak};

use hyper::StatusCode;
use rillway_data::Result;
use rillway_io::lock;

use super::{Figures, Gauge};
use crate::connectors::http::server::{Route, respond};

/// How many runs have started, and the numbers of those that may be open.
type Runs = (usize, Vec<(usize, Weak<[Gauge]>)>);

static RUNS: Mutex<Runs> = Mutex::new((0, Vec::new()));

pub(super) fn add_run(gauges: &Arc<[Gauge]>) {
    let (started, open) = &mut *lock(&RUNS);
    *started += 1;
    open.retain(|run| run.1.strong_count() > 0);
    open.push((*started, Arc::downgrade(gauges)));
}

/// A bare port is on loopback.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let address = text.parse().or_else(|_| text.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()));
    address.map_err(|_: std::num::ParseIntError| "expected a port, or an address such as 0.0.0.0:9100".into())
}

pub fn serve(address: SocketAddr) -> Result<Route> {
    let route =
        Route::open(address, "/metrics", Arc::new(|_| Box::pin(async { respond(StatusCode::OK, page()) })))?;
    super::log(&format!("metrics are at {}", route.url()));
    Ok(route)
}

fn page() -> String {
    type Samples = fn(&Figures) -> Vec<(Option<&String>, i64)>;
    let families: [(&str, &str, Samples); 7] = [
        ("rows_read_total", "Changes that inputs gave", |run| {
            run.read.iter().map(|(name, rows)| (Some(name), *rows)).collect()
        }),
        ("rows_written_total", "Changes that outputs got", |run| {
            run.written.iter().map(|(name, rows)| (Some(name), *rows)).collect()
        }),
        ("late_rows_total", "Rows dropped as late", |run| vec![(None, run.late_rows)]),
        ("errors_total", "Records and rows that failed", |run| vec![(None, run.errors)]),
        ("state_rows", "Rows that operators keep", |run| vec![(None, run.state_rows)]),
        ("lag_messages", "Messages and requests that wait to be read", |run| vec![(None, run.lag_messages)]),
        ("lag_bytes", "Bytes of files that wait to be read", |run| vec![(None, run.lag_bytes)]),
    ];
    let runs: Vec<_> = lock(&RUNS)
        .1
        .iter()
        .filter_map(|(number, run)| Some((*number, Figures::of(&run.upgrade()?))))
        .collect();
    let mut lines = Vec::new();
    for (name, help, samples) in families {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        lines.push(format!("# HELP rillway_{name} {help}.\n# TYPE rillway_{name} {kind}"));
        for (number, figures) in &runs {
            for (connector, value) in samples(figures) {
                let escaped = connector
                    .map(|name| name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
                let connector = escaped.map(|name| format!(",connector=\"{name}\"")).unwrap_or_default();
                lines.push(format!("rillway_{name}{{run=\"{number}\"{connector}}} {value}"));
            }
        }
    }
    lines.join("\n")
}
