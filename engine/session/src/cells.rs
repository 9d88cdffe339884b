//! A column as a script hands it over: plain, and not yet checked against its type.

use rillway_data::{Column, Texts, Type, Value};

/// `Plain` can hold any column. The others spare a host the boxing of cells that are all of one kind.
pub enum Cells {
    Plain(Vec<Value>),
    Numbers(Vec<f64>),
    Bools(Vec<bool>),
    Texts(Texts),
}

/// Adding this to a whole number within ±2^51 leaves that number in the low bits. It takes a fraction of the
/// time of a cast, which has to saturate.
const SHIFT: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn low_bits(x: f64) -> i64 {
    (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// Whether [`low_bits`] is the number. Larger ints go the slow way.
#[inline(always)]
fn is_small_int(x: f64) -> bool {
    (x + SHIFT - SHIFT == x) & (x.abs() < SHIFT / 3.0)
}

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
        match (self, ty.required()) {
            (Cells::Numbers(cells), Type::Float) => Column::floats(cells),
            (Cells::Numbers(cells), Type::Int) if cells.iter().all(|x| is_small_int(*x)) => {
                Column::ints(cells.into_iter().map(low_bits).collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_numbers_are_admitted_as_plain_ones_are() {
        let edges = [
            0.0,
            0.5,
            1.0,
            2f64.powi(51) - 1.0,
            2f64.powi(51) - 0.5,
            2f64.powi(51),
            2f64.powi(53),
            1e300,
            f64::NAN,
        ];
        for x in edges.into_iter().flat_map(|x| [x, -x]) {
            let admit = |cells: Cells| cells.admit(&Type::Int, |_, _| {}).value(0);
            assert_eq!(admit(Cells::Numbers(vec![x])), admit(Cells::Plain(vec![Value::number(x)])), "{x}");
        }
    }
}
