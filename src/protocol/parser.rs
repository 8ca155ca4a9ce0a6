//! Walks JSON, and is forgiving of types: a value of the wrong type reads as absent.
//!
//! A line is mostly punctuation, short strings and small numbers, and a call into jiter for each costs more than
//! the step itself. So those are read here. jiter skips every other value, and words every error.

use jiter::{Jiter, JiterError, JiterErrorType, JiterResult, JsonErrorType};

use super::json::{Raw, Span, Str, escape};

/// Boxed, so that the results which every value passes through stay small.
pub type SyntaxError = Box<JiterError>;

pub type Parsed<T> = Result<T, SyntaxError>;

/// How deep arrays and objects may nest inside one field. jiter sets it.
pub const NESTING_LIMIT: usize = 200;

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
    #[inline(always)]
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

    /// Steps over the string that starts here, if it has no escape.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let (text, rest) = split_at_special(self.text.get(self.at + 1..)?)?;
        rest.starts_with('"').then(|| self.at += text.len() + 2)?;
        Some(text)
    }

    /// jiter would check the string's UTF-8 again, and copy it twice.
    #[inline(never)]
    fn escaped_string(&mut self) -> Parsed<String> {
        let mut rest = self.text.get(self.at + 1..).unwrap_or("");
        let mut decoded = String::with_capacity(rest.len().min(128));
        while let Some((plain, special)) = split_at_special(rest) {
            decoded.push_str(plain);
            if special.starts_with('"') {
                self.at = self.text.len() - special.len() + 1;
                return Ok(decoded);
            }
            let Some((length, Some(character))) = escape(special.as_bytes()) else { break };
            decoded.push(character);
            rest = &special[length..];
        }
        Err(self.by_jiter(Jiter::next_skip).err().unwrap_or_else(|| self.error()))
    }

    /// Steps over the number that starts here, if it is whole and surely fits.
    #[inline(always)]
    fn plain_integer(&mut self) -> Option<u64> {
        let (rest, mut number) = (self.rest(), 0);
        for (length, byte) in rest.iter().take(19).enumerate() {
            if !byte.is_ascii_digit() {
                let is_plain = matches!(byte, b',' | b'}') && (length == 1 || (length > 1 && rest[0] != b'0'));
                self.at += if is_plain { length } else { 0 };
                return is_plain.then_some(number);
            }
            number = number * 10 + u64::from(byte - b'0');
        }
        None
    }

    /// Steps over exactly this text, if it is next.
    #[inline(always)]
    pub fn after(&mut self, text: &str) -> Option<&mut Self> {
        self.rest().starts_with(text.as_bytes()).then(|| self.at += text.len())?;
        Some(self)
    }

    /// The next value, if it is this string, written with no escape.
    #[inline(always)]
    pub fn exact(&mut self, text: &'static str) -> Option<Str<'a>> {
        let (start, rest) = (self.at, self.rest().strip_prefix(b"\"")?.strip_prefix(text.as_bytes())?);
        rest.starts_with(b"\"").then(|| self.at += text.len() + 2)?;
        Some(Str { text: text.into(), span: self.since(start) })
    }

    /// The next value, if it is a string with no escape.
    #[inline(always)]
    pub fn plain(&mut self) -> Option<Str<'a>> {
        let start = self.rest().starts_with(b"\"").then_some(self.at)?;
        Some(Str { text: self.plain_string()?.into(), span: self.since(start) })
    }

    /// Tells whether `read` succeeded, and goes back if it did not.
    #[inline(always)]
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let start = self.at;
        let is_read = read(self).is_some();
        self.at = if is_read { self.at } else { start };
        is_read
    }

    #[cfg(any(test, fuzzing))]
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn finish(&mut self) -> Parsed<()> {
        if self.rest().iter().all(|byte| b" \t\r\n".contains(byte)) { Ok(()) } else { Err(self.error()) }
    }

    pub fn skip(&mut self) -> Parsed<()> {
        let is_done = match self.peek()? {
            b'"' => self.plain_string().is_some(),
            b'0'..=b'9' => self.plain_integer().is_some(),
            _ => self.after("null").is_some(),
        };
        if is_done { Ok(()) } else { self.by_jiter(Jiter::next_skip) }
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

    #[inline(always)]
    pub fn string(&mut self) -> Parsed<Option<Str<'a>>> {
        if self.peek()? != b'"' {
            return self.skip().map(|()| None);
        }
        if let Some(plain) = self.plain() {
            return Ok(Some(plain));
        }
        let start = self.at;
        Ok(Some(Str { text: self.escaped_string()?.into(), span: self.since(start) }))
    }

    /// A number that is not negative, without its fraction.
    #[inline(always)]
    pub fn count(&mut self) -> Parsed<Option<u64>> {
        self.plain_integer().map_or_else(|| self.other_count(), |number| Ok(Some(number)))
    }

    fn other_count(&mut self) -> Parsed<Option<u64>> {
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
    pub fn object(&mut self, field: impl FnMut(&mut Self, &'a str) -> Parsed<()>) -> Parsed<bool> {
        self.rest_of_object(false, field)
    }

    /// The same, for an object of which some entries have been read if `is_begun`.
    #[inline(always)]
    pub fn rest_of_object(
        &mut self,
        is_begun: bool,
        mut field: impl FnMut(&mut Self, &'a str) -> Parsed<()>,
    ) -> Parsed<bool> {
        self.list(*b"{}", is_begun, |json| {
            if json.peek()? != b'"' {
                return Err(json.error());
            }
            let key = match json.plain_string() {
                Some(key) => key,
                // A key with an escape in it is none of the protocol's.
                None => json.by_jiter(Jiter::next_skip).map(|()| "")?,
            };
            json.expect(b':')?;
            field(json, key)
        })
    }

    /// Has `item` read or skip each element. Tells whether the value was an array.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<bool> {
        self.list(*b"[]", false, item)
    }

    #[inline]
    fn list(
        &mut self,
        [open, close]: [u8; 2],
        is_begun: bool,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<bool> {
        if !is_begun && !self.take(open)? {
            return self.skip().map(|()| false);
        }
        let mut has_item = if is_begun { self.take(b',')? } else { self.peek()? != close };
        while has_item {
            item(self)?;
            has_item = self.take(b',')?;
        }
        self.expect(close).map(|()| true)
    }
}

/// Splits the text before its first quote, backslash or control character.
#[inline(always)]
fn split_at_special(text: &str) -> Option<(&str, &str)> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let (words, tail) = text.as_bytes().as_chunks::<8>();
    for (number, word) in words.iter().enumerate() {
        // Eight bytes at a time. A flag above the lowest may be false, but only the lowest counts.
        let word = u64::from_le_bytes(*word);
        let backslashes = (word ^ each(b'\\')).wrapping_sub(each(1));
        // With this bit flipped, the quote is the byte just above the control characters.
        let others = (word ^ each(2)).wrapping_sub(each(b' ' + 1));
        let flags = (backslashes | others) & !word & each(0x80);
        if flags != 0 {
            return text.split_at_checked(number * 8 + flags.trailing_zeros() as usize / 8);
        }
    }
    text.split_at_checked(words.len() * 8 + tail.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?)
}
