//! Where one process stands: its turn, its open requests, and what is known of it.

use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;

use super::outcome::Outcomes;
use super::requests::Pending;
use super::setup::Setup;
use super::streams::Streams;
use crate::capture::{Content, Entry, Exit, FlawKind, Form, Header, Record, Side, Startup};
use crate::check::rules::Place;
use crate::protocol::answers::Unusable;
use crate::protocol::{
    Body, Message, Part, PromptUuid, ResentLines, System, TurnRole, WaitingPrompts, fingerprint, kinds, wording,
};

#[derive(Default)]
pub struct Ledger {
    pub known: Vec<String>,
    /// Only conform's own session is judged, so what is slow to follow may be left out.
    pub is_brief: bool,
    pub form: Form,
    pub header: Header,
    pub version: Option<Version>,
    pub setup: Setup,
    /// Counts entries, across both files of a pair.
    pub now: u64,
    pub last: Place,
    /// How long an open turn was silent before this entry, with nothing asked of the client.
    pub silence: Option<u64>,
    pub client_spoke: bool,
    pub cli_spoke: bool,
    pub startup: Startup,
    pub turn: Option<Turn>,
    /// The turn that this entry, a `result`, ended.
    pub ended: Option<Turn>,
    /// When the last turn ended.
    pub result_at: u64,
    pub outcomes: Outcomes,
    pub is_idle: bool,
    /// The requests of the CLI's and of the client's that have no answer, by id.
    pub cli_requests: FxHashMap<String, Pending>,
    pub client_requests: FxHashMap<String, Pending>,
    /// The request that this entry answered.
    pub answered: Option<Pending>,
    /// Why the CLI can't use that answer.
    pub unusable_answer: Option<Unusable>,
    /// When the client last answered a request that was not waiting.
    pub stray_answer_at: u64,
    /// The earlier request whose id this entry uses again.
    pub same_request_id: Option<Place>,
    /// The line of each request of the CLI's, by the fingerprint of its id.
    pub(super) cli_request_lines: FxHashMap<u64, u64>,
    /// Ids that two lines have had, so that each may get two answers.
    pub(super) repeated_requests: FxHashSet<String>,
    /// This entry asks for a permission.
    pub is_asking: bool,
    /// The CLI's request that this entry cancelled.
    pub withdrawn: Option<Place>,
    /// The first request whose answer was written after stdin was closed.
    pub answered_after_eof: Option<Place>,
    /// The CLI's permission requests, by the call that they are about.
    pub(super) permission_for_call: FxHashMap<String, String>,
    pub cancelled: FxHashMap<String, Place>,
    pub(super) has_callbacks: bool,
    /// When each side last sent what may be a torn cancel.
    pub(super) client_torn_at: u64,
    pub(super) cli_torn_at: u64,
    pub streams: Streams,
    prompts: WaitingPrompts,
    /// Set if this entry is a prompt.
    pub prompt_uuid: Option<PromptUuid>,
    /// This entry says that the prompts which wait will not run.
    pub is_withdrawal: bool,
    /// A prompt whose `message.role` is not `user`, until the CLI is seen to take it.
    roleless_prompt: Option<Place>,
    resent: ResentLines,
    /// This entry is a line that the CLI sends again after compaction.
    pub is_resent: bool,
    uuid_lines: FxHashMap<u64, u64>,
    /// The earlier line whose uuid this entry has.
    pub same_uuid: Option<u64>,
    pub eof: Option<(Place, u64)>,
    /// The client sent a signal, or conform killed the CLI.
    pub signalled: bool,
    /// conform has kept some of the CLI's lines from the client.
    pub has_injected_loss: bool,
    /// The client started this process, or its next turn, for itself.
    pub is_own_process: bool,
    pub is_next_turn_own: bool,
    pub exit: Option<(Exit, Place)>,
    /// When each side last sent a line that could not be understood.
    client_damage: u64,
    cli_damage: u64,
    calls: FxHashMap<Box<str>, u64>,
    results: FxHashMap<Box<str>, u64>,
    /// For each block of this entry whose tool id was used before: its position, and the line of the first use.
    pub reused_ids: Vec<(usize, u64)>,
    sessions: FxHashSet<String>,
    /// Where the latest of them began.
    session_line: u64,
}

pub struct Turn {
    pub place: Place,
    pub since: u64,
    pub previous_result_at: u64,
    /// A prompt was sent while it ran, so another turn may follow at once.
    has_queue: bool,
    pub is_interrupted: bool,
    /// The client started it for itself, as for a title.
    pub is_own: bool,
}

impl Ledger {
    pub fn new(known: Vec<String>, is_brief: bool) -> Self {
        Self { known, is_brief, ..Self::default() }
    }

    /// Whether a line of that side's could not be understood, at or after the entry `since`. That has been reported,
    /// and explains whatever seems to be missing.
    pub fn is_damaged(&self, side: Side, since: u64) -> bool {
        let damage = if side == Side::Client { self.client_damage } else { self.cli_damage };
        damage > 0 && damage >= since
    }

    /// Whether the capture shows how the process was started. One that doesn't may have been trimmed by hand.
    pub fn is_whole(&self) -> bool {
        !self.header.argv.is_empty()
    }

    /// Whether this entry is a `result` with no other line of its turn before it.
    pub fn is_lone_result(&self) -> bool {
        self.ended.as_ref().is_some_and(|turn| turn.since == self.now)
    }

    /// Whether the CLI does anything with a line of this type from the client.
    pub fn cli_reads(&self, kind: &str) -> bool {
        kinds::CLIENT_TYPES.contains(&kind) || self.known.iter().any(|known| known == kind)
    }

    pub fn has_result(&self, id: &str) -> bool {
        self.results.contains_key(id)
    }

    pub fn has_called(&self, id: &str) -> bool {
        self.calls.contains_key(id)
    }

    pub fn is_before(&self, version: Version) -> Option<bool> {
        self.version.as_ref().map(|own| *own < version)
    }

    /// Where the process's lines end, and how.
    pub fn ending(&self) -> (&Place, String) {
        match &self.exit {
            Some((exit, place)) => (place, format!("the CLI ended here, with {exit}")),
            None => (&self.last, "the capture stops here".into()),
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        if let Record::Start(header) = entry.record {
            self.streams.end_all();
            let Self { known, is_brief, streams, resent, .. } = std::mem::take(self);
            let version = header.cli_version.as_deref().and_then(|version| version.parse().ok());
            *self = Self {
                known,
                is_brief,
                streams,
                resent,
                version,
                setup: Setup::new(header),
                startup: Startup::of(header),
                header: header.clone(),
                ..Self::default()
            };
        }
        self.now += 1;
        self.form = entry.form;
        (self.ended, self.answered, self.withdrawn) = (None, None, None);
        (self.unusable_answer, self.same_request_id, self.same_uuid, self.prompt_uuid) = (None, None, None, None);
        (self.is_asking, self.is_withdrawal, self.is_resent) = (false, false, false);
        self.reused_ids.clear();
        self.streams.finalized.clear();
        match &entry.record {
            Record::Aside if entry.unknown_sender().is_some() => {
                (self.client_damage, self.cli_damage) = (self.now, self.now)
            }
            Record::Aside => return,
            Record::Line(line) => match &line.content {
                Content::Message(message) => self.message(line.side, message, entry),
                Content::Invalid(flaw) if flaw.kind != FlawKind::PlainText => {
                    self.damage(line.side);
                    self.note_torn(line, flaw.kind);
                }
                // Stray text from the CLI is no lost message, but the client's ends the session.
                Content::Invalid(_) if line.side == Side::Client => self.damage(line.side),
                Content::Invalid(_) => self.startup.cli_wrote(line.bytes),
                Content::Text if line.side == Side::Cli && self.header.prints_text() => {
                    self.startup.cli_wrote(line.bytes)
                }
                Content::Text => {}
            },
            Record::Broken(flaw) if flaw.kind != FlawKind::Unfinished => {
                (self.client_damage, self.cli_damage) = (self.now, self.now);
                (self.client_torn_at, self.cli_torn_at) = (self.now, self.now);
            }
            Record::Eof => drop(self.eof.get_or_insert_with(|| (Place::of(entry), self.now))),
            Record::Signal(_) => self.note_signal(),
            Record::Exit(exit) => {
                self.exit = Some(((*exit).clone(), Place::of(entry)));
                self.streams.end_all();
                self.is_idle = true;
                if self.rejected_prompt().is_some() {
                    self.damage(Side::Client);
                }
            }
            _ => {}
        }
        (self.last.file, self.last.line) = (entry.file, entry.line);
    }

    pub fn note_signal(&mut self) {
        self.signalled = true;
        self.startup.client_signalled();
    }

    /// Whether this entry belongs to something that the client started for itself.
    #[inline]
    pub fn is_own(&self) -> bool {
        self.is_own_process || self.turn.as_ref().or(self.ended.as_ref()).is_some_and(|turn| turn.is_own)
    }

    /// Whether the client has begun to end the turn or the process, and so may tidy its view before the CLI has done.
    pub fn is_stopping(&self) -> bool {
        self.eof.is_some() || self.signalled || self.turn.as_ref().is_none_or(|turn| turn.is_interrupted)
    }

    /// The prompt whose role made the CLI exit.
    pub fn rejected_prompt(&self) -> Option<&Place> {
        self.roleless_prompt.as_ref().filter(|_| !self.signalled && matches!(self.exit, Some((Exit::Code(1), _))))
    }

    pub fn damage(&mut self, side: Side) {
        *(if side == Side::Client { &mut self.client_damage } else { &mut self.cli_damage }) = self.now;
    }

    fn open_turn(&mut self, entry: &Entry) -> &mut Turn {
        self.is_idle = false;
        let (since, previous_result_at) = (self.now, self.result_at);
        self.turn.get_or_insert_with(|| Turn {
            place: Place::of(entry),
            since,
            previous_result_at,
            has_queue: false,
            is_interrupted: false,
            is_own: std::mem::take(&mut self.is_next_turn_own),
        })
    }

    fn message(&mut self, side: Side, message: &Message, entry: &Entry) {
        if message.is_malformed() {
            self.damage(side);
        }
        self.follow_requests(side, message, entry);
        self.setup.observe(message, self.client_spoke);
        if side == Side::Client { self.client_sent(message, entry) } else { self.cli_sent(message, entry) }
    }

    fn client_sent(&mut self, message: &Message, entry: &Entry) {
        self.client_spoke = true;
        if message.kind.as_deref().is_some_and(|kind| !self.cli_reads(kind)) {
            self.damage(Side::Client);
        }
        if let (Body::User(_), Some(inner)) = (&message.body, message.get("message")) {
            self.prompt_uuid = Some(self.prompts.client_sent(message));
            if inner.string_at("role").as_deref() != Some("user") {
                self.roleless_prompt.get_or_insert_with(|| Place::new(entry, inner.span));
            }
        }
        match (&message.body, &mut self.turn) {
            (Body::User(_), Some(turn)) => (turn.has_queue, self.is_idle) = (true, false),
            (Body::User(_), None) if self.prompt_uuid != Some(PromptUuid::New) => self.is_idle = false,
            (Body::User(user), None) if user.queries => drop(self.open_turn(entry)),
            (Body::Request(request), Some(turn)) if &*request.subtype == "interrupt" => turn.is_interrupted = true,
            _ => {}
        }
    }

    fn cli_sent(&mut self, message: &Message, entry: &Entry) {
        self.cli_spoke = true;
        self.is_idle &= self.exit.is_none();
        self.startup.cli_sent(message);
        self.is_resent = self.resent.cli_sent(message);
        if self.is_resent {
            return;
        }
        // A capture of stdout alone holds no answers. If the turn goes on, the hooks and tools must have answered.
        if self.has_callbacks && !self.client_spoke && matches!(message.body, Body::User(_) | Body::Result(_)) {
            self.cli_requests.retain(|_, request| request.subtype == "can_use_tool");
            self.has_callbacks = false;
        }
        let role = message.turn_role();
        self.is_withdrawal = self.prompts.cli_sent(message, role);
        match role {
            TurnRole::Opens => drop(self.open_turn(entry)),
            TurnRole::Ends => {
                self.open_turn(entry);
                (self.ended, self.result_at) = (self.turn.take(), self.now);
                self.is_idle = self.ended.as_ref().is_some_and(|turn| !turn.has_queue);
            }
            TurnRole::FollowsPrompt | TurnRole::Unrelated if self.is_withdrawal => self.turn = None,
            TurnRole::FollowsPrompt | TurnRole::Unrelated => {}
        }
        match &message.body {
            Body::Stream(_) => {}
            Body::Response(_) => self.note_listed_requests(message),
            _ => {
                let uuid = message.uuid.as_deref().filter(|uuid| !uuid.is_empty() && !message.is_true("isReplay"));
                self.same_uuid = uuid.and_then(|uuid| self.uuid_lines.insert(fingerprint(uuid), entry.line));
            }
        }
        if let Body::System(System::Init) = message.body {
            self.roleless_prompt = None;
            let version = message.string("claude_code_version").and_then(|version| version.parse().ok());
            self.version = version.or(self.version.take());
            // A file of stdout may hold several sessions, and tool ids need differ only within one.
            if self.sessions.insert(message.session_id.as_deref().unwrap_or("").into()) && self.sessions.len() > 1 {
                self.session_line = entry.line;
            }
        }
        if let (Body::User(user), Some(turn), None) = (&message.body, &mut self.turn, &message.parent) {
            turn.is_interrupted |= user.texts().any(|text| wording::is_interrupt_note(text));
        }
        self.outcomes.observe(message, self.ended.as_ref());
        self.tool_ids(message, entry);
        self.streams.observe(message, entry, self.now);
    }

    fn tool_ids(&mut self, message: &Message, entry: &Entry) {
        if message.parts().is_empty() || message.is_true("isReplay") {
            return;
        }
        for (at, part) in message.parts().iter().enumerate() {
            let (uses, id) = match part {
                Part::ToolUse(call) => (&mut self.calls, &*call.id),
                Part::ToolResult(result) => {
                    // Without the client's lines, a call's result is the sign that its permission was settled.
                    let request = self.permission_for_call.remove(&*result.id).filter(|_| !self.client_spoke);
                    request.map(|id| self.cli_requests.remove(&id));
                    (&mut self.results, &*result.id)
                }
                _ => continue,
            };
            if let Some(first) = uses.insert(id.into(), entry.line).filter(|line| *line >= self.session_line)
                && message.get("supersedes").is_none()
            {
                self.reused_ids.push((at, first));
                self.damage(Side::Cli);
            }
        }
    }
}
