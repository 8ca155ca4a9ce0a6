//! Turns the bytes that passed into records, on a thread of its own, so that the session never waits for the disk.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::{Destination, Warn};
use crate::capture::{Exit, Header, LONGEST_LINE, Side, Startup, Writer};

/// With more than this waiting for the disk, a flood is slowed to 8 MB/s so that memory stays flat.
const BACKLOG_BRAKE: usize = 8 << 20;
const BRAKE_PER_BYTE: Duration = Duration::from_nanos(125);
/// With more than this waiting, the recording stops.
const BACKLOG_LIMIT: usize = 128 << 20;
/// How long the exit waits for a disk that takes nothing.
const PATIENCE: Duration = Duration::from_secs(5);

/// Something that passed between the client and the CLI.
pub enum Passage {
    Bytes(Side, Vec<u8>),
    Eof,
    Signal(&'static str),
    Exit(Exit),
}

impl Passage {
    fn size(&self) -> usize {
        size_of::<(u64, Self)>() + if let Self::Bytes(_, bytes) = self { bytes.len() } else { 0 }
    }
}

struct Shared {
    started: Instant,
    backlog: AtomicUsize,
    stopped: AtomicBool,
    path: String,
    warn: Warn,
}

impl Shared {
    fn stop(&self, reason: &str) {
        if !self.stopped.swap(true, Relaxed) {
            (self.warn)(&format!("stopped recording to {}: {reason}. The session is not affected", self.path));
        }
    }
}

/// Takes passages from any thread, and keeps their order.
#[derive(Clone)]
pub struct Journal {
    passages: Sender<(u64, Passage)>,
    shared: Arc<Shared>,
}

/// The thread that writes a journal.
pub struct WriterThread {
    done: Receiver<()>,
    shared: Arc<Shared>,
}

impl Journal {
    pub fn open(header: Header, destination: Destination, warn: Warn) -> (Self, WriterThread) {
        let path = destination.path().display().to_string();
        let shared = Arc::new(Shared { started: Instant::now(), backlog: 0.into(), stopped: false.into(), path, warn });
        let ((passages, inbox), (finished, done)) = (mpsc::channel(), mpsc::channel());
        let writer_thread = WriterThread { done, shared: shared.clone() };
        let journal = Self { passages, shared: shared.clone() };
        thread::spawn(move || {
            if let Err(error) = transcribe(&header, inbox, destination, &shared) {
                shared.stop(&error.to_string());
            }
            let _ = finished.send(());
        });
        (journal, writer_thread)
    }

    pub fn note(&self, passage: Passage) {
        if self.shared.stopped.load(Relaxed) {
            return;
        }
        let size = passage.size();
        let backlog = self.shared.backlog.fetch_add(size, Relaxed);
        if backlog > BACKLOG_LIMIT {
            return self.shared.stop("the disk cannot keep up");
        }
        let _ = self.passages.send((self.shared.started.elapsed().as_millis() as u64, passage));
        if backlog > BACKLOG_BRAKE {
            thread::sleep(BRAKE_PER_BYTE * size as u32);
        }
    }
}

impl WriterThread {
    /// Waits for the exit to be written, as long as the disk keeps working.
    pub fn finish(self) {
        while !self.shared.stopped.load(Relaxed) {
            let backlog = self.shared.backlog.load(Relaxed);
            if self.done.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            if self.shared.backlog.load(Relaxed) == backlog {
                self.shared.stop("the disk does not answer");
            }
        }
    }
}

fn transcribe(header: &Header, inbox: Receiver<(u64, Passage)>, out: Destination, shared: &Shared) -> io::Result<()> {
    let mut lines = Lines::new(out, LONGEST_LINE, shared.warn);
    lines.startup = Startup::of(header);
    lines.writer.header(header)?;
    for (time, passage) in inbox {
        let size = passage.size();
        match passage {
            Passage::Bytes(side, bytes) => lines.add(time, side, &bytes)?,
            Passage::Signal(name) => lines.writer.signal(time, name)?,
            Passage::Eof => lines.end(time, Side::Client).and_then(|()| lines.writer.eof(time))?,
            Passage::Exit(exit) => {
                [Side::Client, Side::Cli, Side::Stderr].into_iter().try_for_each(|side| lines.end(time, side))?;
                lines.writer.exit(time, &exit)?;
                let good = lines.startup.succeeded(&exit);
                lines.writer.into_inner().settle(good).unwrap_or_else(|why| (shared.warn)(&why));
                break;
            }
        }
        shared.backlog.fetch_sub(size, Relaxed);
    }
    Ok(())
}

/// Joins each side's bytes into lines.
struct Lines<W> {
    writer: Writer<W>,
    unfinished: BTreeMap<Side, Unfinished>,
    limit: usize,
    warn: Warn,
    startup: Startup,
}

#[derive(Default)]
struct Unfinished {
    bytes: Vec<u8>,
    /// The length, with each control character counted three times, since it takes six bytes in a record.
    weight: usize,
}

impl<W: Write> Lines<W> {
    fn new(out: W, limit: usize, warn: Warn) -> Self {
        Self { writer: Writer::new(out), unfinished: BTreeMap::new(), limit, warn, startup: Startup::default() }
    }

    fn add(&mut self, time: u64, side: Side, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let line = self.unfinished.entry(side).or_default();
            line.bytes.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.end(time, side)?;
                continue;
            }
            line.weight += piece.len() + 2 * piece.iter().filter(|byte| **byte < b' ').count();
            if line.weight > self.limit {
                (self.warn)(&format!("a line of over {} MiB is recorded in pieces", self.limit >> 20));
                self.end(time, side)?;
            }
        }
        Ok(())
    }

    fn end(&mut self, time: u64, side: Side) -> io::Result<()> {
        let Some(Unfinished { bytes, .. }) = self.unfinished.remove(&side) else { return Ok(()) };
        if side == Side::Cli {
            self.startup.cli_wrote(&bytes);
        }
        self.writer.line(time, side, &bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(limit: usize, chunks: &[(Side, &str)]) -> Vec<String> {
        let mut lines = Lines::new(Vec::new(), limit, |_| ());
        for (side, chunk) in chunks {
            lines.add(0, *side, chunk.as_bytes()).unwrap();
        }
        let written = String::from_utf8(lines.writer.into_inner()).unwrap();
        written.lines().map(|record| record.replace(r#""t":0,"from":"#, "")).collect()
    }

    #[test]
    fn a_line_takes_its_place_when_it_is_complete() {
        let chunks = [(Side::Cli, "{\"a\""), (Side::Client, "x\ny"), (Side::Cli, ":1}\n\n")];
        let expected = [r#"{"client","text":"x"}"#, r#"{"cli","msg":{"a":1}}"#, r#"{"cli","text":""}"#];
        assert_eq!(records(100, &chunks), expected);
    }

    #[test]
    fn a_line_over_the_limit_is_recorded_in_pieces_and_control_characters_weigh_more() {
        let chunks = ["abc", "def", "\0\0", "g\n"].map(|chunk| (Side::Cli, chunk));
        let expected = [
            r#"{"cli","text":"abcdef","newline":false}"#,
            r#"{"cli","text":"\u0000\u0000","newline":false}"#,
            r#"{"cli","text":"g"}"#,
        ];
        assert_eq!(records(5, &chunks), expected);
    }
}
