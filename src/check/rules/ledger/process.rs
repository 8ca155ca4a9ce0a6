//! Where one process stands: its turn, its open requests, and what is known of it.

use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;

use super::streams::Streams;
use crate::capture::{Content, Entry, Exit, FlawKind, Form, Header, Record, Side, Startup};
use crate::check::rules::Place;
use crate::protocol::{Body, Message, Part, System, TurnRole};

#[derive(Default)]
pub struct Ledger {
    pub known: Vec<String>,
    pub form: Form,
    pub header: Header,
    pub version: Option<Version>,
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
    pub is_idle: bool,
    /// The requests of the CLI's and of the client's that have no answer, by id.
    pub cli_requests: FxHashMap<String, Pending>,
    pub client_requests: FxHashMap<String, Pending>,
    /// The request that this entry answered.
    pub answered: Option<Pending>,
    /// This entry asks for a permission.
    pub is_asking: bool,
    /// The CLI's request that this entry cancelled.
    pub withdrawn: Option<Place>,
    /// The first request whose answer was written after stdin was closed.
    pub answered_after_eof: Option<Place>,
    /// The CLI's permission requests, by the call that they are about.
    permission_for_call: FxHashMap<String, String>,
    pub cancelled: FxHashMap<String, Place>,
    has_callbacks: bool,
    pub streams: Streams,
    pub eof: Option<(Place, u64)>,
    pub signalled: bool,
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
    /// A prompt was sent while it ran, so another turn may follow at once.
    has_queue: bool,
    pub is_interrupted: bool,
}

pub struct Pending {
    pub subtype: String,
    pub place: Place,
    pub since: u64,
}

impl Ledger {
    pub fn new(known: Vec<String>) -> Self {
        Self { known, ..Self::default() }
    }

    /// Whether a line that the side sent since then was lost, which explains whatever seems to be missing.
    pub fn is_damaged(&self, side: Side, since: u64) -> bool {
        let damage = if side == Side::Client { self.client_damage } else { self.cli_damage };
        damage > 0 && damage >= since
    }

    pub fn awaits_client(&self) -> bool {
        !self.cli_requests.is_empty()
    }

    /// Whether closing stdin is why the CLI's request has no answer: it was asked afterwards, or the CLI went on
    /// without the answer to a result.
    pub fn was_cut_off(&self, request: &Pending) -> bool {
        self.eof.as_ref().is_some_and(|(_, closed)| request.since > *closed || self.result_at > *closed)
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
            let (known, streams) = (std::mem::take(&mut self.known), std::mem::take(&mut self.streams));
            let version = header.cli_version.as_deref().and_then(|version| version.parse().ok());
            *self = Self { known, streams, version, header: header.clone(), ..Self::default() };
        }
        self.now += 1;
        self.form = entry.form;
        (self.ended, self.answered, self.withdrawn) = (None, None, None);
        self.is_asking = false;
        self.reused_ids.clear();
        self.streams.finalized.clear();
        match &entry.record {
            Record::Aside => return,
            Record::Line(line) => match &line.content {
                Content::Message(message) => self.message(line.side, message, entry),
                Content::Invalid(flaw) if flaw.kind != FlawKind::PlainText => self.damage(line.side),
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
            }
            Record::Eof => drop(self.eof.get_or_insert_with(|| (Place::of(entry), self.now))),
            Record::Signal(_) => {
                self.signalled = true;
                self.startup.client_signalled();
            }
            Record::Exit(exit) => {
                self.exit = Some(((*exit).clone(), Place::of(entry)));
                self.streams.end_all();
                self.is_idle = true;
            }
            _ => {}
        }
        (self.last.file, self.last.line) = (entry.file, entry.line);
    }

    fn damage(&mut self, side: Side) {
        *(if side == Side::Client { &mut self.client_damage } else { &mut self.cli_damage }) = self.now;
    }

    fn open_turn(&mut self, entry: &Entry) -> &mut Turn {
        self.is_idle = false;
        let since = self.now;
        self.turn.get_or_insert_with(|| Turn {
            place: Place::of(entry),
            since,
            has_queue: false,
            is_interrupted: false,
        })
    }

    fn message(&mut self, side: Side, message: &Message, entry: &Entry) {
        if message.is_malformed() {
            self.damage(side);
        }
        let (own, other) = match side {
            Side::Client => (&mut self.client_requests, &mut self.cli_requests),
            _ => (&mut self.cli_requests, &mut self.client_requests),
        };
        match &message.body {
            Body::Request(request) => {
                let (subtype, place) = (request.subtype.to_string(), Place::new(entry, request.subtype.span));
                own.insert(request.id.to_string(), Pending { subtype, place, since: self.now });
                self.cancelled.remove(&*request.id);
                self.is_asking = side == Side::Cli && request.asks_permission();
                self.has_callbacks |= !request.asks_permission();
                if let Some(call) = request.fields.string_at("tool_use_id").filter(|_| request.asks_permission()) {
                    self.permission_for_call.insert(call.to_string(), request.id.to_string());
                }
            }
            Body::Response(response) => {
                self.answered = other.remove(&*response.id);
                if let (Some(turn), Some(request)) = (&mut self.turn, &self.answered) {
                    turn.is_interrupted &= response.succeeded || request.subtype != "interrupt";
                }
                if side == Side::Client && self.eof.is_some() && self.answered_after_eof.is_none() {
                    self.answered_after_eof = self.answered.as_ref().map(|request| request.place.clone());
                }
                if self.answered.is_none() && side == Side::Cli {
                    // The CLI echoes an answer, which may be all that a capture shows of it.
                    own.remove(&*response.id);
                }
            }
            Body::Cancel(id) => {
                let request = own.remove(&**id).or_else(|| other.remove(&**id));
                self.withdrawn = request.map(|request| request.place).filter(|_| side == Side::Cli);
                self.cancelled.insert(id.to_string(), Place::of(entry));
            }
            _ => {}
        }
        if side == Side::Client { self.client_sent(message, entry) } else { self.cli_sent(message, entry) }
    }

    fn client_sent(&mut self, message: &Message, entry: &Entry) {
        self.client_spoke = true;
        match (&message.body, &mut self.turn) {
            (Body::User(_), Some(turn)) => (turn.has_queue, self.is_idle) = (true, false),
            (Body::User(user), None) if user.queries => drop(self.open_turn(entry)),
            (Body::Request(request), Some(turn)) if &*request.subtype == "interrupt" => turn.is_interrupted = true,
            _ => {}
        }
    }

    fn cli_sent(&mut self, message: &Message, entry: &Entry) {
        self.cli_spoke = true;
        self.is_idle &= self.exit.is_none();
        self.startup.cli_sent(message);
        // A capture of stdout alone holds no answers. If the turn goes on, the hooks and tools must have answered.
        if self.has_callbacks && !self.client_spoke && matches!(message.body, Body::User(_) | Body::Result(_)) {
            self.cli_requests.retain(|_, request| request.subtype == "can_use_tool");
            self.has_callbacks = false;
        }
        match message.turn_role() {
            TurnRole::Opens => drop(self.open_turn(entry)),
            TurnRole::Ends => {
                self.open_turn(entry);
                (self.ended, self.result_at) = (self.turn.take(), self.now);
                self.is_idle = self.ended.as_ref().is_some_and(|turn| !turn.has_queue);
            }
            TurnRole::FollowsPrompt | TurnRole::Unrelated => {}
        }
        if let Body::System(System::Init) = message.body {
            let version = message.string("claude_code_version").and_then(|version| version.parse().ok());
            self.version = version.or(self.version.take());
            // A file of stdout may hold several sessions, and tool ids need differ only within one.
            if self.sessions.insert(message.session_id.as_deref().unwrap_or("").into()) && self.sessions.len() > 1 {
                self.session_line = entry.line;
            }
        }
        if let (Body::User(user), Some(turn), None) = (&message.body, &mut self.turn, &message.parent) {
            turn.is_interrupted |= user.texts().any(|text| text.starts_with("[Request interrupted"));
        }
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
