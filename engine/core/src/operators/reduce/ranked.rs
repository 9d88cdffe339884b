//! Aggregates that depend on the order of a group's values.
//!
//! Deleting the minimum uncovers the next value, so [`Every`] keeps them all, in order. Where no deletion can
//! come, [`Best`] keeps only the leader.

use std::sync::Arc;

use rillway_data::{Column, Diff, Id, Type, Value};
use rillway_expr::Fault;

use super::accumulator::{Accumulator, Rows, next};
use super::changes::Changes;
use crate::plan::{Aggregate, Axis, Reducer};
use crate::state::Bag;

/// What is kept of a row.
pub trait Key: Ord + Clone + 'static {
    fn read(args: &[&Column], epoch: i64) -> Vec<Self>;
    /// `axis` is that of the first argument.
    fn result(&self, axis: Axis) -> Value;
    fn pack(&self) -> Value;
    fn unpack(packed: &Value) -> Option<Self>;
}

impl Key for i64 {
    fn read(args: &[&Column], _: i64) -> Vec<i64> {
        Axis::points(args[0]).into_owned()
    }

    fn result(&self, axis: Axis) -> Value {
        axis.value(*self)
    }

    fn pack(&self) -> Value {
        Value::Int(*self)
    }

    fn unpack(packed: &Value) -> Option<i64> {
        packed.as_int()
    }
}

impl Key for Value {
    fn read(args: &[&Column], _: i64) -> Vec<Value> {
        args[0].values().collect()
    }

    fn result(&self, _: Axis) -> Value {
        self.clone()
    }

    fn pack(&self) -> Value {
        Value::List([self.clone()].into())
    }

    fn unpack(packed: &Value) -> Option<Value> {
        packed.as_list()?.first().cloned()
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked {
    epoch: i64,
    rank: Value,
    id: Id,
    pub value: Value,
}

impl Key for Ranked {
    fn read(args: &[&Column], epoch: i64) -> Vec<Ranked> {
        let ranked = |(row, &id)| Ranked { epoch, rank: args[0].value(row), id, value: args[2].value(row) };
        args[1].as_ids().iter().enumerate().map(ranked).collect()
    }

    fn result(&self, _: Axis) -> Value {
        self.value.clone()
    }

    fn pack(&self) -> Value {
        vec![self.epoch.into(), self.rank.clone(), self.id.into(), self.value.clone()].into()
    }

    fn unpack(packed: &Value) -> Option<Ranked> {
        let [Value::Int(epoch), rank, Value::Id(id), value] = packed.as_list()? else { return None };
        Some(Ranked { epoch: *epoch, rank: rank.clone(), id: *id, value: value.clone() })
    }
}

pub fn bag_to_value<K: Key>(bag: &Bag<K>) -> Value {
    Value::List(bag.iter().flat_map(|(key, count)| [key.pack(), count.into()]).collect())
}

pub fn bag_from_value<K: Key>(bag: &mut Bag<K>, packed: &Value) {
    for [key, count] in packed.as_list().unwrap_or_default().as_chunks().0 {
        if let Some((key, count)) = K::unpack(key).zip(count.as_int()) {
            bag.add(key, count);
        }
    }
}

pub fn deletion_message(reducer: &str) -> String {
    format!("a deletion or an update reached {reducer}, which takes only new rows")
}

pub struct Best<K> {
    reducer: Reducer,
    ty: Type,
    axis: Axis,
    leaders: Vec<Option<K>>,
    /// The groups that a deletion has reached.
    spoilt: Bag<u32>,
}

impl<K: Key> Best<K> {
    pub fn new(aggregate: &Aggregate, argument: &Type) -> Self {
        let Aggregate { reducer, ty, .. } = aggregate.clone();
        Best { reducer, ty, axis: Axis::of(argument), leaders: Vec::new(), spoilt: Bag::default() }
    }

    fn offer(&mut self, candidates: impl Iterator<Item = (u32, K)>) {
        fn each<K>(
            leaders: &mut [Option<K>],
            all: impl Iterator<Item = (u32, K)>,
            better: impl Fn(K, K) -> K,
        ) {
            for (group, key) in all {
                let leader = &mut leaders[group as usize];
                *leader = Some(if let Some(old) = leader.take() { better(old, key) } else { key });
            }
        }
        match self.reducer {
            Reducer::Min | Reducer::First | Reducer::Earliest => each(&mut self.leaders, candidates, K::min),
            _ => each(&mut self.leaders, candidates, K::max),
        }
    }
}

impl<K: Key> Accumulator for Best<K> {
    fn grow(&mut self, groups: usize) {
        self.leaders.resize(groups, None);
    }

    fn update(&mut self, Rows { groups, args, diffs, moment }: Rows) {
        if !matches!(self.reducer, Reducer::Earliest | Reducer::Latest) {
            return self.offer(groups.iter().copied().zip(K::read(args, 0)));
        }
        let rows = groups.iter().copied().zip(K::read(args, moment.epoch)).zip(diffs);
        self.offer(rows.filter(|(_, diff)| **diff > 0).map(|(row, _)| row));
        // Marked forgetting only frees memory.
        for (&group, _) in groups.iter().zip(diffs).filter(|(_, diff)| **diff < 0 && !moment.forgetting) {
            self.spoilt.add(group, 1);
        }
    }

    fn results(&self, groups: &[u32], _: Vec<Diff>, faults: &mut Vec<Fault>) -> Column {
        let result = |(row, group): (u32, &u32)| {
            if self.spoilt.is_empty() || self.spoilt.count(group) == 0 {
                return self.leaders[*group as usize]
                    .as_ref()
                    .map_or(Value::Null, |key| key.result(self.axis));
            }
            let name = if self.reducer == Reducer::Earliest { "earliest" } else { "latest" };
            faults.push(Fault { row, message: deletion_message(name) });
            Value::Error
        };
        Column::from_values(&self.ty, (0..).zip(groups).map(result))
    }

    fn prepare(&mut self, counts: &[Diff], cx: &mut crate::context::Context) -> crate::context::Progress {
        // A group that the deletion has emptied has no row in which to show the failure.
        for _ in self.spoilt.iter().filter(|(group, _)| counts[**group as usize] == 0) {
            cx.fail_row(deletion_message("earliest or latest"), Value::Null, 1);
        }
        crate::context::Progress::Done
    }

    fn clear(&mut self, group: u32) {
        self.leaders[group as usize] = None;
        if !self.spoilt.is_empty() && self.spoilt.count(&group) > 0 {
            self.spoilt.add(group, -self.spoilt.count(&group));
        }
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        let pack = |group: &u32| match &self.leaders[*group as usize] {
            _ if !self.spoilt.is_empty() && self.spoilt.count(group) > 0 => Value::Error,
            leader => leader.as_ref().map_or(Value::Null, K::pack),
        };
        columns.push(Column::from_values(&Type::Any, groups.iter().map(pack)));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        let column = next(columns);
        self.offer(
            groups
                .iter()
                .zip(column.values())
                .filter_map(|(&group, packed)| Some((group, K::unpack(&packed)?))),
        );
        for (&group, _) in
            groups.iter().zip(column.marks()).filter(|(_, mark)| **mark == rillway_data::Mark::Error)
        {
            self.spoilt.add(group, 1);
        }
    }
}

pub struct Every<K> {
    reducer: Reducer,
    ty: Type,
    axis: Axis,
    argument: Type,
    bags: Vec<Bag<K>>,
    changes: Changes<K>,
}

impl<K: Key> Every<K> {
    pub fn new(aggregate: &Aggregate, argument: &Type) -> Self {
        let Aggregate { reducer, ty, .. } = aggregate.clone();
        Every {
            reducer,
            ty,
            axis: Axis::of(argument),
            argument: argument.clone(),
            bags: Vec::new(),
            changes: Changes::new(),
        }
    }

    fn result(&self, bag: &Bag<K>) -> Result<Value, String> {
        let mut values =
            bag.iter().filter(|(_, count)| *count > 0).map(|(key, count)| (key.result(self.axis), count));
        Ok(match self.reducer {
            Reducer::Min | Reducer::First => values.next().unwrap_or_default().0,
            Reducer::Max | Reducer::Last => values.next_back().unwrap_or_default().0,
            Reducer::CountDistinct => Value::Int(bag.len() as i64),
            Reducer::Unique => match [values.next(), values.next()] {
                [Some((a, _)), Some((b, _))] => {
                    return Err(format!(
                        "unique: the group has both {} and {}",
                        self.argument.plain(&a),
                        self.argument.plain(&b)
                    ));
                }
                [only, _] => only.unwrap_or_default().0,
            },
            _ => Value::List(
                values.flat_map(|(value, count)| std::iter::repeat_n(value, count as usize)).collect(),
            ),
        })
    }
}

impl<K: Key> Accumulator for Every<K> {
    fn grow(&mut self, groups: usize) {
        self.bags.resize_with(groups, Bag::default);
    }

    fn update(&mut self, Rows { groups, args, diffs, .. }: Rows) {
        Bag::warm(&self.bags, groups);
        let keys = K::read(args, 0);
        self.changes.note(|group| self.bags[group as usize].len(), groups, &keys, diffs);
        for ((&group, key), &diff) in groups.iter().zip(keys).zip(diffs) {
            self.bags[group as usize].add(key, diff);
        }
    }

    fn results(&self, groups: &[u32], _: Vec<Diff>, faults: &mut Vec<Fault>) -> Column {
        let result = |(row, &group): (u32, &u32)| {
            self.result(&self.bags[group as usize]).unwrap_or_else(|message| {
                faults.push(Fault { row, message });
                Value::Error
            })
        };
        Column::from_values(&self.ty, (0..).zip(groups).map(result))
    }

    fn clear(&mut self, group: u32) {
        self.bags[group as usize] = Bag::default();
        self.changes.forget(group);
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        columns.push(Column::from_values(
            &Type::Any,
            groups.iter().map(|&group| bag_to_value(&self.bags[group as usize])),
        ));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, packed) in groups.iter().zip(next(columns).values()) {
            bag_from_value(&mut self.bags[group as usize], &packed);
            self.changes.forget(group);
        }
    }

    /// A bag as a list of pairs, or its changes as such a list with a null at the end.
    fn save(&mut self, groups: &[u32], whole: bool, columns: &mut Vec<Column>) {
        let save = |&group: &u32| {
            let bag = &self.bags[group as usize];
            let Some(log) = self.changes.restart(group, bag.len()).filter(|_| !whole) else {
                return bag_to_value(bag);
            };
            Value::List(
                log.iter()
                    .flat_map(|(key, diff)| [key.pack(), (*diff).into()])
                    .chain([Value::Null])
                    .collect(),
            )
        };
        columns.push(Column::from_values(&Type::Any, groups.iter().map(save)));
    }

    fn restore(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, saved) in groups.iter().zip(next(columns).values()) {
            let bag = &mut self.bags[group as usize];
            if saved.as_list().is_none_or(|list| list.len().is_multiple_of(2)) {
                *bag = Bag::default();
            }
            bag_from_value(bag, &saved);
            self.changes.restart(group, bag.len());
        }
    }
}
