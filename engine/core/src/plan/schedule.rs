//! Puts the nodes in the order in which an epoch finishes them.
//!
//! Small inputs come first, each with all that depends on it alone, so that a join has its small side whole
//! before the large one streams past. The nodes of a loop stand together, and the logs come last.

use rillway_data::sort;

use super::{Node, Op};

pub fn schedule(mut nodes: Vec<Node>, input_size: impl Fn(usize) -> u64) -> Vec<Node> {
    // A node's stage is that of the last source which it depends on; its anchor keeps a loop together.
    let mut places: Vec<((u64, usize), usize)> = Vec::new();
    let loop_end = |scope| nodes.iter().position(|n| n.scope == scope && matches!(n.op, Op::LoopEnd { .. }));
    let anchors: Vec<usize> = nodes
        .iter()
        .enumerate()
        .map(|(at, node)| node.scope.and_then(|_| loop_end(node.scope)).unwrap_or(at))
        .collect();
    for (at, node) in nodes.iter().enumerate() {
        let stage = match node.op {
            Op::Source(input) => (input_size(input).min(u64::MAX - 1), at),
            Op::Log(_) => (u64::MAX, at),
            _ => node.inputs().map(|input| places[input].0).max().unwrap_or_default(),
        };
        places.push((stage, anchors[at]));
        if matches!(node.op, Op::LoopEnd { .. }) {
            let members = || (0..=at).filter(|&member| anchors[member] == at);
            let stage = members().map(|member| places[member].0).max().unwrap_or_default();
            members().for_each(|member| places[member].0 = stage);
        }
    }
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    let rank = |at: usize| (places[at], !matches!(nodes[at].op, Op::Variable(_)));
    sort::stable(&mut order, |a, b| rank(*a).cmp(&rank(*b)));
    let mut moved = vec![0; nodes.len()];
    order.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
    nodes.iter_mut().flat_map(|node| &mut node.ports).for_each(|port| port.edge.node = moved[port.edge.node]);
    order.into_iter().map(|at| nodes[at].clone()).collect()
}
