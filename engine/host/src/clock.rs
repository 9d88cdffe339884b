//! The time that the runners and the policy of functions are handed.

use std::time::{Duration, Instant, SystemTime};

use rillway_data::connector::Millis;

pub fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Millis)
}

/// When the clock will show `time`, or sooner if that is far off: a sleeper looks again.
pub fn instant_of(time: Millis) -> Instant {
    const LONGEST: Millis = 60_000;
    Instant::now() + Duration::from_millis(time.saturating_sub(now()).clamp(0, LONGEST) as u64)
}
