//! The API's events, which the CLI passes on as `stream_event`.

use super::content::{self, Part};
use super::json::{Span, Str};
use super::kinds;
use super::message::Oddity;
use super::parser::{Parsed, Parser};

#[derive(Clone, Debug)]
pub struct StreamEvent<'a> {
    pub kind: Str<'a>,
    pub body: EventBody<'a>,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum EventBody<'a> {
    MessageStart { id: Option<Str<'a>> },
    BlockStart { index: u64, part: Option<Part<'a>> },
    BlockDelta { index: u64, kind: Str<'a>, delta: Delta<'a> },
    BlockStop { index: u64 },
    MessageStop,
    Other,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Delta<'a> {
    Text(Str<'a>),
    Thinking { text: Str<'a>, tokens: u64 },
    Other,
}

/// Reads an `event`. One that lacks a needed field is noted in `oddities`.
pub(super) fn event<'a>(json: &mut Parser<'a>, oddities: &mut Vec<Oddity>) -> Parsed<Option<StreamEvent<'a>>> {
    let (mut kind, mut index, mut id, mut part) = (None, None, None, None);
    let (mut delta_kind, mut text, mut thinking, mut tokens) = (None, None, None, None);
    let (is_object, event) = json.spanned(|json| {
        json.object(|json, key| {
            match key {
                "type" => kind = json.string()?,
                "index" => index = json.count()?,
                "content_block" => part = content::part(json, oddities)?,
                "delta" => drop(json.object(|json, key| match key {
                    "type" => json.string().map(|value| delta_kind = value),
                    "text" => json.string().map(|value| text = value),
                    "thinking" => json.string().map(|value| thinking = value),
                    "estimated_tokens" => json.count().map(|value| tokens = value),
                    _ => json.skip(),
                })?),
                "message" => drop(json.object(|json, key| match key {
                    "id" => json.string().map(|value| id = value),
                    _ => json.skip(),
                })?),
                _ => json.skip()?,
            }
            Ok(())
        })
    })?;
    let Some(kind) = kind else {
        return Ok(if is_object { lacking(oddities, "a stream event", "type", event.span) } else { None });
    };
    let body = match (&*kind, index) {
        ("content_block_delta", Some(index)) => {
            let Some(kind) = delta_kind else { return Ok(lacking(oddities, "a delta", "type", event.span)) };
            let delta = match &*kind {
                "text_delta" => Delta::Text(text.unwrap_or_default()),
                "thinking_delta" => Delta::Thinking { text: thinking.unwrap_or_default(), tokens: tokens.unwrap_or(0) },
                _ => {
                    oddities.extend(kinds::DELTAS.check(&kind));
                    Delta::Other
                }
            };
            EventBody::BlockDelta { index, kind, delta }
        }
        ("content_block_start", Some(index)) => EventBody::BlockStart { index, part },
        ("content_block_stop", Some(index)) => EventBody::BlockStop { index },
        ("content_block_start" | "content_block_delta" | "content_block_stop", None) => {
            return Ok(lacking(oddities, "a block event", "index", event.span));
        }
        ("message_start", _) => EventBody::MessageStart { id },
        ("message_stop", _) => EventBody::MessageStop,
        _ => {
            // An event of an unknown kind needs no fields, so none is reported as missing.
            oddities.clear();
            oddities.extend(kinds::EVENTS.check(&kind));
            EventBody::Other
        }
    };
    Ok(Some(StreamEvent { kind, body }))
}

fn lacking<T>(oddities: &mut Vec<Oddity>, what: &'static str, field: &'static str, span: Span) -> Option<T> {
    oddities.push(Oddity::Lacks { what, field, span });
    None
}
