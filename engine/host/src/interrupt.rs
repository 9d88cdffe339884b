//! Ctrl-C and SIGTERM. The first lets the open runs finish their epoch and flush; a second ends at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::{io, process, thread};

use signal_hook::consts::{SIGINT, SIGPIPE, SIGTERM};
use signal_hook::iterator::Signals;

use crate::bell::Bell;

static SIGNAL: AtomicI32 = AtomicI32::new(0);
static OPEN_RUNS: AtomicUsize = AtomicUsize::new(0);

/// While one exists, there is something to flush.
pub struct Guard(());

impl Guard {
    pub fn new() -> Guard {
        OPEN_RUNS.fetch_add(1, SeqCst);
        Guard(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        OPEN_RUNS.fetch_sub(1, SeqCst);
    }
}

pub fn listen(script: Arc<Bell>) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let listener = move || {
        for signal in &mut signals {
            if SIGNAL.swap(signal, SeqCst) != 0 || !has_open_runs() {
                process::exit(128 + signal);
            }
            script.ring();
        }
    };
    thread::Builder::new().name("signals".into()).spawn(listener).map(drop)
}

/// Nobody reads what the script prints any more, as after `| head`.
pub fn output_closed() {
    SIGNAL.store(SIGPIPE, SeqCst);
    if !has_open_runs() {
        process::exit(128 + SIGPIPE);
    }
}

pub fn is_output_closed() -> bool {
    SIGNAL.load(SeqCst) == SIGPIPE
}

pub fn has_open_runs() -> bool {
    OPEN_RUNS.load(SeqCst) > 0
}

/// The exit code, once the process has been asked to stop.
pub fn exit_code() -> Option<i32> {
    Some(SIGNAL.load(SeqCst)).filter(|signal| *signal != 0).map(|signal| 128 + signal)
}
