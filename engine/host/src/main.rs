//! The command `rillway`: runs a pipeline's script in QuickJS, and its plans on worker threads.

mod adapter;
mod allocator;
mod background;
mod bell;
mod checkpoint;
mod clock;
mod cluster;
#[cfg(feature = "components")]
mod components;
mod connectors;
mod disk_cache;
mod http;
mod interrupt;
mod monitor;
mod script;
mod threads;
mod workers;

use std::fmt::Display;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand, value_parser};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

const MAX_THREADS: u16 = 256;

const EXAMPLES: &str = "\
Examples:
  rillway run pipeline.js
  rillway run pipeline.ts --threads 2 -- orders/ totals.csv
  rillway run pipeline.js --processes 2
  rillway explain pipeline.js
  rillway udf new geo && rillway udf build geo
  source <(rillway completions bash)

Exit codes:
  0    the script ended well
  1    the script or a run failed
  2    the command line is wrong, or the script cannot be read
  13   the script waits for something that can never happen
  128+ stopped by that signal (130 is Ctrl-C), after finishing the epoch and flushing";

/// Keeps the results of a data pipeline correct as rows arrive, change or are deleted.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a pipeline
    #[command(after_help = EXAMPLES)]
    Run(Pipeline),
    /// Show the optimised plan of each run in a pipeline, without reading or writing rows
    Explain(Pipeline),
    /// Make, build and inspect components: user functions in Wasm
    #[cfg(feature = "components")]
    #[command(subcommand)]
    Udf(components::project::Command),
    /// Print the script that completes this command's words in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct Pipeline {
    /// The ES module, in JavaScript or TypeScript, that builds and runs the pipeline
    script: PathBuf,
    /// How many worker threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
    /// Serve Prometheus metrics at /metrics, on loopback unless an address is given
    #[cfg(feature = "http")]
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = monitor::metrics::address)]
    metrics: Option<std::net::SocketAddr>,
    #[command(flatten)]
    cluster: cluster::Options,
    /// What the script finds in rw.args
    #[arg(last = true)]
    args: Vec<String>,
}

fn ending(outcome: Result<(), impl Display>) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let (pipeline, explain) = match Cli::parse().command {
        Command::Run(pipeline) => (pipeline, false),
        Command::Explain(pipeline) => (pipeline, true),
        #[cfg(feature = "components")]
        Command::Udf(command) => return ending(command.run()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rillway", &mut script);
            return ending(std::io::stdout().write_all(&script));
        }
    };
    #[cfg(feature = "http")]
    let _metrics = match pipeline.metrics.map(monitor::metrics::serve).transpose() {
        Ok(route) => route,
        Err(error) => {
            eprintln!("error: --metrics: {error}");
            return ExitCode::from(2);
        }
    };
    let threads = pipeline.threads.map_or_else(
        || (workers::cores() / pipeline.cluster.neighbours()).clamp(1, MAX_THREADS.into()),
        usize::from,
    );
    // A script that cannot be read is reported as it is for one process.
    let cluster = match std::fs::read(&pipeline.script).ok().filter(|_| !explain) {
        Some(source) => match pipeline.cluster.take_part(&pipeline.script, source, threads) {
            ControlFlow::Continue(cluster) => cluster,
            ControlFlow::Break(code) => return code,
        },
        None => None,
    };
    script::run(script::Launch { path: pipeline.script, args: pipeline.args, threads, cluster, explain })
}
