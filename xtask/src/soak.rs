//! `cargo xtask soak`: runs `tests/bench/soak` on both hosts.

use anyhow::Result;

use crate::tools::{self, command};

pub fn run(minutes: &[String]) -> Result<()> {
    crate::wasm::build(true)?;
    tools::run(command("node").arg("tests/bench/soak/run.js").arg(tools::rillway(true)?).args(minutes))
}
