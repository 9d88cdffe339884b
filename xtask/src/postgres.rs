//! The PostgreSQL server that the connectors' tests and benchmarks start.

use std::path::Path;

use anyhow::{Context, Result};

use crate::tools::{apt_install, is_on_path};

/// Uses one on PATH or in Debian's folder, and otherwise installs Debian's.
pub fn install() -> Result<()> {
    let debian = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    if is_on_path("initdb") || debian.into_iter().any(|version| version.path().join("bin/initdb").exists()) {
        return Ok(());
    }
    apt_install(&["postgresql", "openssl"])
        .context("install PostgreSQL, and put its initdb and pg_ctl on PATH")
}
