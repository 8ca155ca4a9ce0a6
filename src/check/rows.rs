//! A view as text: a row for each block, and one for each other part that the client shows.

use serde::Serialize;

use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, State, View};

pub struct ViewRow<'a> {
    /// `None` for a part such as the state.
    pub block: Option<&'a Block>,
    pub text: String,
}

/// Without `has_own_words`, what each client words in its own way is left out, so that two clients can be compared.
/// With it, what differs from run to run is, so that two runs can be.
pub fn rows<'a>(view: &'a View, profile: &Profile, has_own_words: bool) -> Vec<ViewRow<'a>> {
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
    let blocks = view.blocks.iter().filter(is_shown);
    let blocks = blocks.map(|block| ViewRow { block: Some(block), text: row(block, profile, has_own_words) });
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
        (Shows::Error, format!("error: {}", view.error.as_deref().unwrap_or("none"))),
        (Shows::Mode, format!("mode: {}", view.permission_mode.as_deref().unwrap_or("none"))),
    ];
    // These differ from run to run, so a snapshot can't hold them.
    let passing = [
        (Shows::Cost, format!("cost: ${:.4}", view.cost_usd)),
        (Shows::Session, format!("session: {}", view.session_id.as_deref().unwrap_or("none"))),
        (Shows::Context, format!("context: {} tokens", view.context_tokens)),
        (Shows::Model, format!("model: {}", view.model.as_deref().unwrap_or("none"))),
    ];
    let parts = parts.into_iter().chain(passing.into_iter().filter(|_| !has_own_words));
    blocks
        .chain(parts.filter(|(part, _)| profile.shows(*part)).map(|(_, text)| ViewRow { block: None, text }))
        .collect()
}

/// The rows as a snapshot has them, with the further lines of each indented.
pub fn lines(rows: &[ViewRow]) -> Vec<String> {
    rows.iter().flat_map(|row| Vec::from_iter(row.text.replace('\n', "\n    ").lines().map(str::to_owned))).collect()
}

fn row(block: &Block, profile: &Profile, has_own_words: bool) -> String {
    let text = block.text.trim();
    let mut body = match (block.kind, &block.result) {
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
    if block.kind == BlockKind::Tool && profile.shows(Shows::ToolDetails) {
        body.insert_str(0, &format!("{}{} {} ", block.name, if block.failed { " (failed)" } else { "" }, block.input));
    }
    if block.images > 0 && profile.shows(Shows::Images) {
        body += &format!(" ({})", crate::text::counted(block.images as usize, "image"));
    }
    let indent = if block.thread().is_some() { "  " } else { "" };
    format!("{indent}{}: {body}", word(&block.kind))
}

fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or("none").to_owned()
}
