//! Turns a frame into entries, by the file's form.

use std::ops::ControlFlow;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::entry::{Content, Entry, Flaw, FlawKind, Form, Line, Record};
use super::format::{Exit, Header, Side};
use super::frames::Frame;
use super::line::{self, Object};
use super::session_file::was_typed;
use crate::protocol::{Message, Parser, Raw, Span, Str, SyntaxError, unindented};

pub type Visit<'v> = &'v mut dyn FnMut(&Entry) -> ControlFlow<()>;

/// Above a file's first message, an object with no `type` is a header.
pub fn decode(form: Form, file: usize, frame: Frame, above_first: bool, visit: Visit) -> ControlFlow<()> {
    let (raw, entry) = (frame.bytes, Entry::aside(form, file, frame));
    if frame.too_long {
        let flaw = Flaw { kind: FlawKind::TooLong, span: Span::new(0, raw.len()) };
        return visit(&Entry { record: Record::Broken(flaw), ..entry });
    }
    let (start, time) = line::timestamp(raw);
    if raw[start..].trim_ascii().is_empty() {
        return visit(&entry);
    }
    let decoder = Decoder { entry: Entry { time, ..entry }, frame, start, above_first };
    match form {
        Form::Conform => decoder.own_record(visit),
        Form::Direction | Form::Cassette => decoder.wrapper(visit),
        Form::Plain | Form::Pair | Form::Wrapped | Form::SessionFile => decoder.bare_message(visit),
    }
}

struct Decoder<'a> {
    entry: Entry<'a>,
    frame: Frame<'a>,
    start: usize,
    above_first: bool,
}

/// A record of conform's own, with its message read in the same pass.
#[derive(Default)]
struct OwnRecord<'a> {
    time: Option<u64>,
    from: Option<Str<'a>>,
    message: Message<'a>,
    /// Where `message` stands, if there is one, and whether it is an object.
    msg: Option<(bool, Raw<'a>)>,
    text: Option<Str<'a>>,
    rest: Vec<(&'a str, Raw<'a>)>,
}

impl<'a> Object<'a> for OwnRecord<'a> {
    fn read(&mut self, json: &mut Parser<'a>) -> Result<bool, SyntaxError> {
        // The commonest record begins so, and is quicker to compare than to read key by key.
        let is_begun = json.attempt(|json| {
            let time = json.after(r#"{"t":"#)?.count().ok()?;
            let from = json.after(r#","from":"#)?.exact("cli")?;
            json.after(r#","msg":"#).map(|_| (self.time, self.from) = (time, Some(from)))
        });
        if is_begun {
            self.msg = Some(json.spanned(|json| self.message.read(json))?);
        }
        json.rest_of_object(is_begun, |json, key| {
            match key {
                "t" => self.time = json.count()?,
                "from" => self.from = json.string()?,
                "msg" if self.msg.is_none() => self.msg = Some(json.spanned(|json| self.message.read(json))?),
                "text" => self.text = json.string()?,
                _ => self.rest.push((key, json.raw()?)),
            }
            Ok(())
        })
    }
}

impl<'a> Decoder<'a> {
    fn emit(&self, record: Record, visit: Visit) -> ControlFlow<()> {
        visit(&Entry { record, ..self.entry })
    }

    fn broken(&self, flaw: Flaw, visit: Visit) -> ControlFlow<()> {
        let unfinished = flaw.kind == FlawKind::CutShort && !self.frame.newline;
        self.emit(Record::Broken(if unfinished { Flaw { kind: FlawKind::Unfinished, ..flaw } } else { flaw }), visit)
    }

    fn not_a_record(&self, visit: Visit) -> ControlFlow<()> {
        if self.above_first {
            return self.emit(Record::Aside, visit);
        }
        self.broken(Flaw { kind: FlawKind::NotARecord, span: Span::new(self.start, self.entry.raw.len()) }, visit)
    }

    /// A line that stands in the file as it crossed the wire, at `span`.
    #[inline]
    fn inline(&self, side: Side, span: Span, newline: bool, content: Content, visit: Visit) -> ControlFlow<()> {
        let bytes = self.entry.raw.get(span.range()).unwrap_or_default();
        if self.frame.is_value {
            return self.emit(Record::Line(Line { side, bytes: &unindented(bytes), newline, content }), visit);
        }
        self.emit(Record::Line(Line { side, bytes, newline, content }), visit)
    }

    /// A line that the file holds as a string. It may still be a message, such as one that ends in `\r`.
    fn quoted(&self, side: Side, bytes: &[u8], newline: bool, visit: Visit) -> ControlFlow<()> {
        let (mut spare, mut message) = (String::new(), None::<Message>);
        let parsed = (side != Side::Stderr && !bytes.trim_ascii().is_empty())
            .then(|| line::parse(bytes, 0, message.insert(Message::default()), &mut spare));
        let (content, lone_surrogate) = match (parsed, &message) {
            (Some(Ok(lone_surrogate)), Some(message)) => (Content::Message(message), lone_surrogate),
            (Some(Err(flaw)), _) => (Content::Invalid(flaw), None),
            _ => (Content::Text, None),
        };
        let record = Record::Line(Line { side, bytes, newline, content });
        visit(&Entry { source: bytes, lone_surrogate, record, ..self.entry })
    }

    fn own_record(mut self, visit: Visit) -> ControlFlow<()> {
        let mut spare = String::new();
        let mut record = OwnRecord::default();
        match line::parse(self.frame.bytes, self.start, &mut record, &mut spare) {
            Ok(lone_surrogate) => self.entry.lone_surrogate = lone_surrogate,
            Err(flaw) => return self.broken(flaw, visit),
        }
        self.entry.time = record.time;
        let get = |key| Raw::among(&record.rest, key);
        let string = |key| get(key).and_then(Raw::string);
        let side = match record.from.as_deref() {
            Some("cli") => Side::Cli,
            Some("client") => Side::Client,
            Some("stderr") => Side::Stderr,
            Some("api") => {
                let request = get("request").and_then(|request| serde_json::from_str(request.json).ok());
                return self.emit(request.as_ref().map_or(Record::Aside, Record::Api), visit);
            }
            Some(_) => return self.emit(Record::Aside, visit),
            None if get("conform").is_some() => return self.emit(Record::Start(&header(&record.rest)), visit),
            None => return self.not_a_record(visit),
        };
        let newline = get("newline").is_none_or(|value| value.json != "false");
        if let Some((is_object, raw)) = record.msg {
            let content = match side {
                Side::Stderr => Content::Text,
                _ if is_object => Content::Message(&record.message),
                _ => Content::Invalid(Flaw { kind: FlawKind::NotAnObject, span: raw.span }),
            };
            self.inline(side, raw.span, newline, content, visit)
        } else if let Some(text) = &record.text {
            self.quoted(side, text.as_bytes(), newline, visit)
        } else if let Some(bytes) = string("base64").and_then(|text| BASE64_STANDARD.decode(&*text).ok()) {
            self.quoted(side, &bytes, newline, visit)
        } else if let Some(name) = string("signal") {
            let exit = Exit::Signal(name.to_string());
            self.emit(if side == Side::Client { Record::Signal(&name) } else { Record::Exit(&exit) }, visit)
        } else if let Some(code) = get("exit").and_then(|code| code.json.parse::<f64>().ok()) {
            self.emit(Record::Exit(&Exit::Code(code as i64)), visit)
        } else if get("eof").is_some() {
            self.emit(if side == Side::Client { Record::Eof } else { Record::Aside }, visit)
        } else if ["base64", "signal", "exit"].into_iter().any(|key| get(key).is_some()) || record.rest.is_empty() {
            self.not_a_record(visit)
        } else {
            self.emit(Record::Aside, visit)
        }
    }

    fn wrapper(mut self, visit: Visit) -> ControlFlow<()> {
        let mut spare = String::new();
        let mut wrapper = Message::default();
        match line::parse(self.frame.bytes, self.start, &mut wrapper, &mut spare) {
            Ok(lone_surrogate) => self.entry.lone_surrogate = lone_surrogate,
            Err(flaw) => return self.broken(flaw, visit),
        }
        let time = |key| line::milliseconds(&wrapper.string(key)?);
        self.entry.time = ["timestamp", "time", "ts"].into_iter().find_map(time).or(self.entry.time);
        let Some((side, payload)) = unwrapped(&wrapper) else { return self.not_a_record(visit) };
        if let Some(text) = payload.string() {
            return text.split_terminator('\n').try_for_each(|line| self.quoted(side, line.as_bytes(), true, visit));
        }
        let mut message = Message::default();
        let content = match message.read(&mut payload.parser()) {
            Ok(true) => Content::Message(&message),
            _ => Content::Invalid(Flaw { kind: FlawKind::NotAnObject, span: payload.span }),
        };
        self.inline(side, payload.span, true, content, visit)
    }

    fn bare_message(mut self, visit: Visit) -> ControlFlow<()> {
        let mut spare = String::new();
        let mut message = Message::default();
        let mut side = if self.entry.file == super::pair::OUTBOUND { Side::Client } else { Side::Cli };
        let content = match line::parse(self.frame.bytes, self.start, &mut message, &mut spare) {
            Ok(_) if self.above_first && is_header(&message) => {
                return self.emit(Record::Aside, visit);
            }
            Ok(_)
                if self.entry.form == Form::SessionFile
                    && !message.oddities.is_empty()
                    && message.parts().is_empty() =>
            {
                return self.emit(Record::Aside, visit);
            }
            Ok(lone_surrogate) => {
                self.entry.lone_surrogate = lone_surrogate;
                if self.entry.form == Form::SessionFile && was_typed(&message) {
                    side = Side::Client;
                }
                Content::Message(&message)
            }
            Err(flaw) => Content::Invalid(flaw),
        };
        self.inline(side, Span::new(self.start, self.entry.raw.len()), true, content, visit)
    }
}

/// Whether a line above the first message is a note from whatever made the file.
pub fn is_header(message: &Message) -> bool {
    let says_so = |kind: &str| kind.starts_with('_') || ["meta", "metadata", "header"].contains(&kind);
    message.uuid.is_none() && message.kind.as_deref().is_none_or(says_so)
}

/// A key of the wrong type is ignored, like one that is not known.
fn header(fields: &[(&str, Raw)]) -> Header {
    fn field<T: serde::de::DeserializeOwned + Default>(fields: &[(&str, Raw)], key: &str) -> T {
        Raw::among(fields, key).and_then(|value| serde_json::from_str(value.json).ok()).unwrap_or_default()
    }
    Header {
        argv: field(fields, "argv"),
        cli_version: field(fields, "cli_version"),
        scenario: field(fields, "scenario"),
        files: field(fields, "files"),
        env: field(fields, "env"),
        api_version: field(fields, "api_version"),
        client: field(fields, "client"),
    }
}

/// The side and the line inside another tool's wrapper.
pub fn unwrapped<'a>(wrapper: &Message<'a>) -> Option<(Side, Raw<'a>)> {
    let direction = wrapper.string("direction").or_else(|| wrapper.string("dir")).filter(|_| wrapper.kind.is_none())?;
    let side = match &*direction {
        "sent" | "write" => Side::Client,
        "received" | "read" => Side::Cli,
        _ => return None,
    };
    Some((side, ["message", "frame", "data"].into_iter().find_map(|key| wrapper.get(key))?))
}
