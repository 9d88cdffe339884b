//! What a reduce computes of each group.

use std::sync::Arc;

use rillway_data::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    CountDistinct,
    Unique,
    /// All values, in their own order.
    Sorted,
    // The rest take three arguments: a rank, the id, which breaks ties, and the value.
    First,
    Last,
    /// Like `First` and `Last`, but by epoch before all else.
    Earliest,
    Latest,
    /// All values, by rank.
    List,
    Script(Script),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Script {
    /// The state is the result, and a null one means that the group has no row.
    Stateful { function: usize, takes_deletions: bool },
    /// The function gives an accumulator and a result. If it cannot retract, the group's rows are stored, and a
    /// deletion makes it start over.
    Fold { function: usize, retracts: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub reducer: Reducer,
    /// Input columns.
    pub args: Vec<usize>,
    /// The argument whose nulls make a row not count.
    pub skips_nulls_of: Option<usize>,
    /// Whether no deletion can reach it.
    pub insert_only: bool,
    /// Whether a `fillError` catches its failures.
    pub quiet: bool,
    pub ty: Type,
    pub name: Arc<str>,
}

impl Reducer {
    pub fn name(self) -> &'static str {
        match self {
            Reducer::Count => "count",
            Reducer::Sum => "sum",
            Reducer::Avg => "avg",
            Reducer::Min => "min",
            Reducer::Max => "max",
            Reducer::CountDistinct => "countDistinct",
            Reducer::Unique => "unique",
            Reducer::Sorted => "sortedTuple",
            Reducer::First => "first",
            Reducer::Last => "last",
            Reducer::Earliest => "earliest",
            Reducer::Latest => "latest",
            Reducer::List => "tuple",
            Reducer::Script(Script::Stateful { .. }) => "stateful",
            Reducer::Script(Script::Fold { .. }) => "udfReducer",
        }
    }
}

impl Aggregate {
    pub fn depends_on_history(&self) -> bool {
        matches!(self.reducer, Reducer::Earliest | Reducer::Latest | Reducer::Script(Script::Stateful { .. }))
    }

    /// Whether its state for a group has a fixed size, and can be merged with another's in any order.
    pub fn is_compact(&self) -> bool {
        use Reducer::*;
        matches!(self.reducer, Count | Sum | Avg)
            || matches!(self.reducer, Min | Max | First | Last) && self.insert_only
    }

    pub fn decides_rows(&self) -> bool {
        matches!(self.reducer, Reducer::Script(Script::Stateful { .. }))
    }
}
