//! What a reader finds in a capture, whatever its form.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::format::{ApiRequest, Exit, Header, Side};
use super::frames::{Frame, LINE_LIMIT};
use super::line;
use crate::protocol::{Body, Message, NESTING_LIMIT, SILENCE_MS, Span, Str};

/// The way a file holds a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// conform's own records.
    #[default]
    Conform,
    /// The CLI's stdout, a message a line or as one JSON array.
    Plain,
    /// `NAME_inbound.jsonl` beside `NAME_outbound.jsonl`.
    Pair,
    /// `{"direction": …, "message": …}`.
    Direction,
    /// `{"dir": …, "data" or "frame": …}`.
    Cassette,
    /// Any other log, with each message after a prefix or inside an object.
    Wrapped,
    /// The CLI's on-disk history.
    #[serde(rename = "history")]
    SessionFile,
}

/// One record and where it stands. Only conform's form tells how a process starts and ends.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    pub form: Form,
    /// Which of the capture's files holds it.
    pub file: usize,
    /// From 1.
    pub line: u64,
    /// Milliseconds from some moment that stays the same until the next `Start`.
    pub time: Option<u64>,
    /// The file's line or array element, without its line ending. Of a log's line it is only the message.
    pub raw: &'a [u8],
    /// It is an element of an array or of indented JSON, and may run over several lines.
    pub is_value: bool,
    /// The text that spans refer to: `raw`, unless the message stood inside a string.
    pub source: &'a [u8],
    /// The first half of a surrogate pair that stands alone.
    pub lone_surrogate: Option<Span>,
    pub record: Record<'a>,
}

/// Where an entry stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Which of the capture's files holds it.
    pub file: usize,
    /// From 1. It is 0 for what stands nowhere.
    pub line: u64,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Record<'a> {
    Start(&'a Header),
    Line(Line<'a>),
    /// The client closed the CLI's stdin.
    Eof,
    /// The client sent this signal.
    Signal(&'a str),
    Exit(&'a Exit),
    Api(&'a ApiRequest),
    /// A line of the file that did not cross the wire: a blank, a header, a remark, or a session file's bookkeeping.
    Aside,
    /// A line of the file that should have been a record.
    Broken(Flaw),
}

/// A line that crossed the wire.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub side: Side,
    /// Without the `\n`.
    pub bytes: &'a [u8],
    pub newline: bool,
    pub content: Content<'a>,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Content<'a> {
    Message(&'a Message<'a>),
    /// A blank line, one of stderr, or one of a prompt that was sent as plain text.
    Text,
    Invalid(Flaw),
}

impl<'a> Entry<'a> {
    #[inline]
    pub(super) fn aside(form: Form, file: usize, frame: Frame<'a>) -> Self {
        let Frame { line, bytes: raw, is_value, .. } = frame;
        Self { form, file, line, time: None, raw, is_value, source: raw, lone_surrogate: None, record: Record::Aside }
    }

    pub fn position(&self) -> Position {
        Position { file: self.file, line: self.line }
    }

    pub fn message(&self) -> Option<(Side, &'a Message<'a>)> {
        match &self.record {
            Record::Line(Line { side, content: Content::Message(message), .. }) => Some((*side, message)),
            _ => None,
        }
    }

    /// The `from` of a record that was skipped because conform knows no such sender.
    pub fn unknown_sender(&self) -> Option<Str<'a>> {
        let record =
            line::object(self.raw).filter(|_| self.form == Form::Conform && matches!(self.record, Record::Aside))?;
        record
            .string_at("from")
            .filter(|from| !matches!(&**from, "cli" | "client" | "stderr" | "api" | super::remark::SENDER))
    }

    /// The same entry, with its line sent by this side.
    pub(super) fn sent_by(&self, side: Side) -> Self {
        match &self.record {
            Record::Line(line) => Self { record: Record::Line(Line { side, ..line.clone() }), ..*self },
            _ => self.clone(),
        }
    }
}

/// Finds the long silences between a capture's entries.
#[derive(Default)]
pub struct Silences {
    last: Option<u64>,
    /// When the wait that the CLI announced is over.
    announced: u64,
}

impl Silences {
    /// How long the wire was silent before this entry, in milliseconds, if that is long enough to end a turn.
    /// A wait that the CLI announced does not count.
    #[inline]
    pub fn before(&mut self, entry: &Entry) -> Option<u64> {
        match &entry.record {
            Record::Start(_) => *self = Self::default(),
            Record::Line(Line { side: Side::Stderr, .. }) | Record::Api(_) | Record::Aside => {}
            // The client's chatter, such as `keep_alive`, is no sign of life from the CLI.
            Record::Line(Line {
                side: Side::Client,
                content: Content::Message(Message { body: Body::Other, .. }),
                ..
            }) => {}
            _ => {
                let now = entry.time?;
                let since = self.last.replace(now).map(|last| last.max(self.announced));
                match entry.message().map(|(_, message)| (message.announced_wait(), &message.body)) {
                    Some((Some(wait), _)) => self.announced = now.saturating_add(wait),
                    Some((_, Body::Stream(_) | Body::Assistant(_) | Body::Result(_))) => self.announced = 0,
                    _ => {}
                }
                return now.checked_sub(since?).filter(|gap| *gap >= SILENCE_MS);
            }
        }
        None
    }
}

/// Why a line is not one JSON object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub kind: FlawKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    PlainText,
    CutShort,
    Spliced,
    BadSyntax,
    NotAnObject,
    NotUtf8,
    TooLong,
    TooDeep,
    NotARecord,
    /// The file ends inside a record.
    Unfinished,
}

impl fmt::Display for FlawKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FlawKind::PlainText => write!(f, "is plain text, not JSON"),
            FlawKind::CutShort => write!(f, "looks cut short"),
            FlawKind::Spliced => write!(f, "looks spliced with another"),
            FlawKind::BadSyntax => write!(f, "is not valid JSON"),
            FlawKind::NotAnObject => write!(f, "is JSON, but not an object"),
            FlawKind::NotUtf8 => write!(f, "is not valid UTF-8"),
            FlawKind::TooLong => write!(f, "is longer than the limit of {} MiB", LINE_LIMIT >> 20),
            FlawKind::TooDeep => write!(f, "nests deeper than the limit of {NESTING_LIMIT} levels"),
            FlawKind::NotARecord => write!(f, "is not a record like the rest of the file"),
            FlawKind::Unfinished => write!(f, "is cut short where the recording stopped"),
        }
    }
}
