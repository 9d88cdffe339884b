//! Formatters, linters and type checkers. They count no tests, but one that objects is a failure.

use anyhow::Result;

use super::Tally;
use crate::tools::{self, WASM_TARGET, cargo, command, run};

/// The packages that run in a browser, with all that they depend on.
const WASM_PACKAGES: &[&str] = &["rillway-wasm", "geo", "probe", "web", "rillway-playground"];

/// Each is checked alone, as they are separate programs whose modules may share a name.
const PYTHON_PROGRAMS: &[&str] = &["tests/bench", "udf-sdk/examples/python"];

pub fn rustfmt(_: &mut Tally) -> Result<()> {
    run(cargo().args(["fmt", "--all", "--check"]))
}

pub fn clippy(_: &mut Tally) -> Result<()> {
    run(cargo().args(["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"]))
}

pub fn clippy_wasm(_: &mut Tally) -> Result<()> {
    tools::wasm_target()?;
    let packages = WASM_PACKAGES.iter().flat_map(|package| ["--package", package]);
    run(cargo().args(["clippy", "--target", WASM_TARGET]).args(packages).args(["--", "--deny", "warnings"]))
}

pub fn eslint(_: &mut Tally) -> Result<()> {
    tools::npm_install()?;
    run(command("npx").args(["eslint", "--max-warnings", "0", "."]))
}

pub fn tsc(_: &mut Tally) -> Result<()> {
    tools::npm_install()?;
    [".", "playground"].iter().try_for_each(|project| run(command("npx").args(["tsc", "--project", project])))
}

pub fn ruff(_: &mut Tally) -> Result<()> {
    run(tools::python_tool("ruff")?.args(["check", "--no-cache"]))?;
    run(tools::python_tool("ruff")?.args(["format", "--check", "--no-cache"]))
}

pub fn mypy(_: &mut Tally) -> Result<()> {
    let bindings = crate::components::python_bindings()?;
    PYTHON_PROGRAMS.iter().try_for_each(|program| {
        let mut mypy = tools::python_tool("mypy")?;
        mypy.env("MYPYPATH", &bindings).args(["--follow-imports", "silent"]);
        run(mypy.arg("--cache-dir").arg(tools::target_dir().join("mypy")).arg(program))
    })
}
