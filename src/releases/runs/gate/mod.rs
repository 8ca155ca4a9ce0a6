//! Records the suite, replays it, and compares it with the baseline.

mod baseline;
mod recording;
mod stored;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::check::config::{Config, Expected};
use crate::check::replay::{Failure, Outcome, Replay, Subject};
use crate::check::rules;
use crate::check::skip::Skipped;
use crate::protocol::history::History;
use crate::releases::concern::{self, Rows, Sources};
use crate::releases::drift::{self, Drift, Named};
use crate::releases::gate::Gate;
use crate::releases::history::add_declared;
use crate::releases::installer::CliError;
use crate::run::RunError;
use crate::run::Workspace;
use crate::scenario::{self, Scenario};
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

pub(super) use crate::run::workspace::{WriteError, unwritable};

/// Replaces the file whole, or not at all.
pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))?;
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}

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

    /// Checks the recordings and compares them with the baseline. It writes nothing.
    pub fn judge(&self, attempts: Vec<Attempt>, mut adapter: Option<&mut dyn Subject>) -> Gate {
        let (mut played, mut skipped) = (Vec::new(), Vec::new());
        for (scenario, attempt) in self.scenarios.iter().zip(attempts) {
            match attempt {
                Ok(recorded) => played.push((scenario, recorded)),
                Err(reason) => skipped.push(Skipped::new(&scenario.name, reason)),
            }
        }
        let recordings: Named =
            played.iter().map(|(it, recorded)| (it.name.clone(), recorded.capture.clone())).collect();
        let views =
            played.iter_mut().filter_map(|(it, recorded)| Some((it.name.clone(), recorded.view.take()?))).collect();
        // A session that the user's client once had and now lacks is a change. One that `[cli]` rules out is not.
        let is_due = |it: &&Scenario| self.baseline.client.is_some() || recordings.contains_key(&it.name);
        let (due, ruled_out): (Vec<_>, Vec<_>) = self.scenarios.iter().partition(is_due);
        let (old, rest) =
            (self.baseline.captures(due), self.baseline.captures(self.unselected.iter().chain(ruled_out)));

        let mut drift = drift::compare_part(&old, &recordings, &rest, self.config, self.is_strict);
        self.note_other_flags(&mut drift, &old);
        self.compare_views(&mut drift, &old, &views);
        self.compare_declared(&mut drift);
        let has_client = adapter.is_some() || self.baseline.client.is_some();
        // An adapter that has died is asked no more.
        adapter.take_if(|it| !concern::replay_both(&mut drift, [&old, &recordings], self.config, *it));
        // With no baseline, sources alone give no answer.
        concern::judge(&mut drift, self.sources.filter(|_| !old.is_empty()), has_client);
        drift.new_releases.extend(old.is_empty().then(|| self.recorder.cli.version.to_string()));

        let mut outcome = Outcome { skipped, ..self.check(played, adapter) };
        outcome
            .troubles
            .extend(recordings.is_empty().then(|| "nothing was judged, since every scenario was skipped".into()));
        let client = self.recorder.runner.client.map(|it| (it.kind, it.command.clone()));
        let (release, baseline) = (self.recorder.cli.version.clone(), self.baseline.folder.clone());
        Gate { release, client, recordings, views, outcome, drift, baseline, updated: None }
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

    fn compare_views(&self, drift: &mut Drift, old: &Named, views: &BTreeMap<String, String>) {
        let mut changes = Vec::new();
        for (name, view) in views.iter().filter(|(name, _)| old.contains_key(*name)) {
            match self.baseline.view(name) {
                Some(before) => changes.extend(Rows::of_snapshot(&before).changes(&Rows::of_snapshot(view), name)),
                None => drift.notes.push(format!("{name}: the baseline has no snapshot of your client's view")),
            }
        }
        drift.add(changes, self.config);
    }

    /// The SDK's types tell of kinds that no scenario provokes.
    fn compare_declared(&self, drift: &mut Drift) {
        let (old, new) = (drift.newest_old_release(), &self.recorder.cli.version);
        let Some(old) = old.filter(|old| old != new) else { return };
        let shape = |release| super::history::declared_shape(self.history, release);
        match shape(&old).and_then(|before| Ok((before, shape(new)?))) {
            Ok((before, after)) => add_declared(drift, [&before, &after], self.config),
            Err(why) => drift.notes.push(format!("the declared types were not compared: {why}")),
        }
    }

    /// A scenario knows what to expect of each release, where conform.toml knows only the baseline.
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
            // One that is missing is among the failures already.
            let mut expected = scenario.expected_findings(&self.recorder.cli.version);
            expected.retain(|expected| checked.findings.iter().any(|finding| finding.rule == expected.rule));
            let origin = &scenario.origin;
            let expected = expected.iter().map(|it| Expected {
                rule: it.rule.into(),
                reason: it.reason.into(),
                origin: origin.clone(),
            });
            checked.expect(&expected.collect::<Vec<_>>(), false);
            let failure = |failure: &scenario::Failure| Failure {
                kind: failure.kind,
                message: scenario.describe(failure).to_string(),
            };
            checked.failures.extend(failures.iter().map(failure));
        }
        outcome
    }
}
