//! Sessions under a behavior with a cutoff.
//!
//! A session can grow until one gap after its last row, so that point is the window's end, and it closes when
//! the watermark is `cutoff` beyond. A row is late if it is in no open session, and its own session would be
//! closed already or would touch a closed one.

use rillway_data::Batch;

use super::SessionWindows;
use super::saved::{CLOSED_UNTIL, STARTS};
use crate::context::{Context, Progress};
use crate::operators::gate::drop_late;
use crate::operators::saving::keyed_numbers;
use crate::plan::{Axis, Closing, Merge};

impl SessionWindows {
    fn after_gap(&self, time: i64) -> i64 {
        match self.sessions.merge {
            Merge::GapBelow(gap) => self.sessions.axis.add(time, gap),
            // A predicate has no gap to wait for, but equal times always merge.
            Merge::Predicate(_) => time.saturating_add(1),
        }
    }

    pub(super) fn drop_late_rows(
        &mut self,
        closing: Closing,
        batch: Batch,
        keys: Vec<u32>,
        cx: &mut Context,
    ) -> (Batch, Vec<u32>) {
        let axis = self.sessions.axis;
        let times = Axis::points(&batch.columns[cx.node().key_count()]);
        self.watermark.observe(&times);
        let Some(watermark) = self.watermark.agreed else { return (batch.clone(), keys) };
        let is_late = |row: usize| {
            let (time, instance) = (times[row], &self.instances[keys[row] as usize]);
            let is_closed = axis.add(self.after_gap(time), closing.cutoff) <= watermark
                || Some(time) < instance.closed_until;
            is_closed
                && instance
                    .times
                    .range(..=time)
                    .next_back()
                    .is_none_or(|(last, _)| self.after_gap(*last) <= time)
        };
        let (late, timely): (Vec<u32>, Vec<u32>) =
            (0..batch.len() as u32).partition(|&row| is_late(row as usize));
        for &row in &late {
            drop_late(&batch, row as usize, axis.value(watermark), cx);
            self.touched.push(keys[row as usize]);
        }
        (batch.take(&timely), timely.iter().map(|&row| keys[row as usize]).collect())
    }

    /// The first session of an instance: its start, its last time, and the watermark at which it closes.
    fn first_session(&self, closing: Closing, key: u32) -> Option<(i64, i64, i64)> {
        let (axis, instance) = (self.sessions.axis, &self.instances[key as usize]);
        let start = *instance.starts.iter().next()?.0;
        let last = match instance.starts.after(&start) {
            Some(next) => *instance.times.before(next)?,
            None => *instance.times.iter().next_back()?.0,
        };
        Some((
            start,
            last,
            axis.add(self.after_gap(last), closing.cutoff).max(axis.add(start, closing.delay)),
        ))
    }

    /// When no row before `closed_until` can be on time anyway.
    fn expiry(&self, closing: Closing, key: u32) -> Option<i64> {
        let until = self.instances[key as usize].closed_until?;
        Some(self.sessions.axis.add(self.after_gap(until), closing.cutoff))
    }

    pub(super) fn set_timer(&mut self, closing: Closing, key: u32) {
        let timer = self.first_session(closing, key).map(|session| session.2).or(self.expiry(closing, key));
        let old = std::mem::replace(&mut self.instances[key as usize].timer, timer);
        if old != timer {
            if let Some(old) = old {
                self.timers.remove(&(old, key));
            }
            self.timers.extend(timer.map(|timer| (timer, key)));
        }
    }

    /// Ends a pass: agrees on the watermark, and closes the sessions that it has passed.
    pub(super) fn close(&mut self, closing: Closing, cx: &mut Context) -> Progress {
        if self.watermark.agree(cx).is_none() {
            return Progress::Waiting;
        }
        (0..self.touched.len()).for_each(|at| self.set_timer(closing, self.touched[at]));
        if !cx.moment().forgetting {
            self.closed = if closing.only_closed && cx.moment().closing {
                Some(i64::MAX)
            } else {
                self.watermark.agreed
            };
        }
        let Some(closed) = self.closed else { return Progress::Done };
        let due: Vec<u32> = self.timers.range(..=(closed, u32::MAX)).map(|(_, key)| *key).collect();
        let waits_for_half_step = closing.marked && !cx.moment().forgetting;
        for key in due {
            match waits_for_half_step {
                true if closing.only_closed => self.show_closed(closing, key, closed),
                true => {}
                false => self.forget_closed(closing, key, closed, cx),
            }
        }
        if waits_for_half_step {
            cx.flush_in_half_step();
        }
        Progress::Done
    }

    fn show_closed(&mut self, closing: Closing, key: u32, closed: i64) {
        let mut next = self.instances[key as usize].starts.iter().next().map(|(start, _)| *start);
        while let Some(start) = next {
            next = self.session_at(key, start).1;
            let times = &self.instances[key as usize].times;
            let last = next.map_or(times.iter().next_back().map(|last| last.0), |next| times.before(&next));
            if last.is_none_or(|&last| self.sessions.axis.add(self.after_gap(last), closing.cutoff) > closed)
            {
                return;
            }
            self.label(key, (start, next), start, 1);
        }
    }

    fn forget_closed(&mut self, closing: Closing, key: u32, closed: i64, cx: &mut Context) {
        while let Some((start, last, _)) =
            self.first_session(closing, key).filter(|session| session.2 <= closed)
        {
            self.label(key, self.session_at(key, start), start, -1);
            let rows: Vec<_> =
                self.rows.bag(key).range(..=(last, u32::MAX)).map(|(row, count)| (*row, count)).collect();
            let until = self.after_gap(last);
            cx.note(STARTS, || keyed_numbers(&self.keys, &[((key, start), -1)]));
            cx.note(CLOSED_UNTIL, || keyed_numbers(&self.keys, &[((key, until), 1)]));
            let instance = &mut self.instances[key as usize];
            for (row, count) in rows {
                self.rows.add(key, row, -count);
                instance.times.add(row.0, -count);
            }
            instance.starts.add(start, -1);
            instance.closed_until = instance.closed_until.max(Some(until));
        }
        // The last flush closes everything, but a resumed run must still know which rows come too late for it.
        if self.expiry(closing, key).is_some_and(|expiry| Some(expiry) <= self.watermark.agreed) {
            self.instances[key as usize].closed_until = None;
        }
        self.set_timer(closing, key);
        self.touched.push(key);
    }
}
