//! Builds the playground into a static site, and serves it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

use crate::tools::{self, command, run};

fn folder() -> PathBuf {
    tools::target_dir().join("playground")
}

fn site() -> PathBuf {
    folder().join("site")
}

/// Builds all of it into `site`.
pub fn build_into(site: &Path) -> Result<()> {
    crate::wasm::build(true)?;
    crate::components::build()?;
    if site.exists() {
        fs::remove_dir_all(site)?;
    }
    page("wasm", site)
}

/// Gives the site's folder.
pub fn build() -> Result<PathBuf> {
    build_into(&site()).map(|()| site())
}

/// Takes the engine as it was last built, and optimises nothing.
pub fn rebuild_page() -> Result<()> {
    page("dev", &site())
}

pub fn serve() -> Result<()> {
    let site = build()?;
    let mut esbuild = command("npx");
    esbuild.args(["esbuild", "--serve=127.0.0.1:0"]).arg(format!("--servedir={}", site.display()));
    let mut server = esbuild.stdin(Stdio::piped()).spawn().context("cannot start npx")?;
    // It serves until its input ends, which is when this program does.
    let _input = server.stdin.take();
    ensure!(server.wait()?.success(), "the server has failed");
    Ok(())
}

/// Runs `tests/bench.js` of the playground.
pub fn bench(options: &[String]) -> Result<()> {
    crate::chromium::install()?;
    run(command("node").arg("playground/tests/bench.js").args(options).env("PLAYGROUND", build()?))
}

fn page(profile: &str, site: &Path) -> Result<()> {
    let built = crate::wasm::compile("rillway-playground", "rillway-playground", profile)?;
    let mut bindgen = Bindgen::new();
    bindgen.input_path(built).web(true)?.out_name("page").typescript(false);
    bindgen.remove_name_section(profile != "dev").remove_producers_section(true).generate(folder())?;
    run(command("node").arg("playground/build.js").arg(folder().join("page.js")).arg(site))?;
    fs::copy(folder().join("page_bg.wasm"), site.join("page.wasm"))?;
    Ok(())
}
