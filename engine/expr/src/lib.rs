//! Typed expressions over the columns of a batch, evaluated a column at a time.
//!
//! Each function is one entry in its family's table: a check that applies the type rules to a
//! [`check::Use`] and picks the kernel. Nothing is decided about types while rows are flowing.

mod check;
mod evaluate;
mod functions;
mod kernel;
mod node;
mod show;
mod widen;

use std::sync::Arc;

use rillway_data::{Column, Mark, Result, Type, Value};

pub use crate::functions::ZONE_RULES;
use crate::kernel::Nulls;
use crate::node::{Body, Node};

/// A checked expression. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    ty: Type,
    node: Arc<Node>,
}

/// A row on which an expression failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub row: u32,
    pub message: String,
}

rillway_data::wire!(struct Fault { row, message });

impl Expr {
    /// Input column `index`, as `ty`. `ty` may lack the column's `?` where a null check has narrowed it.
    pub fn column(index: usize, ty: Type) -> Expr {
        Node::new("column", Value::Int(index as i64), Vec::new(), Body::Column(index)).typed(ty)
    }

    /// A physical value of `ty`. `Value::Null` and `Value::Error` (which reports no fault) are allowed for any type.
    pub fn constant(value: Value, ty: Type) -> Expr {
        Node::constant(node::TYPED, value, ty)
    }

    /// A plain value as the user wrote it, with the type of `rw.lit(value, type)` if given, else `Type::of`.
    /// Untyped text adapts when it meets a datetime, duration or pointer.
    pub fn literal(plain: &Value, ty: Option<Type>) -> Result<Expr> {
        let name = if ty.is_some() { node::TYPED } else { node::UNTYPED };
        let ty = ty.unwrap_or_else(|| Type::of(plain));
        Ok(Node::constant(name, ty.admit(plain)?, ty))
    }

    /// A function or method by its public name: "add", "ifElse", "str.lower", "dt.floor", "num.round", "isIn"
    /// (the values are further arguments), "makeObject" (arguments alternate key literal and value),
    /// "pointerFrom" (`Id::of_rows`; a null is hashed like any value, unless `options` is `{ optional: true }`),
    /// "cast" and "declareType" (`options` is `{ type }`)… The receiver is `args[0]`. `options` is the user's
    /// options object or `Value::Null`.
    pub fn call(name: &str, args: Vec<Expr>, options: &Value) -> Result<Expr> {
        functions::call(name, args, options)
    }

    /// Fails on every row that evaluates it, with `message`, in which each `{}` shows the next of `shown`.
    pub fn fail(message: &str, shown: Vec<Expr>, ty: Type) -> Expr {
        let template = message.to_owned();
        let run = kernel::boxed(move |call| {
            for row in 0..call.rows {
                call.fail_with(row, &|call| {
                    let mut parts = template.splitn(call.arity() + 1, "{}");
                    let start = parts.next().unwrap_or_default().to_owned();
                    parts.enumerate().fold(start, |text, (arg, part)| text + &call.shown(arg, row) + part)
                });
            }
            Column::repeat(call.ty, &Value::Error, call.rows).into_parts().0
        });
        Node::new("fail", message.into(), shown, Body::Kernel { run, nulls: Nulls::Seen, fails: true })
            .typed(ty)
    }

    /// Converts to `ty`, which is `Type::common` of its type and another (or adapts untyped text).
    pub fn widen(self, ty: &Type) -> Result<Expr> {
        widen::widen(self, ty)
    }

    /// Widens all to their common type, adapting untyped text, as `eq` and `coalesce` do.
    pub fn unify(exprs: Vec<Expr>) -> Result<Vec<Expr>> {
        widen::unify(exprs)
    }

    /// The same values without the `?`, unchecked: for where the caller has ruled nulls out. Kernels still
    /// pass a null through, and never panic on one.
    pub fn assume_present(self) -> Expr {
        Expr { ty: self.ty.required().clone(), node: self.node }
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The input column that it passes on unchanged (whatever the `?`), if that is all it does.
    pub fn as_column(&self) -> Option<usize> {
        if let Body::Column(index) = self.node.body { Some(index) } else { None }
    }

    /// The physical value, if it is a constant.
    pub fn as_constant(&self) -> Option<&Value> {
        matches!(self.node.body, Body::Constant(_)).then_some(&self.node.detail)
    }

    /// The arguments, if it is a `pointerFrom`.
    pub fn as_pointer(&self) -> Option<&[Expr]> {
        let never_null = matches!(self.node.body, Body::Kernel { nulls: Nulls::Seen, .. });
        (self.node.name == "pointerFrom" && never_null).then_some(&self.node.args)
    }

    /// Calls `visit` with each input column that it reads.
    pub fn visit_columns(&self, visit: &mut dyn FnMut(usize)) {
        self.as_column().into_iter().for_each(&mut *visit);
        self.node.args.iter().for_each(|arg| arg.visit_columns(visit));
    }

    /// The same expression over renumbered columns.
    pub fn map_columns(&self, map: &dyn Fn(usize) -> usize) -> Expr {
        let Node { name, detail, args, body, .. } = &*self.node;
        match body {
            Body::Column(index) => Expr::column(map(*index), self.ty.clone()),
            _ if args.is_empty() => self.clone(),
            _ => {
                let args = args.iter().map(|arg| arg.map_columns(map)).collect();
                Node::new(name, detail.clone(), args, body.clone()).typed(self.ty.clone())
            }
        }
    }

    /// Whether it can report a fault.
    pub fn can_fail(&self) -> bool {
        self.node.can_fail
    }

    /// As a user would write it, for `explain` and for messages.
    pub fn show(&self, name: &dyn Fn(usize) -> String) -> String {
        show::expression(self, name)
    }

    /// The result for `rows` rows. A row that fails gets `Mark::Error` and one entry in `faults`, unless a
    /// `fillError` around it catches it. An error that was already in an input cell spreads without a new fault.
    pub fn evaluate(&self, columns: &[Arc<Column>], rows: usize, faults: &mut Vec<Fault>) -> Arc<Column> {
        match &self.node.body {
            Body::Column(index) => return columns[*index].clone(),
            Body::Constant(cell) if rows == 1 => return cell.clone(),
            _ if rows == 0 => return Arc::new(Column::empty(&self.ty)),
            _ => {}
        }
        let mut found = Vec::new();
        let result = evaluate::Rows::all(columns, rows).evaluate(self, Some(&mut found));
        if !found.is_empty() {
            // Two arguments can fail on one row: the first to do so is its cause.
            let mut unreported = vec![true; rows];
            debug_assert!(
                found.iter().all(|fault| result.mark(fault.row as usize % result.len()) == Mark::Error)
            );
            faults.extend(
                found.into_iter().filter(|fault| std::mem::take(&mut unreported[fault.row as usize])),
            );
        }
        Arc::new(kernel::spread(result, &self.ty, rows).into_owned())
    }
}
