//! What a kernel works with: the cells of its arguments, and ways to make a column of results.
//!
//! An argument with one cell stands for every row, so a constant is never copied out. A marked cell holds
//! its type's default, so the tight loops run over all rows and the marks are laid over their result.

use std::borrow::Cow;
use std::sync::Arc;

use rillway_data::{Column, Data, Mark, Result, Texts, Type, Value};

use crate::{Expr, Fault};

pub type Kernel = Arc<dyn Fn(&mut Call) -> Data + Send + Sync>;

pub fn boxed(kernel: impl Fn(&mut Call) -> Data + Send + Sync + 'static) -> Kernel {
    Arc::new(kernel)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// A null argument makes the result null.
    Spread,
    /// The kernel decides.
    Seen,
}

/// One run of a kernel.
pub struct Call<'a> {
    pub rows: usize,
    /// Of the result.
    pub ty: &'a Type,
    name: &'static str,
    exprs: &'a [Expr],
    args: &'a [Cow<'a, Column>],
    /// Empty, or one per row.
    marks: Vec<Mark>,
    /// `None` under `fillError`, where no message would be read.
    faults: Option<Vec<Fault>>,
}

/// The place of `row` among `len` cells.
#[inline]
pub fn place(len: usize, row: usize) -> usize {
    if len == 1 { 0 } else { row }
}

/// Gives a lone cell a copy for each row.
pub fn spread<'a>(column: Cow<'a, Column>, ty: &Type, rows: usize) -> Cow<'a, Column> {
    if column.len() == rows { column } else { Cow::Owned(Column::repeat(ty, &column.value(0), rows)) }
}

/// The tight loop of a binary operator, once for each place that a constant can take.
#[inline]
pub fn zip<A: Copy, B: Copy, T>(left: &[A], right: &[B], mut apply: impl FnMut(A, B) -> T) -> Vec<T> {
    match (left, right) {
        (_, &[b]) => left.iter().map(|&a| apply(a, b)).collect(),
        (&[a], _) => right.iter().map(|&b| apply(a, b)).collect(),
        _ => left.iter().zip(right).map(|(&a, &b)| apply(a, b)).collect(),
    }
}

#[derive(Clone, Copy)]
pub struct Numbers<'a, T>(&'a [T]);

impl<T: Copy> Numbers<'_, T> {
    #[inline]
    pub fn at(self, row: usize) -> T {
        self.0[place(self.0.len(), row)]
    }
}

#[derive(Clone, Copy)]
pub struct Strings<'a>(&'a Texts);

impl<'a> Strings<'a> {
    #[inline]
    pub fn at(self, row: usize) -> &'a str {
        self.0.get(place(self.0.len(), row))
    }

    #[inline]
    pub fn bytes(self, row: usize) -> &'a [u8] {
        self.0.bytes(place(self.0.len(), row))
    }
}

#[derive(Clone, Copy)]
pub struct Cells<'a>(&'a Column, usize);

impl<'a> Cells<'a> {
    #[inline]
    pub fn at(self, row: usize) -> Cow<'a, Value> {
        match self.0.data() {
            Data::Values(cells) => Cow::Borrowed(&cells[place(self.1, row)]),
            _ => Cow::Owned(self.0.value(place(self.1, row))),
        }
    }

    #[inline]
    pub fn is_null(self, row: usize) -> bool {
        self.0.mark(place(self.1, row)) == Mark::Null
    }
}

impl<'a> Call<'a> {
    pub fn new(expr: &'a Expr, args: &'a [Cow<'a, Column>], nulls: Nulls, report: bool) -> Self {
        let rows = args.iter().map(|arg| arg.len()).max().unwrap_or(1);
        let mut marks = Vec::new();
        for arg in
            args.iter().filter(|arg| !arg.marks().is_empty() && (nulls == Nulls::Spread || arg.has_errors()))
        {
            marks.resize(rows, Mark::Value);
            for (row, mark) in marks.iter_mut().enumerate() {
                let given = arg.marks()[place(arg.marks().len(), row)];
                *mark = (*mark).max(if nulls == Nulls::Seen && given == Mark::Null {
                    Mark::Value
                } else {
                    given
                });
            }
        }
        Call {
            rows,
            ty: &expr.ty,
            name: expr.node.name,
            exprs: &expr.node.args,
            args,
            marks,
            faults: report.then(Vec::new),
        }
    }

    pub fn finish(self, data: Data) -> (Column, Vec<Fault>) {
        (Column::new(data, self.marks), self.faults.unwrap_or_default())
    }

    pub fn arity(&self) -> usize {
        self.args.len()
    }

    pub fn arg(&self, arg: usize) -> &'a Column {
        &self.args[arg]
    }

    pub fn arg_type(&self, arg: usize) -> &'a Type {
        &self.exprs[arg].ty
    }

    pub fn ints(&self, arg: usize) -> Numbers<'a, i64> {
        Numbers(self.arg(arg).as_ints())
    }

    /// An argument that may be left out.
    pub fn ints_or(&self, arg: usize, default: &'static [i64; 1]) -> Numbers<'a, i64> {
        if arg < self.arity() { self.ints(arg) } else { Numbers(default) }
    }

    pub fn floats(&self, arg: usize) -> Numbers<'a, f64> {
        Numbers(self.arg(arg).as_floats())
    }

    pub fn strings(&self, arg: usize) -> Strings<'a> {
        Strings(self.arg(arg).as_texts())
    }

    pub fn cells(&self, arg: usize) -> Cells<'a> {
        Cells(self.arg(arg), self.arg(arg).len())
    }

    /// An argument's cell as a message shows it.
    pub fn shown(&self, arg: usize, row: usize) -> String {
        self.arg_type(arg).plain(&self.cells(arg).at(row)).to_string()
    }

    #[inline]
    fn is_marked(&self, row: usize) -> bool {
        self.marks.get(row).is_some_and(|mark| *mark != Mark::Value)
    }

    fn mark(&mut self, row: usize, mark: Mark) {
        self.marks.resize(self.rows, Mark::Value);
        self.marks[row] = mark;
    }

    /// Makes the row an error, unless it is null or an error already.
    #[cold]
    pub fn fail_with(&mut self, row: usize, message: &dyn Fn(&Call) -> String) {
        if self.is_marked(row) {
            return;
        }
        self.mark(row, Mark::Error);
        let fault = self.faults.is_some().then(|| Fault { row: row as u32, message: message(self) });
        self.faults.iter_mut().zip(fault).for_each(|(faults, fault)| faults.push(fault));
    }

    #[cold]
    pub fn fail(&mut self, row: usize, reason: &str) {
        self.fail_with(row, &|call| {
            let args: Vec<String> = (0..call.arity()).map(|arg| call.shown(arg, row)).collect();
            format!("{reason}, in {}({})", call.name, args.join(", "))
        });
    }

    /// The result of each unmarked row; `None` is null. The closures are dynamic to keep the code small.
    fn each<T: Default>(&mut self, result: &mut dyn FnMut(usize) -> Result<Option<T>>) -> Vec<T> {
        let rows = 0..self.rows;
        let cell = |row| {
            if !self.is_marked(row) {
                match result(row) {
                    Ok(Some(cell)) => return cell,
                    Ok(None) => self.mark(row, Mark::Null),
                    Err(error) => self.fail(row, &error.message),
                }
            }
            T::default()
        };
        rows.map(cell).collect()
    }

    pub fn each_int(&mut self, mut result: impl FnMut(usize) -> Result<i64>) -> Data {
        Data::Int(self.each(&mut |row| result(row).map(Some)))
    }

    pub fn each_float(&mut self, mut result: impl FnMut(usize) -> Result<f64>) -> Data {
        Data::Float(self.each(&mut |row| result(row).map(Some)))
    }

    pub fn each_bool(&mut self, mut result: impl FnMut(usize) -> Result<bool>) -> Data {
        Data::Bool(self.each(&mut |row| result(row).map(Some)))
    }

    /// `write` appends a row's string to the buffer.
    pub fn each_string(&mut self, write: &mut dyn FnMut(usize, &mut String) -> Result<()>) -> Data {
        let mut texts = Texts::with_capacity(self.rows, 16 * self.rows);
        for row in 0..self.rows {
            texts.push_with(|buffer| {
                let start = buffer.len();
                if !self.is_marked(row)
                    && let Err(error) = write(row, buffer)
                {
                    buffer.truncate(start);
                    self.fail(row, &error.message);
                }
            });
        }
        Data::Text(texts)
    }

    /// `result` gives null or a physical value of the result's type.
    pub fn each_value(&mut self, result: &mut dyn FnMut(usize) -> Result<Value>) -> Data {
        let values = self.each(&mut |row| Ok(Some(result(row)?).filter(|value| !value.is_null())));
        match Data::empty(self.ty) {
            Data::Values(_) => Data::Values(values),
            _ => Column::from_values(self.ty, values).into_parts().0,
        }
    }
}
