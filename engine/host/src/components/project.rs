//! `rillway udf`: makes, builds and inspects the projects of components.

use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::{env, fs};

use rillway_data::{Type, Value};
use rillway_session::functions::Sandbox;

use super::Component;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

const FIRST_FUNCTION: &str = r#"use rillway_udf::udf;

#[udf(deterministic)]
fn greet(name: &str) -> String {
    format!("Hello, {name}!")
}
"#;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a Rust project with one function, in a new folder
    New { name: PathBuf },
    /// Build a project into a component, NAME.wasm in its folder
    Build {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Write the component here instead
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List the functions of a component
    Inspect { component: PathBuf },
}

impl Command {
    pub fn run(self) -> Fallible {
        match self {
            Command::New { name } => new(&name),
            Command::Build { folder, output } => build(&folder, output),
            Command::Inspect { component } => inspect(&component),
        }
    }
}

fn new(folder: &Path) -> Fallible {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if !plain || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Err("a project's name is a letter, and then letters, digits, - and _".into());
    }
    // A command that was built from a checkout goes with the SDK in that checkout.
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../udf-sdk/rillway-udf").canonicalize();
    let sdk = match checkout {
        Ok(path) => format!("{{ path = {} }}", serde_json::Value::from(path.to_string_lossy())),
        Err(_) => format!("\"{}\"", env!("CARGO_PKG_VERSION")),
    };
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [lib]\ncrate-type = [\"cdylib\"]\n\n\
         [dependencies]\nrillway-udf = {sdk}\n\n\
         [profile.release]\nlto = true\nstrip = true\n\n[workspace]\n"
    );
    fs::create_dir(folder).map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    fs::create_dir(folder.join("src"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/lib.rs"), FIRST_FUNCTION)?;
    fs::write(folder.join(".gitignore"), "/target\n/*.wasm\n")?;
    println!("Write functions in {0}/src/lib.rs, then run: rillway udf build {0}", folder.display());
    Ok(())
}

fn build(folder: &Path, output: Option<PathBuf>) -> Fallible {
    if !folder.join("Cargo.toml").exists() {
        return Err(format!(
            "{} has no Cargo.toml; `rillway udf new NAME` makes a project",
            folder.display()
        )
        .into());
    }
    let built = process::Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([
            "build",
            "--release",
            "--lib",
            "--target",
            TARGET,
            "--message-format",
            "json-render-diagnostics",
        ])
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot start cargo: {error}"))?;
    if !built.status.success() {
        return Err(format!("cargo could not build it (it needs `rustup target add {TARGET}` once)").into());
    }
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let files =
        messages.flatten().flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let module = files
        .filter_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(PathBuf::from))
        .last();
    let module =
        module.ok_or("cargo built no Wasm module: Cargo.toml needs crate-type = [\"cdylib\"] under [lib]")?;
    let encoder = wit_component::ComponentEncoder::default().validate(true).module(&fs::read(&module)?);
    let component = encoder.and_then(|mut encoder| encoder.encode()).map_err(|error| format!("{error:#}"))?;
    let output = output.unwrap_or_else(|| folder.join(module.file_name().unwrap_or_default()));
    fs::write(&output, component).map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("{}", output.display());
    Ok(())
}

fn inspect(path: &Path) -> Fallible {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let mut functions = Component::load(bytes, Sandbox::parse(&Value::Null)?)?.functions;
    functions.sort_by(|a, b| a.name.cmp(&b.name));
    for function in functions {
        let parameters: Vec<_> = function.parameters.iter().map(Type::to_string).collect();
        println!("{}({}) -> {}  {}", function.name, parameters.join(", "), function.returns, function.kind());
    }
    Ok(())
}
