//! Plays a scenario's client against the real CLI, and records it.

mod client;
mod steps;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::capture::{Capture, ReadError};
use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::check::rules;
use crate::releases::installer::Cli;
use crate::scenario::{Failure, Part, Scenario};
use crate::system::platform::children;
use crate::system::platform::files::create_private;
use crate::system::process::{self, Cleanup, Sandbox};
use crate::text;

/// What answers the CLI's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The scenario's replies, with no key and no network.
    Scripted,
    /// Whatever the user's own environment leads to. Expectations describe the scripted replies, and are not checked.
    Live,
}

#[derive(Debug)]
pub struct Recording {
    /// Where the capture is: the path asked for or, after failures, that with `.failed` added.
    pub path: PathBuf,
    /// The step that failed, or else the expectations that were not met.
    pub failures: Vec<Failure>,
}

/// conform's own trouble, which says nothing of how the CLI behaves.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("can't write the capture {}", text::path(.path))]
    Capture { path: PathBuf, source: io::Error },
    #[error("can't start {}", text::path(.path))]
    Start { path: PathBuf, source: io::Error },
    #[error("the scenario {} can't be recorded: {NO_SHELL}", text::one_line(.0))]
    NoShell(String),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub const NO_SHELL: &str =
    "it calls the Bash tool, which needs a POSIX shell; install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH";

pub fn lacks_shell(scenario: &Scenario) -> bool {
    let mut parts = scenario.spec.replies.iter().flat_map(|reply| reply.value.parts());
    parts.any(|part| matches!(part, Part::Tool(call) if call.name == "Bash")) && !children::has_posix_shell()
}

/// Records the scenario to `path`, which only a recording without failures replaces. Threads may call it at once.
///
/// On Ctrl-C or SIGTERM every call cleans up, and then the process exits.
pub fn record(scenario: &Scenario, cli: &Cli, backend: Backend, path: &Path) -> Result<Recording, RecordError> {
    if lacks_shell(scenario) {
        return Err(RecordError::NoShell(scenario.name.clone()));
    }
    let cleanup = Cleanup::begin()?;
    let unwritable = |source| RecordError::Capture { path: path.to_owned(), source };
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).map_err(unwritable)?;
    let create = |path: &Path| if backend == Backend::Live { create_private(path) } else { File::create_new(path) };
    let draft = tempfile::Builder::new().prefix(".").suffix(".partial").make_in(folder, create).map_err(unwritable)?;
    cleanup.cover(draft.path());
    let sandbox = Sandbox::new()?;
    let setting = steps::Setting { scenario, cli, backend, sandbox: &sandbox };
    let mut failures = process::block_on(async {
        tokio::select! {
            played = steps::play(setting, draft.as_file(), path) => played,
            error = cleanup.interrupted() => Err(error.into()),
        }
    })??;
    if failures.is_empty() && backend == Backend::Scripted {
        failures = missing_findings(scenario, cli, draft.path())?;
    }

    let failed = path.with_added_extension("failed");
    let path = if failures.is_empty() { path } else { &failed };
    draft.persist(path).map_err(|error| unwritable(error.error))?;
    if failures.is_empty() {
        // An earlier failure is out of date now, if there was one.
        let _ = fs::remove_file(&failed);
    }
    Ok(Recording { path: path.to_owned(), failures })
}

/// The findings that the scenario expects and the capture lacks. Those that it has besides are for a replay to report.
fn missing_findings(scenario: &Scenario, cli: &Cli, capture: &Path) -> Result<Vec<Failure>, ReadError> {
    let mut expected = scenario.expected_findings(&cli.version);
    if !expected.is_empty() {
        let found = Replay::new(&Config::default()).check_wire(&Capture::at(capture), |_| {})?.findings;
        expected.retain(|expected| found.iter().all(|finding| finding.rule != expected.rule));
    }
    let failures = expected.iter().map(|expected| {
        let message = match rules::named(expected.rule) {
            Ok(rule) => format!("expected the finding `{}`, but there was none ({})", rule.name, expected.reason),
            Err(error) => error.to_string(),
        };
        Failure { line: Some(expected.line), message }
    });
    Ok(failures.collect())
}
