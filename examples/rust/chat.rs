//! A small client of the stream-json protocol. It shows finished blocks only, and has no time-out and no saving.

use conform::{Block, BlockKind, Client, Event, Lacks, Shows, State, View};
use serde_json::Value;

#[derive(Default)]
pub struct Chat {
    view: View,
    thinking_tokens: u64,
}

impl Client for Chat {
    const SHOWS: &[Shows] = &[
        Shows::Prompts,
        Shows::Text,
        Shows::Thinking,
        Shows::ThinkingTokens,
        Shows::Tools,
        Shows::Subagents,
        Shows::Compacting,
        Shows::State,
        Shows::Permissions,
    ];
    const LACKS: &[Lacks] = &[Lacks::SilenceTimeout, Lacks::EarlyCompacting, Lacks::Reload];

    fn handle(&mut self, event: Event) {
        match event {
            Event::Sent { line, .. } => self.sent(&parse(line)),
            Event::Received { line, .. } => self.received(&parse(line)),
            Event::Start { .. } | Event::Exit | Event::Shutdown => self.end_turn(),
            Event::Switch => *self = Self::default(),
            Event::Forget => self.view.blocks.clear(),
            _ => {}
        }
    }

    fn view(&self) -> View {
        self.view.clone()
    }
}

impl Chat {
    fn sent(&mut self, message: &Value) {
        if message["type"] == "user" {
            let prompts = parts(message).into_iter().map(|part| Block::new(BlockKind::Prompt, text(&part["text"])));
            self.view.blocks.extend(prompts);
            self.view.state = State::Streaming;
        }
        self.view.permissions.retain(|id| message["response"]["request_id"] != **id);
    }

    fn received(&mut self, message: &Value) {
        let id = text(&message["request_id"]);
        match (text(&message["type"]), text(&message["subtype"])) {
            ("assistant", _) => parts(message).iter().for_each(|part| self.show(part, &message["parent_tool_use_id"])),
            ("user", _) => parts(message).iter().for_each(|part| self.show_result(part)),
            ("system", "thinking_tokens") => self.thinking_tokens = message["estimated_tokens"].as_u64().unwrap_or(0),
            ("system", "status") if message["status"] == "compacting" => self.view.compacting = true,
            // A change of mode has a null status too, and compaction goes on.
            ("system", "status") if message["permissionMode"].is_string() => {}
            ("system", "status") if message["status"].is_null() => self.view.compacting = false,
            ("system", "compact_boundary") => self.view.compacting = false,
            ("control_request", _) if message["request"]["subtype"] == "can_use_tool" => {
                self.view.permissions.push(id.into())
            }
            ("control_cancel_request", _) => self.view.permissions.retain(|waiting| waiting != id),
            ("result", _) => self.end_turn(),
            _ => {}
        }
    }

    fn show(&mut self, part: &Value, parent: &Value) {
        let mut block = match text(&part["type"]) {
            "text" => Block::new(BlockKind::Text, text(&part["text"])),
            "thinking" | "redacted_thinking" => Block::new(BlockKind::Thinking, text(&part["thinking"])),
            "tool_use" => Block::new(BlockKind::Tool, text(&part["name"])),
            other => Block::new(BlockKind::Note, other),
        };
        block.parent = parent.as_str().map(str::to_owned);
        block.id = text(&part["id"]).into();
        block.redacted = part["type"] == "redacted_thinking";
        block.foldout = !text(&part["thinking"]).is_empty();
        if part["type"] == "thinking" && parent.is_null() {
            block.tokens = std::mem::take(&mut self.thinking_tokens);
        }
        self.view.blocks.push(block);
    }

    fn show_result(&mut self, part: &Value) {
        if let Some(call) = self.view.blocks.iter_mut().find(|block| part["tool_use_id"] == *block.id) {
            call.result = Some(part["content"].to_string());
        }
    }

    fn end_turn(&mut self) {
        (self.view.state, self.view.compacting, self.thinking_tokens) = (State::Ready, false, 0);
        self.view.permissions.clear();
    }
}

/// The CLI can pass on half of a surrogate pair, which serde_json refuses.
fn parse(line: &str) -> Value {
    serde_json::from_str(&conform::without_lone_surrogates(line)).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn parts(message: &Value) -> Vec<Value> {
    match &message["message"]["content"] {
        Value::Array(parts) => parts.clone(),
        text => vec![serde_json::json!({ "type": "text", "text": text })],
    }
}
