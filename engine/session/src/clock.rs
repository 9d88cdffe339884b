//! `rw.utcNow`: one row, replaced at each tick of the host's clock. It never ends.

use rillway_data::connector::{
    Changes, Description, Input, Millis, Reader, Ready, Reject, Saved, Wanted, from_saved, on_first_worker,
    to_saved, wanted_of,
};
use rillway_data::{Batch, Column, Field, Id, Options, Result, Type, Value, bail};

const NANOS_PER_MILLI: i64 = 1_000_000;

pub struct Clock {
    every: Millis,
}

impl Clock {
    pub fn new(options: &Options) -> Result<Clock> {
        match options.duration("every")? {
            Some(nanos) if nanos >= NANOS_PER_MILLI => Ok(Clock { every: nanos / NANOS_PER_MILLI }),
            _ => bail!("the option \"every\" must be at least \"1ms\""),
        }
    }
}

impl Input for Clock {
    fn describe(&self) -> Description {
        Description {
            label: "utcNow".into(),
            fields: vec![Field { name: "timestampUtc".into(), ty: Type::DatetimeUtc }],
            hidden: vec![Type::Int],
            key: Some(vec![1]),
            changes: Changes::Appends,
            once: false,
        }
    }

    fn size_hint(&self) -> u64 {
        0
    }

    fn open(&self, wanted: &[Wanted], workers: usize) -> Result<Vec<Box<dyn Reader>>> {
        self.resume(wanted, workers, &Saved::default())
    }

    fn resume(&self, wanted: &[Wanted], workers: usize, saved: &Saved) -> Result<Vec<Box<dyn Reader>>> {
        let count = saved.positions.first().map_or(Ok(0), from_saved)?;
        let ticks = Ticks { every: self.every, wanted: wanted.to_vec(), next: Millis::MIN, due: None, count };
        Ok(on_first_worker(ticks, workers))
    }
}

struct Ticks {
    every: Millis,
    wanted: Vec<Wanted>,
    next: Millis,
    due: Option<Millis>,
    count: u64,
}

impl Reader for Ticks {
    fn poll(&mut self, now: Millis) -> Result<Ready> {
        if now >= self.next {
            (self.due, self.next) = (Some(now), now + self.every);
        }
        Ok(if self.due.is_some() { Ready::Now } else { Ready::Idle(Some(self.next)) })
    }

    fn read(&mut self, _: &mut Vec<Reject>) -> Result<Option<Batch>> {
        let Some(now) = self.due.take() else { return Ok(None) };
        let row = Batch::new([Column::ints(vec![now * NANOS_PER_MILLI]), Column::ints(vec![0])], vec![1]);
        self.count += 1;
        Ok(Some(wanted_of(&row, &self.wanted, Id::default(), self.count)))
    }

    fn position(&mut self) -> Value {
        to_saved(&self.count)
    }
}
