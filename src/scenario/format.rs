//! A scenario file as it is written. The doc comments are also the text of its JSON Schema.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::expect::Expectation;
use super::fault::Fault;
use super::options::Options;
use super::pattern::Pattern;
use super::reply::{Part, Reply};

pub type Json = serde_json::Map<String, Value>;
pub type Files = BTreeMap<ProjectPath, String>;

/// One session with the Claude Code CLI: what the API replies, what the client does, and what must be seen.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a scenario: keys such as `description`, `replies` and `steps`")]
#[schemars(title = "conform scenario")]
pub struct Spec {
    /// What the scenario shows.
    pub description: String,
    /// Arguments for the CLI, after those that select the stream-json protocol.
    #[serde(default)]
    pub args: Vec<String>,
    /// The person's settings. A client that takes them must bring them about; for any other they are added to `args`.
    #[serde(default)]
    pub(super) options: Options,
    /// Flags among `args` that only add lines, so that a client which does not pass them can play the scenario too.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub optional_flags: Vec<Spanned<String>>,
    /// Whether to pass `--include-partial-messages`.
    #[serde(default = "yes")]
    pub partial_messages: bool,
    /// More environment variables for the CLI.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Text files to lay down, by their path in the project folder.
    #[serde(default)]
    pub files: Files,
    /// More keys for the `initialize` request, such as `hooks`.
    #[serde(default)]
    pub initialize: Json,
    /// Answers that the client gives by itself, whenever the CLI sends a matching control request.
    #[serde(default)]
    #[schemars(with = "Vec<StandingAnswer>")]
    pub answers: Vec<Spanned<StandingAnswer>>,
    /// What the scripted API replies, in order.
    #[serde(default)]
    #[schemars(with = "Vec<Reply>")]
    pub replies: Vec<Spanned<Reply>>,
    /// What the client does once the CLI has answered `initialize`. After the last step it closes stdin.
    #[serde(default)]
    #[schemars(with = "Vec<Step>")]
    pub steps: Vec<Spanned<Step>>,
    /// What must have been seen by the end.
    #[serde(default)]
    #[schemars(with = "Vec<Expectation>")]
    pub expect: Vec<Spanned<Expectation>>,
    /// How many seconds each step may take.
    #[serde(default = "half_a_minute")]
    pub timeout: NonZeroU32,
    /// Whether to add what conform.toml has under `[cli]`.
    #[serde(default = "yes")]
    pub project_flags: bool,
    /// What the header of a recording is to say of its client.
    #[serde(skip)]
    pub client: Option<String>,
}

fn yes() -> bool {
    true
}

fn half_a_minute() -> NonZeroU32 {
    const { NonZeroU32::new(30).unwrap() }
}

impl Spec {
    /// Puts the options among the arguments, which are all that is read from here on.
    pub(super) fn with_options_as_args(mut self) -> Self {
        let (args, options) = (self.args.clone(), std::mem::take(&mut self.options));
        self.args.extend(options.args());
        for step in &mut self.steps {
            if let Step::Resume(resume) = &mut step.value
                && (resume.args.is_some() || resume.options.is_some())
            {
                let options = resume.options.take().unwrap_or_else(|| options.clone());
                resume.args.get_or_insert_with(|| args.clone()).extend(options.args());
            }
        }
        self
    }

    /// The names of the replies' holds.
    pub fn holds(&self) -> impl Iterator<Item = &str> {
        self.replies.iter().flat_map(|reply| reply.value.parts()).filter_map(|part| match part {
            Part::Hold(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// An answer to every control request of some kind.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StandingAnswer {
    /// The control requests to answer.
    pub to: Pattern,
    /// The response, as in the step `answer`.
    pub with: Json,
}

/// One thing that the client does.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Sends a user message, and goes on at once.
    Prompt(Prompt),
    /// Waits for a line from the CLI that comes after the line of the last `wait`.
    Wait(Pattern),
    /// Waits for several lines that can come in any order.
    WaitAll(Vec<Pattern>),
    /// Answers the control request that the last `wait` found, or else the oldest open one, waiting for it if need be.
    /// `behavior: allow` gets the request's input as `updatedInput`, under any keys given there,
    /// and an `mcp_response` gets the request's `id`. If the last `wait` found a `control_cancel_request`, the answer
    /// goes to the cancelled request.
    Answer(Json),
    /// Allows the call that `answer` would, with all that the request suggests for its like.
    AlwaysAllow,
    /// Presses Stop.
    Interrupt,
    /// Chooses the model of the turns to come.
    SetModel(String),
    /// Chooses a permission mode.
    SetMode(String),
    /// Sends a control request, and waits for its response. `stop_task` and `get_task_output` get the `task_id` of
    /// the last task that began, unless they have one.
    Request(Json),
    /// Sends this text as a line, whatever it is.
    Send(String),
    /// Waits until a reply has come to the hold of this name.
    WaitHeld(String),
    /// Lets replies go on past the hold of this name.
    Release(String),
    /// Writes files into the project folder, as another program might.
    Write(Files),
    /// Closes the CLI's stdin, and waits for it to exit.
    Close,
    /// Kills the CLI.
    Kill,
    /// Has the CLI misbehave.
    Fault(Fault),
    /// Closes the CLI if it still runs, and starts it again with `--resume`.
    Resume(Resume),
}

/// A user message.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a prompt is text or a list of content blocks; put quotes around a number, or text with `: `"
)]
pub enum Prompt {
    /// Its text.
    Text(String),
    /// Its content blocks, as the Messages API takes them.
    Blocks(Vec<Json>),
}

/// What changes for the next process.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// Arguments in place of the scenario's `args`.
    pub args: Option<Vec<String>>,
    /// Options in place of the scenario's `options`.
    options: Option<Options>,
    /// Environment variables in place of the scenario's `env`.
    pub env: Option<BTreeMap<String, String>>,
    /// Files to write first.
    #[serde(default)]
    pub files: Files,
}

/// A path inside the project folder, with `/` between its parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ProjectPath(String);

impl TryFrom<String> for ProjectPath {
    type Error = String;

    /// Refuses what would leave the folder on any system, so that a scenario means the same everywhere.
    fn try_from(path: String) -> Result<Self, String> {
        let inside = path.strip_prefix("./").unwrap_or(&path);
        let plain = |part: &str| !part.trim_matches(['.', ' ']).is_empty() && !part.contains(['\\', ':', '\0']);
        if inside.split('/').all(plain) {
            return Ok(Self(inside.to_owned()));
        }
        Err(format!("`{path}` is not a file inside the project folder; write a relative path such as `src/note.txt`"))
    }
}

impl ProjectPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for ProjectPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}
