//! The process of a user's client, adapter or driver: what it is told, what it writes, and how it went wrong.

use std::io;

use serde::Serialize;
use tokio::process::Command;

use crate::capture::{Exit, Side};
use crate::scrub::{self, Scrubber};
use crate::system::process::StderrTail;
use crate::system::process::piped::{Output, Piped};
use crate::text;

/// How much of a line is read before its length is looked at.
const PIECE_BYTES: usize = 1 << 20;

pub struct Child {
    piped: Piped,
    /// What has been queued, and what has been read of the next line.
    unsent: Vec<u8>,
    unfinished: Vec<u8>,
    /// How long a line may be.
    pub line_limit: usize,
    pub stderr: StderrTail,
    pub exit: Option<Exit>,
    scrubbing: scrub::Options,
}

impl Child {
    pub fn start(command: &mut Command, line_limit: usize, scrubbing: scrub::Options) -> io::Result<Self> {
        let mut piped = Piped::start(command, PIECE_BYTES)?;
        // A stand-in may outlive the client, and how its session ends then belongs in the capture.
        piped.spares_children = true;
        let (unsent, unfinished, stderr) = Default::default();
        Ok(Self { piped, unsent, unfinished, line_limit, stderr, exit: None, scrubbing })
    }

    pub fn id(&self) -> Option<u32> {
        self.piped.id()
    }

    /// Tells how many bytes wait for `flush`.
    pub fn queue(&mut self, line: &impl Serialize) -> usize {
        // Some line readers also split at U+0085 and U+2028.
        self.unsent.extend_from_slice(text::printable(&serde_json::json!(line).to_string()).as_bytes());
        self.unsent.push(b'\n');
        self.unsent.len()
    }

    pub fn flush(&mut self) {
        self.piped.send(std::mem::take(&mut self.unsent));
    }

    pub fn close_stdin(&mut self) {
        self.piped.close_stdin();
    }

    /// The next line of its stdout, or nothing once it has exited. The error says what it did wrong. It loses nothing
    /// if it is cancelled.
    pub async fn next_line(&mut self) -> Result<Option<Vec<u8>>, String> {
        while self.exit.is_none() {
            match self.piped.next().await.map_err(|error| format!("can't be read: {error}"))? {
                Output::Line(Side::Stderr, piece) => self.stderr.push(&piece),
                Output::Line(_, piece) => {
                    self.unfinished.extend_from_slice(&piece);
                    if self.unfinished.len() > self.line_limit {
                        return Err(format!("wrote more than {} MiB with no newline", self.line_limit >> 20));
                    } else if piece.ends_with(b"\n") || piece.len() < PIECE_BYTES {
                        return Ok(Some(std::mem::take(&mut self.unfinished)));
                    }
                }
                Output::Exit(exit) => self.exit = Some(exit),
            }
        }
        Ok(None)
    }

    pub fn kill(&mut self) {
        self.piped.kill();
    }

    pub fn scrubbed(&self, text: &str) -> String {
        Scrubber::new(&self.scrubbing).text(text)
    }

    /// The end of a sentence about a line that makes no sense.
    pub fn quoted(&self, why: &str, line: &[u8]) -> String {
        let line = self.scrubbed(String::from_utf8_lossy(line).trim_end());
        format!("{why}\nIt wrote: {}", scrub::quoted(&line, 200))
    }

    /// The sentence, with the end of its stderr.
    pub fn with_stderr(&self, sentence: &str) -> String {
        let mut scrubber = Scrubber::new(&self.scrubbing);
        format!("{}\n{}", scrubber.text(sentence), self.stderr.shown(&mut scrubber))
    }
}
