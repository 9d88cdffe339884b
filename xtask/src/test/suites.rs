//! The Rust tests and the conformance suite.

use anyhow::Result;

use super::Tally;
use crate::tools::{self, cargo, command};

const CONFORMANCE: &str = "tests/conformance/rillway.js";

pub fn rust(tally: &mut Tally) -> Result<()> {
    tally.run(cargo().args(["test", "--no-fail-fast", "--workspace", "--exclude", "rillway"]))?;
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
    tools::npm_install()?;
    tally.run(command("node").arg(CONFORMANCE))
}
