//! The cheapest accumulator that is right for an aggregate.

use rillway_data::{Type, Value};

use super::accumulator::Accumulator;
use super::extremes::{Extremes, Peaks};
use super::ranked::{Best, Every, Ranked};
use super::scripted::Scripted;
use super::sums::{ArraySums, Counter, FloatSums, IntSums};
use crate::plan::{Aggregate, Axis, Reducer};

/// `argument` is the type of the first argument.
pub fn accumulator(aggregate: &Aggregate, argument: &Type) -> Box<dyn Accumulator> {
    use Reducer::*;
    let Aggregate { reducer, insert_only, ty, .. } = aggregate;
    // Times and numbers are ordered as integers, unless nulls are among the values.
    let is_word = matches!(
        argument.required(),
        Type::Int | Type::Float | Type::Datetime | Type::DatetimeUtc | Type::Duration
    ) && (aggregate.skips_nulls_of.is_some() || !argument.is_optional());
    match (reducer, argument.required()) {
        (Count, _) => Box::new(Counter),
        (Sum | Avg, Type::Float) => Box::new(FloatSums::new(*reducer == Avg)),
        (Sum | Avg, Type::Array(item)) => Box::new(ArraySums::new(**item == Type::Float)),
        (Sum | Avg, _) => Box::new(IntSums::new(*reducer == Avg, ty)),
        (Min | Max, _) if *insert_only && is_word => {
            Box::new(Extremes::new(Axis::of(argument), *reducer == Min))
        }
        (Min | Max, _) if is_word => Box::new(Peaks::new(Axis::of(argument), *reducer == Min)),
        (Min | Max, _) if *insert_only => Box::new(Best::<Value>::new(aggregate, argument)),
        (CountDistinct | Unique | Sorted, _) if is_word => Box::new(Every::<i64>::new(aggregate, argument)),
        (Min | Max | CountDistinct | Unique | Sorted, _) => {
            Box::new(Every::<Value>::new(aggregate, argument))
        }
        (Earliest | Latest, _) => Box::new(Best::<Ranked>::new(aggregate, argument)),
        (First | Last, _) if *insert_only => Box::new(Best::<Ranked>::new(aggregate, argument)),
        (First | Last | List, _) => Box::new(Every::<Ranked>::new(aggregate, argument)),
        (Script(script), _) => Box::new(Scripted::new(*script, aggregate)),
    }
}
