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
use super::session_file::PromptTree;
use super::wrapper::Senders;
use super::{pair, recognise};
use crate::text;

/// How much of a file may come before the first line that shows its form.
const PREAMBLE_LIMIT: usize = 16 << 20;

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
         (also timestamped, or as one array), an _inbound/_outbound pair, logs that wrap each message in an object, \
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
        let mut senders = Senders::default();
        let mut visit = |entry: &Entry| {
            is_empty &= matches!(entry.record, Record::Start(_) | Record::Aside);
            let corrected = plain_text.correct(entry).or_else(|| match &entry.record {
                Record::Line(line) if is_lone_outbound && entry.form == Form::Plain => {
                    Some(Line { side: Side::Client, ..line.clone() })
                }
                Record::Line(line) if entry.form == Form::Wrapped => {
                    Some(Line { side: senders.of(entry), ..line.clone() })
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
        let (mut form, mut problem) = (None, None);
        let (mut preamble, mut held) = (Vec::<HeldFrame>::new(), 0);
        let (mut prompts, is_pipe) = (PromptTree::default(), self.bytes.is_none() && !self.is_file());
        self.frames(0, |frame| {
            let found = match form {
                Some(Form::SessionFile) => Ok(form),
                Some(form) => return decode(form, 0, frame, false, visit),
                None => recognise::form(frame),
            };
            match found {
                Ok(Some(Form::SessionFile)) => {
                    form = Some(Form::SessionFile);
                    prompts.add(frame);
                    preamble.extend(is_pipe.then(|| frame.into()));
                    ControlFlow::Continue(())
                }
                Ok(Some(found)) => {
                    let found = *form.insert(for_plain.filter(|_| found == Form::Plain).unwrap_or(found));
                    preamble.drain(..).try_for_each(|held| decode(found, 0, held.frame(), true, visit))?;
                    decode(found, 0, frame, false, visit)
                }
                Ok(None) if held > PREAMBLE_LIMIT => ControlFlow::Break(()),
                Ok(None) => {
                    // One huge line counts for little, so that it can't hide the good lines after it.
                    held += frame.bytes.len().min(PREAMBLE_LIMIT / 2) + size_of::<HeldFrame>();
                    preamble.push(frame.into());
                    ControlFlow::Continue(())
                }
                Err(refused) => {
                    problem = Some(refused);
                    ControlFlow::Break(())
                }
            }
        })?;
        if form == Some(Form::SessionFile) {
            let mut history = prompts.finish();
            let mut decode = |frame: Frame| history.decode(frame, visit);
            if !is_pipe {
                return Ok(frames::each(text::decoded(self.open(0)?), decode)?);
            }
            let _ = preamble.iter().map(HeldFrame::frame).try_for_each(&mut decode);
        }
        let first = preamble.iter().map(HeldFrame::frame).find(|frame| !frame.bytes.trim_ascii().is_empty());
        match (problem, form, first) {
            (Some(problem), ..) => Err(problem),
            (_, Some(_), _) => Ok(()),
            (_, None, Some(frame)) => Err(Problem::UnknownForm(recognise::looks_like(frame))),
            (_, None, None) => Err(Problem::Empty),
        }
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
