//! The changes of type that a user asks for: `cast`, `declareType`, and `asInt` with its kin.

use std::fmt::Write;

use rillway_data::Type::{Any, Bool, Float, Int, Json};
use rillway_data::{Data, Error, Result, Type, Value, bail};

use super::{arithmetic, control, text};
use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::Call;
use crate::widen::{ints_as_floats, is_written_as_text, may_stand_for, through_plain, untyped, widen};

pub const FUNCTIONS: Family = &[
    ("cast", |used| change(used, cast)),
    ("declareType", |used| change(used, declare)),
    ("asInt", |used| read_json(used, Int)),
    ("asFloat", |used| read_json(used, Float)),
    ("asString", |used| read_json(used, Type::String)),
    ("asBool", |used| read_json(used, Bool)),
];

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
