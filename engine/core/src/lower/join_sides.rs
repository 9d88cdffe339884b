//! What all joins start from and end with: two sides with their keys, and their pairs.

use rillway_data::{Result, Value, bail};
use rillway_expr::Expr;

use super::calls::{Call, field, list};
use super::graph::{Graph, pointer_from};
use super::pair::Side;
use super::scope::{Scope, walk};
use crate::plan::Edge;

/// The matches of a join: the left columns, from `right` on the right ones, and an id for each pair.
pub struct Pairs {
    pub edge: Edge,
    pub right: usize,
    pub id: Expr,
    pub may_repeat_ids: bool,
}

impl Pairs {
    /// With the id made of both sides' ids and of `more`.
    pub fn new(edge: Edge, right: usize, more: Option<Expr>) -> Result<Pairs> {
        let id = pointer_from([edge.expr(0), edge.expr(right)].into_iter().chain(more))?;
        Ok(Pairs { edge, right, id, may_repeat_ids: false })
    }
}

pub fn pads(call: &Call, default: [bool; 2]) -> Result<[bool; 2]> {
    let ways = [
        ("inner", [false, false]),
        ("left", [true, false]),
        ("right", [false, true]),
        ("outer", [true, true]),
    ];
    Ok(call.options.choice("how", &ways)?.unwrap_or(default))
}

/// The two halves of a condition, the left one first.
fn halves(condition: &Value) -> Result<[&Value; 2]> {
    let reads = |expr, input| {
        let mut reads = false;
        walk(expr, &mut |inner| {
            reads |= *field(inner, "of") == Value::Int(input);
            true
        });
        reads
    };
    match (field(condition, "call").as_str(), list(field(condition, "args"))?) {
        (Some("eq"), [a, b]) if !reads(a, 1) && !reads(b, 0) => Ok([a, b]),
        (Some("eq"), [a, b]) if !reads(a, 0) && !reads(b, 1) => Ok([b, a]),
        (Some("and"), _) => bail!("give several conditions as an array, not with `and`"),
        _ => bail!(
            "a condition must be `eq` between the left row and the right; put any other in .filter((l, r) => …)"
        ),
    }
}

/// Both tables with their keys, and with the options `times` as their fixed columns.
pub fn sides(graph: &mut Graph, call: &Call, times: Option<[&'static str; 2]>) -> Result<[Side; 2]> {
    let conditions = list(call.field("on"))?.iter().map(halves).collect::<Result<Vec<_>>>()?;
    let mut side = |input: usize| -> Result<Side> {
        let mut scope = Scope::on(graph, call, input, call.table(input)?)?;
        let keys = scope.exprs(conditions.iter().map(|halves| halves[input]))?;
        let fixed = scope.exprs(times.map(|names| call.options.required(names[input])).transpose()?)?;
        Ok(Side { edge: scope.edge, keys, fixed })
    };
    let [mut left, mut right] = [side(0)?, side(1)?];
    let show = |edge: &Edge, expr: &Expr| {
        format!("{} is {}", expr.show(&|at| edge.columns[at].name.to_string()), expr.ty())
    };
    for (a, b) in
        left.keys.iter_mut().chain(&mut left.fixed).zip(right.keys.iter_mut().chain(&mut right.fixed))
    {
        match Expr::unify(vec![a.clone(), b.clone()]).as_deref() {
            Ok([first, second]) => (*a, *b) = (first.clone(), second.clone()),
            _ => bail!(
                "the left {}, but the right {}; cast one of them",
                show(&left.edge, a),
                show(&right.edge, b)
            ),
        }
    }
    Ok([left, right])
}
