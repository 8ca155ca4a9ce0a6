//! A client's own view as text: for its snapshot, and to show it beside the right one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::capture::Entry;
use crate::check::look::Look;
use crate::check::rows::{Fullness, ViewRow, lines, rows, rows_to_compare};
use crate::check::rules::{self, Profile, Shows};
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
    #[serde(skip)]
    pub rule: &'static str,
    /// The rows of parts that the rule does not judge, where a difference need be no fault.
    #[serde(skip)]
    pub unjudged: BTreeSet<String>,
}

impl Views {
    /// With no more of the client's own words than it takes to show a difference in what the rule judges.
    fn new(rule: &'static str, views: [&View; 2], profile: &Profile, when: String) -> Self {
        let judges = rules::named(rule).map_or(&[][..], |about| about.judges);
        let is_judged = |row: &&ViewRow| judges.iter().any(|part| row.is_of(*part));
        let sides = |fullness| views.map(|view| rows_to_compare(view, profile, fullness));
        let differ = |[a, b]: &[Vec<ViewRow>; 2]| {
            a.iter().filter(is_judged).map(|row| &row.text).ne(b.iter().filter(is_judged).map(|row| &row.text))
        };
        // Debris can stand anywhere, so a label in a text must not be taken for it.
        let tried =
            [Fullness::Bare, Fullness::Results, Fullness::Notes].into_iter().skip((rule == "debris-shown").into());
        let sides = tried.map(sides).find(differ).unwrap_or_else(|| sides(Fullness::Bare));
        let unjudged = sides.iter().flatten().filter(|row| !is_judged(row));
        let unjudged = unjudged.flat_map(|row| lines(std::slice::from_ref(row))).collect();
        Self { expected: lines(&sides[0]), shown: lines(&sides[1]), when, rule, unjudged }
    }
}

/// Follows a capture beside the client.
pub struct ViewLog {
    profile: Profile,
    session: Session,
    mask: Mask,
    figures: Figures,
    snapshot: Option<Snapshot>,
    views: Vec<Views>,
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
            views: Vec::new(),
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
        (self.views, self.is_probe) = (Vec::new(), true);
    }

    /// The view has been judged, and the client has broken these rules so far.
    pub fn judged(&mut self, view: &View, broken: &[&'static str]) {
        // A finding about a screen has the screen with it.
        for rule in broken.iter().filter(|_| view.screen.is_none()) {
            if self.views.iter().all(|known| known.rule != *rule) {
                let when = format!("{}after line {}", if self.is_probe { "in a probe " } else { "" }, self.line);
                self.views.push(Views::new(rule, [self.session.view(), view], &self.profile, when));
            }
        }
    }

    /// The same for a live client.
    pub fn looked(&mut self, look: Look, broken: &[&'static str]) {
        self.judged(&look.view, broken);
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
            self.write(&lines(&rows(view, &self.profile)).join("\n"));
        }
    }

    fn write(&mut self, text: &str) {
        for line in self.mask.apply(text).lines() {
            self.snapshot.iter_mut().for_each(|it| it.feed(&format!("{}\n", text::printable(line.trim_end()))));
        }
    }

    pub fn finish(mut self) -> (Vec<Views>, Option<(PathBuf, Status)>) {
        match self.last.take() {
            Some(Look { view, stderr: Some(_), .. }) => self.write(view.screen.unwrap_or_default().trim_end()),
            Some(look) => self.keep(&look.view),
            None => {}
        }
        (self.views, self.snapshot.map(Snapshot::finish))
    }
}
