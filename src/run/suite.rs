//! Plays many scenarios with a live client, and judges what was recorded.

use std::path::Path;

use super::{Played, Recording, Runner, TestError};
use crate::capture::Capture;
use crate::check::config::Expected;
use crate::check::replay::{Checked, Failure, FailureKind, Outcome, Replay, Skipped, Snapshots};
use crate::check::rules;
use crate::check::snapshot::Snapshot;
use crate::check::vary::Pace;
use crate::run::Workspace;
use crate::scenario::Scenario;
use crate::system::process;

impl Recording {
    /// With nothing expected yet.
    pub(super) fn checked(&self, replay: &Replay, snapshot: Option<Snapshot>) -> Checked {
        let mut checked = replay.unjudged(&self.capture);
        match self.has_session.then(|| replay.check_live(&self.capture, &self.shown, snapshot)) {
            Some(Ok(judged)) => checked = judged,
            Some(Err(error)) => {
                checked.failures.push(Failure { kind: FailureKind::Scenario, message: error.to_string() })
            }
            None => {}
        }
        checked.failures.extend(self.failures.iter().cloned());
        checked
    }
}

impl Runner<'_> {
    /// Plays the scenarios with the real CLI, and plays the captures back. `baseline` is the folder that holds the
    /// snapshots. `done` is called as each scenario ends.
    pub fn test(
        &self,
        scenarios: &[Scenario],
        captures: &[Capture],
        replay: &Replay,
        workspace: &Workspace,
        baseline: &Path,
        done: impl Fn(&Scenario, Option<&Checked>) + Sync,
    ) -> Result<Outcome, TestError> {
        let results = process::side_by_side(scenarios, |scenario| {
            let result = match self.play(scenario, &workspace.path_for(&scenario.name))? {
                Played::Skipped(reason) => Err(Skipped { scenario: scenario.name.clone(), reason }),
                Played::Recorded(recording) => Ok(self.judge(scenario, &recording, replay, baseline)),
            };
            done(scenario, result.as_ref().ok());
            Ok::<_, TestError>(result)
        })?;
        let mut outcome = replay.empty_outcome(Some(self.features.profile.clone()));
        for result in results {
            match result {
                Ok(checked) => outcome.add(checked),
                Err(skipped) => outcome.skipped.push(skipped),
            }
        }
        for capture in captures {
            match self.play_back(capture, Pace::Patient)? {
                Ok(mut checked) => {
                    checked.expect(&self.config.expected_for(capture.path(), checked.release.as_ref()), true);
                    outcome.add(checked);
                }
                Err(reason) => outcome.skipped.push(Skipped { scenario: capture.name(), reason }),
            }
        }
        if outcome.captures.iter().all(|checked| checked.lines == 0) {
            let why = match outcome.captures.is_empty() {
                true => "every scenario was skipped",
                false => "the client never sent a prompt to the CLI in CONFORM_CLI",
            };
            outcome.troubles.push(format!("nothing was judged, since {why}"));
        }
        Ok(outcome)
    }

    pub fn judge(&self, scenario: &Scenario, recording: &Recording, replay: &Replay, baseline: &Path) -> Checked {
        let Recording { capture, failures, .. } = recording;
        // The view of a scenario that broke off is not worth keeping.
        let snapshot = (replay.snapshots != Snapshots::Ignore && failures.is_empty())
            .then(|| Snapshot::of_client(capture, baseline, self.client.kind, replay.snapshots == Snapshots::Update));
        let mut checked = recording.checked(replay, snapshot);
        checked.expect(&self.expected(scenario, &checked, failures.is_empty()), true);
        checked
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
