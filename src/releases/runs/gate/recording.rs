//! Records scenarios with one release, played by the user's client or else by conform's own.

use std::path::Path;

use super::GateError;
use crate::capture::Capture;
use crate::check::config::Config;
use crate::check::replay::{Checked, Replay};
use crate::check::skip::Skip;
use crate::releases::installer::{Cli, CliError};
use crate::run::{Backend, LiveClient, Runner};
use crate::scenario::{LoadError, Scenario, Shortfall};
use crate::scrub;

pub struct Recorded {
    pub capture: Capture,
    /// The steps and expectations that failed with conform's own client.
    pub failures: Vec<Shortfall>,
    /// With the user's client: what the rules found.
    pub checked: Option<Checked>,
}

/// A recording, or why the scenario is skipped.
pub type Attempt = Result<Recorded, Skip>;

pub struct ScenarioRecorder<'a> {
    pub cli: &'a Cli,
    pub runner: Runner<'a>,
}

impl<'a> ScenarioRecorder<'a> {
    pub fn new(cli: &'a Cli, config: &'a Config, client: Option<&'a LiveClient>) -> Result<Self, GateError> {
        let own = Runner::own(cli, config, Backend::Scripted)?;
        check_start(&own, Scenario::bare())?;
        Ok(Self { cli, runner: client.map_or(Ok(own), |client| Runner::new(client, cli, config))? })
    }

    /// Records to `path`, whether the scenario fails or not, with nothing private in the capture.
    pub fn record(&self, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        match (self.runner.client, scenario.with_flags(&self.runner.config.cli)) {
            (Some(client), _) => self.record_live(client, scenario, path),
            (None, Ok(scenario)) => match self.runner.play(&scenario, path)? {
                Ok(mut recording) => {
                    let capture = self.runner.publish(&mut recording)?;
                    Ok(Ok(Recorded { capture, failures: recording.failures, checked: None }))
                }
                Err(reason) => Ok(Err(reason)),
            },
            (None, Err(reason)) => Ok(Err(Skip::ProjectFlags(reason))),
        }
    }

    /// The same, but a scenario that fails with the project's flags and passes without them is skipped.
    pub fn record_if_fitting(&self, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        let attempt = self.record(scenario, path)?;
        let has_flags = !self.runner.config.cli.is_empty() && scenario.spec.project_flags;
        let Some(failure) = attempt.iter().flat_map(|it| &it.failures).next().filter(|_| has_flags) else {
            return Ok(attempt);
        };
        let has_passed = self.runner.play(scenario, path)?.is_ok_and(|plain| plain.failures.is_empty());
        let reason = format!("it passes only without [cli] ({})", scrub::quoted(&failure.message, 120));
        Ok(if has_passed { Err(Skip::ProjectFlags(reason)) } else { attempt })
    }

    fn record_live(&self, client: &LiveClient, scenario: &Scenario, path: &Path) -> Result<Attempt, GateError> {
        let mut scenario = scenario.clone();
        scenario.spec.client = Some(client.kind.name().into());
        let recording = match self.runner.play(&scenario, path)? {
            Ok(recording) => recording,
            Err(reason) => return Ok(Err(reason)),
        };
        let checked = self.runner.judge(&scenario, &recording, &Replay::new(self.runner.config), Path::new(""))?;
        Ok(Ok(Recorded { capture: checked.capture.clone(), failures: Vec::new(), checked: Some(checked) }))
    }
}

/// A CLI that can't play `least` would fail every scenario, and tell nothing about any.
pub fn check_start(runner: &Runner, least: Result<Scenario, LoadError>) -> Result<(), GateError> {
    let least = least.map_err(|error| GateError::Scenario(error.to_string()))?;
    let failure = runner.play(&least, Path::new(""))?.into_iter().flat_map(|it| it.failures).next();
    let unusable = |reason| CliError::Unusable { cli: format!("CLI {}", runner.cli.version), reason };
    failure.map_or(Ok(()), |failure| Err(unusable(failure.message).into()))
}
