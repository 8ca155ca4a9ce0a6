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
    /// No deltas, and turns of a few words, each with a subagent.
    SmallTurns,
    /// One message whose blocks all start before the first one stops.
    OpenBlocks,
    /// One tool result of the whole size.
    HugeLine,
}

struct Session {
    out: BufWriter<File>,
    written: usize,
    lines: u64,
    random: fastrand::Rng,
    id: String,
    /// The call whose subagent is speaking.
    parent: Option<String>,
    has_deltas: bool,
}

pub fn write(path: &Path, shape: Shape, megabytes: usize) -> io::Result<()> {
    let (out, random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    let has_deltas = !matches!(shape, Shape::LargeLines | Shape::SmallTurns);
    let mut session = Session { out, written: 0, lines: 0, random, id: String::new(), parent: None, has_deltas };
    session.id = session.uuid();
    let argv = ["claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json"];
    session.line(&json!({ "conform": 1, "argv": argv }))?;
    let size = megabytes * 1_000_000;
    while session.written < size {
        session.prompt()?;
        let answer = match shape {
            Shape::Deltas => session.round(500)?,
            Shape::LargeLines => session.round(400_000)?,
            Shape::HugeLine => session.round(size / 5)?,
            Shape::SmallTurns => session.subagent()?,
            Shape::OneTurn => session.until(size, |session| session.round(500))?.pop().unwrap_or_default(),
            Shape::OpenCalls => session.open_calls(size)?,
            Shape::OpenBlocks => session.open_blocks(size)?,
        };
        session.say(json!({
            "type": "result", "subtype": "success", "is_error": false, "result": answer,
            "duration_ms": 900, "total_cost_usd": 0.25,
        }))?;
    }
    session.record("client", "eof", true.into())?;
    session.record("cli", "exit", 0.into())?;
    session.out.flush()
}

impl Session {
    fn prompt(&mut self) -> io::Result<()> {
        let prompt = json!({ "type": "user", "message": { "role": "user", "content": self.prose(20) } });
        self.record("client", "msg", prompt)?;
        self.say(
            json!({ "type": "system", "subtype": "init", "model": "claude-sonnet-5", "claude_code_version": "2.1.358" }),
        )
    }

    fn until<T>(&mut self, size: usize, mut step: impl FnMut(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        std::iter::from_fn(|| (self.written < size).then(|| step(self))).collect()
    }

    /// Gives the call's id.
    fn think_and_call(&mut self, tool: &str, words: usize) -> io::Result<String> {
        let call = format!("toolu_{}", self.uuid());
        let thinking = json!({ "type": "thinking", "thinking": self.prose(words), "signature": "c2ln" });
        let input = json!({ "command": self.prose(words / 10) });
        self.reply(&[thinking, json!({ "type": "tool_use", "id": call, "name": tool, "input": input })])?;
        Ok(call)
    }

    fn answer(&mut self, words: usize) -> io::Result<String> {
        let text = self.prose(words);
        self.reply(&[json!({ "type": "text", "text": text })]).map(|()| text)
    }

    fn round(&mut self, result_words: usize) -> io::Result<String> {
        let call = self.think_and_call("Bash", 200)?;
        self.tool_result(&call, result_words)?;
        self.answer(300)
    }

    fn subagent(&mut self) -> io::Result<String> {
        let agent = self.think_and_call("Agent", 10)?;
        self.parent = Some(agent.clone());
        let call = self.think_and_call("Bash", 10)?;
        self.tool_result(&call, 5)?;
        self.answer(5)?;
        self.parent = None;
        self.tool_result(&agent, 5)?;
        self.answer(10)
    }

    fn open_calls(&mut self, size: usize) -> io::Result<String> {
        let calls = self.until(size, |session| session.think_and_call("Bash", 200))?;
        calls.iter().try_for_each(|call| self.tool_result(call, 5))?;
        self.answer(300)
    }

    fn open_blocks(&mut self, size: usize) -> io::Result<String> {
        let (mut count, block) = (0, json!({ "type": "text", "text": "" }));
        self.event(json!({ "type": "message_start", "message": { "id": "msg_1", "content": [] } }))?;
        self.until(size / 3, |session| {
            count += 1;
            session.event(json!({ "type": "content_block_start", "index": count - 1, "content_block": block }))
        })?;
        for index in 0..count {
            let text = self.prose(2);
            let delta = json!({ "type": "text_delta", "text": text });
            self.event(json!({ "type": "content_block_delta", "index": index, "delta": delta }))?;
            let message = json!({ "id": "msg_1", "content": [{ "type": "text", "text": text }] });
            self.say(json!({ "type": "assistant", "message": message }))?;
            self.event(json!({ "type": "content_block_stop", "index": index }))?;
        }
        self.event(json!({ "type": "message_stop" }))?;
        self.answer(5)
    }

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
        (message["session_id"], message["parent_tool_use_id"]) = (json!(self.id), json!(self.parent));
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
}
