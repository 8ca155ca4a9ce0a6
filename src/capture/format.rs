//! The parts of conform's own capture format.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The capture format that this release writes, and the newest that it reads.
pub const VERSION: u64 = 1;

/// What starts each process of a capture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Header {
    /// The command line.
    pub argv: Vec<String>,
    /// The CLI's release, when the recorder knew it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cli_version: Option<String>,
    /// The scenario that was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// By relative path: the text of every file that the scenario had laid down by then, or of the project's agent files.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The CLI's environment variables that choose models. No others are recorded.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The version of the scripted API that answered, from its second on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<u64>,
    /// The client in a gate's recording: `run`, `acp`, `terminal` or `driver`, or `conform-` and a hash of the project's `[cli]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
}

/// Who wrote a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The client, to the CLI's stdin.
    Client,
    /// The CLI, to its stdout.
    Cli,
    /// The CLI, to its stderr.
    Stderr,
}

impl Side {
    /// The value of a record's `from`.
    pub fn key(self) -> &'static str {
        match self {
            Side::Client => "client",
            Side::Cli => "cli",
            Side::Stderr => "stderr",
        }
    }
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    #[serde(rename = "exit")]
    Code(i64),
    /// A name such as `SIGKILL`.
    #[serde(rename = "signal")]
    Signal(String),
}

impl Exit {
    pub fn is_kill(&self) -> bool {
        matches!(self, Self::Signal(name) if name == "SIGKILL")
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exit status {code}"),
            Exit::Signal(name) => write!(f, "signal {name}"),
        }
    }
}

/// What the CLI asked the scripted API.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApiRequest {
    /// The model that it named.
    pub model: String,
    /// The request's `thinking.display`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_display: Option<String>,
    /// Whether it asked for server-sent events.
    pub stream: bool,
    /// Which of the scenario's replies answered it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<usize>,
    /// The text of its system prompt. It is not recorded.
    #[serde(skip)]
    pub system: String,
    /// The prompt that it ends with, or nothing after a tool's result. It is not recorded.
    #[serde(skip)]
    pub prompt: String,
}
