//! A session in memory, and the edits that make another of it.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use serde_json::{Value, json};

use super::line::{Line, merged, set};
use super::under_way::{Phase, UnderWay};
use crate::capture::{Capture, Form, ReadError, Remark, Writer};
use crate::protocol::SYNTHETIC_MODEL;

/// How much of a capture is varied, so that memory and time don't grow with it.
pub const VARIED_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Variant {
    lines: Vec<Line>,
    /// What is under way before each line.
    phases: Vec<Option<Phase>>,
    /// Whether each line belongs to a turn or a process that the client ran for itself, which is not varied.
    is_own: Vec<bool>,
    /// How many edits made it. New ids hold the number, so that no two edits give the same.
    edits: usize,
}

/// What to do at each index of a session: the lines to put before it, and whether its own line goes.
#[derive(Default)]
pub struct Edit(BTreeMap<usize, (Vec<Line>, bool)>);

impl Edit {
    pub fn insert(mut self, before: usize, lines: impl IntoIterator<Item = Line>) -> Self {
        self.0.entry(before).or_default().0.extend(lines);
        self
    }

    pub fn remove(mut self, indices: impl IntoIterator<Item = usize>) -> Self {
        indices.into_iter().for_each(|at| self.0.entry(at).or_default().1 = true);
        self
    }

    pub fn replace(self, at: usize, line: Line) -> Self {
        self.insert(at, [line]).remove([at])
    }

    pub fn concerns_own_turn(&self, session: &Variant) -> bool {
        self.0.keys().any(|at| session.is_own.get(*at) == Some(&true))
    }

    /// Whether it adds, changes or removes anything that the client sends.
    pub fn concerns_client(&self, session: &Variant) -> bool {
        self.0.iter().any(|(at, (added, is_removed))| {
            added.iter().any(Line::is_from_client) || (*is_removed && session[*at].is_from_client())
        })
    }
}

enum Cutoff {
    Unreadable(ReadError),
    Enough,
}

impl From<ReadError> for Cutoff {
    fn from(error: ReadError) -> Self {
        Cutoff::Unreadable(error)
    }
}

impl Variant {
    /// The capture's first turns, and whether that is all of it. A history is no session on a wire, so it has none.
    pub fn read(capture: &Capture) -> Result<(Self, bool), ReadError> {
        let (mut lines, mut size) = (Vec::new(), 0);
        let read = capture.read(|entry| {
            size += entry.raw.len();
            if size > VARIED_BYTES || entry.form == Form::SessionFile {
                return Err(Cutoff::Enough);
            }
            lines.extend(Line::of(entry, lines.len()));
            Ok(())
        });
        match read {
            Err(Cutoff::Unreadable(error)) => return Err(error),
            Err(Cutoff::Enough) => lines.truncate(lines.iter().rposition(|it| it.is("result")).map_or(0, |at| at + 1)),
            Ok(()) => {}
        }
        Ok((Self::new(lines, 0), read.is_ok()))
    }

    fn new(lines: Vec<Line>, edits: usize) -> Self {
        let mut under_way = UnderWay::default();
        let phase_before = |line: &Line| (under_way.phase(), under_way.observe(line)).0;
        Self { phases: lines.iter().map(phase_before).collect(), is_own: own_lines(&lines), lines, edits }
    }

    /// A remark stays with the line that it is about.
    pub fn only(&self, stays: impl Fn(usize) -> bool) -> Self {
        let lines = (0..self.len()).filter(|at| stays(self.remarked_on(*at).unwrap_or(*at)));
        Self::new(lines.map(|at| self[at].clone()).collect(), self.edits)
    }

    /// The prompt that the remark at `at` is about, or else the header of its process.
    pub fn remarked_on(&self, at: usize) -> Option<usize> {
        let is_about_prompt = !matches!(self[at].remark()?, Remark::Fault(_));
        let prompt = self.next_from(at, |line| line.is("client/user")).filter(|_| is_about_prompt);
        prompt.or_else(|| self.last_before(at, |line| line.is("start")))
    }

    pub fn edited(&self, mut edit: Edit) -> Self {
        let mut lines = Vec::new();
        for at in 0..=self.len() {
            let (added, is_removed) = edit.0.remove(&at).unwrap_or_default();
            for line in added {
                lines.push(self.stamped(line, at, &lines));
            }
            lines.extend(self.get(at).filter(|_| !is_removed).cloned());
        }
        Self::new(lines, self.edits + 1)
    }

    /// Gives a new line of the CLI's what the CLI itself adds to such lines. It follows `before`, and precedes `at`.
    fn stamped(&self, line: Line, at: usize, before: &[Line]) -> Line {
        let has_ids = line.is_message() && !line.kind().contains("control_") && line.kind() != "keep_alive";
        let has_ids = has_ids || line.kind().starts_with("system/");
        if line.origin.is_some() || line.is_from_client() || !has_ids || line.get("uuid").is_some() {
            return line;
        }
        let nearest = |fits: &dyn Fn(&Line) -> bool| {
            self[..at].iter().rfind(|line| fits(line)).or_else(|| self[at..].iter().find(|line| fits(line)))
        };
        let stamp = |key: &str| Some(nearest(&|line| !line.is_from_client() && line.get(key).is_some())?[key].clone());
        let start = before.iter().chain([&line]).rfind(|line| line.is("stream_event/message_start"));
        let stamps = match line.kind() {
            "assistant" | "user" => vec![("timestamp", stamp("timestamp"))],
            _ if line.is_streamed() => {
                let id = stamp("api_message_id").and(start).map(|it| it["event"]["message"]["id"].clone());
                let opening =
                    ["ttft_ms", "thinking_display"].into_iter().filter(|_| line.is("stream_event/message_start"));
                opening.map(|key| (key, stamp(key))).chain([("api_message_id", id)]).collect()
            }
            _ => vec![("written_at", stamp("written_at"))],
        };
        let session = nearest(&|line| line.is("system/init")).map(|init| init["session_id"].clone());
        line.with(|json| {
            set(json, "/uuid", self.uuid(before.len()));
            for (key, value) in stamps.into_iter().chain([("session_id", session)]) {
                value.filter(|_| json.get(key).is_none()).map(|value| set(json, &format!("/{key}"), value));
            }
        })
    }

    /// A new uuid for each `serial`.
    fn uuid(&self, serial: usize) -> String {
        format!("00000000-0000-4000-8{:03x}-{serial:012x}", self.edits)
    }

    /// A new id, such as `msg_…`.
    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}_varied{:018}", self.edits)
    }

    pub fn capture(&self) -> Capture {
        Capture::in_memory("variant.jsonl", self.bytes())
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut writer, mut time) = (Writer::new(Vec::new()), 0);
        for line in &self.lines {
            time = if line.is("start") { 0 } else { line.time.max(time) };
            // Writing to memory can't fail.
            let _ = line.write(time, &mut writer);
        }
        writer.into_inner()
    }

    /// Whether this is under way just before the line.
    pub fn is_in(&self, phase: Phase, at: usize) -> bool {
        self.phases[at] == Some(phase)
    }

    pub fn under_way_at(&self, at: usize) -> UnderWay {
        let mut under_way = UnderWay::default();
        let start = self.last_before(at, |line| line.is("start") || line.is("result")).unwrap_or(0);
        self[start..at].iter().for_each(|line| under_way.observe(line));
        under_way
    }

    pub fn last_before(&self, at: usize, fits: impl Fn(&Line) -> bool) -> Option<usize> {
        self[..at].iter().rposition(fits)
    }

    /// The first line from `at` on that fits, within the same process.
    pub fn next_from(&self, at: usize, fits: impl Fn(&Line) -> bool) -> Option<usize> {
        (at..self.len()).take_while(|at| !self[*at].is("start")).find(|at| fits(&self[*at]))
    }

    /// The lines from a `message_start` to its `message_stop`, if the message ran to its natural end.
    pub fn whole_message(&self, at: usize) -> Option<Range<usize>> {
        self[at].is("stream_event/message_start").then_some(())?;
        let ends = ["stream_event/message_stop", "stream_event/message_start", "result"];
        let end = self.next_from(at + 1, |line| ends.iter().any(|kind| line.is(kind)))?;
        let is_whole = self[end].is(ends[0]) && self[at..end].iter().any(|line| line.is("stream_event/message_delta"));
        is_whole.then_some(at..end + 1)
    }

    /// The model that was last named.
    fn model(&self, at: usize) -> Value {
        self.last_before(at, |line| line.is("system/init")).map_or("claude".into(), |at| self[at]["model"].clone())
    }

    /// A new message of the API's, as `message_start` and `assistant` lines hold it, with the fields of a recorded one.
    pub fn new_message(&self, at: usize, content: Value) -> Value {
        let recorded = self.iter().find(|line| line.is("assistant") && line["message"]["model"] != SYNTHETIC_MODEL);
        let usage = json!({
            "input_tokens": 1, "output_tokens": 1, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
        });
        let own = json!({
            "id": self.id("msg"), "type": "message", "role": "assistant", "model": self.model(at), "content": content,
            "stop_reason": null, "stop_sequence": null,
        });
        let bare = json!({"usage": usage, "stop_details": null, "context_management": null});
        merged(recorded.map_or(bare, |line| line["message"].clone()), &own)
    }

    /// Changes every message for which `change` gives another, if the one at `at` is among them.
    pub fn change_all(&self, at: usize, change: impl Fn(&Line) -> Option<Line>) -> Option<Edit> {
        let change = |line: &Line| line.is_message().then(|| change(line)).flatten();
        change(&self[at])?;
        let changed = (0..self.len()).filter(|at| !self.is_own[*at]).filter_map(|at| Some((at, change(&self[at])?)));
        Some(changed.fold(Edit::default(), |edit, (at, line)| edit.replace(at, line)))
    }
}

/// A turn is the client's own from its remark to its `result`, and a process if no prompt in it is the person's.
fn own_lines(lines: &[Line]) -> Vec<bool> {
    let marks = |line: &Line| line.remark() == Some(&Remark::OwnPrompt(true));
    let mut is_own = Vec::new();
    for process in lines.chunk_by(|_, next| !next.is("start")) {
        let count = |is: fn(&Line) -> bool| process.iter().filter(|line| is(line)).count();
        let is_all_own = count(marks) >= count(|line| line.is("client/user")).max(1);
        let (mut is_awaited, mut is_running) = (false, false);
        for line in process {
            is_awaited |= marks(line);
            is_running |= line.is("system/init") && std::mem::take(&mut is_awaited);
            is_own.push(is_all_own || is_awaited || is_running);
            is_running &= !line.is("result");
        }
    }
    is_own
}

impl Deref for Variant {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.lines
    }
}
