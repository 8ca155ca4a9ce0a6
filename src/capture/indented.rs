//! JSON that a log holds after some text, on one line or indented over several.
//!
//! A logger may put its prefix before the first of those lines or before each, and the prefixes may differ. So a later
//! line loses what it shares with the first one's prefix, and its JSON starts at the next quote, or else is its last word.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::frames::{Frame, LINE_LIMIT};

/// How many lines of other text may stand in a row inside a message, before it is taken to be cut short.
const MOST_STRAY_LINES: usize = 8;

/// No JSON holds one unescaped, so it is never a part of a message, even inside a string.
pub static COLOUR_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\(B)").expect("the pattern is valid"));

pub fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(0x1b, text).is_none() { text.into() } else { COLOUR_CODE.replace_all(text, b"") }
}

/// Where the line's first JSON object starts, or a string that holds one.
pub fn opening(line: &[u8]) -> Option<usize> {
    let mut quote = None;
    memchr::memchr2_iter(b'{', b'"', line).find_map(|at| match (line[at], line[at + 1..].trim_ascii_start()) {
        (b'{', [] | [b'"', ..]) => Some(at),
        (b'{', [b'\\', ..]) => quote,
        (byte, _) => {
            quote = if byte == b'"' && !line[..at].ends_with(b"\\") { Some(at) } else { quote };
            None
        }
    })
}

/// The bytes that stand outside the strings.
fn outside_strings(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut in_string, mut escaped) = (false, false);
    json.iter().copied().filter(move |byte| {
        let is_quote = *byte == b'"' && !escaped;
        escaped = in_string && !escaped && *byte == b'\\';
        in_string ^= is_quote;
        !in_string && !is_quote
    })
}

/// An indented object whose end has not come.
#[derive(Default)]
struct Object {
    /// What stands before it on its first line.
    prefix: Vec<u8>,
    /// The brackets that are open.
    open: Vec<u8>,
}

impl Object {
    fn new(first_line: &[u8]) -> Self {
        let line = first_line.trim_ascii_end();
        Self { prefix: line.strip_suffix(b"{").unwrap_or_default().into(), open: vec![b'{'] }
    }

    /// How much of the line repeats the prefix. Any number is as good as another.
    fn repeated(&self, line: &[u8]) -> usize {
        let is_number = |a: &u8, b: &u8| a.is_ascii_digit() && b.is_ascii_digit();
        let pairs = line.chunk_by(is_number).zip(self.prefix.chunk_by(is_number));
        let length: usize =
            pairs.take_while(|(a, b)| a == b || is_number(&a[0], &b[0])).map(|(own, _)| own.len()).sum();
        // A quote that is left open is the line's own.
        let quotes = || memchr::memchr_iter(b'"', &line[..length]);
        quotes().next_back().filter(|_| quotes().count() % 2 == 1).unwrap_or(length)
    }

    /// Where the line's JSON starts, if it has any that can come next.
    fn start_in(&self, line: &[u8]) -> Option<usize> {
        let (from, in_list) = (self.repeated(line), *self.open.last()? == b'[');
        let word_start = |end: usize| line[..end].iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
        if !in_list && line[from..].trim_ascii_start().starts_with(b"}") {
            return Some(from);
        }
        if let Some(quote) = memchr::memchr(b'"', &line[from..]).map(|at| from + at) {
            let next = outside_strings(&line[quote..]).find(|byte| !byte.is_ascii_whitespace());
            let fits = if in_list { matches!(next, None | Some(b',' | b']')) } else { next == Some(b':') };
            return (fits && word_start(quote).max(from) == quote).then_some(quote);
        }
        let end = line.strip_suffix(b",").unwrap_or(line).trim_ascii_end().len();
        let fits = |start: &usize| match &line[*start..end] {
            word if !in_list => word == b"}",
            b"{" | b"[" | b"]" => true,
            word => serde_json::from_slice::<serde::de::IgnoredAny>(word).is_ok(),
        };
        [word_start(end), word_start(end).max(from).min(end)].into_iter().find(fits)
    }

    /// Takes the next line, and tells where its JSON stands.
    fn follow(&mut self, line: &[u8]) -> Option<Range<usize>> {
        let line = line.trim_ascii_end();
        let start = self.start_in(line)?;
        for byte in outside_strings(&line[start..]) {
            match byte {
                b'{' | b'[' => self.open.push(byte),
                b'}' | b']' => drop(self.open.pop()),
                _ => {}
            }
            // After its end stands the logger's text, or the start of the next.
            if self.open.is_empty() {
                self.open.extend(line.ends_with(b"{").then_some(b'{'));
                break;
            }
        }
        Some(start..line.len())
    }
}

/// Puts spaces in place of whatever text stands inside the frame's indented object, so that spans hold.
pub fn blank_text(frame: &mut [u8]) {
    let mut lines = frame.split_mut(|byte| *byte == b'\n');
    let mut object = Object::new(lines.next().unwrap_or_default());
    for line in lines {
        let json = object.follow(line).unwrap_or(0..0);
        line[..json.start].fill(b' ');
        line[json.end..].fill(b' ');
    }
}

/// Joins the lines of each indented object into one frame, and passes all others on.
#[derive(Default)]
pub struct Joiner {
    /// The first line, without its bytes.
    first: Option<Frame<'static>>,
    bytes: Vec<u8>,
    object: Object,
    stray_lines: usize,
}

impl Joiner {
    #[inline]
    pub fn line(&mut self, line: Frame, visit: &mut impl FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        if self.first.is_none() && line.bytes.ends_with(b"}") { visit(line) } else { self.join(line, visit) }
    }

    #[cold]
    fn join(&mut self, line: Frame, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        let text = without_colours(line.bytes);
        let text = text.trim_ascii_end();
        if let Some(first) = &mut self.first {
            let json = self.object.follow(text).map(|json| &text[json]);
            let belongs = match json {
                _ if line.too_long || self.bytes.len() + line.bytes.len() > LINE_LIMIT => false,
                Some(json) => first.is_value || json.starts_with(b"\""),
                None => {
                    (first.is_value || text.is_empty())
                        && opening(text).is_none()
                        && self.stray_lines < MOST_STRAY_LINES
                }
            };
            if belongs {
                let had_return = line.offset - first.offset > self.bytes.len() as u64 + 1;
                self.bytes.extend(if had_return { &b"\r\n"[..] } else { b"\n" });
                self.bytes.extend(line.bytes);
                (first.is_value, first.newline) = (first.is_value || json.is_some(), line.newline);
                self.stray_lines = if json.is_some() { 0 } else { self.stray_lines + 1 };
                return if self.object.open.is_empty() { self.finish(visit) } else { ControlFlow::Continue(()) };
            }
            self.finish(visit)?;
        }
        // A line that was torn after a brace has others open.
        let count = |brace| memchr::memchr_iter(brace, text).count();
        if line.too_long || !text.ends_with(b"{") || count(b'{') > count(b'}') + 1 {
            return visit(line);
        }
        *self = Self {
            first: Some(Frame { bytes: &[], ..line }),
            bytes: line.bytes.into(),
            object: Object::new(text),
            stray_lines: 0,
        };
        ControlFlow::Continue(())
    }

    pub fn finish(&mut self, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        self.first.take().map_or(ControlFlow::Continue(()), |first| visit(Frame { bytes: &self.bytes, ..first }))
    }
}
