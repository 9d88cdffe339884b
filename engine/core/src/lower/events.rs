//! What every kind of window takes, and what it gives.

use rillway_data::Result;
use rillway_expr::Expr;

use super::calls::Call;
use super::graph::{Graph, Named};
use super::reduce::Reducers;
use super::reducers::Typed;
use super::scope::Scope;
use super::timeline::Timeline;
use crate::plan::Edge;

/// The rows that are to be put into windows. The time and any instance are their last columns.
pub struct Events<'v> {
    pub rows: Edge,
    pub time: Expr,
    pub instance: Vec<Expr>,
    pub timeline: Timeline,
    pub reducers: Reducers<'v>,
}

/// One row per window: any instance first, and the reducers last.
pub struct Windowed {
    pub groups: Edge,
    pub bounds: Vec<Named>,
}

impl Events<'_> {
    /// Reduces rows that begin with these events' columns, by instance and `window`.
    pub fn reduce(
        &self,
        graph: &mut Graph,
        call: &Call,
        rows: &Edge,
        window: Vec<Expr>,
        extra: Vec<Typed>,
    ) -> Result<Edge> {
        let rows = self.reducers.prepare(graph, rows)?;
        let keys = [self.instance.clone(), window].concat();
        self.reducers.reduce(Scope::on(graph, call, 0, &rows)?, keys, Some(self.time.clone()), extra)
    }
}
