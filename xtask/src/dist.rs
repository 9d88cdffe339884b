//! `cargo xtask dist`: the command, the npm package and the playground, ready to hand out.

use std::fs;

use anyhow::Result;

use crate::tools;

pub fn run() -> Result<()> {
    let dist = tools::root().join("dist");
    fs::create_dir_all(&dist)?;
    let command = tools::rillway(true)?;
    fs::copy(&command, dist.join(command.file_name().unwrap_or_default()))?;
    crate::playground::build_into(&dist.join("playground"))?;
    crate::wasm::pack(&dist)
}
