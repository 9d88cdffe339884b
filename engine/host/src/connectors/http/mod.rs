//! `rw.io.http.read`: rows that clients post as JSON.
//!
//! A request is taken whole or refused whole, and is answered once an epoch has taken it. So a bad request
//! is its sender's to mend and never stops the run, and a slow run makes the senders wait.

mod request;
pub mod server;

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use rillway_data::connector::{
    Backlog, Changes, Declared, Description, Input, Millis, Reader, Ready, Reject, Saved, Wanted,
    on_first_worker, wanted_of,
};
use rillway_data::{Batch, Id, Options, Result, Value, bail};
use rillway_io::lock;
use rillway_io::parse::Slot;
use tokio::sync::{Semaphore, oneshot};

use self::server::Route;
use super::Wake;
use crate::monitor;

#[derive(Clone)]
pub struct HttpInput {
    address: SocketAddr,
    route: String,
    token: Option<String>,
    slots: Vec<Slot>,
    key: Option<Vec<usize>>,
    wake: Wake,
}

impl HttpInput {
    pub fn new(options: &Options, declared: Declared, wake: Wake) -> Result<HttpInput> {
        let fields = declared.fields()?;
        let port = options.read("port", "a port number", |port| u16::try_from(port.as_int()?).ok())?;
        let Some(port) = port else { bail!("the option \"port\" is missing") };
        let host =
            options.read("host", "an IP address such as \"0.0.0.0\"", |host| match host.as_str()? {
                "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
                host => host.parse::<IpAddr>().ok(),
            })?;
        let address = SocketAddr::new(host.unwrap_or(Ipv4Addr::LOCALHOST.into()), port);
        let token = match options.get("token").map(|token| token.as_str()) {
            None if address.ip().is_loopback() => None,
            None => bail!("to listen beyond loopback, give the option token"),
            Some(Some(token)) if !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Some(token.into())
            }
            Some(_) => bail!("the option \"token\" must be ASCII text without spaces"),
        };
        let route = options.read("route", "a path such as \"/events\"", |route| {
            route.as_str().filter(|path| path.starts_with('/'))
        })?;
        let mut slots = Slot::all(&fields, options)?;
        Slot::nest(&mut slots, options)?;
        Ok(HttpInput {
            address,
            route: route.unwrap_or("/").into(),
            token,
            slots,
            key: rillway_io::primary_key(&fields, declared.primary_key)?,
            wake,
        })
    }

    fn label(&self) -> String {
        format!("http {}{}", self.address, self.route)
    }
}

impl Input for HttpInput {
    fn describe(&self) -> Description {
        Description {
            label: self.label(),
            fields: self.slots.iter().map(|slot| slot.field.clone()).collect(),
            hidden: Vec::new(),
            key: self.key.clone(),
            changes: if self.key.is_some() { Changes::Upserts } else { Changes::Appends },
            once: false,
        }
    }

    fn size_hint(&self) -> u64 {
        u64::MAX
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        self.listen(wanted, workers, None)
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        self.listen(wanted, workers, Some(saved.positions.first().and_then(Value::as_int).unwrap_or(0)))
    }
}

impl HttpInput {
    /// Only a run with persistence has a `position`.
    fn listen(
        &self,
        wanted: &[Wanted],
        workers: usize,
        position: Option<i64>,
    ) -> Result<Vec<Box<dyn Reader>>> {
        let inbox = Arc::new(Inbox {
            input: self.clone(),
            room: Semaphore::new(request::ROOM),
            waiting: Mutex::new(Some(VecDeque::new())),
        });
        let served = inbox.clone();
        let handler = Arc::new(move |request| Box::pin(request::handle(served.clone(), request)) as _);
        let route = Route::open(self.address, &self.route, handler)?;
        monitor::log(&format!("listening on {}", route.url()));
        let origin = Id::of(&[self.label().into()]);
        let first = HttpReader {
            inbox,
            _route: route,
            wanted: wanted.to_vec(),
            origin,
            position: position.unwrap_or(0),
            epoch: VecDeque::new(),
            is_durable: position.is_some(),
            unsaved: Vec::new(),
            saving: Vec::new(),
        };
        Ok(on_first_worker(first, workers))
    }
}

/// A request's rows, with all columns, and the way to tell its sender that they are taken.
type Delivery = (Batch, oneshot::Sender<()>);

struct Inbox {
    input: HttpInput,
    /// In bytes of the requests that are not yet answered.
    room: Semaphore,
    /// None once the run has ended.
    waiting: Mutex<Option<VecDeque<Delivery>>>,
}

struct HttpReader {
    inbox: Arc<Inbox>,
    _route: Route,
    wanted: Vec<Wanted>,
    origin: Id,
    position: i64,
    epoch: VecDeque<Delivery>,
    /// With persistence, senders wait on: first for a checkpoint to begin, and then for it to be stored.
    is_durable: bool,
    unsaved: Vec<oneshot::Sender<()>>,
    saving: Vec<oneshot::Sender<()>>,
}

impl Reader for HttpReader {
    fn poll(&mut self, _: Millis) -> Result<Ready> {
        lock(&self.inbox.waiting).iter_mut().for_each(|waiting| self.epoch.append(waiting));
        Ok(if self.epoch.is_empty() { Ready::Idle(None) } else { Ready::Now })
    }

    fn read(&mut self, _: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let Some((batch, taken)) = self.epoch.pop_front() else { return Ok(None) };
        let rows = wanted_of(&batch, &self.wanted, self.origin, self.position as u64);
        self.position += batch.len() as i64;
        if self.is_durable {
            self.unsaved.push(taken)
        } else {
            answer(taken)
        }
        Ok(Some(rows))
    }

    fn position(&mut self) -> Value {
        self.saving.append(&mut self.unsaved);
        Value::Int(self.position)
    }

    fn acknowledge(&mut self) {
        self.saving.drain(..).for_each(answer);
    }

    fn owes_acknowledgement(&self) -> bool {
        !self.unsaved.is_empty()
    }

    fn backlog(&self) -> Backlog {
        let messages = lock(&self.inbox.waiting).as_ref().map_or(0, VecDeque::len) + self.epoch.len();
        Backlog { messages: messages as u64, ..Backlog::default() }
    }
}

fn answer(taken: oneshot::Sender<()>) {
    // The sender may have hung up.
    let _ = taken.send(());
}

impl Drop for HttpReader {
    fn drop(&mut self) {
        // Before the route goes, so that those who wait are still told.
        self.epoch.clear();
        self.unsaved.clear();
        self.saving.clear();
        lock(&self.inbox.waiting).take();
    }
}
