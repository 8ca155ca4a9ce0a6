//! The transcript as text. Snapshots hold it, so a change here changes every user's snapshots.

use std::io::{self, Write};

use super::{Mask, Options, Row, Transcript};
use crate::capture::{Capture, Entry, Position, ReadError};
use crate::check::session::{Call, Note};
use crate::check::view::{BlockKind, State};
use crate::text;

/// Deeper subagents are indented no further.
const DEEPEST: usize = 8;

const SECTION_BYTES: usize = 1 << 20;

/// Writes a capture's transcript while reading it.
pub fn write_text<E>(capture: &Capture, options: Options, out: &mut impl Write) -> Result<(), E>
where
    E: From<ReadError> + From<io::Error>,
{
    let (mut text, mut written) = (Text::new(options), Ok(()));
    let mut write = |written: &mut io::Result<()>, piece: &str| {
        if written.is_ok() {
            *written = out.write_all(piece.as_bytes());
        }
    };
    capture.read(|entry| {
        text.push(entry, &mut |piece, _| write(&mut written, piece));
        std::mem::replace(&mut written, Ok(())).map_err(E::from)
    })?;
    text.finish(&mut |piece, _| write(&mut written, piece));
    Ok(written?)
}

pub struct Text {
    transcript: Transcript,
    mask: Mask,
    options: Options,
    has_begun: bool,
    last: Position,
}

impl Text {
    pub fn new(options: Options) -> Self {
        let (mask, last) = Default::default();
        Self { transcript: Transcript::new(options), mask, options, has_begun: false, last }
    }

    /// Hands `out` whatever text the entry completes, in pieces, each with the line that it comes from.
    pub fn push(&mut self, entry: &Entry, out: &mut impl FnMut(&str, Position)) {
        self.mask.learn(entry);
        self.last = entry.position();
        let rows = self.transcript.push(entry);
        self.rows(&rows, out);
    }

    /// Hands over the rest, and the status line if the capture stops while the client is busy.
    pub fn finish(mut self, out: &mut impl FnMut(&str, Position)) {
        let rows = self.transcript.finish();
        self.rows(&rows, out);
        let view = self.transcript.session().view();
        if !matches!(view.state, State::Ready | State::Errored) {
            self.lines(0, self.last, "…", &format!("[{}]", self.options.language.status_line(view)), out);
        }
    }

    fn rows(&mut self, rows: &[Row], out: &mut impl FnMut(&str, Position)) {
        // A call's result comes after its subagent's rows.
        let mut open_calls: Vec<&Row> = Vec::new();
        for row in rows {
            while let Some(call) = open_calls.pop_if(|call| call.depth >= row.depth) {
                self.result(call, out);
            }
            if std::mem::replace(&mut self.has_begun, true) && row.block.kind == BlockKind::Prompt {
                out("\n", row.detail.origin(row.block.kind));
            }
            self.row(row, out);
            open_calls.extend(Some(row).filter(|row| row.block.kind == BlockKind::Tool));
        }
        open_calls.into_iter().rev().for_each(|call| self.result(call, out));
    }

    fn row(&self, Row { depth, block, detail }: &Row, out: &mut impl FnMut(&str, Position)) {
        let (language, at) = (self.options.language, detail.origin(block.kind));
        match (block.kind, &detail.call, detail.note) {
            (BlockKind::Prompt, ..) => self.lines(*depth, at, ">", &block.text, out),
            (BlockKind::Thinking, ..) if block.foldout => {
                let heading = language.thinking(block, detail.streaming);
                self.lines(*depth, at, "▾", &format!("{heading}\n{}", block.text.trim()), out);
            }
            (BlockKind::Thinking, ..) => self.lines(*depth, at, "✻", &language.thinking(block, detail.streaming), out),
            (_, Some(call), _) => {
                self.lines(*depth, at, "⚙", &self.heading(call), out);
                if let Some(permission) = call.permission {
                    self.lines(depth + 1, call.permission_at.unwrap_or(at), "?", language.permission(permission), out);
                }
                if let Some(model) = &call.model {
                    self.lines(
                        depth + 1,
                        call.model_at.unwrap_or(at),
                        "·",
                        &language.note(Note::ModelChanged, model),
                        out,
                    );
                }
            }
            (_, _, Some(note)) => {
                self.lines(*depth, at, if note.is_bad() { "✗" } else { "·" }, &language.note(note, &block.text), out);
            }
            _ => self.lines(*depth, at, "●", &block.text, out),
        }
    }

    /// The input is written afresh, so that the file's spacing and escapes make no difference.
    fn heading(&self, call: &Call) -> String {
        if call.name.is_empty() {
            return self.options.language.earlier_call().into();
        }
        let input = serde_json::from_str::<serde_json::Value>(&call.input);
        format!("{} {}", call.name, input.map_or_else(|_| call.input.clone(), |input| input.to_string()))
    }

    fn result(&self, row: &Row, out: &mut impl FnMut(&str, Position)) {
        let failed = row.detail.call.as_ref().is_some_and(|call| call.failed);
        let result = row.block.result.as_deref().unwrap_or(self.options.language.unfinished());
        let at = row.detail.call.as_ref().and_then(|call| call.result_at).unwrap_or(row.detail.lines.end());
        self.lines(row.depth + 1, at, if failed { "✗" } else { "⎿" }, result, out);
    }

    /// Only the first line has a mark, and the others are indented, so that no text can pass for a row.
    fn lines(&self, depth: usize, at: Position, mark: &str, body: &str, out: &mut impl FnMut(&str, Position)) {
        let (mut is_first, mut out) = (true, |piece: &str| out(piece, at));
        for section in sections(body.trim()) {
            for line in self.mask.apply(section).split('\n') {
                let line = text::printable(line.trim_end());
                if is_first || !line.is_empty() {
                    (0..depth.min(DEEPEST)).for_each(|_| out("    "));
                    out(if is_first { mark } else { " " });
                    out(if line.is_empty() { "" } else { " " });
                    out(&line);
                }
                out("\n");
                is_first = false;
            }
        }
    }
}

/// Splits at a newline now and then, so that masking copies only a part of a huge text.
fn sections(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let end = text.as_bytes().get(SECTION_BYTES..).and_then(|late| memchr::memchr(b'\n', late));
        rest = end.map(|end| &text[SECTION_BYTES + end + 1..]);
        Some(end.map_or(text, |end| &text[..SECTION_BYTES + end]))
    })
}
