//! A column as a script hands it over: plain, and not yet checked against its type.

use rillway_data::{Column, Texts, Type, Value};

/// `Plain` can hold any column. The others spare a host the boxing of cells that are all of one kind.
pub enum Cells {
    Plain(Vec<Value>),
    Numbers(Vec<f64>),
    Bools(Vec<bool>),
    Texts(Texts),
}

/// Beyond this a JavaScript number has lost digits already, and only a bigint is an int.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

impl Cells {
    /// The column of type `ty`. A cell that is not of that type is reported, and becomes an error.
    pub fn admit(self, ty: &Type, mut report: impl FnMut(usize, String)) -> Column {
        let mut one_by_one = |cells: &mut dyn Iterator<Item = Value>| {
            let admit = |(row, plain)| {
                ty.admit(&plain).unwrap_or_else(|error| {
                    report(row, error.message);
                    Value::Error
                })
            };
            Column::from_values(ty, cells.enumerate().map(admit))
        };
        let is_int = |x: &f64| *x as i64 as f64 == *x && x.abs() <= MAX_EXACT;
        match (self, ty.required()) {
            (Cells::Numbers(cells), Type::Float) => Column::floats(cells),
            (Cells::Numbers(cells), Type::Int) if cells.iter().all(is_int) => {
                Column::ints(cells.into_iter().map(|x| x as i64).collect())
            }
            (Cells::Bools(cells), Type::Bool) => Column::bools(cells),
            (Cells::Texts(cells), Type::String) => Column::texts(cells),
            (Cells::Numbers(cells), _) => one_by_one(&mut cells.into_iter().map(Value::number)),
            (Cells::Bools(cells), _) => one_by_one(&mut cells.into_iter().map(Value::Bool)),
            (Cells::Texts(cells), _) => one_by_one(&mut cells.iter().map(Value::from)),
            (Cells::Plain(cells), _) => one_by_one(&mut cells.into_iter()),
        }
    }
}
