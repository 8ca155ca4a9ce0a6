//! The blocks inside a message.

use std::borrow::Cow;

use super::json::{Raw, Span, Str};
use super::kinds;
use super::message::Oddity;
use super::parser::{Parsed, Parser};

#[derive(Clone, Debug)]
pub enum Part<'a> {
    Text(Str<'a>),
    Thinking(Str<'a>),
    Redacted(Span),
    ToolUse(Box<ToolUse<'a>>),
    ToolResult(Box<ToolResult<'a>>),
    /// Any other block, such as an image, by its type.
    Other(Str<'a>),
}

impl Part<'_> {
    /// The block's `type`.
    pub fn kind(&self) -> &str {
        match self {
            Part::Text(_) => "text",
            Part::Thinking(_) => "thinking",
            Part::Redacted(_) => "redacted_thinking",
            Part::ToolUse(call) => &call.kind,
            Part::ToolResult(result) => &result.kind,
            Part::Other(kind) => kind,
        }
    }
}

#[derive(Clone, Debug)]
pub struct ToolUse<'a> {
    kind: Str<'a>,
    pub id: Str<'a>,
    pub name: Str<'a>,
    pub input: Option<Raw<'a>>,
}

impl ToolUse<'_> {
    /// The API runs it, and not the CLI.
    pub fn is_server_side(&self) -> bool {
        &*self.kind != "tool_use"
    }

    /// Whether the tool of this name starts a subagent.
    pub fn is_subagent(name: &str) -> bool {
        matches!(name, "Agent" | "Task")
    }
}

#[derive(Clone, Debug)]
pub struct ToolResult<'a> {
    kind: Str<'a>,
    pub id: Str<'a>,
    content: Option<Raw<'a>>,
    pub is_error: bool,
}

impl<'a> ToolResult<'a> {
    /// Its string, or a line for each of its blocks. It can be huge and is seldom needed, so it is decoded only here.
    pub fn text(&self) -> Cow<'a, str> {
        self.content.and_then(|content| result_text(&mut content.parser()).ok()).unwrap_or_default()
    }

    fn kinds(&self) -> impl Iterator<Item = Str<'a>> {
        self.content.into_iter().flat_map(Raw::items).map(|block| block.string_at("type").unwrap_or_default())
    }

    /// Whether it is text and nothing else.
    pub fn is_plain(&self) -> bool {
        &*self.kind == "tool_result" && self.kinds().all(|kind| &*kind == "text")
    }

    /// How many images and documents it holds.
    pub fn images(&self) -> u64 {
        self.kinds().filter(|kind| is_image(kind)).count() as u64
    }

    /// How many bytes its content takes on the wire.
    pub fn size(&self) -> usize {
        self.content.map_or(0, |content| content.json.len())
    }
}

pub(super) fn is_image(kind: &str) -> bool {
    matches!(kind, "image" | "document")
}

/// Reads a message's `content`: a string or an array of blocks.
pub(super) fn parts<'a>(json: &mut Parser<'a>, oddities: &mut Vec<Oddity>) -> Parsed<Option<Vec<Part<'a>>>> {
    if json.peek()? == b'"' {
        return Ok(json.string()?.map(|text| vec![Part::Text(text)]));
    }
    let mut parts = Vec::new();
    let is_array = json.array(|json| part(json, oddities).map(|part| parts.extend(part)))?;
    Ok(is_array.then_some(parts))
}

/// Reads one block. One that lacks a needed field is noted in `oddities` and left out.
pub(super) fn part<'a>(json: &mut Parser<'a>, oddities: &mut Vec<Oddity>) -> Parsed<Option<Part<'a>>> {
    let (mut kind, mut text, mut thinking, mut id, mut name, mut call) = (None, None, None, None, None, None);
    let (mut input, mut content, mut is_error) = (None, None, false);
    let (_, block) = json.spanned(|json| {
        json.object(|json, key| {
            match key {
                "type" => kind = json.string()?,
                "text" => text = json.string()?,
                "thinking" => thinking = json.string()?,
                "id" => id = json.string()?,
                "name" => name = json.string()?,
                "tool_use_id" => call = json.string()?,
                "input" => input = Some(json.raw()?),
                "content" => content = Some(json.raw()?),
                "is_error" => is_error = json.raw()?.json == "true",
                _ => json.skip()?,
            }
            Ok(())
        })
    })?;
    let mut lacking = |what, field| {
        oddities.push(Oddity::Lacks { what, field, span: block.span });
        None
    };
    let Some(kind) = kind else { return Ok(lacking("a content block", "type")) };
    let empty = || Str { text: "".into(), span: block.span };
    Ok(match (&*kind, call) {
        ("text", _) => Some(Part::Text(text.unwrap_or_else(empty))),
        ("thinking", _) => Some(Part::Thinking(thinking.unwrap_or_else(empty))),
        ("redacted_thinking", _) => Some(Part::Redacted(kind.span)),
        ("tool_use" | "server_tool_use" | "mcp_tool_use", _) => match (id, name) {
            (Some(id), Some(name)) => Some(Part::ToolUse(Box::new(ToolUse { kind, id, name, input }))),
            (None, _) => lacking("a tool call", "id"),
            (_, None) => lacking("a tool call", "name"),
        },
        ("tool_result", None) => lacking("a tool result", "tool_use_id"),
        (known, Some(id)) if kinds::BLOCKS.knows(known) => {
            // A tool that the API runs reports its failure as an object in place of the content.
            let code = content.filter(|content: &Raw| content.is_object()).and_then(|error| error.get("error_code"));
            let (content, is_error) = (code.or(content), is_error || code.is_some());
            Some(Part::ToolResult(Box::new(ToolResult { kind, id, content, is_error })))
        }
        _ => {
            oddities.extend(kinds::BLOCKS.check(&kind));
            Some(Part::Other(kind))
        }
    })
}

fn result_text<'a>(json: &mut Parser<'a>) -> Parsed<Cow<'a, str>> {
    if json.peek()? != b'[' {
        return Ok(json.string()?.unwrap_or_default().text);
    }
    let mut lines = Vec::new();
    json.array(|json| {
        let (mut kind, mut text) = (None, None);
        json.object(|json, key| match key {
            "type" => json.string().map(|value| kind = value),
            "text" => json.string().map(|value| text = value),
            _ => json.skip(),
        })?;
        lines.extend(text.map(|text| text.text).or_else(|| Some(format!("[{}]", &*kind?).into())));
        Ok(())
    })?;
    Ok(if lines.len() == 1 { lines.swap_remove(0) } else { lines.join("\n").into() })
}
