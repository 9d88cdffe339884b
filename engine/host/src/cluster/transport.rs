//! The connections that carry one run's rows, through timely's TCP transport.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rillway_data::{Error, Result};

use timely_communication::allocator::ProcessBuilder;
use timely_communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely_communication::allocator::zero_copy::stream::Stream;
use timely_communication::networking::MessageHeader;
use timely_communication::{AllocatorBuilder, Hooks};

use super::Cluster;
use super::door::SILENCE;
use crate::workers::Bells;

/// A builder for each of this process's workers. Dropping the guard waits until all rows have crossed.
pub fn connect(
    cluster: &Arc<Cluster>,
    run: u64,
    bells: &Arc<Bells>,
) -> Result<(Vec<AllocatorBuilder>, CommsGuard)> {
    let socket = |peer| {
        if peer == cluster.index {
            return Ok(None);
        }
        let stream = cluster.door.connect(peer, run, 2 * SILENCE, || cluster.check())?;
        // Rows may pause for any time. The heartbeat tells whether the peer lives.
        stream
            .set_read_timeout(None)
            .and(stream.set_write_timeout(None))
            .map_err(|error| error.to_string())?;
        Ok(Some(Socket {
            stream,
            peer,
            cluster: cluster.clone(),
            bells: bells.clone(),
            frames: Frames::default(),
        }))
    };
    let (threads, hooks) = (cluster.threads(), Hooks::default());
    let local = ProcessBuilder::new_typed_vector(threads, hooks.refill.clone(), hooks.spill.clone());
    let start = |sockets| {
        initialize_networking_from_sockets(local, sockets, cluster.index, threads, hooks)
            .map_err(|error| Error::new(format!("cannot start the network's threads: {error}")))
    };
    let started = (0..cluster.processes()).map(socket).collect::<Result<_>>().and_then(start);
    // The others may be running already, so this cannot be undone for one run alone.
    let (builders, guard) = started.inspect_err(|error| cluster.abort(error.clone()))?;
    Ok((builders.into_iter().map(AllocatorBuilder::Tcp).collect(), guard))
}

/// Timely answers a broken connection with panics, so it is never told of one. The cluster is.
struct Socket {
    stream: TcpStream,
    peer: usize,
    cluster: Arc<Cluster>,
    bells: Arc<Bells>,
    frames: Frames,
}

impl Socket {
    fn or_abort<T>(&self, mut attempt: impl FnMut() -> io::Result<T>) -> T {
        let error = loop {
            match attempt() {
                Ok(done) => return done,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break error,
            }
        };
        // The control connection may be about to bring the first cause.
        thread::sleep(Duration::from_secs(1));
        self.cluster.lose(self.peer, &error);
        loop {
            thread::park();
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Timely has just queued what it read last.
        self.bells.ring_workers();
        let read = self.or_abort(|| match (&self.stream).read(buffer)? {
            0 if !self.frames.have_ended => Err(io::ErrorKind::UnexpectedEof.into()),
            read => Ok(read),
        });
        self.frames.follow(&buffer[..read]);
        Ok(read)
    }
}

/// What came with the end of the connection is queued after the last read.
impl Drop for Socket {
    fn drop(&mut self) {
        self.bells.ring_workers();
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.or_abort(|| (&self.stream).write(bytes)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Socket {
    fn try_clone(&self) -> io::Result<Socket> {
        Ok(Socket {
            stream: self.stream.try_clone()?,
            cluster: self.cluster.clone(),
            bells: self.bells.clone(),
            peer: self.peer,
            frames: Frames::default(),
        })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.stream.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.or_abort(|| self.stream.shutdown(how));
        Ok(())
    }
}

/// Follows timely's messages, to tell the empty one that ends a connection from a break.
#[derive(Default)]
struct Frames {
    header: Vec<u8>,
    /// What is left of the message after it.
    body: usize,
    have_ended: bool,
}

impl Frames {
    fn follow(&mut self, mut bytes: &[u8]) {
        const HEADER: usize = size_of::<MessageHeader>();
        while !bytes.is_empty() {
            let skipped = self.body.min(bytes.len());
            let (head, rest) =
                bytes[skipped..].split_at((HEADER - self.header.len()).min(bytes.len() - skipped));
            (self.body, bytes) = (self.body - skipped, rest);
            self.header.extend_from_slice(head);
            // The length is the fifth of its six numbers.
            if let [_, _, _, _, length, _] = self.header.as_chunks().0 {
                self.body = u64::from_be_bytes(*length) as usize;
                self.have_ended = self.body == 0;
                self.header.clear();
            }
        }
    }
}
