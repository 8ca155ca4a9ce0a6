//! What the stand-in has recorded of a live client so far, which may run several CLI processes at once.

use serde_json::Value;

use crate::capture::{ApiRequest, Exit, Header, Writer};
use crate::protocol;

#[derive(Default)]
pub struct Process {
    /// The command line as the client gave it.
    pub own_command: Header,
    /// The same with the scenario's flags added.
    pub command: Header,
    /// The client's messages, and the CLI's.
    pub sent: Vec<Value>,
    pub received: Vec<Value>,
    /// The client has closed stdin or sent a signal.
    pub is_closing: bool,
    pub was_signalled: bool,
    pub exit: Option<Exit>,
    records: Vec<u8>,
    lines: u64,
    time: u64,
    /// While no turn is under way after a `result`: the line of the last message.
    rests_at: Option<u64>,
}

impl Process {
    pub fn is_resting(&self) -> bool {
        self.rests_at.is_some()
    }

    /// How many messages the CLI has sent, other than responses. That does not depend on what a client asks of it.
    pub fn unrequested_count(&self) -> usize {
        self.received.iter().filter(|line| line["type"] != "control_response").count()
    }

    /// The body of the client's first request of this subtype.
    pub fn request(&self, subtype: &str) -> Option<&Value> {
        self.sent.iter().map(|line| &line["request"]).find(|request| request["subtype"] == subtype)
    }

    /// Whether the slash command has reached the CLI as one, on stdin or as an argument.
    pub fn has_command(&self, command: &str) -> bool {
        let starts = |text: &str| text.starts_with(command);
        let mut blocks = self.sent.iter().filter_map(|line| line["message"]["content"].as_array()).flatten();
        self.command.reads_plain_prompt()
            || self.sent.iter().filter_map(super::Plan::typed_text).any(starts)
            || blocks.any(|block| block["text"].as_str().is_some_and(starts))
    }

    /// The client's response to one of the CLI's requests.
    pub fn response_to(&self, request: &Value) -> Option<&Value> {
        self.sent.iter().map(|line| &line["response"]).find(|it| it["request_id"] == request["request_id"])
    }

    pub fn is_open(&self, request: &Value) -> bool {
        let cancels = |it: &Value| it["type"] == "control_cancel_request" && it["request_id"] == request["request_id"];
        self.exit.is_none() && self.response_to(request).is_none() && !self.received.iter().any(cancels)
    }

    /// The CLI's requests that still need an answer, oldest first.
    pub fn open_requests(&self) -> impl Iterator<Item = &Value> {
        self.received.iter().filter(|line| line["type"] == "control_request" && self.is_open(line))
    }

    /// Adds a record that the stand-in can't write.
    fn append(&mut self, record: impl FnOnce(&mut Writer<&mut Vec<u8>>, u64) -> std::io::Result<()>) {
        self.lines += u64::from(record(&mut Writer::new(&mut self.records), self.time).is_ok());
    }
}

/// A place between two records, which stays the same as the processes go on.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    process: usize,
    lines: u64,
}

#[derive(Default)]
pub struct Traffic {
    pub processes: Vec<Process>,
    /// The processes that have had a prompt, in the order of their first.
    prompted: Vec<usize>,
    /// How many prompts have reached a CLI.
    pub prompts: usize,
}

impl Traffic {
    /// Gives the new process's index.
    pub fn start(&mut self, own_command: Header, command: Header) -> usize {
        let (index, has_prompt) = (self.processes.len(), command.reads_plain_prompt());
        self.processes.push(Process { own_command, command, ..Process::default() });
        if has_prompt {
            self.note_prompt(index);
        }
        index
    }

    fn note_prompt(&mut self, index: usize) {
        self.prompts += 1;
        if !self.prompted.contains(&index) {
            self.prompted.push(index);
        }
    }

    /// The process that holds the conversation. A client may start others, to list models or to warm one up.
    pub fn current(&self) -> Option<(usize, &Process)> {
        self.prompted.last().map(|index| (*index, &self.processes[*index]))
    }

    /// Takes one whole record, with its newline.
    pub fn record(&mut self, index: usize, bytes: &[u8]) {
        let process = &mut self.processes[index];
        process.records.extend_from_slice(bytes);
        process.lines += 1;
        let mut record = protocol::value(bytes).unwrap_or_default();
        process.time = record["t"].as_u64().unwrap_or(process.time);
        match (record.get_mut("msg").map(Value::take), record["from"].as_str()) {
            (Some(message), Some("client")) => {
                let is_prompt = message["type"] == "user";
                process.sent.push(message);
                if is_prompt {
                    process.rests_at = None;
                    self.note_prompt(index);
                }
            }
            (Some(message), _) => {
                let goes_on = message["subtype"] == "init" || message["type"] == "control_request";
                let is_resting = message["type"] == "result" || (process.is_resting() && !goes_on);
                process.rests_at = is_resting.then_some(process.lines);
                process.received.push(message);
            }
            (None, Some("client")) => {
                process.was_signalled |= record["signal"].is_string();
                process.is_closing |= record["eof"] == true || process.was_signalled;
            }
            (None, Some("cli")) => {
                let signal = record["signal"].as_str().map(|name| Exit::Signal(name.into()));
                process.exit = record["exit"].as_i64().map(Exit::Code).or(signal);
            }
            _ => {}
        }
    }

    /// The stand-in has gone. Only SIGKILL keeps it from recording the exit.
    pub fn end(&mut self, index: usize) {
        let process = &mut self.processes[index];
        if process.exit.is_none() {
            let exit = Exit::Signal("SIGKILL".into());
            if process.lines == 0 {
                let header = process.command.clone();
                process.append(|writer, _| writer.header(&header));
            }
            process.append(|writer, time| writer.signal(time, "SIGKILL"));
            process.append(|writer, time| writer.exit(time, &exit));
            (process.exit, process.is_closing, process.was_signalled) = (Some(exit), true, true);
        }
    }

    pub fn api_request(&mut self, request: &ApiRequest) {
        let current = self.prompted.last().map(|index| &mut self.processes[*index]);
        if let Some(process) = current.filter(|process| process.lines > 0 && process.exit.is_none()) {
            process.append(|writer, time| writer.api_request(time, request));
        }
    }

    /// Where a view is to be judged. Some clients end the CLI after each turn, so how far that has got must not count.
    pub fn position(&self) -> Option<Position> {
        self.current().map(|(process, it)| Position { process, lines: it.rests_at.unwrap_or(it.lines) })
    }

    /// The order in the capture: processes with no prompt come first, so that the conversation stays in one piece.
    fn order(&self) -> impl Iterator<Item = usize> {
        (0..self.processes.len()).filter(|index| !self.prompted.contains(index)).chain(self.prompted.iter().copied())
    }

    /// The last line of the capture before the position.
    pub fn line_of(&self, position: Position) -> u64 {
        let before = self.order().take_while(|index| *index != position.process);
        before.map(|index| self.processes[index].lines).sum::<u64>() + position.lines
    }

    pub fn capture(&self) -> Vec<u8> {
        self.order().map(|index| &self.processes[index].records[..]).collect::<Vec<_>>().concat()
    }
}
