//! Holds a client's answers to the rules. One can match the recording and still be of no use to the CLI.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::processes::FileLine;
use crate::capture::{Capture, Header, Side, Writer};
use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::check::rules::{Blame, Severity};
use crate::scrub::{Options, Scrubber};

pub struct Answers {
    /// The records that an answer's worth depends on: the header, and the client's `initialize`.
    opening: Vec<u8>,
    /// The CLI's open requests, by their ids.
    asked: HashMap<Value, (Vec<u8>, FileLine)>,
    /// About the first answer that breaks a rule.
    pub fault: Option<String>,
}

impl Answers {
    pub fn new(header: &Header) -> Self {
        let mut opening = Vec::new();
        // Writing to memory can't fail.
        let _ = Writer::new(&mut opening).header(header);
        Self { opening, asked: HashMap::new(), fault: None }
    }

    pub fn cli_wrote(&mut self, line: &[u8], place: &FileLine) {
        if let Some(mut request) = control_message(line).filter(|it| it["type"] == "control_request") {
            self.asked.insert(request["request_id"].take(), (line.into(), place.clone()));
        }
    }

    pub fn client_sent(&mut self, line: &[u8]) {
        let Some(message) = control_message(line).filter(|_| self.fault.is_none()) else { return };
        let line = [line.trim_ascii_end(), b"\n"].concat();
        if message["request"]["subtype"] == "initialize" {
            let _ = Writer::new(&mut self.opening).line(0, Side::Client, &line);
        } else if let Some((request, place)) = self.asked.remove(&message["response"]["request_id"]) {
            let mut records = Writer::new(self.opening.clone());
            let _ = records.line(0, Side::Cli, &request).and_then(|()| records.line(0, Side::Client, &line));
            self.fault = fault_at_end(records.into_inner()).map(|fault| format!("{place}: {fault}"));
        }
    }
}

fn control_message(line: &[u8]) -> Option<Value> {
    memchr::memmem::find(line, b"\"control_re").and_then(|_| serde_json::from_slice(line).ok())
}

fn fault_at_end(records: Vec<u8>) -> Option<String> {
    let capture = Capture::in_memory(Path::new(""), records);
    let checked = Replay::new(&Config::default()).check_wire(&capture, |_| {}).ok()?;
    let mut errors = checked.findings.iter().filter(|it| it.severity == Severity::Error && it.blame == Blame::Client);
    let error = errors.find(|it| it.place.line == checked.lines)?;
    Some(format!("{} ({})", Scrubber::new(&Options::default()).text(&error.message), error.rule))
}
