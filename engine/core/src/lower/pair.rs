//! Adds an operator that has a left and a right side.

use rillway_data::{Result, Type};
use rillway_expr::Expr;

use super::graph::{Graph, Spec};
use crate::plan::{Asof, Axis, Direction, Edge, Join, Op, Origin, Slot};

/// One side of a binary operator: a table, its keys, and what else the operator reads.
#[derive(Clone)]
pub struct Side {
    pub edge: Edge,
    pub keys: Vec<Expr>,
    pub fixed: Vec<Expr>,
}

impl Side {
    pub fn new(edge: &Edge, keys: Vec<Expr>) -> Side {
        Side { edge: edge.clone(), keys, fixed: Vec::new() }
    }

    pub fn by_id(table: &Edge) -> Side {
        Side::new(table, vec![table.expr(0)])
    }

    pub fn and(mut self, fixed: Expr) -> Side {
        self.fixed.push(fixed);
        self
    }
}

impl Graph<'_> {
    /// A binary operator. The result has the left columns, the right columns, and the keys. A side is optional
    /// if the other is padded. A hash join also tells, before the keys, whether each side is there.
    pub fn pair(&mut self, op: Op, sides: [Side; 2], pads: [bool; 2]) -> Result<Edge> {
        let keys = sides[0].keys.len();
        let mut ports = Vec::new();
        for Side { edge, keys, fixed } in &sides {
            let leading = [keys.clone(), fixed.clone()].concat();
            ports.push(self.prepend(edge, leading)?.fixing(keys.len() + fixed.len()));
        }
        let has_flags = matches!(op, Op::Join(_));
        let mut spec = Spec::new(op, Some(keys), ports).carrying(0, 0..keys);
        let mut slots = Vec::new();
        for (role, side) in sides.iter().enumerate() {
            let (fixed, is_optional) = (keys + side.fixed.len(), pads[1 - role]);
            for (column, Slot { name, ty, .. }) in side.edge.columns.iter().enumerate() {
                // A key need not be stored a second time.
                let key =
                    side.keys.iter().position(|key| key.as_column() == Some(column)).filter(|_| !is_optional);
                let ty = ty.clone().optional_if(is_optional);
                slots.push(Slot {
                    index: key.unwrap_or(spec.outputs.len()),
                    name: name.clone(),
                    ty: ty.clone(),
                });
                if key.is_none() {
                    spec = spec.with(Origin::Carried { role, column: fixed + column }, name, ty);
                }
            }
        }
        let flags = spec.outputs.len()..spec.outputs.len() + if has_flags { 2 } else { 0 };
        for role in 0..flags.len() {
            spec = spec.with(Origin::Own(role), "$present", Type::Bool);
        }
        let all = self.add(spec)?;
        slots.extend(all.pick(flags.chain(0..keys)).columns);
        Ok(Edge { node: all.node, columns: slots })
    }

    pub fn join(&mut self, sides: [Side; 2], pads: [bool; 2]) -> Result<Edge> {
        self.pair(Op::Join(Join { pads, as_of_now: false }), sides, pads)
    }
}

pub fn looking(axis: Axis, direction: Direction, pads: bool) -> Asof {
    Asof { axis, direction, pads, is_strict: false, spares_newest: false }
}

/// The columns of each asking row, then those of its match. `answers` has its time and its id as fixed columns.
pub fn nearest(graph: &mut Graph, asking: Side, answers: Side, asof: Asof) -> Result<Edge> {
    graph.pair(Op::AsofJoin(asof), [asking, answers], [asof.pads, false])
}
