//! Records the suite, replays it, compares it with the baseline, and can make it the new baseline.

mod local_paths;
mod workspace;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use atomic_write_file::AtomicWriteFile;
use rayon::prelude::*;

use super::driver::{self, Backend, RecordError};
use super::installer::{Cli, CliError};
use crate::capture::Capture;
use crate::check::config::{Config, Expected, FILE_NAME};
use crate::check::replay::{Checked, Failure, Outcome, Replay, Snapshots, Subject};
use crate::check::rules;
use crate::compare::drift::{self, Named};
use crate::compare::gate::Gate;
use crate::script::scenario::{self, Scenario};
use crate::text;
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
    #[error("can't write {}", .path.display())]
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
    pub updates: bool,
    pub is_strict: bool,
}

/// The baseline's captures of these scenarios. Any others in the folder are not the gate's business.
pub fn baseline_of(scenarios: &[Scenario], folder: &Path) -> Named {
    let paths = scenarios.iter().map(|scenario| (scenario.name.clone(), capture_in(folder, &scenario.name)));
    paths.filter(|(_, path)| path.exists()).map(|(name, path)| (name, Capture::at(&path))).collect()
}

fn capture_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jsonl"))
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

    pub fn judge(&self, recorded: &[Recorded], client: Option<&mut dyn Subject>) -> Result<Gate, GateError> {
        let mut outcome = self.replay(recorded, client);
        let names = self.scenarios.iter().map(|scenario| scenario.name.clone());
        let new: Named = names.zip(recorded.iter().map(|it| it.capture.clone())).collect();
        let [old, rest] = [self.scenarios, self.unselected].map(|scenarios| baseline_of(scenarios, self.baseline));
        let mut drift = drift::compare_part(&old, &new, &rest, self.config, self.is_strict);
        let failed = |capture: &Capture| checked_of(&outcome, capture).is_none_or(|checked| outcome.fails(checked));
        drift.is_adopted = self.updates;
        let is_kept = |(name, capture): &(&String, &Capture)| {
            let file = capture.path().display().to_string();
            let shows = |change: &drift::Change| {
                let is_example = change.example.as_ref().is_some_and(|example| example.file == file);
                (drift.fails(change) && change.captures.contains(name)) || (is_example && change.accepted.is_none())
            };
            failed(capture) || (!self.updates && drift.changes.iter().any(shows))
        };
        let kept = new.iter().filter(is_kept).map(|(_, capture)| capture.path().to_owned()).collect();

        let mut updated = None;
        if self.updates {
            let sound: Named = new.iter().filter(|(_, it)| !failed(it)).map(|(a, b)| (a.clone(), b.clone())).collect();
            let names = updated.insert(Vec::new());
            for (name, capture) in sound.iter().filter(|(name, _)| drift.differing.contains(*name)) {
                let path = capture_in(self.baseline, name);
                adopt(capture.path(), &path).map_err(unwritable(&path))?;
                names.push(name.clone());
            }
            // A baseline that could not be read has been replaced, or else its scenario has failed.
            drift.troubles.clear();
            drift.changes.retain(|change| change.aspect != drift::Aspect::Unpaired);
            let snapshots = self.write_snapshots(&sound);
            drift.notes.extend(unexpected_in(&snapshots, self.baseline));
            outcome.troubles.extend(snapshots.troubles);
        }
        Ok(Gate { release: self.cli.version.clone(), outcome, drift, baseline: self.baseline.into(), updated, kept })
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

    fn write_snapshots(&self, sound: &Named) -> Outcome {
        let captures: Vec<_> = sound.keys().map(|name| Capture::at(&capture_in(self.baseline, name))).collect();
        Replay { snapshots: Snapshots::Update, ..Replay::new(self.config) }.run(&captures, None)
    }
}

fn checked_of<'a>(outcome: &'a Outcome, capture: &Capture) -> Option<&'a Checked> {
    outcome.captures.iter().find(|checked| checked.capture.path() == capture.path())
}

fn adopt(recording: &Path, baseline: &Path) -> io::Result<()> {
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
