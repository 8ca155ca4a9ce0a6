//! Plays a capture back to the live client that made it, with the player in place of the CLI.

use std::io;
use std::path::Path;

use super::plan::Plan;
use super::relay::Played;
use super::{RunError, Runner};
use crate::capture::Capture;
use crate::check::replay::{Checked, Replay};
use crate::check::skip::Skip;
use crate::check::vary::{Pace, Target, Variant};
use crate::scenario::Scenario;
use crate::stand_in::player;
use crate::system::process::{self, MOST_AT_ONCE};

/// Each run starts the client anew, which takes about a second.
const SHRINKING_RUNS: usize = 12;

impl Runner<'_> {
    /// Judges a new recording, which is in memory under the same name.
    pub fn play_back(&self, capture: &Capture, pace: Pace) -> Result<Result<Checked, Skip>, RunError> {
        let (plan, scenario) =
            (Plan::of_capture(capture, &self.features)?, Scenario::bare().map_err(io::Error::other)?);
        let processes = player::load(std::slice::from_ref(capture)).map_err(io::Error::other)?;
        let attempt = self.perform(&scenario, &plan, capture.path(), |stage| {
            stage.played = Some(Played { processes: processes.clone(), choices: Vec::new() });
            stage.looks.is_hurried = pace == Pace::Hurried;
        });
        match attempt? {
            Ok(recording) => self.checked(&scenario, &recording, &Replay::new(self.config), None).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }

    fn check_variant(&self, session: &Capture, pace: Pace) -> Result<Checked, RunError> {
        Ok(self.play_back(session, pace)?.unwrap_or_else(|_| Replay::new(self.config).unjudged(session)))
    }
}

fn described(error: RunError) -> String {
    format!("{:#}", anyhow::Error::from(error))
}

/// A live client as the target of `--vary`.
pub struct Playback<'a> {
    pub runner: &'a Runner<'a>,
    pub rerun: Box<dyn Fn(&Path) -> String>,
}

impl Target for Playback<'_> {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        self.runner.check_variant(session, pace).map_err(described)
    }

    fn check_all(&mut self, sessions: &[Capture]) -> Result<Vec<Checked>, String> {
        let runner = self.runner;
        process::side_by_side(sessions, |session| runner.check_variant(session, Pace::Patient)).map_err(described)
    }

    fn at_once(&self) -> usize {
        self.runner.client.and_then(|client| client.jobs).unwrap_or(MOST_AT_ONCE)
    }

    fn command(&self, saved: &Path) -> String {
        (self.rerun)(saved)
    }

    fn is_live(&self) -> bool {
        true
    }

    /// The client sends its own lines whatever the capture holds, so only whole turns of them can go.
    fn can_play(&self, recording: &Variant, shortened: &Variant) -> bool {
        let sent = |session: &Variant| session.iter().filter(|line| line.is_from_client()).count();
        let prompts = |session: &Variant| session.iter().filter(|line| line.is("client/user")).count();
        sent(shortened) == sent(recording) || (1..prompts(recording)).contains(&prompts(shortened))
    }

    fn shrinking_runs(&self) -> Option<usize> {
        Some(SHRINKING_RUNS)
    }
}
