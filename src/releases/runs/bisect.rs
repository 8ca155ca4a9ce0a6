//! Tries published releases on a scenario, with one at a time on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use semver::Version;

use super::gate::{GateError, Recorded, ScenarioRecorder};
use crate::check::config::Config;
use crate::releases::bisect::{self, Ends, Symptom, Test, Trial};
use crate::releases::concern::Rows;
use crate::releases::drift::Drift;
use crate::releases::installer::{self, CliError};
use crate::run::LiveClient;
use crate::run::Workspace;
use crate::scenario::{Scenario, Shortfall};
use crate::system::process;

pub struct Bisection<'a> {
    pub client: Option<&'a LiveClient>,
    pub config: &'a Config,
    pub workspace: &'a Workspace,
    pub good: &'a Version,
    pub bad: &'a Version,
    /// The name of the change to look for, in place of behaviour.
    pub change: Option<&'a str>,
}

pub enum SearchEvent<'a> {
    Searching { releases: usize, symptom: Option<Symptom> },
    Tried { release: &'a Version, is_bad: bool },
    Skipped { release: &'a Version, reason: &'a str },
}

pub enum Conclusion {
    /// With the drift from the good release to the bad.
    Alike(Drift),
    Found(Found),
}

pub struct Found {
    /// The last release before the change.
    pub before: Version,
    /// The releases that can be the first with it: the skipped ones, and then one that has it.
    pub candidates: Vec<Version>,
    /// Across the change, without what was not looked for.
    pub drift: Drift,
    /// What fails in the scenario on the bad side of the change.
    pub failures: Vec<Shortfall>,
    /// The good side of the change is not like the good release either.
    pub has_changed_twice: bool,
    /// The recordings on both sides.
    pub kept: Vec<PathBuf>,
}

impl Bisection<'_> {
    pub fn run(&self, scenario: &Scenario, mut tell: impl FnMut(SearchEvent)) -> Result<Conclusion, GateError> {
        let (oldest, newest) = (self.good.min(self.bad), self.good.max(self.bad));
        let mut releases = installer::releases()?;
        releases.retain(|release| oldest < release && release < newest && release.pre.is_empty());
        let releases = [vec![oldest.clone()], releases, vec![newest.clone()]].concat();
        let mut trials = BTreeMap::new();
        for end in [self.good, self.bad] {
            trials.insert(end, self.trial(scenario, end)?);
        }
        let (good, bad) = (trials[self.good].0.clone(), trials[self.bad].0.clone());
        let ends = Ends { scenario: &scenario.name, config: self.config, good: &good, bad: &bad };
        let symptom = ends.symptom(&good, &bad).filter(|_| self.change.is_none());
        let test = self.change.map(Test::Change).or(symptom.map(Test::Symptom));
        let Some(test) = test.filter(|test| !ends.are_alike(test, &good, &bad)) else {
            return Ok(Conclusion::Alike(ends.drift(&good, &bad)));
        };

        tell(SearchEvent::Searching { releases: releases.len() - 2, symptom });
        let (before, after) = bisect::search(releases.len(), |at| match self.trial(scenario, &releases[at]) {
            Ok(tried) => {
                let is_bad = ends.are_alike(&test, &tried.0, ends.bad);
                tell(SearchEvent::Tried { release: &releases[at], is_bad });
                trials.insert(&releases[at], tried);
                Ok(Some(is_bad == (self.bad == newest)))
            }
            Err(GateError::Cli(CliError::Unusable { reason, .. }) | GateError::Skipped { reason, .. }) => {
                tell(SearchEvent::Skipped { release: &releases[at], reason: &reason });
                Ok(None)
            }
            Err(error) => Err(error),
        })?;

        let (earlier, later) = (&trials[&releases[before]], &trials[&releases[after]]);
        let (good_side, bad_side) = if self.bad == newest { (earlier, later) } else { (later, earlier) };
        let mut drift = ends.drift(&earlier.0, &later.0);
        match test {
            Test::Change(name) if self.bad == newest => drift.changes.retain(|change| change.answers_to(name)),
            Test::Change(_) | Test::Symptom(Symptom::Steps) => {}
            Test::Symptom(_) if drift.changes.iter().all(|change| Symptom::of(change).is_none()) => {}
            Test::Symptom(_) => drift.changes.retain(|change| Symptom::of(change).is_some()),
        }
        Ok(Conclusion::Found(Found {
            before: releases[before].clone(),
            candidates: releases[before + 1..=after].to_vec(),
            drift,
            failures: if symptom == Some(Symptom::Expectations) { bad_side.1.clone() } else { Vec::new() },
            has_changed_twice: !ends.are_alike(&test, &good_side.0, &good),
            kept: [earlier, later].map(|(trial, _)| trial.capture.path().to_owned()).into(),
        }))
    }

    /// The scenario in which the two ends differ most gravely, if they differ in any.
    pub fn gravest<'s>(&self, scenarios: &'s [Scenario]) -> Result<Option<&'s Scenario>, GateError> {
        let trials = |release: &Version| {
            let borrowed = installer::borrow(release)?;
            let recorder = ScenarioRecorder::new(&borrowed.cli, self.config, self.client)?;
            process::side_by_side(scenarios, |it| self.play(&recorder, it, &format!("{release}-{}", it.name)))
        };
        let (good, bad) = (trials(self.good)?, trials(self.bad)?);
        let symptoms = scenarios.iter().zip(good.iter().zip(&bad)).filter_map(|(scenario, (good, bad))| {
            let ((good, _), (bad, _)) = good.as_ref().ok().zip(bad.as_ref().ok())?;
            let ends = Ends { scenario: &scenario.name, config: self.config, good, bad };
            let symptom = match self.change {
                Some(name) => (!ends.are_alike(&Test::Change(name), good, bad)).then_some(Symptom::Start),
                None => ends.symptom(good, bad),
            };
            // With the user's client, the question is what broke that client.
            let concerns_client = |it: &Symptom| matches!(it, Symptom::Start | Symptom::Client | Symptom::View);
            Some((symptom.map(|it| (self.client.is_some() && !concerns_client(&it), it))?, scenario))
        });
        Ok(symptoms.min_by_key(|(gravity, _)| *gravity).map(|(_, scenario)| scenario))
    }

    fn trial(&self, scenario: &Scenario, release: &Version) -> Result<(Trial, Vec<Shortfall>), GateError> {
        let borrowed = installer::borrow(release)?;
        let recorder = ScenarioRecorder::new(&borrowed.cli, self.config, self.client)?;
        let skipped = |reason| GateError::Skipped { scenario: scenario.name.clone(), release: release.clone(), reason };
        self.play(&recorder, scenario, &release.to_string())?.map_err(skipped)
    }

    /// Every release is held to what the scenario expects of the good one. The inner error says why it is skipped.
    fn play(
        &self,
        recorder: &ScenarioRecorder,
        scenario: &Scenario,
        name: &str,
    ) -> Result<Result<(Trial, Vec<Shortfall>), String>, GateError> {
        let attempt = recorder.record(&scenario.as_of(self.good), &self.workspace.path_for(name))?;
        Ok(attempt.map_err(|reason| reason.to_string()).map(|Recorded { capture, failures, checked }| {
            let rows = checked.map(|checked| {
                let mut rows = Rows::of_recording(&capture, &recorder.runner.features.profile).unwrap_or_default();
                rows.add_findings(&checked);
                rows
            });
            (Trial { capture, failed_lines: failures.iter().map(|failure| failure.line).collect(), rows }, failures)
        }))
    }
}
