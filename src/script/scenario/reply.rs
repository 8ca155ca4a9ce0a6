//! What a scenario tells the scripted API to reply.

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
    /// The parts of the message, in the order that they are streamed.
    #[serde(default)]
    pub content: Vec<Part>,
    /// An HTTP error in place of a message.
    pub error: Option<ApiError>,
    /// The message's `stop_reason`, if not `tool_use` after a tool call and `end_turn` otherwise.
    pub stop_reason: Option<String>,
    /// The input tokens that the message reports.
    #[serde(default = "some_tokens")]
    pub input_tokens: u64,
    /// Whether the reply also answers every later request of its conversation.
    #[serde(default)]
    pub repeat: bool,
}

fn some_tokens() -> u64 {
    100
}

/// A content block, or something that happens to the stream. Text and thinking stay open until the next block.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Part {
    /// A text block, streamed four words at a time.
    Text(String),
    /// A thinking block. Its text is sent only if the request asked for a summary; otherwise token estimates are.
    Thinking(String),
    /// A `redacted_thinking` block.
    RedactedThinking,
    /// A tool call. The CLI really runs it.
    Tool(ToolCall),
    /// Stops here until a step releases this name.
    Hold(String),
    /// Drops the connection.
    Cut,
    /// Ends the stream with an `error` event.
    Error(ApiError),
    /// The JSON of one server-sent event, sent as it is written.
    Event(RawEvent),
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
