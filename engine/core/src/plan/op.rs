//! The operators that the whole API lowers onto. Each one's meaning is told in its file under `operators`.

use rillway_expr::Expr;

use super::{Asof, Call, Facts, Gate, Interval, Join, Replace, Sessions, Sign, Sliding, TopK};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Log {
    Errors,
    LateRows,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Reads the plan's input of this number.
    Source(usize),
    Sink(usize),
    Log(Log),
    Map,
    Filter(Expr),
    DropErrors,
    Sign(Sign),
    /// Drops all that marked forgetting causes.
    DropForgetting,
    Concat,
    Flatten,
    Windows(Sliding),
    /// Passes an epoch on only when it is complete, which also cuts a long chain of calls.
    Hold,
    /// With `whole_epoch`, also across the half step of marked forgetting.
    Consolidate {
        whole_epoch: bool,
    },
    UniqueIds,
    Upsert(Replace),
    ToStream,
    Reduce,
    Join(Join),
    IntervalJoin(Interval),
    AsofJoin(Asof),
    Answers,
    Sort,
    TopK(TopK),
    Deduplicate {
        acceptor: usize,
        keep_all: bool,
    },
    Sessions(Sessions),
    Gate(Gate),
    Call(Call),
    /// A loop's table of this number: its start, and then what its `Feedback` got one iteration earlier.
    Variable(usize),
    Feedback(usize),
    /// Where the runner decides whether a loop goes round again.
    LoopEnd {
        limit: Option<u32>,
    },
    /// Sends each row to the worker that owns its key. With `combine`, it first reduces them as its consumer would.
    Exchange {
        combine: bool,
    },
}

impl Op {
    /// Whether its outputs are all its input columns, in order, and then its own.
    pub fn passes_columns(&self) -> bool {
        use Op::*;
        matches!(
            self,
            DropErrors
                | Sign(_)
                | DropForgetting
                | Concat
                | Hold
                | Consolidate { .. }
                | UniqueIds
                | Answers
                | Upsert(_)
                | ToStream
                | Deduplicate { .. }
                | Gate(_)
                | Call(_)
                | Variable(_)
                | Exchange { .. }
                | Log(_)
        )
    }

    /// Whether it keeps state, and each key's output follows from that key's current rows alone.
    pub fn is_function_of_state(&self) -> bool {
        use Op::*;
        matches!(self, UniqueIds | Reduce | IntervalJoin(_) | AsofJoin(_) | Sort | TopK(_) | Sessions(_))
    }

    /// Whether its output depends on when rows came, which has no meaning across a loop's iterations.
    pub fn depends_on_history(&self) -> bool {
        use Op::*;
        match self {
            Sessions(sessions) => sessions.closing.is_some(),
            Join(join) => join.as_of_now,
            Call(call) => call.detached,
            Sign(sign) => *sign != super::Sign::Negate,
            op => {
                matches!(op, Sink(_) | DropForgetting | Upsert(_) | ToStream | Deduplicate { .. } | Gate(_))
            }
        }
    }

    /// Whether it takes part in each pass even without input, when there are other workers to agree with.
    pub fn meets_other_workers(&self) -> bool {
        match self {
            Op::Sessions(sessions) => sessions.closing.is_some(),
            op => matches!(op, Op::Exchange { .. } | Op::Gate(_) | Op::LoopEnd { .. }),
        }
    }

    pub fn starts_half_steps(&self) -> bool {
        match self {
            Op::Sessions(sessions) => sessions.closing.is_some_and(|closing| closing.marked),
            op => *op == Op::Gate(Gate::Forget { marked: true }),
        }
    }

    /// What follows for its output from what is known of its inputs.
    pub fn facts(&self, inputs: &[Facts]) -> Facts {
        let (inserts, once) = (inputs.iter().all(|f| f.insert_only), inputs.iter().all(|f| f.once));
        let (insert_only, once) = match self {
            Op::Source(_) | Op::Log(_) | Op::Variable(_) | Op::Gate(Gate::Forget { .. }) => (false, false),
            Op::Sessions(sessions) if sessions.closing.is_some() => (false, false),
            Op::Gate(Gate::Buffer) => (inserts, false),
            Op::Call(call) if call.detached => (inserts, false),
            Op::Sign(Sign::DropDeletions) | Op::ToStream | Op::Deduplicate { keep_all: true, .. } => {
                (true, once)
            }
            Op::Sign(_) => (false, once),
            Op::Join(join) if join.as_of_now => (inputs[0].insert_only, once),
            Op::Join(join) => (inserts && (once || join.pads == [false; 2]), once),
            Op::IntervalJoin(interval) => (inserts && interval.pads == [false; 2], once),
            // These answer at the end of an epoch, and in the first one there is nothing to take back.
            Op::Answers | Op::Reduce | Op::Upsert(_) | Op::Sort | Op::TopK(_) | Op::Deduplicate { .. } => {
                (once, once)
            }
            Op::AsofJoin(_) | Op::Sessions(_) => (once && inserts, once),
            _ => (inserts, once),
        };
        Facts { insert_only, once }
    }
}
