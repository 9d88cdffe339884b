//! The project's chores, one module each. Every one sets up what it needs.

mod bench;
mod chromium;
mod components;
mod dist;
mod playground;
mod postgres;
mod soak;
mod test;
mod tools;
mod wasm;

use anyhow::{Result, bail};

const USAGE: &str = "\
cargo xtask test [STEP…]      lint and test everything, or the named steps
cargo xtask wasm [--dev]      build the engine of the npm package; --dev builds quickly and runs slowly
cargo xtask playground        build and serve the playground; meanwhile, --page quickly rebuilds all but its engine
cargo xtask dist              leave the command, the npm package and the playground in dist/
cargo xtask soak [MINUTES]    whether memory stays flat under an hour of updates, natively and in Node
cargo xtask bench [OPTION…]   time Rillway beside its peers; takes the options of tests/bench/run.py
cargo xtask bench nexmark|tpch|variations [OPTION…]   the same for those queries, or for every workload on other data
cargo xtask bench functions [OPTION…]          what user functions add to a row, beside Pathway
cargo xtask bench connectors [kafka|postgres]   Kafka and PostgreSQL; see tests/bench/connectors
cargo xtask bench operators|memory [OPTION…]   how its costs change with size; see tests/bench/scale.py
cargo xtask bench checkpoints [OPTION…]        what persistence costs
cargo xtask bench --js [OPTION…]               the npm package beside its peers, in Node and Chromium
cargo xtask bench playground [SECONDS]         its size, its load time, and the page under 100,000 updates a second";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(job, rest)| (job.as_str(), rest)) {
        Some(("test", steps)) => test::run(steps),
        Some(("wasm", [])) => wasm::build(true),
        Some(("wasm", [dev])) if dev == "--dev" => wasm::build(false),
        Some(("playground", [])) => playground::serve(),
        Some(("playground", [page])) if page == "--page" => playground::rebuild_page(),
        Some(("bench", [what, options @ ..])) if what == "playground" => playground::bench(options),
        Some(("soak", minutes)) => soak::run(minutes),
        Some(("dist", [])) => dist::run(),
        Some(("bench", options)) => bench::run(options),
        _ => bail!("the jobs are:\n{USAGE}"),
    }
}
