//! The runners' messages, carried by timely's communication layer.

use std::io::Write;
use std::sync::Arc;

use rillway_core::{Mesh, Message};
use rillway_data::Wire;
use timely_communication::allocator::ProcessBuilder;
use timely_communication::{Allocator, AllocatorBuilder, Bytesable, Hooks, Pull, Push};

use crate::bell::Bell;

/// This process's part of a run's workers.
pub struct Crew {
    /// The same in all processes.
    pub seed: u64,
    /// The number of its first worker.
    pub first: usize,
    pub builders: Vec<AllocatorBuilder>,
}

impl Crew {
    /// What `Config::Process` builds, without its threads, whose stacks are too small for deep plans.
    pub fn alone(workers: usize) -> Crew {
        let Hooks { refill, spill, .. } = Hooks::default();
        let builders = ProcessBuilder::new_typed_vector(workers, refill, spill)
            .into_iter()
            .map(AllocatorBuilder::Process);
        Crew { seed: fastrand::u64(..), first: 0, builders: builders.collect() }
    }
}

pub struct TimelyMesh {
    allocator: Allocator,
    to: Vec<Box<dyn Push<Envelope>>>,
    from: Box<dyn Pull<Envelope>>,
    /// Of this process's workers, from `first` on.
    bells: Arc<[Bell]>,
    first: usize,
}

impl TimelyMesh {
    /// Waits until every worker's thread has come this far. A single worker needs no mesh.
    pub fn connect(builder: AllocatorBuilder, bells: Arc<[Bell]>, first: usize) -> Option<Box<dyn Mesh>> {
        let mut allocator = match builder {
            AllocatorBuilder::Thread(_) => return None,
            AllocatorBuilder::Process(builder) => Allocator::Process(builder.build()),
            AllocatorBuilder::Tcp(builder) => Allocator::Tcp(builder.build()),
        };
        let (to, from) = allocator.allocate(0);
        (to.len() > 1).then(|| Box::new(Self { allocator, to, from, bells, first }) as Box<dyn Mesh>)
    }
}

impl Mesh for TimelyMesh {
    fn send(&mut self, worker: usize, message: Message) {
        let letter = (self.allocator.index(), message);
        match self.bells.get(worker.wrapping_sub(self.first)) {
            Some(bell) => {
                self.to[worker].send(Envelope::Open(letter));
                bell.ring();
            }
            None => self.to[worker].send(Envelope::Sealed(letter.to_bytes())),
        }
    }

    fn receive(&mut self) -> Option<(usize, Message)> {
        let envelope = self.from.recv().or_else(|| {
            // This fetches what the network has brought. It also notes each message's channel, and we have only one.
            self.allocator.receive();
            self.allocator.events().borrow_mut().clear();
            self.from.recv()
        });
        match envelope? {
            Envelope::Open(letter) => Some(letter),
            Envelope::Sealed(_) => unreachable!("timely opens what comes over the network"),
        }
    }
}

/// A message and its sender. Between threads it is moved, and for another process it is encoded first.
enum Envelope {
    Open((usize, Message)),
    Sealed(Vec<u8>),
}

impl Envelope {
    fn bytes(&self) -> &[u8] {
        if let Envelope::Sealed(bytes) = self { bytes } else { unreachable!("it stays in this process") }
    }
}

impl Bytesable for Envelope {
    fn from_bytes(bytes: timely_bytes::arc::Bytes) -> Self {
        Envelope::Open(Wire::from_bytes(&bytes).expect("a peer of the same version has encoded it"))
    }

    fn length_in_bytes(&self) -> usize {
        self.bytes().len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        writer.write_all(self.bytes()).expect("timely has reserved its length");
    }
}
