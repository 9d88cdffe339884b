//! How two processes connect. The one with the higher number dials, and each proves to the other that it knows
//! the secret, by a keyed hash of both their challenges. Nothing else is read from a stranger, or told to one.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use aws_lc_rs::hmac;
use rillway_data::{Error, Result, Wire, bail};

use super::members::{RETRY, SECRET, random};
use crate::threads::{lock, spawn};

/// After this long without a byte, a peer counts as gone.
pub const SILENCE: Duration = Duration::from_secs(5);
/// How many strangers may be in their handshake at once.
const MAX_HANDSHAKES: usize = 256;

/// The dialler's number, and what the connection is for: the rows of a run, or 0 for control.
type Purpose = (u64, u64);

pub struct Door {
    index: usize,
    addresses: Vec<String>,
    key: hmac::Key,
    admitted: Mutex<BTreeMap<Purpose, TcpStream>>,
    arrival: Condvar,
}

impl Door {
    pub fn open(
        index: usize,
        addresses: Vec<String>,
        secret: &[u8],
        listener: TcpListener,
    ) -> Result<Arc<Door>> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        let door =
            Arc::new(Door { index, addresses, key, admitted: Mutex::default(), arrival: Condvar::new() });
        let (porter, handshakes) = (door.clone(), Arc::new(()));
        spawn("door", move || {
            loop {
                let Ok((stream, from)) = listener.accept() else {
                    thread::sleep(RETRY);
                    continue;
                };
                if Arc::strong_count(&handshakes) <= MAX_HANDSHAKES {
                    let (door, counted) = (porter.clone(), handshakes.clone());
                    let _ = spawn("handshake", move || {
                        if door
                            .admit(stream)
                            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
                        {
                            eprintln!("warning: refused {from}, which does not know {SECRET}");
                        }
                        drop(counted);
                    });
                }
            }
        })?;
        Ok(door)
    }

    /// As messages name a process.
    pub fn name(&self, process: usize) -> String {
        format!("process {process} ({})", self.addresses[process])
    }

    /// A connection to a peer that asks for the same `channel`. It keeps trying while `check` allows.
    pub fn connect(
        &self,
        peer: usize,
        channel: u64,
        patience: Duration,
        check: impl Fn() -> Result<()>,
    ) -> Result<TcpStream> {
        let start = Instant::now();
        loop {
            check()?;
            let attempt =
                if peer < self.index { self.dial(peer, channel) } else { self.wait_for(peer, channel) };
            match attempt {
                Ok(stream) => return Ok(stream),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    bail!("{} has another {SECRET} than this process", self.name(peer))
                }
                Err(error) if start.elapsed() > patience => {
                    return Err(Error::new(format!(
                        "no connection with {} after {} s: {error}",
                        self.name(peer),
                        patience.as_secs()
                    )));
                }
                Err(_) if peer < self.index => thread::sleep(RETRY),
                Err(_) => {}
            }
        }
    }

    fn wait_for(&self, peer: usize, channel: u64) -> io::Result<TcpStream> {
        let purpose = (peer as u64, channel);
        let waited = self
            .arrival
            .wait_timeout_while(lock(&self.admitted), RETRY, |admitted| !admitted.contains_key(&purpose));
        let (mut admitted, _) = waited.unwrap_or_else(PoisonError::into_inner);
        admitted.remove(&purpose).ok_or_else(|| io::Error::other("it has not called"))
    }

    fn dial(&self, peer: usize, channel: u64) -> io::Result<TcpStream> {
        let mut connected = Err(io::Error::other("its name has no address"));
        for address in self.addresses[peer].to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, SILENCE));
        }
        let mut stream = connected?;
        let (own, other) = challenges(&mut stream)?;
        let purpose = (self.index as u64, channel).to_bytes();
        let proof = hmac::sign(&self.key, &statement(b"dials", &own, &other, &purpose, peer));
        stream.write_all(&[&purpose, proof.as_ref()].concat())?;
        self.verify(&mut stream, &statement(b"admits", &own, &other, &purpose, peer))?;
        Ok(stream)
    }

    fn admit(&self, mut stream: TcpStream) -> io::Result<()> {
        let (own, other) = challenges(&mut stream)?;
        let purpose: [u8; 16] = read(&mut stream)?;
        if let Err(error) = self.verify(&mut stream, &statement(b"dials", &other, &own, &purpose, self.index))
        {
            // No proof, so that the dialler knows why.
            stream.write_all(&[0; 32])?;
            return Err(error);
        }
        stream.write_all(
            hmac::sign(&self.key, &statement(b"admits", &other, &own, &purpose, self.index)).as_ref(),
        )?;
        lock(&self.admitted).extend(Purpose::from_bytes(&purpose).zip(Some(stream)));
        self.arrival.notify_all();
        Ok(())
    }

    fn verify(&self, stream: &mut TcpStream, statement: &[u8]) -> io::Result<()> {
        hmac::verify(&self.key, statement, &read::<32>(stream)?)
            .map_err(|_| io::ErrorKind::PermissionDenied.into())
    }
}

/// What one side signs. It fits no other role, connection or listener.
fn statement(
    role: &[u8],
    dialler: &[u8; 16],
    listener: &[u8; 16],
    purpose: &[u8],
    dialled: usize,
) -> Vec<u8> {
    [role, dialler, listener, purpose, &dialled.to_bytes()].concat()
}

/// This side's, and the other's.
fn challenges(stream: &mut TcpStream) -> io::Result<([u8; 16], [u8; 16])> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(SILENCE))?;
    stream.set_write_timeout(Some(SILENCE))?;
    let own = random()?;
    stream.write_all(&own)?;
    Ok((own, read(stream)?))
}

pub fn read<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}
