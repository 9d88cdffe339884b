//! The Rust tests and the conformance suite.

use std::process::Command;

use anyhow::Result;

use super::Tally;
use crate::tools::{self, cargo, command};

const CONFORMANCE: &str = "tests/conformance/rillway.js";

pub fn rust(tally: &mut Tally) -> Result<()> {
    tally.run(cargo().args(["test", "--no-fail-fast", "--workspace", "--exclude", "rillway"]))?;
    crate::postgres::install()?;
    // Alone, its dependencies have the features that they have in `cargo run`, and are compiled once.
    tally.run(cargo().args(["test", "--no-fail-fast", "--package", "rillway"]))
}

pub fn conformance(tally: &mut Tally) -> Result<()> {
    let rillway = tools::rillway(false)?;
    for threads in ["1", "4"] {
        tally.run(command(&rillway).args(["run", CONFORMANCE, "--threads", threads]))?;
    }
    Ok(())
}

pub fn conformance_in_node(tally: &mut Tally) -> Result<()> {
    crate::wasm::build(true)?;
    tally.run(command("node").arg(CONFORMANCE))
}

/// No result may depend on the machine's time zone.
pub fn zones(tally: &mut Tally) -> Result<()> {
    const CASES: [&str; 2] = ["expressions", "windows/naive_datetimes_know_no_zone"];
    let rillway = super::examples::hosts()?;
    for zone in ["Pacific/Kiritimati", "America/St_Johns", "Europe/Berlin"] {
        tally.run(command(&rillway).env("TZ", zone).args(["run", CONFORMANCE, "--"]).args(CASES))?;
        tally.run(command("node").env("TZ", zone).arg(CONFORMANCE).args(CASES))?;
    }
    Ok(())
}

/// The benchmarks' NEXMark and TPC-H pipelines against DuckDB, on little data.
pub fn queries(tally: &mut Tally) -> Result<()> {
    let mut runner = crate::bench::workloads(&tools::rillway(false)?);
    tally.run(runner.args(["--workload", "nexmark", "tpch", "--scale", "0.02", "--threads", "2", "--peer"]))
}

/// The command as users run it, and user functions in both hosts.
pub fn command_line(tally: &mut Tally) -> Result<()> {
    end_to_end(tally, "tests/command")
}

pub fn components(tally: &mut Tally) -> Result<()> {
    crate::chromium::install()?;
    crate::components::build()?;
    crate::components::build_python()?;
    end_to_end(tally, "tests/components")
}

/// Checkpoints and clusters.
pub fn durable(tally: &mut Tally) -> Result<()> {
    crate::components::build()?;
    let rillway = tools::rillway(false)?;
    tally.run(command(rillway).args(["run", CONFORMANCE, "--processes", "2", "--threads", "2"]))?;
    end_to_end(tally, "tests/durable")
}

fn end_to_end(tally: &mut Tally, folder: &str) -> Result<()> {
    tally.run(&mut node_tests(folder, &[])?)
}

fn node_tests(folder: &str, options: &[&str]) -> Result<Command> {
    let mut tests = tools::files(&tools::root().join(folder), "js")?;
    tests.retain(|path| path.to_string_lossy().ends_with(".test.js"));
    let mut node = command("node");
    node.env("RILLWAY", super::examples::hosts()?).env("CARGO_TARGET_DIR", tools::target_dir());
    node.args(["--test", "--test-reporter", "spec"]).args(options).args(tests);
    Ok(node)
}

/// The npm package, in Node and in Chromium.
pub fn web(tally: &mut Tally) -> Result<()> {
    crate::chromium::install()?;
    end_to_end(tally, "tests/web")
}

/// One browser at a time: each keeps two cores busy.
pub fn playground(tally: &mut Tally) -> Result<()> {
    crate::chromium::install()?;
    let site = crate::playground::build()?;
    tally.run(node_tests("playground/tests", &["--test-concurrency=1"])?.env("PLAYGROUND", site))
}
