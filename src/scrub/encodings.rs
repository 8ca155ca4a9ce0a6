//! Colour codes and percent-encoding. A text is searched without them, and what is found is carried back to it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::placeholders::MASK;
use super::vocabulary::pattern;
use crate::capture::raw;

/// Sequences that each stand for one byte, or for none.
pub struct Encoding {
    sequence: Regex,
    byte: fn(&[u8]) -> Option<u8>,
}

/// A terminal's control sequences, also as source code and logs spell them, or with their escape character lost.
pub static COLOURS: LazyLock<Encoding> = LazyLock::new(|| {
    let escape = r"(?:\x1b|\\+(?:u001[bB]|u\{1[bB]\}|x1[bB]|0?33|[eE])|\^\[|␛|%1[bB]|&#27;|<ESC>|ESC)";
    let control = format!(r"(?:{escape}\[|\x{{9b}})[0-9;:?]*[A-Za-z]|{escape}\(B|\x1b[78=>M]|\x0f");
    Encoding { sequence: pattern(&format!(r"{control}|\[[0-9][0-9;]*m(?:\[K)?|\[m\[K")), byte: |_| None }
});

/// Only those that a reader of logs leaves out.
pub static LOGGED_COLOURS: LazyLock<Encoding> =
    LazyLock::new(|| Encoding { sequence: raw::COLOUR_CODE.clone(), byte: |_| None });

/// How URLs, HTML and byte strings spell a character.
pub static CHARACTERS: LazyLock<Encoding> = LazyLock::new(|| Encoding {
    sequence: pattern(r"(?:%|\\x)[0-9A-Fa-f]{2}|&(?:quot|apos|amp|lt|gt|#0?[0-9]{2}|#x[0-7][0-9A-Fa-f]);"),
    byte: character,
});

fn character(sequence: &[u8]) -> Option<u8> {
    let number = |digits, radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    match sequence {
        b"&quot;" => Some(b'"'),
        b"&apos;" => Some(b'\''),
        b"&amp;" => Some(b'&'),
        b"&lt;" => Some(b'<'),
        b"&gt;" => Some(b'>'),
        [b'&', b'#', b'x', digits @ .., b';'] | [b'%', digits @ ..] | [b'\\', b'x', digits @ ..] => {
            number(digits, 16).map(|byte| byte.min(MASK - 1))
        }
        [b'&', b'#', digits @ .., b';'] => number(digits, 10),
        _ => None,
    }
}

impl Encoding {
    pub fn sequences(&self, raw: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.sequence.find_iter(raw).map(|sequence| sequence.range())
    }

    /// `None` if the text holds no such sequence.
    pub fn decoded(&self, raw: &[u8]) -> Option<Vec<u8>> {
        let (mut text, mut from) = (Vec::new(), 0);
        for sequence in self.sequences(raw) {
            text.extend_from_slice(&raw[from..sequence.start]);
            from = sequence.end;
            text.extend((self.byte)(&raw[sequence]));
        }
        (from > 0).then(|| [&text, &raw[from..]].concat())
    }

    /// Turns ranges of the decoded text, which must be in order and apart, into ranges of `raw`. A colour code at
    /// either end of a range stays outside it.
    pub fn carry_back<'r>(&self, raw: &[u8], ranges: impl Iterator<Item = &'r mut Range<usize>>) {
        let (mut sequences, mut saved) = (self.sequences(raw).peekable(), 0);
        let mut raw_offset = |at: usize, is_start: bool| {
            while let Some(sequence) = sequences.peek() {
                let width = usize::from((self.byte)(&raw[sequence.clone()]).is_some());
                let start = sequence.start - saved;
                if start > at || (start == at && (width > 0 || !is_start)) {
                    break;
                }
                saved += sequence.len() - width;
                sequences.next();
            }
            at + saved
        };
        ranges.for_each(|range| *range = raw_offset(range.start, true)..raw_offset(range.end, false));
    }
}
