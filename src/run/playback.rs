//! Plays a capture back to the live client that made it, with the playing stand-in in place of the CLI.

use std::io;
use std::path::Path;

use super::session::Run;
use super::{Played, Runner, TestError, interruptible};
use crate::capture::Capture;
use crate::check::replay::{Checked, Replay};
use crate::check::vary::{Pace, Target, Variant};
use crate::run::Plan;
use crate::scenario::Scenario;

/// Each run starts the client anew, which takes about a second.
const SHRINKING_RUNS: usize = 16;

impl Runner<'_> {
    /// Judges a new recording, which is in memory under the same name. The inner error says why there is none.
    pub fn play_back(&self, capture: &Capture, pace: Pace) -> Result<Result<Checked, String>, TestError> {
        let plan = Plan::of_capture(capture, &self.features).map_err(io::Error::other)?;
        let no_prompt = || (!plan.has_prompt()).then(|| "it has no prompt".into());
        if let Some(reason) = plan.missing_ability(&self.features).or_else(no_prompt) {
            return Ok(Err(reason));
        }
        let scenario = Scenario::bare().map_err(io::Error::other)?;
        let played = interruptible(async {
            let mut run = Run::new(self, &scenario).await?;
            run.setting.play_back(&self.shim, &capture.content()?)?;
            if pace == Pace::Hurried {
                run.view_patience /= 10;
            }
            self.perform(run, &plan, capture.path()).await
        })??;
        Ok(match played {
            Played::Skipped(reason) => Err(reason),
            Played::Recorded(recording) => Ok(recording.checked(&Replay::new(self.config), None)),
        })
    }
}

/// A live client as the target of `--vary`.
pub struct Playback<'a> {
    pub runner: &'a Runner<'a>,
    pub rerun: Box<dyn Fn(&Path) -> String>,
}

impl Target for Playback<'_> {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        let checked = self.runner.play_back(session, pace).map_err(|it| format!("{:#}", anyhow::Error::from(it)))?;
        Ok(checked.unwrap_or_else(|_| Replay::new(self.runner.config).unjudged(session)))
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
