//! Records scenarios with one release, played by the user's client or else by conform's own.

use std::fs;
use std::path::Path;

use super::{GateError, Workspace, unwritable};
use crate::capture::Capture;
use crate::check::config::Config;
use crate::check::replay::{Checked, Replay, Snapshots};
use crate::releases::installer::{Cli, CliError};
use crate::run::local_paths::LocalPaths;
use crate::run::own::{self, Backend};
use crate::run::{LiveClient, Played, Runner};
use crate::scenario::{Failure, LoadError, Scenario};

pub struct Recorded {
    pub capture: Capture,
    /// The steps and expectations that failed with conform's own client.
    pub failures: Vec<Failure>,
    /// With the user's client: what the rules found.
    pub checked: Option<Checked>,
    /// With the user's client: its last view as a snapshot, unless the session broke off.
    pub view: Option<String>,
}

/// A recording, or why the scenario is skipped.
pub type Attempt = Result<Recorded, String>;

pub struct ScenarioRecorder<'a> {
    pub cli: &'a Cli,
    config: &'a Config,
    pub runner: Option<Runner<'a>>,
}

impl<'a> ScenarioRecorder<'a> {
    pub fn new(
        cli: &'a Cli,
        config: &'a Config,
        client: Option<&'a LiveClient>,
        workspace: &Workspace,
    ) -> Result<Self, GateError> {
        check_start(cli, workspace, Scenario::bare())?;
        Ok(Self { cli, config, runner: client.map(|client| Runner::new(client, cli, config)).transpose()? })
    }

    /// Records to `path`, whether the scenario fails or not, with nothing in the capture that names this machine's user.
    pub fn record(&self, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        match (&self.runner, scenario.with_flags(&self.config.cli)) {
            (Some(runner), _) => self.record_live(runner, scenario, path),
            (None, Ok(scenario)) => self.record_own(&scenario, path).map(Ok),
            (None, Err(reason)) => Ok(Err(reason)),
        }
    }

    /// The same, but a scenario that fails with the project's flags and passes without them is skipped.
    pub fn record_if_fitting(&self, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        let attempt = self.record(scenario, path)?;
        let has_flags = !self.config.cli.is_empty() && scenario.spec.project_flags;
        let Some(failure) = attempt.iter().flat_map(|it| &it.failures).next().filter(|_| has_flags) else {
            return Ok(attempt);
        };
        let plain = path.with_added_extension("plain");
        let has_passed = self.record_own(scenario, &plain)?.failures.is_empty();
        fs::remove_file(&plain).map_err(unwritable(&plain))?;
        let reason = format!("it passes only without [cli] ({})", crate::text::clipped(&failure.message, 120));
        Ok(if has_passed { Err(reason) } else { attempt })
    }

    fn record_own(&self, scenario: &Scenario, path: &Path) -> Result<Recorded, GateError> {
        let recording = own::record(scenario, self.cli, Backend::Scripted, path)?;
        let moved = fs::rename(&recording.path, path)
            .and_then(|()| fs::write(path, LocalPaths::new(self.cli, None).without(fs::read_to_string(path)?)));
        moved.map_err(unwritable(path))?;
        Ok(Recorded { capture: Capture::at(path), failures: recording.failures, checked: None, view: None })
    }

    fn record_live(&self, runner: &Runner, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        let mut scenario = scenario.clone();
        scenario.spec.client = Some(runner.client.kind.name().into());
        let recording = match runner.play(&scenario, path)? {
            Played::Skipped(reason) => return Ok(Err(reason)),
            Played::Recorded(recording) => recording,
        };
        // The view is written as `conform test --update` would write it, but away from the baseline.
        let folder = tempfile::tempdir()?;
        let replay = Replay { snapshots: Snapshots::Update, ..Replay::new(self.config) };
        let mut checked = runner.judge(&scenario, &recording, &replay, folder.path());
        let view = checked.snapshot.take().map(|(path, _)| fs::read_to_string(path)).transpose()?;
        Ok(Ok(Recorded { capture: recording.capture, failures: Vec::new(), checked: Some(checked), view }))
    }
}

/// A CLI that can't play `least` would fail every scenario, and tell nothing about any.
pub fn check_start(cli: &Cli, workspace: &Workspace, least: Result<Scenario, LoadError>) -> Result<(), GateError> {
    let least = least.map_err(|error| GateError::Scenario(error.to_string()))?;
    let recording = own::record(&least, cli, Backend::Scripted, &workspace.path_for(".start"))?;
    fs::remove_file(&recording.path).map_err(unwritable(&recording.path))?;
    let unusable = |reason| CliError::Unusable { cli: format!("CLI {}", cli.version), reason };
    recording.failures.into_iter().next().map_or(Ok(()), |failure| Err(unusable(failure.message).into()))
}
