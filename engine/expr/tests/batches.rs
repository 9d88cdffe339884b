//! Random expressions, of every function, over awkward cells: a batch must give what its rows give one at a
//! time, and a constant what a column gives.

use std::sync::Arc;

use fastrand::Rng;
use rillway_data::{Column, Type, Value};
use rillway_expr::Expr;

const FUNCTIONS: &str = "add sub mul div floorDiv mod pow neg abs matmul eq ne lt le gt ge and or xor not isNull \
    isNotNull isIn at get asInt asFloat asString asBool ifElse coalesce require unwrap makeTuple fillError \
    pointerFrom cast declareType num.round num.fillNa str.len str.lower str.upper str.title str.swapCase \
    str.reversed str.strip str.replace str.count str.find str.rfind str.slice str.startsWith str.endsWith \
    str.removePrefix str.removeSuffix str.parseInt str.parseFloat str.parseBool str.split str.contains \
    str.matches dt.year dt.weekday dt.hour dt.days dt.floor dt.round dt.timestamp dt.fromTimestamp \
    dt.toDuration dt.strftime dt.strptime dt.toUtc dt.toNaiveInTimezone dt.addDurationInTimezone \
    dt.subtractDateTimeInTimezone";

const SAMPLES: [(&str, &str); 12] = [
    ("bool", "[true, false]"),
    ("int", "[0, 1, -1, 2, -7, 64, 9223372036854775807, -9223372036854775808]"),
    ("float", "[0, 0.5, -2.5, 3, 1e308, -1e-308]"),
    ("string", r#"["", "a", "é😀a", " 12", "nan", "s", "%Y", "2020", "Europe/Berlin", "yes"]"#),
    ("datetime", r#"["2021-03-28T02:30", "1677-09-21T00:12:44", "2262-04-11T23:47:16"]"#),
    ("datetimeUtc", r#"["2021-10-31T00:30Z", "1677-09-21T00:12:44Z", "2262-04-11T23:47:16Z"]"#),
    ("duration", r#"["0s", "15m", "-PT1H", "2562047h"]"#),
    ("json", r#"[null, 1, "a", [1, 0.5], {"a": {"s": true}}]"#),
    ("any", r#"[null, 1, 0.5, "a", [1, [2]]]"#),
    ("int?[]", "[[], [1], [null, 2]]"),
    ("[int, string]", r#"[[0, ""], [1, "a"]]"#),
    ("array<int>", "[[], [[]], [1, 2], [[1, 2], [3, 9223372036854775807]], [[[1]]]]"),
];

const ROWS: usize = 6;

fn cell(rng: &mut Rng, ty: &Type, samples: &str) -> Value {
    let samples: Vec<Value> = serde_json::from_str(samples).unwrap();
    match rng.u8(..12) {
        0 => Value::Error,
        // Also without a `?`, as after `assume_present`.
        1 => Value::Null,
        2..5 if ty.is_optional() => Value::Null,
        _ => ty.admit(rng.choice(&samples).unwrap()).unwrap(),
    }
}

/// An expression, and its twin in which each constant is a column.
type Twins = (Expr, Expr);

fn grow(rng: &mut Rng, name: &str, pool: &[Twins]) -> Option<Twins> {
    let args: Vec<&Twins> = (0..rng.usize(1..=3)).map(|_| rng.choice(pool).unwrap()).collect();
    let options = match name {
        "cast" | "declareType" => Value::object([("type", rng.choice(pool).unwrap().0.ty().spelling())]),
        _ => Value::Null,
    };
    let first = Expr::call(name, args.iter().map(|arg| arg.0.clone()).collect(), &options).ok()?;
    let second = Expr::call(name, args.iter().map(|arg| arg.1.clone()).collect(), &options).ok()?;
    (first.ty() == second.ty()).then_some((first, second))
}

fn check((expr, twin): &Twins, columns: &[Arc<Column>]) {
    let run = |expr: &Expr, columns: &[Arc<Column>], rows| {
        let mut faults = Vec::new();
        let cells: Vec<Value> = expr.evaluate(columns, rows, &mut faults).values().collect();
        assert!(expr.can_fail() || faults.is_empty(), "{expr:?}");
        let fault =
            |row| faults.iter().find(|fault| fault.row as usize == row).map(|fault| fault.message.clone());
        cells.into_iter().enumerate().map(|(row, cell)| (cell, fault(row))).collect::<Vec<_>>()
    };
    let alone = |row| {
        let cells: Vec<_> = columns.iter().map(|column| Arc::new(column.slice(row..row + 1))).collect();
        run(twin, &cells, 1)
    };
    let expected: Vec<_> = (0..ROWS).flat_map(alone).collect();
    let shown = expr.show(&|index| format!("c{index}"));
    assert_eq!(run(twin, columns, ROWS), expected, "{shown}");
    let outcome =
        |rows: Vec<(Value, Option<String>)>| rows.into_iter().map(|(cell, fault)| (cell, fault.is_some()));
    assert!(outcome(run(expr, columns, ROWS)).eq(outcome(expected)), "{shown}");
}

#[test]
fn a_batch_gives_what_its_rows_give() {
    let mut untried: Vec<&str> = FUNCTIONS.split_whitespace().collect();
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let (mut columns, mut pool) = (Vec::new(), Vec::new());
        for (spelling, samples) in SAMPLES {
            let ty = Type::parse(&spelling.into()).unwrap();
            for ty in [ty.clone(), ty.clone(), ty.clone().optional()] {
                let column = Expr::column(columns.len(), ty.clone());
                pool.push((column.clone(), column));
                columns.push(Arc::new(Column::from_values(&ty, (0..ROWS).map(|_| cell(rng, &ty, samples)))));
            }
            let value = cell(rng, &ty, samples);
            pool.push((Expr::constant(value.clone(), ty.clone()), Expr::column(columns.len(), ty.clone())));
            columns.push(Arc::new(Column::repeat(&ty, &value, ROWS)));
        }
        for _ in 0..200 {
            let name = rng.choice(FUNCTIONS.split_whitespace().collect::<Vec<_>>()).unwrap();
            if let Some(twins) = (0..500).find_map(|_| grow(rng, name, &pool)) {
                check(&twins, &columns);
                untried.retain(|other| *other != name);
                pool.push(twins);
            }
        }
    }
    assert_eq!(untried, [""; 0]);
}
