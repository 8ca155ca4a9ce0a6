//! The little that the scripted API reads of a request.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::capture::ApiRequest;

#[derive(Deserialize)]
pub struct Request {
    pub model: String,
    #[serde(default)]
    pub stream: bool,
    thinking: Option<Thinking>,
    /// Left as JSON text, which may hold half a surrogate pair.
    messages: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Thinking {
    display: Option<String>,
}

impl Request {
    /// Whether the conversation's first message holds the text.
    pub fn opens_with(&self, text: &str) -> bool {
        let quoted = serde_json::Value::from(text).to_string();
        self.first_message().contains(&quoted[1..quoted.len() - 1])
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
        ApiRequest { model: self.model.clone(), thinking_display, stream: self.stream, reply }
    }

    fn first_message(&self) -> &str {
        self.messages.first().map_or("", |message| message.get())
    }

    fn thinking_display(&self) -> Option<&str> {
        self.thinking.as_ref()?.display.as_deref()
    }
}
