//! Calls of the script's functions, as messages. A reply repeats what its event said about the call, so
//! nothing is kept here for a promise that never settles.

use rillway_core::Fault;
use rillway_data::connector::Millis;
use rillway_data::{Column, Mark, Result, Type, Value, bail};

use crate::functions::{Functions, Outcome};
use crate::message::faults;
use crate::{Event, Request};

/// Adds a `call` event for each call that may start.
pub fn start(functions: &mut Functions, now: Millis, events: &mut Vec<Event>) {
    while let Some(call) = functions.next_call(now) {
        let has_timeout = call.deadline.is_some();
        let detail = Value::object([
            ("call", Value::Int(call.id as i64)),
            ("returns", call.returns.spelling()),
            ("rows", Value::Int(call.rows as i64)),
            ("batched", call.batched.into()),
            ("fatal", call.fatal.into()),
        ]);
        let columns = call.types.iter().cloned().zip(call.arguments).collect();
        events.push(Event { kind: "call", target: call.function as usize, detail, columns });
        // The next call's time must not run while the script is busy with this one.
        if has_timeout {
            break;
        }
    }
}

/// Takes a `results` request.
pub fn finish(functions: &mut Functions, mut request: Request, now: Millis) -> Result<()> {
    let call = request.detail.get("call").and_then(Value::as_int);
    let (Some(call), Some(returns), Some(cells)) =
        (call, request.detail.get("returns"), request.columns.pop())
    else {
        bail!("the results of a function are incomplete");
    };
    let mut failed = faults(&request.detail);
    let mut results = cells.admit(&Type::parse(returns)?, |row, message| {
        failed.entry(row).or_insert_with(|| format!("the function's result is wrong: {message}"));
    });
    if !failed.is_empty() {
        let mark = |row| if failed.contains_key(&row) { Mark::Error } else { results.mark(row) };
        let marks = (0..results.len()).map(mark).collect();
        results = Column::new(results.into_parts().0, marks);
    }
    let faults = failed.into_iter().map(|(row, message)| Fault { row: row as _, message }).collect();
    functions.finish(call as u64, Outcome { results, faults }, now)
}
