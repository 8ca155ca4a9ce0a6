//! What has crossed the wire in one scenario. A client may run several CLI processes at once.

use std::collections::VecDeque;
use std::io;
use std::time::Instant;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::capture::{ApiRequest, Exit, Header, Remark, Side, Startup, Writer};
use crate::protocol;
use crate::protocol::wire::Wire;
use crate::scenario::{Observed, kind_of};
use crate::scrub;

#[rustfmt::skip]
const PLAIN_FLAGS: [&str; 7] = [
    "-p", "--print", "--input-format", "--output-format", "--verbose", "--include-partial-messages",
    "--permission-prompt-tool",
];

pub struct Process {
    /// The command line as the client gave it, and with the scenario's flags added.
    pub own_command: Header,
    pub command: Header,
    pub wire: Wire,
    pub startup: Startup,
    /// The CLI's messages, but for those of the turns that the client started for itself.
    pub received: Vec<Value>,
    /// How many of all its messages are no responses. That does not depend on what a client asks of it.
    pub unrequested: usize,
    /// The bodies of the client's requests, and its responses by their ids.
    pub requests: Vec<Value>,
    responses: FxHashMap<String, Value>,
    /// The ids of the permission requests that it has allowed, in time or not.
    pub allowed: Vec<Value>,
    /// The content of each of the client's prompts.
    pub prompts: Vec<Value>,
    pub stderr: Vec<String>,
    pub has_eof: bool,
    pub was_signalled: bool,
    /// conform has killed the CLI.
    pub was_killed: bool,
    pub exit: Option<Exit>,
    /// For each prompt that waits for its turn, and for the turn that runs: whether it is the client's own.
    pub waiting_turns: VecDeque<bool>,
    pub is_in_own_turn: bool,
    records: Vec<Vec<u8>>,
    /// While it rests: how many records it had at its last message.
    rests_at: Option<usize>,
    started: Instant,
}

impl Process {
    pub fn new(own_command: Header, command: Header) -> Self {
        let mut process = Self {
            own_command,
            startup: Startup::of(&command),
            command: command.clone(),
            wire: Wire::default(),
            received: Vec::new(),
            unrequested: 0,
            requests: Vec::new(),
            responses: FxHashMap::default(),
            allowed: Vec::new(),
            prompts: Vec::new(),
            stderr: Vec::new(),
            has_eof: false,
            was_signalled: false,
            was_killed: false,
            exit: None,
            waiting_turns: VecDeque::new(),
            is_in_own_turn: false,
            records: Vec::new(),
            rests_at: None,
            started: Instant::now(),
        };
        process.record(|writer, _| writer.header(&command));
        process
    }

    fn record(&mut self, write: impl FnOnce(&mut Writer<&mut Vec<u8>>, u64) -> io::Result<()>) {
        // Writing to memory can't fail.
        let time = self.started.elapsed().as_millis() as u64;
        let _ = write(&mut Writer::new(self.records.push_mut(Vec::new())), time);
    }

    pub fn remark(&mut self, remark: &Remark) {
        self.record(|writer, time| writer.remark(time, remark));
    }

    /// What follows a fault counts for the view, even after a turn.
    pub fn mark_fault(&mut self, name: &str) {
        self.remark(&Remark::Fault(name.into()));
        self.rests_at = None;
    }

    /// Puts a remark after the first so many records.
    pub fn remark_at(&mut self, at: usize, remark: &Remark) {
        self.remark(remark);
        self.records[at..].rotate_right(1);
        self.rests_at = self.rests_at.map(|rest| rest + usize::from(rest >= at));
    }

    pub fn api_request(&mut self, request: &ApiRequest) {
        if self.exit.is_none() {
            self.record(|writer, time| writer.api_request(time, request));
        }
    }

    /// `message` is null for a line that is none.
    pub fn client_sent(&mut self, line: &[u8], mut message: Value) {
        self.record(|writer, time| writer.line(time, Side::Client, line));
        if message["response"]["response"]["behavior"] == "allow" {
            self.allowed.push(message["response"]["request_id"].clone());
        }
        if let Some(request) = self.wire.client_sent(&message) {
            self.responses.insert(request.id.to_string(), message["response"].take());
        } else if message["type"] == "control_request" {
            self.requests.push(message["request"].take());
        } else if message["type"] == "user" {
            self.prompts.extend(message.pointer_mut("/message/content").map(Value::take));
        }
        self.rests_at.take_if(|_| !self.wire.is_resting);
    }

    pub fn client_closed(&mut self) {
        self.has_eof = true;
        self.record(|writer, time| writer.eof(time));
    }

    pub fn client_signalled(&mut self, name: &str) {
        self.was_signalled = true;
        self.startup.client_signalled();
        self.record(|writer, time| writer.signal(time, name));
    }

    pub fn killed(&mut self) {
        self.was_killed = true;
        self.remark(&Remark::Fault("kill".into()));
    }

    pub fn cli_wrote(&mut self, side: Side, line: &[u8], message: Option<Value>) {
        self.record(|writer, time| writer.line(time, side, line));
        if side == Side::Stderr {
            return self.stderr.push(String::from_utf8_lossy(line).trim_end().into());
        }
        self.startup.cli_wrote(line);
        self.cli_sent(message);
    }

    /// Follows the CLI, whether or not the client gets the line.
    pub fn cli_sent(&mut self, message: Option<Value>) {
        let Some(message) = message else { return };
        if message["subtype"] == "init" {
            self.is_in_own_turn = self.waiting_turns.pop_front() == Some(true);
            // The person's prompts merge while they wait.
            while !self.is_in_own_turn && self.waiting_turns.pop_front_if(|is_own| !*is_own).is_some() {}
        }
        self.wire.cli_sent(&message);
        self.rests_at = self.wire.is_resting.then_some(self.records.len());
        self.unrequested += usize::from(message["type"] != "control_response");
        let is_own = self.is_in_own_turn;
        self.is_in_own_turn &= message["type"] != "result";
        self.received.extend((!is_own).then_some(message));
    }

    pub fn exited(&mut self, exit: Exit) {
        self.record(|writer, time| writer.exit(time, &exit));
        self.exit = Some(exit);
        self.wire.cli_requests.clear();
    }

    pub fn is_closing(&self) -> bool {
        self.has_eof || self.was_signalled
    }

    pub fn is_in_turn(&self) -> bool {
        !self.wire.is_resting && self.exit.is_none()
    }

    pub fn was_prompted(&self) -> bool {
        self.wire.is_prompted
            || self.wire.is_in_turn
            || self.last_result().is_some()
            || self.command.reads_plain_prompt()
    }

    /// Whether its client asks for nothing that conform's own does not.
    pub fn is_plain(&self) -> bool {
        let mut flags = self.own_command.argv.iter().filter(|arg| arg.starts_with('-'));
        let is_usual = |flag: &String| PLAIN_FLAGS.contains(&flag.split('=').next().unwrap_or_default());
        let asks_more =
            |request: &Value| request.as_object().is_some_and(|it| it.values().filter(|it| !it.is_null()).count() > 1);
        flags.all(is_usual)
            && self.own_command.has_any(&["--permission-prompt-tool"])
            && !self.requests.iter().any(asks_more)
    }

    pub fn has_refused(&self) -> bool {
        !self.was_killed && self.exit.as_ref().is_some_and(|exit| self.startup.is_refusal(exit))
    }

    /// Whether conform killed it before it had finished any turn.
    pub fn has_died_in_turn(&self) -> bool {
        self.was_killed && self.last_result().is_none() && self.exit != Some(Exit::Code(0))
    }

    /// Whether its stdout has a line for each message.
    pub fn has_lines(&self) -> bool {
        self.command.flag("--output-format") == Some("stream-json")
    }

    /// The body of the client's first request of this subtype.
    pub fn request(&self, subtype: &str) -> Option<&Value> {
        self.requests.iter().find(|request| request["subtype"] == subtype)
    }

    /// How many requests of this subtype the client has made.
    pub fn requests_of(&self, subtype: &str) -> usize {
        self.requests.iter().filter(|request| request["subtype"] == subtype).count()
    }

    pub fn responses(&self) -> impl Iterator<Item = &Value> {
        self.responses.values()
    }

    pub fn response_to(&self, id: &Value) -> Option<&Value> {
        self.responses.get(&id.to_string())
    }

    pub fn last_result(&self) -> Option<&Value> {
        self.received.iter().rfind(|line| line["type"] == "result")
    }

    /// How things stand, for a failure's message.
    pub fn summary(&self) -> String {
        let state = match (&self.exit, self.wire.cli_requests.first(), self.received.last()) {
            (Some(exit), ..) => format!("the CLI ended with {exit}"),
            (_, Some(request), _) => format!("the CLI is waiting for an answer to `{}`", kind_of(&request.message)),
            (.., Some(message)) => format!("the CLI's last message was `{}`", kind_of(message)),
            (.., None) => "the CLI has written no message".to_owned(),
        };
        let stderr = self.stderr.iter().take(5).map(|line| format!("\n  stderr: {}", scrub::quoted(line, 200)));
        state + &stderr.collect::<String>()
    }

    /// Where a view is to be judged. Some clients end the CLI after each turn, so how far that has got must not count.
    pub fn position(&self) -> usize {
        self.rests_at.unwrap_or(self.records.len())
    }

    pub fn records(&self) -> &[Vec<u8>] {
        &self.records
    }
}

/// The message that a line holds.
pub fn message_in(line: &[u8]) -> Option<Value> {
    protocol::value(&*String::from_utf8_lossy(line)).filter(Value::is_object)
}

#[derive(Default)]
pub struct Traffic {
    pub processes: Vec<Process>,
    /// The processes that the person has prompted, in that order. A client may start others, to list models, to warm
    /// one up, or for calls of its own.
    pub conversation: Vec<usize>,
    pub api_requests: Vec<ApiRequest>,
}

impl Traffic {
    pub fn current(&self) -> Option<&Process> {
        self.conversation.last().map(|index| &self.processes[*index])
    }

    /// The other processes come first, so that the conversation stays in one piece.
    pub fn capture(&self) -> Vec<u8> {
        let others = (0..self.processes.len()).filter(|index| !self.conversation.contains(index));
        let processes = others.chain(self.conversation.iter().copied()).map(|index| &self.processes[index]);
        processes.filter(|it| it.command.is_session()).flat_map(Process::records).flatten().copied().collect()
    }

    pub fn observed(&self) -> Observed<'_> {
        let processes = || self.conversation.iter().map(|index| &self.processes[*index]);
        Observed {
            messages: processes().flat_map(|process| &process.received).collect(),
            stderr: processes().flat_map(|process| &process.stderr).collect(),
            api_requests: &self.api_requests,
            exit: self.current().and_then(|process| process.exit.as_ref()),
        }
    }
}
