//! Records the suite, replays it, and compares it with the baseline.

mod baseline;
mod recording;
mod retrial;
mod stored;
mod views;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use crate::check::config::{Config, Expected};
use crate::check::replay::{Failure, Outcome, Replay, Subject};
use crate::check::rules;
use crate::check::skip::Skipped;
use crate::protocol::history::History;
use crate::releases::concern::{self, Sources};
use crate::releases::drift::{self, Change, Drift, Named};
use crate::releases::gate::Gate;
use crate::releases::history::add_declared;
use crate::releases::installer::CliError;
use crate::run::RunError;
use crate::run::Workspace;
use crate::run::workspace::capture_in;
use crate::scenario::{self, Scenario};
use crate::scrub::Scrubber;
use crate::system::process;
use crate::text;
pub use baseline::Baseline;
pub use recording::{Attempt, Recorded, ScenarioRecorder, check_start};

#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error(transparent)]
    Cli(#[from] CliError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("{0}")]
    Scenario(String),
    #[error("{} is skipped on {release}, since {reason}", text::one_line(.scenario))]
    Skipped { scenario: String, release: semver::Version, reason: String },
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(super) use crate::run::workspace::{WriteError, unwritable, write};

pub struct GateRun<'a> {
    pub scenarios: &'a [Scenario],
    /// Those that a filter leaves out.
    pub unselected: &'a [Scenario],
    pub recorder: &'a ScenarioRecorder<'a>,
    pub config: &'a Config,
    pub baseline: &'a Baseline,
    pub workspace: &'a Workspace,
    pub sources: Option<&'a Sources>,
    pub history: &'a History,
    pub is_strict: bool,
    /// The CLI is a release from npm, and not a program at a path.
    pub is_published: bool,
    /// The recordings are to become the baseline.
    pub updates: bool,
}

impl GateRun<'_> {
    /// Gives an attempt for each scenario, and calls `done` after each.
    pub fn record(&self, done: impl Fn() + Sync) -> Result<Vec<Attempt>, GateError> {
        for scenario in self.scenarios {
            for expected in scenario.expected_findings(&self.recorder.cli.version) {
                let mistake = |error| GateError::Scenario(format!("{}:{}: {error}", scenario.origin, expected.line));
                rules::named(expected.rule).map_err(mistake)?;
            }
        }
        process::side_by_side(self.scenarios, |scenario| {
            let path = self.workspace.path_for(&scenario.name);
            // Once a scenario has passed with the project's flags, a failure with them is the release's doing.
            let attempt = match self.baseline.has_flags_of(scenario, self.config) {
                true => self.recorder.record(scenario, &path),
                false => self.recorder.record_if_fitting(scenario, &path),
            };
            attempt.inspect(|_| done())
        })
    }

    /// Checks the recordings and compares them with the baseline. It writes nothing to the baseline.
    pub fn judge(&self, attempts: Vec<Attempt>, mut adapter: Option<&mut dyn Subject>) -> Gate {
        let (mut played, mut skipped, mut lost) = (Vec::new(), Vec::new(), Vec::new());
        for (scenario, attempt) in self.scenarios.iter().zip(attempts) {
            match attempt {
                Ok(recorded) => played.push((scenario, recorded)),
                Err(reason) if self.baseline.captures([scenario]).is_empty() => {
                    skipped.push(Skipped::new(&scenario.name, reason));
                }
                Err(reason) => lost.push(Change::lost_session(&scenario.name, &reason.to_string())),
            }
        }
        let recordings: Named =
            played.iter().map(|(it, recorded)| (it.name.clone(), recorded.capture.clone())).collect();
        let (retrials, note) = match self.retrials(&played) {
            Ok(retrials) => (retrials, None),
            Err(why) => (BTreeMap::new(), Some(format!("what fails was not tried with the baseline's release: {why}"))),
        };
        let mut old = self.baseline.captures(played.iter().map(|(scenario, _)| *scenario));
        old.extend(retrials.iter().map(|(name, retrial)| (name.clone(), retrial.capture.clone())));
        let mut rest = self.baseline.captures(self.scenarios.iter().chain(self.unselected));
        rest.retain(|name, _| !old.contains_key(name));

        let mut drift = drift::compare_part(&old, &recordings, &rest, self.config, self.is_strict);
        drift.notes.extend(note);
        for (name, retrial) in &retrials {
            drift.old_faults.entry(name.clone()).or_default().extend(&retrial.faults);
        }
        // With no baseline there is no answer to give.
        let has_baseline = !old.is_empty() || !lost.is_empty();
        drift.add(lost, self.config);
        self.note_other_flags(&mut drift, &old);
        let unviewed = self.compare_views(&mut drift, &played);
        self.compare_declared(&mut drift);
        let has_client = adapter.is_some() || self.baseline.client.is_some();
        // Its failures have been told as changes.
        adapter.take_if(|it| !concern::replay_both(&mut drift, self.config, *it));
        concern::judge(&mut drift, self.sources.filter(|_| has_baseline), has_client && has_baseline);
        drift.new_releases.extend(old.is_empty().then(|| self.recorder.cli.version.to_string()));

        let mut outcome = Outcome { skipped, ..self.check(played, adapter) };
        if recordings.is_empty() && drift.exit_status() == 0 {
            outcome.troubles.push("nothing was judged, since every scenario was skipped".into());
        }
        let mut scrubber = Scrubber::new(&self.recorder.runner.config.scrub_options());
        // A note may quote npm, which names the registry and the home folder.
        drift.notes.iter_mut().for_each(|note| *note = scrubber.text(note));
        let client = self.recorder.runner.client.map(|it| (it.kind, scrubber.text(&it.command)));
        let (release, baseline) = (self.recorder.cli.version.clone(), self.baseline.folder.clone());
        let mut gate = Gate { release, client, recordings, outcome, drift, baseline, updated: None };
        if !self.updates {
            gate.set_aside(|name| !old.contains_key(name) || unviewed.iter().any(|it| it == name));
            if gate.recordings.is_empty() && gate.exit_status() == 0 {
                gate.outcome.troubles.push("nothing was compared; record a baseline with --update".into());
            }
        }
        gate
    }

    fn note_other_flags(&self, drift: &mut Drift, old: &Named) {
        let is_stale = |it: &&Scenario| old.contains_key(&it.name) && !self.baseline.has_flags_of(it, self.config);
        let stale: Vec<_> = self.scenarios.iter().filter(is_stale).map(|it| it.name.clone()).collect();
        if !stale.is_empty() && !self.updates {
            let captures = text::counted(stale.len(), "capture");
            drift.notes.push(format!("[cli] has changed since {captures} of the baseline, which may cause changes"));
        }
        drift.differing.extend(stale);
    }

    /// The SDK's types tell of kinds that no scenario provokes.
    fn compare_declared(&self, drift: &mut Drift) {
        let (old, new) = (drift.newest_old_release(), &self.recorder.cli.version);
        let Some(old) = old.filter(|old| old != new) else { return };
        let shape = |release| super::history::declared_shape(self.history, release);
        match shape(&old).and_then(|before| Ok((before, shape(new)?))) {
            Ok((before, after)) => {
                add_declared(drift, [&before, &after], self.config);
                drift.notes.extend(self.history.origin().map(|origin| format!("the declared types were {origin}")));
            }
            Err(why) => drift.notes.push(format!("the declared types were not compared: {why}")),
        }
    }

    /// A scenario knows what to expect of each release of the CLI, and conform.toml what to expect of the user's client.
    fn check(&self, played: Vec<(&Scenario, Recorded)>, adapter: Option<&mut dyn Subject>) -> Outcome {
        let config = self.config.expecting_nothing();
        let replay = Replay { is_strict: self.is_strict, ..Replay::new(&config) };
        let runner = &self.recorder.runner;
        if runner.client.is_some() {
            let captures = played.into_iter().filter_map(|(_, recorded)| recorded.checked).collect();
            return Outcome {
                captures,
                client_kind: self.baseline.client,
                ..replay.empty_outcome(Some(runner.features.profile.clone()))
            };
        }
        let captures: Vec<_> = played.iter().map(|(_, recorded)| recorded.capture.clone()).collect();
        let mut outcome = replay.run(&captures, adapter);
        for (scenario, Recorded { capture, failures, .. }) in played {
            let Some(checked) = outcome.captures.iter_mut().find(|it| it.capture.path() == capture.path()) else {
                continue;
            };
            let (release, origin) = (&self.recorder.cli.version, &scenario.origin);
            let mut expected =
                self.config.expected_at(&[&capture_in(Path::new("captures"), &scenario.name)], Some(release));
            expected.retain(|it| checked.findings.iter().any(|found| found.rule == it.rule && found.is_about_view()));
            // One that is missing is among the failures already.
            let mut listed = scenario.expected_findings(release);
            listed.retain(|it| checked.findings.iter().any(|finding| finding.rule == it.rule));
            expected.extend(listed.iter().map(|it| Expected {
                rule: it.rule.into(),
                reason: it.reason.into(),
                origin: origin.clone(),
            }));
            checked.expect(&expected, false);
            let failure = |failure: &scenario::Shortfall| Failure {
                kind: failure.kind,
                message: scenario.describe(failure).to_string(),
            };
            checked.failures.extend(failures.iter().map(failure));
        }
        outcome
    }
}
