//! The ways into a client, one file each.

mod acp;
pub mod adapter;
mod child;
mod driver;
pub mod program;
pub mod terminal;
pub mod varied_adapter;

use std::ffi::OsString;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

pub use acp::Acp;
pub use driver::{AnyLine, Driver};

use crate::check::exchange::{Ability, OptionName};
use crate::check::rules::{Breach, Profile};
use crate::check::view::View;
use crate::scenario::Options;

/// What conform tells a driver.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Action {
    /// The first line. Answer with a greeting.
    Hello {
        /// The newest version of the exchange that conform speaks.
        version: u64,
    },
    /// Start a session.
    Open {
        /// The path to start in place of the CLI.
        cli: PathBuf,
        /// The project's folder.
        cwd: PathBuf,
        /// End the session that is open, and continue it in a new CLI process.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        resume: bool,
        /// The person's settings, of those that the greeting names under `options`.
        #[serde(default, skip_serializing_if = "Options::is_empty")]
        options: Options,
    },
    /// The person sends a prompt, perhaps while a turn is under way.
    Prompt {
        /// What the person typed.
        text: String,
        /// The paths of the images and PDF files that the person has attached.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<PathBuf>,
    },
    /// The person answers a permission request.
    Answer {
        /// The id of the tool call that it is about.
        call: String,
        #[serde(flatten)]
        decision: Decision,
    },
    /// The person presses Stop.
    Interrupt,
    /// The person chooses the model of the turns to come.
    SetModel {
        /// An alias such as `haiku`, or a model's id.
        model: String,
    },
    /// The person chooses a permission mode. The CLI may refuse it.
    SetMode {
        /// As the CLI names it, such as `plan`.
        mode: String,
    },
    /// Answer with the client's view.
    View {
        /// To be copied into the answer.
        id: u64,
    },
    /// The last line. End the session, and exit.
    Close,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Decision {
    /// Whether the tool may run.
    pub allow: bool,
    /// The person allows such calls from now on, as the request's `permission_suggestions` propose.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always: bool,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// For `AskUserQuestion`: the answer to each question, by its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Value>,
}

impl Decision {
    /// Reads the answer to a permission request. Any other answer is no person's.
    pub fn of(response: &Value) -> Option<Self> {
        Some(Self {
            allow: response["behavior"].as_str()? == "allow",
            always: response["updatedPermissions"].as_array().is_some_and(|updates| !updates.is_empty()),
            message: response["message"].as_str().map(str::to_owned),
            answers: response.pointer("/updatedInput/answers").cloned(),
        })
    }
}

/// What a client shows, and what a person can do with it.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub profile: Profile,
    pub abilities: Vec<Ability>,
    /// The options that it takes when a session opens.
    pub options: Vec<OptionName>,
}

/// What comes of telling a client something, or of a line from it.
#[derive(Default)]
pub struct Effects {
    /// To be written to the client.
    pub lines: Vec<Value>,
    /// The answer to `Hello`.
    pub features: Option<Features>,
    /// The answer to `View`.
    pub view: Option<View>,
    /// Where the client has broken its own protocol.
    pub breaches: Vec<Breach>,
}

/// The conversation with a client, in its own protocol.
pub trait Exchange {
    fn tell(&mut self, action: &Action, effects: &mut Effects);

    /// Takes a line of the client's stdout. The error says why it makes no sense.
    fn hear(&mut self, line: Value, effects: &mut Effects) -> Result<(), String>;

    /// Takes a message that the CLI has sent to the client.
    fn overhear(&mut self, _message: &Value) {}

    /// Takes the variables that the client is started with.
    fn inherit(&mut self, _env: Vec<(OsString, OsString)>) {}

    /// Lines for the client that are ready only after a wait.
    fn later(&mut self) -> Option<&mut UnboundedReceiver<Value>> {
        None
    }

    /// The scenario is over, so what waited for that is judged before the next view. `has_history` says that the
    /// client can read the whole session as the CLI has stored it.
    fn review(&mut self, _has_history: bool, _effects: &mut Effects) {}

    /// A turn of the person's has begun or ended.
    fn follow_turn(&mut self, _has_begun: bool, _effects: &mut Effects) {}

    fn can_type(&self, _prompt: &str) -> bool {
        true
    }

    /// The app's screen as it is now, and advice for a failure at this point.
    fn screen(&self) -> Option<(&str, &'static str)> {
        None
    }

    /// Whether the client has said that it does not offer this slash command.
    fn keeps_command(&self, _prompt: &str) -> bool {
        false
    }

    /// Whether the open session offers this choice, such as this model or "always allow" for this call. If not, the
    /// scenario is skipped for want of the ability.
    fn offers(&self, _action: &Action) -> bool {
        true
    }
}
