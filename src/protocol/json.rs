//! A forgiving layer over the JSON pull parser: a value of the wrong type reads as absent.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use jiter::{Jiter, JiterErrorType, JiterResult, JsonErrorType, Peek};

pub type SyntaxError = jiter::JiterError;

/// How deep arrays and objects may nest inside one field. The parser sets it.
pub const NESTING_LIMIT: usize = 200;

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

    pub fn get(self, key: &str) -> Option<Raw<'a>> {
        self.entries().into_iter().find_map(|(name, value)| (name == key).then_some(value))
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

pub struct Parser<'a> {
    jiter: Jiter<'a>,
    text: &'a str,
    /// Where `text` starts in the line that spans refer to.
    offset: usize,
}

impl<'a> Parser<'a> {
    pub fn at(text: &'a str, offset: usize) -> Self {
        Self { jiter: Jiter::new(text.as_bytes()), text, offset }
    }

    /// The first byte of the next value.
    pub fn peek(&mut self) -> JiterResult<u8> {
        self.jiter.peek().map(Peek::into_inner)
    }

    pub fn finish(&mut self) -> JiterResult<()> {
        self.jiter.finish()
    }

    pub fn skip(&mut self) -> JiterResult<()> {
        self.jiter.next_skip()
    }

    /// Runs `read` on the next value, and also gives the value's text.
    #[inline]
    pub fn spanned<T>(&mut self, read: impl FnOnce(&mut Self) -> JiterResult<T>) -> JiterResult<(T, Raw<'a>)> {
        self.jiter.peek()?;
        let start = self.jiter.current_index();
        let value = read(self)?;
        Ok((value, self.since(start)))
    }

    #[inline]
    fn since(&self, start: usize) -> Raw<'a> {
        let end = self.jiter.current_index();
        Raw { json: self.text.get(start..end).unwrap_or(""), span: Span::new(self.offset + start, self.offset + end) }
    }

    pub fn raw(&mut self) -> JiterResult<Raw<'a>> {
        Ok(self.spanned(Self::skip)?.1)
    }

    #[inline(always)]
    pub fn string(&mut self) -> JiterResult<Option<Str<'a>>> {
        let peek = self.jiter.peek()?;
        if peek != Peek::String {
            return self.jiter.known_skip(peek).map(|()| None);
        }
        let start = self.jiter.current_index();
        let decoded = self.jiter.known_str()?;
        let text =
            borrowed(self.text, decoded.as_bytes()).map_or_else(|| Cow::Owned(decoded.to_owned()), Cow::Borrowed);
        let span = Span::new(self.offset + start, self.offset + self.jiter.current_index());
        Ok(Some(Str { text, span }))
    }

    /// A number that is not negative, without its fraction.
    #[inline]
    pub fn count(&mut self) -> JiterResult<Option<u64>> {
        let peek = self.jiter.peek()?;
        if !peek.into_inner().is_ascii_digit() {
            return self.jiter.known_skip(peek).map(|()| None);
        }
        let json = borrowed(self.text, self.jiter.known_number_bytes(peek)?).unwrap_or("");
        Ok(json.parse().ok().or_else(|| json.parse::<f64>().ok().map(|number| number as u64)))
    }

    /// Hands each key to `field`, which must read or skip its value. Tells whether the value was an object.
    #[inline]
    pub fn object(&mut self, mut field: impl FnMut(&mut Self, &'a str) -> JiterResult<()>) -> JiterResult<bool> {
        let peek = self.jiter.peek()?;
        if peek != Peek::Object {
            return self.jiter.known_skip(peek).map(|()| false);
        }
        let text = self.text;
        // Keys are not decoded, since one with an escape in it is none of the protocol's.
        let plain = |key: &[u8]| borrowed(text, key).unwrap_or("");
        let mut next = self.jiter.next_object_bytes()?.map(plain);
        while let Some(key) = next {
            field(self, key)?;
            next = self.jiter.next_key_bytes()?.map(plain);
        }
        Ok(true)
    }

    /// Has `item` read or skip each element. Tells whether the value was an array.
    pub fn array(&mut self, mut item: impl FnMut(&mut Self) -> JiterResult<()>) -> JiterResult<bool> {
        let peek = self.jiter.peek()?;
        if peek != Peek::Array {
            return self.jiter.known_skip(peek).map(|()| false);
        }
        let mut next = self.jiter.known_array()?;
        while next.is_some() {
            item(self)?;
            next = self.jiter.array_step()?;
        }
        Ok(true)
    }
}

/// The parser lends strings for a moment only. One that lies within `text` can be borrowed for as long as `text`.
#[inline]
fn borrowed<'a>(text: &'a str, lent: &[u8]) -> Option<&'a str> {
    let start = lent.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    text.get(start..start + lent.len())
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
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut first, mut at) = (Cow::Borrowed(text), None, 0);
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => 12,
            Some(0xd800..0xe000) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                first.get_or_insert(Span::new(at, at + 6));
                6
            }
            _ => 2,
        };
    }
    first.map(|first| (mended.into_owned(), first))
}
