//! The folder of captures that a gate compares with. Nothing else in the gate writes to it.

use std::fs;
use std::path::{Path, PathBuf};

use super::{GateError, unwritable, write};
use crate::capture::{Capture, Header};
use crate::check::config::{ClientKind, Config, FILE_NAME};
use crate::check::replay::{Outcome, Replay, Snapshots};
use crate::check::snapshot;
use crate::releases::drift::Named;
use crate::releases::gate::{Gate, Update};
use crate::run::workspace::capture_in;
use crate::scenario::{Scenario, api};
use crate::text;

pub struct Baseline {
    pub folder: PathBuf,
    /// The way into the user's client, if that plays the scenarios.
    pub client: Option<ClientKind>,
}

impl Baseline {
    /// A capture of another client's traffic is no baseline for this one.
    fn stored(&self, name: &str) -> Option<Capture> {
        let capture =
            Some(capture_in(&self.folder, name)).filter(|path| path.exists()).map(|path| Capture::at(&path))?;
        let client = capture.first_header().and_then(|header| header.client).filter(|it| !it.starts_with("conform"));
        (client.as_deref() == self.client.map(ClientKind::name)).then_some(capture)
    }

    fn capture(&self, name: &str) -> Option<Capture> {
        self.stored(name).filter(|capture| !is_outdated(capture))
    }

    /// The captures of these scenarios. Any others in the folder are not the gate's business.
    pub fn captures<'a>(&self, scenarios: impl IntoIterator<Item = &'a Scenario>) -> Named {
        scenarios.into_iter().filter_map(|it| Some((it.name.clone(), self.capture(&it.name)?))).collect()
    }

    fn header(&self, scenario: &Scenario) -> Option<Header> {
        self.capture(&scenario.name)?.first_header()
    }

    /// Whether the scenario has a baseline that was recorded with what `[cli]` holds now.
    pub fn has_flags_of(&self, scenario: &Scenario, config: &Config) -> bool {
        let is_same = |header: Header| scenario.with_flags(&config.cli).is_ok_and(|it| it.spec.client == header.client);
        self.client.is_some() || self.header(scenario).is_some_and(is_same)
    }

    /// How many of these scenarios have a capture that is not compared, because more than the CLI would differ.
    pub fn outdated(&self, scenarios: &[Scenario]) -> usize {
        scenarios.iter().filter_map(|it| self.stored(&it.name)).filter(is_outdated).count()
    }

    /// The snapshot of what the user's client showed.
    pub fn view(&self, name: &str) -> Option<String> {
        text::read(&snapshot::client_path(&self.folder, self.client?, name)).ok()
    }

    /// Copies each recording that passed and differs into the baseline, and writes the snapshots.
    pub fn update(&self, gate: &Gate, config: &Config) -> Result<Update, GateError> {
        let passed: Vec<_> = gate.recordings.iter().filter(|(_, capture)| !gate.has_failed(capture)).collect();
        let mut written = Vec::new();
        for (name, capture) in &passed {
            if gate.drift.differing.contains(*name) {
                let path = capture_in(&self.folder, name);
                fs::read(capture.path()).and_then(|bytes| write(&path, &bytes)).map_err(unwritable(&path))?;
                written.push((*name).clone());
            }
            if let Some((kind, view)) = self.client.zip(gate.views.get(*name)) {
                let path = snapshot::client_path(&self.folder, kind, name);
                write(&path, view.as_bytes()).map_err(unwritable(&path))?;
            }
        }
        let captures: Vec<_> = passed.iter().map(|(name, _)| Capture::at(&capture_in(&self.folder, name))).collect();
        let replayed = Replay { snapshots: Snapshots::Update, ..Replay::new(config) }.run(&captures, None);
        Ok(Update { written, note: unexpected_in(&replayed, &self.folder), troubles: replayed.troubles })
    }
}

fn is_outdated(capture: &Capture) -> bool {
    capture.first_header().is_some_and(|it| it.scenario.is_some() && it.api_version != Some(api::VERSION))
}

/// Warns that the new baseline passes the gate and would fail a replay.
fn unexpected_in(replayed: &Outcome, baseline: &Path) -> Option<String> {
    let count = replayed.captures.iter().filter(|checked| replayed.fails(checked)).count();
    let (captures, baseline) = (text::counted(count, "capture"), baseline.display());
    (count > 0)
        .then(|| format!("[[expected]] in {FILE_NAME} does not fit {captures}; `conform replay {baseline}` says which"))
}
