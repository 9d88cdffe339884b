//! Equality, order and null checks.
//!
//! Equality is that of keys: null equals null, and NaN equals NaN. NaN is neither less nor greater than a float.

use rillway_data::{Data, Mark, Result, Type, Value, sort};

use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::{Call, Nulls, boxed, place, zip};

pub const FUNCTIONS: Family = &[
    ("eq", |used| equality(used, true)),
    ("ne", |used| equality(used, false)),
    ("lt", |used| order(used, 0, false)),
    ("le", |used| order(used, 0, true)),
    ("gt", |used| order(used, 1, false)),
    ("ge", |used| order(used, 1, true)),
    ("isNull", |used| null_check(used, true)),
    ("isNotNull", |used| null_check(used, false)),
    ("isIn", is_in),
];

fn equality(used: &mut Use, wanted: bool) -> Result<Expr> {
    used.arity(2..=2)?;
    used.unify_from(0)?;
    used.kernel(Type::Bool, Nulls::Seen, false, boxed(move |call| negated_if(!wanted, equal(call, 1))))
}

fn negated_if(negate: bool, mut flags: Vec<bool>) -> Data {
    if negate {
        flags.iter_mut().for_each(|flag| *flag = !*flag);
    }
    Data::Bool(flags)
}

/// Compares the first argument with another.
fn equal(call: &Call, other: usize) -> Vec<bool> {
    let (left, right) = (call.arg(0), call.arg(other));
    let rows = 0..left.len().max(right.len());
    let mut flags: Vec<bool> = match (left.data(), right.data()) {
        (Data::Int(a), Data::Int(b)) => zip(a, b, |a, b| a == b),
        (Data::Float(a), Data::Float(b)) => zip(a, b, |a, b| a.to_bits() == b.to_bits()),
        (Data::Id(a), Data::Id(b)) => zip(a, b, |a, b| a == b),
        (Data::Bool(a), Data::Bool(b)) => zip(a, b, |a, b| a == b),
        (Data::Text(_), _) => {
            let (a, b) = (call.strings(0), call.strings(other));
            rows.map(|row| a.bytes(row) == b.bytes(row)).collect()
        }
        _ => {
            let (a, b) = (call.cells(0), call.cells(other));
            rows.map(|row| a.at(row) == b.at(row)).collect()
        }
    };
    if !left.marks().is_empty() || !right.marks().is_empty() {
        let (a, b) = (call.cells(0), call.cells(other));
        flags.iter_mut().enumerate().for_each(|(row, flag)| *flag &= a.is_null(row) == b.is_null(row));
    }
    flags
}

/// Whether argument `low` is less than the other one.
fn order(used: &mut Use, low: usize, or_equal: bool) -> Result<Expr> {
    used.arity(2..=2)?;
    if used.args.iter().any(|arg| arg.ty.admits_null()) {
        return Err(used.refuse("two values of one type that has an order"));
    }
    used.unify_from(0)?;
    used.total(Type::Bool, move |call| {
        // `a <= b` is `!(b < a)`, except for NaN.
        let (first, second) = if or_equal { (1 - low, low) } else { (low, 1 - low) };
        let less = match (call.arg(first).data(), call.arg(second).data()) {
            (Data::Int(a), Data::Int(b)) => zip(a, b, |a, b| a < b),
            (Data::Float(a), Data::Float(b)) if or_equal => return Data::Bool(zip(a, b, |a, b| b <= a)),
            (Data::Float(a), Data::Float(b)) => zip(a, b, |a, b| a < b),
            (Data::Text(_), _) => {
                let (a, b) = (call.strings(first), call.strings(second));
                (0..call.rows).map(|row| a.bytes(row) < b.bytes(row)).collect()
            }
            _ => {
                let (a, b) = (call.cells(first), call.cells(second));
                (0..call.rows).map(|row| a.at(row) < b.at(row)).collect()
            }
        };
        negated_if(or_equal, less)
    })
}

fn null_check(used: &mut Use, wanted: bool) -> Result<Expr> {
    used.arity(1..=1)?;
    let run = boxed(move |call| match call.arg(0).marks() {
        [] => Data::Bool(vec![!wanted; call.rows]),
        marks => Data::Bool(marks.iter().map(|mark| (*mark == Mark::Null) == wanted).collect()),
    });
    used.kernel(Type::Bool, Nulls::Seen, false, run)
}

/// The constants leave the arguments for a sorted list, so that a long one costs a row only its logarithm.
fn is_in(used: &mut Use) -> Result<Expr> {
    used.arity(1..=usize::MAX)?;
    used.unify_from(0)?;
    let constant = |arg: &Expr| arg.as_constant().filter(|value| **value != Value::Error).cloned();
    let mut listed: Vec<Value> = used.args[1..].iter().filter_map(constant).collect();
    let others = used.args.split_off(1);
    used.args.extend(others.into_iter().filter(|arg| constant(arg).is_none()));
    sort::unstable(&mut listed, Ord::cmp);
    used.detail = Value::List(listed.iter().map(|value| used.ty(0).plain(value)).collect());
    let has_null = listed.iter().any(Value::is_null);
    listed.retain(|value| !value.is_null());
    let ints: Vec<i64> = listed.iter().filter_map(Value::as_int).collect();
    let run = boxed(move |call| {
        let (column, cells) = (call.arg(0), call.cells(0));
        let mut found: Vec<bool> = match column.data() {
            Data::Int(cells) => cells.iter().map(|n| ints.binary_search(n).is_ok()).collect(),
            Data::Text(texts) => texts
                .iter()
                .map(|text| listed.binary_search_by_key(&Some(text), Value::as_str).is_ok())
                .collect(),
            _ => (0..column.len()).map(|row| listed.binary_search(&cells.at(row)).is_ok()).collect(),
        };
        for (flag, _) in found.iter_mut().zip(column.marks()).filter(|(_, mark)| **mark == Mark::Null) {
            *flag = has_null;
        }
        for other in 1..call.arity() {
            let same = equal(call, other);
            let either = |row| found[place(found.len(), row)] || same[place(same.len(), row)];
            found = (0..call.rows).map(either).collect();
        }
        Data::Bool(found)
    });
    used.kernel(Type::Bool, Nulls::Seen, false, run)
}
