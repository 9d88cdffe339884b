//! Walks the tree for a batch. An argument that only some rows need is evaluated for those rows alone,
//! unless it is cheap and cannot fail.

use std::borrow::Cow;
use std::sync::Arc;

use rillway_data::{Batch, Column, Mark, Type, Value};

use crate::kernel::{Call, place, zip};
use crate::node::Body;
use crate::{Expr, Fault};

/// Some rows of a batch: never none.
#[derive(Clone, Copy)]
pub struct Rows<'a, 'p> {
    columns: &'a [Arc<Column>],
    /// Their places in the batch, if they are not all of it.
    picked: Option<&'p [u32]>,
    count: usize,
}

/// `None` under `fillError`.
type Faults<'f> = Option<&'f mut Vec<Fault>>;

impl<'a> Rows<'a, '_> {
    pub fn all(columns: &'a [Arc<Column>], count: usize) -> Self {
        Rows { columns, picked: None, count }
    }

    /// A cell for each row, or one for all.
    pub fn evaluate(self, expr: &'a Expr, mut faults: Faults) -> Cow<'a, Column> {
        let args = &expr.node.args[..];
        match &expr.node.body {
            Body::Column(index) => match self.picked {
                None => Cow::Borrowed(&self.columns[*index]),
                Some(picked) => Cow::Owned(self.columns[*index].take(picked)),
            },
            Body::Constant(cell) => Cow::Borrowed(cell),
            Body::Kernel { run, nulls, .. } => {
                let report = faults.is_some();
                let apply = |cells: &[Cow<Column>]| {
                    let mut call = Call::new(expr, cells, *nulls, report);
                    let data = run(&mut call);
                    call.finish(data)
                };
                let mut cells = |arg| self.evaluate(arg, faults.as_deref_mut());
                let (result, found) = match args {
                    [only] => apply(&[cells(only)]),
                    [left, right] => apply(&[cells(left), cells(right)]),
                    _ => apply(&args.iter().map(cells).collect::<Vec<_>>()),
                };
                if let Some(faults) = faults.filter(|_| !found.is_empty()) {
                    self.report(found, result.len(), faults);
                }
                Cow::Owned(result)
            }
            Body::IfElse => self.if_else(args, &expr.ty, faults),
            Body::Require => self.require(args, &expr.ty, faults),
            Body::ShortCircuit { decisive } => self.short_circuit(args, *decisive, faults),
            Body::FillError => {
                let first = self.evaluate(&args[0], None);
                self.replace_marked(first, Mark::Error, &args[1], faults)
            }
            Body::Coalesce => {
                let first = self.evaluate(&args[0], faults.as_deref_mut());
                let fill =
                    |so_far, next| self.replace_marked(so_far, Mark::Null, next, faults.as_deref_mut());
                args[1..].iter().fold(first, fill)
            }
        }
    }

    fn in_batch(self, row: u32) -> u32 {
        self.picked.map_or(row, |picked| picked[row as usize])
    }

    #[cold]
    fn report(self, found: Vec<Fault>, cells: usize, faults: &mut Vec<Fault>) {
        for Fault { row, message } in found {
            let rows = if cells == self.count { row..row + 1 } else { 0..self.count as u32 };
            faults.extend(rows.map(|row| Fault { row: self.in_batch(row), message: message.clone() }));
        }
    }

    /// `base` with the values of `expr` in `rows`.
    fn replace(self, base: Cow<'a, Column>, rows: &[u32], expr: &'a Expr, faults: Faults) -> Cow<'a, Column> {
        if rows.is_empty() {
            return base;
        }
        if rows.len() == self.count {
            return self.evaluate(expr, faults);
        }
        let picked: Vec<u32> = rows.iter().map(|&row| self.in_batch(row)).collect();
        let part =
            Rows { columns: self.columns, picked: Some(&picked), count: rows.len() }.evaluate(expr, faults);
        let (kept, added) = (base.len(), part.len());
        let mut sources: Vec<u32> = (0..self.count).map(|row| place(kept, row) as u32).collect();
        for (at, &row) in rows.iter().enumerate() {
            sources[row as usize] = (kept + place(added, at)) as u32;
        }
        let mut both = base.into_owned();
        both.append(&part);
        Cow::Owned(both.take(&sources))
    }

    fn replace_marked(
        self,
        base: Cow<'a, Column>,
        mark: Mark,
        expr: &'a Expr,
        faults: Faults,
    ) -> Cow<'a, Column> {
        let marks = base.marks();
        if !marks.contains(&mark) {
            return base;
        }
        let rows = Batch::rows_where(self.count, |row| marks[place(marks.len(), row)] == mark);
        self.replace(base, &rows, expr, faults)
    }

    /// The rows in which a bool column holds `flag`.
    fn rows_with(self, column: &Column, flag: bool) -> Vec<u32> {
        let flags = column.as_bools();
        Batch::rows_where(self.count, |row| {
            let at = place(flags.len(), row);
            (flags[at] == flag) & column.is_value(at)
        })
    }

    fn if_else(self, args: &'a [Expr], ty: &Type, mut faults: Faults) -> Cow<'a, Column> {
        let condition = self.evaluate(&args[0], faults.as_deref_mut());
        let flags = condition.as_bools();
        let marked = !condition.marks().is_empty();
        if !marked && !flags.contains(&!flags[0]) {
            return self.evaluate(&args[if flags[0] { 1 } else { 2 }], faults);
        }
        // A column or a constant costs nothing for the rows that do not want it.
        for (base, other, flag) in [(&args[2], &args[1], true), (&args[1], &args[2], false)] {
            if !marked && matches!(base.node.body, Body::Column(_) | Body::Constant(_)) {
                return self.replace(
                    self.evaluate(base, None),
                    &self.rows_with(&condition, flag),
                    other,
                    faults,
                );
            }
        }
        let mut result = Cow::Owned(blank(ty, condition.marks()));
        for (arg, flag) in [(&args[1], true), (&args[2], false)] {
            result = self.replace(result, &self.rows_with(&condition, flag), arg, faults.as_deref_mut());
        }
        result
    }

    fn require(self, args: &'a [Expr], ty: &Type, mut faults: Faults) -> Cow<'a, Column> {
        let mut marks = Vec::new();
        for needed in &args[1..] {
            let needed = self.evaluate(needed, faults.as_deref_mut());
            let given = needed.marks();
            if !given.is_empty() {
                marks.resize(self.count, Mark::Value);
                marks
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, mark)| *mark = given[place(given.len(), row)].max(*mark));
            }
        }
        if marks.is_empty() {
            return self.evaluate(&args[0], faults);
        }
        let rows = Batch::rows_where(self.count, |row| marks[row] == Mark::Value);
        self.replace(Cow::Owned(blank(ty, &marks)), &rows, &args[0], faults)
    }

    fn short_circuit(self, args: &'a [Expr], decisive: bool, mut faults: Faults) -> Cow<'a, Column> {
        const CHEAP: u32 = 16;
        let left = self.evaluate(&args[0], faults.as_deref_mut());
        if left.marks().is_empty() && self.count > 1 && !args[1].can_fail() && args[1].node.size <= CHEAP {
            let right = self.evaluate(&args[1], None);
            if right.marks().is_empty() {
                let either = |a, b| ((a == decisive) | (b == decisive)) == decisive;
                return Cow::Owned(Column::bools(zip(left.as_bools(), right.as_bools(), either)));
            }
        }
        let rows = self.rows_with(&left, !decisive);
        self.replace(left, &rows, &args[1], faults)
    }
}

/// A column of `ty` with these marks, whose other cells are still to be replaced.
fn blank(ty: &Type, marks: &[Mark]) -> Column {
    let (data, _) = Column::repeat(ty, &Value::Null, marks.len().max(1)).into_parts();
    Column::new(data, marks.to_vec())
}
