//! Parses one line as a JSON object, and says what is wrong with one that is not.

use jiter::{JiterErrorType, JsonErrorType};

use super::entry::{Flaw, FlawKind};
use crate::protocol::{Message, Parser, Raw, Span, SyntaxError, mend_surrogates};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Something that is read from a JSON object and borrows from it.
pub trait Object<'a>: Default {
    /// Tells whether the value was an object.
    fn read(&mut self, json: &mut Parser<'a>) -> Result<bool, SyntaxError>;
}

impl<'a> Object<'a> for Message<'a> {
    fn read(&mut self, json: &mut Parser<'a>) -> Result<bool, SyntaxError> {
        Message::read(self, json)
    }
}

/// Fills `object` from `line[start..]`, and gives the place of the first lone surrogate, if there is one.
/// `spare` then holds the mended copy that `object` borrows from.
#[inline]
pub fn parse<'a>(
    line: &'a [u8],
    start: usize,
    object: &mut impl Object<'a>,
    spare: &'a mut String,
) -> Result<Option<Span>, Flaw> {
    let text = simdutf8::basic::from_utf8(line).or_else(|_| str::from_utf8(line)).map_err(|error| {
        let at = error.valid_up_to();
        let kind = match error.error_len() {
            _ if !looks_like_json(&line[start..]) => FlawKind::PlainText,
            Some(_) => FlawKind::NotUtf8,
            None => FlawKind::CutShort,
        };
        Flaw { kind, span: Span::new(at, at + 1) }
    })?;
    let mut lone_surrogate = None;
    let mut outcome = attempt(text, start, object);
    if let Err(error) = &outcome
        && let Some((mended, span)) = mend_surrogates(text, error)
    {
        (*spare, *object, lone_surrogate) = (mended, Default::default(), Some(span));
        outcome = attempt(spare, start, object);
    }
    match outcome {
        Ok(true) => Ok(lone_surrogate),
        Ok(false) => Err(Flaw { kind: FlawKind::NotAnObject, span: Span::new(start, line.len()) }),
        Err(error) => Err(diagnose(line, start, &error)),
    }
}

#[inline]
fn attempt<'a>(text: &'a str, start: usize, object: &mut impl Object<'a>) -> Result<bool, SyntaxError> {
    let mut json = Parser::at(text.get(start..).unwrap_or(""), start);
    let is_object = object.read(&mut json)?;
    json.finish().map(|()| is_object)
}

/// Why the text is not one JSON object, if it is not.
pub fn flaw(text: &[u8]) -> Option<FlawKind> {
    parse(text, 0, &mut Message::default(), &mut String::new()).err().map(|flaw| flaw.kind)
}

/// The line's text as a value to look into. One that is not a JSON object has no entries.
pub fn object(line: &[u8]) -> Option<Raw<'_>> {
    let start = timestamp(line).0;
    Some(Raw { json: str::from_utf8(&line[start..]).ok()?, span: Span::new(start, line.len()) })
}

fn holds(bytes: &[u8], needle: &str) -> bool {
    memchr::memmem::find(bytes, needle.as_bytes()).is_some()
}

/// An error message on stderr may quote JSON too, but not the ids that the CLI puts on its own lines.
fn looks_like_json(line: &[u8]) -> bool {
    let opens =
        line.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
    opens || holds(line, "\"uuid\":") || (holds(line, "{\"type\":") && holds(line, "\"session_id\":"))
}

#[cold]
fn diagnose(line: &[u8], start: usize, error: &SyntaxError) -> Flaw {
    use JsonErrorType::*;
    let (json, at) = (&line[start..], (start + error.index).min(line.len()));
    let near_error = &line[at.saturating_sub(4).max(start + 1).min(at)..line.len().min(at + 12)];
    let kind = match &error.error_type {
        JiterErrorType::JsonError(RecursionLimitExceeded) => FlawKind::TooDeep,
        _ if !looks_like_json(json) => return Flaw { kind: FlawKind::PlainText, span: Span::new(start, line.len()) },
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
        ) => FlawKind::CutShort,
        JiterErrorType::JsonError(TrailingCharacters) => FlawKind::Spliced,
        _ if holds(near_error, "{\"") || !json.trim_ascii_start().starts_with(b"{") => FlawKind::Spliced,
        _ => FlawKind::BadSyntax,
    };
    let at = at.min(line.len().saturating_sub(1));
    Flaw { kind, span: Span::new(at, at + 1) }
}

/// Where a line's text starts after a log's timestamp, and the time if it can be read.
#[inline(always)]
pub fn timestamp(line: &[u8]) -> (usize, Option<u64>) {
    if line.starts_with(b"{") {
        return (0, None);
    }
    // Files that were joined each keep their byte order mark.
    let mark = if line.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let (start, time) = after_timestamp(&line[mark..]);
    (mark + start, time)
}

fn after_timestamp(line: &[u8]) -> (usize, Option<u64>) {
    let run = line.iter().take(48).take_while(|byte| b"0123456789-:.,/+TZUC[] \t".contains(byte)).count();
    let end = match line[..run].iter().rposition(u8::is_ascii_whitespace) {
        Some(space) => space + 1,
        None if run == line.len() && line.contains(&b':') => run,
        None => return (0, None),
    };
    if line[..end].iter().filter(|byte| byte.is_ascii_digit()).count() < 6 {
        return (0, None);
    }
    (end, str::from_utf8(&line[..end]).ok().and_then(|stamp| milliseconds(stamp.trim_matches(['[', ']', ' ', '\t']))))
}

/// An RFC 3339 time as milliseconds since 1970.
pub fn milliseconds(stamp: &str) -> Option<u64> {
    stamp.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}
