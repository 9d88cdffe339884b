//! `cargo xtask bench connectors [kafka|postgres]`: Rillway beside Pathway, on servers that run here too.
//!
//! Each engine has one worker. The time that it takes to start, on next to no input, is subtracted.
//! Pathway runs if `PATHWAY_PYTHON` names a Python that has it.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../../engine/host/tests/connectors/support/mod.rs"]
mod support;

use std::collections::HashMap;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rdkafka::Message;
use rdkafka::consumer::BaseConsumer;
use rdkafka::producer::BaseRecord;
use support::broker::Broker;
use support::database::Database;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/bench/connectors");
const MESSAGES: usize = 3_000_000;
const WORDS: usize = 5000;
/// The mock broker keeps 5 MB of each.
const PARTITIONS: i32 = 16;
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
            let rate = MESSAGES as f64
                / (count_backlog(engine, MESSAGES) - count_backlog(engine, 100)).as_secs_f64();
            println!("kafka     {name}  {rate:>9.0} messages/s of backlog");
            if let Engine::Rillway = engine {
                [0.5, 0.25, 0.1, 0.01].into_iter().for_each(|share| latency(engine, share * rate));
            }
        }
    }
    if named.is_empty() || named.contains(&"postgres".into()) {
        let database = Database::start();
        for (name, engine) in &engines {
            let time =
                keep_current(engine, &database, EPOCHS, EPOCH_ROWS) - keep_current(engine, &database, 1, 1);
            println!(
                "postgres  {name}  {:>9.0} updates/s",
                (EPOCHS * EPOCH_ROWS) as f64 / time.as_secs_f64()
            );
        }
    }
}

fn broker() -> Broker {
    Broker::start(&[("words", PARTITIONS), ("counts", 4)])
}

fn word(number: usize) -> String {
    format!(r#"{{"word":"w{number:06}"}}"#)
}

/// Calls `see` with each word's new count, until it says that it has seen enough.
fn follow(consumer: &BaseConsumer, mut see: impl FnMut(usize, usize) -> bool) {
    let start = Instant::now();
    loop {
        assert!(start.elapsed() < Duration::from_secs(300), "the counts never became right");
        let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) else { continue };
        let text = str::from_utf8(message.payload().unwrap()).unwrap();
        let after =
            |label| text.split_once(label).unwrap().1.split(['"', ',', '}']).next().unwrap().parse().unwrap();
        if !text.contains("-1") && see(after(":\"w"), after("\"count\":")) {
            return;
        }
    }
}

/// The time until the counts of a backlog are all in their topic.
fn count_backlog(engine: &Engine, messages: usize) -> Duration {
    let (broker, mut random) = (broker(), fastrand::Rng::with_seed(1));
    let mut expected: HashMap<usize, usize> = HashMap::new();
    for at in 0..messages {
        let number = random.usize(..WORDS);
        *expected.entry(number).or_default() += 1;
        broker
            .queue(BaseRecord::to("words").partition(at as i32 / 1000 % PARTITIONS).payload(&*word(number)));
    }
    broker.flush();
    let (consumer, start) = (broker.consumer("counts").0, Instant::now());
    let _running = engine.start(&["kafka", &broker.cluster.bootstrap_servers()]);
    follow(&consumer, |number, count| {
        if expected.get(&number) == Some(&count) {
            expected.remove(&number);
        }
        expected.is_empty()
    });
    start.elapsed()
}

/// Among the words goes a new one every few milliseconds. Its latency runs from when it was due to be sent.
fn latency(engine: &Engine, rate: f64) {
    const PROBES: usize = 1000;
    const STEP: Duration = Duration::from_millis(4);
    let (broker, mut random) = (broker(), fastrand::Rng::with_seed(2));
    let (consumer, words) = (broker.consumer("counts").0, (0..WORDS + PROBES).map(word).collect::<Vec<_>>());
    let _running = engine.start(&["kafka", &broker.cluster.bootstrap_servers()]);
    broker.send("words", None, Some(&words[0]));
    follow(&consumer, |_, _| true);
    let (start, mut delays) = (Instant::now(), Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| {
            follow(&consumer, |number, _| {
                delays.extend(number.checked_sub(WORDS).map(|probe| start.elapsed() - STEP * probe as u32));
                delays.len() == PROBES
            });
        });
        for probe in 0..PROBES {
            thread::sleep((STEP * probe as u32).saturating_sub(start.elapsed()));
            let others = (0..(rate * STEP.as_secs_f64()) as usize).map(|_| random.usize(..WORDS));
            for number in [WORDS + probe].into_iter().chain(others) {
                broker.queue(
                    BaseRecord::to("words").partition(probe as i32 % PARTITIONS).payload(&*words[number]),
                );
            }
        }
    });
    delays.sort();
    println!(
        "  at {rate:>7.0} messages/s: median {:.1?}, 95th percentile {:.1?}",
        delays[PROBES / 2],
        delays[PROBES * 95 / 100]
    );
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
