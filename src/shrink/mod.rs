//! Cuts a capture down to the records that one finding needs.

mod fields;
mod oracle;
mod records;

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::capture::{Capture, FlawKind, ReadError, raw};
use crate::check::reducer::Reducer;
use crate::check::replay::ReplayError;
use crate::check::rules::About;
use crate::text;
pub use oracle::Check;
use oracle::SameFinding;
use records::StoredRecord;

/// How many cuts of one record are tried, since each try reads the whole of it.
const CUTS_PER_RECORD: usize = 200;

/// None of its own messages quotes the capture.
#[derive(Debug, thiserror::Error)]
pub enum ShrinkError {
    #[error("{file}: {1}", file = text::path(.0))]
    Unreadable(PathBuf, io::Error),
    #[error("{file}: not a capture in a form that this conform reads; `conform replay` says what it looks like", file = text::path(.0))]
    NotACapture(PathBuf),
    #[error("{file}:{1}: the line {limit}; delete it and shrink again", file = text::path(.0), limit = FlawKind::TooLong)]
    TooLong(PathBuf, u64),
    #[error("{file}: no `{rule}` finding to keep; {}", match &broken[..] {
        [] => "the capture breaks no rule".to_owned(),
        rules => format!("give --rule one that it breaks: `{}`", rules.join("`, `")),
    }, file = text::path(.path))]
    NotBroken { path: PathBuf, rule: &'static str, broken: Vec<&'static str> },
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
}

pub struct Shrunk {
    /// The new content of each of the capture's files.
    pub files: Vec<Vec<u8>>,
    pub records_before: usize,
    pub records: usize,
}

pub fn shrink<'a>(capture: &'a Capture, rule: &About, check: Check<'a>) -> Result<Shrunk, ShrinkError> {
    let records = records::read(capture)?;
    let records_before = records.len();
    let mut search = Search { oracle: SameFinding::new(capture, &records, rule, check)?, parts: records };
    search.drop_groups(|record| record.turn)?;
    search.drop_groups(|record| record.message)?;
    search.drop_groups(|record| record.kind)?;
    search.join_deltas()?;
    search.drop_groups(|record| record.id)?;
    search.drop_all_that_can_go(|record| record.id)?;
    // Too little is left for the finding to have another cause, so it may now move to a neighbouring line.
    search.oracle.anchor = None;
    search.drop_all_that_can_go(|record| record.id)?;
    search.cut_fields()?;
    search.drop_all_that_can_go(|record| record.id)?;
    let (files, _) = records::written(&search.parts, capture.files().len());
    Ok(Shrunk { files, records_before, records: search.parts.len() })
}

type Search<'a> = Reducer<StoredRecord, SameFinding<'a>>;

impl Search<'_> {
    /// Where a block's streamed text is needed, one delta can carry it.
    fn join_deltas(&mut self) -> Result<(), ShrinkError> {
        let (mut joined, mut texts) = (Vec::new(), FxHashMap::<usize, Vec<u8>>::default());
        for record in &self.parts {
            let Some((block, text)) = &record.delta else {
                joined.push(record.clone());
                continue;
            };
            joined.extend((!texts.contains_key(block)).then(|| record.clone()));
            texts.entry(*block).or_default().extend_from_slice(&record.bytes[text.clone()]);
        }
        for record in &mut joined {
            if let Some((block, text)) = record.delta.take() {
                record.bytes = [&record.bytes[..text.start], &texts[&block], &record.bytes[text.end..]].concat().into();
            }
        }
        if joined.len() < self.parts.len() {
            self.attempt(joined)?;
        }
        Ok(())
    }

    fn cut_fields(&mut self) -> Result<(), ShrinkError> {
        for at in 0..self.parts.len() {
            if self.parts[at].bytes.contains(&b'\n') {
                self.attempt_as(at, crate::protocol::unindented(&self.parts[at].bytes))?;
            }
            if let Cow::Owned(plain) = raw::without_colours(&self.parts[at].bytes) {
                self.attempt_as(at, plain)?;
            }
            let (mut cut_from, mut tries) = (usize::MAX, 0);
            for cut in fields::cuts(&self.parts[at].bytes) {
                if cut.value.start < cut_from && tries < CUTS_PER_RECORD {
                    tries += 1;
                    if self.attempt_as(at, fields::without(&self.parts[at].bytes, &cut))? {
                        cut_from = cut.value.start;
                    }
                }
            }
        }
        Ok(())
    }

    fn attempt_as(&mut self, at: usize, bytes: Vec<u8>) -> Result<bool, ShrinkError> {
        let mut records = self.parts.clone();
        records[at].bytes = bytes.into();
        self.attempt(records)
    }
}
