//! Plays many scenarios with a live client, and judges what was recorded.

use std::path::Path;

use super::looks::HELD_VIEW;
use super::recording::{self, Recording};
use super::{RunError, Runner, Workspace};
use crate::capture::Capture;
use crate::check::config::Expected;
use crate::check::replay::{Checked, Failure, FailureKind, Outcome, Replay, ReplayError, Snapshots};
use crate::check::rules;
use crate::check::skip::{Skip, Skipped};
use crate::check::snapshot::{self, Snapshot};
use crate::check::vary::Pace;
use crate::scenario::Scenario;
use crate::system::process;
use crate::{scrub, text};

/// One `conform test`.
pub struct Suite<'a> {
    pub scenarios: &'a [Scenario],
    /// To be played back.
    pub captures: &'a [Capture],
    pub replay: Replay<'a>,
    pub workspace: &'a Workspace,
    /// The folder that holds the snapshots.
    pub baseline: &'a Path,
}

impl Runner<'_> {
    /// `done` is called as each scenario ends.
    pub fn test(&self, suite: &Suite, done: impl Fn(&Scenario, Option<&Checked>) + Sync) -> Result<Outcome, RunError> {
        let Suite { replay, baseline, .. } = suite;
        let results = process::side_by_side(suite.scenarios, |scenario| {
            let path = suite.workspace.path_for(&scenario.name);
            let result = match self.play(scenario, &path)? {
                Ok(recording) => Ok(self.judge(scenario, &recording, replay, baseline)?),
                Err(reason) => self.skipped(scenario, reason, suite, &path),
            };
            done(scenario, result.as_ref().ok());
            Ok::<_, RunError>(result)
        })?;
        let mut outcome = replay.empty_outcome(Some(self.features.profile.clone()));
        outcome.client_kind = self.client.map(|client| client.kind);
        outcome.is_blind_in_turns = self.patience.never_came(HELD_VIEW.name);
        for result in results {
            match result {
                Ok(checked) => outcome.add(checked),
                Err(skipped) => outcome.skipped.push(skipped),
            }
        }
        for capture in suite.captures {
            match self.play_back(capture, Pace::Patient)? {
                Ok(mut checked) => {
                    checked.expect_as_in(self.config, true);
                    outcome.add(checked);
                }
                Err(reason) => outcome.skipped.push(Skipped::new(&capture.name(), reason)),
            }
        }
        let has_failed = outcome.captures.iter().any(|it| outcome.fails(it));
        let was_skipped = |checked: &Checked| checked.failures.iter().any(|it| it.kind == FailureKind::Skipped);
        let why = match () {
            () if outcome.captures.is_empty() => "every scenario was skipped",
            () if outcome.captures.iter().all(|checked| checked.lines == 0 && !was_skipped(checked)) => {
                "the client never sent a prompt to the CLI in CONFORM_CLI"
            }
            () if !has_failed && outcome.captures.iter().all(|checked| checked.view_checks == 0) => {
                "these scenarios hold nothing that the client says it shows"
            }
            () => return Ok(outcome),
        };
        outcome.troubles.push(format!("nothing was judged, since {why}"));
        Ok(outcome)
    }

    /// A scenario that has a snapshot once played, so it may not go missing in silence.
    fn skipped(&self, scenario: &Scenario, reason: Skip, suite: &Suite, path: &Path) -> Result<Checked, Skipped> {
        let stored = self.client.map(|client| snapshot::client_path(suite.baseline, client.kind, &scenario.name));
        let Some(stored) = stored.filter(|stored| stored.exists()) else {
            return Err(Skipped::new(&scenario.name, reason));
        };
        let message = format!(
            "{} has a snapshot, and would now be skipped, since {reason}. If that is as you mean it, delete {}",
            scenario.name,
            text::path(&stored)
        );
        let mut checked = suite.replay.unjudged(&Capture::in_memory(path, []));
        checked.failures.push(Failure { kind: FailureKind::Skipped, message });
        Ok(checked)
    }

    /// Judges the recording, and writes it as it may be shared.
    pub fn judge(
        &self,
        scenario: &Scenario,
        recording: &Recording,
        replay: &Replay,
        baseline: &Path,
    ) -> Result<Checked, RunError> {
        // The view of a scenario that broke off is not worth keeping.
        let is_whole = recording.failures.is_empty();
        let mut checked = self.checked(scenario, recording, replay, is_whole.then_some(baseline))?;
        checked.capture = recording::write(&checked.capture)?;
        checked.expect(&self.expected(scenario, &checked, is_whole), true);
        Ok(checked)
    }

    /// With nothing expected yet, and with the scrubbed capture. `baseline` is the folder that holds its snapshot.
    pub(super) fn checked(
        &self,
        scenario: &Scenario,
        recording: &Recording,
        replay: &Replay,
        baseline: Option<&Path>,
    ) -> Result<Checked, RunError> {
        let failures = recording.failures.iter().map(|failure| match failure.kind {
            FailureKind::Client => Failure { kind: failure.kind, message: failure.message.clone() },
            kind => Failure { kind, message: scenario.describe(failure).to_string() },
        });
        let (capture, failures) = (self.portable(&recording.capture)?, Vec::from_iter(failures));
        if capture.content()?.is_empty() {
            let scrubber = &mut scrub::Scrubber::new(&self.config.scrub_options());
            let failures = failures.iter().map(|it| Failure { kind: it.kind, message: scrubber.text(&it.message) });
            return Ok(Checked { failures: failures.collect(), ..replay.unjudged(&capture) });
        }
        let pass = |replay: &Replay, capture: &Capture, _: Option<&mut scrub::Scrubber>| {
            let place = baseline.zip(self.client).filter(|_| replay.snapshots != Snapshots::Ignore);
            let updates = replay.snapshots == Snapshots::Update;
            let snapshot = place.map(|(folder, client)| Snapshot::of_client(capture, folder, client.kind, updates));
            let checked = replay.check_recording(capture, &self.features.profile, snapshot)?;
            Ok::<_, ReplayError>(Checked { failures: failures.clone(), ..checked })
        };
        let mut checked = Replay { quotes_captures: true, ..*replay }.shared(&capture, false, pass)?;
        checked.view_checks += u64::from(recording.has_judged_death);
        checked.unchecked = recording.unchecked.iter().map(|line| format!("{}:{line}", scenario.origin)).collect();
        Ok(checked)
    }

    /// What the scenario and conform.toml expect. Whether a fault of the wire occurs depends on the client's flags, so
    /// only one of the client's own must.
    fn expected(&self, scenario: &Scenario, checked: &Checked, was_played_whole: bool) -> Vec<Expected> {
        let paths =
            ["captures", ".conform/test"].map(|folder| Path::new(folder).join(format!("{}.jsonl", scenario.name)));
        let mut expected = self.config.expected_at(&[&paths[0], &paths[1]], Some(&self.cli.version));
        expected.extend(scenario.expected_findings(&self.cli.version).iter().map(|it| Expected {
            rule: it.rule.into(),
            reason: it.reason.into(),
            origin: scenario.origin.clone(),
        }));
        expected.retain(|Expected { rule, .. }| {
            let is_checked = rules::named(rule).is_ok_and(|about| about.applies_to(&self.features.profile));
            (is_checked && was_played_whole) || checked.findings.iter().any(|finding| finding.rule == rule)
        });
        expected
    }
}
