//! Calls of user functions. The core never makes one: it asks its host, and carries on when the answer comes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{Column, wire};
use rillway_expr::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

#[derive(Debug)]
pub struct CallRequest {
    pub ticket: Ticket,
    /// Among [`crate::Plan::functions`].
    pub function: usize,
    pub arguments: Vec<Arc<Column>>,
    pub rows: usize,
}

#[derive(Debug)]
pub struct CallAnswer {
    pub ticket: Ticket,
    /// Of the function's type, and marked as an error where the call failed.
    pub results: Column,
    pub faults: Vec<Fault>,
}

wire!(struct Ticket { 0 });
wire!(struct CallRequest { ticket, function, arguments, rows });
wire!(struct CallAnswer { ticket, results, faults });

/// Sources pause while this many rows wait for their results.
const BACKLOG: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Calls {
    pub unsent: Vec<CallRequest>,
    /// The node and the number of rows of each request without an answer.
    open: BTreeMap<Ticket, (usize, usize)>,
    open_rows: usize,
    answers: BTreeMap<(usize, Ticket), CallAnswer>,
    /// The nodes for which an answer has come.
    pub answered: Vec<usize>,
    next: u64,
}

impl Calls {
    pub fn request(
        &mut self,
        node: usize,
        function: usize,
        arguments: Vec<Arc<Column>>,
        rows: usize,
    ) -> Ticket {
        self.next += 1;
        let ticket = Ticket(self.next);
        self.unsent.push(CallRequest { ticket, function, arguments, rows });
        self.open.insert(ticket, (node, rows));
        self.open_rows += rows;
        ticket
    }

    pub fn answer(&mut self, answer: CallAnswer) {
        if let Some((node, rows)) = self.open.remove(&answer.ticket) {
            self.open_rows -= rows;
            self.answered.push(node);
            self.answers.insert((node, answer.ticket), answer);
        }
    }

    pub fn take(&mut self, node: usize, ticket: Ticket) -> Option<CallAnswer> {
        self.answers.remove(&(node, ticket))
    }

    pub fn first_answered(&self, node: usize) -> Option<Ticket> {
        self.answers.range((node, Ticket(0))..(node + 1, Ticket(0))).next().map(|((_, ticket), _)| *ticket)
    }

    pub fn is_backlogged(&self) -> bool {
        self.open_rows >= BACKLOG
    }

    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn any_untaken(&self) -> bool {
        !self.answers.is_empty()
    }
}
