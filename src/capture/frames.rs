//! Cuts a file into lines or, where it holds an array or indented JSON, into values.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;

use super::indented::Joiner;

/// The longest line that is read. A longer one is skipped without being held.
pub const LINE_LIMIT: usize = 256 << 20;

/// How much of a line that is too long is kept, to show what it was.
const SAMPLE: usize = 200;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// Where it starts, from 1.
    pub line: u64,
    /// How many bytes come before it.
    pub offset: u64,
    /// Without the line ending.
    pub bytes: &'a [u8],
    pub newline: bool,
    /// `bytes` is only the start of it.
    pub too_long: bool,
    /// It may run over several lines.
    pub is_value: bool,
}

/// A frame kept for later.
pub struct HeldFrame(Frame<'static>, Vec<u8>);

impl From<Frame<'_>> for HeldFrame {
    fn from(frame: Frame) -> Self {
        Self(Frame { bytes: &[], ..frame }, frame.bytes.to_vec())
    }
}

impl HeldFrame {
    pub fn frame(&self) -> Frame<'_> {
        Frame { bytes: &self.1, ..self.0 }
    }
}

pub fn each(mut input: impl Read, mut visit: impl FnMut(Frame) -> ControlFlow<()>) -> io::Result<()> {
    let mut start = Vec::new();
    input.by_ref().take(256).read_to_end(&mut start)?;
    let (is_array, is_indented) = match start.trim_ascii_start() {
        [b'[', rest @ ..] => (matches!(rest.trim_ascii_start(), [b'{' | b']', ..]), false),
        [b'{', b'\r' | b'\n', rest @ ..] => (false, rest.trim_ascii_start().starts_with(b"\"")),
        _ => (false, false),
    };
    let mut input = BufReader::with_capacity(64 << 10, start.as_slice().chain(input));
    let first_line = if is_array || is_indented { values(&mut input, is_array, &mut visit)? } else { Some((1, 0)) };
    first_line.map_or(Ok(()), |first_line| lines(input, first_line, visit))
}

/// A frame that did not arrive in one read.
#[derive(Default)]
struct Partial {
    bytes: Vec<u8>,
    too_long: bool,
}

impl Partial {
    fn push(&mut self, more: &[u8]) {
        if self.too_long {
            return;
        }
        if self.bytes.len() + more.len() > LINE_LIMIT {
            self.too_long = true;
            self.bytes = self.bytes.iter().copied().take(SAMPLE).collect();
        } else {
            self.bytes.extend_from_slice(more);
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.too_long = false;
    }
}

fn line(line: u64, offset: u64, bytes: &[u8], newline: bool, too_long: bool) -> Frame<'_> {
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    Frame { line, offset, bytes, newline, too_long, is_value: false }
}

fn lines(
    mut input: impl BufRead,
    (mut number, mut offset): (u64, u64),
    mut visit: impl FnMut(Frame) -> ControlFlow<()>,
) -> io::Result<()> {
    let (mut partial, mut consumed, mut joiner) = (Partial::default(), offset, Joiner::default());
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            let last = line(number, offset, &partial.bytes, false, partial.too_long);
            if partial.bytes.is_empty() || joiner.line(last, &mut visit).is_continue() {
                let _ = joiner.finish(&mut visit);
            }
            return Ok(());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let mut bytes = &chunk[start..end];
            if !partial.bytes.is_empty() {
                partial.push(bytes);
                bytes = &partial.bytes;
            }
            if joiner.line(line(number, offset, bytes, true, partial.too_long), &mut visit).is_break() {
                return Ok(());
            }
            partial.clear();
            (start, number, offset) = (end + 1, number + 1, consumed + end as u64 + 1);
        }
        partial.push(&chunk[start..]);
        let used = chunk.len();
        input.consume(used);
        consumed += used as u64;
    }
}

/// Follows brackets and strings only, so that a value with bad syntax inside costs no more than itself.
/// A log may begin with an array or an indented object too. If text follows one, this stops there, and gives its line and offset.
fn values(
    mut input: impl BufRead,
    is_array: bool,
    mut visit: impl FnMut(Frame) -> ControlFlow<()>,
) -> io::Result<Option<(u64, u64)>> {
    let (mut partial, mut number, mut start) = (Partial::default(), 1, (1, 0));
    let (mut depth, mut in_string, mut escaped) = (0u64, false, false);
    let mut emit = |partial: &Partial, (line, offset)| {
        visit(Frame {
            line,
            offset,
            bytes: partial.bytes.trim_ascii_end(),
            newline: true,
            too_long: partial.too_long,
            is_value: true,
        })
    };
    let (mut read, mut is_in_array) = (0, false);
    while let chunk @ &[byte, ref rest @ ..] = input.fill_buf()? {
        let opens_array = || is_array && byte == b'[' && matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]);
        let is_text = || !matches!(byte, b'{' | b',') && !byte.is_ascii_whitespace() && !opens_array();
        if !is_in_array && partial.bytes.is_empty() && is_text() {
            return Ok(Some((number, read)));
        }
        let is_inside = in_string && !escaped;
        let plain = if is_inside { memchr::memchr3(b'"', b'\\', b'\n', chunk).unwrap_or(chunk.len()) } else { 0 };
        partial.push(&chunk[..plain]);
        input.consume(plain.max(1));
        let offset = read;
        read += plain.max(1) as u64;
        if plain > 0 {
            continue;
        }
        let between = depth == 0 && !in_string && matches!(byte, b',' | b'[' | b']' | b'\n');
        is_in_array = if between && matches!(byte, b'[' | b']') { is_array && byte == b'[' } else { is_in_array };
        if partial.bytes.is_empty() {
            start = (number, offset);
        }
        number += u64::from(byte == b'\n');
        if partial.bytes.is_empty() && (between || byte.is_ascii_whitespace()) {
            continue;
        }
        match byte {
            _ if between => {}
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'\n' => in_string = false,
            b'{' if !in_string => depth += 1,
            b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if !between {
            partial.push(&[byte]);
        }
        if between || (byte == b'}' && depth == 0 && !in_string) {
            if emit(&partial, start).is_break() {
                return Ok(None);
            }
            partial.clear();
        }
    }
    if !partial.bytes.is_empty() {
        let _ = emit(&partial, start);
    }
    Ok(None)
}
