//! A real PostgreSQL server in a temporary folder, with a password and a certificate.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use postgres::{Client, NoTls, SimpleQueryMessage};
use tempfile::TempDir;

pub const PASSWORD: &str = "s3cret-word";
const NOBODY: u32 = 65534;

pub struct Database {
    folder: TempDir,
    pub port: u16,
}

/// On PATH, or where Debian keeps it.
fn program(name: &str) -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    let path = std::env::var_os("PATH").unwrap();
    let found =
        std::env::split_paths(&path).chain(debian).map(|folder| folder.join(name)).find(|file| file.exists());
    found.unwrap_or_else(|| panic!("{name} is missing; `cargo xtask test rust` installs PostgreSQL"))
}

/// Below those that the system hands out, so that no other test's socket gets it while the server is down.
fn free_port() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Database {
    pub fn start() -> Database {
        let port = free_port();
        let database = Database { folder: TempDir::new_in("/tmp").unwrap(), port };
        let folder = database.folder.path();
        // The server refuses to run as root.
        if folder.metadata().unwrap().uid() == 0 {
            chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::write(folder.join("password"), PASSWORD).unwrap();
        fs::set_permissions(folder.join("password"), fs::Permissions::from_mode(0o644)).unwrap();
        database.run(
            "initdb",
            "-D data -U test -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync",
        );
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout data/server.key";
        let name = "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
        database.run("openssl", &format!("req -x509 {key} -out data/server.crt {name}"));
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on\ntimezone = 'UTC'"
        );
        fs::write(folder.join("data/postgresql.auto.conf"), settings).unwrap();
        database.control("start");
        database
    }

    fn run(&self, name: &str, arguments: &str) {
        let (mut command, owner) = (Command::new(program(name)), self.folder.path().metadata().unwrap());
        command.args(arguments.split(' ')).current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        let output = command.output().unwrap();
        assert!(
            output.status.success() || std::thread::panicking(),
            "{name}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// `start`, or `stop`, which is as sudden as a crash.
    pub fn control(&self, verb: &str) {
        self.run("pg_ctl", &format!("{verb} -D data -l log -m immediate"));
    }

    pub fn url(&self) -> String {
        format!("postgres://test:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("data/server.crt")
    }

    /// Cells between `|` and rows between `; `, or else the error.
    pub fn query(&self, sql: &str) -> String {
        let row = |message: &SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|at| row.get(at).unwrap_or("NULL")).collect::<Vec<_>>().join("|"))
            }
            _ => None,
        };
        let messages = Client::connect(&self.url(), NoTls).and_then(|mut client| client.simple_query(sql));
        messages.map_or_else(
            |error| format!("{error:?}"),
            |all| all.iter().filter_map(row).collect::<Vec<_>>().join("; "),
        )
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.control("stop");
    }
}
