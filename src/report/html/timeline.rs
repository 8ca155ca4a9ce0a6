//! A capture's records, as the timeline draws them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::remarks;
use super::shown::shown;
use crate::capture::{Content, Entry, Record};
use crate::protocol::{Body, Delta, EventBody, Message, Parser, Part, System};
use crate::text;

const GIST_CHARACTERS: usize = 160;

#[derive(Default, Serialize)]
pub struct Timeline {
    /// Each lane and kind that occurs, since few do and lines are many.
    kinds: Vec<Kind>,
    lines: Vec<TimelineLine>,
    #[serde(skip)]
    numbers: FxHashMap<Kind, usize>,
    #[serde(skip)]
    runs: Runs,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Kind {
    /// A side, `api`, `conform` for a remark, or `file` for anything else that did not cross the wire.
    lane: &'static str,
    name: String,
    json: bool,
    subagent: bool,
}

/// File, line, time, kind, run of deltas (or 0), gist and source. Keys would add a fifth to a large page.
#[derive(Serialize)]
struct TimelineLine(usize, u64, Option<u64>, usize, usize, String, String);

/// Numbers the runs of neighbouring lines that stream one block.
#[derive(Default)]
struct Runs {
    count: usize,
    is_open: bool,
    /// The parent and index of the block, once a delta has told.
    block: Option<(Option<String>, u64)>,
}

impl Runs {
    fn number(&mut self, message: Option<&Message>) -> usize {
        let block = match message.map(|message| (message.parent(), &message.body)) {
            Some((parent, Body::Stream(event))) if let EventBody::BlockDelta { index, .. } = event.body => {
                Some((parent.map(String::from), index))
            }
            // The CLI sends one of these with each thinking delta.
            Some((_, Body::System(System::ThinkingTokens(_)))) => self.block.clone(),
            _ => {
                (self.is_open, self.block) = (false, None);
                return 0;
            }
        };
        self.count += usize::from(!self.is_open || (self.block.is_some() && self.block != block));
        (self.is_open, self.block) = (true, block);
        self.count
    }
}

impl Timeline {
    /// Each line's lane and kind.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines.iter().map(|line| &self.kinds[line.3]).map(|kind| (kind.lane, kind.name.as_str()))
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Tells how many bytes of text it added.
    pub fn push(&mut self, entry: &Entry) -> usize {
        if matches!(entry.record, Record::Aside) && entry.raw.trim_ascii().is_empty() {
            return 0;
        }
        let message = entry.message().map(|(_, message)| message);
        let run = self.runs.number(message);
        let source = shown(if let Record::Line(line) = &entry.record { line.bytes } else { entry.raw });
        let (lane, name, gist) = describe(entry, &source);
        // A run's gists are joined into the text that it streamed, so they stay whole.
        let gist = if run > 0 { shown(gist) } else { text::clipped(&brief(&gist), GIST_CHARACTERS) };
        let json = message.is_some() || !matches!(entry.record, Record::Line(_) | Record::Broken(_));
        let subagent = message.is_some_and(|message| message.parent.is_some());
        let kind = Kind { lane, name: text::clipped(&name, GIST_CHARACTERS), json, subagent };
        let kind = *self.numbers.entry(kind).or_insert_with_key(|kind| {
            self.kinds.push(kind.clone());
            self.kinds.len() - 1
        });
        let size = source.len() + gist.len();
        self.lines.push(TimelineLine(entry.file, entry.line, entry.time, kind, run, gist, source));
        size
    }
}

fn brief(text: &str) -> String {
    text.split_whitespace().take(GIST_CHARACTERS).collect::<Vec<_>>().join(" ")
}

/// An entry's lane, kind and gist.
fn describe(entry: &Entry, source: &str) -> (&'static str, String, String) {
    let (lane, name, gist) = match &entry.record {
        Record::Line(line) => match &line.content {
            Content::Message(message) => return (line.side.key(), name(message), gist(message, source)),
            Content::Invalid(_) => (line.side.key(), "invalid", source.into()),
            Content::Text if source.trim().is_empty() => (line.side.key(), "blank", String::new()),
            Content::Text if line.side == crate::capture::Side::Stderr => (line.side.key(), "stderr", source.into()),
            Content::Text => (line.side.key(), "text", source.into()),
        },
        Record::Start(header) => ("file", "process/start", header.argv.join(" ")),
        Record::Eof => ("client", "process/eof", "stdin closed".into()),
        Record::Signal(name) => ("client", "process/signal", (*name).into()),
        Record::Exit(exit) => ("cli", "process/exit", exit.to_string()),
        Record::Api(request) => ("api", "api/request", request.model.clone()),
        Record::Aside if let Some(remark) = entry.remark() => {
            let (name, gist) = remarks::describe(remark);
            ("conform", name, gist)
        }
        Record::Aside => ("file", "aside", source.into()),
        Record::Broken(flaw) => ("file", "invalid", format!("This line {}", flaw.kind)),
    };
    (lane, name.into(), gist)
}

fn name(message: &Message) -> String {
    match &message.body {
        Body::Stream(event) if let EventBody::BlockDelta { kind, .. } = &event.body => {
            format!("{}/{}", message.name(), &**kind)
        }
        _ => message.name(),
    }
}

/// What tells a message from others of its kind.
fn gist(message: &Message, source: &str) -> String {
    let string_at = |path: &[&str]| {
        let value = path.iter().try_fold(Parser::at(source, 0).raw().ok()?, |value, key| value.get(key))?;
        Some(value.string()?.to_string())
    };
    let words = |words: &[Option<String>]| words.iter().flatten().cloned().collect::<Vec<_>>().join(" · ");
    let strings =
        |keys: &[&str]| words(&keys.iter().map(|key| Some(message.string(key)?.to_string())).collect::<Vec<_>>());
    match &message.body {
        Body::Stream(event) => match &event.body {
            EventBody::BlockDelta { delta: Delta::Text(text) | Delta::Thinking { text, .. }, .. } => text.to_string(),
            EventBody::BlockDelta { .. } => string_at(&["event", "delta", "partial_json"]).unwrap_or_default(),
            EventBody::MessageStart { id } => id.as_deref().unwrap_or_default().into(),
            EventBody::BlockStart { index, part } => format!("#{index} {}", part.as_ref().map_or("", Part::kind)),
            EventBody::BlockStop { index } => format!("#{index}"),
            EventBody::MessageStop | EventBody::Other => {
                string_at(&["event", "delta", "stop_reason"]).unwrap_or_default()
            }
        },
        Body::Assistant(_) | Body::User(_) => message.parts().iter().map(part).collect::<Vec<_>>().join(" · "),
        Body::System(System::ThinkingTokens(count)) => format!("{count} tokens"),
        Body::System(System::Status(None) | System::ModeChanged) => {
            words(&[Some("null".into()), string_at(&["compact_result"])])
        }
        Body::Result(_) => strings(&["subtype", "result"]),
        Body::Request(request) => words(&[string_at(&["request", "tool_name"]), Some(request.id.to_string())]),
        Body::Response(response) => {
            let error = response.error.as_deref().map(String::from);
            words(&[error, string_at(&["response", "response", "behavior"]), Some(response.id.to_string())])
        }
        Body::Cancel(id) => id.to_string(),
        _ => strings(&["status", "model", "description", "hook_name", "error"]),
    }
}

fn part(part: &Part) -> String {
    let particulars: &str = match part {
        Part::Text(text) => return text.to_string(),
        Part::Thinking(text) => text,
        Part::ToolUse(call) => &call.name,
        Part::ToolResult(result) => &result.text(),
        Part::Redacted(_) | Part::Other(_) => "",
    };
    format!("[{}] {particulars}", part.kind())
}
