//! The tree of an expression. Two nodes are equal when their names, details and typed arguments are,
//! since those decide the kernel.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rillway_data::{Column, Type, Value};

use crate::Expr;
use crate::kernel::{Kernel, Nulls};

/// The name of a constant whose type is settled.
pub const TYPED: &str = "constant";
/// The name of a constant that may still take the type of what it meets.
pub const UNTYPED: &str = "literal";

pub struct Node {
    pub name: &'static str,
    /// What else tells it from others of its name: a constant's value, or the options.
    pub detail: Value,
    pub args: Vec<Expr>,
    pub body: Body,
    pub can_fail: bool,
    pub depth: u32,
    pub size: u32,
}

#[derive(Clone)]
pub enum Body {
    Column(usize),
    /// One cell, which stands for every row.
    Constant(Arc<Column>),
    /// Runs once all arguments are evaluated.
    Kernel {
        run: Kernel,
        nulls: Nulls,
        fails: bool,
    },
    IfElse,
    Coalesce,
    Require,
    FillError,
    /// `and` or `or`: a left side that equals `decisive` is the result.
    ShortCircuit {
        decisive: bool,
    },
}

impl Node {
    pub fn new(name: &'static str, detail: Value, args: Vec<Expr>, body: Body) -> Node {
        let caught = usize::from(matches!(body, Body::FillError));
        let can_fail =
            matches!(body, Body::Kernel { fails: true, .. }) || args[caught..].iter().any(Expr::can_fail);
        let depth = 1 + args.iter().map(|arg| arg.node.depth).max().unwrap_or(0);
        let size = args.iter().fold(1u32, |size, arg| size.saturating_add(arg.node.size));
        Node { name, detail, args, body, can_fail, depth, size }
    }

    pub fn constant(name: &'static str, value: Value, ty: Type) -> Expr {
        let cell = Column::from_values(&ty, [value.clone()]);
        Node::new(name, value, Vec::new(), Body::Constant(Arc::new(cell))).typed(ty)
    }

    pub fn typed(self, ty: Type) -> Expr {
        Expr { ty, node: Arc::new(self) }
    }

    fn identity(&self) -> (&str, &Value, &[Expr]) {
        (self.name, &self.detail, &self.args)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}
