//! Changes to the words and booleans that a field takes.

use std::collections::BTreeMap;

use super::change::{Change, Example};
use super::fields::Totals;
use super::name::Verb;
use super::site::{Found, MarkedLine, Site};
use super::tree::{NO_WORD, Node, Tree};
use crate::capture::Position;
use crate::protocol::path::{FieldPath, Segment};

/// How the words in one place differ between the two captures of a pair.
#[derive(Debug)]
pub struct Shift {
    lost: Vec<String>,
    gained: Vec<String>,
    /// The gained words stand where the lost ones stood.
    is_replacement: bool,
    /// Where each lost word stood, and where each gained one stands.
    lines: BTreeMap<String, Position>,
    /// From this pair, since only captures that differ are scrubbed.
    examples: BTreeMap<String, Example>,
}

impl Shift {
    pub fn between(old: &Node, new: &Node, path: &FieldPath, are_whole: [bool; 2]) -> Option<(Self, Option<Example>)> {
        let count = |node: &Node, word: &str| node.words.get(word).map_or(0, |(count, _)| *count);
        let total = |node: &Node| node.words.values().map(|(count, _)| count).sum::<u64>();
        // The items of a list are a set, in which a new one takes no other's place.
        let is_list = path.segments.last() == Some(&Segment::Items);
        // With as many values as before, a word that comes less often has made way for another.
        let is_as_many = total(old) == total(new) && !is_list;
        let surplus = |ours: &Node, theirs: &Node, is_theirs_whole: bool| -> Vec<String> {
            let is_surplus = |word: &&String| match is_as_many {
                true => count(ours, word) > count(theirs, word),
                false => is_theirs_whole && count(theirs, word) == 0,
            };
            ours.words.keys().filter(is_surplus).cloned().collect()
        };
        let (mut lost, gained) = (surplus(old, new, are_whole[1]), surplus(new, old, are_whole[0]));
        lost.retain(|word| word != NO_WORD);
        // With no word on one side, the field has another type or is empty, and is told as that.
        if (lost.is_empty() && gained.is_empty()) || total(old) == 0 || total(new) == 0 {
            return None;
        }
        let is_replacement = !is_list && !lost.is_empty() && !gained.is_empty();
        let first = |node: &Node, word: &String| Some((word.clone(), node.words.get(word)?.1.clone()));
        let firsts = lost.iter().map(|word| first(old, word)).chain(gained.iter().map(|word| first(new, word)));
        let examples: BTreeMap<_, _> = firsts.flatten().collect();
        let mut lines = BTreeMap::from_iter(examples.iter().map(|(word, first)| (word.clone(), first.position())));
        // A word's first line may be one that has not changed.
        let [before, after] = [old, new].map(|it| it.trail.iter().filter_map(|(at, word)| Some((word.clone()?, *at))));
        let swaps: Vec<_> = before.zip(after).filter(|(a, b)| lost.contains(&a.0) && gained.contains(&b.0)).collect();
        lines.extend(swaps.into_iter().rev().flat_map(|(before, after)| [before, after]));
        let example = gained.first().and_then(|word| {
            let (first, at) = (examples.get(word)?, lines.get(word)?);
            Some(Example { line: if at.file == first.file_number { at.line } else { first.line }, ..first.clone() })
        });
        Some((Self { lost, gained, is_replacement, lines, examples }, example))
    }

    pub fn changes(&self, path: &FieldPath, totals: &Totals) -> Vec<Found> {
        let line = |word: &String| MarkedLine::of_field(*self.lines.get(word)?, path, Some(word));
        let is_absent = |tree: &Tree, word: &String| {
            is_name(word) && tree.node(path).is_none_or(|node| !node.words.contains_key(word))
        };
        let gone = self.lost.iter().filter(|word| is_absent(&totals.new, word));
        if self.is_replacement {
            let listed = |words: &[String]| words.join("` or `");
            let what = format!("was `{}`, and is now `{}`", listed(&self.lost), listed(&self.gained));
            let words = self.lost.iter().chain(&self.gained).filter(|word| is_name(word)).cloned().collect();
            let site = Site { old: self.lost.first().and_then(line), new: self.gained.first().and_then(line) };
            return vec![(
                Change { gone: gone.cloned().collect(), words, ..Change::at(Verb::Value, path, &what) },
                site,
            )];
        }
        let change = |verb, word: &String| Change {
            example: self.examples.get(word).cloned(),
            ..Change::of_one_value(verb, path, word)
        };
        let vanished = gone.filter(|word| is_absent(&totals.rest, word)).map(|word| {
            (Change { words: vec![word.clone()], ..change(Verb::Vanished, word) }, Site::in_old(line(word)))
        });
        let new = self.gained.iter().filter(|word| is_absent(&totals.old, word) && is_absent(&totals.rest, word));
        vanished.chain(new.map(|word| (change(Verb::Added, word), Site::in_new(line(word))))).collect()
    }
}

/// Whether the word is a value's own, and no boolean, which any text may hold.
fn is_name(word: &str) -> bool {
    ![NO_WORD, "true", "false"].contains(&word)
}
