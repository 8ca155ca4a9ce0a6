//! An adapter for `--vary`, which is not waited for long while a hang is being shrunk.

use std::path::Path;
use std::time::{Duration, Instant};

use super::adapter::Adapter;
use crate::capture::Capture;
use crate::check::config::Config;
use crate::check::replay::{Checked, FailureKind};
use crate::check::vary::{self, Pace, Target};

/// The least that a hurried try waits, however fast the adapter has been.
const HURRIED_WAIT: Duration = Duration::from_millis(250);

pub struct VariedAdapter<'a> {
    adapter: Adapter,
    config: &'a Config,
    rerun: Box<dyn Fn(&Path) -> String>,
    /// The longest that a whole session has taken.
    slowest: Duration,
    /// The failure that is being shrunk is a hang. No other is hurried, so that a busy machine can't change a run.
    is_shrinking_hang: bool,
}

impl<'a> VariedAdapter<'a> {
    pub fn new(adapter: Adapter, config: &'a Config, rerun: Box<dyn Fn(&Path) -> String>) -> Self {
        Self { adapter, config, rerun, slowest: Duration::ZERO, is_shrinking_hang: false }
    }
}

impl Target for VariedAdapter<'_> {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        self.adapter.revive().map_err(|error| error.to_string())?;
        let (usual, began) = (self.adapter.command.timeout, Instant::now());
        if pace == Pace::Hurried && self.is_shrinking_hang {
            self.adapter.command.timeout = usual.min(HURRIED_WAIT.max(self.slowest * 5));
        }
        let mut checked = vary::replayed(self.config, session, &mut self.adapter)?;
        self.adapter.command.timeout = usual;
        if pace == Pace::Patient {
            self.is_shrinking_hang = self.adapter.has_timed_out;
        }
        match &mut checked.failures[..] {
            [] => self.slowest = self.slowest.max(began.elapsed()),
            [failure, ..] if self.adapter.has_timed_out => failure.kind = FailureKind::Hang,
            _ => {}
        }
        Ok(checked)
    }

    fn command(&self, saved: &Path) -> String {
        (self.rerun)(saved)
    }
}
