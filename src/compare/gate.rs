//! What a gate found: the replay of new recordings, and their drift from the baseline.

use std::path::PathBuf;

use semver::Version;

use crate::check::replay::Outcome;
use crate::compare::drift::Drift;

#[derive(Debug)]
pub struct Gate {
    /// The release that was recorded.
    pub release: Version,
    pub outcome: Outcome,
    pub drift: Drift,
    /// The folder of the baseline.
    pub baseline: PathBuf,
    /// With `--update`: the names of the captures that were written.
    pub updated: Option<Vec<String>>,
    /// The recordings that stay, because they failed or show a change.
    pub kept: Vec<PathBuf>,
}

impl Gate {
    pub fn exit_status(&self) -> u8 {
        self.outcome.exit_status().max(self.drift.exit_status())
    }

    pub fn troubles(&self) -> Vec<String> {
        [&self.outcome.troubles[..], &self.drift.troubles].concat()
    }
}
