//! `cargo xtask bench`: the kit in `tests/bench`, with Rillway as its engine.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;

pub fn run(options: &[String]) -> Result<()> {
    let given = |name: &str| options.iter().any(|option| option.split('=').next() == Some(name));
    let kit = || {
        let mut kit = Command::new("python3");
        kit.arg(tools::root().join("tests/bench/run.py")).args(options);
        if !given("--work") {
            kit.arg("--work").arg(tools::target_dir().join("bench"));
        }
        kit
    };
    let (rillway, pipelines) = (tools::rillway(true)?, tools::root().join("tests/bench/rillway"));
    let engine = format!(
        "{rillway:?} run {pipelines:?}/{{workload}}.js --threads {{threads}} -- {{input}} {{output}}"
    );
    if given("--threads") {
        return tools::run(kit().args(["--engine", &engine]));
    }
    let runs = ["1", "2"].map(|threads| tools::run(kit().args(["--engine", &engine, "--threads", threads])));
    ensure!(runs.iter().all(Result::is_ok), "a run failed or gave a wrong result");
    Ok(())
}
