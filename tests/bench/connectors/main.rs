//! `cargo xtask bench connectors [kafka|postgres]`: Rillway beside Pathway, on servers that run here too.
//!
//! Each engine has one worker. The time that it takes to start does not count. A rate is the median of three
//! runs. Pathway runs if `PATHWAY_PYTHON` names a Python that has it.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../../engine/host/tests/connectors/support/database.rs"]
mod database;
mod kafka;
mod wire;

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use database::Database;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/bench/connectors");
const EPOCHS: usize = 50;
const EPOCH_ROWS: usize = 10_000;
const KEYS: usize = 200_000;

enum Engine {
    Rillway,
    Pathway(String),
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Engine {
    fn start(&self, arguments: &[&str]) -> Running {
        let (program, before) = match self {
            Engine::Rillway => (env!("CARGO_BIN_EXE_rillway"), "run pipelines.js --threads 1 --"),
            Engine::Pathway(python) => (&**python, "pipelines.py"),
        };
        let mut command = Command::new(program);
        command.args(before.split(' ')).args(arguments).current_dir(HERE).stderr(Stdio::null());
        Running(command.spawn().unwrap())
    }
}

fn main() {
    let named: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let pathway = env::var("PATHWAY_PYTHON").ok().map(|python| ("pathway", Engine::Pathway(python)));
    let engines: Vec<_> = [("rillway", Engine::Rillway)].into_iter().chain(pathway).collect();
    if named.is_empty() || named.contains(&"kafka".into()) {
        for (name, engine) in &engines {
            let peak = median(|| kafka::peak_rate(engine));
            println!("kafka     {name}  {peak:>9.0} messages/s of backlog");
            if let Engine::Rillway = engine {
                for rate in [0.5, 0.25, 0.1, 0.01].map(|share| share * peak) {
                    let delays = kafka::latencies(engine, rate);
                    let [median, p95, p99] = [50, 95, 99].map(|percent| delays[delays.len() * percent / 100]);
                    println!(
                        "  at {rate:>7.0} messages/s: median {median:.1?}, 95% {p95:.1?}, 99% {p99:.1?}"
                    );
                }
            }
        }
    }
    if named.is_empty() || named.contains(&"postgres".into()) {
        let database = Database::start();
        for (name, engine) in &engines {
            let time = |epochs, rows| keep_current(engine, &database, epochs, rows).as_secs_f64();
            let rate = median(|| (EPOCHS * EPOCH_ROWS) as f64 / (time(EPOCHS, EPOCH_ROWS) - time(1, 1)));
            println!("postgres  {name}  {rate:>9.0} updates/s");
        }
    }
}

fn median(measure: impl Fn() -> f64) -> f64 {
    let mut figures = [(); 3].map(|()| measure());
    figures.sort_by(f64::total_cmp);
    figures[1]
}

/// The time to write totals by key, epoch after epoch.
fn keep_current(engine: &Engine, database: &Database, epochs: usize, rows: usize) -> Duration {
    let (folder, mut random) = (tempfile::TempDir::new().unwrap(), fastrand::Rng::with_seed(3));
    let mut text = String::from("epoch,key,amount\n");
    for epoch in 0..epochs {
        text.extend((0..rows).map(|_| format!("{epoch},{},1\n", random.usize(..KEYS))));
        text += if let Engine::Pathway(_) = engine { "*COMMIT*\n" } else { "" };
    }
    let file = folder.path().join("sales.csv");
    fs::write(&file, text).unwrap();
    database.query("DROP TABLE IF EXISTS totals; CREATE TABLE totals (key bigint PRIMARY KEY, total bigint)");
    let (url, start) = (database.url() + "?sslmode=disable", Instant::now());
    assert!(engine.start(&["postgres", &url, file.to_str().unwrap()]).0.wait().unwrap().success());
    let time = start.elapsed();
    assert_eq!(database.query("SELECT sum(total) FROM totals"), (epochs * rows).to_string());
    time
}
