//! Judges a live client, which was looked at now and then while its session was recorded.

use super::views::ViewLog;
use super::{Checked, Printed, Replay, release_in};
use crate::capture::{Capture, Entry, ReadError};
use crate::check::rules::{Judge, Profile, Watch};
use crate::check::snapshot::Snapshot;
use crate::check::view::View;

/// What a live client showed once the capture had this many lines.
#[derive(Clone, Debug)]
pub struct Look {
    pub line: u64,
    pub view: View,
}

/// What conform saw of a live client, besides the wire.
#[derive(Clone, Debug)]
pub enum Shown {
    Views(Profile, Vec<Look>),
    Printed(Printed),
}

impl Replay<'_> {
    /// Checks a live client's recording, with the rules' levels applied and nothing expected yet.
    /// The snapshot is of the client's last view, or of what it printed.
    pub fn check_live(
        &self,
        capture: &Capture,
        shown: &Shown,
        snapshot: Option<Snapshot>,
    ) -> Result<Checked, ReadError> {
        let (profile, looks) = match shown {
            Shown::Views(profile, looks) => (profile.clone(), &looks[..]),
            Shown::Printed(_) => (Profile::default(), &[][..]),
        };
        let mut log = ViewLog::new(profile.clone(), snapshot);
        let mut judge = Judge::new(profile, Watch::Live, &self.config.known);
        let (mut pending, mut release, mut lines) = (looks.iter().peekable(), None, 0);
        let mut answer_place = Default::default();
        capture.read(|entry: &Entry| {
            judge.is_silent_before(entry);
            judge.observe(entry);
            log.observe(entry);
            (release, lines) = (release.take().or_else(|| release_in(entry)), entry.line);
            Printed::locate_answer(entry, &mut answer_place);
            while let Some(look) = pending.next_if(|look| look.line <= entry.line) {
                judge.inspect(&look.view);
                log.judged(&look.view, judge.client_faults());
            }
            Ok::<_, ReadError>(())
        })?;
        let mut verdict = judge.finish();
        match shown {
            Shown::Views(..) => looks.last().into_iter().for_each(|look| log.keep(&look.view)),
            Shown::Printed(printed) => log.printed(printed, printed.judge(&answer_place, &mut verdict)),
        }
        let (views, snapshot) = log.finish();
        Ok(Checked { release, lines, views, snapshot, ..self.levelled(capture, verdict) })
    }

    /// How often the looks break a rule about the client, in a recording that may not be over.
    pub fn faults_in_looks(&self, capture: &Capture, profile: &Profile, looks: &[Look]) -> usize {
        let checked = self.check_live(capture, &Shown::Views(profile.clone(), looks.into()), None);
        checked.iter().flat_map(|checked| &checked.findings).filter(|it| it.is_about_view()).map(|it| it.count).sum()
    }
}
