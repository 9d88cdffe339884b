//! Changes of type: widening, which needs no asking, and `cast`, `declareType` and `asInt` with its kin.

use std::fmt::Write;

use rillway_data::Type::{Any, Bool, Datetime, DatetimeUtc, Duration, Float, Int, Json, Pointer};
use rillway_data::{Data, Error, MAX_DEPTH, Result, Type, Value, bail};

use crate::check::{Family, Use};
use crate::kernel::{Call, Nulls, boxed};
use crate::node::{Body, Node, UNTYPED};
use crate::{Expr, arithmetic, control, text};

pub const FUNCTIONS: Family = &[
    ("cast", |used| change(used, cast)),
    ("declareType", |used| change(used, declare)),
    ("asInt", |used| read_json(used, Int)),
    ("asFloat", |used| read_json(used, Float)),
    ("asString", |used| read_json(used, Type::String)),
    ("asBool", |used| read_json(used, Bool)),
];

/// The name of a conversion that the user did not write.
pub const WIDEN: &str = "widen";

fn untyped(expr: &Expr) -> Option<&Value> {
    (expr.node.name == UNTYPED).then_some(&expr.node.detail)
}

fn is_written_as_text(ty: &Type) -> bool {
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

/// Unifies the arguments from `first` on, and gives their type.
pub fn unify_from(used: &mut Use, first: usize) -> Result<Type> {
    let unified = unify(used.args.split_off(first)).map_err(|error| error.within(used.name))?;
    used.args.extend(unified);
    Ok(used.ty(first).clone())
}

fn ints_as_floats(call: &mut Call) -> Data {
    Data::Float(call.arg(0).as_ints().iter().map(|&n| n as f64).collect())
}

/// Refuses a value that a loop has wrapped too often.
pub fn check_depth(value: &Value) -> Result<()> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::List(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(entries) => levels > 0 && entries.iter().all(|(_, item)| fits(item, levels - 1)),
            _ => true,
        }
    }
    if fits(value, MAX_DEPTH) { Ok(()) } else { bail!("a value nests more than {MAX_DEPTH} levels deep") }
}

/// Converts as if the value went to JavaScript and came back as the new type.
fn through_plain(call: &mut Call) -> Data {
    let (cells, from, to) = (call.cells(0), call.arg_type(0), call.ty);
    let wraps = matches!(from.required(), Type::List(_) | Type::Tuple(_));
    call.each_value(&mut |row| {
        let cell = cells.at(row);
        if wraps {
            check_depth(&cell)?;
        }
        to.admit(&from.plain(&cell))
    })
}

/// A null stays null if the new type allows it, and is an error if not.
fn change(used: &mut Use, convert: fn(&mut Use, Type) -> Result<Expr>) -> Result<Expr> {
    used.arity(1..=1)?;
    let to = Type::parse(used.options.required("type")?)?;
    if used.ty(0).admits_null() && !to.admits_null() {
        let present = control::unwrap(used)?;
        used.args = vec![present];
    }
    if may_stand_for(&used.args[0], &to) {
        let widened = widen(used.args.remove(0), &to)?;
        return Ok(untyped(&widened).cloned().map_or(widened, |value| Expr::constant(value, to)));
    }
    convert(used, to)
}

fn declare(used: &mut Use, to: Type) -> Result<Expr> {
    let from = used.ty(0);
    let nested = |ty: &Type| matches!(ty.required(), Type::List(_) | Type::Tuple(_) | Type::Array(_));
    // The product of two vectors is an array without dimensions: a number.
    let open = |ty: &Type| matches!(ty.required(), Json | Type::Array(_));
    if !(from.common(&to).is_some() || open(from) || *to.required() == Json || nested(from) && nested(&to)) {
        bail!("{}: a value of type {from} is never of type {to}", used.name);
    }
    used.partial(to, through_plain)
}

fn cast(used: &mut Use, to: Type) -> Result<Expr> {
    let scalar = |ty: &Type| matches!(ty, Bool | Int | Float | Type::String);
    match (used.ty(0).required(), to.required()) {
        (Int, Float) => used.total(to, ints_as_floats),
        (Float, Int) => used.partial(to, |call| {
            let cells = call.floats(0);
            call.each_int(|row| whole_part(cells.at(row)))
        }),
        (Type::String, Int) => used.partial(to, |call| {
            let texts = call.strings(0);
            call.each_int(|row| text::parse_int(texts.at(row)))
        }),
        (Type::String, Float) => used.partial(to, |call| {
            let texts = call.strings(0);
            call.each_float(|row| text::parse_float(texts.at(row)))
        }),
        (Bool | Int | Float, Type::String) => used.total(to, |call| {
            let cells = call.cells(0);
            call.each_string(&mut |row, out| write_scalar(&cells.at(row), out))
        }),
        (from, target) if scalar(from) && scalar(target) => used.total(to, cast_scalars),
        (Any | Json, target) if scalar(target) => used.partial(to, cast_scalars),
        (from, Type::String) if is_written_as_text(from) => used.total(to, through_plain),
        (Type::String, target) if is_written_as_text(target) => used.partial(to, through_plain),
        (from, _) => {
            let refusal = format!("cast cannot convert {from} to {to}");
            declare(used, to).map_err(|_| refusal.into())
        }
    }
}

fn whole_part(x: f64) -> Result<i64> {
    arithmetic::truncate(x).ok_or_else(|| Error::new("an int cannot hold the value"))
}

fn write_scalar(value: &Value, out: &mut String) -> Result<()> {
    let written = match value {
        Value::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
        Value::Int(n) => write!(out, "{n}"),
        Value::Float(x) => write!(out, "{x}"),
        Value::Text(text) => out.write_str(text),
        _ => Err(std::fmt::Error),
    };
    written.map_err(|_| Error::new("only a bool, a number or a string casts to string"))
}

fn cast_scalars(call: &mut Call) -> Data {
    let (cells, to) = (call.cells(0), call.ty.required());
    call.each_value(&mut |row| {
        Ok(match (&*cells.at(row), to) {
            (Value::Bool(flag), Int) => i64::from(*flag).into(),
            (Value::Bool(flag), Float) => f64::from(u8::from(*flag)).into(),
            (Value::Int(n), Bool) => (*n != 0).into(),
            (Value::Float(x), Bool) => (*x != 0.0).into(),
            (Value::Float(x), Int) => whole_part(*x)?.into(),
            (Value::Text(text), Bool) => (!text.is_empty()).into(),
            (Value::Text(text), Int) => text::parse_int(text)?.into(),
            (Value::Text(text), Float) => text::parse_float(text)?.into(),
            (value, Type::String) => {
                let mut text = String::new();
                write_scalar(value, &mut text)?;
                text.into()
            }
            (value, _) => to.admit(value)?,
        })
    })
}

fn read_json(used: &mut Use, ty: Type) -> Result<Expr> {
    used.arity(1..=1)?;
    if !matches!(used.ty(0).required(), Json | Any) {
        bail!("{} reads a json value, not {}; cast converts between other types", used.name, used.ty(0));
    }
    used.partial(ty.optional(), |call| {
        let (cells, ty) = (call.cells(0), call.ty.required());
        call.each_value(&mut |row| ty.admit(&cells.at(row)))
    })
}
