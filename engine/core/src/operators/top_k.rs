//! The first `k` rows of each instance.
//!
//! Input: the instance, the rank, the id, then the payload. Own column: the place, from 1. All rows are stored,
//! because a deletion uncovers the next one; over inserts alone, only the first `k` are. A change costs a
//! search, and a walk over the first `k` only if it is among them and the places are read.

use std::cmp::Ordering;

use rillway_data::{Batch, Diff};

use super::Blueprint;
use super::draft::Stores;
use super::sort::{Ranking, Row};
use crate::context::{Context, Operator, Progress};
use crate::plan::{Origin, TopK};
use crate::state::{Bag, NONE, net};

pub struct Top {
    top: TopK,
    ranking: Ranking,
    shows_places: bool,
    insert_only: bool,
    /// By instance, if `k` is more than [`FEW`].
    cuts: Vec<Cut>,
}

impl TopK {
    /// The payloads of the first rows, in order.
    fn leaders(self, bag: &Bag<Row>) -> impl Iterator<Item = u32> {
        let mut rows = bag.iter();
        let ordered =
            std::iter::from_fn(move || if self.descending { rows.next_back() } else { rows.next() });
        ordered.flat_map(|(row, count)| (0..count).map(|_| row.1)).take(self.k)
    }
}

/// Up to this `k`, listing an instance's first rows before and after a change is cheaper than a [`Cut`].
const FEW: usize = 8;

/// Where an instance's shown rows end. Each change moves it by a row, whatever `k` is.
#[derive(Default)]
struct Cut {
    /// All rows ahead of this one are shown, and so many of its copies. It may have been deleted since.
    last: Option<(Row, Diff)>,
    shown: Diff,
}

impl TopK {
    fn order(self, a: &Row, b: &Row) -> Ordering {
        if self.descending { b.cmp(a) } else { a.cmp(b) }
    }

    /// The row ahead of `row` or behind it; without `row`, the first of all.
    fn next_to(self, bag: &Bag<Row>, row: Option<&Row>, is_behind: bool) -> Option<Row> {
        match row {
            Some(row) if is_behind == self.descending => bag.before(row),
            Some(row) => bag.after(row),
            None if self.descending => bag.iter().next_back().map(|(row, _)| row),
            None => bag.iter().next().map(|(row, _)| row),
        }
        .cloned()
    }
}

impl Cut {
    fn may_show(&self, top: TopK, row: &Row) -> bool {
        self.shown < top.k as Diff || self.last.as_ref().is_some_and(|(last, _)| top.order(row, last).is_le())
    }

    /// Follows a change that is about to be made to the bag.
    fn change(&mut self, top: TopK, bag: &Bag<Row>, row: &Row, diff: Diff, show: &mut dyn FnMut(u32, Diff)) {
        let Some((last, copies)) = &mut self.last else { return };
        let shown = match top.order(row, last) {
            Ordering::Greater => return,
            Ordering::Less => (bag.count(row) + diff).max(0) - bag.count(row).max(0),
            Ordering::Equal => {
                let lost = (*copies - (bag.count(row) + diff).max(0)).max(0);
                *copies -= lost;
                -lost
            }
        };
        self.shown += shown;
        show(row.1, shown);
    }

    /// Moves until `k` rows are shown, or all there are.
    fn settle(&mut self, top: TopK, bag: &Bag<Row>, show: &mut dyn FnMut(u32, Diff)) {
        loop {
            if let Some((last, copies)) = &mut self.last {
                let more = (top.k as Diff - self.shown).clamp(-*copies, bag.count(last).max(0) - *copies);
                (*copies, self.shown) = (*copies + more, self.shown + more);
                show(last.1, more);
            }
            let is_behind = self.shown < top.k as Diff;
            let last = self.last.as_ref().map(|(last, _)| last);
            let next = (self.shown != top.k as Diff).then(|| top.next_to(bag, last, is_behind)).flatten();
            let Some(next) = next else { return };
            let copies = if is_behind { 0 } else { bag.count(&next).max(0) };
            self.last = Some((next, copies));
        }
    }
}

impl Top {
    pub fn new(top: TopK, blueprint: &Blueprint) -> Top {
        let shows_places = blueprint.node.outputs.contains(&Origin::Own(0));
        Top {
            top,
            ranking: Ranking::new(blueprint, false),
            shows_places,
            insert_only: blueprint.input(0).insert_only,
            cuts: Vec::new(),
        }
    }
}

impl Operator for Top {
    fn push(&mut self, _: usize, batch: Batch, cx: &mut Context) {
        self.ranking.push(batch, cx.node().key_count());
    }

    fn flush(&mut self, cx: &mut Context) -> Progress {
        let (top, step) = (self.top, i64::from(self.shows_places));
        let mut moves = Vec::new();
        self.ranking.flush(cx, |Ranking { instances, rows, draft }, key, changes, cx| {
            // Over inserts alone, a change beyond the first `k` of them can never matter.
            let spare = if self.insert_only { changes.len().saturating_sub(top.k) } else { 0 };
            let (low, high) = changes.split_at(if top.descending { spare } else { changes.len() - spare });
            let (changes, spare) = if top.descending { (high, low) } else { (low, high) };
            spare.iter().for_each(|((_, row), _)| rows.payloads.discard(row.1));

            if top.k > FEW {
                self.cuts.resize_with(instances.capacity(), Cut::default);
            }
            let mut cut = self.cuts.get_mut(key as usize);
            // Only restored state has a cut that is not in its place yet.
            cut.iter_mut().for_each(|cut| cut.settle(top, rows.bag(key), &mut |_, _| {}));
            let walks = cut.as_ref().is_none_or(|cut| {
                self.shows_places && changes.iter().any(|((_, row), _)| cut.may_show(top, row))
            });
            let leaders = |bag: &Bag<Row>, diff: Diff, moves: &mut Vec<_>| {
                moves.extend((1..).zip(top.leaders(bag)).map(|(place, row)| ((place * step, row), diff)));
            };
            if walks {
                leaders(rows.bag(key), -1, &mut moves);
            }
            let mut show = |payload, diff| moves.extend((!walks).then_some(((0, payload), diff)));
            for ((_, row), diff) in changes {
                cut.iter_mut().for_each(|cut| cut.change(top, rows.bag(key), row, *diff, &mut show));
                rows.add(key, row.clone(), *diff);
            }
            cut.iter_mut().for_each(|cut| cut.settle(top, rows.bag(key), &mut show));
            if walks {
                leaders(rows.bag(key), 1, &mut moves);
            }

            while self.insert_only && rows.bag(key).len() > top.k {
                let mut all = rows.bag(key).iter();
                let Some((row, count)) = (if top.descending { all.next() } else { all.next_back() }) else {
                    break;
                };
                rows.add(key, row.clone(), -count);
            }
            net(&mut moves, |_| {});
            for ((place, row), diff) in moves.drain(..) {
                draft.add(key, [row, NONE, NONE], place, diff);
                draft.emit_if_full(Stores(instances, [rows.payloads.store(); 2]), cx);
            }
        });
        Progress::Done
    }

    fn save(&mut self, whole: bool, cx: &mut Context) {
        self.ranking.save(whole, cx);
    }

    fn restore(&mut self, _: usize, batch: Batch, _: &mut Context) {
        self.ranking.restore(&batch);
    }

    fn state_rows(&self) -> usize {
        self.ranking.rows.len()
    }
}
