//! Runs the pipelines in `examples`, and every `js` block of the documentation.
//!
//! Each must end well under the command and in Node, and print the same in both. A block that opens with
//! `js native` or `js node` runs only there, and one with `js endless` must be still running after a moment.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::Tally;
use crate::tools::{self, root};

const PATIENCE: Duration = Duration::from_secs(120);
const MOMENT: Duration = Duration::from_secs(2);

pub fn examples(tally: &mut Tally) -> Result<()> {
    let rillway = hosts()?;
    for path in tools::files(&root().join("examples"), "js")? {
        let script = path.strip_prefix(root())?;
        let outcome = check(&rillway, script, None, &[]).and_then(|printed| as_expected(script, &printed));
        tally.record(&script.to_string_lossy(), outcome);
    }
    Ok(())
}

/// An example's output stands in `examples/expected`.
fn as_expected(script: &Path, printed: &str) -> Result<()> {
    let name = script.with_extension("txt");
    let path = root().join("examples/expected").join(name.file_name().unwrap_or_default());
    let expected = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(printed == expected, "it printed\n{printed}instead of\n{expected}");
    Ok(())
}

pub fn docs(tally: &mut Tally) -> Result<()> {
    crate::components::build()?;
    let rillway = hosts()?;
    for page in [root().join("README.md")].into_iter().chain(tools::files(&root().join("docs"), "md")?) {
        let text = fs::read_to_string(&page)?;
        let mut lines = (1..).zip(text.lines());
        while let Some((number, line)) = lines.next() {
            let ["```js", tags @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            let block = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            let source = block.collect::<Vec<_>>().join("\n");
            let name = format!("{}:{number}", page.strip_prefix(root())?.display());
            tally.record(&name, check(&rillway, Path::new("example.mjs"), Some(&source), tags).map(drop));
        }
    }
    Ok(())
}

/// Builds both hosts, and gives the command's path.
pub fn hosts() -> Result<PathBuf> {
    crate::wasm::build(true)?;
    tools::rillway(false)
}

fn check(rillway: &Path, script: &Path, source: Option<&str>, tags: &[&str]) -> Result<String> {
    if let Some(unknown) = tags.iter().find(|tag| !["native", "node", "endless"].contains(tag)) {
        bail!("unknown tag {unknown}");
    }
    let mut native = Command::new(rillway);
    native.arg("run");
    let mut printed = Vec::new();
    for (mut host, other) in [(native, "node"), (Command::new("node"), "native")] {
        if !tags.contains(&other) {
            let folder = fresh_folder()?;
            source.map(|source| fs::write(folder.join(script), source)).transpose()?;
            printed.push(run_in(&folder, host.arg(script), tags.contains(&"endless"))?);
        }
    }
    printed.dedup();
    ensure!(printed.len() == 1 || tags.contains(&"endless"), "the hosts differ:\n{}", printed.join("--\n"));
    Ok(printed.concat())
}

/// An empty folder from which the repository's data and packages can be reached.
fn fresh_folder() -> Result<PathBuf> {
    let folder = tools::target_dir().join("examples").join(std::process::id().to_string());
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    for name in ["examples", "node_modules", "udf-sdk"] {
        symlink(root().join(name), folder.join(name))?;
    }
    Ok(folder)
}

fn run_in(folder: &Path, command: &mut Command, endless: bool) -> Result<String> {
    let log = folder.join(".printed");
    let mut child = command.current_dir(folder).stdout(File::create(&log)?).spawn()?;
    let end = Instant::now() + if endless { MOMENT } else { PATIENCE };
    while child.try_wait()?.is_none() && Instant::now() < end {
        sleep(Duration::from_millis(5));
    }
    let status = child.try_wait()?;
    child.kill()?;
    child.wait()?;
    let printed = fs::read_to_string(log)?;
    fs::remove_dir_all(folder)?;
    match status {
        Some(status) if endless || !status.success() => {
            bail!("{} ended with {status}", tools::shown(command))
        }
        None if !endless => bail!("{} did not end", tools::shown(command)),
        _ => Ok(printed),
    }
}
