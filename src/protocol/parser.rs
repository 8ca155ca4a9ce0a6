//! Walks JSON, and is forgiving of types: a value of the wrong type reads as absent.
//!
//! A line is mostly punctuation and short, plain strings, and a call into jiter for each costs more than the
//! step itself. So those are stepped over here. jiter reads every other value, and words every error.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JiterErrorType, JiterResult, JsonErrorType};

use super::json::{Raw, Span, Str};

/// Boxed, so that the results which every value passes through stay small.
pub type SyntaxError = Box<JiterError>;

pub type Parsed<T> = Result<T, SyntaxError>;

/// How deep arrays and objects may nest inside one field. jiter sets it.
pub const NESTING_LIMIT: usize = 200;

/// From this length on, jiter finds a string's end sooner.
const SHORT_STRING: usize = 64;

pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Where `text` starts in the line that spans refer to.
    offset: usize,
}

impl<'a> Parser<'a> {
    pub fn at(text: &'a str, offset: usize) -> Self {
        Self { text, at: 0, offset }
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Parsed<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(byte @ b'!'..) => return Ok(*byte),
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(byte) => return Ok(*byte),
                None => return Err(self.error()),
            }
        }
    }

    /// Steps over the byte, if it is next.
    #[inline]
    fn take(&mut self, byte: u8) -> Parsed<bool> {
        let is_next = self.text.as_bytes().get(self.at) == Some(&byte) || self.peek()? == byte;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.take(byte)? { Ok(()) } else { Err(self.error()) }
    }

    #[cold]
    fn error(&self) -> SyntaxError {
        let mut jiter = Jiter::new(self.text.as_bytes());
        let error_type = JiterErrorType::JsonError(JsonErrorType::ExpectedSomeValue);
        Box::new(
            jiter.next_skip().and_then(|()| jiter.finish()).err().unwrap_or(JiterError { error_type, index: self.at }),
        )
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn by_jiter<T>(&mut self, read: impl FnOnce(&mut Jiter<'a>) -> JiterResult<T>) -> Parsed<T> {
        let mut jiter = Jiter::new(self.rest());
        let value = read(&mut jiter).map_err(|error| JiterError { index: self.at + error.index, ..error })?;
        self.at += jiter.current_index();
        Ok(value)
    }

    /// Steps over the string that starts here, if it is short and has no escape.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let inside = self.text.get(self.at + 1..)?;
        let (text, rest) = inside.split_at_checked(first_special(inside.as_bytes())?)?;
        rest.starts_with('"').then(|| self.at += text.len() + 2)?;
        Some(text)
    }

    #[inline(never)]
    fn any_string(&mut self) -> Parsed<Cow<'a, str>> {
        let (text, start) = (self.text, self.at + 1);
        self.by_jiter(|jiter| {
            let decoded = jiter.known_str()?;
            // jiter lends a string for a moment only. One with no escape is a part of `text`, which lasts.
            let same = text.get(start..start + decoded.len()).filter(|same| same.as_ptr() == decoded.as_ptr());
            Ok(same.map_or_else(|| Cow::Owned(decoded.to_owned()), Cow::Borrowed))
        })
    }

    pub fn finish(&mut self) -> Parsed<()> {
        if self.rest().iter().all(|byte| b" \t\r\n".contains(byte)) { Ok(()) } else { Err(self.error()) }
    }

    pub fn skip(&mut self) -> Parsed<()> {
        if self.peek()? == b'"' && self.plain_string().is_some() { Ok(()) } else { self.by_jiter(Jiter::next_skip) }
    }

    /// Runs `read` on the next value, and also gives the value's text.
    #[inline]
    pub fn spanned<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(T, Raw<'a>)> {
        self.peek()?;
        let start = self.at;
        let value = read(self)?;
        Ok((value, Raw { json: self.text.get(start..self.at).unwrap_or(""), span: self.since(start) }))
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.offset + start, self.offset + self.at)
    }

    pub fn raw(&mut self) -> Parsed<Raw<'a>> {
        Ok(self.spanned(Self::skip)?.1)
    }

    #[inline]
    pub fn string(&mut self) -> Parsed<Option<Str<'a>>> {
        if self.peek()? != b'"' {
            return self.by_jiter(Jiter::next_skip).map(|()| None);
        }
        let start = self.at;
        let text = match self.plain_string() {
            Some(text) => Cow::Borrowed(text),
            None => self.any_string()?,
        };
        Ok(Some(Str { text, span: self.since(start) }))
    }

    /// A number that is not negative, without its fraction.
    pub fn count(&mut self) -> Parsed<Option<u64>> {
        if !self.peek()?.is_ascii_digit() {
            return self.skip().map(|()| None);
        }
        let start = self.at;
        self.by_jiter(|jiter| jiter.next_number_bytes().map(drop))?;
        let json = self.text.get(start..self.at).unwrap_or("");
        Ok(json.parse().ok().or_else(|| json.parse::<f64>().ok().map(|number| number as u64)))
    }

    /// Hands each key to `field`, which must read or skip its value. Tells whether the value was an object.
    #[inline]
    pub fn object(&mut self, mut field: impl FnMut(&mut Self, &'a str) -> Parsed<()>) -> Parsed<bool> {
        self.list(b'{', b'}', |json| {
            if json.peek()? != b'"' {
                return Err(json.error());
            }
            let key = match json.plain_string() {
                Some(key) => key,
                // A key with an escape in it is none of the protocol's.
                None => {
                    if let Cow::Borrowed(key) = json.any_string()? {
                        key
                    } else {
                        ""
                    }
                }
            };
            json.expect(b':')?;
            field(json, key)
        })
    }

    /// Has `item` read or skip each element. Tells whether the value was an array.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<bool> {
        self.list(b'[', b']', item)
    }

    #[inline]
    fn list(&mut self, open: u8, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<bool> {
        if !self.take(open)? {
            return self.skip().map(|()| false);
        }
        if self.take(close)? {
            return Ok(true);
        }
        loop {
            item(self)?;
            if !self.take(b',')? {
                return self.expect(close).map(|()| true);
            }
        }
    }
}

/// Where the first quote, backslash or control character is, if that is near.
#[inline(always)]
fn first_special(bytes: &[u8]) -> Option<usize> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    let (words, tail) = bytes[..bytes.len().min(SHORT_STRING)].as_chunks::<8>();
    for (number, word) in words.iter().enumerate() {
        // Eight bytes at a time. A flag above the lowest may be false, but only the lowest counts.
        let word = u64::from_le_bytes(*word);
        let flags = below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) | below(word, b' ');
        if flags != 0 {
            return Some(number * 8 + flags.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).map(|at| words.len() * 8 + at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    fn value(json: &mut Parser) -> Parsed<Value> {
        let (mut fields, mut items) = (serde_json::Map::new(), Vec::new());
        Ok(match json.peek()? {
            b'{' => json
                .object(|json, key| value(json).map(|it| drop(fields.insert(key.into(), it))))
                .map(|_| fields)?
                .into(),
            b'[' => json.array(|json| value(json).map(|it| items.push(it))).map(|_| items)?.into(),
            b'"' => json.string()?.as_deref().into(),
            _ => serde_json::from_str(json.raw()?.json).unwrap(),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_serde_json(
            length in 0..80usize,
            edits in prop::collection::vec((any::<Index>(), 0..2usize, select(&["", "\"", "\\", ",", ":", " ", "\t", "\x0c", "{", "}", "[", "]", "é", "#", "0"][..])), 0..3),
        ) {
            let sound = format!(r#"{{"a":"{}","b":[1,{{}},[],"é\n"],"c":{{"d":null}},"e":"x"}}"#, "y".repeat(length));
            let mut pieces: Vec<String> = sound.chars().map(String::from).collect();
            for (at, removed, piece) in edits {
                let at = at.index(pieces.len());
                pieces.splice(at..at + removed, [piece.to_owned()]);
            }
            let text = pieces.concat();
            let mut json = Parser::at(&text, 0);
            let (ours, theirs) = (value(&mut json).and_then(|it| json.finish().map(|()| it)), serde_json::from_str::<Value>(&text));
            prop_assert_eq!(ours.is_ok(), theirs.is_ok(), "{}", text);
            // Keys with escapes are not decoded.
            if text.matches('\\').count() == 1 && text.contains(r#"],"é\n"]"#) {
                prop_assert_eq!(ours.ok(), theirs.ok());
            }
        }
    }
}
