//! The product of vectors and matrices. A vector is a row on the left and a column on the right, and that
//! dimension is left out of the result, so two vectors give a number.

use rillway_data::{Result, Type, Value, bail};

use super::arithmetic::overflow;
use crate::Expr;
use crate::check::{Family, Use};

pub const FUNCTIONS: Family = &[("matmul", matmul)];

const MAX_ITEMS: u64 = 1 << 24;
const MAX_MULTIPLICATIONS: u64 = 1 << 32;

fn matmul(used: &mut Use) -> Result<Expr> {
    used.arity(2..=2)?;
    let ty = used.unify_from(0)?;
    let Type::Array(item) = &ty else { return Err(used.refuse("two arrays")) };
    let whole = **item == Type::Int;
    used.partial(ty, move |call| {
        let (left, right) = (call.cells(0), call.cells(1));
        call.each_value(&mut |row| {
            let (left, right) = (left.at(row), right.at(row));
            if whole {
                product(&left, &right, Value::as_int, |sum, a, b| sum.checked_add(a.checked_mul(b)?))
            } else {
                product(&left, &right, Value::as_float, |sum, a, b| Some(sum + a * b))
            }
        })
    })
}

/// The items row by row, and the number of rows, which a vector does not have.
fn flatten<T>(array: &Value, read: fn(&Value) -> Option<T>) -> Result<(Vec<T>, Option<usize>)> {
    let flat = array.as_list().and_then(|rows| match rows.first().and_then(Value::as_list) {
        None => Some((rows.iter().map(read).collect::<Option<_>>()?, None)),
        Some(_) => {
            let items = rows.iter().flat_map(|row| row.as_list().unwrap_or_default());
            Some((items.map(read).collect::<Option<_>>()?, Some(rows.len())))
        }
    });
    flat.map_or_else(|| bail!("the arrays must have one or two dimensions"), Ok)
}

fn product<T: Copy + Default + Into<Value>>(
    left: &Value,
    right: &Value,
    read: fn(&Value) -> Option<T>,
    add_product: impl Fn(T, T, T) -> Option<T>,
) -> Result<Value> {
    let ((left, left_rows), (right, right_rows)) = (flatten(left, read)?, flatten(right, read)?);
    let height = left_rows.unwrap_or(1);
    let inner = left.len() / height;
    let width = right_rows.map_or(1, |rows| right.len() / rows);
    if right_rows.unwrap_or(right.len()) != inner {
        bail!("a row of the left array and a column of the right one differ in length");
    }
    let items = height as u64 * width as u64;
    if items > MAX_ITEMS || items * inner as u64 > MAX_MULTIPLICATIONS {
        bail!("a product has at most {MAX_ITEMS} items and {MAX_MULTIPLICATIONS} multiplications");
    }
    let mut rows = Vec::with_capacity(height);
    for row in 0..height {
        let mut sums = vec![T::default(); width];
        for (step, &a) in left[row * inner..][..inner].iter().enumerate() {
            for (sum, &b) in sums.iter_mut().zip(&right[step * width..]) {
                *sum = add_product(*sum, a, b).ok_or_else(|| overflow(&Type::Int))?;
            }
        }
        rows.push(if right_rows.is_some() {
            Value::List(sums.into_iter().map(T::into).collect())
        } else {
            sums[0].into()
        });
    }
    Ok(if left_rows.is_some() { rows.into() } else { rows.swap_remove(0) })
}
