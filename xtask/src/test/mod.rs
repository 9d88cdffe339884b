//! `cargo xtask test`: runs every step, even after one fails, and ends with the counts.

mod examples;
mod installs;
mod lint;
mod random;
mod suites;
mod tally;

use std::time::Instant;

use anyhow::{Context, Result};
use tally::Tally;

type Step = (&'static str, fn(&mut Tally) -> Result<()>);

const STEPS: &[Step] = &[
    ("rustfmt", lint::rustfmt),
    ("clippy", lint::clippy),
    ("clippy-wasm", lint::clippy_wasm),
    ("eslint", lint::eslint),
    ("tsc", lint::tsc),
    ("ruff", lint::ruff),
    ("mypy", lint::mypy),
    ("rust", suites::rust),
    ("conformance", suites::conformance),
    ("conformance-node", suites::conformance_in_node),
    ("zones", suites::zones),
    ("random", random::random),
    ("queries", suites::queries),
    ("command", suites::command_line),
    ("components", suites::components),
    ("durable", suites::durable),
    ("web", suites::web),
    ("playground", suites::playground),
    ("examples", examples::examples),
    ("docs", examples::docs),
    ("install", installs::packages),
];

/// These take minutes more and see only what is committed, so they run only when they are named.
const ON_REQUEST: &[Step] = &[("install-git", installs::git)];

pub fn run(names: &[String]) -> Result<()> {
    let known = || STEPS.iter().chain(ON_REQUEST);
    let named = |name: &String| {
        let all = || known().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        known()
            .find(|(step, _)| step == name)
            .with_context(|| format!("no step is named {name}; there are {}", all()))
    };
    let steps = if names.is_empty() {
        STEPS.iter().collect()
    } else {
        names.iter().map(named).collect::<Result<Vec<_>>>()?
    };
    let (mut total, mut lines) = (Tally::default(), Vec::new());
    for (name, step) in steps {
        println!("\n== {name}");
        let (mut tally, start) = (Tally::default(), Instant::now());
        let outcome = step(&mut tally).inspect_err(|error| println!("{name}: {error:#}"));
        tally.failed = tally.failed.max(usize::from(outcome.is_err()));
        let verdict = if tally.failed == 0 { "ok" } else { "FAILED" };
        let tests =
            if tally.passed == 0 { String::new() } else { format!("{} tests", tally.passed + tally.failed) };
        lines.push(format!("{name:<18}{verdict:<8}{:>5} s  {tests}", start.elapsed().as_secs()));
        total += tally;
    }
    println!("\n{}\n\n{total}", lines.join("\n"));
    if total.failed > 0 {
        std::process::exit(1);
    }
    Ok(())
}
