//! Plays what fails with the user's client again, on the baseline's release. The baseline can't tell whose fault it is:
//! the client may have changed since, and a scenario that always failed has none.

use std::collections::BTreeMap;

use super::{GateError, GateRun, Recorded, ScenarioRecorder};
use crate::capture::Capture;
use crate::releases::drift::{self, Named};
use crate::releases::gate::faults_in;
use crate::releases::installer;
use crate::scenario::Scenario;
use crate::system::process;

/// What today's client makes of a scenario on the baseline's release.
pub struct Retrial {
    pub capture: Capture,
    pub faults: Vec<&'static str>,
}

impl Retrial {
    fn of(recorded: &Recorded) -> Self {
        let faults = recorded.checked.iter().flat_map(faults_in).collect();
        Self { capture: recorded.capture.clone(), faults }
    }
}

impl GateRun<'_> {
    /// By the name of the scenario.
    pub(super) fn retrials(&self, played: &[(&Scenario, Recorded)]) -> Result<BTreeMap<String, Retrial>, GateError> {
        let mut failed: Vec<_> = played.iter().collect();
        failed.retain(|(_, recorded)| recorded.checked.iter().flat_map(faults_in).next().is_some());
        let Some((client, release)) = self.recorder.runner.client.zip(self.baseline.release()) else {
            return Ok(BTreeMap::new());
        };
        if failed.is_empty() || release == self.recorder.cli.version {
            failed.retain(|(scenario, recorded)| self.is_published || self.has_wire_of_baseline(scenario, recorded));
            return Ok(failed.iter().map(|(it, recorded)| (it.name.clone(), Retrial::of(recorded))).collect());
        }
        let borrowed = installer::borrow(&release)?;
        let recorder = ScenarioRecorder::new(&borrowed.cli, self.config, Some(client))?;
        let retrials = process::side_by_side(&failed, |(scenario, _)| {
            let attempt = recorder.record(scenario, &self.workspace.path_for(&format!("{}@{release}", scenario.name)));
            attempt.map(|attempt| Some((scenario.name.clone(), Retrial::of(&attempt.ok()?))))
        })?;
        Ok(retrials.into_iter().flatten().collect())
    }

    /// A program at a path can give the baseline's release as its own, and still be another.
    fn has_wire_of_baseline(&self, scenario: &Scenario, recorded: &Recorded) -> bool {
        let new = Named::from([(scenario.name.clone(), recorded.capture.clone())]);
        drift::compare(&self.baseline.captures([scenario]), &new, self.config, false).differing.is_empty()
    }
}
