//! Takes what is private out of a capture, and leaves every other byte as it is.
//!
//! A capture is read twice. The first reading learns the values that must go wherever they stand, and the
//! placeholders that are taken. The second writes the copy.

mod deltas;
mod encodings;
pub mod escapes;
mod homes;
mod keyed;
mod learned;
mod lines;
mod logins;
mod named;
mod names;
mod placeholders;
mod plausible;
mod prose;
mod secrets;
mod shapes;
mod source;
pub mod strings;
mod tokens;
mod values;
mod vocabulary;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use regex::bytes::Regex;

use crate::capture::raw::{self, Frame};
use crate::capture::{Capture, FlawKind};
use crate::text;
use deltas::Streams;
use lines::{Editor, Nesting};
pub use placeholders::Counts;
use secrets::Secrets;
use source::{Copier, Source};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The user's own patterns.
    pub patterns: Vec<Regex>,
    /// Replace every string that is not the protocol's.
    pub all_text: bool,
}

/// None of these quotes the capture.
#[derive(Debug, thiserror::Error)]
pub enum ScrubError {
    #[error("{file}: {1}", file = text::path(.0))]
    Read(PathBuf, io::Error),
    #[error("can't write the scrubbed copy: {0}")]
    Write(io::Error),
    #[error("{file}:{1}: the line {limit}, so it can't be searched; delete it and scrub again", file = text::path(.0), limit = FlawKind::TooLong)]
    TooLong(PathBuf, u64),
    #[error("{file}: not a capture in a form that this conform reads; `conform replay` says what it looks like", file = text::path(.0))]
    NotACapture(PathBuf),
    #[error("{file}: it holds too many different secrets to look for at once; split it and scrub each part", file = text::path(.0))]
    TooManySecrets(PathBuf),
}

/// A capture that has been read once.
pub struct Scrub<'a> {
    capture: &'a Capture,
    sources: Vec<Source>,
    editor: Editor,
    /// The first reading found nothing, so the second would not either.
    is_clean: bool,
}

impl<'a> Scrub<'a> {
    /// The capture must be a file, a pair or standard input.
    pub fn survey(capture: &'a Capture, options: &Options) -> Result<Self, ScrubError> {
        let open = |path: &PathBuf| Source::open(path).map_err(|error| ScrubError::Read(path.clone(), error));
        let sources = capture.files().iter().map(open).collect::<Result<_, _>>()?;
        let editor = Editor { secrets: Secrets::new(options.patterns.clone()), all_text: false };
        let mut scrub = Self { capture, sources, editor, is_clean: false };
        (0..scrub.sources.len()).try_for_each(|file| scrub.read(file, None))?;
        let secrets = &mut scrub.editor.secrets;
        let lessons = secrets.lessons.take().unwrap_or_default();
        secrets.learned = lessons.finish().map_err(|_| ScrubError::TooManySecrets(capture.path().into()))?;
        scrub.is_clean = secrets.placeholders.counts.is_empty() && !options.all_text;
        secrets.placeholders.restart();
        scrub.editor.all_text = options.all_text;
        Ok(scrub)
    }

    /// Writes a copy of each of the capture's files, in their order. After an error the copies must be thrown away.
    pub fn write(mut self, outputs: &mut [impl Write]) -> Result<Counts, ScrubError> {
        (0..self.sources.len()).zip(outputs).try_for_each(|(file, output)| self.read(file, Some(output)))?;
        Ok(self.editor.secrets.placeholders.counts)
    }

    /// What `write` would replace.
    pub fn count(mut self) -> Result<Counts, ScrubError> {
        (0..self.sources.len()).try_for_each(|file| self.read(file, None))?;
        Ok(self.editor.secrets.placeholders.counts)
    }

    fn read(&mut self, file: usize, output: Option<&mut dyn Write>) -> Result<(), ScrubError> {
        let (source, path) = (&self.sources[file], &self.capture.files()[file]);
        let copier = output.map(|output| Copier::new(source, output));
        let mut reading = Reading { editor: &mut self.editor, streams: Streams::default(), copier };
        reading.editor.secrets.start_file();
        if !self.is_clean {
            // The client's half of a pair may be empty.
            let (mut is_capture, mut outcome) = (file > 0, Ok(()));
            // The two readings share the progress bar.
            let input = source.reader(|bytes| self.capture.advance(bytes / 2));
            let read = raw::each(input, |frame| {
                is_capture = is_capture || raw::shows_form(frame);
                outcome = match frame.too_long {
                    true => Err(ScrubError::TooLong(path.clone(), frame.line)),
                    false => reading.frame(frame).map_err(ScrubError::Write),
                };
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            read.map_err(|error| ScrubError::Read(path.clone(), error)).and(outcome)?;
            if !is_capture {
                return Err(ScrubError::NotACapture(path.clone()));
            }
        }
        reading.streams.end_all();
        reading.edit_ended_blocks();
        reading.copier.map_or(Ok(()), Copier::finish).map_err(ScrubError::Write)
    }
}

struct Reading<'e, 'c> {
    editor: &'e mut Editor,
    streams: Streams,
    copier: Option<Copier<'c>>,
}

impl Reading<'_, '_> {
    fn frame(&mut self, frame: Frame) -> io::Result<()> {
        let mut steps = Vec::new();
        let edits = self.editor.line(frame.bytes, Nesting::File, &mut steps);
        steps.into_iter().for_each(|step| self.streams.follow(step, frame.bytes, frame.offset));
        self.edit_ended_blocks();
        let Some(copier) = &mut self.copier else { return Ok(()) };
        edits.into_iter().for_each(|edit| copier.edit(frame.offset, edit));
        copier.settle(self.streams.first_open().unwrap_or(u64::MAX))
    }

    fn edit_ended_blocks(&mut self) {
        for (field, block) in self.streams.ended.drain(..) {
            let edits = self.editor.joined(field, &block.text());
            if let Some(copier) = self.copier.as_mut().filter(|_| !edits.is_empty()) {
                block.spread(edits, |offset, edit| copier.edit(offset, edit));
            }
        }
    }
}
