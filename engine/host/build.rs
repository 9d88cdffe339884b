//! Lists the JavaScript that the command embeds: the builder, and the globals that QuickJS lacks.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut list = String::new();
    for folder in ["builder", "js"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(folder)? {
            let name = format!("{folder}/{}", entry?.file_name().display());
            if name.ends_with(".js") {
                writeln!(
                    list,
                    r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {name:?}))),"#
                )?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("embedded.rs"), format!("&[{list}]"))?)
}
