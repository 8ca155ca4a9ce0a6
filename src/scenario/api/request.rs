//! The little that the scripted API reads of a request.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::capture::ApiRequest;
use crate::protocol;

#[derive(Deserialize)]
pub struct Request {
    pub model: String,
    #[serde(default)]
    pub stream: bool,
    pub max_tokens: Option<u64>,
    #[serde(default)]
    pub tools: Option<Vec<serde::de::IgnoredAny>>,
    /// It holds the JSON Schema of the answer, if there is one.
    #[serde(default)]
    pub output_config: Value,
    thinking: Option<Thinking>,
    /// These two are left as JSON text, which may hold half a surrogate pair.
    system: Option<Box<RawValue>>,
    messages: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Thinking {
    display: Option<String>,
}

impl Request {
    /// Whether the conversation's first message holds the text.
    pub fn opens_with(&self, text: &str) -> bool {
        self.first_message().contains(&protocol::in_json(text))
    }

    /// Old releases prime the cache for their subagents as they start, and ignore the answer.
    pub fn is_warm_up(&self) -> bool {
        self.messages.len() == 1 && self.first_message().contains(r#""Warmup""#)
    }

    pub fn wants_thinking_text(&self) -> bool {
        self.thinking_display() == Some("summarized")
    }

    pub fn summary(&self, reply: Option<usize>) -> ApiRequest {
        let thinking_display = self.thinking_display().map(str::to_owned);
        let (system, prompt) = (self.system(), self.prompt());
        ApiRequest { model: self.model.clone(), thinking_display, stream: self.stream, reply, system, prompt }
    }

    pub fn system(&self) -> String {
        texts(&self.system.as_deref().map(parsed).unwrap_or_default()).join("\n")
    }

    /// The text blocks of the last message from the user's side. The CLI may put messages of its own after it.
    pub fn last_texts(&self) -> Vec<String> {
        texts(&self.last_content())
    }

    fn last_content(&self) -> Value {
        let last = self.messages.iter().rev().map(|message| parsed(message)).find(|message| message["role"] == "user");
        last.map(|message| message["content"].clone()).unwrap_or_default()
    }

    /// The prompt that it ends with, or nothing after a tool's result.
    pub fn prompt(&self) -> String {
        let content = self.last_content();
        if content.as_array().into_iter().flatten().any(|block| block["type"] == "tool_result") {
            return String::new();
        }
        let texts = texts(&content);
        let typed = texts.iter().rfind(|text| !text.starts_with("<system-reminder>")).or(texts.last());
        typed.map_or("", |text| text.trim()).into()
    }

    fn first_message(&self) -> &str {
        self.messages.first().map_or("", |message| message.get())
    }

    fn thinking_display(&self) -> Option<&str> {
        self.thinking.as_ref()?.display.as_deref()
    }
}

fn parsed(json: &RawValue) -> Value {
    protocol::value(json.get()).unwrap_or_default()
}

/// Content is a string or a list of blocks.
fn texts(content: &Value) -> Vec<String> {
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).map(str::to_owned).collect()
}
