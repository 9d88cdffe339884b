//! Reducers made of user code. At the end of a pass, each changed group's rows go to the script in one call.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{BATCH_ROWS, Column, Diff, Type, Value, sort};
use rillway_expr::Fault;

use super::accumulator::{Accumulator, Rows, next};
use super::ranked::{Key, Ranked, bag_from_value, bag_to_value, deletion_message};
use crate::context::{Context, Progress, Ticket};
use crate::plan::{Aggregate, Script};
use crate::state::Bag;

type Changes = Vec<(Ranked, Diff)>;

#[derive(Default)]
struct Group {
    /// What the function last returned.
    state: Value,
    failure: Option<String>,
    /// All its rows if they are stored, or else the changes that a fold has failed to take in.
    rows: Bag<Ranked>,
}

pub struct Scripted {
    script: Script,
    ty: Type,
    stores_rows: bool,
    /// Whether a fold can get over a failure by retracting.
    retries: bool,
    groups: Vec<Group>,
    arrived: BTreeMap<u32, Changes>,
    asked: Vec<(Ticket, Vec<(u32, Changes)>)>,
}

impl Scripted {
    pub fn new(script: Script, aggregate: &Aggregate) -> Scripted {
        let stores_rows = matches!(script, Script::Fold { retracts: false, .. }) && !aggregate.insert_only;
        let retries = matches!(script, Script::Fold { retracts: true, .. }) && !aggregate.insert_only;
        let ty = aggregate.ty.clone();
        Scripted {
            script,
            ty,
            stores_rows,
            retries,
            groups: Vec::new(),
            arrived: BTreeMap::new(),
            asked: Vec::new(),
        }
    }

    /// The function's two arguments for a group, unless there is nothing to ask.
    fn arguments(&mut self, group: u32, rows: &mut Changes, count: Diff) -> Option<[Value; 2]> {
        let group = &mut self.groups[group as usize];
        if self.retries && !group.rows.is_empty() {
            rows.extend(std::mem::take(&mut group.rows).iter().map(|(row, count)| (row.clone(), count)));
            group.failure = None;
        }
        crate::state::net(rows, |_| {});
        let state = match self.script {
            Script::Stateful { .. } => {
                sort::stable(rows, |a, b| (a.1 > 0).cmp(&(b.1 > 0)));
                group.state.clone()
            }
            Script::Fold { .. } if count <= 0 => return None,
            Script::Fold { .. } => {
                if self.stores_rows && (group.failure.is_some() || rows.iter().any(|(_, diff)| *diff < 0)) {
                    *rows = group.rows.iter().map(|(row, count)| (row.clone(), count)).collect();
                    (group.state, group.failure) = (Value::Null, None);
                }
                sort::stable(rows, |a, b| (a.1 < 0).cmp(&(b.1 < 0)));
                Value::List(group.state.as_list().map_or(&[][..], |pair| &pair[..1]).into())
            }
        };
        let is_due = group.failure.is_none() && !rows.is_empty();
        let rows = rows.iter().map(|(row, diff)| Value::List([row.value.clone(), (*diff).into()].into()));
        is_due.then(|| [state, Value::List(rows.collect())])
    }
}

impl Accumulator for Scripted {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Group::default);
    }

    fn update(&mut self, rows: Rows) {
        let refuses = matches!(self.script, Script::Stateful { takes_deletions: false, .. });
        for ((&group, row), &diff) in rows.groups.iter().zip(Ranked::read(rows.args, 0)).zip(rows.diffs) {
            if self.stores_rows {
                self.groups[group as usize].rows.add(row.clone(), diff);
            }
            if diff > 0 || !refuses {
                self.arrived.entry(group).or_default().push((row, diff));
            } else if rows.moment.forgetting {
                self.arrived.entry(group).or_default();
            } else {
                self.groups[group as usize].failure = Some(deletion_message("statefulSingle"));
            }
        }
    }

    fn prepare(&mut self, counts: &[Diff], cx: &mut Context) -> Progress {
        let (function, state_type) = match self.script {
            Script::Stateful { function, .. } => (function, self.ty.clone()),
            Script::Fold { function, .. } => (function, Type::Any),
        };
        let mut due = Vec::new();
        for (group, mut rows) in std::mem::take(&mut self.arrived) {
            // A group that has been forgotten whole starts anew, and so frees its memory.
            if cx.moment().forgetting && counts[group as usize] == 0 {
                self.clear(group);
            } else if let Some(both) = self.arguments(group, &mut rows, counts[group as usize]) {
                due.push(((group, rows), both));
            }
        }
        for due in due.chunks_mut(BATCH_ROWS) {
            let column = |at: usize, ty| {
                Arc::new(Column::from_values(ty, due.iter().map(|(_, both)| both[at].clone())))
            };
            let ticket = cx.call(function, vec![column(0, &state_type), column(1, &Type::Any)], due.len());
            self.asked.push((ticket, due.iter_mut().map(|(asked, _)| std::mem::take(asked)).collect()));
        }
        self.asked.retain(|(ticket, groups)| {
            let Some(answer) = cx.take_answer(*ticket) else { return true };
            let mut faults = BTreeMap::new();
            faults.extend(answer.faults.into_iter().map(|fault| (fault.row, fault.message)));
            for (((group, changes), state), row) in groups.iter().zip(answer.results.values()).zip(0..) {
                let group = &mut self.groups[*group as usize];
                group.failure = faults.remove(&row).map(|message| format!("the reducer failed: {message}"));
                match group.failure {
                    None => group.state = state,
                    Some(_) if self.retries => {
                        changes.iter().for_each(|(row, diff)| _ = group.rows.add(row.clone(), *diff))
                    }
                    Some(_) => group.state = Value::Null,
                }
            }
            false
        });
        if self.asked.is_empty() { Progress::Done } else { Progress::Waiting }
    }

    fn results(&self, groups: &[u32], _: Vec<Diff>, faults: &mut Vec<Fault>) -> Column {
        let result = |(row, &group): (u32, &u32)| match (&self.groups[group as usize], self.script) {
            (Group { failure: Some(message), .. }, _) => {
                faults.push(Fault { row, message: message.clone() });
                Value::Error
            }
            (group, Script::Stateful { .. }) => group.state.clone(),
            (group, Script::Fold { .. }) => group.state.as_list().map_or(Value::Null, |pair| pair[1].clone()),
        };
        Column::from_values(&self.ty, (0..).zip(groups).map(result))
    }

    fn has_state(&self, group: u32) -> Option<bool> {
        let group = &self.groups[group as usize];
        matches!(self.script, Script::Stateful { .. })
            .then(|| group.failure.is_some() || !group.state.is_null())
    }

    fn clear(&mut self, group: u32) {
        self.groups[group as usize] = Group::default();
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        let pack = |&group: &u32| {
            let Group { state, failure, rows } = &self.groups[group as usize];
            Value::from(vec![
                state.clone(),
                failure.clone().map_or(Value::Null, Value::from),
                bag_to_value(rows),
            ])
        };
        columns.push(Column::from_values(&Type::Any, groups.iter().map(pack)));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, packed) in groups.iter().zip(next(columns).values()) {
            let Some([state, failure, rows]) = packed.as_list() else { continue };
            let group = &mut self.groups[group as usize];
            (group.state, group.failure) = (state.clone(), failure.as_str().map(String::from));
            bag_from_value(&mut group.rows, rows);
        }
    }
}
