//! How workers talk: rows, and meetings at which each hears from all.
//!
//! Every worker holds the same meetings in the same order, and each sender's messages stay in order. So what
//! follows a peer's word for a meeting waits until that meeting is over here too, and what precedes it belongs
//! to the pass that this worker is in.

use std::collections::VecDeque;

use rillway_data::{Batch, wire};

use super::incidents::Report;

/// The host's channels between workers. Neither call blocks, and each sender's messages keep their order.
pub trait Mesh {
    fn send(&mut self, worker: usize, message: Message);
    /// A message and its sender.
    fn receive(&mut self) -> Option<(usize, Message)>;
}

#[derive(Debug)]
pub struct Message(Body);

#[derive(Debug)]
enum Body {
    Rows(Parcel),
    Word(Word),
    /// The sender has taken in another [`RECEIPT`] parcels.
    Receipt,
}

#[derive(Debug)]
pub(crate) struct Parcel {
    pub node: usize,
    /// Added to the port on which the exchange's consumer gets it.
    pub lane: usize,
    pub batch: Batch,
}

/// A worker's say at a meeting. The numbers are combined by taking the largest.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub numbers: [i64; 5],
    pub report: Option<Box<Report>>,
}

wire!(struct Message { 0 });
wire!(enum Body { 0 => Rows(parcel), 1 => Word(word), 2 => Receipt });
wire!(struct Parcel { node, lane, batch });
wire!(struct Word { numbers, report });

const RECEIPT: usize = 16;
/// Sources pause while a peer is this many parcels behind.
const WINDOW: usize = 128;

#[derive(Default)]
struct Peer {
    queue: VecDeque<Body>,
    unconfirmed: usize,
    taken: usize,
}

pub(crate) struct Links {
    pub worker: usize,
    mesh: Option<Box<dyn Mesh>>,
    peers: Vec<Peer>,
    has_spoken: bool,
}

impl Links {
    pub fn new(worker: usize, workers: usize, mesh: Option<Box<dyn Mesh>>) -> Links {
        let peers = (0..workers).map(|_| Peer::default()).collect();
        Links { worker, mesh: mesh.filter(|_| workers > 1), peers, has_spoken: false }
    }

    pub fn workers(&self) -> usize {
        self.peers.len()
    }

    pub fn send(&mut self, worker: usize, parcel: Parcel) {
        if let Some(mesh) = &mut self.mesh {
            self.peers[worker].unconfirmed += 1;
            mesh.send(worker, Message(Body::Rows(parcel)));
        }
    }

    pub fn is_congested(&self) -> bool {
        self.peers.iter().any(|peer| peer.unconfirmed >= WINDOW)
    }

    /// Whether another worker has begun a meeting.
    pub fn is_addressed(&self) -> bool {
        self.peers.iter().any(|peer| !peer.queue.is_empty())
    }

    /// Takes in what has arrived, and returns the next rows that are due.
    pub fn next_parcel(&mut self) -> Option<Parcel> {
        let mesh = self.mesh.as_mut()?;
        while let Some((sender, Message(body))) = mesh.receive() {
            match body {
                Body::Receipt => self.peers[sender].unconfirmed -= RECEIPT,
                body => self.peers[sender].queue.push_back(body),
            }
        }
        for (sender, peer) in self.peers.iter_mut().enumerate() {
            if let Some(Body::Rows(parcel)) = peer.queue.pop_front_if(|body| matches!(body, Body::Rows(_))) {
                peer.taken += 1;
                if peer.taken.is_multiple_of(RECEIPT) {
                    mesh.send(sender, Message(Body::Receipt));
                }
                return Some(parcel);
            }
        }
        None
    }

    /// Says `word` once, and when all have spoken returns what they said together. Until then, call it again
    /// with the same word.
    pub fn meet(&mut self, word: &Word) -> Option<Word> {
        let Some(mesh) = &mut self.mesh else { return Some(word.clone()) };
        let others = (0..self.peers.len()).filter(|&peer| peer != self.worker);
        if !std::mem::replace(&mut self.has_spoken, true) {
            others.clone().for_each(|peer| mesh.send(peer, Message(Body::Word(word.clone()))));
        }
        if !others.clone().all(|peer| matches!(self.peers[peer].queue.front(), Some(Body::Word(_)))) {
            return None;
        }
        self.has_spoken = false;
        let mut all = word.clone();
        for peer in others {
            let Some(Body::Word(word)) = self.peers[peer].queue.pop_front() else { continue };
            all.numbers = std::array::from_fn(|at| all.numbers[at].max(word.numbers[at]));
            if let Some(report) = word.report {
                all.report.get_or_insert_default().absorb(*report);
            }
        }
        Some(all)
    }

    /// The largest of each number over all workers, once they have all come this far.
    pub fn agree(&mut self, numbers: [i64; 2]) -> Option<[i64; 2]> {
        let all = self.meet(&Word { numbers: [numbers[0], numbers[1], 0, 0, 0], report: None })?;
        Some([all.numbers[0], all.numbers[1]])
    }
}
