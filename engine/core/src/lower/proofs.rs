//! What can be proved of a table's rows, so that a check or a consolidation may be left out, or a mistake found.

use std::collections::BTreeSet;

use rillway_data::Type;
use rillway_expr::Expr;

use super::graph::Graph;
use crate::plan::{Edge, Node, Op, Origin};

impl Graph<'_> {
    /// Follows columns up through maps and filters to a node that gives one row per key, and returns that node
    /// with the outputs that the columns determine, and whether the columns are made of those alone.
    fn keyed_origin(&self, edge: &Edge) -> Option<(&Node, Vec<usize>, bool)> {
        let mut is_whole = true;
        let (mut node, mut outputs) =
            (&self.nodes[edge.node], edge.columns.iter().map(|s| s.index).collect::<Vec<_>>());
        while matches!(node.op, Op::Map | Op::Filter(_)) {
            let input = &node.ports[0].edge;
            let sources = |&output: &usize| match &node.outputs[output] {
                Origin::Computed { expr, .. } => {
                    let args = expr.as_pointer().unwrap_or_default();
                    let columns: Vec<usize> = args.iter().filter_map(Expr::as_column).collect();
                    is_whole &= expr.as_pointer().is_some() && columns.len() == args.len();
                    columns
                }
                carried => vec![carried.column()],
            };
            outputs = outputs.iter().flat_map(sources).map(|column| input.columns[column].index).collect();
            node = &self.nodes[input.node];
        }
        (self.optimize && matches!(node.op, Op::Reduce | Op::Upsert(_))).then_some((node, outputs, is_whole))
    }

    /// Whether no two rows can agree in all these columns.
    pub fn is_unique(&self, columns: &Edge) -> bool {
        self.keyed_origin(columns)
            .is_some_and(|(node, known, _)| (0..node.key_count()).all(|key| known.contains(&key)))
    }

    /// Whether these columns are made of a key and nothing else, so that they are unique and never an error.
    pub fn is_key(&self, columns: &Edge) -> bool {
        self.is_unique(columns)
            && self.keyed_origin(columns).is_some_and(|(node, known, is_whole)| {
                is_whole && known.iter().all(|&at| at < node.key_count())
            })
    }

    /// The types of the values that a table's ids are made of, if those are the same for all its rows.
    pub fn key_types(&self, table: &Edge) -> Option<Vec<Type>> {
        let (mut found, mut seen) = (None, BTreeSet::new());
        let mut open = vec![(table.node, table.columns[0].index)];
        while let Some((at, output)) = open.pop() {
            let node = &self.nodes[at];
            let (ports, column) = match (&node.outputs[output], &node.op) {
                (Origin::Computed { expr, .. }, _) => {
                    let types: Vec<Type> =
                        expr.as_pointer()?.iter().map(|value| value.ty().clone()).collect();
                    if *found.get_or_insert_with(|| types.clone()) != types {
                        return None;
                    }
                    continue;
                }
                // A loop's step may change the ids.
                _ if node.scope.is_some() => return None,
                (&Origin::Carried { column, .. }, Op::Concat) => (&node.ports[..], column),
                (&Origin::Carried { column, .. }, Op::Join(join))
                    if join.pads[1] && column < node.key_count() =>
                {
                    (&node.ports[..], column)
                }
                (&Origin::Carried { role, column }, op)
                    if matches!(op, Op::Join(_)) || node.ports.len() == 1 =>
                {
                    (node.ports.get(role..=role)?, column)
                }
                _ => return None,
            };
            let sources = ports.iter().map(|port| (port.edge.node, port.edge.columns[column].index));
            open.extend(sources.filter(|source| seen.insert(*source)));
        }
        found
    }

    /// Whether its rows come from a reduce, which is silent unless a group has really changed.
    pub fn is_reduced(&self, table: &Edge) -> bool {
        self.keyed_origin(table).is_some_and(|(node, ..)| node.op == Op::Reduce)
    }

    /// Whether no two changes of a pass can cancel.
    pub fn is_consolidated(&self, table: &Edge) -> bool {
        self.facts(table).insert_only
            || self.keyed_origin(table).is_some_and(|(node, known, _)| {
                (0..node.outputs.len())
                    .all(|output| known.contains(&output) || &*node.names[output] == "$position")
            })
    }
}
