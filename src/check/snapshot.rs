//! Compares a transcript with `snapshots/NAME.snap`, in insta's format, as the transcript is made.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::capture::Capture;
use crate::check::config::ClientKind;
use crate::system::platform::files;
use crate::text::{self, diff};

/// How much of each side is held for the diff, from the first difference on.
const DIFFED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Matches,
    Missing,
    /// With the unified diff from the snapshot to the transcript.
    Differs(String),
    Written,
    /// It could not be read or written.
    Failed(String),
}

pub fn path_for(capture: &Capture) -> PathBuf {
    capture.path().with_file_name("snapshots").join(format!("{}.snap", capture.name()))
}

pub fn client_path(folder: &Path, kind: ClientKind, name: &str) -> PathBuf {
    folder.join("snapshots").join(kind.name()).join(format!("{name}.snap"))
}

/// The snapshots beside these captures that belong to no file at all.
pub fn strays(captures: &[Capture]) -> Vec<PathBuf> {
    let folders: BTreeSet<_> =
        captures.iter().filter(|it| it.is_file()).map(|it| it.path().with_file_name("")).collect();
    let files_in = |folder: PathBuf| {
        let entries = fs::read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten();
        entries.map(move |entry| folder.join(entry.file_name()))
    };
    let mut strays = Vec::new();
    for folder in folders {
        let mut snapshots: BTreeSet<_> = files_in(folder.join("snapshots")).collect();
        snapshots.retain(|file| file.extension().is_some_and(|extension| extension == "snap"));
        if !snapshots.is_empty() {
            files_in(folder).for_each(|file| _ = snapshots.remove(&path_for(&Capture::at(&file))));
        }
        strays.extend(snapshots);
    }
    strays
}

type Lines = io::Lines<Box<dyn BufRead>>;

pub struct Snapshot {
    path: PathBuf,
    capture: PathBuf,
    header: String,
    updates: bool,
    /// The stored header starts as insta's own do, so an update replaces it.
    is_claimed_by_insta: bool,
    /// The stored lines that have not been compared yet. An error says why there are none.
    stored: io::Result<Lines>,
    /// How many lines of the file have matched, and the last few of them.
    matched: usize,
    context: VecDeque<String>,
    /// The stored text and the new, from just before the first difference.
    departure: Option<(String, String)>,
    replacement: Option<io::Result<BufWriter<AtomicWriteFile>>>,
}

impl Snapshot {
    pub fn open(capture: &Capture, updates: bool) -> Self {
        Self::at(path_for(capture), capture, "transcript", updates)
    }

    /// The snapshot of a client's own view, in a folder for each way into a client: `snapshots/driver/NAME.snap`.
    pub fn of_client(capture: &Capture, folder: &Path, kind: ClientKind, updates: bool) -> Self {
        Self::at(client_path(folder, kind, &capture.name()), capture, "view", updates)
    }

    fn at(path: PathBuf, capture: &Capture, expression: &str, updates: bool) -> Self {
        let source = serde_json::json!(capture.path().file_name().unwrap_or_default().to_string_lossy());
        // `cargo insta test --unreferenced=delete` deletes the files whose header starts with `source`.
        let header = format!("---\nexpression: {expression}\nsource: {source}\n---\n");
        let (mut matched, mut is_claimed_by_insta) = (0, false);
        let stored = File::open(&path).and_then(|file| {
            let reader: Box<dyn BufRead> = Box::new(BufReader::new(text::decoded(file)));
            let (mut lines, mut rules) = (reader.lines(), 0);
            while rules < 2 {
                let line = lines.next().transpose()?.filter(|line| rules > 0 || line.trim_end() == "---");
                let line =
                    line.ok_or(io::Error::other("it has no header between two `---` lines; run with --update"))?;
                is_claimed_by_insta |= matched == 1 && line.starts_with("source:");
                (matched, rules) = (matched + 1, rules + usize::from(line.trim_end() == "---"));
            }
            Ok(lines)
        });
        Self {
            path,
            capture: capture.path().into(),
            header,
            updates,
            is_claimed_by_insta,
            stored,
            matched,
            context: VecDeque::new(),
            departure: None,
            replacement: None,
        }
    }

    pub fn needs_text(&self) -> bool {
        self.updates || self.stored.is_ok()
    }

    /// Takes the transcript's next whole lines.
    #[inline]
    pub fn feed(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if self.updates {
            self.write(text);
        }
        for line in text.lines() {
            if self.departure.is_none() {
                let stored = self.next_stored();
                if stored.as_deref() == Some(line) {
                    self.matched += 1;
                    self.context.extend(stored);
                    self.context.drain(..self.context.len().saturating_sub(diff::CONTEXT));
                    continue;
                }
                self.depart(stored);
            }
            if let Some((_, new)) = self.departure.as_mut().filter(|(_, new)| new.len() < DIFFED_BYTES) {
                new.extend([line, "\n"]);
            }
        }
    }

    /// White space at a line's end is an editor's to add or strip.
    fn next_stored(&mut self) -> Option<String> {
        match self.stored.as_mut().ok()?.next()? {
            Ok(line) => Some(line.trim_end().into()),
            Err(error) => {
                self.stored = Err(error);
                None
            }
        }
    }

    fn depart(&mut self, stored: Option<String>) {
        let context: String = self.context.iter().flat_map(|line| [line, "\n"]).collect();
        let mut old = context.clone();
        let mut next = stored;
        while let Some(line) = next.filter(|_| old.len() < DIFFED_BYTES) {
            old.extend([&line, "\n"]);
            next = self.next_stored();
        }
        self.departure = Some((old, context));
    }

    fn write(&mut self, text: &str) {
        let file = self.replacement.get_or_insert_with(|| {
            let mut file = BufWriter::new(files::replacement(&self.path, &self.capture)?);
            file.write_all(self.header.as_bytes()).map(|()| file)
        });
        if let Some(error) = file.as_mut().ok().and_then(|file| file.write_all(text.as_bytes()).err()) {
            *file = Err(error);
        }
    }

    /// Writes the snapshot if it is being updated and has changed.
    pub fn finish(mut self) -> (PathBuf, Status) {
        if self.departure.is_none() {
            let more = std::iter::from_fn(|| self.next_stored()).find(|line| !line.is_empty());
            if more.is_some() {
                self.depart(more);
            }
        }
        let is_outdated = self.stored.is_err() || self.departure.is_some() || self.is_claimed_by_insta;
        let status = match (&self.stored, &self.departure) {
            _ if self.updates && is_outdated => {
                self.write("");
                // Windows may refuse to replace a file that is open.
                self.stored = Err(io::ErrorKind::NotFound.into());
                let commit = |file: io::Result<BufWriter<AtomicWriteFile>>| file?.into_inner()?.commit();
                let written = self.replacement.take().map_or(Ok(()), commit);
                written.map_or_else(|error| Status::Failed(format!("can't write it: {error}")), |()| Status::Written)
            }
            (Err(error), _) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Status::Missing
            }
            (Err(error), _) => Status::Failed(format!("can't read it: {error}")),
            (Ok(_), None) => Status::Matches,
            (Ok(_), Some((old, new))) => Status::Differs(diff::unified(old, new, self.matched - self.context.len())),
        };
        (self.path, status)
    }
}
