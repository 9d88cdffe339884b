//! `.num`: rounding, and filling in for what is missing.

use rillway_data::Type::{Float, Int};
use rillway_data::{Data, Result};

use super::arithmetic::overflow;
use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::{Nulls, boxed};
use crate::node::Body;

pub const FUNCTIONS: Family = &[("num.round", round), ("num.fillNa", fill_na)];

fn round(used: &mut Use) -> Result<Expr> {
    match used.fit(1, &[&[Int, Int], &[Float, Int]])? {
        0 => used.partial(Int, |call| {
            let (cells, decimals) = (call.ints(0), call.ints_or(1, &[0]));
            call.each_int(|row| round_int(cells.at(row), decimals.at(row)))
        }),
        _ => used.total(Float, |call| {
            let (cells, decimals) = (call.floats(0), call.ints_or(1, &[0]));
            Data::Float((0..call.rows).map(|row| round_float(cells.at(row), decimals.at(row))).collect())
        }),
    }
}

fn round_int(n: i64, decimals: i64) -> Result<i64> {
    let step = 10i128.pow(decimals.clamp(-20, 0).unsigned_abs() as u32);
    let (steps, rest) = (i128::from(n).div_euclid(step), i128::from(n).rem_euclid(step));
    let up = 2 * rest > step || (2 * rest == step && steps % 2 != 0);
    i64::try_from((steps + i128::from(up)) * step).map_err(|_| overflow(&Int))
}

/// The powers of ten that a float holds exactly.
const POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10.0;
        at += 1;
    }
    powers
};

/// Rounds the exact value, so 2.675, which is stored as a little less, goes to 2.67.
fn round_float(x: f64, decimals: i64) -> f64 {
    let places = decimals.unsigned_abs().min(400) as usize;
    if decimals < 0 {
        let step = POWERS.get(places).copied().unwrap_or_else(|| libm::pow(10.0, places as f64));
        return if step.is_finite() || !x.is_finite() {
            (x / step.min(f64::MAX)).round_ties_even() * step
        } else {
            0.0
        };
    }
    if let Some(scale) = POWERS.get(places) {
        let scaled = x * scale;
        let rounded = scaled.round_ties_even();
        // Scaling can only have moved the value onto a half, never across one.
        if places == 0 || (scaled.abs() < 1e15 && (scaled - rounded).abs() != 0.5) {
            return rounded / scale;
        }
    }
    format!("{x:.places$}").parse().unwrap_or(x)
}

fn fill_na(used: &mut Use) -> Result<Expr> {
    used.arity(2..=2)?;
    if !matches!(used.ty(0).required(), Int | Float) || !matches!(used.ty(1), Int | Float) {
        return Err(used.refuse("a number that may be null, and one that may not"));
    }
    if *used.unify_from(0)?.required() == Int {
        return used.build(Int, Body::Coalesce);
    }
    let run = boxed(|call| {
        let (cells, numbers, defaults) = (call.cells(0), call.floats(0), call.floats(1));
        let filled =
            |row| if cells.is_null(row) || numbers.at(row).is_nan() { defaults } else { numbers }.at(row);
        Data::Float((0..call.rows).map(filled).collect())
    });
    used.kernel(Float, Nulls::Seen, false, run)
}
