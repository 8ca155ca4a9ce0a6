//! Cuts a capture down to the records that one finding needs.

mod fields;
mod oracle;
mod records;

use std::io;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::capture::{Capture, FlawKind, ReadError};
use crate::check::replay::ReplayError;
use crate::check::rules::About;
use crate::text;
pub use oracle::Check;
use oracle::Oracle;
use records::StoredRecord;

/// Up to this many records, every two are also tried together, as a request and its answer must be.
const PAIRED_UP_TO: usize = 32;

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
    let mut search = Search { oracle: Oracle::new(capture, &records, rule, check)?, records };
    search.drop_groups(|record| record.turn)?;
    search.drop_groups(|record| record.message)?;
    search.drop_groups(|record| record.kind)?;
    search.join_deltas()?;
    search.drop_groups(|record| record.id)?;
    search.drop_all_that_can_go()?;
    // Too little is left for the finding to have another cause, so it may now move to a neighbouring line.
    search.oracle.anchor = None;
    search.drop_all_that_can_go()?;
    search.cut_fields()?;
    search.drop_all_that_can_go()?;
    let (files, _) = records::written(&search.records, capture.files().len());
    Ok(Shrunk { files, records_before, records: search.records.len() })
}

struct Search<'a> {
    oracle: Oracle<'a>,
    /// The shortest capture so far that the oracle accepts.
    records: Vec<StoredRecord>,
}

impl Search<'_> {
    fn attempt(&mut self, records: Vec<StoredRecord>) -> Result<bool, ShrinkError> {
        let is_accepted = self.oracle.accepts(&records)?;
        if is_accepted {
            self.records = records;
        }
        Ok(is_accepted)
    }

    fn attempt_without(&mut self, goes: impl Fn(&StoredRecord) -> bool) -> Result<bool, ShrinkError> {
        let kept: Vec<_> = self.records.iter().filter(|record| !goes(record)).cloned().collect();
        Ok(kept.len() < self.records.len() && self.attempt(kept)?)
    }

    /// Leaves out half of the groups at a time, then a quarter, down to single ones. The end goes first, since
    /// nothing depends on it.
    fn drop_groups(&mut self, group: fn(&StoredRecord) -> usize) -> Result<(), ShrinkError> {
        let mut size = usize::MAX;
        while size > 1 {
            let mut seen = FxHashSet::default();
            let groups: Vec<_> = self.records.iter().map(group).filter(|group| seen.insert(*group)).collect();
            size = size.min(groups.len()).div_ceil(2).max(1);
            for chunk in groups.rchunks(size) {
                let chunk: FxHashSet<_> = chunk.iter().collect();
                self.attempt_without(|record| chunk.contains(&group(record)))?;
            }
        }
        Ok(())
    }

    /// Ends when no single record can go.
    fn drop_all_that_can_go(&mut self) -> Result<(), ShrinkError> {
        loop {
            let ids: Vec<_> = self.records.iter().rev().map(|record| record.id).collect();
            for id in &ids {
                self.attempt_without(|record| record.id == *id)?;
            }
            if self.records.len() == ids.len() && ids.len() <= PAIRED_UP_TO {
                for pair in ids.iter().enumerate().flat_map(|(at, a)| ids[..at].iter().map(move |b| [*a, *b])) {
                    self.attempt_without(|record| pair.contains(&record.id))?;
                }
            }
            if self.records.len() == ids.len() {
                return Ok(());
            }
        }
    }

    /// Where a block's streamed text is needed, one delta can carry it.
    fn join_deltas(&mut self) -> Result<(), ShrinkError> {
        let (mut joined, mut texts) = (Vec::new(), FxHashMap::<usize, Vec<u8>>::default());
        for record in &self.records {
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
        if joined.len() < self.records.len() {
            self.attempt(joined)?;
        }
        Ok(())
    }

    fn cut_fields(&mut self) -> Result<(), ShrinkError> {
        for at in 0..self.records.len() {
            if self.records[at].bytes.contains(&b'\n') {
                self.attempt_as(at, crate::protocol::unindented(&self.records[at].bytes))?;
            }
            let (mut cut_from, mut tries) = (usize::MAX, 0);
            for cut in fields::cuts(&self.records[at].bytes) {
                if cut.value.start < cut_from && tries < CUTS_PER_RECORD {
                    tries += 1;
                    if self.attempt_as(at, fields::without(&self.records[at].bytes, &cut))? {
                        cut_from = cut.value.start;
                    }
                }
            }
        }
        Ok(())
    }

    fn attempt_as(&mut self, at: usize, bytes: Vec<u8>) -> Result<bool, ShrinkError> {
        let mut records = self.records.clone();
        records[at].bytes = bytes.into();
        self.attempt(records)
    }
}
