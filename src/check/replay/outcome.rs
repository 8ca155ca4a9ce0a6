//! What a run found. Every report is made from this.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Views;
use crate::capture::{Capture, Form};
use crate::check::config::ClientKind;
use crate::check::rules::{CATALOGUE, Finding, Place, Profile, Severity};
use crate::check::skip::Skipped;
use crate::check::snapshot::Status;
use crate::check::vary::{Cause, Tried};
use crate::protocol::kinds;

#[derive(Debug, Default)]
pub struct Outcome {
    pub captures: Vec<Checked>,
    /// What kept conform from doing a part of its job.
    pub troubles: Vec<String>,
    /// The scenarios that can't happen with the live client.
    pub skipped: Vec<Skipped>,
    /// Snapshots that have no capture.
    pub stray_snapshots: Vec<PathBuf>,
    /// What the user's client said of itself, if one was judged.
    pub client: Option<Profile>,
    /// The way into a client that started the CLI itself.
    pub client_kind: Option<ClientKind>,
    /// It gave no view while a line was held.
    pub is_blind_in_turns: bool,
    /// The report lists all that was not judged, and does not only count it.
    pub is_full: bool,
    /// Warnings fail the run.
    pub is_strict: bool,
    pub requires_snapshots: bool,
    pub has_coverage: bool,
    /// The rules that conform.toml turns off.
    pub rules_off: Vec<&'static str>,
    /// With `--vary`.
    pub tried: Option<Tried>,
}

/// What was found in one capture.
#[derive(Debug)]
pub struct Checked {
    pub capture: Capture,
    /// For a failure that `--vary` saved.
    pub cause: Option<Box<Cause>>,
    pub form: Form,
    /// The first release that a header or an `init` line names.
    pub release: Option<semver::Version>,
    pub lines: u64,
    /// In the order of their lines.
    pub findings: Vec<Finding>,
    /// Findings past the limit.
    pub omitted: usize,
    /// The findings that were expected, each with the reason.
    pub expected: Vec<(Finding, String)>,
    /// What fails the capture, though no rule is broken at any line.
    pub failures: Vec<Failure>,
    /// How often each rule of the catalogue had something to check.
    pub checks: Vec<u64>,
    pub view_checks: u64,
    /// The kinds that the CLI sent, when coverage was asked for.
    pub kinds: BTreeSet<String>,
    pub snapshot: Option<(PathBuf, Status)>,
    /// The snapshot of an adapter's view, if there is one or it was written.
    pub client_snapshot: Option<(PathBuf, Status)>,
    /// For each rule that the client's view broke, in the order in which it did.
    pub views: Vec<Views>,
    /// The places of the scenario's expectations that can't hold for this client.
    pub unchecked: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Failure {
    /// What sort of failure it is, such as `unmet-expectation`.
    #[schemars(with = "String")]
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The session did not go as its scenario says.
    Scenario,
    /// A finding that was expected is missing.
    UnmetExpectation,
    /// The client ended, or said something that can't be used.
    Client,
    /// The client did not answer in time.
    Hang,
    /// The scenario has a snapshot, and can no longer happen.
    Skipped,
    /// The CLI never asked the scripted API, so conform could not do its job.
    Unreached,
}

impl FailureKind {
    /// What the reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scenario => "scenario",
            Self::UnmetExpectation => "unmet-expectation",
            Self::Client => "client",
            Self::Hang => "hang",
            Self::Skipped => "skipped",
            Self::Unreached => "unreached",
        }
    }
}

impl serde::Serialize for FailureKind {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

impl Checked {
    pub fn file_of(&self, place: &Place) -> &Path {
        self.capture.files().get(place.file).map_or(self.capture.path(), PathBuf::as_path)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn snapshots(&self) -> impl Iterator<Item = &(PathBuf, Status)> {
        self.snapshot.iter().chain(&self.client_snapshot)
    }

    pub fn snapshot_status(&self) -> Option<&Status> {
        self.snapshot.as_ref().map(|(_, status)| status)
    }
}

impl Outcome {
    /// A snapshot that can't be read or written is conform's trouble.
    pub fn add(&mut self, checked: Checked) {
        for (path, status) in checked.snapshots() {
            if let Status::Failed(why) = status {
                self.troubles.push(format!("{}: {why}", crate::text::path(path)));
            }
        }
        self.captures.push(checked);
    }

    pub fn fails(&self, checked: &Checked) -> bool {
        checked.count(Severity::Error) > 0
            || (self.is_strict && !checked.findings.is_empty())
            || !checked.failures.is_empty()
            || checked.snapshots().any(|(_, status)| match status {
                Status::Differs(_) => true,
                Status::Missing => self.requires_snapshots,
                _ => false,
            })
    }

    pub fn exit_status(&self) -> u8 {
        let mut failures = self.captures.iter().flat_map(|checked| &checked.failures);
        if !self.troubles.is_empty() || failures.any(|failure| failure.kind == FailureKind::Unreached) {
            return 2;
        }
        let has_strays = self.is_strict && !self.stray_snapshots.is_empty();
        u8::from(has_strays || self.captures.iter().any(|checked| self.fails(checked)))
    }

    /// Each rule that is on, and how often it had something to check. `None` says that it could not be checked,
    /// since the client does not show what it is about.
    pub fn rule_checks(&self) -> impl Iterator<Item = (&'static str, Option<u64>)> {
        let rules = CATALOGUE.iter().enumerate().filter(|(_, about)| !self.rules_off.contains(&about.name));
        rules.map(|(at, about)| {
            let applies =
                !about.is_about_client() || self.client.as_ref().is_none_or(|client| about.applies_to(client));
            (about.name, applies.then(|| self.captures.iter().map(|checked| checked.checks[at]).sum()))
        })
    }

    pub fn unchecked_rules(&self) -> Vec<&'static str> {
        self.rule_checks().filter_map(|(rule, checks)| checks.is_none().then_some(rule)).collect()
    }

    pub fn unexercised_rules(&self) -> Vec<&'static str> {
        // A recording holds only an ACP agent's breaches, so nothing counts the checks that it passed.
        let is_counted = |rule: &&str| CATALOGUE.iter().any(|about| about.name == *rule && !about.is_about_acp());
        self.rule_checks().filter_map(|(rule, checks)| (checks == Some(0)).then_some(rule)).filter(is_counted).collect()
    }

    pub fn unseen_kinds(&self) -> Vec<String> {
        let is_unseen = |kind: &String| !self.captures.iter().any(|checked| checked.kinds.contains(kind));
        kinds::all().map(|(kind, _)| kind).filter(is_unseen).collect()
    }
}
