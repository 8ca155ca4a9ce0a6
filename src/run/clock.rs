//! The time that counts against a client: all that it slept or ran, and none in which it was kept from running.

use std::time::{Duration, Instant};

use crate::system::process::activity::{Activity, share_of_processor};

/// Even a process that never gets to run is charged this part of the time, so that every wait ends.
const LEAST_SHARE: u32 = 20;
const SHORTEST_TICK: Duration = Duration::from_millis(20);
const LONGEST_TICK: Duration = Duration::from_millis(160);

pub struct Clock {
    pub now: Duration,
    /// How long until the next reading. It grows while nothing happens.
    tick: Duration,
    read_at: Instant,
    used: Duration,
    /// How many readings in a row have found every process asleep.
    pub sleepy_readings: u32,
}

impl Clock {
    pub fn new() -> Self {
        let zero = Duration::ZERO;
        Self { now: zero, tick: SHORTEST_TICK, read_at: Instant::now(), used: zero, sleepy_readings: 0 }
    }

    pub fn next_reading(&self) -> Instant {
        self.read_at + self.tick
    }

    /// Something has happened, so whoever caused it was awake.
    pub fn stir(&mut self) {
        self.sleepy_readings = 0;
    }

    pub fn hurry(&mut self) {
        self.tick = SHORTEST_TICK;
    }

    /// Adds the time since the last reading. `activity` is that of the client and its CLIs.
    pub fn read(&mut self, activity: Option<Activity>) {
        let passed = std::mem::replace(&mut self.read_at, Instant::now()).elapsed();
        // If this reading is late, conform itself was kept from running, and the client may have waited for it.
        let counted = passed.min(2 * self.tick);
        let charged = match activity {
            Some(Activity { is_awake: true, used }) => used.saturating_sub(self.used).min(counted),
            Some(_) => counted,
            None => counted.mul_f64(share_of_processor()),
        };
        self.now += charged.max(passed / LEAST_SHARE);
        self.used = activity.map_or(self.used, |activity| activity.used);
        self.sleepy_readings = if activity.is_some_and(|it| it.is_awake) { 0 } else { self.sleepy_readings + 1 };
        self.tick = (2 * self.tick).min(LONGEST_TICK);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charged(activity: Activity) -> Duration {
        let mut clock = Clock { tick: Duration::from_secs(60), ..Clock::new() };
        clock.read_at -= Duration::from_secs(2);
        clock.read(Some(activity));
        clock.now
    }

    #[test]
    fn a_client_pays_for_sleep_and_work_and_not_for_waiting_to_run() {
        let half = Duration::from_millis(500);
        assert!(charged(Activity { is_awake: false, used: Duration::ZERO }) >= Duration::from_secs(2));
        assert_eq!(charged(Activity { is_awake: true, used: half }), half);
        assert!((half / 5..half).contains(&charged(Activity { is_awake: true, used: Duration::ZERO })));
    }
}
