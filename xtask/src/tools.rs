//! Finds the programs that the jobs run, and installs those that are missing.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo's target folder, however it was chosen: this program is in its `debug`.
pub fn target_dir() -> PathBuf {
    let program = env::current_exe().ok();
    program.and_then(|path| Some(path.parent()?.parent()?.into())).unwrap_or_else(|| root().join("target"))
}

/// A program that will run in the root folder.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(root());
    // `cargo run` set these for this program. Build scripts that watch them would rebuild for nothing.
    let describes_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask)) {
        command.env_remove(name);
    }
    command
}

pub fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{} ended with {status}", shown(command));
    Ok(())
}

/// Runs a program and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{} ended with {}", shown(command), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub fn shown(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Builds the command `rillway`, and gives its path.
pub fn rillway(release: bool) -> Result<PathBuf> {
    run(cargo().args(["build", "--package", "rillway"]).args(release.then_some("--release")))?;
    let folder = target_dir().join(if release { "release" } else { "debug" });
    Ok(folder.join("rillway").with_extension(env::consts::EXE_EXTENSION))
}

pub fn wasm_target() -> Result<()> {
    let libraries = output(command("rustc").args(["--print", "target-libdir", "--target", WASM_TARGET]))?;
    if Path::new(libraries.trim()).exists() {
        return Ok(());
    }
    run(command("rustup").args(["target", "add", WASM_TARGET]))
}

pub fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).exists())
}

pub fn apt_install(packages: &[&str]) -> Result<()> {
    run(command("apt-get").arg("update"))?;
    let install = ["install", "--yes", "--no-install-recommends"];
    run(command("apt-get").args(install).args(packages).env("DEBIAN_FRONTEND", "noninteractive"))
}

pub fn npm_install() -> Result<()> {
    unless_current(&root().join("package-lock.json"), &root().join("node_modules"), || {
        // The script `prepare`, which serves an install from git, would come back here.
        run(command("npm").args(["install", "--no-audit", "--no-fund", "--ignore-scripts"]))
    })
}

/// A program from the Python packages in `xtask/requirements.txt`, which get an environment of their own.
pub fn python_tool(name: &str) -> Result<Command> {
    let (requirements, venv) = (root().join("xtask/requirements.txt"), target_dir().join("venv"));
    unless_current(&requirements, &venv, || {
        run(command("python3").args(["-m", "venv"]).arg(&venv))?;
        run(command(venv.join("bin/pip")).args(["install", "--quiet", "--requirement"]).arg(&requirements))
    })?;
    Ok(command(venv.join("bin").join(name)))
}

/// Calls `install` unless it has already filled `folder` from this version of `list`.
fn unless_current(list: &Path, folder: &Path, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let stamp = folder.join(".installed");
    if !stamp.exists() || fs::read(&stamp).ok() != fs::read(list).ok() {
        install()?;
        fs::copy(list, stamp)?;
    }
    Ok(())
}

/// The files in `folder` with this extension, in order.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}
