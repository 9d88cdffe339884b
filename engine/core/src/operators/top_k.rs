//! The first `k` rows of each instance.
//!
//! Input: the instance, the rank, the id, then the payload. Own column: the place, from 1. All rows are stored,
//! because a deletion uncovers the next one; over inserts alone, only the first `k` are.

use rillway_data::Batch;

use super::Blueprint;
use super::draft::Stores;
use super::sort::{Rank, Ranking};
use crate::plan::Origin;
use crate::run::{Context, Operator, Progress};
use crate::state::{Bag, NONE, net};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TopK {
    pub k: usize,
    pub descending: bool,
}

pub struct Top {
    top: TopK,
    ranking: Ranking,
    shows_places: bool,
    insert_only: bool,
}

impl TopK {
    /// The payloads of the first rows, in order.
    fn leaders(self, bag: &Bag<(Rank, u32)>) -> impl Iterator<Item = u32> {
        let mut rows = bag.iter();
        let ordered =
            std::iter::from_fn(move || if self.descending { rows.next_back() } else { rows.next() });
        ordered.flat_map(|(row, count)| (0..count).map(|_| row.1)).take(self.k)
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
            moves.extend((1..).zip(top.leaders(rows.bag(key))).map(|(place, row)| ((place * step, row), -1)));
            // Over inserts alone, a change beyond the first `k` of them can never matter.
            let spare = if self.insert_only { changes.len().saturating_sub(top.k) } else { 0 };
            let wanted = if top.descending { spare..changes.len() } else { 0..changes.len() - spare };
            for (at, ((_, row), diff)) in changes.iter().enumerate() {
                match wanted.contains(&at) {
                    true => drop(rows.add(key, row.clone(), *diff)),
                    false => rows.payloads.discard(row.1),
                }
            }
            moves.extend((1..).zip(top.leaders(rows.bag(key))).map(|(place, row)| ((place * step, row), 1)));
            while self.insert_only && rows.bag(key).len() > top.k {
                let mut all = rows.bag(key).iter();
                let Some((row, count)) = (if top.descending { all.next() } else { all.next_back() }) else {
                    break;
                };
                rows.add(key, row.clone(), -count);
            }
            net(&mut moves, |_| {});
            moves.drain(..).for_each(|((place, row), diff)| draft.add(key, [row, NONE, NONE], place, diff));
            draft.emit_if_full(Stores(instances, [rows.payloads.store(); 2]), cx);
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
