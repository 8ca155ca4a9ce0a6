//! Turns records into a [`View`], as a correct client would. It accepts anything and judges nothing.
//!
//! There is no I/O and no clock here: the caller says when a silence has passed, and takes the blocks away
//! when it has no more use for them.

mod content;
mod control;
mod detail;
mod store;
mod summary;
mod thread;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::capture::{Content, Entry, Exit, Form, Header, Record, Side};
use crate::check::view::{Block, BlockKind, Occurrence, State, View};
use crate::protocol::{Body, Message, Oddity, ResentLines, System, TurnResult, TurnRole, WaitingPrompts, unwrapped};
use control::Controls;
pub use detail::{Call, Detail, Lines, Note, Permission};
use store::{Serial, Store};
use thread::Thread;

/// How much may be held before blocks are let go in the middle of a turn.
const HELD_BYTES: usize = 2 << 20;

/// How many of stderr's last lines explain a death.
const STDERR_LINES: usize = 10;

#[derive(Default)]
pub struct Session {
    store: Store,
    /// The state between turns.
    resting: State,
    turn: Option<RunningTurn>,
    main: Thread,
    /// The subagents that are at work, by the id of their call.
    subagents: FxHashMap<String, Thread>,
    /// The main thread's calls that wait for a result.
    running: FxHashSet<String>,
    calls: FxHashMap<String, Serial>,
    /// The blocks that each line made, in case it is retracted.
    by_uuid: FxHashMap<String, Vec<Serial>>,
    /// Hashes of the prompts that were sent, so that their echoes don't show.
    sent: FxHashSet<u64>,
    prompts: WaitingPrompts,
    resent: ResentLines,
    controls: Controls,
    /// The prompt that is coming as lines of plain text.
    plain_prompt: Option<Serial>,
    stderr: VecDeque<(String, Lines)>,
    processes: usize,
    /// The process has no lines that tell of its turn, so only its exit status does.
    prints_text: bool,
    is_session_file: bool,
    /// A turn that was given up had text, and its `result` may yet come.
    had_text: bool,
    depth: Depth,
}

/// How much of a tool call the view holds. Each step costs time.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Depth {
    /// Whether it has a result.
    Brief,
    /// The result's text.
    #[default]
    Results,
    /// Also its name, input, failure and images.
    Details,
}

#[derive(Default)]
struct RunningTurn {
    has_text: bool,
}

impl Session {
    pub fn new(depth: Depth) -> Self {
        Self { depth, ..Self::default() }
    }

    pub fn depth(&self) -> Depth {
        self.depth
    }

    pub fn view(&self) -> &View {
        &self.store.view
    }

    pub fn model(&self) -> Option<&str> {
        self.store.view.model.as_deref()
    }

    /// The models that the initialize response offered.
    pub fn models(&self) -> &[String] {
        &self.controls.models
    }

    /// Whether the blocks that are held will change no more, or are too many to wait for.
    pub fn is_settled(&self) -> bool {
        if self.main.is_drafting() || !self.running.is_empty() || self.store.view.blocks.is_empty() {
            return false;
        }
        let is_idle = self.turn.is_none() && self.subagents.is_empty();
        is_idle || (self.store.weight > HELD_BYTES && !self.subagents.values().any(Thread::is_drafting))
    }

    /// Lets every block go.
    pub fn take_blocks(&mut self) -> impl Iterator<Item = (Block, Detail)> {
        // New maps, since clearing one costs as much as the most that it ever held.
        (self.calls, self.by_uuid) = Default::default();
        self.store.take()
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.store.here = Lines { file: entry.file, first: entry.line, last: entry.line };
        self.is_session_file = entry.form == Form::SessionFile;
        match &entry.record {
            Record::Start(header) => self.start(header),
            Record::Line(line) => match &line.content {
                Content::Message(message) if line.side == Side::Client => self.client_sent(message),
                Content::Message(message) => self.cli_sent(message),
                Content::Invalid(flaw) => self.note(Note::Unreadable, flaw.kind.to_string()),
                Content::Text if line.side == Side::Stderr => {
                    self.stderr.drain(..self.stderr.len().saturating_sub(STDERR_LINES - 1));
                    self.stderr.push_back((String::from_utf8_lossy(line.bytes).into_owned(), self.store.here));
                }
                Content::Text if line.side == Side::Client => self.plain_prompt(&String::from_utf8_lossy(line.bytes)),
                Content::Text => {}
            },
            Record::Signal(name) => {
                self.note(Note::Signal, *name);
                self.give_up_turn();
            }
            Record::Exit(exit) => self.exit(exit),
            Record::Broken(flaw) => self.note(Note::Unreadable, flaw.kind.to_string()),
            Record::Eof | Record::Api(_) | Record::Aside => {}
        }
        self.update_state();
    }

    pub fn undergo(&mut self, occurrence: Occurrence) {
        match occurrence {
            Occurrence::Silence if self.turn.is_none() || !self.view().permissions.is_empty() => {}
            Occurrence::Silence => {
                self.note(Note::Silence, "");
                self.give_up_turn();
            }
            Occurrence::Shutdown | Occurrence::Reload => self.end_process(),
            Occurrence::Switch => {
                self.end_process();
                self.take_blocks().for_each(drop);
                self.store.view = View::default();
            }
        }
        self.update_state();
    }

    fn update_state(&mut self) {
        self.store.view.state = match self.turn {
            _ if !self.store.view.permissions.is_empty() => State::WaitingPermission,
            _ if self.is_session_file => State::Ready,
            None => self.resting,
            Some(_) if self.running.is_empty() => State::Streaming,
            Some(_) => State::ToolRunning,
        };
    }

    fn note(&mut self, note: Note, text: impl Into<String>) {
        self.note_under(None, note, text);
    }

    fn note_under(&mut self, parent: Option<&str>, note: Note, text: impl Into<String>) -> Serial {
        let block = Block { parent: parent.map(str::to_owned), ..Block::new(BlockKind::Note, text) };
        self.store.push(block, Detail { note: Some(note), ..Detail::default() })
    }

    fn start(&mut self, header: &Header) {
        self.end_process();
        self.processes += 1;
        self.prompts = WaitingPrompts::default();
        if self.processes > 1 {
            self.note(Note::Restarted, "");
        }
        (self.resting, self.prints_text) = (State::Starting, header.prints_text());
        if let Some(model) = header.flag("--model") {
            self.change_model(model);
        }
    }

    fn change_model(&mut self, model: &str) {
        self.note(Note::ModelChanged, model);
        self.store.view.model = Some(model.into());
    }

    fn client_sent(&mut self, message: &Message) {
        match &message.body {
            Body::User(user) => self.prompt(message, user),
            Body::Request(request) => self.controls.sent(request),
            Body::Response(response) => self.permission_answered(response),
            _ => {}
        }
    }

    fn cli_sent(&mut self, message: &Message) {
        if self.resting == State::Starting && message.kind.is_some() && !matches!(message.body, Body::Request(_)) {
            self.resting = State::Ready;
        }
        summary::update(&mut self.store.view, message);
        if self.resent.cli_sent(message) {
            return;
        }
        let role = message.turn_role();
        if self.prompts.cli_sent(message, role) {
            self.give_up_turn();
        } else if role == TurnRole::Opens {
            self.turn.get_or_insert_default();
        }
        match &message.body {
            Body::Stream(event) => {
                let (thread, store) = self.thread(message.parent());
                thread.stream(store, &event.body);
            }
            Body::Assistant(assistant) => self.assistant(message, assistant),
            Body::User(user) => self.user_line(message, user),
            Body::System(system) => self.system(message, system),
            Body::Result(result) => self.result(message, result),
            Body::Request(request) if request.asks_permission() => self.permission_asked(request),
            Body::Response(response) => self.cli_answered(response),
            Body::Cancel(id) => self.close_permission(id, Permission::Cancelled),
            Body::Reset => {
                self.stop_compacting(Note::CompactingStopped, "");
                self.note(Note::Cleared, "");
            }
            Body::Request(_) | Body::Other => {}
        }
        for oddity in &message.oddities {
            match oddity {
                Oddity::Unknown { name, .. } => self.note_under(message.parent(), Note::Unknown, name),
                Oddity::Lacks { field, .. } => self.note_under(None, Note::Unreadable, format!("lacks `{field}`")),
            };
        }
    }

    /// The thread that output belongs to.
    fn thread(&mut self, parent: Option<&str>) -> (&mut Thread, &mut Store) {
        let thread = match parent {
            Some(parent) => self.subagents.entry(parent.into()).or_insert_with(|| Thread::under(parent)),
            None => &mut self.main,
        };
        (thread, &mut self.store)
    }

    fn end_subagent(&mut self, call: &str) {
        if let Some(mut thread) = self.subagents.remove(call) {
            thread.end(&mut self.store);
        }
    }

    fn system(&mut self, message: &Message, system: &System) {
        let string = |key| message.string(key).unwrap_or_default().to_string();
        match system {
            System::Status(Some(status)) if &**status == "compacting" => self.start_compacting(),
            System::Status(None) if string("compact_result") == "failed" => {
                self.stop_compacting(Note::CompactingFailed, &string("compact_error"));
            }
            System::Status(None) => self.stop_compacting(Note::CompactingFinished, ""),
            System::CompactBoundary => {
                self.stop_compacting(Note::CompactingFinished, "");
                let metadata = message.get("compact_metadata").or_else(|| message.get("compactMetadata"));
                let trigger = metadata.and_then(|metadata| metadata.string_at("trigger"));
                self.note_under(message.parent(), Note::Compacted, trigger.unwrap_or_default().text);
            }
            System::ThinkingTokens(total) if message.parent.is_none() => {
                self.main.count_thinking(&mut self.store, *total);
            }
            System::ApiRetry => _ = self.note_under(message.parent(), Note::Retry, string("error")),
            System::Fallback => {
                self.retract(message);
                self.change_model(&string("fallback_model"));
            }
            System::TaskStarted { call: Some(call) } if message.get("subagent_type").is_some() => {
                self.thread(Some(call));
            }
            System::TaskEnded { call: Some(call) } => self.end_subagent(call),
            System::Other => {
                if let Some(content) = message.string("content").filter(|_| message.oddities.is_empty()) {
                    self.note_under(message.parent(), Note::Info, unwrapped(&content));
                }
            }
            System::Init
            | System::Status(Some(_))
            | System::ModeChanged
            | System::Running
            | System::ThinkingTokens(_)
            | System::TaskStarted { .. }
            | System::TaskEnded { call: None }
            | System::Hook => {}
        }
    }

    fn start_compacting(&mut self) {
        if !std::mem::replace(&mut self.store.view.compacting, true) {
            self.note(Note::CompactingStarted, "");
        }
    }

    fn stop_compacting(&mut self, how: Note, why: &str) {
        if std::mem::take(&mut self.store.view.compacting) {
            self.note(how, why);
        }
    }

    fn result(&mut self, message: &Message, result: &TurnResult) {
        let has_text = self.had_text || self.turn.as_ref().is_some_and(|turn| turn.has_text);
        self.end_turn();
        let text = || message.string("result").filter(|text| !text.is_empty());
        if result.failed() && !result.was_aborted() {
            self.note(Note::Error, self.store.view.error.clone().unwrap_or_default());
            self.resting = State::Errored;
        } else if !has_text && let Some(text) = text() {
            self.note(Note::Info, text.text);
        }
    }

    /// Stops waiting for the turn. The CLI may yet go on with it, so its drafts are kept.
    fn give_up_turn(&mut self) {
        self.stop_compacting(Note::CompactingStopped, "");
        self.drop_permissions(false);
        self.had_text |= self.turn.take().is_some_and(|turn| turn.has_text);
        self.resting = State::Ready;
    }

    fn end_turn(&mut self) {
        self.main.end(&mut self.store);
        for call in std::mem::take(&mut self.running) {
            self.end_subagent(&call);
        }
        self.stop_compacting(Note::CompactingStopped, "");
        self.drop_permissions(true);
        (self.turn, self.had_text) = (None, false);
        self.resting = State::Ready;
    }

    fn end_process(&mut self) {
        self.end_turn();
        self.drop_permissions(false);
        for (_, mut thread) in self.subagents.drain() {
            thread.end(&mut self.store);
        }
        self.store.view.tasks.clear();
        self.stderr.clear();
        self.plain_prompt = None;
    }

    fn exit(&mut self, exit: &Exit) {
        let is_done = self.prints_text && *exit == Exit::Code(0);
        let died = !is_done && (self.turn.is_some() || self.resting == State::Starting);
        let errored = died || self.resting == State::Errored;
        let (stderr, lines): (Vec<_>, Vec<_>) = std::mem::take(&mut self.stderr).into_iter().unzip();
        let stderr = stderr.join("\n");
        self.end_process();
        if let Some((first, last)) = lines.first().zip(lines.last()).filter(|_| died && !stderr.is_empty()) {
            // The note is made of stderr's lines, and not of this one.
            let here = std::mem::replace(&mut self.store.here, Lines { last: last.last, ..*first });
            self.note(Note::Error, stderr);
            self.store.here = here;
        }
        if died || *exit != Exit::Code(0) {
            self.note(Note::Exit, exit.to_string());
        }
        self.resting = if errored { State::Errored } else { State::Ready };
    }
}
