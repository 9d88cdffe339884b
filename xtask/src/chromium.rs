//! The browser that tests and benchmarks drive, through tests/web/browser.js.

use std::env;

use anyhow::{Context, Result};

use crate::tools::{apt_install, is_on_path};

/// Uses the one that `CHROMIUM` names or one on PATH, and otherwise installs Debian's.
pub fn install() -> Result<()> {
    if env::var_os("CHROMIUM").is_some()
        || ["chromium", "chromium-browser", "google-chrome"].into_iter().any(is_on_path)
    {
        return Ok(());
    }
    apt_install(&["chromium", "fonts-dejavu-core"])
        .context("install Chromium, or set CHROMIUM to a browser's path")
}
