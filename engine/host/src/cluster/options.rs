//! The command line's options for a cluster.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, value_parser};
use rillway_data::Result;

use super::members::{MAX_PROCESSES, Members};
use super::{Cluster, follower};

#[derive(Args)]
pub struct Options {
    /// Run on this many processes of this machine, each with --threads workers
    #[arg(long, value_name = "N", conflicts_with = "process", value_parser = value_parser!(u16).range(1..=i64::from(MAX_PROCESSES)))]
    processes: Option<u16>,
    /// This process's line in --hosts, from 0. Process 0 runs the script and the connectors
    #[arg(long, value_name = "I", requires = "members")]
    process: Option<usize>,
    /// A host:port for each process. Beyond loopback, all need the same RILLWAY_SECRET
    #[arg(long, value_name = "FILE", group = "members", requires = "process")]
    hosts: Option<PathBuf>,
    /// What --processes tells those that it starts
    #[arg(long, hide = true, group = "members", requires = "process", value_delimiter = ',')]
    siblings: Option<Vec<String>>,
}

impl Options {
    /// How many processes share this machine's cores, as far as is known.
    pub fn neighbours(&self) -> usize {
        self.processes.map_or(1, usize::from)
    }

    /// Goes on in the process that runs the script, with its cluster if there is one. Any other serves until the end.
    pub fn take_part(
        self,
        script: &Path,
        source: Vec<u8>,
        threads: usize,
    ) -> ControlFlow<ExitCode, Option<Arc<Cluster>>> {
        let cluster = match self.cluster(script) {
            Ok(Some(cluster)) => cluster,
            Ok(None) => return ControlFlow::Continue(None),
            Err(error) => {
                eprintln!("error: {error}");
                return ControlFlow::Break(ExitCode::from(2));
            }
        };
        let code = match cluster.join(source, threads) {
            Ok(()) if cluster.index == 0 => return ControlFlow::Continue(Some(cluster)),
            joined => joined.and_then(|()| follower::follow(&cluster)),
        };
        let code = code.unwrap_or_else(|error| {
            if !cluster.is_child {
                eprintln!("error: {error}");
            }
            1
        });
        cluster.leave(code as i32);
        ControlFlow::Break(ExitCode::from(code as u8))
    }

    fn cluster(self, script: &Path) -> Result<Option<Arc<Cluster>>> {
        let members = match (self.processes, self.process, self.hosts, self.siblings) {
            (Some(count @ 2..), ..) => Members::started(count.into(), script)?,
            (_, Some(index), Some(hosts), _) => Members::listed(index, &hosts)?,
            (_, Some(index), _, Some(siblings)) => Members::inherited(index, siblings)?,
            _ => return Ok(None),
        };
        (members.addresses.len() > 1).then(|| Cluster::new(members)).transpose()
    }
}
