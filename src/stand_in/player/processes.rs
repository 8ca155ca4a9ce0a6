//! The processes of a capture, held in memory with what the player needs to know of each line.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::sent::{Kind, Sent};
use crate::capture::{Capture, Content, Entry, Exit, FlawKind, Form, Header, Line, ReadError, Record, Side, Startup};
use crate::protocol::{Body, Message, System, TurnRole};
use crate::text;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{file}: this is the CLI's on-disk history, not what it wrote to a client; play a capture of its stdout", file = text::path(.0))]
    History(PathBuf),
    #[error("{0}: the line {1}, so it cannot be played; record the session again")]
    Broken(FileLine, FlawKind),
}

#[derive(Clone, Debug)]
pub struct FileLine {
    pub file: Arc<Path>,
    pub line: u64,
}

impl std::fmt::Display for FileLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", text::path(&self.file), self.line)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Only conform's own captures have one.
    pub header: Option<Header>,
    pub version: Option<String>,
    pub session_id: Option<String>,
    pub startup: Startup,
    pub steps: Vec<RecordedStep>,
}

#[derive(Clone, Debug)]
pub struct RecordedStep {
    pub place: FileLine,
    pub time: Option<Duration>,
    pub action: Action,
}

impl RecordedStep {
    pub fn is_result(&self) -> bool {
        matches!(self.action, Action::Write(.., Role::Result { .. }))
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    /// The CLI writes these bytes, newline included.
    Write(Side, Vec<u8>, Role),
    /// The client sent this.
    Expect(Box<Sent>),
    /// The capture lacks the client's side, but shows that it sent something of this kind.
    Infer(Box<Sent>),
    Eof,
    Signal(String),
    Exit(Exit),
}

/// The part that one of the CLI's lines plays in the exchange.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// The response to `initialize`.
    Greeting(Value),
    Response(Value),
    Request {
        id: Value,
        mcp_reply_to: Option<Value>,
        is_mcp: bool,
    },
    Cancel(Value),
    /// News of one of the client's requests.
    Progress,
    /// Stderr, text and hook events, which need no prompt.
    Aside,
    /// A line of a turn, and so the start of one if none is open.
    Turn,
    Result {
        failed: bool,
    },
    Other,
}

impl Process {
    /// The numbers of the capture's lines that hold the CLI's stdout.
    pub fn stdout_lines(&self) -> impl Iterator<Item = u64> {
        self.stdout_places().map(|place| place.line)
    }

    pub fn stdout_places(&self) -> impl Iterator<Item = &FileLine> {
        self.steps.iter().filter(|step| matches!(step.action, Action::Write(Side::Cli, ..))).map(|step| &step.place)
    }

    fn add_line(&mut self, line: &Line, form: Form) -> Option<Action> {
        if line.side == Side::Client {
            return Sent::parse(line.bytes).map(|sent| Action::Expect(sent.into()));
        }
        let (side, role) = match line.content {
            Content::Message(message) => {
                self.learn(message, line.bytes);
                (line.side, role(message))
            }
            // Such a file cannot tell the two streams apart, and the CLI writes prose only to stderr.
            Content::Invalid(flaw) if flaw.kind == FlawKind::PlainText && form == Form::Plain => {
                (Side::Stderr, Role::Aside)
            }
            _ => (line.side, Role::Aside),
        };
        if side == Side::Cli {
            self.startup.cli_wrote(line.bytes);
        }
        Some(Action::Write(side, [line.bytes, if line.newline { b"\n" } else { b"" }].concat(), role))
    }

    fn learn(&mut self, message: &Message, line: &[u8]) {
        // Hook events of a resumed session carry an id that it is about to lose.
        if self.session_id.is_none() && !matches!(message.body, Body::System(System::Hook)) {
            self.session_id = message.session_id.as_deref().map(str::to_owned);
        }
        let version = match &message.body {
            _ if self.version.is_some() => None,
            Body::Response(response) => response.payload.and_then(|payload| payload.string_at("claude_code_version")),
            Body::System(System::Init) => message.string("claude_code_version"),
            _ => None,
        };
        self.version = self.version.take().or(version.as_deref().map(str::to_owned));
        if matches!(&message.body, Body::User(user) if user.is_replay) {
            self.name_prompt(Sent::parse(line));
        }
    }

    /// The echo of a prompt that had no uuid shows where a live client's uuid belongs.
    fn name_prompt(&mut self, echo: Option<Sent>) -> Option<()> {
        let echo = echo?;
        let prompts = self.steps.iter_mut().rev().filter_map(|step| match &mut step.action {
            Action::Expect(sent) if sent.kind == Kind::Prompt => Some(sent),
            _ => None,
        });
        let prompt = prompts.take_while(|sent| sent.id.is_null()).filter(|sent| sent.meaning == echo.meaning).last()?;
        prompt.id = echo.id;
        Some(())
    }
}

/// The processes of all the captures, in order.
pub fn load(captures: &[Capture]) -> Result<Vec<Process>, LoadError> {
    let mut processes = Vec::new();
    for capture in captures {
        let files: Vec<Arc<Path>> = capture.files().iter().map(|file| file.as_path().into()).collect();
        let mut process = Process::default();
        capture.read(|entry: &Entry| {
            let place = FileLine { file: files[entry.file].clone(), line: entry.line };
            let action = match &entry.record {
                _ if entry.form == Form::SessionFile => return Err(LoadError::History(capture.path().into())),
                Record::Broken(flaw) if flaw.kind != FlawKind::Unfinished => {
                    return Err(LoadError::Broken(place, flaw.kind));
                }
                Record::Start(header) => {
                    let (version, startup) = (header.cli_version.clone(), Startup::of(header));
                    let next = Process { header: Some((*header).clone()), version, startup, ..Process::default() };
                    processes.push(std::mem::replace(&mut process, next));
                    None
                }
                Record::Line(line) => process.add_line(line, entry.form),
                Record::Eof => Some(Action::Eof),
                Record::Signal(name) => {
                    process.startup.client_signalled();
                    Some(Action::Signal((*name).to_owned()))
                }
                Record::Exit(exit) => Some(Action::Exit((*exit).clone())),
                Record::Api(_) | Record::Aside | Record::Broken(_) => None,
            };
            let time = entry.time.map(Duration::from_millis);
            process.steps.extend(action.map(|action| RecordedStep { place, time, action }));
            Ok(())
        })?;
        processes.push(process);
    }
    processes.retain(|process| !process.steps.is_empty());
    Ok(processes)
}

fn role(message: &Message) -> Role {
    match &message.body {
        Body::Response(response) => {
            let greets =
                response.payload.is_some_and(|payload| payload.entries().iter().any(|(key, _)| *key == "models"));
            if greets { Role::Greeting((*response.id).into()) } else { Role::Response((*response.id).into()) }
        }
        Body::Request(request) => {
            let mcp = request.fields.get("message").filter(|_| &*request.subtype == "mcp_message");
            let server = mcp.filter(|mcp| mcp.get("method").is_none()).and(request.fields.string_at("server_name"));
            let mcp_reply_to = server.as_deref().map(Value::from);
            Role::Request { id: (*request.id).into(), mcp_reply_to, is_mcp: mcp.is_some() }
        }
        Body::Cancel(id) => Role::Cancel((**id).into()),
        Body::Result(result) => Role::Result { failed: result.failed() },
        Body::System(System::Hook) => Role::Aside,
        Body::System(_) if message.parent.is_none() && message.get("request_id").is_some() => Role::Progress,
        _ => match message.turn_role() {
            TurnRole::Opens | TurnRole::FollowsPrompt => Role::Turn,
            TurnRole::Ends | TurnRole::Unrelated => Role::Other,
        },
    }
}
