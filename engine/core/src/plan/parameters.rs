//! What the plan has decided for each operator that can work in more than one way.

use super::Axis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Negate,
    DropDeletions,
    /// Makes a deletion of each row whose first column is false.
    FromFlag,
}

/// How the events about one key within an epoch are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replace {
    /// The column after the keys is their position, and the last one wins.
    ByPosition,
    /// The same, but deleting a row that this epoch has already replaced is only the other half of that update.
    Edits,
    /// They have no order, and an insertion beats a deletion.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Join {
    /// For each side, whether its rows without a match are kept.
    pub pads: [bool; 2],
    /// The left rows only ask: they meet the right side as it is after their epoch, and are not stored.
    pub as_of_now: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TopK {
    pub k: usize,
    pub descending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: usize,
    pub remembers: bool,
    pub propagates_null: bool,
    /// Inside `fillError`: a failure leaves an error value, and is not reported.
    pub quiet: bool,
    /// The epoch does not wait: each row comes out in a later one, when its call has ended.
    pub detached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// Holds a change until the watermark, this epoch included, reaches its limit.
    Buffer,
    /// Drops a change whose limit the earlier epochs have reached.
    IgnoreLate,
    /// Retracts a row whose limit the earlier epochs have reached, in the next epoch that brings any change.
    /// Marked, it does so in the half step after that epoch.
    Forget { marked: bool },
}

/// Windows start at `anchor` plus a multiple of `hop`. All are points of `axis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sliding {
    pub axis: Axis,
    pub hop: i64,
    pub duration: i64,
    pub anchor: i64,
    /// Whether no window starts before the anchor.
    pub from_anchor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sessions {
    pub axis: Axis,
    pub merge: Merge,
    pub closing: Option<Closing>,
}

/// When two neighbouring times are in one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merge {
    GapBelow(i64),
    Predicate(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Closing {
    pub cutoff: i64,
    /// A session does not close before its start plus this, when a buffer further on lets it out.
    pub delay: i64,
    /// Whether closed sessions are retracted in the half step, to be filtered out.
    pub marked: bool,
    /// Whether a session comes out only when it closes. Its rows are then retracted in the same half step.
    pub only_closed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub axis: Axis,
    pub lower: i64,
    pub upper: i64,
    /// For each side, whether its rows without a match are kept.
    pub pads: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Asof {
    pub axis: Axis,
    pub direction: Direction,
    /// Whether a right row of the same time is passed over.
    pub is_strict: bool,
    /// Whether a left row without a match is kept.
    pub pads: bool,
    /// Whether each key keeps the newest of the right rows that marked forgetting takes.
    pub spares_newest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Backward,
    Forward,
    Nearest,
}
