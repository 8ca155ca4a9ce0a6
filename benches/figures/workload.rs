//! Sound sessions of any size, the same each time.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

const WORDS: [&str; 16] = [
    "the",
    "ferry",
    "leaves",
    "at",
    "dawn",
    "so",
    "we",
    "open",
    "`tide.rs`",
    "and",
    "\"read\"",
    "a",
    "naïve",
    "→",
    "港",
    "chart\n",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Turns of thinking, a tool call and text, in which 95% of the lines are small deltas.
    Deltas,
    /// The same with no `result` until the end.
    OneTurn,
    /// One turn in which no tool call has its result until the end.
    OpenCalls,
    /// No deltas, and tool results of 2 MB.
    LargeLines,
}

struct Session {
    out: BufWriter<File>,
    written: usize,
    lines: u64,
    random: fastrand::Rng,
    id: String,
    has_deltas: bool,
}

pub fn write(path: &Path, shape: Shape, megabytes: usize) -> io::Result<()> {
    let (out, random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    let mut session =
        Session { out, written: 0, lines: 0, random, id: String::new(), has_deltas: shape != Shape::LargeLines };
    session.id = session.uuid();
    session.line(&json!({ "conform": 1, "argv": ["claude", "-p", "--output-format", "stream-json"] }))?;
    let (has_turns, mut open) = (matches!(shape, Shape::Deltas | Shape::LargeLines), Vec::new());
    while session.written < megabytes * 1_000_000 {
        if has_turns || session.lines == 1 {
            let prompt = json!({ "type": "user", "message": { "role": "user", "content": session.prose(20) } });
            session.record("client", "msg", prompt)?;
            session.say(json!({ "type": "system", "subtype": "init", "model": "claude-sonnet-5", "claude_code_version": "2.1.358" }))?;
        }
        let (call, command) = (format!("toolu_{}", session.uuid()), session.prose(20));
        let thinking = json!({ "type": "thinking", "thinking": session.prose(200), "signature": "c2ln" });
        session.reply(&[
            thinking,
            json!({ "type": "tool_use", "id": call, "name": "Bash", "input": { "command": command } }),
        ])?;
        open.push(call);
        if shape != Shape::OpenCalls {
            open.drain(..)
                .try_for_each(|call| session.tool_result(&call, if session.has_deltas { 500 } else { 400_000 }))?;
        }
        let text = session.prose(300);
        session.reply(&[json!({ "type": "text", "text": text })])?;
        if has_turns {
            session.result(&text)?;
        }
    }
    if !has_turns {
        open.iter().try_for_each(|call| session.tool_result(call, 5))?;
        session.result("")?;
    }
    session.record("client", "eof", true.into())?;
    session.record("cli", "exit", 0.into())?;
    session.out.flush()
}

impl Session {
    fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }

    fn prose(&mut self, words: usize) -> String {
        (0..words).flat_map(|_| [WORDS[self.random.usize(..WORDS.len())], " "]).collect()
    }

    fn line(&mut self, value: &Value) -> io::Result<()> {
        let line = value.to_string();
        (self.written, self.lines) = (self.written + line.len() + 1, self.lines + 1);
        writeln!(self.out, "{line}")
    }

    fn record(&mut self, from: &str, key: &str, value: Value) -> io::Result<()> {
        self.line(&json!({ "t": self.lines, "from": from, key: value }))
    }

    fn say(&mut self, mut message: Value) -> io::Result<()> {
        (message["session_id"], message["parent_tool_use_id"]) = (self.id.clone().into(), Value::Null);
        message["uuid"] = self.uuid().into();
        self.record("cli", "msg", message)
    }

    fn event(&mut self, event: Value) -> io::Result<()> {
        if self.has_deltas { self.say(json!({ "type": "stream_event", "event": event })) } else { Ok(()) }
    }

    fn reply(&mut self, blocks: &[Value]) -> io::Result<()> {
        let usage = json!({ "input_tokens": 12, "cache_read_input_tokens": 9000, "output_tokens": 40 });
        let id = format!("msg_{}", self.uuid());
        let message = |content| json!({ "model": "claude-sonnet-5", "id": id, "role": "assistant", "content": content, "usage": usage });
        self.event(json!({ "type": "message_start", "message": message(json!([])) }))?;
        for (index, block) in blocks.iter().enumerate() {
            let mut start = block.clone();
            let (delta, key, whole) = match block["type"].as_str() {
                Some(kind @ ("text" | "thinking")) => {
                    start[kind] = "".into();
                    (format!("{kind}_delta"), kind, block[kind].as_str().unwrap_or("").to_owned())
                }
                _ => (
                    "input_json_delta".into(),
                    "partial_json",
                    std::mem::replace(&mut start["input"], json!({})).to_string(),
                ),
            };
            self.event(json!({ "type": "content_block_start", "index": index, "content_block": start }))?;
            for piece in whole.chars().collect::<Vec<_>>().chunks(20) {
                let delta = json!({ "type": delta, key: String::from_iter(piece) });
                self.event(json!({ "type": "content_block_delta", "index": index, "delta": delta }))?;
            }
            self.say(json!({ "type": "assistant", "message": message(json!([block])) }))?;
            self.event(json!({ "type": "content_block_stop", "index": index }))?;
        }
        self.event(json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": usage }))?;
        self.event(json!({ "type": "message_stop" }))
    }

    fn tool_result(&mut self, call: &str, words: usize) -> io::Result<()> {
        let result = json!({ "type": "tool_result", "tool_use_id": call, "content": self.prose(words) });
        self.say(json!({ "type": "user", "message": { "role": "user", "content": [result] } }))
    }

    fn result(&mut self, text: &str) -> io::Result<()> {
        self.say(
            json!({ "type": "result", "subtype": "success", "is_error": false, "result": text, "duration_ms": 900 }),
        )
    }
}
