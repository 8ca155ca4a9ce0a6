//! What a gate found: the replay of new recordings, and their drift from the baseline.

use std::path::PathBuf;

use semver::Version;

use crate::capture::Capture;
use crate::check::replay::Outcome;
use crate::compare::drift::{Change, Drift, Named};

#[derive(Debug)]
pub struct Gate {
    /// The release that was recorded.
    pub release: Version,
    /// By the name of their scenario.
    pub recordings: Named,
    pub outcome: Outcome,
    pub drift: Drift,
    /// The folder of the baseline.
    pub baseline: PathBuf,
    /// With `--update`: the names of the captures that were written.
    pub updated: Option<Vec<String>>,
}

impl Gate {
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

    pub fn troubles(&self) -> Vec<String> {
        [&self.outcome.troubles[..], &self.drift.troubles].concat()
    }
}
