//! What the attributes expand to: the list of functions, and the component's two exports over it.

use std::sync::LazyLock;

pub use inventory::submit;

use crate::bindings::rillway::udf::host;
pub use crate::bindings::rillway::udf::types::{Failure, Kind, Layer, Reply, Signature};
use crate::{Cell, Outcome, Reducer, Row};

pub struct Export {
    pub describe: fn() -> Signature,
    pub call: fn(usize, &[Layer]) -> Reply,
}

inventory::collect!(Export);

pub static EXPORTS: LazyLock<Vec<&Export>> = LazyLock::new(|| {
    std::panic::set_hook(Box::new(|panic| host::panicked(&panic.to_string().replacen(":\n", ": ", 1))));
    inventory::iter::<Export>().collect()
});

pub struct Component;

impl crate::bindings::Guest for Component {
    fn describe() -> Vec<Signature> {
        EXPORTS.iter().map(|export| (export.describe)()).collect()
    }

    fn call(function: u32, rows: u32, arguments: Vec<Layer>) -> Reply {
        (EXPORTS[function as usize].call)(rows as usize, &arguments)
    }
}

pub fn describe<'a, A: Row<'a>, R: Outcome<'a>>(name: &str, kind: Kind, _: impl Fn(A) -> R) -> Signature {
    Signature { name: name.into(), kind, parameters: A::spellings(), returns: R::Value::spelling() }
}

#[inline]
pub fn map<'a, A: Row<'a>, R: Outcome<'a>>(
    rows: usize,
    layers: &'a [Layer],
    function: impl Fn(A) -> R,
) -> Reply {
    reply(A::read(rows, &mut layers.iter()).map(|arguments| function(arguments).into_result()))
}

#[inline]
fn reply<'a, T: Cell<'a>>(outcomes: impl Iterator<Item = Result<T, String>>) -> Reply {
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    let keep = |(row, outcome): (usize, Result<T, String>)| {
        outcome.map_err(|message| failures.push(Failure { row: row as u32, message })).ok()
    };
    T::write(outcomes.enumerate().filter_map(keep), &mut results);
    Reply { results, failures }
}

pub fn describe_reducer<R: Reducer>(name: &str, retracts: bool) -> Signature {
    describe(name, if retracts { Kind::RetractingReducer } else { Kind::Reducer }, |_: R::Input| {
        R::default().result()
    })
}

pub fn reduce<R: Reducer>(groups: usize, layers: &[Layer]) -> Reply {
    reply(<(Vec<&[u8]>, Vec<(R::Input, i64)>)>::read(groups, &mut layers.iter()).map(|(saved, changes)| {
        let restored = saved.first().map_or_else(|| Ok(R::default()), |bytes| rmp_serde::from_slice(bytes));
        let mut state = restored.map_err(|error| format!("cannot read the reducer's state: {error}"))?;
        for (row, count) in changes {
            for row in std::iter::repeat_n(row, count.unsigned_abs() as usize) {
                if count > 0 { state.insert(row) } else { state.retract(row) }
            }
        }
        let saved =
            rmp_serde::to_vec(&state).map_err(|error| format!("cannot save the reducer's state: {error}"))?;
        Ok((saved, state.result().into_result()?))
    }))
}
