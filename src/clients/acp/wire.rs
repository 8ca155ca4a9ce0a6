//! What conform must know of the CLI's lines to read an ACP agent's updates fairly.
//!
//! An agent may tell of compaction and the like in a call or a text of its own. And it may send a plan in place of the
//! calls that make one.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

const PLAN_TOOLS: [&str; 5] = ["TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"];
const ROUTINE: [&str; 4] = ["init", "thinking_tokens", "session_state_changed", "post_turn_summary"];

pub struct Call {
    pub id: String,
    pub name: String,
    pub input: Value,
    pub is_subagents: bool,
    /// Whether it failed, once it has a result.
    pub failed: Option<bool>,
    /// The `tool_use_result`.
    pub outcome: Value,
}

impl Call {
    /// For a call that makes a plan: the entries that it adds, each in its plain words and in those for work under way.
    pub fn entries(&self) -> Option<impl Iterator<Item = [&str; 2]>> {
        let todos = self.input["todos"].as_array().into_iter().flatten().chain([&self.input]);
        let entries = todos.filter_map(|todo| {
            let plain = todo["content"].as_str().or(todo["subject"].as_str())?;
            Some([plain, todo["activeForm"].as_str().unwrap_or(plain)])
        });
        PLAN_TOOLS.contains(&&*self.name).then_some(entries)
    }
}

/// A part of the main conversation.
pub enum Part {
    Prompt(String),
    Text(String),
    Call(String),
}

#[derive(Default)]
pub struct Overheard {
    /// Every call on the wire, in order.
    pub calls: Vec<Call>,
    /// How many of them came before the conversation was last cleared.
    pub calls_before_reset: usize,
    call_at: FxHashMap<String, usize>,
    /// The ids that a stream event or a permission request has named, which may be before the call's own line.
    named_calls: FxHashSet<String>,
    /// The model's words in this turn, as they streamed and as they ended.
    said: [String; 2],
    /// The same for the whole session, as they ended.
    pub all_said: String,
    /// The CLI has told of something in this turn that a person may need to hear.
    has_news: bool,
    pub is_in_turn: bool,
    /// The sizes that the CLI has given for `get_context_usage`. One may be the limit at which it compacts.
    pub context_sizes: BTreeSet<u64>,
    /// What the model last read of the main conversation, or what a compaction has left of that.
    pub context_tokens: u64,
    /// The CLI's words in this turn, if it could not sign in.
    pub sign_in_failure: Option<String>,
    /// What the CLI's history surely holds, and how much of that is from turns that are over.
    pub history: Vec<Part>,
    settled: usize,
    /// This turn's slash command. It is a part of the conversation once the model answers it.
    command: Option<String>,
    /// The ids of the subagents' tasks.
    subagents: Vec<Value>,
    /// The task that ended last was a subagent, so a turn that the CLI starts by itself is about that.
    pub follows_subagent: bool,
}

impl Overheard {
    pub fn overhear(&mut self, message: &Value) {
        let (kind, subtype) = (message["type"].as_str(), message["subtype"].as_str().unwrap_or_default());
        self.is_in_turn = subtype == "init" || (self.is_in_turn && kind != Some("result"));
        self.has_news |= match kind {
            Some("system") => !ROUTINE.contains(&subtype) && message["status"] != "requesting",
            Some("result") => !is_clean(message),
            _ => kind == Some("rate_limit_event"),
        };
        if kind == Some("conversation_reset") {
            self.calls_before_reset = self.calls.len();
        }
        let answer = &message["response"]["response"];
        self.context_sizes.extend(["maxTokens", "rawMaxTokens"].iter().filter_map(|key| answer[key].as_u64()));
        let named = [&message["event"]["content_block"]["id"], &message["request"]["tool_use_id"]];
        self.named_calls.extend(named.into_iter().filter_map(Value::as_str).map(str::to_owned));
        let delta = &message["event"]["delta"];
        self.said[0].extend(delta["text"].as_str().or(delta["thinking"].as_str()));
        for block in message["message"]["content"].as_array().into_iter().flatten() {
            self.on_block(block, message);
        }
        match (kind, subtype) {
            (_, "task_started") if message["task_type"] == "local_agent" => {
                self.subagents.push(message["task_id"].clone());
            }
            (_, "task_notification") => self.follows_subagent = self.subagents.contains(&message["task_id"]),
            (Some("conversation_reset"), _) | (_, "compact_boundary") => {
                (self.history, self.settled) = Default::default();
                self.context_tokens = message["compact_metadata"]["post_tokens"].as_u64().unwrap_or(0);
            }
            // A hook has blocked the prompt.
            (Some("system"), _) if message["prompt_submit_outcome"]["prompt_kept"] == false => {
                self.history.truncate(self.settled);
            }
            (Some("assistant"), _)
                if message["parent_tool_use_id"].is_null() && message["message"]["model"] != "<synthetic>" =>
            {
                self.context_tokens = message["message"]["usage"]["input_tokens"].as_u64().unwrap_or(0);
            }
            // The CLI takes back what an attempt that failed has said.
            (Some("system"), _) if subtype == "api_retry" || subtype.contains("fallback") => {
                self.history.truncate(self.settled);
            }
            (Some("result"), _) => {
                self.said[1]
                    .extend(message["result"].as_str().filter(|it| !self.said[1].contains(it) && is_clean(message)));
                self.history.truncate(if is_clean(message) { usize::MAX } else { self.settled });
                (self.settled, self.command) = (self.history.len(), None);
            }
            _ => {}
        }
    }

    fn on_block(&mut self, block: &Value, message: &Value) {
        let is_subagents = !message["parent_tool_use_id"].is_null();
        if let Some(words) = block["text"].as_str().or(block["thinking"].as_str()) {
            self.said[1].extend((message["type"] == "assistant").then_some(words));
            let advises_login = message["message"]["model"] == "<synthetic>" && words.contains("/login");
            if advises_login || message["error"] == "authentication_failed" {
                self.sign_in_failure = Some(words.into());
            }
            if message["type"] == "assistant" && message["message"]["model"] != "<synthetic>" {
                self.all_said.push_str(words);
                self.history.extend(self.command.take().map(Part::Prompt));
                self.history.extend((block["type"] == "text" && !is_subagents).then(|| Part::Text(words.into())));
            }
        } else if let (Some(id), Some(name)) = (block["id"].as_str(), block["name"].as_str()) {
            let (id, name, input) = (id.to_owned(), name.into(), block["input"].clone());
            self.history.extend((!is_subagents).then(|| Part::Call(id.clone())));
            self.call_at.insert(id.clone(), self.calls.len());
            self.calls.push(Call { id, name, input, is_subagents, failed: None, outcome: Value::Null });
        } else if let Some(at) = block["tool_use_id"].as_str().and_then(|id| self.call_at.get(id)) {
            let call = &mut self.calls[*at];
            (call.failed, call.outcome) = (Some(block["is_error"] == true), message["tool_use_result"].clone());
        }
    }

    pub fn begin_turn(&mut self, prompt: &str) {
        (self.said, self.has_news, self.sign_in_failure) = Default::default();
        self.command = prompt.split_whitespace().next().filter(|name| name.starts_with('/')).map(str::to_owned);
        self.history.extend(self.command.is_none().then(|| Part::Prompt(prompt.into())));
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.call_at.get(id).copied()
    }

    pub fn call(&self, id: &str) -> Option<&Call> {
        self.position(id).map(|at| &self.calls[at])
    }

    /// Whether these are the model's words of this turn.
    pub fn has_said(&self, text: &str) -> bool {
        self.said.iter().any(|said| said.contains(text.trim()) || (!said.is_empty() && text.contains(said)))
    }

    /// Whether the agent says this by itself, about something that the CLI has told it.
    pub fn is_notice(&self, text: &str) -> bool {
        self.has_news && !self.has_said(text)
    }

    /// The same for a call. The model's calls have ids that the API gave them.
    pub fn is_own_call(&self, id: &str) -> bool {
        self.has_news && !id.contains("toolu_") && self.call(id).is_none() && !self.named_calls.contains(id)
    }
}

fn is_clean(result: &Value) -> bool {
    result["is_error"] != true && result["stop_reason"].as_str().is_none_or(|it| it == "end_turn")
}
