//! Adds the nodes that only running needs: exchanges between workers, and cuts in very long chains.
//!
//! An exchange is left out where the rows that must meet are on one worker already.

use super::{Edge, Node, Op, Origin, Settings, Slot};

/// Batches go down a chain by recursion, so a chain is cut after this many nodes.
const CHAIN: usize = 200;

#[derive(Default)]
struct Placed {
    nodes: Vec<Node>,
    /// For each node, the outputs whose hash chose each row's worker, if that is known.
    partitions: Vec<Option<Vec<usize>>>,
    depths: Vec<usize>,
    /// Restored state is shared out by its keys alone, so a durable plan must do the same.
    durable: bool,
    /// The loop variables of which no partition is known.
    scattered: Vec<usize>,
}

pub fn distribute(nodes: Vec<Node>, settings: Settings) -> Vec<Node> {
    // A loop's variable is assumed to stay where its start is. Where the feedback disagrees, try again without.
    let mut scattered = Vec::new();
    loop {
        let placed = place(nodes.clone(), settings, &scattered);
        let disagrees = |node: &Node| {
            let Op::Feedback(variable) = node.op else { return None };
            let assumed =
                &placed.partitions[placed.nodes.iter().position(|n| n.op == Op::Variable(variable))?];
            (assumed.is_some() && *assumed != placed.partition_on(&node.ports[0].edge)).then_some(variable)
        };
        match placed.nodes.iter().find_map(disagrees) {
            Some(variable) => scattered.push(variable),
            None => return placed.nodes,
        }
    }
}

fn place(nodes: Vec<Node>, Settings { workers, optimize, durable }: Settings, scattered: &[usize]) -> Placed {
    let mut placed = Placed { durable, scattered: scattered.to_vec(), ..Placed::default() };
    let mut moved: Vec<usize> = Vec::new();
    for mut node in nodes {
        // A loop consolidates whichever columns pruning has left it.
        if matches!(node.op, Op::Consolidate { .. }) && node.ports[0].fixed == 0 {
            node.keys = Some(node.ports[0].edge.width());
        }
        for port in 0..node.ports.len() {
            let edge = &mut node.ports[port].edge;
            edge.node = moved[edge.node];
            if placed.depths[edge.node] >= CHAIN {
                placed.insert(Op::Hold, &mut node, port);
            }
            if workers > 1 && node.keys.is_some() && !(optimize && placed.is_together(&node, port)) {
                let compact = |origin: &Origin| !matches!(origin, Origin::Aggregate(a) if !a.is_compact());
                let combine = optimize
                    && node.op == Op::Reduce
                    && !node.is_recomputed()
                    && node.outputs.iter().all(compact);
                placed.insert(Op::Exchange { combine }, &mut node, port);
            }
        }
        moved.push(placed.push(node));
    }
    placed
}

impl Placed {
    fn push(&mut self, node: Node) -> usize {
        let partition = match node.op {
            Op::Exchange { .. } => Some((0..node.key_count()).collect()),
            Op::Gate(_) | Op::Call(_) if self.durable => None,
            Op::Source(_) | Op::Log(_) | Op::LoopEnd { .. } => None,
            Op::Variable(variable) if self.scattered.contains(&variable) => None,
            Op::Concat => {
                let mut all = node.ports.iter().map(|port| self.partition_on(&port.edge));
                all.next().flatten().filter(|first| all.all(|other| other.as_ref() == Some(first)))
            }
            _ => self.partition_on(&node.ports[0].edge).and_then(|columns| {
                let carried =
                    |column| node.outputs.iter().position(|o| *o == Origin::Carried { role: 0, column });
                columns.into_iter().map(carried).collect()
            }),
        };
        let depth = node.inputs().map(|input| self.depths[input] + 1).max().filter(|_| node.op != Op::Hold);
        self.partitions.push(partition);
        self.depths.push(depth.unwrap_or(0));
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The partition as columns of an edge, if it has them all.
    fn partition_on(&self, edge: &Edge) -> Option<Vec<usize>> {
        let position = |&output: &usize| edge.columns.iter().position(|slot| slot.index == output);
        self.partitions[edge.node].as_ref()?.iter().map(position).collect()
    }

    fn is_together(&self, node: &Node, port: usize) -> bool {
        let Some(columns) = self.partition_on(&node.ports[port].edge) else { return false };
        match node.op {
            _ if self.durable || node.ports.len() > 1 => columns.into_iter().eq(0..node.key_count()),
            // Rows cancel only if they are equal in all columns, and a whole epoch's go by id to its writer.
            Op::Consolidate { whole_epoch: false } => true,
            _ => columns.iter().all(|&column| column < node.key_count()),
        }
    }

    /// Puts a node that passes its columns on before a port of `consumer`.
    fn insert(&mut self, op: Op, consumer: &mut Node, port: usize) {
        let edge = consumer.ports[port].edge.clone();
        let source = &self.nodes[edge.node];
        let node = Node {
            id: None,
            op,
            ports: vec![edge.clone().fixing(0)],
            outputs: (0..edge.width()).map(|column| Origin::Carried { role: 0, column }).collect(),
            names: edge.columns.iter().map(|slot| slot.name.clone()).collect(),
            types: edge.types().cloned().collect(),
            facts: source.facts,
            scope: source.scope.filter(|_| source.scope == consumer.scope),
            ..consumer.clone()
        };
        let columns =
            edge.columns.into_iter().enumerate().map(|(index, slot)| Slot { index, ..slot }).collect();
        let is_twin = |other: &Node| {
            (&other.op, other.keys, &other.ports, other.scope)
                == (&node.op, node.keys, &node.ports, node.scope)
        };
        // One that combines belongs to its reduce alone.
        let twin = self.nodes.iter().position(is_twin).filter(|_| node.op != Op::Exchange { combine: true });
        consumer.ports[port].edge = Edge { node: twin.unwrap_or_else(|| self.push(node)), columns };
    }
}
