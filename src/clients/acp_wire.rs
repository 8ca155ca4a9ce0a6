//! What conform must know of the CLI's lines to read an ACP agent's updates fairly.
//!
//! ACP has no update for a note, so an agent tells of compaction and the like in a call or a text of its own. And it has
//! one for a plan, which an agent may send in place of the calls that make one.

use serde_json::Value;

use crate::check::view::{Block, BlockKind};

const PLAN_TOOLS: [&str; 5] = ["TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"];
const ROUTINE: [&str; 4] = ["init", "thinking_tokens", "session_state_changed", "post_turn_summary"];

struct Call {
    id: String,
    /// For a call that makes a plan: the entries that it adds.
    entries: Option<Vec<String>>,
    has_result: bool,
}

#[derive(Default)]
pub struct Overheard {
    /// Every call on the wire, in order.
    calls: Vec<Call>,
    /// Every entry that the agent has sent.
    shown: Vec<String>,
    /// The model's words in this turn, as they streamed and as they ended.
    said: [String; 2],
    /// The CLI has told of something in this turn that a person may need to hear.
    has_news: bool,
    pub is_in_turn: bool,
}

impl Overheard {
    pub fn overhear(&mut self, message: &Value) {
        let (kind, subtype) = (message["type"].as_str(), message["subtype"].as_str().unwrap_or_default());
        self.is_in_turn = subtype == "init" || (self.is_in_turn && kind != Some("result"));
        self.has_news |= match kind {
            Some("system") => !ROUTINE.contains(&subtype) && message["status"] != "requesting",
            Some("result") => {
                message["is_error"] == true || message["stop_reason"].as_str().is_some_and(|it| it != "end_turn")
            }
            _ => kind == Some("rate_limit_event"),
        };
        let delta = &message["event"]["delta"];
        self.said[0].extend(delta["text"].as_str().or(delta["thinking"].as_str()));
        for block in message["message"]["content"].as_array().into_iter().flatten() {
            self.said[1]
                .extend(block["text"].as_str().or(block["thinking"].as_str()).filter(|_| kind == Some("assistant")));
            if let (Some(id), Some(name)) = (block["id"].as_str(), block["name"].as_str()) {
                let todos = block["input"]["todos"].as_array().into_iter().flatten().map(|todo| &todo["content"]);
                let entries = todos.chain([&block["input"]["subject"]]).filter_map(Value::as_str).map(str::to_owned);
                let entries = PLAN_TOOLS.contains(&name).then(|| entries.collect());
                self.calls.push(Call { id: id.into(), entries, has_result: false });
            } else if let Some(call) = self.calls.iter_mut().rfind(|call| block["tool_use_id"] == *call.id) {
                call.has_result = true;
            }
        }
    }

    pub fn begin_turn(&mut self) {
        (self.said, self.has_news) = Default::default();
    }

    /// Whether the agent says this by itself, about something that the CLI has told it.
    pub fn is_notice(&self, text: &str) -> bool {
        self.has_news
            && self.said.iter().all(|said| !said.contains(text.trim()) && (said.is_empty() || !text.contains(said)))
    }

    /// The same for a call. The model's calls have ids that the API gave them.
    pub fn is_own_call(&self, id: &str) -> bool {
        self.has_news && !id.contains("toolu_") && self.calls.iter().all(|call| call.id != id)
    }

    pub fn on_plan(&mut self, update: &Value) {
        let entries = update["entries"].as_array().into_iter().flatten();
        self.shown.extend(entries.filter_map(|entry| Some(entry["content"].as_str()?.into())));
    }

    /// Adds a block for each call that is shown as a plan, before the calls that came after it.
    pub fn complete(&self, blocks: &mut Vec<Block>) {
        for (at, call) in self.calls.iter().enumerate().rev() {
            let Some(entries) = &call.entries else { continue };
            // An agent may send the plan only once the call has run.
            let is_shown = !call.has_result || entries.iter().all(|entry| self.shown.contains(entry));
            if is_shown && blocks.iter().all(|block| block.id != call.id) {
                let is_later = |block: &Block| self.calls[at..].iter().any(|later| later.id == block.id);
                let (id, result) = (call.id.clone(), call.has_result.then(|| "shown as a plan".into()));
                let place = blocks.iter().position(is_later).unwrap_or(blocks.len());
                blocks.insert(place, Block { id, result, ..Block::new(BlockKind::Tool, "plan") });
            }
        }
    }
}
