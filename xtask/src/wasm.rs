//! Builds the engine for the npm package, into `wasm/package/engine`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use crate::tools::{self, WASM_TARGET, cargo, command, root, run};

fn package() -> PathBuf {
    root().join("wasm/package")
}

/// Without `release` it builds in a fraction of the time, and runs many times slower.
pub fn build(release: bool) -> Result<()> {
    tools::wasm_target()?;
    tools::npm_install()?;
    let (profile, folder) = if release { ("wasm", "wasm") } else { ("dev", "debug") };
    run(cargo().args(["build", "--package", "rillway-wasm", "--target", WASM_TARGET, "--profile", profile]))?;
    let built = tools::target_dir().join(WASM_TARGET).join(folder).join("rillway_wasm.wasm");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(built).no_modules(true)?.typescript(false).omit_default_module_path(true);
    let mut output = bindgen.remove_name_section(release).remove_producers_section(true).generate_output()?;
    // The glue keeps its one instance in its own variables, so each instance gets a copy of them.
    let glue = format!(
        "export function instantiate(module) {{\n{}\nwasm_bindgen.initSync({{ module }});\nreturn wasm_bindgen;\n}}\n",
        output.js()
    );
    write("glue.js", glue.as_bytes())?;
    write("rillway.wasm", &output.wasm_mut().emit_wasm())
}

/// Leaves `rillway-VERSION.tgz` in `folder`.
pub fn pack(folder: &Path) -> Result<()> {
    build(true)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), package().join(licence))?;
    }
    fs::create_dir_all(folder)?;
    run(command("npm").args(["pack", "--silent", "--pack-destination"]).arg(folder).current_dir(package()))
}

/// In one step, because a script may be loading the package.
fn write(name: &str, bytes: &[u8]) -> Result<()> {
    let path = package().join("engine").join(name);
    let draft = path.with_extension(std::process::id().to_string());
    fs::write(&draft, bytes)?;
    fs::rename(draft, &path).with_context(|| format!("cannot write {}", path.display()))
}
