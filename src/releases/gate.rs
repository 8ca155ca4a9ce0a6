//! What a gate found: the replay of new recordings, and their drift from the baseline.

use std::collections::BTreeSet;
use std::path::PathBuf;

use semver::Version;

use crate::capture::Capture;
use crate::check::config::ClientKind;
use crate::check::replay::{Checked, Outcome};
use crate::check::rules::Severity;
use crate::check::skip::{Skip, Skipped};
use crate::releases::drift::{Change, Drift, Named, Verb};

#[derive(Debug)]
pub struct Gate {
    /// The release that was recorded.
    pub release: Version,
    /// The user's client and its command, if that played the scenarios.
    pub client: Option<(ClientKind, String)>,
    /// By the name of their scenario.
    pub recordings: Named,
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

/// Rules, and sorts of failure, each once.
#[derive(Debug, Default)]
pub struct Faults {
    /// The release's doing.
    pub new: BTreeSet<&'static str>,
    /// The baseline's release shows them too.
    pub old: BTreeSet<&'static str>,
    /// In scenarios of which nothing is known with the baseline's release.
    pub unexplained: BTreeSet<&'static str>,
    /// The first scenario that the release broke.
    pub first_broken: Option<String>,
}

pub fn faults_in(checked: &Checked) -> impl Iterator<Item = &'static str> {
    let errors = checked.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| finding.rule).chain(checked.failures.iter().map(|failure| failure.kind.name()))
}

impl Gate {
    /// The new recordings are the baseline now, so no change fails.
    pub fn adopt(&mut self, update: Update) {
        self.updated = Some(update.written);
        self.drift.is_adopted = true;
        self.drift.changes.retain(|change| change.name.verb != Verb::Unpaired || change.is_lost_session());
        self.drift.notes.extend(update.note);
        self.outcome.troubles.extend(update.troubles);
    }

    pub fn exit_status(&self) -> u8 {
        self.outcome.exit_status().max(self.drift.exit_status())
    }

    /// A recording that could not be replayed has failed too.
    pub fn has_failed(&self, recording: &Capture) -> bool {
        self.checked(recording).is_none_or(|checked| self.outcome.fails(checked))
    }

    fn checked(&self, recording: &Capture) -> Option<&Checked> {
        self.outcome.captures.iter().find(|checked| checked.capture.path() == recording.path())
    }

    /// Sets aside the recordings that broke no rule and were compared with nothing, so that no report has them pass.
    pub fn set_aside(&mut self, is_uncompared: impl Fn(&str) -> bool) {
        let names =
            self.recordings.iter().filter(|(name, recording)| is_uncompared(name) && !self.has_failed(recording));
        for name in names.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let Some(recording) = self.recordings.remove(&name) else { continue };
            self.outcome.captures.retain(|checked| checked.capture.path() != recording.path());
            self.outcome.skipped.push(Skipped::new(&name, Skip::NoBaseline));
        }
    }

    /// The recordings that are to stay, because they failed, or show a change that fails or is quoted from them.
    pub fn kept(&self) -> Vec<PathBuf> {
        let is_kept = |(name, recording): &(&String, &Capture)| {
            let shows = |change: &Change| {
                let is_example = change.example.as_ref().is_some_and(|example| *recording.path() == *example.file);
                (self.drift.fails(change) && change.captures.contains(name))
                    || (is_example && change.accepted.is_none())
            };
            self.has_failed(recording) || (self.updated.is_none() && self.drift.changes.iter().any(shows))
        };
        let retrials = self.drift.sides[0].iter().filter(|(_, old)| !old.path().starts_with(&self.baseline));
        let kept: BTreeSet<_> =
            self.recordings.iter().filter(is_kept).chain(retrials).map(|(_, it)| it.path()).collect();
        kept.into_iter().map(PathBuf::from).collect()
    }

    /// The faults of the recordings that no change tells, by whose they are.
    pub fn faults(&self) -> Faults {
        let told = self.drift.changes.iter().filter(|change| change.breaking && change.accepted.is_none());
        let told: Vec<_> = told.map(|change| &change.name).collect();
        let mut faults = Faults::default();
        for (name, recording) in &self.recordings {
            for fault in self.checked(recording).into_iter().flat_map(faults_in) {
                let sort = match self.drift.old_faults.get(name) {
                    None => &mut faults.unexplained,
                    Some(old) if old.contains(fault) => &mut faults.old,
                    Some(_) => {
                        faults.first_broken.get_or_insert_with(|| name.clone());
                        if [Verb::Finding, Verb::Client].iter().any(|verb| told.contains(&&verb.of(fault))) {
                            continue;
                        }
                        &mut faults.new
                    }
                };
                sort.insert(fault);
            }
        }
        faults
    }

    pub fn uncompared(&self) -> usize {
        self.outcome.skipped.iter().filter(|it| it.reason == Skip::NoBaseline).count()
    }

    pub fn troubles(&self) -> Vec<String> {
        [&self.outcome.troubles[..], &self.drift.troubles].concat()
    }
}
