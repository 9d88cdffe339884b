//! Operators that look at each row alone. They store nothing, and treat a deletion as they did its insertion.

use std::sync::Arc;

use rillway_data::{Batch, Column};
use rillway_expr::Expr;

use super::{show_row, without_errors};
use crate::context::{Context, Operator};
use crate::plan::{Node, Origin, Sign};

/// Evaluates an expression and reports its failures, with the cells that it read.
fn evaluate(expr: &Expr, name: &str, batch: &Batch, cx: &mut Context) -> Arc<Column> {
    let mut faults = Vec::new();
    let column = expr.evaluate(&batch.columns, batch.len(), &mut faults);
    for fault in faults {
        let mut read = Vec::new();
        expr.visit_columns(&mut |column| read.push(column));
        let row = show_row(&cx.node().ports[0].edge, batch, fault.row as usize, read);
        let message = match name.strip_prefix('$') {
            Some(_) => format!("{}: {}", cx.node().call, fault.message),
            None => format!("column \"{name}\": {}", fault.message),
        };
        cx.fail_row(message, row, batch.diffs[fault.row as usize]);
    }
    column
}

pub struct Map(pub Vec<Origin>);

impl Operator for Map {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let column = |origin: &Origin| match origin {
            Origin::Computed { expr, name } => evaluate(expr, name, &batch, cx),
            carried => batch.columns[carried.column()].clone(),
        };
        let columns = self.0.iter().map(column).collect();
        cx.emit(Batch { columns, diffs: batch.diffs });
    }
}

/// A row whose condition is null or an error is dropped: such a cell holds `false`.
pub struct Filter {
    condition: Expr,
    kept: Vec<usize>,
}

impl Filter {
    pub fn new(condition: &Expr, node: &Node) -> Filter {
        Filter { condition: condition.clone(), kept: node.outputs.iter().map(Origin::column).collect() }
    }
}

impl Operator for Filter {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let condition = evaluate(&self.condition, "$condition", &batch, cx);
        let holds = condition.as_bools();
        cx.emit(batch.project(&self.kept).filter(|row| holds[row]));
    }
}

pub struct DropErrors;

impl Operator for DropErrors {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let width = batch.columns.len();
        cx.emit(without_errors(batch, width));
    }
}

impl Operator for Sign {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        cx.emit(match self {
            Sign::Negate => batch.negated(),
            Sign::DropDeletions => batch.filter(|row| batch.diffs[row] > 0),
            Sign::FromFlag => {
                let batch = without_errors(batch, 1);
                let diffs =
                    batch.columns[0].as_bools().iter().map(|&flag| if flag { 1 } else { -1 }).collect();
                Batch { diffs: Arc::new(diffs), columns: batch.columns }
            }
        });
    }
}

pub struct DropForgetting;

impl Operator for DropForgetting {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        if !cx.moment().forgetting {
            cx.emit(batch);
        }
    }
}
