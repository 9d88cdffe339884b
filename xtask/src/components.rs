//! Builds the example components, and puts jco, which runs components in JavaScript, into the npm package.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools::{self, command, root, run};

const IN_RUST: [&str; 3] = ["udf-sdk/examples/geo", "udf-sdk/examples/web", "tests/components/probe"];

/// Leaves `NAME.wasm` in the folder of each component that is written in Rust.
pub fn build() -> Result<()> {
    tools::wasm_target()?;
    let rillway = tools::rillway(false)?;
    IN_RUST.iter().try_for_each(|folder| run(command(&rillway).args(["udf", "build", folder])))
}

pub fn build_python() -> Result<()> {
    run(componentize_py()?.args(["componentize", "--stub-wasi", "app", "--output", "similarity.wasm"]))
}

/// Writes the Python side of the interface, which the example imports, and gives its folder.
pub fn python_bindings() -> Result<PathBuf> {
    let folder = tools::target_dir().join("python-bindings");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    run(componentize_py()?.arg("bindings").arg(&folder))?;
    Ok(folder)
}

fn componentize_py() -> Result<Command> {
    let mut tool = tools::python_tool("componentize-py")?;
    tool.current_dir(root().join("udf-sdk/examples/python"));
    tool.args(["--wit-path", "../../rillway-udf/wit", "--world", "functions"]);
    Ok(tool)
}

/// The transpiler alone is 7 MB. As a dependency, it would bring 120 MB to every user of the package.
pub fn copy_jco() -> Result<()> {
    const STEM: &str = "vendor/js-component-bindgen-component";
    const NODE_ONLY: &str = "import('node:fs/promises')";
    let (from, to) =
        (root().join("node_modules/@bytecodealliance/jco-transpile"), root().join("wasm/package/engine/jco"));
    fs::create_dir_all(&to)?;
    fs::copy(from.join("LICENSE"), to.join("LICENSE"))?;
    for module in ["core.wasm", "core2.wasm", "core3.wasm", "core4.wasm"] {
        fs::copy(from.join(format!("{STEM}.{module}")), to.join(module))?;
    }
    // The import is for loading those modules, which the package does itself, and it would break bundlers.
    let script = fs::read_to_string(from.join(format!("{STEM}-instantiation.js")))?;
    ensure!(script.contains(NODE_ONLY), "jco has changed: see whether it still needs this treatment");
    // Bundlers also warn about its directive.
    let script = script.replace(NODE_ONLY, "undefined").replacen("\"use components\";", "", 1);
    let note =
        "// From @bytecodealliance/jco-transpile (see LICENSE), less a directive and an import from Node.";
    Ok(fs::write(to.join("index.js"), format!("{note}\n{script}"))?)
}
