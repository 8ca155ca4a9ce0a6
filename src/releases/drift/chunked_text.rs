//! Compares two texts of any size, holding a hash for each chunk and the text of one window.

use std::borrow::Cow;
use std::collections::BTreeMap;

use similar::{DiffOp, DiffTag, TextDiff};

use super::hunk::{Hunk, TextLine};
use crate::capture::Position;
use crate::text::{self, diff};

const CHUNK_BYTES: usize = 16 << 10;
const WINDOW_CHUNKS: usize = 16;
const LINE_CHARACTERS: usize = 4000;

/// Two texts that differ in more places than this are told as one change.
const HUNK_LIMIT: usize = 6;

/// How much of two long lines is shown before their first difference.
const LEAD_IN: usize = 40;

/// FNV-1a. The names of changes are made from it, so it must be the same on every system, for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    pub fn and(self, line: &str) -> Self {
        Self(
            line.bytes()
                .chain([b'\n'])
                .fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)),
        )
    }

    pub fn short(self) -> String {
        format!("{:08x}", (self.0 >> 32) as u32 ^ self.0 as u32)
    }
}

#[derive(Debug, Default)]
pub struct ChunkedText {
    digest: Digest,
    /// The digest as each chunk ended, and the size of the current one.
    chunks: Vec<Digest>,
    bytes: usize,
    /// The chunk with which the window starts, and how many lines come before it.
    first_chunk: usize,
    skipped: usize,
    window: Vec<TextLine>,
    is_cut: bool,
}

impl ChunkedText {
    pub fn from_chunk(first_chunk: usize) -> Self {
        Self { first_chunk, ..Self::default() }
    }

    /// `origins` are the capture's lines that this one comes from, as in `TextLine`.
    pub fn push(&mut self, line: &str, origins: &[Position]) {
        self.digest = self.digest.and(line);
        match self.chunks.len().checked_sub(self.first_chunk) {
            None => self.skipped += 1,
            Some(WINDOW_CHUNKS..) => self.is_cut = true,
            Some(_) => self.window.push(TextLine { text: shortened(line).into(), origins: origins.into() }),
        }
        self.bytes += line.len().min(LINE_CHARACTERS) + 1;
        if self.bytes >= CHUNK_BYTES {
            self.chunks.push(self.digest);
            self.bytes = 0;
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.digest == other.digest
    }

    /// The chunk from which to read both texts again, if they first differ past the window.
    pub fn late_difference(&self, other: &Self) -> Option<usize> {
        let same = self.chunks.iter().zip(&other.chunks).take_while(|(ours, theirs)| ours == theirs).count();
        (!self.is_same(other) && same >= self.first_chunk + WINDOW_CHUNKS - 1).then(|| same - 1)
    }

    pub fn hunks(&self, new: &Self) -> Vec<Hunk> {
        if self.is_same(new) {
            return Vec::new();
        }
        let lines = [&self.window[..], &new.window];
        let texts = lines.map(|lines| Vec::from_iter(lines.iter().map(|line| line.text.as_str())));
        let diff = TextDiff::from_slices(&texts[0], &texts[1]);
        let groups = diff.grouped_ops(1);
        let mut hunks = Vec::<Hunk>::new();
        for hunk in groups.iter().map(|group| hunk(group, lines, self.skipped)) {
            if hunks.iter().all(|earlier| earlier.key != hunk.key) {
                hunks.push(hunk);
            }
            if hunks.len() > HUNK_LIMIT {
                break;
            }
        }
        if self.is_cut || new.is_cut || hunks.is_empty() || hunks.len() > HUNK_LIMIT {
            // Accepting the part that is shown must not accept whatever else may differ.
            let key = self.digest.and(&new.digest.short());
            let edits = diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal);
            let edits = edits.map(|it| [it.old_range(), it.new_range()]).collect();
            let diff = hunks.into_iter().next().and_then(|first| first.diff);
            return vec![Hunk { key, words: Vec::new(), old: lines[0].into(), new: lines[1].into(), edits, diff }];
        }
        hunks
    }
}

/// The start of a long line, and a hash of all of it.
pub fn shortened(line: &str) -> Cow<'_, str> {
    match line.len() <= LINE_CHARACTERS {
        true => line.into(),
        false => format!("{} #{}", text::clipped(line, LINE_CHARACTERS), Digest::default().and(line).short()).into(),
    }
}

fn hunk(group: &[DiffOp], lines: [&[TextLine]; 2], skipped: usize) -> Hunk {
    let (mut old, mut new, mut edits) = (Vec::<TextLine>::new(), Vec::<TextLine>::new(), Vec::new());
    let mut shown = [String::new(), String::new()];
    for (tag, before, after) in group.iter().map(DiffOp::as_tag_tuple) {
        let sides = [&lines[0][before], &lines[1][after]];
        for (side, other) in [(0, 1), (1, 0)] {
            for (at, TextLine { text: line, .. }) in sides[side].iter().enumerate() {
                let partner = sides[other].get(at).filter(|_| tag == DiffTag::Replace);
                shown[side] += &(partner
                    .map_or_else(|| line.clone(), |partner| from_first_difference(line, &partner.text))
                    + "\n");
            }
        }
        if tag != DiffTag::Equal {
            edits.push([old.len()..old.len() + sides[0].len(), new.len()..new.len() + sides[1].len()]);
            old.extend_from_slice(sides[0]);
            new.extend_from_slice(sides[1]);
        }
    }
    let mut balance = BTreeMap::<&str, i64>::new();
    for (lines, step) in [(&old, -1), (&new, 1)] {
        lines
            .iter()
            .flat_map(|line| line.text.split_whitespace())
            .for_each(|word| *balance.entry(word).or_default() += step);
    }
    balance.retain(|_, count| *count != 0);
    let key = match balance.is_empty() {
        true => old.iter().chain(&new).fold(Digest::default(), |key, line| key.and(&line.text)),
        false => {
            balance.iter().fold(Digest::default(), |key, (word, n)| key.and(if *n < 0 { "-" } else { "+" }).and(word))
        }
    };
    let before = skipped + group.first().map_or(0, |first| first.old_range().start);
    let words = balance.into_keys().map(str::to_owned).collect();
    Hunk { key, words, diff: Some(diff::unified(&shown[0], &shown[1], before)), old, new, edits }
}

/// Leaves out most of a long start that two lines share, since a report shows only the start of a line.
fn from_first_difference(line: &str, partner: &str) -> String {
    let shared = line.chars().zip(partner.chars()).take_while(|(ours, theirs)| ours == theirs).count();
    if shared < 2 * LEAD_IN {
        line.into()
    } else {
        ['…'].into_iter().chain(line.chars().skip(shared - LEAD_IN)).collect()
    }
}
