//! What a scenario tells the scripted API to reply.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::format::Json;

/// The reply to one request. It has either `content` or `error`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// Keeps the reply for a conversation whose first message holds this text, such as a subagent's prompt.
    /// That conversation gets none of the other replies.
    pub when: Option<String>,
    /// Keeps the reply for a request of this kind, which otherwise gets a stock answer.
    pub side: Option<SideRequest>,
    /// The parts of the message, in the order that they are streamed. `[]` is a message with no blocks.
    pub content: Option<Vec<Part>>,
    /// An HTTP error in place of a message.
    pub error: Option<ApiError>,
    /// The message's `stop_reason`, if not `tool_use` after a tool call and `end_turn` otherwise.
    pub stop_reason: Option<String>,
    /// The message's `stop_details`, which explain a refusal.
    pub stop_details: Option<Json>,
    /// The input tokens that the message reports.
    #[serde(default = "some_tokens")]
    pub input_tokens: u64,
    /// Keys to lay over the message's `usage`, such as `cache_read_input_tokens`.
    #[serde(default)]
    pub usage: Json,
    /// More headers for the response, such as `retry-after`.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Whether the reply also answers every later request of its conversation.
    #[serde(default)]
    pub repeat: bool,
}

fn some_tokens() -> u64 {
    100
}

impl Reply {
    /// A message of one text block.
    pub fn text(text: &str) -> Self {
        Self {
            when: None,
            side: None,
            content: Some(vec![Part::Text(text.to_owned())]),
            error: None,
            stop_reason: None,
            stop_details: None,
            input_tokens: some_tokens(),
            usage: Json::new(),
            headers: BTreeMap::new(),
            repeat: false,
        }
    }

    pub fn parts(&self) -> &[Part] {
        self.content.as_deref().unwrap_or_default()
    }

    /// What is wrong with the way that it is written.
    pub(super) fn mistake(&self) -> Option<String> {
        let is_token = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let bad_header = self.headers.iter().find(|(name, value)| !is_token(name) || value.contains(char::is_control));
        let mut open_text = false;
        let stray_citation = self.parts().iter().any(|part| {
            match part {
                Part::Text(_) | Part::LongText(_) => open_text = true,
                Part::Thinking(_) | Part::RedactedThinking | Part::Tool(_) | Part::Block(_) => open_text = false,
                Part::Citation(_) | Part::Hold(_) | Part::Cut | Part::Error(_) | Part::Event(_) => {}
            }
            matches!(part, Part::Citation(_)) && !open_text
        });
        let untyped = self.parts().iter().any(|part| matches!(part, Part::Block(it) if !it.contains_key("type")));
        Some(if self.content.is_some() == self.error.is_some() && !(self.error.is_some() && self.parts().is_empty()) {
            "a reply has either `content` or `error`".into()
        } else if self.when.is_some() && self.side.is_some() {
            "a reply has `when` or `side`, not both".into()
        } else if stray_citation {
            "a `citation` comes after the `text` that it supports".into()
        } else if untyped {
            "a `block` needs a `type`, as in `block: {type: server_tool_use, …}`".into()
        } else {
            format!(
                "`{}` can't be a header: its name is letters, digits and `-`, and its value one line",
                bad_header?.0
            )
        })
    }
}

/// A request that the CLI makes for itself, beside the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SideRequest {
    /// A title for the session. The answer is JSON, such as `{"title":"Tides"}`.
    Title,
    /// A name for the session, after `/rename`. The answer is JSON, such as `{"name":"tides"}`.
    Name,
    /// What the user might type next.
    PromptSuggestion,
    /// A label for the last tool calls.
    ToolSummary,
    /// A few words on what a subagent is doing.
    AgentSummary,
    /// Whether auto mode should block a tool call.
    SafetyCheck,
    /// Which memories to recall or to save.
    Memory,
    /// What a shell command does, which old releases ask.
    CommandAnalysis,
    /// Whether a model exists and has quota: a request for one token.
    ModelCheck,
}

/// A content block, or something that happens to the stream. Text and thinking stay open until the next block.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Part {
    /// A text block, streamed four words at a time.
    Text(String),
    /// A long text block, made of copies of one text and streamed a copy at a time.
    LongText(LongText),
    /// A thinking block. Its text is sent only if the request asked for a summary; otherwise token estimates are.
    Thinking(String),
    /// A `redacted_thinking` block.
    RedactedThinking,
    /// A tool call. The CLI really runs it.
    Tool(ToolCall),
    /// Any other content block, such as `server_tool_use` or its result. Its `input`, if it has one, is streamed.
    Block(Json),
    /// A citation for the text block before it.
    Citation(Json),
    /// Stops here until a step releases this name.
    Hold(String),
    /// Drops the connection.
    Cut,
    /// Ends the stream with an `error` event.
    Error(ApiError),
    /// The JSON of one server-sent event, sent as it is written.
    Event(RawEvent),
}

/// A text that is too long to write out.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LongText {
    /// What is repeated. Each `{n}` in it becomes the copy's number, from 1.
    pub text: String,
    /// How many copies there are.
    pub times: u16,
}

impl LongText {
    pub fn copies(&self) -> impl Iterator<Item = String> {
        (1..=self.times).map(|number| self.text.replace("{n}", &number.to_string()))
    }
}

/// A call of one of the CLI's tools.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    /// The tool, such as `Bash`.
    pub name: String,
    /// Its input.
    #[serde(default)]
    pub input: Json,
}

/// A failure of the API.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiError {
    /// The HTTP status, which also decides the error's type.
    pub status: ErrorStatus,
    /// What the error says.
    pub message: String,
}

/// An HTTP status from 400 to 599.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "u16")]
pub struct ErrorStatus(u16);

impl TryFrom<u16> for ErrorStatus {
    type Error = String;

    fn try_from(status: u16) -> Result<Self, String> {
        match status {
            400..=599 => Ok(Self(status)),
            _ => Err(format!("{status} is not an error; use an HTTP status from 400 to 599")),
        }
    }
}

impl ApiError {
    pub fn bad_request(message: impl Into<String>) -> Self {
        Self { status: ErrorStatus(400), message: message.into() }
    }

    pub fn status(&self) -> u16 {
        self.status.0
    }
}

/// One line of JSON with a `type`. It is kept as text, since YAML can't hold all that JSON can, such as `\ud83d`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RawEvent {
    pub kind: String,
    pub json: String,
}

impl TryFrom<String> for RawEvent {
    type Error = String;

    fn try_from(json: String) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Typed {
            r#type: String,
        }
        let json = json.trim();
        match serde_json::from_str::<Typed>(json) {
            Ok(event) if !json.contains(['\n', '\r']) => Ok(Self { kind: event.r#type, json: json.to_owned() }),
            _ => Err(r#"an event is one line of JSON with a `type`, in quotes: '{"type":"ping"}'"#.to_owned()),
        }
    }
}
