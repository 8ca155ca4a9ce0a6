//! A client's own view as text: for its snapshot, and to show it beside the right one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::capture::Entry;
use crate::check::look::Observation;
use crate::check::rows::{lines, rows};
use crate::check::rules::Profile;
use crate::check::session::{Depth, Session};
use crate::check::snapshot::{Snapshot, Status};
use crate::check::transcript::Mask;
use crate::check::view::{Occurrence, View};
use crate::text;

/// The first view that broke a rule, a row for each block and each other part that the client shows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Views {
    /// What a sound client would show.
    pub expected: Vec<String>,
    /// What this one did.
    pub shown: Vec<String>,
    /// When it was taken, as in "after line 12".
    #[serde(skip)]
    pub when: String,
}

/// Follows a capture beside the client.
pub struct ViewLog {
    profile: Profile,
    session: Session,
    mask: Mask,
    snapshot: Option<Snapshot>,
    views: Option<Views>,
    /// The last line that was seen.
    line: u64,
    is_probe: bool,
    /// A live client's last look, for its snapshot.
    last: Option<Observation>,
}

impl ViewLog {
    pub fn new(profile: Profile, snapshot: Option<Snapshot>) -> Self {
        Self {
            profile,
            session: Session::new(Depth::Details),
            mask: Mask::default(),
            snapshot,
            views: None,
            line: 0,
            is_probe: false,
            last: None,
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        self.session.apply(entry);
        self.mask.learn(entry);
        self.line = entry.line;
    }

    pub fn undergo(&mut self, occurrence: Occurrence) {
        self.session.undergo(occurrence);
    }

    /// What came before was a part of the capture, which has been judged.
    pub fn begin_probe(&mut self) {
        (self.views, self.is_probe) = (None, true);
    }

    /// The view has been judged, and the client has this many faults so far.
    pub fn judged(&mut self, view: &View, faults: usize) {
        if faults > 0 && self.views.is_none() {
            let [expected, shown] = [self.session.view(), view].map(|view| lines(&rows(view, &self.profile, false)));
            let when = format!("{}after line {}", if self.is_probe { "in a probe " } else { "" }, self.line);
            self.views = Some(Views { expected, shown, when });
        }
    }

    /// The same for a live client. `answer` is what it should print, if it is a program that takes one prompt.
    pub fn looked(&mut self, observation: Observation, faults: usize, answer: &str) {
        match &observation {
            Observation::View(view) => self.judged(view, faults),
            Observation::Printed { stdout, .. } if faults > 0 => {
                let [expected, shown] = [answer, stdout].map(|text| text.lines().map(str::to_owned).collect());
                self.views = Some(Views { expected, shown, when: "at its end".into() });
            }
            Observation::Printed { .. } => {}
        }
        self.last = Some(observation);
    }

    /// Adds the view to the snapshot. The client won't show these blocks again.
    pub fn keep(&mut self, view: &View) {
        self.session.take_blocks().for_each(drop);
        if self.snapshot.as_ref().is_some_and(Snapshot::needs_text) && !view.blocks.is_empty() {
            self.write(&lines(&rows(view, &self.profile, true)).join("\n"));
        }
    }

    fn write(&mut self, text: &str) {
        for line in self.mask.apply(text).lines() {
            self.snapshot.iter_mut().for_each(|it| it.feed(&format!("{}\n", text::printable(line.trim_end()))));
        }
    }

    pub fn finish(mut self) -> (Option<Views>, Option<(PathBuf, Status)>) {
        match self.last.take() {
            Some(Observation::View(view)) => self.keep(&view),
            Some(Observation::Printed { stdout, .. }) => self.write(stdout.trim_end()),
            None => {}
        }
        (self.views, self.snapshot.map(Snapshot::finish))
    }
}
