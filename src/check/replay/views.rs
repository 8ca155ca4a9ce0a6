//! A client's own view as text: for its snapshot, and to show it beside the right one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::capture::Entry;
use crate::check::look::Look;
use crate::check::rows::{lines, rows};
use crate::check::rules::{Profile, Shows};
use crate::check::session::{Depth, Session};
use crate::check::snapshot::{Snapshot, Status};
use crate::check::transcript::{Figures, Mask};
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
    figures: Figures,
    snapshot: Option<Snapshot>,
    views: Option<Views>,
    /// The last line that was seen.
    line: u64,
    is_probe: bool,
    /// A live client's last look, for its snapshot.
    last: Option<Look>,
}

impl ViewLog {
    pub fn new(profile: Profile, snapshot: Option<Snapshot>) -> Self {
        Self {
            profile,
            session: Session::new(Depth::Details),
            mask: Mask::default(),
            figures: Figures::default(),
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
        if self.profile.shows(Shows::Screen) {
            self.figures.learn(entry);
        }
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
        // A finding about a screen has the screen with it.
        if faults > 0 && self.views.is_none() && view.screen.is_none() {
            let [expected, shown] = [self.session.view(), view].map(|view| lines(&rows(view, &self.profile, false)));
            let when = format!("{}after line {}", if self.is_probe { "in a probe " } else { "" }, self.line);
            self.views = Some(Views { expected, shown, when });
        }
    }

    /// The same for a live client.
    pub fn looked(&mut self, look: Look, faults: usize) {
        self.judged(&look.view, faults);
        self.last = Some(look);
    }

    /// Adds the view to the snapshot. The client won't show these blocks again.
    pub fn keep(&mut self, view: &View) {
        self.session.take_blocks().for_each(drop);
        if !self.snapshot.as_ref().is_some_and(Snapshot::needs_text) {
            return;
        }
        if let Some(screen) = &view.screen {
            self.write(&self.figures.steady(&self.mask.apply(screen)));
        }
        if view.screen.is_some() || !view.blocks.is_empty() {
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
            Some(Look { view, stderr: Some(_), .. }) => self.write(view.screen.unwrap_or_default().trim_end()),
            Some(look) => self.keep(&look.view),
            None => {}
        }
        (self.views, self.snapshot.map(Snapshot::finish))
    }
}
