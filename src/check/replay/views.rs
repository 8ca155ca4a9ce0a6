//! A client's own view as text: for its snapshot, and to show it beside the right one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::Printed;
use crate::capture::Entry;
use crate::check::rules::{Profile, Shows};
use crate::check::session::Session;
use crate::check::snapshot::{Snapshot, Status};
use crate::check::transcript::Mask;
use crate::check::view::{Block, BlockKind, Occurrence, State, View};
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
}

impl ViewLog {
    pub fn new(profile: Profile, snapshot: Option<Snapshot>) -> Self {
        Self {
            profile,
            session: Session::default(),
            mask: Mask::default(),
            snapshot,
            views: None,
            line: 0,
            is_probe: false,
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
            let [expected, shown] = [self.session.view(), view].map(|view| rows(view, &self.profile, false));
            let when = format!("{}after line {}", if self.is_probe { "in a probe " } else { "" }, self.line);
            self.views = Some(Views { expected, shown, when });
        }
    }

    /// Adds the view to the snapshot. The client won't show these blocks again.
    pub fn keep(&mut self, view: &View) {
        self.session.take_blocks().for_each(drop);
        if self.snapshot.as_ref().is_some_and(Snapshot::needs_text) && !view.blocks.is_empty() {
            self.write(&rows(view, &self.profile, true).join("\n"));
        }
    }

    pub fn printed(&mut self, printed: &Printed, is_sound: bool) {
        let rows = |text: &str| text.lines().map(str::to_owned).collect();
        let expected = rows(printed.answer.as_deref().unwrap_or_default());
        self.views = (!is_sound).then(|| Views { expected, shown: rows(&printed.stdout), when: "at its end".into() });
        self.write(printed.stdout.trim_end());
    }

    fn write(&mut self, text: &str) {
        for line in self.mask.apply(text).lines() {
            self.snapshot.iter_mut().for_each(|it| it.feed(&format!("{}\n", text::printable(line.trim_end()))));
        }
    }

    pub fn finish(self) -> (Option<Views>, Option<(PathBuf, Status)>) {
        (self.views, self.snapshot.map(Snapshot::finish))
    }
}

/// Without `has_own_words`, what each client words in its own way is left out, so that two views can be compared.
fn rows(view: &View, profile: &Profile, has_own_words: bool) -> Vec<String> {
    let is_shown = |block: &&Block| {
        let part = match block.kind {
            BlockKind::Prompt => Shows::Prompts,
            BlockKind::Text => Shows::Text,
            BlockKind::Thinking => Shows::Thinking,
            BlockKind::Tool => Shows::Tools,
            BlockKind::Note => return has_own_words,
        };
        has_own_words || (profile.shows(part) && (block.parent.is_none() || profile.shows(Shows::Subagents)))
    };
    let blocks = view.blocks.iter().filter(is_shown).map(|block| row(block, profile, has_own_words));
    let state = match view.state {
        State::ToolRunning if !has_own_words => State::Streaming,
        state => state,
    };
    let parts = [
        (Shows::State, format!("state: {}", word(&state))),
        (Shows::Compacting, format!("compacting: {}", view.compacting)),
        (Shows::Permissions, format!("permissions: {}", view.permissions.len())),
        (Shows::Outcome, format!("outcome: {}", word(&view.outcome))),
        (Shows::Tasks, format!("tasks: {}", view.tasks.len())),
        (Shows::StructuredOutput, format!("structured output: {}", view.structured_output)),
    ];
    // These differ from run to run, so a snapshot can't hold them.
    let passing = [
        (Shows::Cost, format!("cost: ${:.4}", view.cost_usd)),
        (Shows::Session, format!("session: {}", view.session_id.as_deref().unwrap_or("none"))),
    ];
    let parts = parts.into_iter().chain(passing.into_iter().filter(|_| !has_own_words));
    let rows = blocks.chain(parts.filter(|(part, _)| profile.shows(*part)).map(|(_, row)| row));
    rows.flat_map(|row| row.replace('\n', "\n    ").lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}

fn row(block: &Block, profile: &Profile, has_own_words: bool) -> String {
    let text = block.text.trim();
    let body = match (block.kind, &block.result) {
        (BlockKind::Tool, result) if has_own_words => {
            format!("{text} → {}", result.as_deref().unwrap_or("(no result)"))
        }
        (BlockKind::Tool, Some(_)) => format!("{}, with its result", block.id),
        (BlockKind::Tool, None) => block.id.clone(),
        (BlockKind::Thinking, _) if block.redacted => "(redacted)".into(),
        (BlockKind::Thinking, _) if profile.shows(Shows::ThinkingTokens) && block.tokens > 0 => {
            format!("({} tokens) {text}", block.tokens)
        }
        _ => text.into(),
    };
    let indent = if block.parent.as_ref().is_some_and(|parent| !parent.is_empty()) { "  " } else { "" };
    format!("{indent}{}: {body}", word(&block.kind))
}

fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or("none").to_owned()
}
