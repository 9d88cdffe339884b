//! Shows how the runs are doing: one live line on a terminal, a line now and then in a log, and `--metrics`.

mod figures;
#[cfg(feature = "http")]
pub mod metrics;

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use figures::Figures;
use rillway_core::Step;
use rillway_data::Value;
use rillway_io::lock;
use rillway_session::Worker;

const TICK: Duration = Duration::from_millis(250);
const FIRST_LOG: Duration = Duration::from_secs(10);
const LOG_EVERY: Duration = Duration::from_secs(60);

/// Whether the live line is on the screen.
static IS_SHOWN: Mutex<bool> = Mutex::new(false);

/// Takes the live line away while something else is printed.
pub fn aside<T>(print: impl FnOnce() -> T) -> T {
    let mut is_shown = lock(&IS_SHOWN);
    if std::mem::take(&mut *is_shown) {
        let _ = io::stderr().write_all(b"\r\x1b[K");
    }
    print()
}

/// A closed standard error is no reason to fail.
pub fn log(line: &str) {
    let _ = aside(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Where a worker leaves its figures when they are asked for.
#[repr(align(128))]
pub struct Gauge {
    is_stale: AtomicBool,
    is_wanted: AtomicBool,
    inspected: Mutex<Value>,
}

impl Gauge {
    pub fn new() -> Gauge {
        Gauge { is_stale: true.into(), is_wanted: false.into(), inspected: Mutex::default() }
    }

    pub fn after_step(&self, worker: &mut Worker, step: Step) {
        if self.is_wanted.load(Relaxed) {
            self.is_wanted.store(false, Relaxed);
            self.is_stale.store(false, Relaxed);
            *lock(&self.inspected) = worker.runner().inspect();
        } else if matches!(step, Step::Working | Step::Epoch(_)) {
            self.is_stale.store(true, Relaxed);
        }
    }
}

/// Watches one run, until it is dropped.
pub struct Monitor {
    stop: Option<mpsc::Sender<()>>,
    /// Set under the screen's lock, so that the live line cannot come back.
    has_ended: Arc<AtomicBool>,
}

impl Monitor {
    pub fn start(gauges: Arc<[Gauge]>, wake: impl Fn() + Send + 'static) -> Monitor {
        #[cfg(feature = "http")]
        metrics::add_run(&gauges);
        let ((stop, stopped), has_ended) = (mpsc::channel(), Arc::default());
        let monitor = Monitor { stop: Some(stop), has_ended: Arc::clone(&has_ended) };
        // Without the thread, the run only goes unwatched.
        let _ = std::thread::Builder::new()
            .name("monitor".into())
            .spawn(move || watch(&gauges, &stopped, &has_ended, wake));
        monitor
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.stop.take();
        aside(|| self.has_ended.store(true, Relaxed));
    }
}

fn watch(gauges: &[Gauge], stopped: &mpsc::Receiver<()>, has_ended: &AtomicBool, wake: impl Fn()) {
    let is_terminal =
        io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    let (mut next_log, mut logged) = (Instant::now() + FIRST_LOG, String::new());
    let (mut rate, mut sample) = (0.0, (Instant::now(), 0));
    let sleep = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    while sleep(TICK) {
        let stale = gauges.iter().filter(|gauge| gauge.is_stale.load(Relaxed));
        if stale.inspect(|gauge| gauge.is_wanted.store(true, Relaxed)).count() > 0 {
            wake();
            sleep(TICK / 10);
        }
        let figures = Figures::of(gauges);
        if sample.0.elapsed() >= Duration::from_secs(1) {
            rate = (figures.rows_in() - sample.1) as f64 / sample.0.elapsed().as_secs_f64();
            sample = (Instant::now(), figures.rows_in());
        }
        let line = figures.line(rate);
        if is_terminal {
            let mut is_shown = lock(&IS_SHOWN);
            // Wrapping is off while it is drawn, so that it stays one line in a narrow window.
            *is_shown |= !has_ended.load(Relaxed)
                && io::stderr()
                    .write_all(format!("\r\x1b[?7l\x1b[2m{line}\x1b[0m\x1b[K\x1b[?7h\r").as_bytes())
                    .is_ok();
        } else if Instant::now() >= next_log && line != logged {
            log(&line);
            (next_log, logged) = (Instant::now() + LOG_EVERY, line);
        }
    }
}
