//! Installs Rillway outside the checkout in each way that the README offers, and runs a pipeline with it.
//!
//! Builds use the dev profile and the checkout's target folder, so only Rillway's own crates are compiled again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::Tally;
use crate::tools::{self, cargo, command, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ENGINE: &[&str] = &["rillway-core", "rillway-data", "rillway-expr", "rillway-io", "rillway-session"];
const SDK: &[&str] = &["rillway-udf", "rillway-udf-macros"];

/// A script, and what it prints.
type Pipeline = (&'static str, &'static str);

const TOTAL: Pipeline = (
    r#"const orders = rw.io.csv.read("orders.csv", { schema: { amount: "int" }, mode: "static" });
    console.log(await orders.reduce((o) => ({ total: rw.reducers.sum(o.amount) })).collect());"#,
    "[ { total: 42 } ]\n",
);
const GREETING: Pipeline = (
    r#"const { greet } = await rw.component("greeter/greeter.wasm");
    console.log(await rw.tableFromRows([{ name: "Ann" }]).select((r) => ({ text: greet(r.name) })).collect());"#,
    "[ { text: 'Hello, Ann!' } ]\n",
);

/// From the working tree: the crates, the npm tarball, and a component that is built against the packaged SDK.
pub fn packages(tally: &mut Tally) -> Result<()> {
    let home = Home::new()?;
    run(cargo().args(["package", "--quiet", "--workspace", "--locked", "--allow-dirty", "--no-verify"]))?;
    tally.record("cargo install from the crates", home.install_crates());
    let tarball = crate::wasm::pack(&home.0).map(|()| format!("./rillway-{VERSION}.tgz"));
    tally.record("npm install from the tarball", tarball.and_then(|tarball| home.install_npm(&tarball)));
    tally.record("a component on the packaged SDK", home.build_component());
    Ok(())
}

/// From the last commit.
pub fn git(tally: &mut Tally) -> Result<()> {
    let (home, url) = (Home::new()?, format!("file://{}", root().display()));
    tally.record("cargo install from git", home.install_cargo(&["--git", &url, "rillway"]));
    tally.record("npm install from git", home.install_npm(&format!("git+{url}")));
    Ok(())
}

/// A user's folder, which is removed in the end.
struct Home(PathBuf);

impl Home {
    fn new() -> Result<Home> {
        let folder = env::temp_dir().join(format!("rillway-installs-{}", std::process::id()));
        fs::create_dir(&folder)?;
        fs::write(folder.join("package.json"), r#"{ "type": "module" }"#)?;
        fs::write(folder.join("orders.csv"), "amount\n30\n12\n")?;
        Ok(Home(folder))
    }

    fn here(&self, mut program: Command) -> Command {
        program.current_dir(&self.0).env("CARGO_TARGET_DIR", tools::target_dir());
        program
    }

    fn rillway(&self) -> Command {
        self.here(command(self.0.join("bin/rillway")))
    }

    fn check(&self, host: &mut Command, (script, expected): Pipeline) -> Result<()> {
        fs::write(self.0.join("pipeline.js"), format!("import * as rw from \"rillway\";\n{script}"))?;
        let printed = tools::output(host.arg("pipeline.js"))?;
        ensure!(printed == expected, "{} printed {printed}", tools::shown(host));
        Ok(())
    }

    fn install_cargo(&self, source: &[&str]) -> Result<()> {
        run(self.here(cargo()).args(["install", "--locked", "--debug", "--root", "."]).args(source))?;
        self.check(self.rillway().arg("run"), TOTAL)
    }

    fn install_crates(&self) -> Result<()> {
        let folder = unpack("rillway", &self.0)?;
        // A crate leaves the workspace's profiles behind, and without them no compiled dependency would fit.
        let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
        let profiles = &manifest[manifest.find("[profile.").context("Cargo.toml has no profiles")?..];
        patch_in(ENGINE, &folder, profiles)?;
        self.install_cargo(&["--path", &folder.to_string_lossy()])
    }

    fn install_npm(&self, source: &str) -> Result<()> {
        let mut npm = self.here(command("npm"));
        // Cargo would take a clone's crates for the checkout's. Under a wrapper it keeps them apart.
        npm.env("RUSTC_WORKSPACE_WRAPPER", "env");
        run(npm.args(["install", "--no-audit", "--no-fund", source]))?;
        self.check(&mut self.here(command("node")), TOTAL)
    }

    fn build_component(&self) -> Result<()> {
        run(self.rillway().args(["udf", "new", "greeter"]))?;
        let project = self.0.join("greeter");
        fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;
        patch_in(SDK, &project, "")?;
        run(self.rillway().args(["udf", "build", "greeter"]))?;
        self.check(self.rillway().arg("run"), GREETING)?;
        self.check(&mut self.here(command("node")), GREETING)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

fn unpack(name: &str, into: &Path) -> Result<PathBuf> {
    let packed = tools::target_dir().join(format!("package/{name}-{VERSION}.crate"));
    // With the archive's own dates, Cargo would take an earlier build for current.
    run(command("tar").arg("-xmf").arg(packed).current_dir(into))?;
    Ok(into.join(format!("{name}-{VERSION}")))
}

/// Makes a project find these packaged crates in place of the registry's.
fn patch_in(crates: &[&str], project: &Path, more_config: &str) -> Result<()> {
    let folder = project.join(".cargo");
    fs::create_dir(&folder)?;
    let mut config = String::from("[patch.crates-io]\n");
    for name in crates {
        config += &format!("{name}.path = {:?}\n", unpack(name, &folder)?);
    }
    fs::write(folder.join("config.toml"), config + more_config)?;
    // Only their entries in the lock file change.
    run(cargo().args(["update", "--quiet", "--workspace"]).current_dir(project))
}
