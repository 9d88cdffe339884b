//! The runners' messages, carried by timely's communication layer.

use std::sync::Arc;

use rillway_core::{Mesh, Message};
use timely_communication::allocator::ProcessBuilder;
use timely_communication::{Allocator, Bytesable, Hooks, Pull, Push};

use crate::bell::Bell;

/// What `Config::Process` builds, without its threads, whose stacks are too small for deep plans.
pub fn builders(workers: usize) -> Vec<ProcessBuilder> {
    let Hooks { refill, spill, .. } = Hooks::default();
    ProcessBuilder::new_typed_vector(workers, refill, spill)
}

pub struct TimelyMesh {
    allocator: Allocator,
    to: Vec<Box<dyn Push<Envelope>>>,
    from: Box<dyn Pull<Envelope>>,
    bells: Arc<[Bell]>,
}

impl TimelyMesh {
    /// Waits until every worker's thread has come this far.
    pub fn new(builder: ProcessBuilder, bells: Arc<[Bell]>) -> Self {
        let mut allocator = Allocator::Process(builder.build());
        let (to, from) = allocator.allocate(0);
        Self { allocator, to, from, bells }
    }
}

impl Mesh for TimelyMesh {
    fn send(&mut self, worker: usize, message: Message) {
        self.to[worker].send(Envelope(self.allocator.index(), message));
        self.bells[worker].ring();
    }

    fn receive(&mut self) -> Option<(usize, Message)> {
        let envelope = self.from.recv();
        if envelope.is_none() {
            // The allocator notes which channel each message was on, and we have only one.
            self.allocator.receive();
            self.allocator.events().borrow_mut().clear();
        }
        envelope.map(|Envelope(sender, message)| (sender, message))
    }
}

struct Envelope(usize, Message);

/// Timely asks this of every message, but between threads it moves them.
impl Bytesable for Envelope {
    fn from_bytes(_: timely_bytes::arc::Bytes) -> Self {
        unreachable!("messages never leave the process")
    }

    fn length_in_bytes(&self) -> usize {
        unreachable!("messages never leave the process")
    }

    fn into_bytes<W>(&self, _: &mut W) {
        unreachable!("messages never leave the process")
    }
}
