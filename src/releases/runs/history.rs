//! Adds published releases to the history, with one of them installed at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::gate::{self, GateError, unwritable, write};
use crate::capture::Capture;
use crate::check::config::Config;
use crate::protocol::declared;
use crate::protocol::history::{History, Source};
use crate::protocol::shape::Shape;
use crate::releases::history::{self, ReleaseCaptures};
use crate::releases::installer::{self, CliError, sdk};
use crate::run::workspace::capture_in;
use crate::run::{Backend, RunError, Runner, Workspace};
use crate::scenario::Scenario;
use crate::system::process;

/// Where the history begins.
const FIRST: Version = Version::new(2, 1, 0);

pub struct HistoryUpdate<'a> {
    pub scenarios: &'a [Scenario],
    /// It gets a folder of recordings for each release, so that a run which is stopped loses none.
    pub workspace: &'a Workspace,
    pub file: &'a Path,
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// The recordings stay when they are no longer needed.
    pub keeps: bool,
}

pub enum Addition<'a> {
    Declared { sdk: &'a Version },
    Observed { failed: usize, left: usize },
    Skipped { source: Source, reason: &'a str },
}

impl HistoryUpdate<'_> {
    /// The file is written after each step.
    pub fn run(&self, history: &mut History, tell: impl Fn(&Version, Addition)) -> Result<(), GateError> {
        for release in installer::releases()?.into_iter().filter(|it| *it >= FIRST && it.pre.is_empty()) {
            history.releases.entry(release).or_default();
        }
        self.save(history)?;
        let (undeclared, sdks) = (self.pending(history, Source::Declared), sdk::releases()?);
        for (release, sdk) in sdks.iter().rev().filter(|(release, _)| undeclared.contains(release)) {
            match self.types(release, sdk).and_then(|types| declared::shape(&types)) {
                Ok(shape) => {
                    history.declare(release, sdk, &shape);
                    self.save(history)?;
                    tell(release, Addition::Declared { sdk });
                }
                Err(reason) => tell(release, Addition::Skipped { source: Source::Declared, reason: &reason }),
            }
        }
        let mut pending = self.pending(history, Source::Observed);
        while let Some(release) = self.next(history, &pending) {
            pending.remove(&release);
            match self.observe(history, &release) {
                Ok(failed) => {
                    self.save(history)?;
                    tell(&release, Addition::Observed { failed, left: pending.len() });
                }
                Err(GateError::Cli(error @ CliError::Unusable { .. })) => {
                    tell(&release, Addition::Skipped { source: Source::Observed, reason: &error.to_string() });
                }
                Err(error) => return Err(error),
            }
            self.remove_spent(history, &pending)?;
        }
        Ok(())
    }

    fn pending(&self, history: &History, source: Source) -> BTreeSet<Version> {
        let is_asked = |it: &Version| self.from.iter().all(|from| from <= it) && self.to.iter().all(|to| it <= to);
        history.releases.keys().filter(|it| is_asked(it) && !history.has(source, it)).cloned().collect()
    }

    /// What an earlier run recorded costs nothing, so it goes first.
    fn next(&self, history: &History, pending: &BTreeSet<Version>) -> Option<Version> {
        let is_recorded = |release: &&Version| self.scenarios.iter().all(|it| self.stored(release, it).is_some());
        pending.iter().rfind(is_recorded).or_else(|| history::next_to_observe(history, pending)).cloned()
    }

    fn folder(&self, release: &Version) -> PathBuf {
        self.workspace.folder().join(release.to_string())
    }

    fn types(&self, release: &Version, sdk: &Version) -> Result<String, String> {
        let path = self.folder(release).join("sdk.d.ts");
        let types = fs::read_to_string(&path).or_else(|_| sdk::types(sdk))?;
        if self.keeps && !path.exists() {
            write(&path, types.as_bytes()).map_err(|error| error.to_string())?;
        }
        Ok(types)
    }

    /// Gives how many scenarios the release could not play.
    fn observe(&self, history: &mut History, release: &Version) -> Result<usize, GateError> {
        let own = self.recordings(release)?;
        let recorded =
            |it: Option<&Version>| it.map(|it| Ok::<_, GateError>((it.clone(), self.recordings(it)?))).transpose();
        let [before, after] = history.neighbours(Source::Observed, release).map(recorded);
        let (before, after) = (before?, after?);
        history::add_observed(history, release, &own).map_err(RunError::from)?;
        before.iter().for_each(|(before, old)| history::add_behaviour(history, [(before, old), (release, &own)]));
        after.iter().for_each(|(after, new)| history::add_behaviour(history, [(release, &own), (after, new)]));
        Ok(own.failed.len())
    }

    /// The recording of a scenario, and whether it passed.
    fn stored(&self, release: &Version, scenario: &Scenario) -> Option<(PathBuf, bool)> {
        let path = capture_in(&self.folder(release), &scenario.name);
        [(path.with_added_extension("failed"), false), (path, true)].into_iter().rfind(|(path, _)| path.is_file())
    }

    /// Installs the release only if some recording is missing.
    fn recordings(&self, release: &Version) -> Result<ReleaseCaptures, GateError> {
        let missing: Vec<_> = self.scenarios.iter().filter(|it| self.stored(release, it).is_none()).collect();
        if !missing.is_empty() {
            let borrowed = installer::borrow(release)?;
            // Where no turn ends, the cause can be this machine, and an observed release is never tried again.
            let config = Config::default();
            let runner = Runner::own(&borrowed.cli, &config, Backend::Scripted)?;
            gate::check_start(&runner, Scenario::one_turn())?;
            process::side_by_side(&missing, |scenario| {
                runner.record(scenario, &capture_in(&self.folder(release), &scenario.name))
            })?;
        }
        let mut recordings = ReleaseCaptures::default();
        for (name, (path, has_passed)) in
            self.scenarios.iter().filter_map(|it| Some((&it.name, self.stored(release, it)?)))
        {
            let sort = if has_passed { &mut recordings.passed } else { &mut recordings.failed };
            sort.insert(name.clone(), Capture::at(&path));
        }
        Ok(recordings)
    }

    /// A release's recordings are needed for as long as a neighbour is yet to be compared with them.
    fn remove_spent(&self, history: &History, pending: &BTreeSet<Version>) -> Result<(), GateError> {
        let needed: BTreeSet<_> =
            pending.iter().flat_map(|it| history.neighbours(Source::Observed, it)).flatten().collect();
        let spent = history.recorded(Source::Observed).filter(|it| !self.keeps && !needed.contains(it));
        let mut folders = spent.map(|release| self.folder(release)).filter(|folder| folder.exists());
        Ok(folders.try_for_each(|folder| fs::remove_dir_all(&folder).map_err(unwritable(&folder)))?)
    }

    fn save(&self, history: &History) -> Result<(), GateError> {
        Ok(write(self.file, history.to_string().as_bytes()).map_err(unwritable(self.file))?)
    }
}

/// The types that the SDK declares for a release: from the history, or else from npm. The error says why there are none.
pub fn declared_shape(history: &History, release: &Version) -> Result<Shape, String> {
    if let Some(shape) = history.shape(Source::Declared, release) {
        return Ok(shape);
    }
    let sdks = sdk::releases().map_err(|error| error.to_string())?;
    let sdk = sdks.get(release).ok_or_else(|| format!("no release of the SDK matches {release}"))?;
    sdk::types(sdk).and_then(|types| declared::shape(&types)).map_err(|why| format!("SDK {sdk} can't be read: {why}"))
}
