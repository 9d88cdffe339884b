//! Who belongs to a cluster: the lines of a hosts file, or the processes that `--processes` starts.

use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use aws_lc_rs::rand::{SystemRandom, generate};
use rillway_data::{Error, Result, bail};

pub const MAX_PROCESSES: u16 = 64;
/// How long processes wait for each other at the start.
pub const START_PATIENCE: Duration = Duration::from_secs(60);
pub const RETRY: Duration = Duration::from_millis(50);

pub const SECRET: &str = "RILLWAY_SECRET";
const SHORTEST_SECRET: usize = 16;

pub struct Members {
    /// This process's number.
    pub index: usize,
    pub addresses: Vec<String>,
    pub listener: TcpListener,
    pub secret: Vec<u8>,
    /// Those that this process has started.
    pub children: Vec<Child>,
    /// Whether it shares its terminal with the first process, which reports what goes wrong.
    pub is_child: bool,
}

impl Members {
    /// `hosts` has a `host:port` for each process, one to a line.
    pub fn listed(index: usize, hosts: &Path) -> Result<Members> {
        let name = hosts.display();
        let text = fs::read_to_string(hosts).map_err(|error| format!("cannot read {name}: {error}"))?;
        let mut addresses: Vec<String> = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let address = line.split('#').next().unwrap_or_default().trim();
            match address.rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
                _ if address.is_empty() => {}
                _ if addresses.iter().any(|other| other == address) => {
                    bail!("{name}, line {number}: {address} is listed twice")
                }
                Some((host, Ok(1..))) if !host.is_empty() => addresses.push(address.into()),
                _ => bail!("{name}, line {number}: expected host:port, got {address:?}"),
            }
        }
        if addresses.len() > MAX_PROCESSES.into() {
            bail!("{name} lists {} processes, and a cluster has at most {MAX_PROCESSES}", addresses.len());
        }
        let Some(own) = addresses.get(index) else {
            bail!("there is no process {index}: {name} lists {}, numbered from 0", addresses.len());
        };
        let (listener, secret) = (listen(own)?, secret());
        if secret.len() < SHORTEST_SECRET && !listener.local_addr().is_ok_and(|own| own.ip().is_loopback()) {
            bail!(
                "to listen on {own}, set {SECRET} to the same {SHORTEST_SECRET} or more characters for every process"
            );
        }
        Ok(Members { index, addresses, listener, secret, children: Vec::new(), is_child: false })
    }

    /// Starts the other processes on loopback. Each gets its listening socket as its standard input, so that no
    /// port is ever free for someone else to take, and a secret that is made up here.
    pub fn started(count: usize, script: &Path) -> Result<Members> {
        let start = || -> io::Result<Members> {
            let mut listeners = (0..count)
                .map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
                .collect::<io::Result<Vec<_>>>()?;
            let addresses = listeners
                .iter()
                .map(|own| Ok(own.local_addr()?.to_string()))
                .collect::<io::Result<Vec<_>>>()?;
            let secret = format!("{:032x}", u128::from_le_bytes(random()?));
            let child = |(index, listener): (usize, TcpListener)| {
                let mut command = Command::new(env::current_exe()?);
                command.args(["run", "--process", &index.to_string(), "--siblings", &addresses.join(",")]);
                // In a group of its own, so that Ctrl-C reaches only the first process, which stops all in order.
                command
                    .arg(Path::new(".").join(script))
                    .env(SECRET, &secret)
                    .stdin(OwnedFd::from(listener))
                    .process_group(0)
                    .spawn()
            };
            let children = (1..).zip(listeners.drain(1..)).map(child).collect::<io::Result<_>>()?;
            Ok(Members {
                index: 0,
                addresses,
                listener: listeners.remove(0),
                secret: secret.into(),
                children,
                is_child: false,
            })
        };
        start().map_err(|error| format!("cannot start {count} processes: {error}").into())
    }

    /// The other side of [`Members::started`].
    pub fn inherited(index: usize, addresses: Vec<String>) -> Result<Members> {
        let socket =
            io::stdin().as_fd().try_clone_to_owned().map_err(|error| Error::new(error.to_string()))?;
        Ok(Members {
            index,
            addresses,
            listener: socket.into(),
            secret: secret(),
            children: Vec::new(),
            is_child: true,
        })
    }
}

pub fn random() -> io::Result<[u8; 16]> {
    Ok(generate(&SystemRandom::new())
        .map_err(|_| io::Error::other("the system has no random numbers"))?
        .expose())
}

fn secret() -> Vec<u8> {
    env::var_os(SECRET).unwrap_or_default().into_encoded_bytes()
}

/// A new container's own name may take a moment to resolve.
fn listen(address: &str) -> Result<TcpListener> {
    let start = Instant::now();
    loop {
        match TcpListener::bind(address) {
            Err(error) if error.raw_os_error().is_none() && start.elapsed() < START_PATIENCE => {
                thread::sleep(10 * RETRY)
            }
            bound => return bound.map_err(|error| format!("cannot listen on {address}: {error}").into()),
        }
    }
}
