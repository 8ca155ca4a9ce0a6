//! JSON that a log holds after some text, on one line or indented over several.
//!
//! A logger may put its prefix before the first of those lines or before each, and the prefixes may differ. So each
//! line is told apart by itself: its JSON starts at the first quote, or else is its last word.

use std::ops::{ControlFlow, Range};

use super::frames::{Frame, LINE_LIMIT};

const ESCAPE: u8 = 0x1b;

/// How many lines of other text may stand in a row inside a message, before it is taken to be cut short.
const MOST_STRAY_LINES: usize = 8;

/// Where the line's first JSON object starts, or a string that holds one.
pub fn opening(line: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'{', line).find_map(|at| match line[at + 1..].trim_ascii_start() {
        [] | [b'"' | ESCAPE, ..] if is_key_or_nothing(&line[at + 1..]) => Some(at),
        [b'\\', b'"', ..] => line[..at].ends_with(b"\"").then(|| at - 1),
        _ => None,
    })
}

fn is_key_or_nothing(rest: &[u8]) -> bool {
    matches!(without_ending(rest).trim_ascii_start(), [] | [b'"', ..])
}

/// The line without the white space and the colour code at its end.
#[inline]
fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_end();
    let code = line.strip_suffix(b"m").and_then(|line| memchr::memrchr(ESCAPE, line));
    code.map_or(line, |at| line[..at].trim_ascii_end())
}

/// Where the line's JSON stands, if it can be a later line of an indented object.
fn continuation(line: &[u8]) -> Option<Range<usize>> {
    let line = without_ending(line);
    let word_start = |end: usize| line[..end].iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1);
    if let Some(quote) = memchr::memchr(b'"', line) {
        return (word_start(quote) == quote).then_some(quote..line.len());
    }
    let start = word_start(line.len());
    let word = line[start..].strip_suffix(b",").unwrap_or(&line[start..]);
    let is_json =
        matches!(word, b"{" | b"}" | b"[" | b"]") || serde_json::from_slice::<serde::de::IgnoredAny>(word).is_ok();
    is_json.then_some(start..line.len())
}

/// The frame with spaces in place of whatever text stands inside its indented object, so that spans hold.
pub fn blanked(frame: &[u8]) -> Vec<u8> {
    let (mut bytes, mut start) = (frame.to_vec(), 0);
    for line in frame.split(|byte| *byte == b'\n') {
        let json = if start == 0 { 0..without_ending(line).len() } else { continuation(line).unwrap_or(0..0) };
        bytes[start..start + json.start].fill(b' ');
        bytes[start + json.end..start + line.len()].fill(b' ');
        start += line.len() + 1;
    }
    bytes
}

/// Joins the lines of each indented object into one frame, and passes all others on.
#[derive(Default)]
pub struct Joiner {
    /// The first line, without its bytes.
    first: Option<Frame<'static>>,
    bytes: Vec<u8>,
    /// The brackets that are open.
    open: Vec<u8>,
    stray_lines: usize,
}

impl Joiner {
    #[inline]
    pub fn line(&mut self, line: Frame, visit: &mut impl FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        if self.first.is_none() && line.bytes.ends_with(b"}") { visit(line) } else { self.join(line, visit) }
    }

    #[cold]
    fn join(&mut self, line: Frame, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        if let Some(first) = &mut self.first {
            let json = continuation(line.bytes).map(|json| &line.bytes[json]);
            let is_blank = line.bytes.trim_ascii().is_empty();
            let belongs = match json {
                _ if line.too_long || self.bytes.len() + line.bytes.len() > LINE_LIMIT => false,
                Some([b'"', ..]) => true,
                Some([b'{' | b'[', ..]) => self.open.ends_with(b"["),
                Some(_) => first.is_value,
                None => {
                    (first.is_value || is_blank) && opening(line.bytes).is_none() && self.stray_lines < MOST_STRAY_LINES
                }
            };
            if belongs {
                let had_return = line.offset - first.offset > self.bytes.len() as u64 + 1;
                self.bytes.extend(if had_return { &b"\r\n"[..] } else { b"\n" });
                self.bytes.extend(line.bytes);
                (first.is_value, first.newline) = (first.is_value || json.is_some(), line.newline);
                self.stray_lines = if json.is_some() { 0 } else { self.stray_lines + 1 };
                match json {
                    Some([.., bracket @ (b'{' | b'[')]) => self.open.push(*bracket),
                    Some([b'}' | b']', ..]) => drop(self.open.pop()),
                    _ => {}
                }
                return if self.open.is_empty() { self.finish(visit) } else { ControlFlow::Continue(()) };
            }
            self.finish(visit)?;
        }
        let text = without_ending(line.bytes);
        if line.too_long || !text.ends_with(b"{") || opening(text) != Some(text.len() - 1) {
            return visit(line);
        }
        *self = Self {
            first: Some(Frame { bytes: &[], ..line }),
            bytes: line.bytes.into(),
            open: vec![b'{'],
            stray_lines: 0,
        };
        ControlFlow::Continue(())
    }

    pub fn finish(&mut self, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        self.first.take().map_or(ControlFlow::Continue(()), |first| visit(Frame { bytes: &self.bytes, ..first }))
    }
}
