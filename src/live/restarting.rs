//! An adapter for `--vary`, which is started again when it has crashed or hung.

use std::path::Path;
use std::time::{Duration, Instant};

use super::adapter::Adapter;
use crate::capture::Capture;
use crate::check::config::Config;
use crate::check::replay::Checked;
use crate::check::vary::{self, Pace, Target};

/// The least that a hurried try waits, however fast the adapter has been.
const HURRIED_WAIT: Duration = Duration::from_millis(250);

pub struct Restarting<'a> {
    adapter: Adapter,
    has_failed: bool,
    config: &'a Config,
    rerun: Box<dyn Fn(&Path) -> String>,
    /// The longest that a whole session has taken.
    slowest: Duration,
}

impl<'a> Restarting<'a> {
    pub fn new(adapter: Adapter, config: &'a Config, rerun: Box<dyn Fn(&Path) -> String>) -> Self {
        Self { adapter, has_failed: false, config, rerun, slowest: Duration::ZERO }
    }
}

impl Target for Restarting<'_> {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        if self.has_failed {
            self.adapter = self.adapter.again().map_err(|error| error.to_string())?;
        }
        let (usual, began) = (self.adapter.timeout, Instant::now());
        if pace == Pace::Hurried {
            self.adapter.timeout = usual.min(HURRIED_WAIT.max(self.slowest * 5));
        }
        let mut checked = vary::replayed(self.config, session, &mut self.adapter)?;
        self.adapter.timeout = usual;
        self.has_failed = !checked.failures.is_empty();
        match &mut checked.failures[..] {
            [] => self.slowest = self.slowest.max(began.elapsed()),
            [failure, ..] if self.adapter.has_timed_out => failure.kind = "hang",
            _ => {}
        }
        Ok(checked)
    }

    fn command(&self, saved: &Path) -> String {
        (self.rerun)(saved)
    }
}
