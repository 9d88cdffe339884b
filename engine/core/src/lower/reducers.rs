//! The types of the reducers, and which accumulator each one uses.

use rillway_data::{Options, Result, Type, Value, bail, nearest};
use rillway_expr::Expr;

use super::calls::{field, text};
use super::functions::{fit, returns};
use super::graph::{Graph, int};
use crate::plan::{Reducer, Script};

pub struct Typed {
    pub reducer: Reducer,
    pub args: Vec<Expr>,
    pub skips_nulls_of: Option<usize>,
    pub quiet: bool,
    pub ty: Type,
}

/// What orders the rows of a group.
pub struct Order {
    pub sort_by: Option<Expr>,
    pub id: Expr,
}

const NAMES: &str =
    "any argmax argmin avg count countDistinct earliest latest max min ndarray sortedTuple sum tuple unique";

/// Whether a reducer's result depends on more than the group's current rows.
pub fn depends_on_history(reducer: &Value) -> bool {
    matches!(
        field(reducer, "reducer").as_str(),
        Some("earliest" | "latest" | "statefulSingle" | "statefulMany")
    )
}

impl Typed {
    fn new(reducer: Reducer, args: Vec<Expr>, ty: Type) -> Typed {
        Typed { reducer, args, skips_nulls_of: None, quiet: false, ty }
    }

    fn skipping_nulls(self, of: usize, skips: bool) -> Typed {
        Typed { skips_nulls_of: skips.then_some(of), ..self }
    }
}

pub fn check(graph: &mut Graph, record: &Value, args: Vec<Expr>, order: &Order) -> Result<Typed> {
    let (name, options) = (text(record, "reducer")?, Options::new(field(record, "options"))?);
    let ranked =
        |value: &Expr| vec![order.sort_by.clone().unwrap_or(int(0)), order.id.clone(), value.clone()];
    let typed = match (name, &args[..]) {
        ("count", []) => Typed::new(Reducer::Count, args, Type::Int),
        ("count", [_]) => Typed::new(Reducer::Count, args, Type::Int).skipping_nulls(0, true),
        ("sum" | "avg", [value]) => {
            let (reducer, ty) = match (name, value.ty().required()) {
                ("sum", ty @ (Type::Int | Type::Float | Type::Duration | Type::Array(_))) => {
                    (Reducer::Sum, ty.clone())
                }
                ("avg", Type::Int | Type::Float) => (Reducer::Avg, Type::Float),
                ("avg", Type::Duration) => (Reducer::Avg, Type::Duration),
                _ => bail!("{name} takes numbers or durations, not {}", value.ty()),
            };
            Typed::new(reducer, args.clone(), ty.optional_if(value.ty().is_optional()))
                .skipping_nulls(0, true)
        }
        ("min" | "max", [value]) => {
            let reducer = if name == "min" { Reducer::Min } else { Reducer::Max };
            Typed::new(reducer, args.clone(), value.ty().clone()).skipping_nulls(0, true)
        }
        ("argmin" | "argmax", [by, value @ ..]) if value.len() <= 1 => {
            let value = value.first().unwrap_or(&order.id);
            let (reducer, ty) =
                (if name == "argmin" { Reducer::First } else { Reducer::Last }, value.ty().clone());
            let args = vec![by.clone(), order.id.clone(), value.clone()];
            Typed::new(reducer, args, ty.optional_if(by.ty().admits_null())).skipping_nulls(0, true)
        }
        ("any", [value]) => {
            Typed::new(Reducer::First, vec![int(0), order.id.clone(), value.clone()], value.ty().clone())
        }
        ("earliest", [value]) => Typed::new(Reducer::Earliest, ranked(value), value.ty().clone()),
        ("latest", [value]) => Typed::new(Reducer::Latest, ranked(value), value.ty().clone()),
        ("unique", [value]) => Typed::new(Reducer::Unique, args.clone(), value.ty().clone()),
        ("countDistinct", [_]) => Typed::new(Reducer::CountDistinct, args, Type::Int),
        ("countDistinct", [_, _, ..]) => Typed::new(Reducer::CountDistinct, vec![tuple(args)?], Type::Int),
        ("tuple" | "sortedTuple" | "ndarray", [value]) => {
            let skips = options.flag("skipNulls")? == Some(true);
            let item = if skips { value.ty().required() } else { value.ty() }.clone();
            match (name, &item) {
                ("sortedTuple", _) => {
                    Typed::new(Reducer::Sorted, args.clone(), item.list()).skipping_nulls(0, skips)
                }
                ("tuple", _) => {
                    Typed::new(Reducer::List, ranked(value), item.list()).skipping_nulls(2, skips)
                }
                (_, Type::Int | Type::Float) => {
                    Typed::new(Reducer::List, ranked(value), Type::Array(item.into()))
                        .skipping_nulls(2, skips)
                }
                _ => bail!("ndarray takes ints or floats, not {item}; skipNulls leaves nulls out"),
            }
        }
        ("statefulSingle" | "statefulMany" | "udfReducer", _) => {
            let (values, returns) = (tuple(fit(args, &options, false)?)?, returns(&options)?);
            let rows = Type::Tuple(vec![values.ty().clone(), Type::Int]).list();
            let (state, result) = match name {
                "udfReducer" => (Type::Any.list(), Type::Tuple(vec![Type::Any, returns.clone()])),
                _ => (returns.clone().optional(), returns.clone().optional()),
            };
            let function =
                graph.function(field(record, "function"), vec![state, rows], result, Value::Null)?;
            let script = match name {
                "udfReducer" => Script::Fold { function, retracts: options.flag("retract")? == Some(true) },
                _ => Script::Stateful { function, takes_deletions: name == "statefulMany" },
            };
            Typed::new(Reducer::Script(script), ranked(&values), returns)
        }
        _ if NAMES.split(' ').any(|known| known == name) => {
            bail!("{name} cannot take {} arguments", args.len())
        }
        _ => bail!("unknown reducer \"{name}\"; {}", nearest(name, NAMES.split(' '))),
    };
    options.finish().map(|()| typed)
}

fn tuple(values: Vec<Expr>) -> Result<Expr> {
    Expr::call("makeTuple", values, &Value::Null)
}
