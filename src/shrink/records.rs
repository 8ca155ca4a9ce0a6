//! A capture as a list of records that can be left out, and written back in the capture's form.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ShrinkError;
use crate::capture::{self, Capture, Entry, Side, raw};
use crate::protocol::{Body, Delta, EventBody};
use crate::text;

#[derive(Clone, Default)]
pub struct StoredRecord {
    /// Stays the same when others go, and when its own fields do.
    pub id: usize,
    pub bytes: Rc<[u8]>,
    file: usize,
    lacks_newline: bool,
    /// It is an element of an array, or indented.
    is_value: bool,
    pub turn: usize,
    pub message: usize,
    pub kind: usize,
    /// For a delta of text or thinking: its block, and where its text stands between the quotes.
    pub delta: Option<(usize, Range<usize>)>,
}

/// Where each record of a written file starts: its line, and its id.
pub struct RecordStarts(Vec<Vec<(u64, usize)>>);

impl RecordStarts {
    pub fn record_at(&self, file: usize, line: u64) -> Option<usize> {
        let starts = self.0.get(file)?;
        Some(starts[..starts.partition_point(|(start, _)| *start <= line)].last()?.1)
    }
}

/// The content of each file.
pub fn written(records: &[StoredRecord], file_count: usize) -> (Vec<Vec<u8>>, RecordStarts) {
    let write = |file| {
        let (mut bytes, mut starts, mut line) = (Vec::new(), Vec::new(), 1);
        let mut own = records.iter().filter(|record| record.file == file).peekable();
        // A log's indented messages have text around them.
        let is_array =
            own.peek().is_some_and(|first| first.bytes.starts_with(b"{")) && own.clone().all(|it| it.is_value);
        if is_array {
            bytes.extend(b"[\n");
            line += 1;
        }
        while let Some(record) = own.next() {
            starts.push((line, record.id));
            bytes.extend_from_slice(&record.bytes);
            line += 1 + memchr::memchr_iter(b'\n', &record.bytes).count() as u64;
            bytes.extend_from_slice(match own.peek() {
                Some(_) if is_array => b",\n",
                None if is_array => b"\n]\n",
                _ if record.lacks_newline => b"",
                _ => b"\n",
            });
        }
        (bytes, starts)
    };
    let (files, lines) = (0..file_count).map(write).unzip();
    (files, RecordStarts(lines))
}

/// The records in the order in which things happened, without the blank lines.
pub fn read(capture: &Capture) -> Result<Vec<StoredRecord>, ShrinkError> {
    let (mut records, mut is_capture) = (Vec::new(), false);
    for (file, path) in capture.files().iter().enumerate() {
        let mut too_long = None;
        let visit = |frame: raw::Frame| {
            is_capture = is_capture || raw::form(frame).is_some();
            too_long = too_long.or(frame.too_long.then_some(frame.line));
            if !frame.bytes.trim_ascii().is_empty() {
                let (id, bytes, is_value) = (records.len(), frame.bytes.into(), frame.is_value);
                records.push(StoredRecord {
                    id,
                    bytes,
                    file,
                    lacks_newline: !frame.newline,
                    is_value,
                    ..StoredRecord::default()
                });
            }
            ControlFlow::Continue(())
        };
        let read = capture.open(file).and_then(|input| raw::each(text::decoded(input), visit));
        read.map_err(|error| ShrinkError::Unreadable(path.clone(), error))?;
        if let Some(line) = too_long {
            return Err(ShrinkError::TooLong(path.clone(), line));
        }
    }
    if !is_capture {
        return Err(ShrinkError::NotACapture(capture.path().into()));
    }
    let (files, lines) = written(&records, capture.files().len());
    let (mut groups, mut positions) = (Groups::default(), vec![usize::MAX; records.len()]);
    let mut count = 0;
    capture.with_contents(files).read(|entry: &Entry| {
        if let Some(id) = lines.record_at(entry.file, entry.line) {
            groups.assign(entry, &mut records[id]);
            (positions[id], count) = (count, count + 1);
        }
        Ok::<_, capture::ReadError>(())
    })?;
    records.sort_by_key(|record| positions[record.id]);
    Ok(records)
}

/// Numbers the runs of records that tend to stand or fall together.
#[derive(Default)]
struct Groups {
    turn: usize,
    message: usize,
    message_id: String,
    kinds: FxHashMap<String, usize>,
    blocks: FxHashMap<(usize, Option<String>, u64, bool), usize>,
}

impl Groups {
    fn assign(&mut self, entry: &Entry, record: &mut StoredRecord) {
        let (mut kind, mut message_id, mut ends_turn) = ("", None, false);
        if let Some((side, message)) = entry.message() {
            kind = message.kind.as_deref().unwrap_or("");
            match &message.body {
                Body::Request(_) | Body::Response(_) | Body::Cancel(_) => kind = "control",
                Body::Result(_) => ends_turn = side == Side::Cli,
                Body::Assistant(assistant) => message_id = assistant.id.as_deref(),
                Body::Stream(event) => match &event.body {
                    EventBody::MessageStart { id } => message_id = id.as_deref(),
                    // A line that the record holds as a string has spans of its own.
                    EventBody::BlockDelta {
                        index,
                        delta: delta @ (Delta::Text(text) | Delta::Thinking { text, .. }),
                        ..
                    } if entry.source == &*record.bytes && text.span.range().len() >= 2 => {
                        let agent = message.parent().map(str::to_owned);
                        let (key, next) =
                            ((self.message, agent, *index, matches!(delta, Delta::Text(_))), self.blocks.len());
                        let quoted = text.span.range();
                        record.delta =
                            Some((*self.blocks.entry(key).or_insert(next), quoted.start + 1..quoted.end - 1));
                    }
                    _ => {}
                },
                _ => {}
            }
            // A subagent's messages belong to the call that started it.
            message_id = message_id.filter(|id| message.parent.is_none() && *id != self.message_id);
        }
        if let Some(id) = message_id {
            self.message_id = id.into();
        }
        let ends_process = matches!(entry.record, capture::Record::Exit(_));
        self.message += usize::from(message_id.is_some() || ends_turn);
        let next = self.kinds.len();
        (record.turn, record.message) = (self.turn, self.message);
        record.kind = *self.kinds.entry(kind.into()).or_insert(next);
        if ends_turn || ends_process || matches!(entry.record, capture::Record::Start(_)) {
            (self.turn, self.message) = (self.turn + 1, self.message + 1);
        }
    }
}
