//! One pipeline on several processes.
//!
//! The first process runs the script and the connectors. For each run it sends the program to the others, which
//! make the same plan and lend their threads as further workers. So a script's effects happen once, and its
//! inline functions have one closure: calls of them travel to the first process.
//!
//! Every pair of processes has a control connection with a heartbeat. Whoever loses a peer tells the rest why,
//! and all end. Nothing is repaired while running: a restart resumes from the last checkpoint.

mod control;
mod door;
mod follower;
mod leader;
mod members;
mod options;
mod placement;
mod transport;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use rillway_data::{Error, Id, Result, Value, bail};

#[cfg(feature = "components")]
pub use self::control::ComponentSource;
pub use self::control::SentComponent;
use self::control::{Control, Hello, Line, News, receive};
use self::door::{Door, SILENCE};

pub use self::leader::{Led, Order};
use self::members::{Members, START_PATIENCE};
pub use self::options::Options;
pub use self::placement::Placement;
use crate::threads::{lock, spawn};

const HEARTBEAT: Duration = Duration::from_millis(500);

/// What the thread that serves a run in this process waits for.
enum Mail {
    /// With the process that sent it.
    News(usize, News),
    /// Its own workers, or the script, may have something for another process.
    Wake,
    Abort(Error),
}

/// What the main thread of a process other than the first waits for.
enum Duty {
    Run(u64, Receiver<Mail>),
    End(Result<i64>),
}

pub struct Cluster {
    index: usize,
    is_child: bool,
    door: Arc<Door>,
    /// By process, once connected.
    lines: Vec<OnceLock<Line>>,
    /// In each process. The first decides.
    threads: OnceLock<usize>,
    runs: Mutex<BTreeMap<u64, Sender<Mail>>>,
    duties: (Sender<Duty>, Mutex<Receiver<Duty>>),
    /// An exit code, or the first cause of a failure.
    ending: OnceLock<Result<i64>>,
    children: Mutex<Vec<Child>>,
}

impl Cluster {
    /// Listens, without waiting for anyone yet.
    fn new(members: Members) -> Result<Arc<Cluster>> {
        let Members { index, addresses, listener, secret, children, is_child } = members;
        let (lines, (duties, due)) = (addresses.iter().map(|_| OnceLock::new()).collect(), mpsc::channel());
        let door = Door::open(index, addresses, &secret, listener)?;
        let (threads, runs, ending) = Default::default();
        let (duties, children) = ((duties, due.into()), children.into());
        Ok(Arc::new(Cluster { index, is_child, door, lines, threads, runs, duties, ending, children }))
    }

    /// Connects to all the others, and checks that they are the same command with the same script.
    fn join(self: &Arc<Self>, script: Vec<u8>, threads: usize) -> Result<()> {
        let (version, script) = (env!("CARGO_PKG_VERSION").into(), Id::of(&[Value::Bytes(script.into())]));
        let hello = &Hello { version, script, processes: self.processes(), threads };
        if self.index == 0 {
            self.threads.get_or_init(|| threads);
        }
        thread::scope(|scope| {
            for peer in self.peers() {
                scope.spawn(move || self.greet(peer, hello).unwrap_or_else(|error| self.abort(error)));
            }
        });
        self.check()
    }

    fn greet(self: &Arc<Self>, peer: usize, own: &Hello) -> Result<()> {
        let mut stream = self.door.connect(peer, 0, START_PATIENCE, || self.check())?;
        let line = Line::new(stream.try_clone().map_err(|error| self.loss(peer, &error))?);
        line.send(own);
        let other: Hello = receive(&mut stream).map_err(|error| self.loss(peer, &error))?;
        let (name, this) = (self.door.name(peer), self.index);
        if other.version != own.version {
            bail!("{name} is Rillway {}, and process {this} is {}", other.version, own.version);
        } else if other.processes != own.processes {
            bail!(
                "{name} has {} hosts in its list, and process {this} has {}",
                other.processes,
                own.processes
            );
        } else if other.script != own.script {
            bail!("{name} was given another script than process {this}");
        } else if peer == 0 {
            self.threads.get_or_init(|| other.threads);
        }
        self.lines[peer].get_or_init(|| line);
        let (listening, beating) = (self.clone(), self.clone());
        spawn("control", move || listening.lose(peer, &listening.listen(peer, io::BufReader::new(stream))))?;
        spawn("heartbeat", move || {
            while beating.ending.get().is_none() {
                beating.send(peer, &Control::Heartbeat);
                thread::sleep(HEARTBEAT);
            }
        })?;
        Ok(())
    }

    pub fn processes(&self) -> usize {
        self.lines.len()
    }

    fn threads(&self) -> usize {
        *self.threads.wait()
    }

    fn peers(&self) -> impl Iterator<Item = usize> {
        (0..self.processes()).filter(|peer| *peer != self.index)
    }

    fn send(&self, peer: usize, message: &Control) {
        self.lines[peer].get().inspect(|line| line.send(message));
    }

    fn broadcast(&self, message: &Control) {
        self.peers().for_each(|peer| self.send(peer, message));
    }

    /// Hands on a peer's messages, until its connection fails.
    fn listen(&self, peer: usize, mut reader: impl io::Read) -> io::Error {
        loop {
            match receive(&mut reader) {
                Ok(Control::Heartbeat) => {}
                Ok(Control::Run(run, news)) => {
                    let mut runs = lock(&self.runs);
                    if let News::Start(_) = news {
                        let (mailbox, mail) = mpsc::channel();
                        runs.insert(run, mailbox);
                        let _ = self.duties.0.send(Duty::Run(run, mail));
                    }
                    // What comes for a run that has closed is of no use.
                    runs.get(&run).map(|mailbox| mailbox.send(Mail::News(peer, news)));
                }
                Ok(Control::Abort(cause)) => self.abort(cause),
                Ok(Control::Exit(code)) => self.end(Ok(code)),
                Err(error) => return error,
            }
        }
    }

    fn loss(&self, peer: usize, error: &io::Error) -> Error {
        let how = match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                format!("it was silent for {} s", SILENCE.as_secs())
            }
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => "its connection closed".into(),
            _ => error.to_string(),
        };
        format!("process {} lost {}: {how}", self.index, self.door.name(peer)).into()
    }

    fn lose(&self, peer: usize, error: &io::Error) {
        self.lines[peer].get().inspect(|line| line.cut());
        self.abort(self.loss(peer, error));
    }

    fn abort(&self, cause: Error) {
        self.end(Err(cause));
    }

    /// Only the first ending counts. It is passed on before this process goes, so that no peer takes the
    /// closing of its connection for the cause.
    fn end(&self, ending: Result<i64>) {
        if self.ending.set(ending.clone()).is_err() {
            return;
        }
        self.broadcast(&ending.clone().map_or_else(Control::Abort, Control::Exit));
        if let Err(cause) = &ending {
            lock(&self.runs).values().for_each(|mailbox| drop(mailbox.send(Mail::Abort(cause.clone()))));
        }
        let _ = self.duties.0.send(Duty::End(ending));
    }

    fn check(&self) -> Result<()> {
        self.ending.get().cloned().transpose().map(drop)
    }

    /// Ends the others too. Those that this process started are gone when it returns.
    pub fn leave(&self, code: i32) {
        self.end(Ok(code.into()));
        for child in lock(&self.children).iter_mut() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
