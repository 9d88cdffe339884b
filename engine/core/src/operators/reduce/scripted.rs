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

#[derive(Default)]
struct Group {
    /// What the function last returned.
    state: Value,
    failure: Option<String>,
    rows: Bag<Ranked>,
}

pub struct Scripted {
    script: Script,
    ty: Type,
    stores_rows: bool,
    groups: Vec<Group>,
    arrived: BTreeMap<u32, Vec<(Ranked, Diff)>>,
    asked: Vec<(Ticket, Vec<u32>)>,
}

impl Scripted {
    pub fn new(script: Script, aggregate: &Aggregate) -> Scripted {
        let stores_rows = matches!(script, Script::Fold { retracts: false, .. }) && !aggregate.insert_only;
        let ty = aggregate.ty.clone();
        Scripted { script, ty, stores_rows, groups: Vec::new(), arrived: BTreeMap::new(), asked: Vec::new() }
    }

    /// The function's two arguments for a group, unless there is nothing to ask.
    fn arguments(&mut self, group: u32, mut rows: Vec<(Ranked, Diff)>, count: Diff) -> Option<[Value; 2]> {
        let group = &mut self.groups[group as usize];
        crate::state::net(&mut rows, |_| {});
        let state = match self.script {
            Script::Stateful { .. } => {
                sort::stable(&mut rows, |a, b| (a.1 > 0).cmp(&(b.1 > 0)));
                group.state.clone()
            }
            Script::Fold { .. } if count <= 0 => return None,
            Script::Fold { .. } => {
                if self.stores_rows && (group.failure.is_some() || rows.iter().any(|(_, diff)| *diff < 0)) {
                    rows = group.rows.iter().map(|(row, count)| (row.clone(), count)).collect();
                    (group.state, group.failure) = (Value::Null, None);
                }
                sort::stable(&mut rows, |a, b| (a.1 < 0).cmp(&(b.1 < 0)));
                Value::List(group.state.as_list().map_or(&[][..], |pair| &pair[..1]).into())
            }
        };
        let is_due = group.failure.is_none() && !rows.is_empty();
        let rows = rows.into_iter().map(|(row, diff)| Value::List([row.value, diff.into()].into()));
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
        for (group, rows) in std::mem::take(&mut self.arrived) {
            // A group that has been forgotten whole starts anew, and so frees its memory.
            if cx.moment().forgetting && counts[group as usize] == 0 {
                self.clear(group);
            } else {
                due.extend(self.arguments(group, rows, counts[group as usize]).map(|both| (group, both)));
            }
        }
        for due in due.chunks(BATCH_ROWS) {
            let column = |at: usize, ty| {
                Arc::new(Column::from_values(ty, due.iter().map(|(_, both)| both[at].clone())))
            };
            let ticket = cx.call(function, vec![column(0, &state_type), column(1, &Type::Any)], due.len());
            self.asked.push((ticket, due.iter().map(|(group, _)| *group).collect()));
        }
        self.asked.retain(|(ticket, groups)| {
            let Some(answer) = cx.take_answer(*ticket) else { return true };
            groups
                .iter()
                .zip(answer.results.values())
                .for_each(|(&group, state)| self.groups[group as usize].state = state);
            for Fault { row, message } in answer.faults {
                let group = &mut self.groups[groups[row as usize] as usize];
                (group.state, group.failure) = (Value::Null, Some(format!("the reducer failed: {message}")));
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
