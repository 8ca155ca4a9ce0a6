//! Tries published releases on a scenario, with one at a time on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use semver::Version;

use super::gate::{self, GateError, Workspace};
use super::installer::{self, CliError};
use crate::check::config::Config;
use crate::compare::bisect::{self, Ends, Symptom, Test, Trial};
use crate::compare::drift::Drift;
use crate::script::scenario::{Failure, Scenario};

pub struct Bisection<'a> {
    pub scenario: &'a Scenario,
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
    pub failures: Vec<Failure>,
    /// The good side of the change is not like the good release either.
    pub has_changed_twice: bool,
    /// The recordings on both sides.
    pub kept: Vec<PathBuf>,
}

impl Bisection<'_> {
    pub fn run(&self, mut tell: impl FnMut(SearchEvent)) -> Result<Conclusion, GateError> {
        let (oldest, newest) = (self.good.min(self.bad), self.good.max(self.bad));
        let mut releases = installer::releases()?;
        releases.retain(|release| oldest < release && release < newest && release.pre.is_empty());
        let releases = [vec![oldest.clone()], releases, vec![newest.clone()]].concat();
        let mut trials = BTreeMap::new();
        for end in [self.good, self.bad] {
            trials.insert(end, self.trial(end)?);
        }
        let (good, bad) = (trials[self.good].0.clone(), trials[self.bad].0.clone());
        let ends = Ends { scenario: &self.scenario.name, config: self.config, good: &good, bad: &bad };
        let symptom = ends.symptom(&good, &bad).filter(|_| self.change.is_none());
        let test = self.change.map(Test::Change).or(symptom.map(Test::Symptom));
        let Some(test) = test.filter(|test| !ends.are_alike(test, &good, &bad)) else {
            return Ok(Conclusion::Alike(ends.drift(&good, &bad)));
        };

        tell(SearchEvent::Searching { releases: releases.len() - 2, symptom });
        let (before, after) = bisect::search(releases.len(), |at| match self.trial(&releases[at]) {
            Ok(tried) => {
                let is_bad = ends.are_alike(&test, &tried.0, ends.bad);
                tell(SearchEvent::Tried { release: &releases[at], is_bad });
                trials.insert(&releases[at], tried);
                Ok(Some(is_bad == (self.bad == newest)))
            }
            Err(GateError::Cli(CliError::Unusable { reason, .. })) => {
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

    /// Every release is held to what the scenario expects of the good one.
    fn trial(&self, release: &Version) -> Result<(Trial, Vec<Failure>), GateError> {
        let borrowed = installer::borrow(release)?;
        gate::check_start(&borrowed.cli, self.workspace)?;
        let path = self.workspace.path_for(&release.to_string());
        let gate::Recorded { capture, failures } = gate::record(&self.scenario.as_of(self.good), &borrowed.cli, &path)?;
        Ok((Trial { capture, failed_lines: failures.iter().map(|failure| failure.line).collect() }, failures))
    }
}
