//! Writes small captures, and plays them on virtual time.

mod exchanges;
mod faults;

use super::*;
use crate::capture::Capture;

const STREAMING: &str = "claude --input-format stream-json";
const TIMEOUT: Duration = Duration::from_secs(10);

fn command(line: &str) -> Header {
    Header { argv: line.split(' ').map(str::to_owned).collect(), ..Header::default() }
}

fn options() -> Options {
    Options { pace: false, timeout: TIMEOUT, faults: Vec::new(), seed: 0, lenient: false }
}

fn processes(text: String) -> Vec<Process> {
    load(&[Capture::in_memory("c.jsonl", text.into_bytes())]).unwrap()
}

/// `>` starts a line of the client's, `<` one of the CLI's, and `$` a process. Each record takes 100 ms.
fn capture(records: &[String]) -> Vec<Process> {
    let record = |(at, record): (usize, &String)| match record.split_at(1) {
        ("$", line) => format!("{}\n", json!({"conform": 1, "argv": command(line).argv})),
        (">", line) => format!("{{\"t\":{at}00,\"from\":\"client\",\"msg\":{line}}}\n"),
        ("<", line) => format!("{{\"t\":{at}00,\"from\":\"cli\",\"msg\":{line}}}\n"),
        _ => format!("{{\"t\":{at}00,{record}}}\n"),
    };
    processes(records.iter().enumerate().map(record).collect())
}

fn client(line: impl AsRef<str>) -> String {
    format!(">{}", line.as_ref())
}

fn cli(line: impl AsRef<str>) -> String {
    format!("<{}", line.as_ref())
}

fn prompt(text: &str) -> String {
    json!({"type": "user", "message": {"role": "user", "content": text}}).to_string()
}

fn request(id: &str, request: Value) -> String {
    json!({"type": "control_request", "request_id": id, "request": request}).to_string()
}

fn ask(id: &str, subtype: &str) -> String {
    request(id, json!({"subtype": subtype}))
}

fn response(id: &str, payload: Value) -> String {
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": id, "response": payload}})
        .to_string()
}

fn ok(id: &str) -> String {
    response(id, json!({}))
}

const INIT: &str = r#"{"type":"system","subtype":"init","session_id":"00000000-0000-0000-0000-000000000001"}"#;
const RESULT: &str = r#"{"type":"result"}"#;
const EOF: &str = r#""from":"client","eof":true"#;
const EXIT: &str = r#""from":"cli","exit":0"#;

struct Rig {
    player: Player,
    now: Duration,
}

impl Rig {
    fn new(records: &[String]) -> Self {
        Self::with(records, STREAMING, options())
    }

    fn with(records: &[String], arguments: &str, options: Options) -> Self {
        let records = [&[format!("${STREAMING}")], records, &[EOF.into(), EXIT.into()]].concat();
        Self::playing(capture(&records).remove(0), arguments, options)
    }

    fn playing(process: Process, arguments: &str, options: Options) -> Self {
        Self { player: Player::new(process, command(arguments), None, options), now: Duration::ZERO }
    }

    fn plain(lines: &[&str], arguments: &str) -> Self {
        Self::playing(processes(lines.join("\n")).remove(0), arguments, options())
    }

    /// What happens with no time passing: lines, then the exit or the departure if there is one.
    fn seen(&mut self) -> Vec<String> {
        let mut seen = Vec::new();
        loop {
            match self.player.poll(self.now) {
                Ok(Output::Write(_, line)) => seen.push(String::from_utf8_lossy(line.trim_ascii_end()).into()),
                Ok(Output::WaitUntil(_)) => return seen,
                Ok(Output::Exit(exit)) => return [seen, vec![exit.to_string()]].concat(),
                Err(departure) => return [seen, vec![departure.to_string()]].concat(),
            }
        }
    }

    fn after(&mut self, time: Duration) -> Vec<String> {
        self.now += time;
        self.seen()
    }

    fn take(&mut self, input: Input) -> Vec<String> {
        self.player.receive(input);
        self.seen()
    }

    fn send(&mut self, line: impl AsRef<str>) -> Vec<String> {
        self.take(Input::Line(line.as_ref().into()))
    }
}

const NOTHING: [&str; 0] = [];

#[track_caller]
fn assert_departs(seen: Vec<String>, words: &str) {
    assert!(seen.last().is_some_and(|last| last.contains(words) && last.contains("expected")), "{seen:#?}");
}

fn one_turn() -> Vec<String> {
    vec![client(ask("1", "initialize")), cli(ok("1")), client(prompt("Hi")), cli(INIT), cli(RESULT)]
}
