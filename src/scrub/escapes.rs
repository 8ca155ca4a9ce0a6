//! JSON's escapes, undone so that an edit of the plain text can be carried back to the bytes that spelt it.

use std::borrow::Cow;
use std::ops::Range;

use crate::protocol::escape;

/// A replacement for some bytes.
#[derive(Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub with: Vec<u8>,
}

impl Edit {
    pub fn new(range: Range<usize>, with: impl Into<Vec<u8>>) -> Self {
        Self { range, with: with.into() }
    }

    pub fn shifted(self, by: usize) -> Self {
        Self { range: shifted(self.range, by), ..self }
    }
}

pub fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// The edits must be in order and apart.
pub fn applied(text: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (mut result, mut from) = (Vec::new(), 0);
    for edit in edits {
        result.extend_from_slice(&text[from..edit.range.start]);
        result.extend_from_slice(&edit.with);
        from = edit.range.end;
    }
    result.extend_from_slice(&text[from..]);
    result
}

/// The text, and whether it held a backslash that starts no escape. Half a surrogate pair reads as U+FFFD.
pub fn unescaped(raw: &[u8]) -> (Cow<'_, [u8]>, bool) {
    if memchr::memchr(b'\\', raw).is_none() {
        return (raw.into(), false);
    }
    let (mut text, mut rest, mut has_stray) = (Vec::with_capacity(raw.len()), raw, false);
    while let Some(at) = memchr::memchr(b'\\', rest) {
        text.extend_from_slice(&rest[..at]);
        let (length, plain) = escape(&rest[at..]).unwrap_or((1, Some('\\')));
        has_stray |= length == 1;
        text.extend_from_slice(plain.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[at + length..];
    }
    text.extend_from_slice(rest);
    (text.into(), has_stray)
}

/// Walks escaped bytes from start to end, so it must be asked about ranges in their order.
pub struct Cursor<'a> {
    raw: &'a [u8],
    raw_at: usize,
    text_at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self { raw, raw_at: 0, text_at: 0 }
    }

    fn seek(&mut self, text_at: usize, mut on_lone_surrogate: impl FnMut(&[u8])) -> usize {
        while self.text_at < text_at && self.raw_at < self.raw.len() {
            let rest = &self.raw[self.raw_at..];
            let (raw, text) = match escape(rest) {
                Some((length, Some(plain))) => (length, plain.len_utf8()),
                Some((length, None)) => {
                    on_lone_surrogate(&rest[..length]);
                    (length, char::REPLACEMENT_CHARACTER.len_utf8())
                }
                None => (1, 1),
            };
            (self.raw_at, self.text_at) = (self.raw_at + raw, self.text_at + text);
        }
        self.raw_at
    }

    /// The bytes that spell this range of the text.
    pub fn range(&mut self, range: Range<usize>) -> Range<usize> {
        self.seek(range.start, |_| {})..self.seek(range.end, |_| {})
    }

    /// The same edit, of the escaped bytes. A lone surrogate outlives it, since a rule reports those.
    fn edit(&mut self, edit: Edit) -> Edit {
        let mut with = Vec::with_capacity(edit.with.len());
        for byte in edit.with {
            match byte {
                b'"' | b'\\' => with.extend([b'\\', byte]),
                b'\n' => with.extend(b"\\n"),
                _ => with.push(byte),
            }
        }
        let (start, mut lone) = (self.seek(edit.range.start, |_| {}), None);
        let end = self.seek(edit.range.end, |escape| _ = lone.get_or_insert_with(|| escape.to_vec()));
        with.extend(lone.unwrap_or_default());
        Edit { range: start..end, with }
    }
}

/// Turns edits of the text that `raw` spells into edits of `raw`.
pub fn carried_back(raw: &[u8], edits: Vec<Edit>) -> impl Iterator<Item = Edit> {
    let mut cursor = Cursor::new(raw);
    edits.into_iter().map(move |edit| cursor.edit(edit))
}
