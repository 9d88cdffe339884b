//! An expression as a user would write it.

use rillway_data::Value;

use crate::Expr;
use crate::check::FREE;
use crate::node::{Body, Node};
use crate::widen::WIDEN;

pub fn expression(expr: &Expr, column: &dyn Fn(usize) -> String) -> String {
    let Node { name, detail, args, body, .. } = &*expr.node;
    let mut parts: Vec<String> = args.iter().map(|arg| expression(arg, column)).collect();
    match (body, detail.get("type")) {
        (Body::Column(index), _) => return column(*index),
        (Body::Constant(_), _) => return expr.ty.plain(detail).to_string(),
        _ if *name == WIDEN => return parts.concat(),
        (_, Some(ty)) => parts.push(ty.to_string()),
        _ if detail.is_null() || *detail == Value::Object([].into()) => {}
        _ => parts.push(detail.to_string()),
    }
    match parts.split_first().filter(|_| !FREE.contains(name)) {
        Some((receiver, rest)) if args[0].as_constant().is_some() => {
            format!("lit({receiver}).{name}({})", rest.join(", "))
        }
        Some((receiver, rest)) => format!("{receiver}.{name}({})", rest.join(", ")),
        None => format!("{name}({})", parts.join(", ")),
    }
}
