//! The changes of type that need no asking.

use rillway_data::Type::{Datetime, DatetimeUtc, Duration, Float, Int, Json, Pointer};
use rillway_data::{Data, Error, MAX_DEPTH, Result, Type, Value, bail};

use crate::Expr;
use crate::kernel::{Call, Nulls, boxed};
use crate::node::{Body, Node, UNTYPED};

/// The name of a conversion that the user did not write.
pub const WIDEN: &str = "widen";

pub fn untyped(expr: &Expr) -> Option<&Value> {
    (expr.node.name == UNTYPED).then_some(&expr.node.detail)
}

pub fn is_written_as_text(ty: &Type) -> bool {
    matches!(ty.required(), Datetime | DatetimeUtc | Duration | Pointer)
}

/// Whether an untyped literal, though of another type, is worth reading as `ty`.
fn adapts(expr: &Expr, ty: &Type) -> bool {
    match (untyped(expr), ty.required()) {
        (Some(_), Json) | (Some(Value::List(_)), Type::List(_) | Type::Tuple(_) | Type::Array(_)) => true,
        (Some(Value::Text(_)), ty) => is_written_as_text(ty),
        _ => false,
    }
}

pub fn may_stand_for(expr: &Expr, ty: &Type) -> bool {
    expr.ty.common(ty).as_ref() == Some(ty) || adapts(expr, ty)
}

pub fn widen(expr: Expr, ty: &Type) -> Result<Expr> {
    if expr.ty.required() == ty.required() {
        return Ok(Expr { ty: ty.clone(), node: expr.node });
    }
    if !may_stand_for(&expr, &ty.clone().optional()) {
        bail!("expected {ty}, got {}", expr.ty);
    }
    let (run, fails): (fn(&mut Call) -> Data, _) =
        match (expr.as_constant(), expr.ty.required(), ty.required()) {
            (Some(marked @ (Value::Null | Value::Error)), ..) => {
                return Ok(Expr::constant(marked.clone(), ty.clone()));
            }
            (Some(value), ..) => return Ok(Expr::constant(ty.admit(&expr.ty.plain(value))?, ty.clone())),
            (_, Int, Float) => (ints_as_floats, false),
            (_, from, _) => (through_plain, matches!(from, Type::List(_) | Type::Tuple(_))),
        };
    let body = Body::Kernel { run: boxed(run), nulls: Nulls::Spread, fails };
    Ok(Node::new(WIDEN, ty.spelling(), vec![expr], body).typed(ty.clone()))
}

pub fn unify(exprs: Vec<Expr>) -> Result<Vec<Expr>> {
    // What has a settled type goes first, so that literals can adapt to it.
    let settled = exprs.iter().filter(|expr| untyped(expr).is_none());
    let mut common: Option<Type> = None;
    for expr in settled.chain(exprs.iter().filter(|expr| untyped(expr).is_some())) {
        common = Some(match common {
            None => expr.ty.clone(),
            Some(so_far) => match so_far.common(&expr.ty) {
                Some(wider) => wider,
                None if adapts(expr, &so_far) => so_far,
                None => return Err(unrelated(&so_far, &expr.ty)),
            },
        });
    }
    let common = common.unwrap_or(Type::Null);
    exprs.into_iter().map(|expr| widen(expr, &common)).collect()
}

#[cold]
fn unrelated(a: &Type, b: &Type) -> Error {
    let fix = match (a.required(), b.required()) {
        (Json, _) | (_, Json) => "use asInt, asFloat, asString or asBool",
        (Datetime, DatetimeUtc) | (DatetimeUtc, Datetime) => {
            "convert one with dt.toUtc or dt.toNaiveInTimezone"
        }
        _ => "convert one with cast",
    };
    Error::new(format!("{a} and {b} have no common type; {fix}"))
}

pub fn ints_as_floats(call: &mut Call) -> Data {
    Data::Float(call.arg(0).as_ints().iter().map(|&n| n as f64).collect())
}

/// Refuses a value that has been wrapped or doubled too often. Its parts are shared, so it may take little memory.
pub fn check_extent(value: &Value) -> Result<()> {
    const MAX_ITEMS: usize = 1 << 24;
    const BYTES_PER_ITEM: usize = 64;
    fn fits(value: &Value, levels: usize, items: &mut usize) -> bool {
        *items += 1 + value.as_str().map_or(0, str::len) / BYTES_PER_ITEM;
        match value {
            _ if *items > MAX_ITEMS => false,
            Value::List(all) => levels > 0 && all.iter().all(|item| fits(item, levels - 1, items)),
            Value::Object(all) => levels > 0 && all.iter().all(|(_, item)| fits(item, levels - 1, items)),
            _ => true,
        }
    }
    let mut items = 0;
    match fits(value, MAX_DEPTH, &mut items) {
        true => Ok(()),
        false if items > MAX_ITEMS => bail!("a value has more than {MAX_ITEMS} items, nested ones included"),
        false => bail!("a value nests more than {MAX_DEPTH} levels deep"),
    }
}

/// Converts as if the value went to JavaScript and came back as the new type.
pub fn through_plain(call: &mut Call) -> Data {
    let (cells, from, to) = (call.cells(0), call.arg_type(0), call.ty);
    let wraps = matches!(from.required(), Type::List(_) | Type::Tuple(_));
    call.each_value(&mut |row| {
        let cell = cells.at(row);
        if wraps {
            check_extent(&cell)?;
        }
        to.admit(&from.plain(&cell))
    })
}
