//! Calls that relate tables by their row ids. What they assume of the ids is checked while the pipeline runs.

use rillway_data::{Result, Type, bail};
use rillway_expr::Expr;

use super::calls::{Call, distinct_names, position};
use super::graph::{Graph, Named, flag, int, op, pointer_from, unchanged};
use super::pair::Side;
use super::scope::Scope;
use crate::plan::{Edge, Op};

pub fn check_unique(graph: &mut Graph, table: &Edge) -> Result<Edge> {
    match graph.is_key(&table.pick([0])) {
        true => Ok(table.clone()),
        false => graph.pass(Op::UniqueIds, Some(1), table.clone().fixing(1)),
    }
}

pub fn with_id(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let mut scope = Scope::new(graph, call)?;
    let id = scope.expr(call.field("pointer"))?;
    if *id.ty() != Type::Pointer {
        bail!(
            "the new id must be a pointer, and {} is {}; withIdFrom makes one of any values",
            scope.show(&id),
            id.ty()
        );
    }
    let edge = scope.edge;
    let table = graph.table(&edge, id, unchanged(&edge, 1..call.table(0)?.width()))?;
    check_unique(graph, &table)
}

/// The type that a column has in common with the same column of another table.
fn common(name: &str, a: &Type, b: &Type) -> Result<Type> {
    a.common(b).ok_or_else(|| format!("the column \"{name}\" is {a} in one table and {b} in another").into())
}

/// Another table's columns in the order of `first`, which must have the same names.
pub fn aligned(first: &Edge, other: &Edge) -> Result<Edge> {
    let order = first.columns.iter().map(|slot| position(other, &slot.name)).collect::<Result<Vec<_>>>();
    let complete = other.columns.iter().try_for_each(|slot| position(first, &slot.name).map(drop));
    Ok(other
        .pick(complete.and(order).map_err(|error| error.within("the tables must have the same columns"))?))
}

pub fn concat(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let first = call.table(0)?;
    let tables = call.tables.iter().map(|table| aligned(first, table)).collect::<Result<Vec<_>>>()?;
    let mut types: Vec<Type> = first.types().cloned().collect();
    for (slot, at) in tables.iter().flat_map(|table| table.columns.iter().zip(0..)) {
        types[at] = common(&slot.name, &types[at], &slot.ty)?;
    }
    let mut parts = Vec::new();
    for (table, number) in tables.iter().zip(0..) {
        let id =
            if call.op == "concat" { table.expr(0) } else { pointer_from([table.expr(0), int(number)])? };
        let widen = |at: usize| Ok((table.columns[at].name.clone(), table.expr(at).widen(&types[at])?));
        parts.push(graph.table(table, id, (1..table.width()).map(widen).collect::<Result<_>>()?)?);
    }
    let all = graph.concat(parts)?;
    if call.op == "concat" { check_unique(graph, &all) } else { Ok(all) }
}

/// Two tables joined on their ids.
struct Matched {
    edge: Edge,
    /// Where the second table's columns begin, and where they end.
    right: usize,
    end: usize,
}

impl Matched {
    fn new(graph: &mut Graph, left: &Edge, right: &Edge, pads: [bool; 2]) -> Result<Matched> {
        let edge = graph.join([Side::by_id(left), Side::by_id(right)], pads)?;
        Ok(Matched { edge, right: left.width(), end: left.width() + right.width() })
    }

    fn has(&self, side: usize) -> Expr {
        self.edge.expr(self.end + side)
    }

    fn id(&self) -> Expr {
        self.edge.expr(self.end + 2)
    }

    /// Fails on, and drops, the rows for which `holds` is false. `{}` in the message is the id.
    fn require(&mut self, graph: &mut Graph, holds: Expr, message: &str) -> Result<()> {
        let check = op("ifElse", [holds, flag(true), Expr::fail(message, vec![self.id()], Type::Bool)])?;
        self.edge = graph.filter(&self.edge, check)?;
        Ok(())
    }

    /// A side's columns with their own types, for rows in which that side is there.
    fn columns(&self, start: usize, table: &Edge) -> Vec<Named> {
        let column =
            |(slot, at): (&crate::plan::Slot, usize)| (slot.name.clone(), Expr::column(at, slot.ty.clone()));
        table.columns.iter().zip(start..).skip(1).map(column).collect()
    }
}

pub fn zip(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (left, right) = (call.table(0)?, call.table(1)?);
    // Two selections of one table's columns need no join.
    if graph.optimize && left.node == right.node && left.columns[0].index == right.columns[0].index {
        return distinct_names(Edge {
            node: left.node,
            columns: [&left.columns[..], &right.columns[1..]].concat(),
        });
    }
    let mut both = Matched::new(graph, left, right, [true, true])?;
    both.require(graph, op("and", [both.has(0), both.has(1)])?, "only one of the tables has the id {}")?;
    let columns = [both.columns(0, left), both.columns(both.right, right)].concat();
    distinct_names(graph.table(&both.edge, both.id(), columns)?)
}

pub fn update(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let (old, new) = (call.table(0)?, call.table(1)?);
    let new = &if call.op == "updateRows" { aligned(old, new)? } else { new.clone() };
    let mut both = Matched::new(graph, old, new, [true, true])?;
    if call.op == "updateCells" {
        both.require(graph, both.has(0), "the table has no row with the id {}; updateRows also adds rows")?;
    }
    let mut columns = both.columns(0, old);
    for (name, update) in both.columns(both.right, new) {
        let cell = &mut columns[position(old, &name)? - 1].1;
        common(&name, cell.ty(), update.ty())?;
        *cell = op("ifElse", [both.has(1), update, cell.clone()])?;
    }
    graph.table(&both.edge, both.id(), columns)
}

pub fn subset(graph: &mut Graph, call: &Call) -> Result<Edge> {
    call.tables[1..].iter().try_fold(call.table(0)?.clone(), |table, other| {
        let pads = [call.op == "difference", call.op == "restrict"];
        let mut both = Matched::new(graph, &table, &other.pick([0]), pads)?;
        match call.op {
            "difference" => both.edge = graph.filter(&both.edge, op("not", [both.has(1)])?)?,
            "restrict" => both.require(
                graph,
                both.has(0),
                "the table has no row with the id {}; intersect allows that",
            )?,
            _ => {}
        }
        graph.table(&both.edge, both.id(), both.columns(0, &table))
    })
}
