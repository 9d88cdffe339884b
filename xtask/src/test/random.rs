//! The quick set of `tests/random`: every check in Node, and the same digests from the command.

use std::process::Command;

use anyhow::{Result, ensure};

use super::{Tally, examples};
use crate::tools::command;

const SCRIPT: &str = "tests/random/main.js";
const SEEDS: [&str; 2] = ["0", "400"];

pub fn random(tally: &mut Tally) -> Result<()> {
    let rillway = examples::hosts()?;
    let checked = printed(command("node").args([SCRIPT, "check"]));
    let expected = checked.as_ref().ok().cloned();
    tally.record("random pipelines in Node", checked.map(drop));
    for threads in ["1", "4"] {
        let digests = printed(command(&rillway).args(["run", SCRIPT, "--threads", threads, "--", "digest"]));
        let outcome = digests.and_then(|digests| {
            ensure!(Some(&digests) == expected.as_ref(), "these digests are not those of Node:\n{digests}");
            Ok(())
        });
        tally.record(&format!("random pipelines with --threads {threads}"), outcome);
    }
    Ok(())
}

/// Standard error is full of warnings about the late rows and errors that the pipelines make on purpose.
fn printed(command: &mut Command) -> Result<String> {
    let output = command.args(SEEDS).output()?;
    let (printed, complaints) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    let lines: Vec<&str> = complaints.lines().collect();
    ensure!(output.status.success(), "{printed}{}", lines[lines.len().saturating_sub(10)..].join("\n"));
    Ok(printed)
}
