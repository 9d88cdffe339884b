//! Runs pipelines as a user would, and watches what they print.

pub mod broker;
pub mod database;
pub mod gate;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// `show(table)` prints each change as `diff [cells]`.
const PRELUDE: &str = r#"import * as rw from "rillway";
const show = (table) => rw.io.subscribe(table, { onChange: ({ row, diff }) => console.log(diff, JSON.stringify(Object.values(row))) });
"#;

#[track_caller]
pub fn eventually<T: PartialEq<E> + Debug, E: Debug>(mut look: impl FnMut() -> T, expected: E) {
    let start = Instant::now();
    while look() != expected && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(look(), expected);
}

pub struct Pipeline {
    child: Child,
    folder: TempDir,
}

impl Pipeline {
    pub fn start(script: &str) -> Pipeline {
        Pipeline::with(script, &["--threads", "2"])
    }

    pub fn with(script: &str, options: &[&str]) -> Pipeline {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("pipeline.js");
        fs::write(&path, format!("{PRELUDE}{script}")).unwrap();
        Pipeline::launch(folder, &path, options)
    }

    pub fn launch(folder: TempDir, script: &Path, options: &[&str]) -> Pipeline {
        let [out, log] = ["out", "log"].map(|name| fs::File::create(folder.path().join(name)).unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_rillway"));
        let child =
            command.arg("run").arg(script).args(options).current_dir(&folder).stdout(out).stderr(log).spawn();
        Pipeline { child: child.unwrap(), folder }
    }

    pub fn printed(&self) -> String {
        fs::read_to_string(self.folder.path().join("out")).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// What the changes that `show` has printed add up to.
    pub fn rows(&self) -> String {
        let (printed, mut counts) = (self.printed(), BTreeMap::new());
        for (diff, row) in printed.lines().filter_map(|line| line.split_once(' ')) {
            *counts.entry(row).or_insert(0) += diff.parse::<isize>().unwrap();
        }
        counts
            .into_iter()
            .flat_map(|(row, count)| vec![row; count.try_into().unwrap()])
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn reaches(&mut self, rows: &str) {
        eventually(|| self.rows() == rows || self.child.try_wait().unwrap().is_some(), true);
        assert_eq!(self.rows(), rows, "{}", self.log());
    }

    /// Waits for the line of the log that has `words`, and gives what follows them.
    #[track_caller]
    pub fn logs(&mut self, words: &str) -> String {
        eventually(|| self.log().contains(words) || self.child.try_wait().unwrap().is_some(), true);
        let log = self.log();
        log.lines().find_map(|line| line.split_once(words)).unwrap_or_else(|| panic!("{log}")).1.into()
    }

    #[track_caller]
    pub fn ends_with(mut self, code: i32) -> Pipeline {
        eventually(|| self.child.try_wait().unwrap().is_some(), true);
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.log());
        self
    }

    /// As Ctrl-C does.
    pub fn interrupt(&self) {
        let kill = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    pub fn stop(self) -> Pipeline {
        self.interrupt();
        self.ends_with(130)
    }
}

/// As `kill -9` does.
impl Drop for Pipeline {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[track_caller]
pub fn fails_with(script: &str, words: &str) -> String {
    let log = Pipeline::start(script).ends_with(1).log();
    assert!(log.contains(words), "{log}");
    log
}
