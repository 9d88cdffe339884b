//! `cargo xtask bench`: the kit in `tests/bench`, with Rillway as its engine.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;

pub fn run(options: &[String]) -> Result<()> {
    if options.first().is_some_and(|suite| suite == "connectors") {
        crate::postgres::install()?;
        return tools::run(tools::cargo().args(["bench", "--bench", "servers", "--"]).args(&options[1..]));
    }
    let given = |name: &str| options.iter().any(|option| option.split('=').next() == Some(name));
    let scaling = options.first().is_some_and(|suite| suite == "operators" || suite == "memory");
    let functions = options.first().is_some_and(|suite| suite == "functions");
    let checkpoints = options.first().is_some_and(|suite| suite == "checkpoints");
    let (script, options) = match (scaling, functions) {
        _ if checkpoints => ("tests/bench/checkpoints.py", &options[1..]),
        (true, _) => ("tests/bench/scale.py", options),
        (_, true) => ("tests/bench/functions.py", &options[1..]),
        _ => ("tests/bench/run.py", options),
    };
    let kit = || {
        let mut kit = Command::new("python3");
        kit.arg(tools::root().join(script)).args(options);
        if !given("--work") {
            kit.arg("--work").arg(tools::target_dir().join("bench"));
        }
        kit
    };
    if given("--js") {
        crate::wasm::build(true)?;
        crate::chromium::install()?;
        tools::run(kit().arg("--engine").arg(tools::root().join("tests/bench/web/adapter.js")))?;
        let work = options.iter().skip_while(|option| *option != "--work").nth(1);
        let work = work.map_or_else(|| tools::target_dir().join("bench"), Into::into);
        return tools::run(
            Command::new("node")
                .arg("--expose-gc")
                .arg(tools::root().join("tests/bench/web/run.js"))
                .arg(work),
        );
    }
    let (rillway, pipelines) = (tools::rillway(true)?, tools::root().join("tests/bench/rillway"));
    if functions {
        crate::components::build()?;
    }
    if scaling || functions || checkpoints {
        return tools::run(kit().arg("--rillway").arg(rillway));
    }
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
