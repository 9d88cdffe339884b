//! Counts, sums and means. A deletion subtracts, and since the totals are exact it leaves no trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillway_data::{Column, Data, Diff, Id, Mark, Type, Value};
use rillway_expr::Fault;

use super::accumulator::{Accumulator, Rows, next};
use crate::state::ExactSums;

const OVERFLOW: &str = "the sum does not fit in 64 bits";

/// An aggregate of no values is null.
pub fn null_where_empty(counts: &[Diff]) -> Vec<Mark> {
    counts.iter().map(|&count| if count > 0 { Mark::Value } else { Mark::Null }).collect()
}

fn wide(totals: impl Iterator<Item = i128>) -> Column {
    Column::ids(totals.map(|total| Id::from_bits(total as u128)).collect())
}

/// The groups know their sizes already.
pub struct Counter;

impl Accumulator for Counter {
    fn grow(&mut self, _: usize) {}

    fn update(&mut self, _: Rows) {}

    fn results(&self, _: &[u32], counts: Vec<Diff>, _: &mut Vec<Fault>) -> Column {
        Column::ints(counts)
    }

    fn clear(&mut self, _: u32) {}

    fn export(&self, _: &[u32], _: &mut Vec<Column>) {}

    fn merge(&mut self, _: &[u32], _: &mut &[Arc<Column>]) {}
}

/// Of ints and durations. A total may leave 64 bits and come back; only a result must fit.
pub struct IntSums {
    totals: Vec<i128>,
    is_mean: bool,
    gives_floats: bool,
}

impl IntSums {
    pub fn new(is_mean: bool, ty: &Type) -> IntSums {
        IntSums { totals: Vec::new(), is_mean, gives_floats: *ty.required() == Type::Float }
    }
}

impl Accumulator for IntSums {
    fn grow(&mut self, groups: usize) {
        self.totals.resize(groups, 0);
    }

    fn update(&mut self, Rows { groups, args, diffs, .. }: Rows) {
        for ((&group, &n), &diff) in groups.iter().zip(args[0].as_ints()).zip(diffs) {
            self.totals[group as usize] += i128::from(n) * i128::from(diff);
        }
    }

    fn results(&self, groups: &[u32], counts: Vec<Diff>, faults: &mut Vec<Fault>) -> Column {
        let mut marks = null_where_empty(&counts);
        let totals = groups
            .iter()
            .map(|&group| self.totals[group as usize])
            .zip(counts.iter().map(|&count| count.max(1)));
        if self.gives_floats {
            return Column::new(
                Data::Float(totals.map(|(total, count)| total as f64 / count as f64).collect()),
                marks,
            );
        }
        let result = |(row, (total, count)): (u32, (i128, Diff))| {
            i64::try_from(if self.is_mean { total.div_euclid(count.into()) } else { total }).unwrap_or_else(
                |_| {
                    faults.push(Fault { row, message: OVERFLOW.into() });
                    marks[row as usize] = Mark::Error;
                    0
                },
            )
        };
        Column::new(Data::Int((0..).zip(totals).map(result).collect()), marks)
    }

    fn clear(&mut self, group: u32) {
        self.totals[group as usize] = 0;
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        columns.push(wide(groups.iter().map(|&group| self.totals[group as usize])));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        groups
            .iter()
            .zip(next(columns).as_ids())
            .for_each(|(&group, total)| self.totals[group as usize] += total.bits() as i128);
    }
}

pub struct FloatSums {
    sums: ExactSums,
    is_mean: bool,
}

impl FloatSums {
    pub fn new(is_mean: bool) -> FloatSums {
        FloatSums { sums: ExactSums::default(), is_mean }
    }
}

impl Accumulator for FloatSums {
    fn grow(&mut self, groups: usize) {
        self.sums.grow(groups);
    }

    fn update(&mut self, Rows { groups, args, diffs, .. }: Rows) {
        self.sums.warm(groups);
        groups
            .iter()
            .zip(args[0].as_floats())
            .zip(diffs)
            .for_each(|((&group, &x), &diff)| self.sums.add(group, x, diff));
    }

    fn results(&self, groups: &[u32], counts: Vec<Diff>, _: &mut Vec<Fault>) -> Column {
        let result = |(&group, &count): (&u32, &Diff)| {
            self.sums.get(group) / if self.is_mean { count as f64 } else { 1.0 }
        };
        Column::new(Data::Float(groups.iter().zip(&counts).map(result).collect()), null_where_empty(&counts))
    }

    fn clear(&mut self, group: u32) {
        self.sums.clear(group);
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        let parts: Vec<_> = groups.iter().map(|&group| self.sums.export(group)).collect();
        columns.push(wide(parts.iter().map(|part| part.0)));
        columns.push(Column::ints(parts.iter().map(|part| part.1).collect()));
        columns.push(Column::from_values(&Type::Any, parts.into_iter().map(|part| part.2)));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        let (mantissas, scales, spills) = (next(columns).as_ids(), next(columns).as_ints(), next(columns));
        for (row, &group) in groups.iter().enumerate() {
            self.sums.merge(group, mantissas[row].bits() as i128, scales[row], &spills.value(row));
        }
    }
}

/// Sums arrays cell by cell. Each shape has its own sum, so that a row of the wrong shape can be deleted again.
pub struct ArraySums {
    groups: Vec<BTreeMap<Vec<i64>, Cells>>,
    of_floats: bool,
}

/// The sum of the arrays of one shape: an ordinary accumulator with a group for each cell.
struct Cells {
    arrays: Diff,
    slots: Vec<u32>,
    sums: Box<dyn Accumulator>,
}

fn shape(array: &Value) -> Vec<i64> {
    let lists = std::iter::successors(array.as_list(), |items| items.first()?.as_list());
    lists.map(|items| items.len() as i64).collect()
}

fn flatten(array: &Value, cells: &mut Column) {
    match array.as_list() {
        Some(items) => items.iter().for_each(|item| flatten(item, cells)),
        None => cells.push(array.clone()),
    }
}

fn nest(shape: &[i64], cells: &mut dyn Iterator<Item = Value>) -> Value {
    match shape.split_first() {
        Some((&len, inner)) => Value::List((0..len).map(|_| nest(inner, cells)).collect()),
        None => cells.next().unwrap_or_default(),
    }
}

impl ArraySums {
    pub fn new(of_floats: bool) -> ArraySums {
        ArraySums { groups: Vec::new(), of_floats }
    }

    fn change(&mut self, group: u32, shape: Vec<i64>, arrays: Diff, change: impl FnOnce(&mut Cells)) {
        let shapes = &mut self.groups[group as usize];
        let cells = shapes.entry(shape.clone()).or_insert_with(|| {
            let mut sums: Box<dyn Accumulator> = if self.of_floats {
                Box::new(FloatSums::new(false))
            } else {
                Box::new(IntSums::new(false, &Type::Int))
            };
            let len = shape.iter().product::<i64>() as u32;
            sums.grow(len as usize);
            Cells { arrays: 0, slots: (0..len).collect(), sums }
        });
        cells.arrays += arrays;
        change(cells);
    }
}

impl Accumulator for ArraySums {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, BTreeMap::new);
    }

    fn update(&mut self, Rows { groups, args, diffs, moment }: Rows) {
        for ((&group, array), &diff) in groups.iter().zip(args[0].values()).zip(diffs) {
            let mut values = Column::empty(if self.of_floats { &Type::Float } else { &Type::Int });
            flatten(&array, &mut values);
            self.change(group, shape(&array), diff, |Cells { slots, sums, .. }| {
                sums.update(Rows {
                    groups: slots,
                    args: &[&values],
                    diffs: &vec![diff; slots.len()],
                    moment,
                });
            });
        }
    }

    fn results(&self, groups: &[u32], _: Vec<Diff>, faults: &mut Vec<Fault>) -> Column {
        let result = |(row, &group): (u32, &u32)| {
            let mut shapes = self.groups[group as usize].iter().filter(|(_, cells)| cells.arrays != 0);
            let message = match (shapes.next(), shapes.next()) {
                (None, _) => return Value::Null,
                (Some((a, _)), Some((b, _))) => format!("sum: the arrays have the shapes {a:?} and {b:?}"),
                (Some((shape, cells)), None) => {
                    let sums = cells.sums.results(&cells.slots, vec![1; cells.slots.len()], &mut Vec::new());
                    if !sums.has_errors() {
                        return nest(shape, &mut sums.values());
                    }
                    OVERFLOW.into()
                }
            };
            faults.push(Fault { row, message });
            Value::Error
        };
        Column::from_values(&Type::Any, (0..).zip(groups).map(result))
    }

    fn clear(&mut self, group: u32) {
        self.groups[group as usize].clear();
    }

    fn export(&self, groups: &[u32], columns: &mut Vec<Column>) {
        let pack = |(shape, cells): (&Vec<i64>, &Cells)| {
            let mut parts = Vec::new();
            cells.sums.export(&cells.slots, &mut parts);
            let head = [Value::List(shape.iter().map(|&len| len.into()).collect()), cells.arrays.into()];
            Value::List(
                head.into_iter()
                    .chain(parts.iter().map(|part| Value::List(part.values().collect())))
                    .collect(),
            )
        };
        let packed =
            groups.iter().map(|&group| Value::List(self.groups[group as usize].iter().map(pack).collect()));
        columns.push(Column::from_values(&Type::Any, packed));
    }

    fn merge(&mut self, groups: &[u32], columns: &mut &[Arc<Column>]) {
        for (&group, shapes) in groups.iter().zip(next(columns).values()) {
            for packed in shapes.as_list().unwrap_or_default() {
                let Some([Value::List(shape), Value::Int(arrays), parts @ ..]) = packed.as_list() else {
                    continue;
                };
                let column = |(part, ty): (&Value, Type)| {
                    Column::from_values(&ty, part.as_list().unwrap_or_default().iter().cloned())
                };
                let parts: Vec<_> = parts
                    .iter()
                    .zip([Type::Pointer, Type::Int, Type::Any])
                    .map(column)
                    .map(Arc::new)
                    .collect();
                let shape = shape.iter().filter_map(Value::as_int).collect();
                self.change(group, shape, *arrays, |cells| cells.sums.merge(&cells.slots, &mut &parts[..]));
            }
        }
    }
}
