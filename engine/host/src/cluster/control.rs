//! What processes tell each other apart from rows, over one connection for each pair.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use rillway_core::{CallAnswer, CallRequest};
use rillway_data::{Error, Id, Value, Wire, wire};

use super::door::read;
use crate::checkpoint::{Past, Receipt};
use crate::threads::lock;

/// The first message each way. Its form is the same in every version.
pub struct Hello {
    pub version: String,
    pub script: Id,
    pub processes: usize,
    pub threads: usize,
}

pub enum Control {
    Heartbeat,
    /// By the run's number.
    Run(u64, News),
    /// The cluster ends, with this cause.
    Abort(Error),
    /// The script has ended, with this exit code.
    Exit(i64),
}

/// A run goes `Start`, `Ready`, `Go`, `Ended`, `Close`. Calls and answers carry the number of their worker.
pub enum News {
    Start(Box<Start>),
    Ready,
    Go,
    Call(usize, CallRequest),
    Answer(usize, CallAnswer),
    Receipt(Receipt),
    Failed(Error),
    Ended,
    Close,
}

/// All that another process needs to make the same plan, and take its place in it.
pub struct Start {
    pub program: Value,
    /// Of the inputs, as the first process sees them.
    pub sizes: Vec<u64>,
    pub plan: Id,
    pub seed: u64,
    pub components: Vec<SentComponent>,
    /// Where the checkpoints are, and the one to resume from.
    pub persistence: Option<(String, Past)>,
}

/// Its bytes and its options.
pub type ComponentSource = (Arc<[u8]>, Value);

pub struct SentComponent {
    pub source: ComponentSource,
    /// The script's number for each function that is used, and its place in the component.
    pub functions: Vec<(i64, usize)>,
}

wire!(struct Hello { version, script, processes, threads });
wire!(enum Control { 0 => Heartbeat, 1 => Run(run, news), 2 => Abort(cause), 3 => Exit(code) });
wire!(enum News {
    0 => Start(start), 1 => Ready, 2 => Go, 3 => Call(worker, call), 4 => Answer(worker, answer),
    5 => Receipt(receipt), 6 => Failed(error), 7 => Ended, 8 => Close
});
wire!(struct Start { program, sizes, plan, seed, components, persistence });
wire!(struct SentComponent { source, functions });

/// A connection that several threads write to.
pub struct Line {
    stream: TcpStream,
    writing: Mutex<()>,
}

impl Line {
    pub fn new(stream: TcpStream) -> Line {
        Line { stream, writing: Mutex::new(()) }
    }

    /// After a failure the line is cut, which its reader finds and reports.
    pub fn send(&self, message: &impl Wire) {
        let body = message.to_bytes();
        let frame = [(body.len() as u64).to_bytes(), body].concat();
        let _writing = lock(&self.writing);
        if (&self.stream).write_all(&frame).is_err() {
            let _ = self.stream.shutdown(Shutdown::Write);
        }
    }

    pub fn cut(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

pub fn receive<T: Wire>(reader: &mut impl Read) -> io::Result<T> {
    let (length, mut body) = (u64::from_le_bytes(read(reader)?), Vec::new());
    if (reader.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    T::from_bytes(&body).ok_or_else(|| io::Error::other("its message cannot be decoded"))
}
