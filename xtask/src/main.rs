//! The project's chores, one module each. Every one sets up what it needs.

mod bench;
mod dist;
mod test;
mod tools;

use anyhow::{Result, bail};

const USAGE: &str = "\
cargo xtask test [STEP…]      lint and test everything, or the named steps
cargo xtask dist              leave the command and the npm package in dist/
cargo xtask bench [OPTION…]   time Rillway beside its peers; takes the options of tests/bench/run.py";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(job, rest)| (job.as_str(), rest)) {
        Some(("test", steps)) => test::run(steps),
        Some(("dist", [])) => dist::run(),
        Some(("bench", options)) => bench::run(options),
        _ => bail!("the jobs are:\n{USAGE}"),
    }
}
