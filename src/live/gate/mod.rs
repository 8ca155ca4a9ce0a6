//! Records the suite, replays it, and compares it with the baseline.

mod baseline;
pub mod local_paths;
mod workspace;

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use rayon::prelude::*;

use super::driver::{self, Backend, RecordError};
use super::installer::{Cli, CliError};
use crate::capture::Capture;
use crate::check::config::{Config, Expected};
use crate::check::replay::{Failure, Outcome, Replay, Subject};
use crate::check::rules;
use crate::compare::client::{self, Sources};
use crate::compare::drift::{self, Named};
use crate::compare::gate::Gate;
use crate::script::scenario::{self, Scenario};
use crate::text;
pub use baseline::{baseline_of, match_api_versions, update_baseline};
pub use workspace::Workspace;

/// Each CLI takes much memory, so many cores don't all get one.
const MOST_AT_ONCE: usize = 12;

#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error(transparent)]
    Cli(#[from] CliError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("{0}")]
    Scenario(String),
    #[error("can't write {}", text::path(.path))]
    Write { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> GateError {
    |source| GateError::Write { path: path.to_owned(), source }
}

pub struct Recorded {
    pub capture: Capture,
    pub failures: Vec<scenario::Failure>,
}

/// Records to `path`, whether the scenario fails or not, with nothing in the capture that names this machine's user.
pub fn record(scenario: &Scenario, cli: &Cli, path: &Path) -> Result<Recorded, GateError> {
    let recording = driver::record(scenario, cli, Backend::Scripted, path)?;
    let moved = fs::rename(&recording.path, path).and_then(|()| local_paths::remove(path, cli));
    moved.map_err(unwritable(path))?;
    Ok(Recorded { capture: Capture::at(path), failures: recording.failures })
}

/// A CLI that can't hold the barest session would fail every scenario, and tell nothing about any.
pub fn check_start(cli: &Cli, workspace: &Workspace) -> Result<(), GateError> {
    let bare = Scenario::parse("bare", "", "description: A session with nothing in it.");
    let bare = bare.map_err(|error| GateError::Scenario(error.to_string()))?;
    let recording = driver::record(&bare, cli, Backend::Scripted, &workspace.path_for(".start"))?;
    fs::remove_file(&recording.path).map_err(unwritable(&recording.path))?;
    let unusable = |reason| CliError::Unusable { cli: format!("CLI {}", cli.version), reason };
    recording.failures.into_iter().next().map_or(Ok(()), |failure| Err(unusable(failure.message).into()))
}

pub struct Plan<'a> {
    pub scenarios: &'a [Scenario],
    /// Those that a filter leaves out.
    pub unselected: &'a [Scenario],
    pub cli: &'a Cli,
    pub config: &'a Config,
    pub baseline: &'a Path,
    pub workspace: &'a Workspace,
    pub sources: Option<&'a Sources>,
    pub is_strict: bool,
}

impl Plan<'_> {
    /// Gives a recording for each scenario, and calls `done` after each.
    pub fn record(&self, done: impl Fn() + Sync) -> Result<Vec<Recorded>, GateError> {
        for scenario in self.scenarios {
            for expected in scenario.expected_findings(&self.cli.version) {
                let mistake = |error| GateError::Scenario(format!("{}:{}: {error}", scenario.origin, expected.line));
                rules::named(expected.rule).map_err(mistake)?;
            }
        }
        check_start(self.cli, self.workspace)?;
        // A CLI spends part of its time waiting, so one more than there are cores keeps them busy.
        let threads = MOST_AT_ONCE.min(thread::available_parallelism().map_or(1, usize::from) + 1);
        let one = |it: &Scenario| record(it, self.cli, &self.workspace.path_for(&it.name)).inspect(|_| done());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        pool.install(|| self.scenarios.par_iter().with_max_len(1).map(one).collect())
    }

    /// Replays the recordings and compares them with the baseline. It writes nothing.
    pub fn judge(&self, recorded: &[Recorded], mut client: Option<&mut dyn Subject>) -> Gate {
        let names = self.scenarios.iter().map(|scenario| scenario.name.clone());
        let recordings: Named = names.zip(recorded.iter().map(|it| it.capture.clone())).collect();
        let [old, rest] = [self.scenarios, self.unselected].map(|scenarios| baseline_of(scenarios, self.baseline));
        let mut drift = drift::compare_part(&old, &recordings, &rest, self.config, self.is_strict);
        let has_client = client.is_some();
        // A client that has died is asked no more.
        client.take_if(|it| !client::replay_both(&mut drift, [&old, &recordings], self.config, *it));
        client::judge(&mut drift, self.sources, has_client);
        let outcome = self.replay(recorded, client);
        let (release, baseline) = (self.cli.version.clone(), self.baseline.into());
        Gate { release, recordings, outcome, drift, baseline, updated: None }
    }

    /// A scenario knows what to expect of each release, where conform.toml knows only the baseline.
    fn replay(&self, recorded: &[Recorded], client: Option<&mut dyn Subject>) -> Outcome {
        let config = self.config.expecting_nothing();
        let captures: Vec<_> = recorded.iter().map(|it| it.capture.clone()).collect();
        let mut outcome = Replay { is_strict: self.is_strict, ..Replay::new(&config) }.run(&captures, client);
        for (scenario, Recorded { capture, failures }) in self.scenarios.iter().zip(recorded) {
            let Some(checked) = outcome.captures.iter_mut().find(|it| it.capture.path() == capture.path()) else {
                continue;
            };
            // One that is missing is among the failures already.
            let mut expected = scenario.expected_findings(&self.cli.version);
            expected.retain(|expected| checked.findings.iter().any(|finding| finding.rule == expected.rule));
            let origin = &scenario.origin;
            let expected = expected.iter().map(|it| Expected {
                rule: it.rule.into(),
                reason: it.reason.into(),
                origin: origin.clone(),
            });
            checked.expect(&expected.collect::<Vec<_>>(), false);
            let failure = |failure| Failure { kind: "scenario", message: scenario.describe(failure).to_string() };
            checked.failures.extend(failures.iter().map(failure));
        }
        outcome
    }
}
