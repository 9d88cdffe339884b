//! Arithmetic on numbers, datetimes and durations. Integer overflow and a zero divisor are errors.

use rillway_data::Type::{Datetime, DatetimeUtc, Duration, Float, Int, String};
use rillway_data::{Data, Error, Result, Type, bail};

use super::text;
use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::{Call, Nulls, boxed, zip};

pub const FUNCTIONS: Family = &[
    ("add", |used| operator(used, ADD)),
    ("sub", |used| operator(used, SUB)),
    ("mul", |used| operator(used, MUL)),
    ("div", |used| operator(used, DIV)),
    ("floorDiv", |used| operator(used, FLOOR_DIV)),
    ("mod", |used| operator(used, MOD)),
    ("pow", |used| operator(used, POW)),
    ("neg", |used| operator(used, NEG)),
    ("abs", |used| operator(used, ABS)),
    ("num.abs", |used| operator(used, ABS)),
];

/// The types of the operands and of the result, and the kernel. The first form that fits is taken.
struct Form(&'static [Type], Type, Run);

enum Run {
    Total(fn(&mut Call) -> Data),
    Partial(fn(&mut Call) -> Data),
}
use Run::{Partial, Total};

const ADD: &[Form] = &[
    Form(&[Int, Int], Int, Partial(add)),
    Form(&[Float, Float], Float, Total(|call| floats(call, |a, b| a + b))),
    Form(&[String, String], String, Partial(text::concatenate)),
    Form(&[Duration, Duration], Duration, Partial(add)),
    Form(&[Datetime, Duration], Datetime, Partial(add)),
    Form(&[DatetimeUtc, Duration], DatetimeUtc, Partial(add)),
    Form(&[Duration, Datetime], Datetime, Partial(add)),
    Form(&[Duration, DatetimeUtc], DatetimeUtc, Partial(add)),
];

const SUB: &[Form] = &[
    Form(&[Int, Int], Int, Partial(subtract)),
    Form(&[Float, Float], Float, Total(|call| floats(call, |a, b| a - b))),
    Form(&[Duration, Duration], Duration, Partial(subtract)),
    Form(&[Datetime, Duration], Datetime, Partial(subtract)),
    Form(&[DatetimeUtc, Duration], DatetimeUtc, Partial(subtract)),
    Form(&[Datetime, Datetime], Duration, Partial(subtract)),
    Form(&[DatetimeUtc, DatetimeUtc], Duration, Partial(subtract)),
];

const MUL: &[Form] = &[
    Form(&[Int, Int], Int, Partial(multiply)),
    Form(&[Float, Float], Float, Total(|call| floats(call, |a, b| a * b))),
    Form(&[String, Int], String, Partial(|call| text::repeat(call, 0))),
    Form(&[Int, String], String, Partial(|call| text::repeat(call, 1))),
    Form(&[Duration, Int], Duration, Partial(multiply)),
    Form(&[Int, Duration], Duration, Partial(multiply)),
    Form(&[Duration, Float], Duration, Partial(|call| scale(call, 0, |span, by| Ok(span * by)))),
    Form(&[Float, Duration], Duration, Partial(|call| scale(call, 1, |span, by| Ok(span * by)))),
];

const DIV: &[Form] = &[
    Form(&[Float, Float], Float, Partial(|call| nonzero_floats(call, |a, b| a / b))),
    Form(&[Duration, Int], Duration, Partial(|call| divide(call, i64::checked_div))),
    Form(&[Duration, Float], Duration, Partial(|call| scale(call, 0, ratio))),
    Form(&[Duration, Duration], Float, Partial(ratio_of_durations)),
];

const FLOOR_DIV: &[Form] = &[
    Form(&[Int, Int], Int, Partial(quotient)),
    Form(&[Float, Float], Float, Partial(|call| nonzero_floats(call, float_quotient))),
    Form(&[Duration, Int], Duration, Partial(quotient)),
    Form(&[Duration, Duration], Int, Partial(quotient)),
    Form(&[Datetime, Duration], Int, Partial(quotient)),
    Form(&[DatetimeUtc, Duration], Int, Partial(quotient)),
];

const MOD: &[Form] = &[
    Form(&[Int, Int], Int, Partial(remainder)),
    Form(&[Float, Float], Float, Partial(|call| nonzero_floats(call, float_remainder))),
    Form(&[Duration, Duration], Duration, Partial(remainder)),
    Form(&[Datetime, Duration], Duration, Partial(remainder)),
    Form(&[DatetimeUtc, Duration], Duration, Partial(remainder)),
];

const POW: &[Form] = &[
    Form(&[Int, Int], Int, Partial(power)),
    // The platform's own `pow` differs between hosts in the last bit.
    Form(&[Float, Float], Float, Total(|call| floats(call, libm::pow))),
];

const NEG: &[Form] = &[
    Form(&[Int], Int, Partial(|call| signed(call, i64::wrapping_neg))),
    Form(&[Float], Float, Total(|call| Data::Float(call.arg(0).as_floats().iter().map(|x| -x).collect()))),
    Form(&[Duration], Duration, Partial(|call| signed(call, i64::wrapping_neg))),
];

const ABS: &[Form] = &[
    Form(&[Int], Int, Partial(|call| signed(call, i64::wrapping_abs))),
    Form(
        &[Float],
        Float,
        Total(|call| Data::Float(call.arg(0).as_floats().iter().map(|x| x.abs()).collect())),
    ),
    Form(&[Duration], Duration, Partial(|call| signed(call, i64::wrapping_abs))),
];

fn operator(used: &mut Use, forms: &[Form]) -> Result<Expr> {
    let operands: Vec<&[Type]> = forms.iter().map(|form| form.0).collect();
    let Form(_, ty, run) = &forms[used.fit(operands[0].len(), &operands)?];
    let (Total(kernel) | Partial(kernel)) = *run;
    // Only a divisor of 0 or -1 can make these fail.
    let safe_divisor = matches!(used.name, "div" | "floorDiv" | "mod")
        && used.args[1]
            .as_constant()
            .and_then(|divisor| divisor.as_float())
            .is_some_and(|divisor| divisor >= 1.0)
        && (*used.ty(1) != Float || *ty == Float);
    used.kernel(ty.clone(), Nulls::Spread, matches!(run, Partial(_)) && !safe_divisor, boxed(kernel))
}

const ZERO_DIVISOR: &str = "division by zero";

fn too_large(ty: &Type) -> &'static str {
    match ty.required() {
        Duration => "the duration is longer than 292 years",
        Datetime | DatetimeUtc => "the datetime is outside the years 1678 to 2261",
        _ => "integer overflow",
    }
}

/// The error for a result of `ty` that 64 bits cannot hold.
#[cold]
pub fn overflow(ty: &Type) -> Error {
    Error::new(too_large(ty))
}

/// The whole part of `x`, if an int can hold it.
#[inline]
pub fn truncate(x: f64) -> Option<i64> {
    (x >= i64::MIN as f64 && x < i64::MAX as f64).then_some(x as i64)
}

/// `apply` gives the wrapped result, and a word that is negative if it is wrong. The words of a batch are
/// merged, so the loop has no branch, and rows are looked for only if one of them failed.
#[inline]
fn checked(call: &mut Call, apply: impl Fn(i64, i64) -> (i64, i64)) -> Data {
    let mut wrong = 0;
    let results = zip(call.arg(0).as_ints(), call.arg(1).as_ints(), |a, b| {
        let (result, check) = apply(a, b);
        wrong |= check;
        result
    });
    if wrong < 0 {
        fail_rows(call, &|a, b| apply(a, b).1 < 0);
    }
    Data::Int(results)
}

#[cold]
fn fail_rows(call: &mut Call, fails: &dyn Fn(i64, i64) -> bool) {
    let (left, right) = (call.ints(0), call.ints(1));
    for row in (0..call.rows).filter(|&row| fails(left.at(row), right.at(row))) {
        call.fail(row, if right.at(row) == 0 { ZERO_DIVISOR } else { too_large(call.ty) });
    }
}

fn add(call: &mut Call) -> Data {
    checked(call, |a, b| {
        let sum = a.wrapping_add(b);
        (sum, (a ^ sum) & (b ^ sum))
    })
}

fn subtract(call: &mut Call) -> Data {
    checked(call, |a, b| {
        let difference = a.wrapping_sub(b);
        (difference, (a ^ b) & (a ^ difference))
    })
}

fn multiply(call: &mut Call) -> Data {
    checked(call, |a, b| {
        let (product, wrapped) = a.overflowing_mul(b);
        (product, -i64::from(wrapped))
    })
}

#[inline]
fn divide(call: &mut Call, apply: impl Fn(i64, i64) -> Option<i64>) -> Data {
    checked(call, |a, b| apply(a, b).map_or((0, -1), |result| (result, 0)))
}

fn quotient(call: &mut Call) -> Data {
    divide(call, |a, b| Some(a.checked_div(b)? - i64::from((a % b != 0) & ((a ^ b) < 0))))
}

fn remainder(call: &mut Call) -> Data {
    divide(call, |a, b| {
        let rest = (b != 0).then(|| a.wrapping_rem(b))?;
        Some(if (rest != 0) & ((rest ^ b) < 0) { rest + b } else { rest })
    })
}

fn power(call: &mut Call) -> Data {
    let (bases, exponents) = (call.ints(0), call.ints(1));
    call.each_int(|row| match exponents.at(row) {
        ..0 => bail!("an int has no negative power; cast it to float first"),
        // Past 64 only the bases 0, 1 and -1 have a result, which depends on the parity alone.
        exponent => {
            bases.at(row).checked_pow(exponent.min(64 + exponent % 2) as u32).ok_or_else(|| overflow(&Int))
        }
    })
}

#[inline]
fn signed(call: &mut Call, apply: impl Fn(i64) -> i64) -> Data {
    let cells = call.arg(0).as_ints();
    if cells.contains(&i64::MIN) {
        (0..call.rows)
            .filter(|&row| cells[row] == i64::MIN)
            .for_each(|row| call.fail(row, too_large(call.ty)));
    }
    Data::Int(cells.iter().map(|&n| apply(n)).collect())
}

#[inline]
fn floats(call: &mut Call, apply: impl Fn(f64, f64) -> f64) -> Data {
    Data::Float(zip(call.arg(0).as_floats(), call.arg(1).as_floats(), apply))
}

#[inline]
fn nonzero_floats(call: &mut Call, apply: impl Fn(f64, f64) -> f64) -> Data {
    if call.arg(1).as_floats().contains(&0.0) {
        let divisors = call.floats(1);
        (0..call.rows).filter(|&row| divisors.at(row) == 0.0).for_each(|row| call.fail(row, ZERO_DIVISOR));
    }
    floats(call, apply)
}

#[inline(never)]
fn float_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
}

/// Agrees with [`float_remainder`], which the floor of a rounded `a / b` does not always.
#[inline(never)]
fn float_quotient(a: f64, b: f64) -> f64 {
    let rest = a % b;
    let quotient = (a - rest) / b - f64::from(u8::from(rest != 0.0 && (rest < 0.0) != (b < 0.0)));
    // It is whole but for rounding.
    quotient.floor() + f64::from(u8::from(quotient - quotient.floor() > 0.5))
}

fn ratio(a: f64, b: f64) -> Result<f64> {
    if b == 0.0 { Err(Error::new(ZERO_DIVISOR)) } else { Ok(a / b) }
}

fn ratio_of_durations(call: &mut Call) -> Data {
    let (left, right) = (call.ints(0), call.ints(1));
    call.each_float(|row| ratio(left.at(row) as f64, right.at(row) as f64))
}

/// A duration, which is argument `span`, with a float.
fn scale(call: &mut Call, span: usize, apply: fn(f64, f64) -> Result<f64>) -> Data {
    let (spans, factors) = (call.ints(span), call.floats(1 - span));
    call.each_int(|row| {
        truncate(apply(spans.at(row) as f64, factors.at(row))?.round()).ok_or_else(|| overflow(&Duration))
    })
}
