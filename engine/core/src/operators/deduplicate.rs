//! Keeps the rows that a user's acceptor prefers to the last one it accepted.
//!
//! Input: the instance, the value, the order within an epoch, the id, then the payload. It stores the last
//! accepted row of each instance. A deletion is an error, since acceptances cannot be taken back.

use std::sync::Arc;

use rillway_data::{BATCH_ROWS, Batch, Column, Type, Value, sort};

use super::{Blueprint, show_row, without_errors};
use crate::context::{Context, Operator, Progress, Ticket};
use crate::state::{RowSet, Store};

/// Reports and drops the deletions that reach an operator which cannot undo anything. Those of marked forgetting
/// only free memory, and go unreported.
fn refuse_deletions(batch: Batch, cx: &mut Context) -> Batch {
    for row in
        (0..batch.len()).filter(|&row| batch.diffs[row] < 0 && !cx.moment().forgetting).collect::<Vec<_>>()
    {
        let port = &cx.node().ports[0];
        let shown = show_row(&port.edge, &batch, row, 0..port.fixed);
        cx.fail_row(
            format!("a deletion or an update reached {}, which takes only new rows", cx.node().call),
            shown,
            1,
        );
    }
    batch.filter(|row| batch.diffs[row] > 0)
}

pub struct Deduplicate {
    acceptor: usize,
    keep_all: bool,
    instances: RowSet,
    last_values: Vec<Option<Value>>,
    last_rows: Store,
    arrived: Batch,
    asked: Option<Question>,
}

/// The call under way, with each instance and its rows of `arrived` in order.
type Question = (Ticket, Vec<(u32, Vec<u32>)>);

impl Deduplicate {
    pub fn new(acceptor: usize, keep_all: bool, blueprint: &Blueprint) -> Deduplicate {
        Deduplicate {
            acceptor,
            keep_all,
            instances: blueprint.key_set(),
            last_values: Vec::new(),
            last_rows: Store::new(blueprint.node.ports[0].edge.types()),
            arrived: Batch::default(),
            asked: None,
        }
    }

    fn ask(&mut self, cx: &mut Context) -> Question {
        let (keys, rest) = self.arrived.columns.split_at(cx.node().key_count());
        let slots = self.instances.intern(keys, self.arrived.len());
        self.last_values.resize(self.instances.capacity(), None);
        let mut order: Vec<_> =
            (0..slots.len()).map(|r| (slots[r], rest[1].value(r), rest[2].as_ids()[r], r as u32)).collect();
        sort::unstable(&mut order, Ord::cmp);
        let runs: Vec<(u32, Vec<u32>)> = order
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|row| row.3).collect()))
            .collect();
        let previous = runs
            .iter()
            .map(|(slot, _)| Value::List(self.last_values[*slot as usize].iter().cloned().collect()));
        let values = runs
            .iter()
            .map(|(_, rows)| Value::List(rows.iter().map(|&row| rest[0].value(row as usize)).collect()));
        let arguments = [Column::from_values(&Type::Any, previous), Column::from_values(&Type::Any, values)];
        (cx.call(self.acceptor, arguments.map(Arc::new).into(), runs.len()), runs)
    }
}

impl Operator for Deduplicate {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let batch = refuse_deletions(without_errors(batch, cx.node().ports[0].fixed), cx);
        self.arrived.append(&batch);
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        if self.arrived.is_empty() {
            return Progress::Done;
        }
        let (ticket, runs) = self.asked.take().unwrap_or_else(|| self.ask(cx));
        let Some(answer) = cx.take_answer(ticket) else {
            self.asked = Some((ticket, runs));
            return Progress::Waiting;
        };
        let (arrived, keys) = (std::mem::take(&mut self.arrived), cx.node().key_count());
        for fault in answer.faults {
            let shown = show_row(
                &cx.node().ports[0].edge,
                &arrived,
                runs[fault.row as usize].1[0] as usize,
                0..=keys,
            );
            cx.fail_row(format!("acceptor: {}", fault.message), shown, 1);
        }
        let (mut replaced, mut accepted, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for ((slot, rows), positions) in runs.iter().zip(answer.results.values()) {
            let positions = positions.as_list().unwrap_or_default().iter();
            let taken: Vec<u32> =
                positions.filter_map(|at| rows.get(at.as_int()? as usize).copied()).collect();
            let Some(&last) = taken.last() else { continue };
            let old = self.last_values[*slot as usize].replace(arrived.columns[keys].value(last as usize));
            if self.keep_all {
                accepted.extend(taken);
            } else {
                replaced.extend(old.map(|_| *slot));
                accepted.push(last);
            }
            places.push((*slot, last));
        }
        cx.emit(Batch::new(self.last_rows.gather_all(&replaced), vec![-1; replaced.len()]));
        self.last_rows.set(&places, &arrived.columns);
        cx.note(0, || arrived.take(&places.iter().map(|place| place.1).collect::<Vec<_>>()));
        cx.emit(Batch { diffs: Arc::new(vec![1; accepted.len()]), ..arrived.take(&accepted) });
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        let slots = self.instances.slots().take_while(|_| whole);
        let slots: Vec<u32> = slots.filter(|&slot| self.last_values[slot as usize].is_some()).collect();
        for slots in slots.chunks(BATCH_ROWS) {
            cx.note(0, || Batch::new(self.last_rows.gather_all(slots), vec![1; slots.len()]));
        }
    }

    fn restore(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        let (keys, rest) = batch.columns.split_at(cx.node().key_count());
        let places: Vec<(u32, u32)> = self.instances.intern(keys, batch.len()).into_iter().zip(0..).collect();
        self.last_values.resize(self.instances.capacity(), None);
        places
            .iter()
            .for_each(|&(slot, row)| self.last_values[slot as usize] = Some(rest[0].value(row as usize)));
        self.last_rows.set(&places, &batch.columns);
    }

    fn state_rows(&self) -> usize {
        self.instances.len()
    }
}
