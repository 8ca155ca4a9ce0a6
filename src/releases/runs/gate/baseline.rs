//! The folder of captures that a gate compares with. Nothing else in the gate writes to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::stored::Stored;
use super::{GateError, unwritable, write};
use crate::capture::Capture;
use crate::check::config::{ClientKind, Config, FILE_NAME};
use crate::check::replay::{Outcome, Replay, Snapshots};
use crate::check::snapshot::{self, Snapshot, Status};
use crate::releases::drift::Named;
use crate::releases::gate::{Gate, Update, Written};
use crate::run::workspace::capture_in;
use crate::scenario::Scenario;
use crate::{scrub, text};

pub struct Baseline {
    pub folder: PathBuf,
    /// The way into the user's client, if that plays the scenarios.
    pub client: Option<ClientKind>,
    /// By the name of their scenario. Any other files in the folder are not the gate's business.
    files: BTreeMap<String, Stored>,
}

impl Baseline {
    pub fn read<'a>(
        folder: PathBuf,
        client: Option<ClientKind>,
        scenarios: impl Iterator<Item = &'a Scenario>,
    ) -> Self {
        let stored = |it: &Scenario| Some((it.name.clone(), Stored::at(&capture_in(&folder, &it.name), it, client)?));
        Self { files: scenarios.filter_map(stored).collect(), folder, client }
    }

    /// The captures of these scenarios that can be compared.
    pub fn captures<'a>(&self, scenarios: impl IntoIterator<Item = &'a Scenario>) -> Named {
        let names = scenarios.into_iter().map(|it| &it.name);
        let names = names.filter(|name| matches!(self.files.get(*name), Some(Stored::Current(_))));
        names.map(|name| (name.clone(), Capture::at(&capture_in(&self.folder, name)))).collect()
    }

    /// Whether the scenario has a baseline that was recorded with what `[cli]` holds now.
    pub fn has_flags_of(&self, scenario: &Scenario, config: &Config) -> bool {
        let is_same = |client: &_| scenario.with_flags(&config.cli).is_ok_and(|it| it.spec.client == *client);
        self.client.is_some()
            || matches!(self.files.get(&scenario.name), Some(Stored::Current(header)) if is_same(&header.client))
    }

    /// The newest that a capture was recorded with.
    pub fn release(&self) -> Option<semver::Version> {
        let release = |stored: &Stored| match stored {
            Stored::Current(header) => header.cli_version.as_ref()?.parse().ok(),
            _ => None,
        };
        self.files.values().filter_map(release).max()
    }

    pub fn outdated(&self, scenarios: &[Scenario]) -> usize {
        scenarios.iter().filter(|it| matches!(self.files.get(&it.name), Some(Stored::Outdated))).count()
    }

    /// The text of the snapshot of what the user's client showed.
    pub fn view(&self, name: &str) -> Option<String> {
        let snapshot = text::read(&snapshot::client_path(&self.folder, self.client?, name)).ok()?;
        Some(text::front_matter(&snapshot)?.1.into())
    }

    /// Writes that snapshot from a recording's last look, as `conform test --update` does.
    fn write_view(&self, recording: &Capture, gate: &Gate, config: &Config) -> Option<Status> {
        let (profile, snapshot) =
            (gate.outcome.client.as_ref()?, Snapshot::of_client(recording, &self.folder, self.client?, true));
        Some(Replay::new(config).check_recording(recording, profile, Some(snapshot)).ok()?.snapshot?.1)
    }

    /// Copies each recording that passed and differs, or replaces one with secrets, into the baseline, and writes the snapshots.
    pub fn update(&self, gate: &Gate, config: &Config) -> Result<Update, GateError> {
        let (mut written, mut captures, mut troubles) = (Written::default(), Vec::new(), Vec::new());
        let mut spared = BTreeMap::<&str, Vec<String>>::new();
        for (name, recording) in gate.recordings.iter().filter(|(_, recording)| !gate.has_failed(recording)) {
            let path = capture_in(&self.folder, name);
            if let Some(Stored::Foreign(why)) = self.files.get(name) {
                spared.entry(why).or_default().push(text::path(&path));
                continue;
            }
            let holds_secrets =
                || scrub::copy(&Capture::at(&path), &config.scrub_options()).is_ok_and(|it| it.is_changed);
            if gate.drift.differing.contains(name) || holds_secrets() {
                fs::read(recording.path()).and_then(|bytes| write(&path, &bytes)).map_err(unwritable(&path))?;
                written.captures.push(name.clone());
            }
            match self.write_view(recording, gate, config) {
                Some(Status::Written) => written.snapshots += 1,
                Some(Status::Failed(why)) => troubles.push(format!("the snapshot of your client in {name}: {why}")),
                _ => {}
            }
            captures.push(Capture::at(&path));
        }
        let replayed = Replay { snapshots: Snapshots::Update, ..Replay::new(config) }.run(&captures, None);
        written.snapshots +=
            replayed.captures.iter().filter(|it| it.snapshot_status() == Some(&Status::Written)).count();
        let note = unexpected_in(&replayed, &self.folder);
        troubles.extend(spared.into_iter().map(|(why, paths)| not_replaced(&paths, why)).chain(replayed.troubles));
        Ok(Update { written, note, troubles })
    }
}

fn not_replaced(paths: &[String], why: &str) -> String {
    let (subject, object) = if paths.len() == 1 { ("it", "it") } else { ("each", "them") };
    let paths = text::some_of(paths, 5);
    format!("did not replace {paths}, since {subject} {why}; move or delete {object}, and run --update again")
}

/// Warns that the new baseline passes the gate and would fail a replay.
fn unexpected_in(replayed: &Outcome, baseline: &Path) -> Option<String> {
    let count = replayed.captures.iter().filter(|checked| replayed.fails(checked)).count();
    let (captures, baseline) = (text::counted(count, "capture"), baseline.display());
    (count > 0)
        .then(|| format!("[[expected]] in {FILE_NAME} does not fit {captures}; `conform replay {baseline}` says which"))
}
