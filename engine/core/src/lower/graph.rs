//! The plan while it is built. Facts are inferred and equal nodes shared as each node is added.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rillway_data::connector::{Connectors, Input, Output};
use rillway_data::{Result, Type, Value, bail};
use rillway_expr::Expr;

use crate::plan::{Edge, Facts, Function, Node, Op, Origin, Port, Slot};

/// A longer chain is a script that loops by mistake, and would take long to plan.
const MAX_CHAIN: usize = 6000;

/// An expression with the name of the column that it makes.
pub type Named = (Arc<str>, Expr);

pub struct Graph<'a> {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Arc<dyn Input>>,
    pub outputs: Vec<Arc<dyn Output>>,
    pub functions: Vec<Function>,
    pub connectors: &'a dyn Connectors,
    pub optimize: bool,
    pub durable: bool,
    /// Whether late rows are shown whole, so that gates need all columns.
    pub lists_late_rows: bool,
    /// For each loop whose feedback is in place: what its step returns, and what is known of its results.
    pub closed_loops: BTreeMap<i64, (Vec<Edge>, Facts)>,
    // The call that is being lowered.
    pub site: Arc<str>,
    pub call: Arc<str>,
    pub table: Option<usize>,
    known: HashMap<Spec, usize>,
    /// For each node, the most nodes on a way from an input to it.
    chains: Vec<usize>,
}

/// All that makes a node what it is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spec {
    op: Op,
    keys: Option<usize>,
    ports: Vec<Port>,
    pub outputs: Vec<(Origin, Arc<str>, Type)>,
}

impl Spec {
    /// Nodes that are alike are shared, whoever catches their failures.
    fn likeness(&self) -> Spec {
        let mut spec = self.clone();
        for (origin, ..) in &mut spec.outputs {
            if let Origin::Aggregate(aggregate) = origin {
                aggregate.quiet = false;
            }
        }
        spec
    }

    pub fn new(op: Op, keys: Option<usize>, ports: Vec<Port>) -> Spec {
        Spec { op, keys, ports, outputs: Vec::new() }
    }

    /// An operator with one port, whose outputs begin with its keys.
    pub fn keyed(op: Op, keys: usize, port: Port) -> Spec {
        Spec::new(op, Some(keys), vec![port]).carrying(0, 0..keys)
    }

    pub fn with(mut self, origin: Origin, name: &str, ty: Type) -> Spec {
        self.outputs.push((origin, name.into(), ty));
        self
    }

    pub fn carrying(mut self, role: usize, columns: std::ops::Range<usize>) -> Spec {
        let edge = &self.ports[role.min(self.ports.len() - 1)].edge;
        let carried = |column: usize| {
            let Slot { name, ty, .. } = edge.columns[column].clone();
            (Origin::Carried { role, column }, name, ty)
        };
        self.outputs.extend(columns.map(carried));
        self
    }

    /// Whether two of these would do the same, down to the errors and late rows that they report.
    fn can_be_shared(&self) -> bool {
        let fails = |(origin, ..): &(Origin, _, _)| matches!(origin, Origin::Computed { expr, .. } if expr.can_fail());
        match &self.op {
            Op::Source(_) | Op::LoopEnd { .. } | Op::Gate(_) | Op::Sessions(_) | Op::UniqueIds => false,
            Op::Filter(condition) => !condition.can_fail(),
            _ => !self.outputs.iter().any(fails),
        }
    }
}

/// A function on expressions, for the lowering's own use.
pub fn op<const N: usize>(name: &str, args: [Expr; N]) -> Result<Expr> {
    Expr::call(name, args.into(), &Value::Null)
}

pub fn pointer_from(values: impl IntoIterator<Item = Expr>) -> Result<Expr> {
    Expr::call("pointerFrom", values.into_iter().collect(), &Value::Null)
}

pub fn flag(value: bool) -> Expr {
    Expr::constant(value.into(), Type::Bool)
}

pub fn int(value: i64) -> Expr {
    Expr::constant(value.into(), Type::Int)
}

pub fn null(ty: &Type) -> Expr {
    Expr::constant(Value::Null, ty.clone().optional())
}

/// The columns of an edge as they are.
pub fn unchanged(edge: &Edge, columns: impl IntoIterator<Item = usize>) -> Vec<Named> {
    columns.into_iter().map(|at| (edge.columns[at].name.clone(), edge.expr(at))).collect()
}

impl<'a> Graph<'a> {
    pub fn new(connectors: &'a dyn Connectors, optimize: bool) -> Self {
        Graph {
            nodes: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            functions: Vec::new(),
            connectors,
            optimize,
            durable: false,
            lists_late_rows: false,
            closed_loops: BTreeMap::new(),
            site: "".into(),
            call: "".into(),
            table: None,
            known: HashMap::new(),
            chains: Vec::new(),
        }
    }

    pub fn facts(&self, edge: &Edge) -> Facts {
        self.nodes[edge.node].facts
    }

    pub fn scope(&self, edge: &Edge) -> Option<i64> {
        self.nodes[edge.node].scope
    }

    /// Adds a node to the loop of its inputs, and gives an edge with all its outputs.
    pub fn add(&mut self, spec: Spec) -> Result<Edge> {
        let mut scopes = spec.ports.iter().filter_map(|port| self.scope(&port.edge));
        let scope = scopes.next();
        if scopes.any(|other| Some(other) != scope) {
            bail!("its tables belong to the steps of different loops, and loops do not nest");
        }
        self.add_in(scope, spec)
    }

    pub fn add_in(&mut self, scope: Option<i64>, spec: Spec) -> Result<Edge> {
        if scope.is_some() && spec.op.depends_on_history() {
            bail!(
                "this cannot be done to a table of iterate's step; do it before the loop, or to the loop's result"
            );
        }
        let slot = |(index, (_, name, ty)): (usize, &(Origin, Arc<str>, Type))| Slot {
            index,
            name: name.clone(),
            ty: ty.clone(),
        };
        let columns: Vec<Slot> = spec.outputs.iter().enumerate().map(slot).collect();
        // A log is emptied as it is read, so it must be one node.
        let is_shared = matches!(spec.op, Op::Log(_)) || self.optimize && spec.can_be_shared();
        let likeness = spec.likeness();
        if let Some(&node) = self.known.get(&likeness).filter(|&&node| self.nodes[node].scope == scope) {
            for (kept, (asked, ..)) in self.nodes[node].outputs.iter_mut().zip(&spec.outputs) {
                if let (Origin::Aggregate(kept), Origin::Aggregate(asked)) = (kept, asked) {
                    kept.quiet &= asked.quiet;
                }
            }
            return Ok(Edge { node, columns });
        }
        let chain = 1 + spec.ports.iter().map(|port| self.chains[port.edge.node]).max().unwrap_or(0);
        if chain > MAX_CHAIN {
            bail!("a row would pass more than {MAX_CHAIN} operators; to repeat a step, use rw.iterate");
        }
        self.chains.push(chain);
        let inputs: Vec<Facts> = spec.ports.iter().map(|port| self.facts(&port.edge)).collect();
        let facts = if self.optimize && scope.is_none() { spec.op.facts(&inputs) } else { Facts::default() };
        if is_shared {
            self.known.insert(likeness, self.nodes.len());
        }
        self.nodes.push(Node {
            id: None,
            op: spec.op,
            keys: spec.keys,
            ports: spec.ports,
            outputs: spec.outputs.into_iter().map(|output| output.0).collect(),
            names: columns.iter().map(|slot| slot.name.clone()).collect(),
            types: columns.iter().map(|slot| slot.ty.clone()).collect(),
            facts,
            scope,
            site: self.site.clone(),
            call: self.call.clone(),
            table: self.table,
        });
        Ok(Edge { node: self.nodes.len() - 1, columns })
    }

    /// Records what is known of a node from elsewhere than its operator.
    pub fn assume(&mut self, edge: &Edge, facts: Facts) {
        if self.optimize {
            self.nodes[edge.node].facts = facts;
        }
    }

    /// An operator that passes on all its columns.
    pub fn pass(&mut self, op: Op, keys: Option<usize>, port: Port) -> Result<Edge> {
        let width = port.edge.width();
        self.add(Spec::new(op, keys, vec![port]).carrying(0, 0..width))
    }

    pub fn map(&mut self, edge: &Edge, columns: Vec<Named>) -> Result<Edge> {
        let slot = |index, (name, expr): &Named| Slot { index, name: name.clone(), ty: expr.ty().clone() };
        let picked = columns.iter().map(|named| Some(slot(edge.columns[named.1.as_column()?].index, named)));
        if let Some(columns) = picked.collect() {
            return Ok(Edge { node: edge.node, columns });
        }
        let mut spec = Spec::new(Op::Map, None, vec![edge.clone().fixing(0)]).carrying(0, 0..edge.width());
        let mut slots = Vec::new();
        for named @ (name, expr) in &columns {
            slots.push(slot(expr.as_column().unwrap_or(spec.outputs.len()), named));
            if expr.as_column().is_none() {
                spec = spec.with(
                    Origin::Computed { expr: expr.clone(), name: name.clone() },
                    name,
                    expr.ty().clone(),
                );
            }
        }
        Ok(Edge { columns: slots, ..self.add(spec)? })
    }

    /// Names expressions that the user will not see, after their column if they are one.
    fn hidden(edge: &Edge, exprs: Vec<Expr>) -> impl Iterator<Item = Named> {
        let name = |expr: &Expr| expr.as_column().map_or("$value".into(), |at| edge.columns[at].name.clone());
        exprs.into_iter().map(move |expr| (name(&expr), expr))
    }

    /// `leading`, then the edge's columns.
    pub fn prepend(&mut self, edge: &Edge, leading: Vec<Expr>) -> Result<Edge> {
        self.map(edge, Self::hidden(edge, leading).chain(unchanged(edge, 0..edge.width())).collect())
    }

    /// The edge's columns, then `trailing` as hidden ones.
    pub fn append(&mut self, edge: &Edge, trailing: Vec<Expr>) -> Result<Edge> {
        let trailing = trailing.into_iter().map(|expr| ("$value".into(), expr));
        self.map(edge, unchanged(edge, 0..edge.width()).into_iter().chain(trailing).collect())
    }

    /// Only these columns.
    pub fn compute(&mut self, edge: &Edge, exprs: Vec<Expr>) -> Result<Edge> {
        self.map(edge, Self::hidden(edge, exprs).collect())
    }

    /// A table of a new id and some of the edge's columns.
    pub fn table(&mut self, edge: &Edge, id: Expr, columns: Vec<Named>) -> Result<Edge> {
        self.map(edge, [("$id".into(), id)].into_iter().chain(columns).collect())
    }

    pub fn filter(&mut self, edge: &Edge, condition: Expr) -> Result<Edge> {
        self.pass(Op::Filter(condition), None, edge.clone().fixing(0))
    }

    /// The edges must have the same types.
    pub fn concat(&mut self, edges: Vec<Edge>) -> Result<Edge> {
        let width = edges[0].width();
        self.add(
            Spec::new(Op::Concat, None, edges.into_iter().map(|edge| edge.fixing(0)).collect())
                .carrying(0, 0..width),
        )
    }

    /// Makes each pass of a table its consolidated changes, for an operator that depends on history.
    pub fn settle(&mut self, table: &Edge) -> Result<Edge> {
        if self.facts(table).insert_only {
            return Ok(table.clone());
        }
        self.pass(Op::Consolidate { whole_epoch: false }, Some(1), table.clone().fixing_all())
    }

    /// The distinct rows of an edge.
    pub fn distinct(&mut self, edge: Edge) -> Result<Edge> {
        self.add(Spec::keyed(Op::Reduce, edge.width(), edge.fixing_all()))
    }
}
