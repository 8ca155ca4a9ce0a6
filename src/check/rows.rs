//! A view as text: a row for each block, and one for each other part that the client shows.

use std::collections::BinaryHeap;

use serde::Serialize;

use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, State, View};

pub struct ViewRow<'a> {
    /// `None` for a part such as the state.
    pub block: Option<&'a Block>,
    pub text: String,
    /// It is `None` for a note.
    part: Option<Shows>,
}

impl ViewRow<'_> {
    pub fn is_of(&self, part: Shows) -> bool {
        match part {
            Shows::Subagents | Shows::Images => self.block.is_some(),
            Shows::Streaming => self.part == Some(Shows::Text),
            Shows::ToolDetails => self.part == Some(Shows::Tools),
            _ => self.part.unwrap_or(Shows::Text) == part,
        }
    }
}

/// How much the rows hold of what each client words in its own way.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Fullness {
    Bare,
    /// Also the text and the result of each tool call.
    Results,
    Notes,
}

/// For comparing two runs of a client: all its own words, and nothing that differs from run to run.
pub fn rows<'a>(view: &'a View, profile: &Profile) -> Vec<ViewRow<'a>> {
    all_rows(view, profile, None)
}

/// For comparing two clients in one run.
pub fn rows_to_compare<'a>(view: &'a View, profile: &Profile, fullness: Fullness) -> Vec<ViewRow<'a>> {
    all_rows(view, profile, Some(fullness))
}

fn part_of(block: &Block) -> Option<Shows> {
    match block.kind {
        BlockKind::Prompt => Some(Shows::Prompts),
        BlockKind::Text => Some(Shows::Text),
        BlockKind::Thinking => Some(Shows::Thinking),
        BlockKind::Tool => Some(Shows::Tools),
        BlockKind::Note => None,
    }
}

fn all_rows<'a>(view: &'a View, profile: &Profile, fullness: Option<Fullness>) -> Vec<ViewRow<'a>> {
    let has_own_words = fullness.is_none();
    let is_shown = |block: &&Block| {
        let Some(part) = part_of(block) else { return fullness.is_none_or(|it| it == Fullness::Notes) };
        has_own_words || (profile.shows(part) && (block.parent.is_none() || profile.shows(Shows::Subagents)))
    };
    let blocks = view.blocks.iter().filter(is_shown);
    let blocks =
        blocks.map(|block| ViewRow { block: Some(block), text: row(block, profile, fullness), part: part_of(block) });
    let state = match view.state {
        State::ToolRunning if !has_own_words => State::Streaming,
        state => state,
    };
    let listed = |ids: &[String]| match has_own_words || ids.is_empty() {
        true => ids.len().to_string(),
        false => format!("{} ({})", ids.len(), BinaryHeap::from(ids.to_vec()).into_sorted_vec().join(", ")),
    };
    let parts = [
        (Shows::State, format!("state: {}", word(&state))),
        (Shows::Compacting, format!("compacting: {}", view.compacting)),
        (Shows::Permissions, format!("permissions: {}", listed(&view.permissions))),
        (Shows::Outcome, format!("outcome: {}", word(&view.outcome))),
        (Shows::Tasks, format!("tasks: {}", listed(&view.tasks))),
        (Shows::StructuredOutput, format!("structured output: {}", view.structured_output)),
        (Shows::Error, format!("error: {}", view.error.as_deref().unwrap_or("none"))),
        (Shows::Mode, format!("mode: {}", view.permission_mode.as_deref().unwrap_or("none"))),
    ];
    // These differ from run to run, so a snapshot can't hold them.
    let passing = [
        (Shows::Cost, format!("cost: ${:.6}", view.cost_usd)),
        (Shows::Session, format!("session: {}", view.session_id.as_deref().unwrap_or("none"))),
        (Shows::Context, format!("context: {} tokens", view.context_tokens)),
        (Shows::Model, format!("model: {}", view.model.as_deref().unwrap_or("none"))),
    ];
    let parts = parts.into_iter().chain(passing.into_iter().filter(|_| !has_own_words));
    blocks
        .chain(parts.filter(|(part, _)| profile.shows(*part)).map(|(part, text)| ViewRow {
            block: None,
            text,
            part: Some(part),
        }))
        .collect()
}

/// The rows as a snapshot has them, with the further lines of each indented.
pub fn lines(rows: &[ViewRow]) -> Vec<String> {
    rows.iter().flat_map(|row| Vec::from_iter(row.text.replace('\n', "\n    ").lines().map(str::to_owned))).collect()
}

fn row(block: &Block, profile: &Profile, fullness: Option<Fullness>) -> String {
    let text = block.text.trim();
    let mut body = match (block.kind, &block.result) {
        (BlockKind::Tool, result) if fullness.is_none_or(|it| it >= Fullness::Results) => {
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
    if block.kind == BlockKind::Tool && profile.shows(Shows::ToolDetails) {
        body.insert_str(0, &format!("{}{} {} ", block.name, if block.failed { " (failed)" } else { "" }, block.input));
    }
    if block.images > 0 && profile.shows(Shows::Images) {
        body += &format!(" ({})", crate::text::counted(block.images as usize, "image"));
    }
    if fullness.is_some() && block.kind == BlockKind::Thinking && block.foldout && text.is_empty() {
        body += "(a foldout with nothing in it)";
    }
    match (word(&block.kind), block.thread()) {
        (kind, None) => format!("{kind}: {body}"),
        (kind, Some(_)) if fullness.is_none() => format!("  {kind}: {body}"),
        (kind, Some(call)) => format!("  {kind} under the call {call}: {body}"),
    }
}

fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or("none").to_owned()
}
