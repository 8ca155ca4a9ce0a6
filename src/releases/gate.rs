//! What a gate found: the replay of new recordings, and their drift from the baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use semver::Version;

use crate::capture::Capture;
use crate::check::config::ClientKind;
use crate::check::replay::Outcome;
use crate::check::rules::Severity;
use crate::releases::drift::{Change, Drift, Named, Verb};

#[derive(Debug)]
pub struct Gate {
    /// The release that was recorded.
    pub release: Version,
    /// The user's client and its command, if that played the scenarios.
    pub client: Option<(ClientKind, String)>,
    /// By the name of their scenario.
    pub recordings: Named,
    /// The snapshots of what that client showed, by the same names.
    pub views: BTreeMap<String, String>,
    pub outcome: Outcome,
    pub drift: Drift,
    /// The folder of the baseline.
    pub baseline: PathBuf,
    /// With `--update`.
    pub updated: Option<Written>,
}

#[derive(Debug, Default)]
pub struct Written {
    /// Their names.
    pub captures: Vec<String>,
    pub snapshots: usize,
}

/// What overwriting the baseline did.
pub struct Update {
    pub written: Written,
    pub note: Option<String>,
    pub troubles: Vec<String>,
}

impl Gate {
    /// The new recordings are the baseline now, so no change fails.
    pub fn adopt(&mut self, update: Update) {
        self.updated = Some(update.written);
        self.drift.is_adopted = true;
        self.drift.changes.retain(|change| change.name.verb != Verb::Unpaired);
        self.drift.notes.extend(update.note);
        self.outcome.troubles.extend(update.troubles);
    }

    pub fn exit_status(&self) -> u8 {
        self.outcome.exit_status().max(self.drift.exit_status())
    }

    /// A recording that could not be replayed has failed too.
    pub fn has_failed(&self, recording: &Capture) -> bool {
        let checked = self.outcome.captures.iter().find(|checked| checked.capture.path() == recording.path());
        checked.is_none_or(|checked| self.outcome.fails(checked))
    }

    /// The recordings that are to stay, because they failed or show a change.
    pub fn kept(&self) -> Vec<PathBuf> {
        let is_kept = |(name, recording): &(&String, &Capture)| {
            let shows = |change: &Change| {
                let is_example = change.example.as_ref().is_some_and(|example| *recording.path() == *example.file);
                (self.drift.fails(change) && change.captures.contains(name))
                    || (is_example && change.accepted.is_none())
            };
            self.has_failed(recording) || (self.updated.is_none() && self.drift.changes.iter().any(shows))
        };
        self.recordings.iter().filter(is_kept).map(|(_, recording)| recording.path().to_owned()).collect()
    }

    /// In how many ways the recordings fail that no change tells: each rule once, and the scenarios as one.
    pub fn other_faults(&self) -> usize {
        let mut faults = BTreeSet::new();
        for checked in &self.outcome.captures {
            let errors = checked.findings.iter().filter(|finding| finding.severity == Severity::Error);
            faults.extend(errors.map(|finding| finding.rule));
            faults.extend(checked.failures.iter().map(|failure| failure.kind.name()));
        }
        let told = self.drift.changes.iter().filter(|change| change.breaking && change.accepted.is_none());
        let told: Vec<_> = told.map(|change| &change.name).collect();
        faults.retain(|rule| [Verb::Finding, Verb::Client].iter().all(|verb| !told.contains(&&verb.of(*rule))));
        faults.len()
    }

    pub fn troubles(&self) -> Vec<String> {
        [&self.outcome.troubles[..], &self.drift.troubles].concat()
    }
}
