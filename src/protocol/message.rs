//! One line of the protocol.

use super::body::{self, Body};
use super::content::{self, Part};
use super::json::{Raw, Span, Str};
use super::kinds;
use super::parser::{Parsed, Parser};
use super::stream::{self, EventBody};

#[derive(Clone, Debug, Default)]
pub struct Message<'a> {
    pub kind: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    /// The tool call whose subagent this comes from.
    pub parent: Option<Str<'a>>,
    pub body: Body<'a>,
    pub oddities: Vec<Oddity>,
    /// Where the whole message stands.
    pub whole: Span,
    /// The other top-level fields.
    rest: Vec<(&'a str, Raw<'a>)>,
}

/// What keeps a message, or a part of it, from being understood.
#[derive(Clone, Debug, PartialEq)]
pub enum Oddity {
    /// A needed field is missing or of the wrong type.
    Lacks { what: &'static str, field: &'static str, span: Span },
    /// A kind that is not in the catalogue, named as the catalogue would name it.
    Unknown { name: String, span: Span },
}

/// The API's message, inside an `assistant` or `user` line.
#[derive(Default)]
pub(super) struct Inner<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub usage: Option<Raw<'a>>,
    pub parts: Option<Vec<Part<'a>>>,
    pub oddities: Vec<Oddity>,
}

impl<'a> Message<'a> {
    /// Fills an empty message from the next value, and tells whether that was an object.
    /// `type` may be any of the keys, so the fields are gathered first and given their meaning afterwards.
    pub fn read(&mut self, json: &mut Parser<'a>) -> Parsed<bool> {
        let mut inner = None;
        let (is_object, whole) = json.spanned(|json| {
            let is_begun = json.attempt(|json| self.begin_delta(json));
            json.rest_of_object(is_begun, |json, key| {
                match key {
                    "type" => self.kind = json.string()?,
                    "uuid" => self.uuid = json.string()?,
                    "session_id" => self.session_id = json.string()?,
                    "parent_tool_use_id" => self.parent = json.string()?.filter(|id| !id.is_empty()),
                    "event" => self.body = stream::event(json, &mut self.oddities)?.map_or(Body::Other, Body::Stream),
                    "message" => {
                        let (read, raw) = json.spanned(Inner::read)?;
                        inner = Some(Box::new(read));
                        self.rest.push((key, raw));
                    }
                    "abandoned_blocks" => self.rest.push((key, json.raw()?)),
                    // Most lines are stream events, and nothing else on those is ever asked for.
                    _ if self.kind.as_deref() == Some("stream_event") => json.skip()?,
                    _ => self.rest.push((key, json.raw()?)),
                }
                Ok(())
            })
        })?;
        self.whole = whole.span;
        let lacks = |what, field| Oddity::Lacks { what, field, span: whole.span };
        if self.kind.as_deref() != Some("stream_event") {
            let mut oddities = Vec::new();
            self.body = body::classify(self, inner.map(|inner| *inner).unwrap_or_default(), &mut oddities)
                .unwrap_or_else(|(what, field)| {
                    oddities.push(lacks(what, field));
                    Body::Other
                });
            self.oddities = oddities;
        } else if matches!(self.body, Body::Other) && self.oddities.is_empty() {
            self.oddities.push(lacks("a `stream_event`", "event"));
        }
        Ok(is_object)
    }

    /// A top-level field that has no place of its own in this type.
    pub fn get(&self, key: &str) -> Option<Raw<'a>> {
        Raw::among(&self.rest, key)
    }

    pub fn string(&self, key: &str) -> Option<Str<'a>> {
        self.get(key)?.string()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.json == "true")
    }

    /// Whether it, or a part of it, lacks a needed field.
    pub fn is_malformed(&self) -> bool {
        self.oddities.iter().any(|oddity| matches!(oddity, Oddity::Lacks { .. }))
    }

    pub fn other_keys(&self) -> impl Iterator<Item = &'a str> {
        self.rest.iter().map(|(key, _)| *key)
    }

    pub fn parent(&self) -> Option<&str> {
        self.parent.as_deref()
    }

    /// The uuids of earlier lines that this one takes back.
    pub fn retracted(&self) -> Vec<Str<'a>> {
        let list = self.get("supersedes").or_else(|| self.get("retracted_message_uuids"));
        list.map_or(Vec::new(), |list| list.items().into_iter().filter_map(Raw::string).collect())
    }

    /// For how many milliseconds the line says that the CLI will be silent, before it asks the API again.
    #[inline]
    pub fn announced_wait(&self) -> Option<u64> {
        if let Body::Stream(_) = self.body { None } else { self.read_wait() }
    }

    fn read_wait(&self) -> Option<u64> {
        let milliseconds = |value: Option<Raw>| Some(value?.json.parse::<f64>().ok()? as u64);
        match self.body {
            Body::System(body::System::ApiRetry) => {
                let for_headers = self.get("no_response").and_then(|waits| milliseconds(waits.get("retry_wait_ms")));
                Some(milliseconds(self.get("retry_delay_ms"))?.saturating_add(for_headers.unwrap_or(0)))
            }
            Body::Other => milliseconds(self.get("subagent_retry")?.get("retry_delay_ms")),
            _ => None,
        }
    }

    /// The content blocks of an `assistant` or `user` line.
    pub fn parts(&self) -> &[Part<'a>] {
        match &self.body {
            Body::Assistant(assistant) => &assistant.parts,
            Body::User(user) => &user.parts,
            _ => &[],
        }
    }

    /// The value that best tells what this message is.
    pub fn span(&self) -> Span {
        self.qualifier().or(self.kind.clone()).map_or_else(Span::default, |name| name.span)
    }

    fn qualifier(&self) -> Option<Str<'a>> {
        match &self.body {
            Body::Stream(event) => Some(event.kind.clone()),
            Body::Request(request) => Some(request.subtype.clone()),
            Body::System(_) => self.string("subtype"),
            _ => None,
        }
    }

    /// The kind as the catalogue names it: `result`, `system/init`, `stream_event/message_start`.
    pub fn name(&self) -> String {
        let kind = self.kind.as_deref().unwrap_or("(no type)");
        self.qualifier().map_or_else(|| kind.to_owned(), |qualifier| format!("{kind}/{}", &*qualifier))
    }

    /// `name`, and the names of the blocks and the delta inside.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.name()];
        let block = |part: &Part| kinds::BLOCKS.name(part.kind());
        names.extend(self.parts().iter().map(block));
        if let Body::Stream(event) = &self.body {
            match &event.body {
                EventBody::BlockStart { part, .. } => names.extend(part.as_ref().map(block)),
                EventBody::BlockDelta { kind, .. } => names.push(kinds::DELTAS.name(kind)),
                _ => {}
            }
        }
        names
    }
}

impl<'a> Inner<'a> {
    fn read(json: &mut Parser<'a>) -> Parsed<Self> {
        let mut inner = Self::default();
        json.object(|json, key| {
            match key {
                "id" => inner.id = json.string()?,
                "model" => inner.model = json.string()?,
                "usage" => inner.usage = Some(json.raw()?),
                "content" => inner.parts = content::parts(json, &mut inner.oddities)?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        Ok(inner)
    }
}
