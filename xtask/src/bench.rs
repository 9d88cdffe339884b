//! `cargo xtask bench`: the kit in `tests/bench`, with Rillway as its engine.
//!
//! The user's options come after those given here, and so overrule them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{chromium, components, postgres, tools, wasm};

pub fn run(arguments: &[String]) -> Result<()> {
    let (suite, options) = arguments.split_first().map_or(("", arguments), |(first, rest)| (first, rest));
    let release = || tools::rillway(true);
    match suite {
        "nexmark" | "tpch" => tools::run(
            workloads(&release()?).args(["--workload", suite, "--threads", "1", "2"]).args(options),
        ),
        "variations" => {
            wasm::build(true)?;
            tools::run(workloads(&release()?).args(["--workload", "all", "--variation", "all"]).args(options))
        }
        "operators" | "memory" => {
            tools::run(script("scale.py").args(arguments).arg("--rillway").arg(release()?))
        }
        "checkpoints" => tools::run(script("checkpoints.py").args(options).arg("--rillway").arg(release()?)),
        "functions" => {
            components::build()?;
            tools::run(script("functions.py").args(options).arg("--rillway").arg(release()?))
        }
        "connectors" => {
            postgres::install()?;
            tools::run(tools::cargo().args(["bench", "--bench", "servers", "--"]).args(options))
        }
        "--js" => javascript(arguments),
        _ => tools::run(workloads(&release()?).args(["--threads", "1", "2"]).args(arguments)),
    }
}

/// The runner, with this build of the command as its engine.
pub fn workloads(rillway: &Path) -> Command {
    let pipelines = kit().join("rillway");
    let engine = format!(
        "{rillway:?} run {pipelines:?}/{{workload}}.js --threads {{threads}} -- {{input}} {{output}}"
    );
    let mut runner = script("run.py");
    runner.args(["--engine", &engine]);
    runner
}

fn javascript(options: &[String]) -> Result<()> {
    wasm::build(true)?;
    chromium::install()?;
    tools::run(script("run.py").args(options).arg("--engine").arg(kit().join("web/adapter.js")))?;
    let given = options.iter().skip_while(|option| *option != "--work").nth(1);
    let work = given.map_or_else(default_work, PathBuf::from);
    tools::run(Command::new("node").arg("--expose-gc").arg(kit().join("web/run.js")).arg(work))
}

fn script(name: &str) -> Command {
    let mut python = Command::new("python3");
    python.arg("-B").arg(kit().join(name)).arg("--work").arg(default_work());
    python
}

fn kit() -> PathBuf {
    tools::root().join("tests/bench")
}

fn default_work() -> PathBuf {
    tools::target_dir().join("bench")
}
