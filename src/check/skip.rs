//! Why a scenario can't happen with a client. Each reason is something that the client is, and none that it does.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::check::exchange::Ability;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    /// No person could bring it about. The words follow "since".
    NoPersonCan(String),
    Ability(Ability),
    Commands,
    /// Keys and buttons can't do it. The words follow "can't".
    Keys(&'static str),
    Flag(String),
    Hook(String),
    InitializeKey(String),
    Tool(String),
    /// The client gives this flag another value than the scenario does.
    OwnFlag(String),
    /// With this flag or hook of the client's, the CLI asks for no permission.
    NeverAsked(String),
    NoShell,
    /// `[cli]` contradicts it. The words follow "since".
    ProjectFlags(String),
    /// The gate played it, and could compare it with nothing.
    NoBaseline,
}

impl Skip {
    /// What the JSON report calls it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NoPersonCan(_) => "no-person-can",
            Self::Ability(_) | Self::Keys(_) => "ability",
            Self::Commands => "commands",
            Self::Flag(_) | Self::Hook(_) | Self::InitializeKey(_) | Self::Tool(_) => "not-asked-for",
            Self::OwnFlag(_) | Self::NeverAsked(_) | Self::ProjectFlags(_) => "own-flags",
            Self::NoShell => "no-shell",
            Self::NoBaseline => "no-baseline",
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPersonCan(reason) | Self::ProjectFlags(reason) => f.write_str(reason),
            Self::Ability(ability) => {
                let what = match ability {
                    Ability::Answer => "answer a permission request",
                    Ability::Interrupt => "interrupt",
                    Ability::Resume => "resume",
                    Ability::SetModel => "choose this model",
                    Ability::SetMode => "choose this permission mode",
                    Ability::Attach => "attach such a file",
                    Ability::AlwaysAllow => "always allow a call",
                    Ability::Converse => "take a second prompt",
                    Ability::Queue => "take a prompt during a turn",
                };
                write!(f, "the client can't {what}")
            }
            Self::Keys(what) => write!(f, "with this way into the client, conform can't {what}"),
            Self::Commands => f.write_str("the client handles this slash command itself"),
            Self::Flag(flag) => write!(f, "the client does not pass the scenario's {flag}"),
            Self::Hook(event) => write!(f, "the client has no {event} hook"),
            Self::InitializeKey(key) => write!(f, "the client's `initialize` lacks the scenario's `{key}`"),
            Self::Tool(tool) => write!(f, "the client's session has no tool {tool}"),
            Self::OwnFlag(flag) => write!(f, "the client passes a {flag} of its own"),
            Self::NeverAsked(flag) => write!(f, "the client's {flag} keeps the CLI from asking for the permission"),
            Self::NoBaseline => f.write_str("it has no baseline to compare with"),
            Self::NoShell => f.write_str(
                "it calls the Bash tool, which needs a POSIX shell; install Git for Windows, or set \
                 CLAUDE_CODE_GIT_BASH_PATH",
            ),
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Skipped {
    pub scenario: String,
    /// Why it can't happen with this client.
    #[schemars(with = "String")]
    #[serde(serialize_with = "in_words")]
    pub reason: Skip,
    /// What sort of reason that is, such as `ability`.
    kind: &'static str,
}

impl Skipped {
    pub fn new(scenario: &str, reason: Skip) -> Self {
        Self { scenario: scenario.into(), kind: reason.kind(), reason }
    }
}

fn in_words<S: serde::Serializer>(skip: &Skip, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(skip)
}
