//! The PostgreSQL server that the connectors' tests and benchmarks start.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use crate::tools::{command, run};

/// Uses one on PATH or in Debian's folder, and otherwise installs Debian's.
pub fn install() -> Result<()> {
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join("initdb").exists());
    let debian = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    if on_path || debian.into_iter().any(|version| version.path().join("bin/initdb").exists()) {
        return Ok(());
    }
    let apt =
        |arguments: &[&str]| run(command("apt-get").args(arguments).env("DEBIAN_FRONTEND", "noninteractive"));
    apt(&["update"])
        .and_then(|()| apt(&["install", "--yes", "--no-install-recommends", "postgresql", "openssl"]))
        .context("install PostgreSQL, and put its initdb and pg_ctl on PATH")
}
