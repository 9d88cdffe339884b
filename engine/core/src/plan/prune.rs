//! Removes the columns and nodes that no output reads.
//!
//! Demand flows backwards from the sinks. A loop's feedback carries what its variable is asked for, so the
//! pass repeats until nothing more is wanted.

use super::{Edge, Node, Op, Origin, Slot};

/// For each node that is alive, which outputs are read.
type Demand = Vec<Option<Vec<bool>>>;

/// With `columns` false, only whole nodes go.
pub fn prune(nodes: &[Node], columns: bool) -> Vec<Node> {
    let demand = demand(nodes, columns);
    let mut kept: Vec<Node> = Vec::new();
    // For each old node: the node that now stands for it, and the new place of each output.
    let mut moved: Vec<(usize, Vec<usize>)> = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        let Some(read) = &demand[at] else {
            moved.push(Default::default());
            continue;
        };
        let needed = needed_inputs(nodes, at, &demand);
        let follow = |edge: &Edge, keep: &[bool]| {
            let (node, places) = &moved[edge.node];
            let slots = edge.columns.iter().zip(keep).filter(|(_, keep)| **keep);
            let columns = slots.map(|(slot, _)| Slot { index: places[slot.index], ..slot.clone() }).collect();
            Edge { node: *node, columns }
        };
        if only_passes(node, read) {
            let edge = &node.ports[0].edge;
            let (source, places) = &moved[edge.node];
            let place = |origin: &Origin| match origin {
                Origin::Carried { column, .. } => places[edge.columns[*column].index],
                _ => usize::MAX,
            };
            moved.push((*source, node.outputs.iter().map(place).collect()));
            continue;
        }
        let mut new = Node { id: Some(kept.len()), ..node.clone() };
        new.ports.iter_mut().zip(&needed).for_each(|(port, keep)| port.edge = follow(&port.edge, keep));
        let renumbered: Vec<Vec<usize>> = needed.iter().map(|keep| places(keep)).collect();
        let keeps = |(origin, &read): (&Origin, &bool)| match origin {
            Origin::Carried { column, .. } if node.op.passes_columns() => needed[0][*column],
            _ => read || node.op.passes_columns(),
        };
        let outputs: Vec<bool> = node.outputs.iter().zip(read).map(keeps).collect();
        retain(&mut new.outputs, &outputs);
        retain(&mut new.names, &outputs);
        retain(&mut new.types, &outputs);
        renumber(&mut new, &renumbered);
        moved.push((kept.len(), places(&outputs)));
        kept.push(new);
    }
    kept
}

fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next() == Some(&true));
}

/// The new place of each item when only the flagged ones stay.
fn places(keep: &[bool]) -> Vec<usize> {
    keep.iter().scan(0, |next, &keep| Some(std::mem::replace(next, *next + usize::from(keep)))).collect()
}

fn renumber(node: &mut Node, places: &[Vec<usize>]) {
    if let Op::Filter(condition) = &mut node.op {
        *condition = condition.map_columns(&|column| places[0][column]);
    }
    for at in 0..node.outputs.len() {
        let port = if let Origin::Carried { role, .. } = node.outputs[at] { node.port_of(role) } else { 0 };
        match &mut node.outputs[at] {
            Origin::Carried { column, .. } => *column = places[port][*column],
            Origin::Computed { expr, .. } => *expr = expr.map_columns(&|column| places[0][column]),
            Origin::Aggregate(aggregate) => aggregate.args.iter_mut().for_each(|arg| *arg = places[0][*arg]),
            Origin::Own(_) | Origin::Read(_) => {}
        }
    }
}

/// Whether nothing that the node itself makes is read, so that an edge can replace it.
fn only_passes(node: &Node, read: &[bool]) -> bool {
    let unread = |(origin, read): (&Origin, &bool)| !read || matches!(origin, Origin::Carried { .. });
    matches!(node.op, Op::Map | Op::Call(_)) && node.outputs.iter().zip(read).all(unread)
}

fn demand(nodes: &[Node], columns: bool) -> Demand {
    let mut demand: Demand = vec![None; nodes.len()];
    loop {
        let before = demand.clone();
        for (at, node) in nodes.iter().enumerate().rev() {
            let is_root = match node.op {
                Op::Sink(_) => true,
                Op::Feedback(variable) => variable_demand(nodes, variable, &demand).is_some(),
                Op::LoopEnd { .. } => {
                    (0..at).any(|other| nodes[other].scope == node.scope && demand[other].is_some())
                }
                _ => false,
            };
            if is_root {
                demand[at] = Some(Vec::new());
            }
            if let Some(read) = &mut demand[at] {
                if node.is_recomputed() {
                    read[..node.key_count()].fill(true);
                }
                for (port, needed) in node.ports.iter().zip(needed_inputs(nodes, at, &demand)) {
                    let width = nodes[port.edge.node].outputs.len();
                    let read = demand[port.edge.node].get_or_insert_with(|| vec![!columns; width]);
                    port.edge
                        .columns
                        .iter()
                        .zip(needed)
                        .for_each(|(slot, needed)| read[slot.index] |= needed);
                }
            }
        }
        if demand == before {
            return demand;
        }
    }
}

fn variable_demand<'a>(nodes: &[Node], variable: usize, demand: &'a Demand) -> Option<&'a Vec<bool>> {
    demand[nodes.iter().position(|node| node.op == Op::Variable(variable))?].as_ref()
}

/// For each port of a node that is alive, which columns it needs.
fn needed_inputs(nodes: &[Node], at: usize, demand: &Demand) -> Vec<Vec<bool>> {
    let node = &nodes[at];
    if let Op::Feedback(variable) = node.op {
        return variable_demand(nodes, variable, demand).into_iter().cloned().collect();
    }
    let read = demand[at].as_deref().unwrap_or_default();
    let reads_fixed = !only_passes(node, read);
    let fixed =
        |port: &super::Port| (0..port.edge.width()).map(|at| reads_fixed && at < port.fixed).collect();
    let mut needed: Vec<Vec<bool>> = node.ports.iter().map(fixed).collect();
    if let Op::Filter(condition) = &node.op {
        condition.visit_columns(&mut |column| needed[0][column] = true);
    }
    for (origin, _) in node.outputs.iter().zip(read).filter(|(_, read)| **read) {
        match origin {
            Origin::Carried { column, .. } if node.op == Op::Concat => {
                needed.iter_mut().for_each(|port| port[*column] = true);
            }
            Origin::Carried { role, column } => needed[node.port_of(*role)][*column] = true,
            Origin::Computed { expr, .. } => expr.visit_columns(&mut |column| needed[0][column] = true),
            Origin::Aggregate(aggregate) => aggregate.args.iter().for_each(|&arg| needed[0][arg] = true),
            Origin::Own(_) | Origin::Read(_) => {}
        }
    }
    needed
}
