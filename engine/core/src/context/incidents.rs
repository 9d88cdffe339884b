//! Failed and late rows.
//!
//! A failure is data with a diff: a row that a join makes and takes back within an epoch takes its failure back
//! too. Only what is left after all workers have netted theirs stops the run, or is counted.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{Diff, Error, Result, Value, wire};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Incident {
    pub site: Arc<str>,
    pub message: String,
    /// The cells that mattered, as a plain object, or a record's text.
    pub row: Value,
}

impl Incident {
    fn to_error(&self) -> Error {
        let message = match &self.row {
            Value::Null => self.message.clone(),
            Value::Text(record) if record.is_empty() => self.message.clone(),
            Value::Object(cells) if cells.is_empty() => self.message.clone(),
            row => format!("{}, in the row {row}", self.message),
        };
        Error::new(message).at(&self.site)
    }
}

/// What happened in one epoch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    /// By node and iteration first, so that the first cause sorts before what followed from it.
    errors: BTreeMap<(usize, u32, Incident), Diff>,
    /// Failures that nothing can take back are only counted, beyond the first.
    has_lasting_error: bool,
    further_errors: i64,
    late_rows: i64,
    first_late: Option<Incident>,
}

wire!(struct Incident { site, message, row });
wire!(struct Report { errors, has_lasting_error, further_errors, late_rows, first_late });

impl Report {
    pub fn absorb(&mut self, other: Report) {
        other.errors.into_iter().for_each(|(key, diff)| *self.errors.entry(key).or_default() += diff);
        self.further_errors += other.further_errors;
        self.late_rows += other.late_rows;
        self.first_late = self.first_late.take().into_iter().chain(other.first_late).min();
    }
}

#[derive(Default)]
pub(crate) struct Incidents {
    stops_on_error: bool,
    report: Option<Box<Report>>,
    /// What `errorLog` and `lateRows` have yet to show, if the plan has them.
    pub logs: [Option<Vec<(Incident, Diff)>>; 2],
    pub errors: i64,
    pub late_rows: i64,
    pub warnings: Vec<String>,
}

impl Incidents {
    pub fn new(stops_on_error: bool, logs: [bool; 2]) -> Incidents {
        Incidents { stops_on_error, logs: logs.map(|wanted| wanted.then(Vec::new)), ..Default::default() }
    }

    pub fn fail(&mut self, node: usize, iteration: u32, incident: Incident, diff: Diff) {
        if let Some(log) = &mut self.logs[0] {
            log.push((incident.clone(), diff));
        }
        // A run from scratch would stop in that iteration, even if a later one mends the row.
        let iteration = if self.stops_on_error { iteration } else { 0 };
        *self.report.get_or_insert_default().errors.entry((node, iteration, incident)).or_default() += diff;
    }

    /// A failure that no later row of the epoch can take back. It stops the run at once, or is counted.
    pub fn fail_for_good(&mut self, node: usize, incident: Incident, copies: Diff) -> Result<()> {
        match &mut self.report {
            _ if self.stops_on_error => return Err(incident.to_error()),
            Some(report) if report.has_lasting_error => {
                report.further_errors += copies;
                self.logs[0].iter_mut().for_each(|log| log.push((incident.clone(), copies)));
            }
            _ => {
                self.fail(node, 0, incident, copies);
                self.report.get_or_insert_default().has_lasting_error = true;
            }
        }
        Ok(())
    }

    /// Counts a late row, and describes it only if someone will read that.
    pub fn drop_late(&mut self, copies: Diff, describe: impl FnOnce() -> Incident) {
        let report = self.report.get_or_insert_default();
        report.late_rows += copies.abs();
        let is_first = self.late_rows == 0 && report.first_late.is_none();
        if is_first || self.logs[1].is_some() {
            let incident = describe();
            self.logs[1].iter_mut().for_each(|log| log.push((incident.clone(), copies.abs())));
            report.first_late.get_or_insert(incident);
        }
    }

    pub fn take_report(&mut self) -> Option<Box<Report>> {
        self.report.take()
    }

    /// Acts on the report of all workers.
    pub fn settle(&mut self, report: &Report) -> Result<()> {
        for ((_, _, incident), &count) in report.errors.iter().filter(|(_, count)| **count > 0) {
            if self.stops_on_error {
                return Err(incident.to_error());
            }
            if self.errors == 0 {
                self.warnings.push(format!(
                    "{}; the run continues, and rw.errorLog() lists every error",
                    incident.to_error()
                ));
            }
            self.errors += count;
        }
        self.errors += report.further_errors;
        if let Some(first) = report.first_late.as_ref().filter(|_| self.late_rows == 0) {
            self.warnings.push(format!("{}; rw.lateRows() lists every late row", first.to_error()));
        }
        self.late_rows += report.late_rows;
        Ok(())
    }

    pub fn sum_up(&mut self) {
        let rows = |count| format!("{count} {}", if count == 1 { "row" } else { "rows" });
        if self.errors > 0 {
            self.warnings.push(format!("{} failed", rows(self.errors)));
        }
        if self.late_rows > 0 {
            self.warnings.push(format!("{} came too late and had no effect", rows(self.late_rows)));
        }
    }
}
