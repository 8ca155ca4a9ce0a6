//! A small client of the stream-json protocol. It shows finished blocks only, and has no time-out and no saving.

use conform::{Block, BlockKind, Client, Event, Lacks, Shows, State, TurnOutcome, View};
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
        Shows::Outcome,
        Shows::Cost,
        Shows::Session,
        Shows::Tasks,
        Shows::StructuredOutput,
        Shows::ToolDetails,
        Shows::Error,
        Shows::Context,
        Shows::Mode,
        Shows::Model,
        Shows::Images,
    ];
    const LACKS: &[Lacks] = &[Lacks::SilenceTimeout, Lacks::EarlyCompacting, Lacks::Reload];

    fn handle(&mut self, event: Event) {
        match event {
            Event::Sent { line, .. } => self.sent(&parse(line)),
            Event::Received { line, .. } => self.received(&parse(line)),
            Event::Start { .. } | Event::Exit | Event::Shutdown => {
                self.end_turn();
                self.view.tasks.clear();
            }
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
            let mut prompt = Block::new(BlockKind::Prompt, "");
            (prompt.text, prompt.images) = text_and_images(&message["message"]["content"]);
            self.view.blocks.push(prompt);
            self.view.state = State::Streaming;
        }
        self.view.permissions.retain(|id| message["response"]["request_id"] != **id);
    }

    fn received(&mut self, message: &Value) {
        let (id, task) = (text(&message["request_id"]), text(&message["task_id"]));
        match (text(&message["type"]), text(&message["subtype"])) {
            ("assistant", _) => self.show_message(&message["message"], &message["parent_tool_use_id"]),
            ("user", _) => parts(&message["message"]["content"]).iter().for_each(|part| self.show_result(part)),
            ("system", "init") => {
                let string = |key: &str| message[key].as_str().map(str::to_owned);
                (self.view.state, self.view.session_id) = (State::Streaming, string("session_id"));
                (self.view.permission_mode, self.view.model) = (string("permissionMode"), string("model"));
            }
            ("system", "task_started") => self.view.tasks.push(task.into()),
            ("system", "task_notification") => self.view.tasks.retain(|running| running != task),
            ("system", "task_updated")
                if matches!(text(&message["patch"]["status"]), "completed" | "failed" | "killed") =>
            {
                self.view.tasks.retain(|running| running != task)
            }
            ("system", "thinking_tokens") => self.thinking_tokens = message["estimated_tokens"].as_u64().unwrap_or(0),
            ("system", "status") if message["status"] == "compacting" => self.view.compacting = true,
            // A change of mode has a null status too, and compaction goes on.
            ("system", "status") if message["permissionMode"].is_string() => {
                self.view.permission_mode = Some(text(&message["permissionMode"]).into())
            }
            ("system", "status") if message["status"].is_null() => self.view.compacting = false,
            ("system", "compact_boundary") => self.view.compacting = false,
            ("control_request", _) if message["request"]["subtype"] == "can_use_tool" => {
                self.view.permissions.push(id.into())
            }
            ("control_cancel_request", _) => self.view.permissions.retain(|waiting| waiting != id),
            ("result", _) => self.show_outcome(message),
            _ => {}
        }
    }

    fn show_message(&mut self, message: &Value, parent: &Value) {
        parts(&message["content"]).iter().for_each(|part| self.show(part, parent));
        if parent.is_null() && message["model"] != "<synthetic>" {
            let keys = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            self.view.context_tokens = keys.iter().filter_map(|key| message["usage"][key].as_u64()).sum();
        }
    }

    fn show(&mut self, part: &Value, parent: &Value) {
        let mut block = match text(&part["type"]) {
            "text" => Block::new(BlockKind::Text, text(&part["text"])),
            "thinking" | "redacted_thinking" => Block::new(BlockKind::Thinking, text(&part["thinking"])),
            "tool_use" | "server_tool_use" | "mcp_tool_use" => Block::new(BlockKind::Tool, text(&part["name"])),
            // The API ran this tool itself.
            _ if part["tool_use_id"].is_string() => return self.show_result(part),
            other => Block::new(BlockKind::Note, other),
        };
        block.parent = parent.as_str().map(str::to_owned);
        (block.id, block.name, block.input) =
            (text(&part["id"]).into(), text(&part["name"]).into(), part["input"].clone());
        block.redacted = part["type"] == "redacted_thinking";
        block.foldout = !text(&part["thinking"]).is_empty();
        if part["type"] == "thinking" && parent.is_null() {
            block.tokens = std::mem::take(&mut self.thinking_tokens);
        }
        self.view.blocks.push(block);
    }

    fn show_result(&mut self, part: &Value) {
        if let Some(call) = self.view.blocks.iter_mut().find(|block| part["tool_use_id"] == *block.id) {
            let (result, images) = text_and_images(&part["content"]);
            (call.result, call.images) = (Some(result), images);
            call.failed = part["is_error"] == true || part["content"]["error_code"].is_string();
        }
    }

    fn show_outcome(&mut self, result: &Value) {
        self.view.outcome = Some(if text(&result["terminal_reason"]).starts_with("aborted") {
            TurnOutcome::Interrupted
        } else if result["is_error"] == true || result["subtype"] != "success" {
            TurnOutcome::Error
        } else {
            TurnOutcome::Success
        });
        let reason = [&result["errors"][0], &result["result"], &result["subtype"]]
            .into_iter()
            .map(text)
            .find(|it| !it.is_empty());
        self.view.error = reason.filter(|_| self.view.outcome == Some(TurnOutcome::Error)).map(str::to_owned);
        // It is a running total.
        self.view.cost_usd = result["total_cost_usd"].as_f64().unwrap_or(self.view.cost_usd);
        self.view.structured_output = result["structured_output"].clone();
        self.end_turn();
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

fn text_and_images(content: &Value) -> (String, u64) {
    let parts = parts(content);
    let images = parts.iter().filter(|part| part["type"] == "image" || part["type"] == "document").count();
    (Vec::from_iter(parts.iter().filter_map(|part| part["text"].as_str())).join("\n"), images as u64)
}

fn parts(content: &Value) -> Vec<Value> {
    match content {
        Value::Array(parts) => parts.clone(),
        text => vec![serde_json::json!({ "type": "text", "text": text })],
    }
}
