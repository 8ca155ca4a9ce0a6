//! What comes of playing a scenario, held against what the scenario expects, and how it is stored.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::local_paths::LocalPaths;
use super::stage::Stage;
use super::traffic::Process;
use super::workspace::unwritable;
use super::{Backend, RunError, Runner};
use crate::capture::Capture;
use crate::check::config::{ClientKind, Config};
use crate::check::replay::{FailureKind, Replay, ReplayError};
use crate::check::rules;
use crate::scenario::{Audience, Scenario, Shortfall};
use crate::scrub;
use crate::system::platform::files;
use crate::system::process::Cleanup;

const UNREACHED: &str = "the CLI never asked the scripted API for a reply, so nothing can be judged. Something leads it \
    elsewhere, or keeps it from the network on this machine";

pub struct Recording {
    /// In memory, and exact.
    pub capture: Capture,
    /// The move that failed, or else the expectations that were not met.
    pub failures: Vec<Shortfall>,
    /// The lines of the expectations that can't hold for this client.
    pub unchecked: Vec<u64>,
    /// Unmet expectations that the client's own flags or ways may explain.
    doubts: Vec<Shortfall>,
    /// A program that takes one prompt was held to telling of the CLI's death, which no rule counts.
    pub has_judged_death: bool,
    pub took: Duration,
}

impl Recording {
    pub(super) fn of(stage: &Stage, failure: Option<Shortfall>, path: &Path) -> Self {
        let (traffic, scenario, release) = (&stage.traffic, stage.scenario, &stage.runner.cli.version);
        let (mut failures, mut unchecked, mut doubts) = (Vec::from_iter(failure), Vec::new(), Vec::new());
        if let Some(process) =
            traffic.current().filter(|_| failures.is_empty() && stage.api.is_some() && !stage.is_cut_short)
        {
            let has_stream = process.command.has_any(&["--include-partial-messages"]);
            let has_lines = process.has_lines()
                && scenario.spec.optional_flags.iter().all(|flag| process.command.has_any(&[&flag.value]));
            let audience = stage.runner.client.map(|_| Audience { has_lines, has_stream });
            (failures, unchecked) = scenario.unmet(release, &traffic.observed(), audience);
            if audience.is_some()
                && (stage.has_departed || !process.is_plain() || (has_stream && !scenario.spec.partial_messages))
            {
                doubts = std::mem::take(&mut failures);
            }
        }
        let shortage = scenario.spec.reply_shortage(&traffic.api_requests);
        failures.splice(..0, shortage.map(|message| Shortfall::new(None, message)));
        // Stop can withdraw a prompt before the CLI has asked anything.
        let is_withdrawn = |it: &Process| {
            failures.is_empty()
                && it.request("interrupt").is_some()
                && it.received.iter().all(|line| line["type"] != "assistant")
        };
        // One release may take for a slash command what another sends to the model.
        let is_command = |it: &Process| {
            failures.is_empty() && it.last_result().is_some_and(|it| it["num_turns"] == 0 && it["is_error"] == false)
        };
        let has_turn = traffic
            .current()
            .is_some_and(|it| it.was_prompted() && !it.has_refused() && !is_withdrawn(it) && !is_command(it));
        let needs_replies = scenario.spec.replies.iter().any(|reply| reply.value.side.is_none());
        let is_blamed = failures.iter().any(|failure| failure.kind == FailureKind::Client);
        if stage.api.is_some() && needs_replies && has_turn && traffic.api_requests.is_empty() && !is_blamed {
            failures.insert(0, Shortfall { kind: FailureKind::Unreached, ..Shortfall::new(None, UNREACHED) });
        }
        let capture = Capture::in_memory(path, traffic.capture());
        let is_program = stage.runner.client.is_some_and(|client| client.kind == ClientKind::Run);
        let has_judged_death = is_program && traffic.current().is_some_and(Process::has_died_in_turn);
        Self { capture, failures, unchecked, doubts, has_judged_death, took: stage.began.elapsed() }
    }

    fn store(&self) -> Result<PathBuf, RunError> {
        let (sound, failed) = (self.capture.path(), self.capture.path().with_added_extension("failed"));
        let path = if self.failures.is_empty() { sound } else { &failed };
        let (cleanup, folder) = (Cleanup::begin()?, Path::new(".").join(path.with_file_name("")));
        let store = || {
            fs::create_dir_all(&folder)?;
            let mut draft =
                tempfile::Builder::new().prefix(".").suffix(".partial").make_in(&folder, files::create_private)?;
            cleanup.cover(draft.path());
            draft.write_all(&self.capture.content()?)?;
            Ok(draft.persist(path).map(drop)?)
        };
        store().map_err(unwritable(path))?;
        if self.failures.is_empty() {
            // An earlier failure is out of date now, if there was one.
            let _ = fs::remove_file(&failed);
        }
        Ok(path.into())
    }
}

impl Runner<'_> {
    /// Plays the scenario, and stores the exact capture for its owner alone. After failures its name gets `.failed`, and
    /// an earlier capture stays.
    pub fn record(&self, scenario: &Scenario, path: &Path) -> Result<(Recording, PathBuf), RunError> {
        let mut recording =
            self.play(scenario, path)?.map_err(|reason| RunError::Unplayable(scenario.name.clone(), reason))?;
        if !recording.failures.is_empty() {
            self.scrub(&mut recording)?;
        }
        recording.store().map(|path| (recording, path))
    }

    pub(super) fn with_expectations(
        &self,
        scenario: &Scenario,
        mut recording: Recording,
    ) -> Result<Recording, RunError> {
        if self.client.is_none() && self.backend == Backend::Scripted && recording.failures.is_empty() {
            recording.failures = self.missing_findings(scenario, &recording.capture)?;
        }
        if !recording.doubts.is_empty() {
            // What holds with conform's own client differs only by this one's choices, which its deeds were held to.
            let plain = Runner::own(self.cli, self.config, self.backend)?.play(scenario, recording.capture.path())?;
            let fails_anyway =
                |doubt: &Shortfall| plain.iter().flat_map(|it| &it.failures).any(|it| it.line == doubt.line);
            let (unmet, explained): (Vec<_>, Vec<_>) =
                std::mem::take(&mut recording.doubts).into_iter().partition(fails_anyway);
            recording.failures.extend(unmet);
            recording.unchecked.extend(explained.into_iter().filter_map(|doubt| doubt.line));
        }
        Ok(recording)
    }

    /// The findings that the scenario expects and the capture lacks. Those that it has besides are for a replay to report.
    fn missing_findings(&self, scenario: &Scenario, capture: &Capture) -> Result<Vec<Shortfall>, RunError> {
        let mut expected = scenario.expected_findings(&self.cli.version);
        if !expected.is_empty() {
            let found = Replay::new(&Config::default()).check_wire(capture, |_| {})?.findings;
            expected.retain(|expected| found.iter().all(|finding| finding.rule != expected.rule));
        }
        let failures = expected.iter().map(|expected| {
            let message = match rules::named(expected.rule) {
                Ok(rule) => format!("expected the finding `{}`, but there was none ({})", rule.name, expected.reason),
                Err(error) => error.to_string(),
            };
            Shortfall::new(Some(expected.line), message)
        });
        Ok(failures.collect())
    }

    /// The capture with fixed paths in place of this machine's.
    pub(super) fn portable(&self, capture: &Capture) -> Result<Capture, RunError> {
        let paths = LocalPaths::new(self.cli, self.client.map(|client| Path::new(".").join(&client.folder)).as_deref());
        Ok(Capture::in_memory(capture.path(), paths.without(String::from_utf8_lossy(&capture.content()?).into_owned())))
    }

    /// Writes the capture as it may be shared, and gives that. The failures are scrubbed too.
    pub fn publish(&self, recording: &mut Recording) -> Result<Capture, RunError> {
        write(&self.scrub(recording)?)
    }

    /// Scrubs the failures, and gives a scrubbed copy of the capture.
    fn scrub(&self, recording: &mut Recording) -> Result<Capture, RunError> {
        let copy = scrub::copy(&self.portable(&recording.capture)?, &self.config.scrub_options());
        let mut copy = copy.map_err(ReplayError::from)?;
        recording.failures.iter_mut().for_each(|failure| failure.message = copy.scrubber.text(&failure.message));
        Ok(copy.capture)
    }
}

/// Moves a capture from memory to its path.
pub(super) fn write(capture: &Capture) -> Result<Capture, RunError> {
    let path = capture.path();
    capture.content().and_then(|bytes| super::workspace::write(path, &bytes)).map_err(unwritable(path))?;
    Ok(Capture::at(path))
}
