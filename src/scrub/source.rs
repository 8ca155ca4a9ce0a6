//! One file of a capture, to be read more than once, and its copy with the edits made.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::escapes::Edit;
use crate::text;

pub struct Source {
    file: File,
    /// Whatever a running recorder adds later has not been searched, and so is never read.
    length: u64,
}

impl Source {
    /// A pipe is first emptied into a file that has no name, and so can't be left behind.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut pipe: Box<dyn Read> = match path {
            _ if path == "-" => Box::new(io::stdin().lock()),
            _ if path.is_file() => return Ok(Self { file: File::open(path)?, length: path.metadata()?.len() }),
            _ => Box::new(File::open(path)?),
        };
        let mut file = tempfile::tempfile()?;
        Ok(Self { length: io::copy(&mut pipe, &mut file)?, file })
    }

    /// Each reader keeps its own place.
    pub fn reader(&self, progress: impl Fn(u64)) -> impl Read {
        text::decoded(Reader { file: &self.file, at: 0, progress }.take(self.length))
    }
}

struct Reader<'a, F> {
    file: &'a File,
    at: u64,
    progress: F,
}

impl<F: Fn(u64)> Read for Reader<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.at))?;
        let count = self.file.read(buffer)?;
        self.at += count as u64;
        (self.progress)(count as u64);
        Ok(count)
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
    pub fn new(source: &'a Source, to: &'a mut dyn Write) -> Self {
        let from = BufReader::with_capacity(64 << 10, Box::new(source.reader(|_| {})) as Box<dyn Read>);
        Self { from, to, at: 0, edits: BTreeMap::new() }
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
