//! The folder of captures that a gate compares with. Nothing else in the gate writes to it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::{GateError, unwritable};
use crate::capture::Capture;
use crate::check::config::{Config, FILE_NAME};
use crate::check::replay::{Outcome, Replay, Snapshots};
use crate::compare::drift::Named;
use crate::compare::gate::{Gate, Update};
use crate::script::scenario::{ApiVersion, Scenario};
use crate::text;

/// The baseline's captures of these scenarios. Any others in the folder are not the gate's business.
pub fn baseline_of(scenarios: &[Scenario], folder: &Path) -> Named {
    let paths = scenarios.iter().map(|scenario| (scenario.name.clone(), capture_in(folder, &scenario.name)));
    paths.filter(|(_, path)| path.exists()).map(|(name, path)| (name, Capture::at(&path))).collect()
}

/// Has each scenario answered by the version of the scripted API that its baseline was recorded with, so that only
/// the CLI differs.
pub fn match_api_versions(scenarios: &mut [Scenario], folder: &Path) {
    for scenario in scenarios {
        let header = Capture::at(&capture_in(folder, &scenario.name)).first_header();
        if header.is_some_and(|header| header.api_version.is_none()) {
            scenario.script.api_version = ApiVersion::First;
        }
    }
}

pub(super) fn capture_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jsonl"))
}

/// Copies each recording that passed and differs into the baseline, and writes the snapshots.
pub fn update_baseline(gate: &Gate, config: &Config) -> Result<Update, GateError> {
    let passed: Vec<_> = gate.recordings.iter().filter(|(_, capture)| !gate.has_failed(capture)).collect();
    let mut written = Vec::new();
    for (name, capture) in passed.iter().filter(|(name, _)| gate.drift.differing.contains(*name)) {
        let path = capture_in(&gate.baseline, name);
        copy(capture.path(), &path).map_err(unwritable(&path))?;
        written.push((*name).clone());
    }
    let captures: Vec<_> = passed.iter().map(|(name, _)| Capture::at(&capture_in(&gate.baseline, name))).collect();
    let replayed = Replay { snapshots: Snapshots::Update, ..Replay::new(config) }.run(&captures, None);
    Ok(Update { written, note: unexpected_in(&replayed, &gate.baseline), troubles: replayed.troubles })
}

fn copy(recording: &Path, baseline: &Path) -> io::Result<()> {
    fs::create_dir_all(baseline.with_file_name(""))?;
    let mut file = AtomicWriteFile::open(baseline)?;
    file.write_all(&fs::read(recording)?)?;
    file.commit()
}

/// Warns that the new baseline passes the gate and would fail a replay.
fn unexpected_in(replayed: &Outcome, baseline: &Path) -> Option<String> {
    let count = replayed.captures.iter().filter(|checked| replayed.fails(checked)).count();
    let (captures, baseline) = (text::counted(count, "capture"), baseline.display());
    (count > 0)
        .then(|| format!("[[expected]] in {FILE_NAME} does not fit {captures}; `conform replay {baseline}` says which"))
}
