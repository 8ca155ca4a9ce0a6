//! Compares two texts of any size, holding a hash for each chunk and the text of one window.

use std::borrow::Cow;
use std::collections::BTreeMap;

use similar::{DiffOp, DiffTag, TextDiff};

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
    window: String,
    is_cut: bool,
}

/// One place where two texts differ.
#[derive(Debug)]
pub struct Hunk {
    /// The same for the same edit, whatever stands around it.
    pub key: Digest,
    /// The words that one side has more of. It is empty if they only moved, or if not all of the text was seen.
    pub words: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub diff: Option<String>,
}

impl ChunkedText {
    pub fn from_chunk(first_chunk: usize) -> Self {
        Self { first_chunk, ..Self::default() }
    }

    pub fn push(&mut self, line: &str) {
        self.digest = self.digest.and(line);
        match self.chunks.len().checked_sub(self.first_chunk) {
            None => self.skipped += 1,
            Some(WINDOW_CHUNKS..) => self.is_cut = true,
            Some(_) => self.window.extend([&shortened(line), "\n"]),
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
        let lines = [self, new].map(|text| text.window.lines().collect::<Vec<_>>());
        let diff = TextDiff::from_slices(&lines[0], &lines[1]);
        let groups = diff.grouped_ops(1);
        let mut hunks = Vec::<Hunk>::new();
        for hunk in groups.iter().map(|group| hunk(group, &lines, self.skipped)) {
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
            let diff = hunks.into_iter().next().and_then(|first| first.diff);
            let [old, new] = lines.map(|lines| lines.into_iter().map(str::to_owned).collect());
            return vec![Hunk { key, words: Vec::new(), old, new, diff }];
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

fn hunk(group: &[DiffOp], lines: &[Vec<&str>; 2], skipped: usize) -> Hunk {
    let (mut old, mut new) = (Vec::<String>::new(), Vec::<String>::new());
    let mut shown = [String::new(), String::new()];
    for (tag, before, after) in group.iter().map(DiffOp::as_tag_tuple) {
        let sides = [&lines[0][before], &lines[1][after]];
        for (side, other) in [(0, 1), (1, 0)] {
            for (at, line) in sides[side].iter().enumerate() {
                let partner = sides[other].get(at).filter(|_| tag == DiffTag::Replace);
                shown[side] += &(partner
                    .map_or_else(|| (*line).to_owned(), |partner| from_first_difference(line, partner))
                    + "\n");
            }
        }
        if tag != DiffTag::Equal {
            old.extend(sides[0].iter().map(|line| (*line).to_owned()));
            new.extend(sides[1].iter().map(|line| (*line).to_owned()));
        }
    }
    let mut balance = BTreeMap::<&str, i64>::new();
    for (lines, step) in [(&old, -1), (&new, 1)] {
        lines
            .iter()
            .flat_map(|line| line.split_whitespace())
            .for_each(|word| *balance.entry(word).or_default() += step);
    }
    balance.retain(|_, count| *count != 0);
    let key = match balance.is_empty() {
        true => old.iter().chain(&new).fold(Digest::default(), |key, line| key.and(line)),
        false => {
            balance.iter().fold(Digest::default(), |key, (word, n)| key.and(if *n < 0 { "-" } else { "+" }).and(word))
        }
    };
    let before = skipped + group.first().map_or(0, |first| first.old_range().start);
    let words = balance.into_keys().map(str::to_owned).collect();
    Hunk { key, words, diff: Some(diff::unified(&shown[0], &shown[1], before)), old, new }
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
