//! Functions of every type, functions to time, and functions that misbehave when they are given 13.

use std::hint::black_box;

use rillway_udf::export::{Export, Failure, Kind, Layer, Reply, describe, submit};
use rillway_udf::jiff::civil::DateTime;
use rillway_udf::jiff::{SignedDuration, Timestamp};
use rillway_udf::serde_json::Value;
use rillway_udf::{Reducer, http, reducer, udf};

const UNLUCKY: i64 = 13;

#[udf(deterministic)]
fn increment(x: i64) -> i64 {
    x + 1
}

#[udf(deterministic)]
fn shout(word: &str) -> String {
    word.to_ascii_uppercase()
}

/// How many steps of the Collatz sequence lead from `x + 1` to 1.
#[udf(deterministic)]
fn collatz(x: i64) -> i64 {
    let next = |&n: &i64| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(x + 1), next).count() as i64 - 1
}

#[udf]
fn constant() -> &'static str {
    "same"
}

#[udf(deterministic)]
fn simple(flag: bool, n: i64, x: f64, text: &str, bytes: &[u8]) -> (bool, i64, f64, String, Vec<u8>) {
    (flag, n, x, text.into(), bytes.into())
}

#[udf(deterministic)]
fn later(local: DateTime, instant: Timestamp, by: SignedDuration) -> (DateTime, Timestamp, SignedDuration) {
    (local + by, instant + by, by * 2)
}

#[udf(deterministic)]
fn nested(lists: Option<Vec<Option<i64>>>, json: Value) -> (Option<Vec<Option<i64>>>, Value) {
    (lists, json)
}

#[udf]
fn get(url: &str) -> Result<String, String> {
    http::get(url)
}

#[udf]
fn read_file(path: &str) -> std::io::Result<String> {
    std::fs::read_to_string(path)
}

#[udf]
fn refuses(x: i64) -> Result<i64, &'static str> {
    if x == UNLUCKY { Err("not that one") } else { Ok(x) }
}

#[udf]
fn panics(x: i64) -> i64 {
    assert!(x != UNLUCKY, "{x} is unlucky");
    x
}

#[udf]
fn traps(x: i64) -> i64 {
    if x == UNLUCKY { std::process::abort() } else { x }
}

#[udf]
fn loops(x: i64) -> i64 {
    while black_box(x) == UNLUCKY {}
    x
}

#[udf]
fn hoards(x: i64) -> i64 {
    while black_box(x) == UNLUCKY {
        black_box(vec![1_u8; 1 << 20].leak());
    }
    x
}

#[udf]
fn recurses(x: i64) -> i64 {
    if black_box(x) == UNLUCKY { black_box(recurses(x)) + 1 } else { x }
}

/// The reply of a function from int to int, or `wrong` if a row is unlucky.
fn unless_unlucky(layers: &[Layer], wrong: impl Fn(&[i64]) -> Reply) -> Reply {
    match layers {
        [Layer::Ints(cells)] if cells.contains(&UNLUCKY) => wrong(cells),
        _ => only(layers[0].clone()),
    }
}

fn only(layer: Layer) -> Reply {
    Reply { results: vec![layer], failures: Vec::new() }
}

submit!(Export {
    describe: || describe("wrongType", Kind::Function, |(x,): (i64,)| x),
    call: |_, layers| unless_unlucky(layers, |cells| only(Layer::Floats(vec![0.5; cells.len()]))),
});

submit!(Export {
    describe: || describe("wrongLength", Kind::Function, |(x,): (i64,)| x),
    call: |_, layers| unless_unlucky(layers, |cells| only(Layer::Ints(cells[1..].into()))),
});

submit!(Export {
    describe: || describe("wrongRow", Kind::Function, |(x,): (i64,)| x),
    call: |_, layers| {
        let failures = || vec![Failure { row: u32::MAX, message: String::new() }];
        unless_unlucky(layers, |cells| Reply { failures: failures(), ..only(Layer::Ints(cells[1..].into())) })
    },
});

/// The heaviest name. It cannot retract.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Heaviest(f64, String);

#[reducer]
impl Reducer for Heaviest {
    type Input = (String, f64);
    type Output = String;

    fn insert(&mut self, (name, weight): (String, f64)) {
        if weight > self.0 {
            *self = Heaviest(weight, name);
        }
    }

    fn result(&self) -> String {
        self.1.clone()
    }
}
