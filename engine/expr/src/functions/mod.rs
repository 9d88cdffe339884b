//! All functions, by family, and finding one by its name.

mod arithmetic;
mod compare;
mod control;
mod convert;
mod datetime;
mod datetime_text;
mod matmul;
mod nested;
mod numbers;
mod text;
mod text_search;
mod zones;

use rillway_data::{Error, Options, Result, Value, bail, nearest};

pub use self::zones::ZONE_RULES;
use crate::Expr;
use crate::check::{Family, Use};

/// Evaluation recurses this deep, also on the small stack of wasm.
const MAX_DEPTH: u32 = 256;
const MAX_SIZE: u32 = 1_000_000;

const FAMILIES: [Family; 12] = [
    arithmetic::FUNCTIONS,
    compare::FUNCTIONS,
    control::FUNCTIONS,
    convert::FUNCTIONS,
    nested::FUNCTIONS,
    matmul::FUNCTIONS,
    numbers::FUNCTIONS,
    text::FUNCTIONS,
    text_search::FUNCTIONS,
    datetime::FUNCTIONS,
    datetime_text::FUNCTIONS,
    zones::FUNCTIONS,
];

pub fn call(name: &str, args: Vec<Expr>, options: &Value) -> Result<Expr> {
    let Some((name, check)) = FAMILIES.into_iter().flatten().find(|(known, _)| *known == name) else {
        return Err(unknown(name));
    };
    let mut used = Use { name, args, options: Options::new(options)?, detail: options.clone() };
    let expr = check(&mut used)?;
    used.options.finish().map_err(|error| error.within(name))?;
    if expr.node.depth > MAX_DEPTH || expr.node.size > MAX_SIZE {
        bail!(
            "an expression has at most {MAX_DEPTH} levels and {MAX_SIZE} parts; \
             compute a part of it as a column first"
        );
    }
    Ok(expr)
}

#[cold]
fn unknown(name: &str) -> Error {
    let split = |name: &'static str| name.split_once('.').unwrap_or(("", name));
    let (space, method) = name.split_once('.').unwrap_or(("", name));
    let known = || FAMILIES.into_iter().flatten().map(|(known, _)| (*known, split(known)));
    let hint = match known().find(|(_, parts)| parts.1 == method) {
        Some((elsewhere, _)) => format!("did you mean \"{elsewhere}\"?"),
        None => nearest(method, known().filter(|(_, parts)| parts.0 == space).map(|(_, parts)| parts.1)),
    };
    Error::new(format!("unknown method \"{name}\"; {hint}"))
}
