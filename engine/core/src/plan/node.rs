//! The plan's vocabulary: nodes, the edges between them, and where each output column comes from.
//!
//! An edge picks and names columns, so selecting and renaming need no node. Every operator finds its keys
//! first on its edges, then its other fixed columns, then a payload that it only carries along.

use std::sync::Arc;

use rillway_data::Type;
use rillway_data::connector::Wanted;
use rillway_expr::Expr;

use super::{Aggregate, Op};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// Among the outputs of the edge's node.
    pub index: usize,
    pub name: Arc<str>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub node: usize,
    pub columns: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub edge: Edge,
    /// How many leading columns the operator reads itself, keys included. They are never pruned.
    pub fixed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An input column. The role is the port, or for `sort` the row itself, the one before and the one after.
    Carried {
        role: usize,
        column: usize,
    },
    /// A column that the operator makes; its file says which.
    Own(usize),
    Computed {
        expr: Expr,
        name: Arc<str>,
    },
    Aggregate(Aggregate),
    Read(Wanted),
}

/// What is known of a node's output. Without the optimiser, nothing is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// No batch has a negative diff.
    pub insert_only: bool,
    /// Everything comes in the first epoch.
    pub once: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// The same for any number of workers. Nodes that are added only for running have none.
    pub id: Option<usize>,
    pub op: Op,
    /// How many leading columns of each port decide which rows must meet. `None` if rows need not meet.
    pub keys: Option<usize>,
    pub ports: Vec<Port>,
    pub outputs: Vec<Origin>,
    /// Of each output.
    pub names: Vec<Arc<str>>,
    pub types: Vec<Type>,
    pub facts: Facts,
    /// The loop that it is part of.
    pub scope: Option<i64>,
    pub site: Arc<str>,
    /// The call that it was lowered from: its name, and its place in the program.
    pub call: Arc<str>,
    pub table: Option<usize>,
}

impl Origin {
    /// The input column of a carried output.
    pub fn column(&self) -> usize {
        if let Origin::Carried { column, .. } = self { *column } else { unreachable!("not a carried column") }
    }
}

impl Edge {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn pick(&self, columns: impl IntoIterator<Item = usize>) -> Edge {
        Edge { node: self.node, columns: columns.into_iter().map(|at| self.columns[at].clone()).collect() }
    }

    /// Its columns from `first` on.
    pub fn skip(&self, first: usize) -> Edge {
        self.pick(first..self.width())
    }

    pub fn expr(&self, column: usize) -> Expr {
        Expr::column(column, self.columns[column].ty.clone())
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> + Clone {
        self.columns.iter().map(|slot| &slot.ty)
    }

    pub fn fixing(self, fixed: usize) -> Port {
        Port { edge: self, fixed }
    }

    /// For an operator to which every column matters.
    pub fn fixing_all(self) -> Port {
        Port { fixed: self.width(), edge: self }
    }
}

impl Port {
    pub fn payload_types(&self) -> impl Iterator<Item = &Type> + Clone {
        self.edge.types().skip(self.fixed)
    }
}

impl Node {
    pub fn key_count(&self) -> usize {
        self.keys.unwrap_or(0)
    }

    pub fn key_types(&self) -> impl Iterator<Item = &Type> + Clone {
        self.ports[0].edge.types().take(self.key_count())
    }

    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.ports.iter().map(|port| port.edge.node)
    }

    /// The port on which the columns of a role arrive.
    pub fn port_of(&self, role: usize) -> usize {
        if self.op == Op::Sort { 0 } else { role }
    }

    /// In a loop, whether it runs by recomputing changed keys from their history.
    pub fn is_recomputed(&self) -> bool {
        self.scope.is_some() && self.op.is_function_of_state()
    }
}
