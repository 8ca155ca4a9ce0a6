//! The data that a client shows.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

/// What a client shows at one moment. Start from [`View::default`] and fill in what your client has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct View {
    /// What the client says that it is doing.
    pub state: State,
    /// Whether it shows that the conversation is being compacted.
    #[serde(deserialize_with = "null_as_default")]
    pub compacting: bool,
    /// The `request_id` of each permission request that it still asks the user about.
    #[serde(deserialize_with = "null_as_default")]
    pub permissions: Vec<String>,
    /// The transcript since the last `forget`, with subagents' blocks in the same list.
    #[serde(deserialize_with = "null_as_default")]
    pub blocks: Vec<Block>,
    /// All visible text, in place of `blocks`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen: Option<String>,
    /// How the last turn ended.
    pub outcome: Option<TurnOutcome>,
    /// What the session has cost so far, in US dollars.
    #[serde(deserialize_with = "null_as_default")]
    pub cost_usd: f64,
    /// The id that the client would resume.
    pub session_id: Option<String>,
    /// The `task_id` of each task that it shows as running.
    #[serde(deserialize_with = "null_as_default")]
    pub tasks: Vec<String>,
    /// The last `result`'s value of that name, or null.
    pub structured_output: serde_json::Value,
    /// The words shown for the last turn's failure.
    pub error: Option<String>,
    /// The input tokens of the main thread's last message, cached ones included. Its output may count too.
    #[serde(deserialize_with = "null_as_default")]
    pub context_tokens: u64,
    /// The permission mode, as the CLI last confirmed it.
    pub permission_mode: Option<String>,
    /// The model, as the CLI last confirmed it.
    pub model: Option<String>,
}

// A cost comes from JSON, which has no NaN.
impl Eq for View {}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TurnOutcome {
    /// It ran to its end.
    Success,
    /// It failed.
    Error,
    /// The user stopped it.
    Interrupted,
}

/// What a client is doing. `Streaming` will do for all three busy states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    /// The CLI has not answered yet.
    #[default]
    Starting,
    /// Waiting for a prompt.
    Ready,
    /// A turn is under way.
    Streaming,
    /// A turn is waiting for a tool.
    ToolRunning,
    /// The user must allow or deny a tool call.
    WaitingPermission,
    /// The last turn, or the process, failed.
    Errored,
}

/// One piece of the transcript.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Block {
    /// What it is.
    pub kind: BlockKind,
    /// Its text, as it was sent.
    #[serde(default, deserialize_with = "null_as_default")]
    pub text: String,
    /// The id of the tool call whose subagent it is shown under.
    #[serde(default)]
    pub parent: Option<String>,
    /// For thinking: the estimate of its size, or 0.
    #[serde(default, deserialize_with = "null_as_default")]
    pub tokens: u64,
    /// For thinking: it is the note that some thinking was redacted.
    #[serde(default, deserialize_with = "null_as_default")]
    pub redacted: bool,
    /// For thinking: it is drawn as something to unfold, and not as one line.
    #[serde(default, deserialize_with = "null_as_default")]
    pub foldout: bool,
    /// For a tool call: its id.
    #[serde(default, deserialize_with = "null_as_default")]
    pub id: String,
    /// For a tool call: what is shown of its result, once it has one.
    #[serde(default)]
    pub result: Option<String>,
    /// For a tool call: the tool's name.
    #[serde(default, deserialize_with = "other_as_default")]
    pub name: String,
    /// For a tool call: its input.
    #[serde(default)]
    pub input: serde_json::Value,
    /// For a tool call: its result is an error.
    #[serde(default, deserialize_with = "other_as_default")]
    pub failed: bool,
    /// For a prompt or a tool call: how many images and documents it shows.
    #[serde(default, deserialize_with = "other_as_default")]
    pub images: u64,
}

/// What a block of the transcript is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BlockKind {
    /// What the user sent.
    Prompt,
    /// What the model wrote.
    Text,
    /// Thinking: with text, without, or redacted.
    Thinking,
    /// A tool call with its result.
    Tool,
    /// Anything else that the client shows.
    Note,
}

impl Block {
    /// A block of the main agent's, with every other field empty.
    pub fn new(kind: BlockKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            parent: None,
            tokens: 0,
            redacted: false,
            foldout: false,
            id: String::new(),
            result: None,
            name: String::new(),
            input: serde_json::Value::Null,
            failed: false,
            images: 0,
        }
    }

    /// The call whose subagent it is shown under.
    pub(crate) fn thread(&self) -> Option<&str> {
        self.parent.as_deref().filter(|parent| !parent.is_empty())
    }
}

/// A block may have keys of the client's own, and so one of this name that means something else.
fn other_as_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(json: D) -> Result<T, D::Error> {
    serde_json::Value::deserialize(json).map(|value| T::deserialize(value).unwrap_or_default())
}

/// Go writes an empty list as `null`, and C# an unset string.
fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(json: D) -> Result<T, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

/// What happens to a client, though no line says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occurrence {
    Silence,
    Shutdown,
    Switch,
    Reload,
}
