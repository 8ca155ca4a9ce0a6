//! An adapter for `--vary`, which is started again when it has crashed or hung.

use std::path::Path;
use std::time::{Duration, Instant};

use super::adapter::Adapter;
use crate::capture::Capture;
use crate::check::config::Config;
use crate::check::exchange::Event;
use crate::check::replay::{Checked, ClientError, FailureKind, Subject};
use crate::check::rules::Profile;
use crate::check::vary::{self, Pace, Target};
use crate::check::view::View;

/// The least that a hurried try waits, however fast the adapter has been.
const HURRIED_WAIT: Duration = Duration::from_millis(250);

pub struct Restarting<'a> {
    adapter: Adapter,
    has_failed: bool,
    config: &'a Config,
    rerun: Box<dyn Fn(&Path) -> String>,
    /// The longest that a whole session has taken.
    slowest: Duration,
    /// The failure that is being shrunk is a hang. No other is hurried, so that a busy machine can't change a run.
    is_shrinking_hang: bool,
}

impl<'a> Restarting<'a> {
    pub fn new(adapter: Adapter, config: &'a Config, rerun: Box<dyn Fn(&Path) -> String>) -> Self {
        Self { adapter, has_failed: false, config, rerun, slowest: Duration::ZERO, is_shrinking_hang: false }
    }

    fn restart(&mut self) -> Result<(), ClientError> {
        if self.has_failed {
            (self.adapter, self.has_failed) = (Adapter::start(self.adapter.command.clone())?, false);
        }
        Ok(())
    }
}

impl Subject for Restarting<'_> {
    fn profile(&self) -> Profile {
        self.adapter.profile()
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.restart()?;
        self.adapter.reset()
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        self.adapter.send(event).inspect_err(|_| self.has_failed = true)
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.adapter.view().inspect_err(|_| self.has_failed = true)
    }
}

impl Target for Restarting<'_> {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        self.restart().map_err(|error| error.to_string())?;
        let (usual, began) = (self.adapter.command.timeout, Instant::now());
        if pace == Pace::Hurried && self.is_shrinking_hang {
            self.adapter.command.timeout = usual.min(HURRIED_WAIT.max(self.slowest * 5));
        }
        let mut checked = vary::replayed(self.config, session, self)?;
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
