//! Word count from one topic to another: how fast a backlog goes, and how long a word takes at a steady rate.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;

use crate::wire::{self, Connection};
use crate::{Engine, Running};

const MESSAGES: usize = 5_000_000;
const BATCH: usize = 1000;
const WORDS: usize = 5000;
const BROKERS: i32 = 2;
/// The mock broker keeps 5 MB of each.
const PARTITIONS: [(&str, i32); 2] = [("words", 16), ("counts", 4)];
/// A steady load is one batch in each step, and each batch has one new word.
const STEP: Duration = Duration::from_millis(1);
const STEPS: usize = 4000;

/// Messages a second, from when a backlog is sent all at once until its last count is read back.
pub fn peak_rate(engine: &Engine) -> f64 {
    let (cluster, _running, mut load) = warmed_up(engine);
    let batches: Vec<_> = (0..MESSAGES / BATCH).map(|_| load.batch(None, BATCH)).collect();
    let start = Instant::now();
    produce(&cluster.addresses, &batches, |_| ());
    check(&cluster.addresses, &load.counts, |_| ());
    MESSAGES as f64 / start.elapsed().as_secs_f64()
}

/// From when each new word was due to be sent until its count is read back, in ascending order.
pub fn latencies(engine: &Engine, rate: f64) -> Vec<Duration> {
    let (cluster, _running, mut load) = warmed_up(engine);
    let others = (rate * STEP.as_secs_f64()) as usize;
    let batches: Vec<_> = (0..STEPS).map(|step| load.batch(Some(WORDS + step), others)).collect();
    let (start, addresses, mut delays) = (Instant::now() + 20 * STEP, &cluster.addresses, Vec::new());
    let due = |step: usize| start + STEP * step as u32;
    let wait = |step| thread::sleep(due(step).saturating_duration_since(Instant::now()));
    thread::scope(|scope| {
        scope.spawn(|| produce(addresses, &batches, wait));
        check(addresses, &load.counts, |word| {
            delays.extend(word.checked_sub(WORDS).map(|step| due(step).elapsed()))
        });
    });
    delays.sort();
    delays
}

/// The engine has started, connected, and counted one word.
fn warmed_up(engine: &Engine) -> (Cluster, Running, Load) {
    let (cluster, mut load) = (Cluster::start(), Load::new());
    let running = engine.start(&["kafka", &cluster.mock.bootstrap_servers()]);
    produce(&cluster.addresses, &[load.batch(None, 1)], |_| ());
    check(&cluster.addresses, &load.counts, |_| ());
    (cluster, running, load)
}

/// Partition `p` is led by the broker at `addresses[p % BROKERS]`.
struct Cluster {
    mock: MockCluster<'static, DefaultProducerContext>,
    addresses: Vec<String>,
}

impl Cluster {
    fn start() -> Cluster {
        let mock = MockCluster::new(BROKERS).unwrap();
        for (topic, partitions) in PARTITIONS {
            mock.create_topic(topic, partitions, 1).unwrap();
            (0..partitions).for_each(|at| mock.partition_leader(topic, at, Some(1 + at % BROKERS)).unwrap());
        }
        Cluster { addresses: mock.bootstrap_servers().split(',').map(Into::into).collect(), mock }
    }
}

/// Makes batches of random words, and counts them.
struct Load {
    random: fastrand::Rng,
    messages: Vec<String>,
    counts: Vec<usize>,
    timestamp: i64,
}

impl Load {
    fn new() -> Load {
        Load {
            random: fastrand::Rng::with_seed(1),
            messages: (0..WORDS + STEPS).map(|word| format!(r#"{{"word":"w{word:06}"}}"#)).collect(),
            counts: vec![0; WORDS + STEPS],
            timestamp: SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64,
        }
    }

    fn batch(&mut self, first: Option<usize>, others: usize) -> Vec<u8> {
        self.timestamp += STEP.as_millis() as i64;
        let words = first.into_iter().chain((0..others).map(|_| self.random.usize(..WORDS)));
        wire::batch(
            words.inspect(|&word| self.counts[word] += 1).map(|word| &*self.messages[word]),
            self.timestamp,
        )
    }
}

/// Sends the batches to the partitions in turn, each once `wait` returns.
fn produce(addresses: &[String], batches: &[Vec<u8>], wait: impl Fn(usize)) {
    let (topic, partitions) = PARTITIONS[0];
    let mut brokers: Vec<_> = addresses.iter().map(|address| Connection::new(address, topic)).collect();
    for (at, batch) in batches.iter().enumerate() {
        wait(at);
        brokers[at % addresses.len()].produce(at as i32 % partitions, batch);
    }
    (0..batches.len()).for_each(|at| brokers[at % addresses.len()].confirm());
}

fn number_after<const N: usize>(message: &[u8], label: &[u8; N]) -> usize {
    let start = message.array_windows().position(|bytes| bytes == label).unwrap() + N;
    let digits = message[start..].iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |number, digit| 10 * number + usize::from(digit - b'0'))
}

/// Reads the output from its start, until each word has had its final count. Calls `see` at each that does.
fn check(addresses: &[String], counts: &[usize], mut see: impl FnMut(usize) + Send) {
    let ((topic, partitions), start) = (PARTITIONS[1], Instant::now());
    let state = Mutex::new((counts.iter().filter(|count| **count > 0).count(), &mut see));
    let read = |message: &[u8]| {
        if memchr::memrchr(b'-', message).is_none() {
            let word = number_after(message, b":\"w");
            if number_after(message, b"count\":") == counts[word] {
                let (unfinished, see) = &mut *state.lock().unwrap();
                *unfinished -= 1;
                see(word);
            }
        }
    };
    thread::scope(|scope| {
        for (first, address) in (0..).zip(addresses) {
            let mut offsets: Vec<_> =
                (first..partitions).step_by(addresses.len()).map(|at| (at, 0)).collect();
            let (mut broker, state) = (Connection::new(address, topic), &state);
            scope.spawn(move || {
                while state.lock().unwrap().0 > 0 {
                    assert!(start.elapsed() < Duration::from_secs(120), "the counts never became right");
                    broker.fetch(&mut offsets, read);
                }
            });
        }
    });
}
