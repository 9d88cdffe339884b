//! Logic, and the functions that choose between values. `evaluate` runs the ones that skip arguments.

use rillway_data::Type::{Bool, Int};
use rillway_data::{Data, Mark, Result};

use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::{Nulls, boxed, zip};
use crate::node::Body;

pub const FUNCTIONS: Family = &[
    ("and", |used| logic(used, Body::ShortCircuit { decisive: false }, |a, b| a & b)),
    ("or", |used| logic(used, Body::ShortCircuit { decisive: true }, |a, b| a | b)),
    ("xor", |used| {
        let run = boxed(|call| Data::Bool(zip(call.arg(0).as_bools(), call.arg(1).as_bools(), |a, b| a ^ b)));
        logic(used, Body::Kernel { run, nulls: Nulls::Spread, fails: false }, |a, b| a ^ b)
    }),
    ("not", |used| {
        used.takes(&[Bool])?;
        used.total(Bool, |call| Data::Bool(call.arg(0).as_bools().iter().map(|flag| !flag).collect()))
    }),
    ("ifElse", |used| {
        used.arity(3..=3)?;
        if *used.ty(0) != Bool {
            return Err(used.refuse("a bool and two values"));
        }
        let ty = used.unify_from(1)?;
        used.build(ty, Body::IfElse)
    }),
    ("coalesce", |used| {
        used.arity(1..=usize::MAX)?;
        let optional = used.args.iter().all(|arg| arg.ty.is_optional());
        let ty = used.unify_from(0)?;
        used.build(ty.required().clone().optional_if(optional), Body::Coalesce)
    }),
    ("require", |used| {
        used.arity(1..=usize::MAX)?;
        used.build(used.ty(0).clone().optional(), Body::Require)
    }),
    ("fillError", |used| {
        used.arity(2..=2)?;
        let ty = used.unify_from(0)?;
        used.build(ty, Body::FillError)
    }),
    ("unwrap", |used| {
        used.arity(1..=1)?;
        unwrap(used)
    }),
];

/// On ints it works bit by bit.
fn logic(used: &mut Use, on_bools: Body, on_ints: fn(i64, i64) -> i64) -> Result<Expr> {
    match used.fit(2, &[&[Bool, Bool], &[Int, Int]])? {
        0 => used.build(Bool, on_bools),
        _ => {
            used.total(Int, move |call| Data::Int(zip(call.arg(0).as_ints(), call.arg(1).as_ints(), on_ints)))
        }
    }
}

/// The only argument, with an error in place of each null.
pub fn unwrap(used: &mut Use) -> Result<Expr> {
    let run = boxed(|call| {
        let column = call.arg(0);
        for (row, _) in column.marks().iter().enumerate().filter(|(_, mark)| **mark == Mark::Null) {
            call.fail(row, "the value is null");
        }
        column.data().clone()
    });
    used.kernel(used.ty(0).required().clone(), Nulls::Seen, true, run)
}
