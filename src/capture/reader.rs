//! Streams a capture's entries, in any known form.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::decode::{Visit, decode};
use super::entry::{Content, Entry, Form, Line, Record};
use super::format::Side;
use super::frames::{self, Frame, HeldFrame};
use super::held::Held;
use super::log::Log;
use super::pair;
use super::recognise::Preamble;
use super::session_file::{self, Survey};
use crate::text;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", text::path(path))]
pub struct ReadError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the file is empty of messages, so there is nothing to check; record it again")]
    Empty,
    #[error(
        "not a capture: it looks like {0}. conform reads its own captures, the CLI's stream-json output \
         (also timestamped, or as one array), an _inbound/_outbound pair, logs with each message after a prefix or in an object, \
         and the CLI's on-disk history"
    )]
    UnknownForm(String),
    #[error("the capture is in format {0}, from a newer conform; upgrade conform to read it")]
    Newer(u64),
}

/// A session to read: a file, a pair of files, standard input or bytes in memory.
#[derive(Clone, Debug)]
pub struct Capture {
    files: Vec<PathBuf>,
    /// What is read in place of each file.
    bytes: Option<Vec<Held>>,
    progress: Arc<AtomicU64>,
}

impl Capture {
    /// `-` is standard input. Either file of a pair names the pair.
    pub fn at(path: &Path) -> Self {
        Self { files: pair::files(path).unwrap_or_else(|| vec![path.into()]), bytes: None, progress: Arc::default() }
    }

    pub fn in_memory(name: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Self {
        Self { files: vec![name.into()], bytes: Some(vec![Held::in_memory(bytes.as_ref())]), progress: Arc::default() }
    }

    /// The same capture, which can be read again even if it comes through a pipe.
    pub fn rereadable(&self) -> Result<Self, ReadError> {
        if self.bytes.is_some() || self.is_file() {
            return Ok(self.clone());
        }
        let mut spool = Held::spool();
        let copied = self.open(0).and_then(|mut pipe| io::copy(&mut pipe, &mut spool));
        copied.map_err(|error| ReadError { path: self.path().into(), problem: error.into() })?;
        Ok(Self { bytes: Some(vec![spool.into()]), ..self.clone() })
    }

    /// All of its first file.
    pub fn content(&self) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(0)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    /// A capture of the same name, with other bytes for each of its files.
    pub fn with_contents(&self, contents: Vec<Vec<u8>>) -> Self {
        self.holding(contents.iter().map(|bytes| Held::in_memory(bytes)).collect())
    }

    pub fn holding(&self, contents: Vec<Held>) -> Self {
        Self { files: self.files.clone(), bytes: Some(contents), progress: Arc::default() }
    }

    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    /// Its file's name with no extension, and for a pair with no `_inbound`.
    pub fn name(&self) -> String {
        let stem = self.path().file_stem().unwrap_or_default().to_string_lossy();
        stem.strip_suffix("_inbound").filter(|_| self.files.len() > 1).unwrap_or(&stem).to_owned()
    }

    /// Indexed by an entry's `file`.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether it lies on disk, or is a copy of one that does.
    pub fn is_file(&self) -> bool {
        self.path() != "-" && self.path().is_file()
    }

    /// The size of its files, where they have one.
    pub fn size(&self) -> u64 {
        self.files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    }

    /// How many bytes have been read so far, for another thread to watch.
    pub fn bytes_read(&self) -> u64 {
        self.progress.load(Ordering::Relaxed)
    }

    /// Counts bytes that were read some other way than through `read`.
    pub fn advance(&self, bytes: u64) {
        self.progress.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Hands each entry to `visit`, in the order in which things happened, until that fails.
    pub fn read<E: From<ReadError>>(&self, mut visit: impl FnMut(&Entry) -> Result<(), E>) -> Result<(), E> {
        let (mut failure, mut is_empty) = (None, true);
        let mut plain_text = PlainText::default();
        let is_lone_outbound = self.files.len() == 1 && pair::is_outbound(self.path());
        let mut visit = |entry: &Entry| {
            is_empty &= matches!(entry.record, Record::Start(_) | Record::Aside);
            let corrected = plain_text.correct(entry).or_else(|| match &entry.record {
                Record::Line(line) if is_lone_outbound && entry.form == Form::Plain => {
                    Some(Line { side: Side::Client, ..line.clone() })
                }
                _ => None,
            });
            let outcome = match corrected {
                Some(line) => visit(&Entry { record: Record::Line(line), ..*entry }),
                None => visit(entry),
            };
            let Err(error) = outcome else { return ControlFlow::Continue(()) };
            failure = Some(error);
            ControlFlow::Break(())
        };
        let failed = |file: usize, problem| ReadError { path: self.files[file].clone(), problem };
        if self.files.len() > 1 {
            let mut merger = pair::Merger::default();
            self.frames(pair::OUTBOUND, |frame| merger.hold(frame))
                .map_err(|error| failed(pair::OUTBOUND, error.into()))?;
            self.recognised(None, &mut |entry| merger.survey(entry)).map_err(|problem| failed(0, problem))?;
            self.recognised(Some(Form::Pair), &mut |entry| merger.interleave(entry, &mut visit))
                .map_err(|problem| failed(0, problem))?;
            merger.finish(&mut visit);
        } else {
            self.recognised(None, &mut visit).map_err(|problem| failed(0, problem))?;
        }
        match failure {
            Some(error) => Err(error),
            None if is_empty => Err(failed(0, Problem::Empty).into()),
            None => Ok(()),
        }
    }

    pub fn open(&self, file: usize) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.bytes {
            Some(bytes) => Box::new(bytes[file].reader()),
            None if self.path() == "-" => Box::new(io::stdin().lock()),
            None if self.path().is_dir() => return Err(io::Error::other("this is a folder; name a capture in it")),
            None => Box::new(File::open(&self.files[file])?),
        })
    }

    fn frames(&self, file: usize, visit: impl FnMut(Frame) -> ControlFlow<()>) -> io::Result<()> {
        frames::each(text::decoded(Counted(self.open(file)?, &self.progress)), visit)
    }

    /// Holds frames back until one shows the form. `for_plain` takes the place of `Form::Plain`.
    fn recognised(&self, for_plain: Option<Form>, visit: Visit) -> Result<(), Problem> {
        let is_pipe = self.bytes.is_none() && !self.is_file();
        let (mut preamble, mut reader, mut problem) = (Preamble::default(), None, None);
        self.frames(0, |frame| match &mut reader {
            Some(Reader::Frames(form)) => decode(*form, 0, frame, false, visit),
            Some(reader) => reader.frame(frame, false, visit),
            None => match preamble.add(frame) {
                Ok(Some(form)) => {
                    let read_as = for_plain.filter(|_| form == Form::Plain).unwrap_or(form);
                    reader.insert(Reader::new(read_as, &preamble, is_pipe)).begin(form, &mut preamble, visit)
                }
                Ok(None) if !preamble.is_full() => ControlFlow::Continue(()),
                Ok(None) => match preamble.form_at_end() {
                    Ok(form) => reader.insert(Reader::new(form, &preamble, is_pipe)).begin(form, &mut preamble, visit),
                    Err(_) => ControlFlow::Break(()),
                },
                Err(refused) => {
                    problem = Some(refused);
                    ControlFlow::Break(())
                }
            },
        })?;
        let reader = match (problem, reader) {
            (Some(problem), _) => return Err(problem),
            (None, Some(reader)) => reader,
            (None, None) => {
                let form = preamble.form_at_end()?;
                let mut reader = Reader::new(form, &preamble, is_pipe);
                let _ = reader.begin(form, &mut preamble, visit);
                reader
            }
        };
        let Reader::Survey { survey, mut log, piped } = reader else { return Ok(()) };
        let (mut history, mut flow) = (survey.finish(), ControlFlow::Continue(()));
        let mut decode = |frame: Frame| {
            flow = each_line(&mut log, frame, &mut |line| history.decode(line, visit));
            flow
        };
        match piped {
            Some(frames) => drop(frames.iter().map(HeldFrame::frame).try_for_each(&mut decode)),
            None => frames::each(text::decoded(self.open(0)?), decode)?,
        }
        if flow.is_continue() {
            let _ = history.finish(visit);
        }
        Ok(())
    }
}

/// What takes the frames, once their form is known.
enum Reader {
    Frames(Form),
    Log(Log),
    /// The first pass over a history, which may stand in a log. A pipe's frames are held for the second.
    Survey {
        survey: Survey,
        log: Option<Log>,
        piped: Option<Vec<HeldFrame>>,
    },
}

impl Reader {
    fn new(form: Form, preamble: &Preamble, is_pipe: bool) -> Self {
        let first = preamble.frames[preamble.first_message(form)].frame();
        let mut log = (form == Form::Wrapped).then(|| Log::new(first));
        let mut stop_at_history =
            |line: Frame| if session_file::holds(line) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let is_history =
            form == Form::SessionFile || (log.is_some() && each_line(&mut log, first, &mut stop_at_history).is_break());
        match log {
            _ if is_history => Self::Survey { survey: Survey::default(), log, piped: is_pipe.then(Vec::new) },
            Some(log) => Self::Log(log),
            None => Self::Frames(form),
        }
    }

    fn begin(&mut self, form: Form, preamble: &mut Preamble, visit: Visit) -> ControlFlow<()> {
        let first = preamble.first_message(form);
        let mut frames = std::mem::take(&mut preamble.frames).into_iter().enumerate();
        frames.try_for_each(|(at, held)| self.frame(held.frame(), at < first, visit))
    }

    fn frame(&mut self, frame: Frame, above_first: bool, visit: Visit) -> ControlFlow<()> {
        match self {
            Self::Frames(form) => decode(*form, 0, frame, above_first, visit),
            Self::Log(log) => log.decode(frame, visit),
            Self::Survey { survey, log, piped } => {
                piped.iter_mut().for_each(|frames| frames.push(frame.into()));
                each_line(log, frame, &mut |line| {
                    survey.add(line);
                    ControlFlow::Continue(())
                })
            }
        }
    }
}

/// The frame itself, or the messages in it if it is a log's.
fn each_line(log: &mut Option<Log>, frame: Frame, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
    match log {
        Some(log) => log.messages(frame, &mut |message| visit(message.frame)),
        None => visit(frame),
    }
}

/// Which of a process's lines are plain text by its command line, whatever they look like.
#[derive(Default)]
struct PlainText {
    reads_prompt: bool,
    prints_text: bool,
    is_no_session: bool,
}

impl PlainText {
    #[inline]
    fn correct<'a>(&mut self, entry: &Entry<'a>) -> Option<Line<'a>> {
        if let Record::Start(header) = entry.record {
            (self.reads_prompt, self.prints_text) = (header.reads_plain_prompt(), header.prints_text());
            self.is_no_session = !header.is_session();
        }
        let Record::Line(line) = &entry.record else { return None };
        let is_text = (self.reads_prompt && line.side == Side::Client)
            || (self.prints_text && (self.is_no_session || matches!(line.content, Content::Invalid(_))));
        is_text.then_some(Line { content: Content::Text, ..*line })
    }
}

/// Reads a capture in conform's format while it is being written.
#[derive(Default)]
pub struct LiveReader {
    plain_text: PlainText,
    line: u64,
}

impl LiveReader {
    /// Takes one whole record.
    pub fn read(&mut self, record: &[u8], mut visit: impl FnMut(&Entry)) {
        self.line += 1;
        let bytes = record.strip_suffix(b"\n").unwrap_or(record);
        let frame = Frame { line: self.line, offset: 0, bytes, newline: true, too_long: false, is_value: false };
        let _ = decode(Form::Conform, 0, frame, false, &mut |entry| {
            match self.plain_text.correct(entry) {
                Some(line) => visit(&Entry { record: Record::Line(line), ..*entry }),
                None => visit(entry),
            }
            ControlFlow::Continue(())
        });
    }
}

struct Counted<'a, R>(R, &'a AtomicU64);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| _ = self.1.fetch_add(*count as u64, Ordering::Relaxed))
    }
}
