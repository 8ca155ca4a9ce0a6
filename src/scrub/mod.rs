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
mod log;
mod logins;
mod named;
mod names;
mod placeholders;
mod plausible;
mod prose;
mod scrubber;
mod secrets;
mod shapes;
mod source;
pub mod strings;
mod tokens;
mod values;
mod vocabulary;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use regex::bytes::Regex;

use crate::capture::Form;
use crate::capture::raw::{self, Frame};
use crate::capture::{Capture, FlawKind, Held, ReadError};
use crate::text;
use deltas::Streams;
use lines::{Editor, Nesting};
use log::Copies;
pub use placeholders::Counts;
pub use scrubber::{Scrubber, quoted};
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
    #[error(transparent)]
    Capture(#[from] ReadError),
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
    /// A line that is too long to search stays, since the copy goes only to readers that skip it.
    keeps_long_lines: bool,
}

/// A capture as conform may quote it, and what knows its secrets wherever else they stand.
pub struct Scrubbed {
    /// With the same name and lines.
    pub capture: Capture,
    pub is_changed: bool,
    pub scrubber: Scrubber,
}

/// All that conform writes about a capture is made from this copy, so that no secret is ever cut in two and missed.
pub fn copy(capture: &Capture, options: &Options) -> Result<Scrubbed, ScrubError> {
    let capture = &capture.rereadable()?;
    let mut scrub = Scrub::begin(capture, options, true)?;
    let (mut spools, is_changed) = (Vec::from_iter(capture.files().iter().map(|_| Held::spool())), !scrub.is_clean);
    if is_changed {
        scrub.write(&mut spools)?;
    }
    let capture =
        if is_changed { capture.holding(spools.into_iter().map(Held::from).collect()) } else { capture.clone() };
    Ok(Scrubbed { capture, is_changed, scrubber: Scrubber(scrub.editor) })
}

impl<'a> Scrub<'a> {
    /// A snapshot can take the capture's place.
    pub fn survey(capture: &'a Capture, options: &Options) -> Result<Self, ScrubError> {
        Self::begin(capture, options, false)
    }

    fn begin(capture: &'a Capture, options: &Options, keeps_long_lines: bool) -> Result<Self, ScrubError> {
        let (content, files) = (capture.rereadable()?, capture.files().iter().enumerate());
        let open =
            |(file, path): (_, &PathBuf)| Source::open(&content, file).map_err(|it| ScrubError::Read(path.clone(), it));
        let sources = files.map(open).collect::<Result<_, _>>()?;
        let editor = Editor { secrets: Secrets::new(options.patterns.clone()), all_text: false };
        let mut scrub = Self { capture, sources, editor, is_clean: false, keeps_long_lines };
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
    pub fn write(&mut self, outputs: &mut [impl Write]) -> Result<Counts, ScrubError> {
        (0..self.sources.len()).zip(outputs).try_for_each(|(file, output)| self.read(file, Some(output)))?;
        Ok(std::mem::take(&mut self.editor.secrets.placeholders.counts))
    }

    /// What `write` would replace.
    pub fn count(mut self) -> Result<Counts, ScrubError> {
        (0..self.sources.len()).try_for_each(|file| self.read(file, None))?;
        Ok(self.editor.secrets.placeholders.counts)
    }

    fn read(&mut self, file: usize, output: Option<&mut dyn Write>) -> Result<(), ScrubError> {
        let (source, path) = (&self.sources[file], &self.capture.files()[file]);
        let unreadable = |error| ScrubError::Read(path.clone(), error);
        let copier = output.map(|output| Copier::new(source, output)).transpose().map_err(unreadable)?;
        let mut reading =
            Reading { editor: &mut self.editor, streams: Streams::default(), copies: Copies::default(), copier };
        reading.editor.secrets.start_file();
        if !self.is_clean {
            // The client's half of a pair may be empty.
            let (mut is_capture, mut outcome) = (file > 0 || is_snapshot(path), Ok(()));
            let mut form = None;
            let read = raw::each(source.reader().map_err(unreadable)?, |frame| {
                // The two readings share the progress bar.
                self.capture.advance(frame.bytes.len() as u64 / 2);
                form = form.or_else(|| raw::form(frame));
                is_capture |= form.is_some();
                outcome = match frame.too_long {
                    true if self.keeps_long_lines => Ok(()),
                    true => Err(ScrubError::TooLong(path.clone(), frame.line)),
                    false => reading.frame(frame, form).map_err(ScrubError::Write),
                };
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            read.map_err(unreadable).and(outcome)?;
            if !is_capture {
                return Err(ScrubError::NotACapture(path.clone()));
            }
        }
        reading.streams.end_all();
        reading.edit_ended_blocks();
        reading.copier.map_or(Ok(()), Copier::finish).map_err(ScrubError::Write)
    }
}

pub fn is_snapshot(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "snap")
}

struct Reading<'e, 'c> {
    editor: &'e mut Editor,
    streams: Streams,
    copies: Copies,
    copier: Option<Copier<'c>>,
}

impl Reading<'_, '_> {
    fn frame(&mut self, frame: Frame, form: Option<Form>) -> io::Result<()> {
        let mut steps = Vec::new();
        // Such a line may still hold a delta. With `all_text` it is replaced whole, in a way that keeps its flaw.
        let is_odd = form == Some(Form::Plain) && !frame.bytes.starts_with(b"{\"type\"") && !self.editor.all_text;
        let edits = if is_odd || raw::may_be_logged(frame, form) {
            self.copies.forget_old();
            self.editor.log_line(frame.bytes, frame.is_value, Nesting::File, &mut self.copies, &mut steps)
        } else {
            self.editor.line(frame.bytes, Nesting::File, &mut steps)
        };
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
