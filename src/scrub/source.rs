//! One file of a capture, to be read more than once, and its copy with the edits made.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Write};

use super::escapes::Edit;
use crate::capture::Capture;
use crate::text;

pub struct Source {
    capture: Capture,
    file: usize,
    /// Whatever a running recorder adds later has not been searched, and so is never read.
    length: u64,
}

impl Source {
    /// The capture must be one that can be read again.
    pub fn open(capture: &Capture, file: usize) -> io::Result<Self> {
        Ok(Self { capture: capture.clone(), file, length: io::copy(&mut capture.open(file)?, &mut io::sink())? })
    }

    pub fn reader(&self) -> io::Result<impl Read> {
        Ok(text::decoded(self.capture.open(self.file)?.take(self.length)))
    }
}

/// Follows the search at a distance, so that only edits wait for a block to end, and not the lines between.
pub struct Copier<'a> {
    from: BufReader<Box<dyn Read + 'a>>,
    to: &'a mut dyn Write,
    at: u64,
    /// By where each starts: how many bytes go, and what comes instead.
    edits: BTreeMap<u64, (u64, Vec<u8>)>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Source, to: &'a mut dyn Write) -> io::Result<Self> {
        let from = BufReader::with_capacity(64 << 10, Box::new(source.reader()?) as Box<dyn Read>);
        Ok(Self { from, to, at: 0, edits: BTreeMap::new() })
    }

    /// Notes an edit of the text that stands at `offset`.
    pub fn edit(&mut self, offset: u64, edit: Edit) {
        self.edits.insert(offset + edit.range.start as u64, (edit.range.len() as u64, edit.with));
    }

    /// No more edits will come for what lies before `end`.
    pub fn settle(&mut self, end: u64) -> io::Result<()> {
        while let Some(first) = self.edits.first_entry().filter(|first| *first.key() < end) {
            let (start, (length, with)) = first.remove_entry();
            let kept = start.checked_sub(self.at).ok_or_else(|| io::Error::other("two replacements overlap"))?;
            io::copy(&mut self.from.by_ref().take(kept), self.to)?;
            io::copy(&mut self.from.by_ref().take(length), &mut io::sink())?;
            self.to.write_all(&with)?;
            self.at = start + length;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.settle(u64::MAX)?;
        io::copy(&mut self.from, self.to).map(drop)
    }
}
