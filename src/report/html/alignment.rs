//! Which line of an old recording stands for which of a new one, and at which line a change shows.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::data::Data;
use super::timeline::Seen;
use crate::protocol::path::CLIENT;
use crate::releases::drift::{Aspect, Change};

/// How many of the words that a change is about are looked for.
const WORDS: usize = 8;

/// The sides, in the order in which the page numbers their files.
const NEW: usize = 0;
const OLD: usize = 1;

/// Lines of the same kinds on both sides: where they start in the new and in the old, and how many they are.
pub type Stretch = [usize; 3];

/// Whether a line shows a change, given its counterpart. If so, it may tell by which of the change's words.
type Test<'a> = dyn Fn(&Seen, Option<Seen>) -> Option<Option<usize>> + 'a;

pub struct Alignment<'a> {
    files: Vec<&'a str>,
    new_files: usize,
    lines: [Vec<Seen<'a>>; 2],
    pub stretches: Vec<Stretch>,
}

/// Where a change shows.
pub struct Spot {
    /// The new recording's files come first, and then the old one's.
    pub file: usize,
    pub line: u64,
    pub is_old: bool,
    /// What to mark in the line.
    pub text: Option<String>,
}

impl<'a> Alignment<'a> {
    pub fn new(new: &'a Data, old: Option<&'a Data>) -> Self {
        let lines = [Some(new), old].map(|data| Vec::from_iter(data.into_iter().flat_map(|it| it.timeline.iter())));
        let kinds = lines.each_ref().map(|lines| Vec::from_iter(lines.iter().map(|line| (line.lane, line.kind))));
        let operations = capture_diff_slices(Algorithm::Myers, &kinds[OLD], &kinds[NEW]);
        let equal = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
        let stretches = equal.map(|it| [it.new_range().start, it.old_range().start, it.new_range().len()]).collect();
        let files = [Some(new), old].into_iter().flatten().flat_map(|data| &data.files).map(String::as_str).collect();
        Self { files, new_files: new.files.len(), lines, stretches }
    }

    fn counterpart(&self, side: usize, at: usize) -> Option<Seen<'a>> {
        let stretch = self.stretches[..self.stretches.partition_point(|stretch| stretch[side] <= at)].last()?;
        let offset = at - stretch[side];
        (offset < stretch[2]).then(|| self.lines[1 - side][stretch[1 - side] + offset])
    }

    /// The change's example if it is here. Otherwise the likeliest line of the kinds that it is about.
    pub fn spot(&self, change: &Change) -> Option<Spot> {
        let words = words(change);
        let example = change.example.as_ref().and_then(|example| {
            let file = self.files.iter().position(|file| *file == example.file)?;
            Some(Spot { file, line: example.line, is_old: file >= self.new_files, text: words.last().cloned() })
        });
        if example.is_some() {
            return example;
        }
        let is_about = |line: &Seen| {
            change.places.iter().any(|place| {
                let kind = place.kind.trim_start_matches(CLIENT);
                place.is_from_client() == (line.lane == "client")
                    && (line.kind.starts_with(kind) || kind.starts_with(line.kind))
            })
        };
        // These name every model, tool and command, so they hold many words that have no part in a change.
        let is_list = |line: &Seen| {
            matches!(line.kind, "process/start" | "control_response")
                || (line.kind == "system/init" && change.aspect != Aspect::Model)
        };
        let has_kinds = self.lines.iter().flatten().any(is_about);
        let first = |shows: &Test| {
            [NEW, OLD].into_iter().find_map(|side| {
                let mut lines = self.lines[side].iter().enumerate();
                lines.find_map(|(at, line)| {
                    let is_candidate = if has_kinds { is_about(line) } else { !is_list(line) };
                    let word = is_candidate.then(|| shows(line, self.counterpart(side, at)))??;
                    let file = line.file + if side == OLD { self.new_files } else { 0 };
                    Some(Spot { file, line: line.line, is_old: side == OLD, text: word.map(|at| words[at].clone()) })
                })
            })
        };
        let word_in = |line: &Seen, other: Option<Seen>| {
            words.iter().position(|word| line.source.contains(word) && other.is_none_or(|it| !it.source.contains(word)))
        };
        first(&|line, other| word_in(line, other).map(Some))
            .or_else(|| first(&|line, _| word_in(line, None).map(Some)))
            .or_else(|| first(&|_, other| other.is_none().then_some(None)))
            .or_else(|| first(&|_, _| Some(None)))
    }
}

/// The key that a change is about as JSON has it, or else the words that came or went, the longest first.
fn words(change: &Change) -> Vec<String> {
    let place = change.places.first().filter(|place| !place.segments.is_empty() && change.aspect != Aspect::Order);
    if let Some(key) = place.and_then(|place| place.words().last()) {
        let with_values = change.words.iter().take(WORDS).map(|value| format!("\"{key}\":\"{value}\""));
        return with_values.chain([format!("\"{key}\"")]).collect();
    }
    if change.aspect == Aspect::Model {
        // Its message ends with the new model's id.
        return change.message.rsplit(' ').take(1).map(str::to_owned).collect();
    }
    let words = change.words.iter().filter(|_| change.aspect != Aspect::Order);
    let mut words: Vec<_> = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned()).collect();
    words.retain(|word| word.len() > 1);
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.truncate(WORDS);
    words
}
