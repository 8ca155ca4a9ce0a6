//! JSON values that borrow from their line, and remember where they stood.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use jiter::{JiterErrorType, JsonErrorType};
use serde_json::Value;

use super::parser::{Parser, SyntaxError};

/// Where a value stands in the text that was parsed, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The limit on a line's size keeps offsets far below 4 GiB.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A JSON string. Its span includes the quotes.
#[derive(Clone, Debug, Default)]
pub struct Str<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// A valid JSON value that is parsed only if someone asks.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    pub json: &'a str,
    pub span: Span,
}

impl<'a> Raw<'a> {
    pub fn parser(self) -> Parser<'a> {
        Parser::at(self.json, self.span.range().start)
    }

    pub fn entries(self) -> Vec<(&'a str, Raw<'a>)> {
        let mut entries = Vec::new();
        let read = self.parser().object(|json, key| json.raw().map(|value| entries.push((key, value))));
        read.map_or(Vec::new(), |_| entries)
    }

    /// The first value of the key, among an object's entries.
    pub fn among(entries: &[(&str, Raw<'a>)], key: &str) -> Option<Raw<'a>> {
        entries.iter().find_map(|(name, value)| (*name == key).then_some(*value))
    }

    pub fn get(self, key: &str) -> Option<Raw<'a>> {
        Self::among(&self.entries(), key)
    }

    pub fn items(self) -> Vec<Raw<'a>> {
        let mut items = Vec::new();
        let read = self.parser().array(|json| json.raw().map(|item| items.push(item)));
        read.map_or(Vec::new(), |_| items)
    }

    pub fn string(self) -> Option<Str<'a>> {
        self.parser().string().ok()?
    }

    pub fn string_at(self, key: &str) -> Option<Str<'a>> {
        self.get(key)?.string()
    }

    pub fn is_object(self) -> bool {
        self.json.starts_with('{')
    }
}

/// If half a surrogate pair may have caused the error: a copy with each one turned into `\ufffd`, which is as long,
/// so that spans hold, and where the first one stood.
pub fn mend_surrogates(text: &str, error: &SyntaxError) -> Option<(String, Span)> {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape as Lone, UnexpectedEndOfHexEscape as Unpaired};
    if !matches!(error.error_type, JiterErrorType::JsonError(Lone | Unpaired)) {
        return None;
    }
    mended(text)
}

/// Makes a line fit for a strict JSON parser, with `\ufffd` for each half of a surrogate pair that stands alone.
/// The CLI passes those on, and serde_json refuses them.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    mended(json).map_or(json.into(), |(mended, _)| mended.into())
}

fn mended(text: &str) -> Option<(String, Span)> {
    let (mut mended, mut first, mut at) = (Cow::Borrowed(text), None, 0);
    while let Some(found) = memchr::memchr(b'\\', &text.as_bytes()[at..]) {
        at += found;
        let (length, character) = escape(&text.as_bytes()[at..]).unwrap_or((1, Some('\\')));
        if character.is_none() {
            mended.to_mut().replace_range(at..at + length, "\\ufffd");
            first.get_or_insert(Span::new(at, at + length));
        }
        at += length;
    }
    first.map(|first| (mended.into_owned(), first))
}

/// The escape that `raw` starts with: its length, and its character unless it is half a surrogate pair.
#[inline(always)]
pub fn escape(raw: &[u8]) -> Option<(usize, Option<char>)> {
    let unit = |at: usize| {
        let digits = raw.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, digit| Some(unit * 16 + char::from(*digit).to_digit(16)?))
    };
    let plain = match raw.strip_prefix(b"\\")?.first()? {
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        _ => {
            return Some(match (unit(0)?, unit(6)) {
                (high @ 0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                    (12, char::from_u32(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00)))
                }
                (unit, _) => (6, char::from_u32(unit)),
            });
        }
    };
    Some((2, Some(plain)))
}

/// A line as a value, with `\ufffd` for each lone surrogate.
pub fn value(line: impl AsRef<[u8]>) -> Option<Value> {
    serde_json::from_str(&without_lone_surrogates(simdutf8::basic::from_utf8(line.as_ref()).ok()?)).ok()
}

/// The text as it stands between the quotes of a JSON string.
pub fn in_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

/// An element of an indented array as one line.
pub fn unindented(json: &[u8]) -> Vec<u8> {
    json.split(|byte| *byte == b'\n').flat_map(<[u8]>::trim_ascii).copied().collect()
}
