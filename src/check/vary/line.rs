//! One record of a session that is being varied.

use std::io;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::capture::{ApiRequest, Content, Entry, Exit, Header, Record, Remark, Side, Writer};
use crate::protocol;

/// It reads as its message's JSON, or as null if it is no message.
#[derive(Clone)]
pub struct Line {
    /// Its line in the recording. One that a variation added has none.
    pub origin: Option<usize>,
    pub time: u64,
    held: Rc<Held>,
}

struct Held {
    kind: String,
    json: Value,
    record: OwnedRecord,
}

pub enum OwnedRecord {
    Start(Header),
    /// The bytes as they crossed the wire, with their newline.
    Wire(Side, Vec<u8>),
    Eof,
    Signal(String),
    Exit(Exit),
    Api(ApiRequest),
    Remark(Remark),
}

impl Line {
    pub fn of(entry: &Entry, origin: usize) -> Option<Self> {
        let mut json = Value::Null;
        let record = match &entry.record {
            Record::Start(header) => OwnedRecord::Start((*header).clone()),
            Record::Line(line) => {
                if let Content::Message(_) = line.content {
                    json = protocol::value(line.bytes).unwrap_or_default();
                }
                // An element of an indented array has line breaks, which the wire never had.
                let bytes = if entry.is_value { json.to_string().into_bytes() } else { line.bytes.to_vec() };
                OwnedRecord::Wire(
                    line.side,
                    [&bytes[..], if line.newline || entry.is_value { b"\n" } else { b"" }].concat(),
                )
            }
            Record::Eof => OwnedRecord::Eof,
            Record::Signal(name) => OwnedRecord::Signal((*name).into()),
            Record::Exit(exit) => OwnedRecord::Exit((*exit).clone()),
            Record::Api(request) => OwnedRecord::Api((*request).clone()),
            // What the client showed is true only of the recording.
            Record::Aside => {
                OwnedRecord::Remark(entry.remark().filter(|it| !matches!(it, Remark::Look(_) | Remark::Breach(_)))?)
            }
            Record::Broken(_) => return None,
        };
        Some(Self { origin: Some(origin), time: entry.time.unwrap_or(0), ..Self::new(record, json) })
    }

    fn new(record: OwnedRecord, json: Value) -> Self {
        let name = |value: &Value| value.as_str().unwrap_or("").to_owned();
        let message_kind = || match json["type"].as_str().unwrap_or("") {
            "system" => format!("system/{}", name(&json["subtype"])),
            "stream_event" => format!("stream_event/{}", name(&json["event"]["type"])),
            "control_request" => format!("control_request/{}", name(&json["request"]["subtype"])),
            other => other.to_owned(),
        };
        let kind = match &record {
            OwnedRecord::Start(_) => "start".into(),
            OwnedRecord::Wire(Side::Client, _) => format!("client/{}", message_kind()),
            OwnedRecord::Wire(..) => message_kind(),
            OwnedRecord::Eof => "client/eof".into(),
            OwnedRecord::Signal(_) => "client/signal".into(),
            OwnedRecord::Exit(_) => "exit".into(),
            OwnedRecord::Api(_) => "api".into(),
            OwnedRecord::Remark(_) => "remark".into(),
        };
        Self { origin: None, time: 0, held: Rc::new(Held { kind, json, record }) }
    }

    pub fn record(record: OwnedRecord) -> Self {
        Self::new(record, Value::Null)
    }

    fn message(side: Side, json: Value) -> Self {
        Self::new(OwnedRecord::Wire(side, format!("{json}\n").into_bytes()), json)
    }

    pub fn cli(json: Value) -> Self {
        Self::message(Side::Cli, json)
    }

    pub fn client(json: Value) -> Self {
        Self::message(Side::Client, json)
    }

    /// One of the main thread's stream events.
    pub fn stream(event: Value) -> Self {
        Self::cli(json!({"type": "stream_event", "event": event, "parent_tool_use_id": null}))
    }

    /// A copy whose message is changed.
    pub fn with(&self, change: impl FnOnce(&mut Value)) -> Self {
        let mut json = self.held.json.clone();
        change(&mut json);
        let side = if self.is_from_client() { Side::Client } else { Side::Cli };
        Self { origin: self.origin, time: self.time, ..Self::message(side, json) }
    }

    /// The catalogue's name for it, after `client/` if the client sent it; or `start`, `exit`, `api` or `remark`.
    pub fn kind(&self) -> &str {
        &self.held.kind
    }

    /// Whether it is of this kind, and no subagent's.
    pub fn is(&self, kind: &str) -> bool {
        self.kind() == kind && !self.is_from_subagent()
    }

    pub fn is_streamed(&self) -> bool {
        self.kind().starts_with("stream_event/") && !self.is_from_subagent()
    }

    /// Whether it comes only while a message streams.
    pub fn is_streaming(&self) -> bool {
        self.is_streamed() || self.is("system/thinking_tokens")
    }

    pub fn is_from_client(&self) -> bool {
        self.kind().starts_with("client/")
    }

    pub fn is_from_subagent(&self) -> bool {
        self["parent_tool_use_id"].is_string()
    }

    pub fn is_message(&self) -> bool {
        self.is_object()
    }

    pub fn header(&self) -> Option<&Header> {
        if let OwnedRecord::Start(header) = &self.held.record { Some(header) } else { None }
    }

    pub fn remark(&self) -> Option<&Remark> {
        if let OwnedRecord::Remark(remark) = &self.held.record { Some(remark) } else { None }
    }

    /// The content blocks of an `assistant` or `user` line.
    pub fn blocks(&self) -> &[Value] {
        self["message"]["content"].as_array().map_or(&[], Vec::as_slice)
    }

    /// Its one block, if it has just one and that is of this type.
    pub fn only_block(&self, kind: &str) -> Option<&Value> {
        if let [block] = self.blocks() { Some(block).filter(|block| block["type"] == kind) } else { None }
    }

    /// The text of a prompt that has nothing else.
    pub fn only_text(&self) -> Option<&str> {
        self["message"]["content"].as_str().or_else(|| self.only_block("text")?["text"].as_str())
    }

    pub fn write(&self, time: u64, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        match &self.held.record {
            OwnedRecord::Start(header) => writer.header(header),
            OwnedRecord::Wire(side, bytes) => writer.line(time, *side, bytes),
            OwnedRecord::Eof => writer.eof(time),
            OwnedRecord::Signal(name) => writer.signal(time, name),
            OwnedRecord::Exit(exit) => writer.exit(time, exit),
            OwnedRecord::Api(request) => writer.api_request(time, request),
            OwnedRecord::Remark(remark) => writer.remark(time, remark),
        }
    }
}

impl Deref for Line {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.held.json
    }
}

/// Sets a key of the object at `pointer`, if there is one. Indexing would panic on what is no object.
pub fn set(json: &mut Value, pointer: &str, value: impl Into<Value>) -> Option<()> {
    let (parent, key) = pointer.rsplit_once('/')?;
    json.pointer_mut(parent)?.as_object_mut()?.insert(key.into(), value.into());
    Some(())
}

pub fn remove(json: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    json.pointer_mut(parent)?.as_object_mut()?.shift_remove(key)
}

/// The object with the other's keys laid over its own.
pub fn merged(mut json: Value, other: &Value) -> Value {
    if let (Some(object), Some(other)) = (json.as_object_mut(), other.as_object()) {
        object.extend(other.clone());
    }
    json
}
