//! Judges a live client: its recording, whose remarks hold the looks, and each look while the session goes on.

use super::views::ViewLog;
use super::{Checked, Pass, Replay, release_in};
use crate::capture::{Capture, LiveReader, ReadError, Record};
use crate::check::config::Config;
use crate::check::look::Look;
use crate::check::rules::{Finding, Profile};
use crate::check::snapshot::Snapshot;

impl Replay<'_> {
    /// Checks a live client's recording, with the rules' levels applied and nothing expected yet.
    /// The snapshot is of the last look.
    pub fn check_recording(
        &self,
        capture: &Capture,
        profile: &Profile,
        snapshot: Option<Snapshot>,
    ) -> Result<Checked, ReadError> {
        let (mut pass, mut release, mut lines) = (Pass::live(profile.clone(), &self.config.known), None, 0);
        pass.log = Some(ViewLog::new(profile.clone(), snapshot));
        capture.read(|entry| {
            (release, lines) = (
                release.take().or_else(|| release_in(entry)),
                lines + u64::from(!matches!(entry.record, Record::Aside)),
            );
            // Only a client that is asked can fail.
            let _ = pass.entry(entry);
            Ok::<_, ReadError>(())
        })?;
        let (views, snapshot) = pass.log.map(ViewLog::finish).unwrap_or_default();
        Ok(Checked { release, lines, views, snapshot, ..self.levelled(capture, pass.judge.finish()) })
    }

    /// For a client that never started a session, or failed in the middle of one.
    pub fn unjudged(&self, capture: &Capture) -> Checked {
        self.levelled(capture, Pass::live(Profile::default(), &[]).judge.finish())
    }
}

/// Follows a recording while it is made, so that a look can be tried before it counts.
pub struct LiveJudge {
    pass: Pass<'static>,
    reader: LiveReader,
    config: Config,
}

impl LiveJudge {
    pub fn new(profile: Profile, config: &Config) -> Self {
        Self {
            pass: Pass::live(profile, &config.known),
            reader: LiveReader::default(),
            config: config.expecting_nothing(),
        }
    }

    /// Takes one whole record of conform's format. A look that counts comes as its remark.
    pub fn feed(&mut self, record: &[u8]) {
        self.reader.read(record, |entry| drop(self.pass.entry(entry)));
    }

    /// The findings about the view that this look would add.
    pub fn trial(&self, look: &Look) -> Vec<Finding> {
        self.pass.judge.trial(look).into_iter().filter_map(|finding| self.config.levelled(finding)).collect()
    }
}
