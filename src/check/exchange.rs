//! What conform tells a client under test, and what an adapter or a driver answers.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::capture::{Entry, Record, Side};
use crate::check::rules::{Lacks, Profile, Shows};
use crate::check::view::{Occurrence, View};
use crate::protocol::{self, Body};
use crate::text;

/// The version of the exchange with an adapter or a driver.
pub const VERSION: u64 = 1;

/// Something that happens to a client. Ignore those that yours has no part in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event<'a> {
    /// The client has started a CLI process. Captures in other forms than conform's have no such event.
    #[non_exhaustive]
    Start {
        /// The command line.
        argv: &'a [String],
    },
    /// The client has sent a message.
    #[non_exhaustive]
    Sent {
        /// One JSON object.
        line: &'a str,
    },
    /// The CLI has sent a message.
    #[non_exhaustive]
    Received {
        /// One JSON object.
        line: &'a str,
    },
    /// The CLI's process has ended.
    Exit,
    /// Ten minutes have passed with no line.
    Silence,
    /// The user has closed the session.
    Shutdown,
    /// The user has switched to another, empty session.
    Switch,
    /// Save the session, and load it as after a restart.
    Reload,
    /// The blocks so far have been judged: leave them out of later views.
    Forget,
}

impl<'a> Event<'a> {
    /// A line that is no message is the wire's fault, and the client is spared it.
    pub(crate) fn of(entry: &Entry<'a>) -> Option<Self> {
        match &entry.record {
            Record::Start(header) => Some(Event::Start { argv: &header.argv }),
            Record::Exit(_) => Some(Event::Exit),
            Record::Line(line) => {
                let (side, message) = entry.message()?;

                let is_malformed = matches!(message.body, Body::Other) && message.is_malformed();
                let line = str::from_utf8(line.bytes).ok().filter(|_| !is_malformed)?.trim();
                Some(if side == Side::Client { Event::Sent { line } } else { Event::Received { line } })
            }
            _ => None,
        }
    }
}

impl From<Occurrence> for Event<'_> {
    fn from(occurrence: Occurrence) -> Self {
        match occurrence {
            Occurrence::Silence => Event::Silence,
            Occurrence::Shutdown => Event::Shutdown,
            Occurrence::Switch => Event::Switch,
            Occurrence::Reload => Event::Reload,
        }
    }
}

/// What conform asks of the adapter itself.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Ask {
    /// The first line. Answer with a greeting.
    Hello {
        /// The newest version of the exchange that conform speaks.
        version: u64,
    },
    /// Start again with a new client. No answer.
    Reset,
    /// Answer with the client's view.
    View {
        /// To be copied into the answer.
        id: u64,
    },
}

/// An adapter's or a driver's answer to `hello`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Greeting {
    /// The version of the exchange that it speaks.
    pub version: u64,
    /// The parts of the view that the client fills in.
    pub shows: Vec<Shows>,
    /// For a driver: what a person can do with the client, besides sending prompts.
    pub can: Option<Vec<Ability>>,
    /// For a driver: the options that it takes in `open`.
    pub options: Option<Vec<OptionName>>,
    /// What the client does without.
    pub lacks: Option<Vec<Lacks>>,
}

impl Greeting {
    /// The error says what is wrong with the answer.
    pub fn read(json: &serde_json::Value) -> Result<Self, String> {
        let greeting: Self = typed(json)?;
        match greeting.version {
            VERSION => Ok(greeting),
            theirs => Err(format!("it speaks version {theirs} of the exchange, and this conform {VERSION}")),
        }
    }

    pub fn profile(&self) -> Profile {
        Profile::new(self.shows.clone(), self.lacks.clone().unwrap_or_default())
    }
}

/// Something that a person can do with a client, besides sending one prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ability {
    /// Allow or deny a tool call.
    Answer,
    /// Stop a turn.
    Interrupt,
    /// Continue the session in a new CLI process.
    Resume,
    /// Choose the model during a session.
    SetModel,
    /// Choose the permission mode during a session.
    SetMode,
    /// Attach images and PDF files to a prompt.
    Attach,
    /// Allow a tool call, and its like from then on.
    AlwaysAllow,
    /// Send a second prompt.
    #[serde(skip)]
    Converse,
    /// Send a prompt while a turn is under way.
    #[serde(skip)]
    Queue,
}

/// A key of `options` in `open`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OptionName {
    Model,
    Thinking,
    SystemPrompt,
    SubagentModels,
}

/// An adapter's answer to `view`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The request's `id`.
    pub id: u64,
    /// What the client shows now.
    pub view: View,
}

impl Answer {
    /// The view in the answer to the request with this `id`. The error says what is wrong with the answer.
    pub fn read(json: &serde_json::Value, id: u64, profile: &Profile) -> Result<View, String> {
        let answer: Self = typed(json)?;
        if answer.id != id {
            return Err(format!("it answers view {id} with the `id` {}; answer only `view`, once each", answer.id));
        }
        if profile.shows(Shows::State) && json["view"].get("state").is_none() {
            return Err("it shows `state` by its greeting, but its view has none".into());
        }
        match (profile.shows(Shows::Screen), &answer.view.screen) {
            (true, None) => Err("it shows `screen` by its greeting, but its view has none".into()),
            (false, Some(_)) => Err("its view has a `screen`; list \"screen\" under `shows` in its greeting".into()),
            _ => Ok(answer.view),
        }
    }
}

/// A line of a client's stdout. One in JavaScript or Python passes on the lone surrogates that it was sent.
pub fn parsed(line: &[u8]) -> Result<serde_json::Value, String> {
    let line = str::from_utf8(line).map_err(|_| "it is not UTF-8")?.trim_start_matches('\u{feff}');
    protocol::value(line).ok_or_else(|| "it is not JSON; keep stdout for answers, and log to stderr".into())
}

pub fn typed<T: DeserializeOwned>(json: &serde_json::Value) -> Result<T, String> {
    T::deserialize(json).map_err(|error| text::clipped(&error.to_string(), 300))
}

/// A line between conform and an adapter: an event or a request on its stdin, or an answer on its stdout.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub enum AnyLine<'a> {
    Event(Event<'a>),
    Ask(Ask),
    Greeting(Greeting),
    Answer(Answer),
}
