//! Single results and messages. An expression is JSON: `[name, ...arguments]`, with the options last,
//! `["lit", value, type]`, or an untyped literal.

use rillway_data::{Result, Type, Value};
use rillway_expr::Expr;

fn build(source: &Value) -> Result<Expr> {
    let Some([name, rest @ ..]) = source.as_list() else { return Expr::literal(source, None) };
    match (name.as_str().unwrap(), rest) {
        ("lit", [value, ty]) => Expr::literal(value, Some(Type::parse(ty)?)),
        (name, [args @ .., options @ Value::Object(_)]) => Expr::call(name, each(args)?, options),
        (name, args) => Expr::call(name, each(args)?, &Value::Null),
    }
}

fn each(sources: &[Value]) -> Result<Vec<Expr>> {
    sources.iter().map(build).collect()
}

fn outcome(source: &str) -> String {
    let expr = match build(&serde_json::from_str(source).unwrap()) {
        Ok(expr) => expr,
        Err(error) => return format!("refused: {error}"),
    };
    let mut faults = Vec::new();
    let value = expr.evaluate(&[], 1, &mut faults).value(0);
    match faults.first() {
        Some(fault) => format!("fails: {}", fault.message),
        None => format!("{}: {}", expr.ty(), expr.ty().plain(&value)),
    }
}

/// An expected outcome that ends in `…` gives only the start.
#[test]
fn outcomes_are_as_listed() {
    let cases = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wrong = |line: &str| {
        let (source, expected) = line.split_once(" => ").unwrap();
        let got = outcome(source);
        let right = expected.strip_suffix('…').map_or(got == expected, |start| got.starts_with(start));
        (!right).then(|| format!("{line}\n    got {got}\n"))
    };
    let report: String = cases.filter_map(wrong).collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn depth_is_limited() {
    let deeper = |expr| Expr::call("add", vec![expr, Expr::literal(&1.into(), None)?], &Value::Null);
    let nest = |levels| (1..levels).try_fold(Expr::literal(&1.into(), None)?, |expr, _| deeper(expr));
    assert_eq!(nest(256).unwrap().evaluate(&[], 1, &mut Vec::new()).value(0), 256.into());
    assert!(nest(257).unwrap_err().message.contains("at most 256 levels"));
}

#[test]
fn it_is_shown_as_it_was_written() {
    let sum = Expr::call("add", vec![Expr::column(0, Type::Int), Expr::column(1, Type::Float)], &Value::Null);
    let text = Expr::call("cast", vec![sum.unwrap()], &Value::object([("type", "string".into())])).unwrap();
    let moved = text.map_columns(&|index| index + 1);
    assert_eq!(moved.show(&|index| format!("c{index}")), r#"c1.add(c2).cast("string")"#);
    assert_eq!(moved.map_columns(&|index| index - 1), text);
}
