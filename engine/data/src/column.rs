//! A column: cells of one physical type, with a mark on those that are null or an error.
//!
//! Invariants, which make equality and hashing a plain comparison of bits: floats are canonical, and a
//! marked cell holds its type's default.

use crate::{Id, Texts, Type, Value, canonical_float};

#[derive(Clone, Debug)]
pub enum Data {
    Bool(Vec<bool>),
    /// Also datetimes and durations, in nanoseconds.
    Int(Vec<i64>),
    Float(Vec<f64>),
    Id(Vec<Id>),
    Text(Texts),
    /// Bytes, JSON, `any`, lists, tuples and arrays.
    Values(Vec<Value>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    #[default]
    Value,
    Null,
    Error,
}

#[derive(Clone, Debug)]
pub struct Column {
    data: Data,
    /// Empty, or one per cell.
    marks: Vec<Mark>,
}

/// Matches every kind of [`Data`] that is a `Vec`, with `$wrap` naming its constructor.
macro_rules! each {
    ($data:expr, $cells:ident, $wrap:pat => $body:expr, $texts:pat => $other:expr) => {
        match $data {
            Data::Bool($cells) => each!(@ $wrap = Data::Bool, $body),
            Data::Int($cells) => each!(@ $wrap = Data::Int, $body),
            Data::Float($cells) => each!(@ $wrap = Data::Float, $body),
            Data::Id($cells) => each!(@ $wrap = Data::Id, $body),
            Data::Values($cells) => each!(@ $wrap = Data::Values, $body),
            Data::Text($texts) => $other,
        }
    };
    (@ $wrap:pat = $constructor:expr, $body:expr) => {{
        let $wrap = $constructor;
        $body
    }};
}

impl Data {
    pub fn empty(ty: &Type) -> Data {
        match ty.required() {
            Type::Bool => Data::Bool(Vec::new()),
            Type::Int | Type::Datetime | Type::DatetimeUtc | Type::Duration => Data::Int(Vec::new()),
            Type::Float => Data::Float(Vec::new()),
            Type::Pointer => Data::Id(Vec::new()),
            Type::String => Data::Text(Texts::default()),
            _ => Data::Values(Vec::new()),
        }
    }
}

fn pick<T: Clone>(cells: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| cells[row as usize].clone()).collect()
}

fn clear_marked<T: Default>(cells: &mut [T], marks: &[Mark]) {
    cells.iter_mut().zip(marks).filter(|(_, mark)| **mark != Mark::Value).for_each(|(cell, _)| {
        std::mem::take(cell);
    });
}

impl Column {
    pub fn empty(ty: &Type) -> Column {
        Column { data: Data::empty(ty), marks: Vec::new() }
    }

    /// Establishes the invariants. `marks` is empty, or has one mark per cell.
    pub fn new(mut data: Data, mut marks: Vec<Mark>) -> Column {
        match &mut data {
            Data::Float(cells) => cells.iter_mut().for_each(|x| *x = canonical_float(*x)),
            Data::Values(cells) => {
                for (row, cell) in cells.iter().enumerate() {
                    if matches!(cell, Value::Null | Value::Error) {
                        marks.resize(cells.len(), Mark::Value);
                        marks[row] = marks[row].max(if cell.is_null() { Mark::Null } else { Mark::Error });
                    }
                }
            }
            _ => {}
        }
        if marks.iter().all(|mark| *mark == Mark::Value) {
            return Column { data, marks: Vec::new() };
        }
        each!(&mut data, cells, _ => clear_marked(cells, &marks), texts => {
            if texts.iter().zip(&marks).any(|(text, mark)| *mark != Mark::Value && !text.is_empty()) {
                let cells = texts.iter().zip(&marks);
                *texts = cells.map(|(text, mark)| if *mark == Mark::Value { text } else { "" }).collect();
            }
        });
        Column { data, marks }
    }

    pub fn bools(cells: Vec<bool>) -> Column {
        Column::new(Data::Bool(cells), Vec::new())
    }

    pub fn ints(cells: Vec<i64>) -> Column {
        Column::new(Data::Int(cells), Vec::new())
    }

    pub fn floats(cells: Vec<f64>) -> Column {
        Column::new(Data::Float(cells), Vec::new())
    }

    pub fn ids(cells: Vec<Id>) -> Column {
        Column::new(Data::Id(cells), Vec::new())
    }

    pub fn texts(cells: Texts) -> Column {
        Column::new(Data::Text(cells), Vec::new())
    }

    pub fn from_values(ty: &Type, values: impl IntoIterator<Item = Value>) -> Column {
        let mut column = Column::empty(ty);
        values.into_iter().for_each(|value| column.push(value));
        column
    }

    pub fn repeat(ty: &Type, value: &Value, rows: usize) -> Column {
        let Column { data, marks } = Column::from_values(ty, [value.clone()]);
        let data = each!(data, cells, wrap => wrap(cells.into_iter().flat_map(|cell| std::iter::repeat_n(cell, rows)).collect()),
            texts => Data::Text(std::iter::repeat_n(texts.get(0), rows).collect()));
        Column { data, marks: marks.repeat(rows) }
    }

    #[inline]
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Empty only if every cell is a value.
    #[inline]
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub fn into_parts(self) -> (Data, Vec<Mark>) {
        (self.data, self.marks)
    }

    /// The cells of an int, datetime or duration column. The plan's types rule out any other.
    #[inline]
    pub fn as_ints(&self) -> &[i64] {
        if let Data::Int(cells) = &self.data { cells } else { unreachable!("not an int column") }
    }

    #[inline]
    pub fn as_floats(&self) -> &[f64] {
        if let Data::Float(cells) = &self.data { cells } else { unreachable!("not a float column") }
    }

    #[inline]
    pub fn as_bools(&self) -> &[bool] {
        if let Data::Bool(cells) = &self.data { cells } else { unreachable!("not a bool column") }
    }

    #[inline]
    pub fn as_ids(&self) -> &[Id] {
        if let Data::Id(cells) = &self.data { cells } else { unreachable!("not a pointer column") }
    }

    #[inline]
    pub fn as_texts(&self) -> &Texts {
        if let Data::Text(cells) = &self.data { cells } else { unreachable!("not a string column") }
    }

    pub fn len(&self) -> usize {
        each!(&self.data, cells, _ => cells.len(), texts => texts.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn mark(&self, row: usize) -> Mark {
        self.marks.get(row).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_value(&self, row: usize) -> bool {
        self.mark(row) == Mark::Value
    }

    pub fn has_errors(&self) -> bool {
        self.marks.contains(&Mark::Error)
    }

    #[inline]
    pub fn value(&self, row: usize) -> Value {
        match (self.mark(row), &self.data) {
            (Mark::Null, _) => Value::Null,
            (Mark::Error, _) => Value::Error,
            (_, Data::Bool(cells)) => Value::Bool(cells[row]),
            (_, Data::Int(cells)) => Value::Int(cells[row]),
            (_, Data::Float(cells)) => Value::Float(cells[row]),
            (_, Data::Id(cells)) => Value::Id(cells[row]),
            (_, Data::Text(texts)) => texts.get(row).into(),
            (_, Data::Values(cells)) => cells[row].clone(),
        }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len()).map(|row| self.value(row))
    }

    /// Adds a cell: null, an error, or a physical value of the column's type.
    #[inline]
    pub fn push(&mut self, value: Value) {
        match (&mut self.data, value) {
            (_, Value::Null) => return self.push_marked(Mark::Null),
            (_, Value::Error) => return self.push_marked(Mark::Error),
            (Data::Bool(cells), Value::Bool(flag)) => cells.push(flag),
            (Data::Int(cells), Value::Int(n)) => cells.push(n),
            (Data::Float(cells), Value::Float(x)) => cells.push(canonical_float(x)),
            (Data::Id(cells), Value::Id(id)) => cells.push(id),
            (Data::Text(texts), Value::Text(text)) => texts.push(&text),
            (Data::Values(cells), value) => cells.push(value),
            (_, value) => unreachable!("{value} is not of its column's type"),
        }
        if !self.marks.is_empty() {
            self.marks.push(Mark::Value);
        }
    }

    fn push_marked(&mut self, mark: Mark) {
        self.marks.resize(self.len(), Mark::Value);
        self.marks.push(mark);
        each!(&mut self.data, cells, _ => cells.push(Default::default()), texts => texts.push(""));
    }

    /// The cells at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Column {
        let data = each!(&self.data, cells, wrap => wrap(pick(cells, rows)),
            texts => Data::Text(rows.iter().map(|&row| texts.get(row as usize)).collect()));
        Column { data, marks: if self.marks.is_empty() { Vec::new() } else { pick(&self.marks, rows) } }
    }

    pub fn slice(&self, rows: std::ops::Range<usize>) -> Column {
        let marks = self.marks.get(rows.clone()).unwrap_or_default().to_vec();
        let data = each!(&self.data, cells, wrap => wrap(cells[rows].to_vec()),
            texts => Data::Text(rows.map(|row| texts.get(row)).collect()));
        Column { data, marks }
    }

    pub fn append(&mut self, other: &Column) {
        if !self.marks.is_empty() || !other.marks.is_empty() {
            self.marks.resize(self.len(), Mark::Value);
            self.marks.extend((0..other.len()).map(|row| other.mark(row)));
        }
        match (&mut self.data, &other.data) {
            (Data::Bool(cells), Data::Bool(more)) => cells.extend_from_slice(more),
            (Data::Int(cells), Data::Int(more)) => cells.extend_from_slice(more),
            (Data::Float(cells), Data::Float(more)) => cells.extend_from_slice(more),
            (Data::Id(cells), Data::Id(more)) => cells.extend_from_slice(more),
            (Data::Text(texts), Data::Text(more)) => texts.append(more),
            (Data::Values(cells), Data::Values(more)) => cells.extend_from_slice(more),
            _ => unreachable!("columns of different types"),
        }
    }

    /// Sets the flag of each row in which the two columns differ.
    pub fn flag_differences(&self, other: &Column, flags: &mut [bool]) {
        fn flag<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>, flags: &mut [bool]) {
            flags.iter_mut().zip(a.zip(b)).for_each(|(flag, (a, b))| *flag |= a != b);
        }
        match (&self.data, &other.data) {
            (Data::Bool(a), Data::Bool(b)) => flag(a.iter(), b.iter(), flags),
            (Data::Int(a), Data::Int(b)) => flag(a.iter(), b.iter(), flags),
            (Data::Float(a), Data::Float(b)) => {
                flag(a.iter().map(|x| x.to_bits()), b.iter().map(|x| x.to_bits()), flags);
            }
            (Data::Id(a), Data::Id(b)) => flag(a.iter(), b.iter(), flags),
            (Data::Text(a), Data::Text(b)) => flag(a.iter(), b.iter(), flags),
            (Data::Values(a), Data::Values(b)) => flag(a.iter(), b.iter(), flags),
            _ => unreachable!("columns of different types"),
        }
        if !self.marks.is_empty() || !other.marks.is_empty() {
            flag((0..).map(|row| self.mark(row)), (0..).map(|row| other.mark(row)), flags);
        }
    }
}
