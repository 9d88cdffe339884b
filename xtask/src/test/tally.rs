//! Counts tests, from what the programs that run them print.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::ops::AddAssign;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::tools;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
}

impl Tally {
    /// Runs a program that prints `N passed` and `N failed`, or `# pass N` and `# fail N` as Node does.
    pub fn run(&mut self, command: &mut Command) -> Result<()> {
        let mut child = command.stdout(Stdio::piped()).spawn().context("cannot start the tests")?;
        let mut found = Tally::default();
        for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
            let line = line?;
            println!("{line}");
            found += Tally::of_line(&line);
        }
        let status = child.wait()?;
        found.failed = found.failed.max(usize::from(!status.success()));
        *self += found;
        ensure!(found.passed + found.failed > 0, "{} ran no test", tools::shown(command));
        Ok(())
    }

    /// Counts one test.
    pub fn record(&mut self, name: &str, outcome: Result<()>) {
        match &outcome {
            Ok(()) => println!("ok    {name}"),
            Err(error) => println!("FAIL  {name}: {error:#}"),
        }
        *(if outcome.is_ok() { &mut self.passed } else { &mut self.failed }) += 1;
    }

    fn of_line(line: &str) -> Tally {
        let words: Vec<&str> = line.split([' ', ',', ';']).filter(|word| !word.is_empty()).collect();
        let (passed, failed) = match words[..] {
            ["test", "result:", _, passed, "passed", failed, "failed", ..]
            | [passed, "passed", failed, "failed"] => (passed, failed),
            ["#" | "ℹ", "pass", passed] => (passed, ""),
            ["#" | "ℹ", "fail", failed] => ("", failed),
            _ => ("", ""),
        };
        Tally { passed: passed.parse().unwrap_or(0), failed: failed.parse().unwrap_or(0) }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.passed += other.passed;
        self.failed += other.failed;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
