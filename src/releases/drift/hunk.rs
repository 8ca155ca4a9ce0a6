//! One place where two texts differ: what to say of it, and which lines of the captures it comes from.

use std::ops::Range;

use super::change::Change;
use super::chunked_text::Digest;
use super::name::Verb;
use super::site::{Found, MarkedLine, Site};
use crate::capture::Position;
use crate::text;

/// Parts the steps of a lane, and a call from its result.
const ARROW: &str = "→";

/// How many words are marked in a line, and how long they must be not to be found all over its ids.
const MARKED_WORDS: usize = 4;
const SHORTEST_MARK: usize = 3;

#[derive(Clone, Debug)]
pub struct TextLine {
    pub text: String,
    /// The capture's line for the text before the first arrow, and for that after each.
    pub origins: Vec<Position>,
}

#[derive(Debug)]
pub struct Hunk {
    /// The same for the same edit, whatever stands around it.
    pub key: Digest,
    /// The words that one side has more of. It is empty if they only moved, or if not all of the text was seen.
    pub words: Vec<String>,
    pub old: Vec<TextLine>,
    pub new: Vec<TextLine>,
    /// The stretches of `old` and `new` that stand in each other's place.
    pub edits: Vec<[Range<usize>; 2]>,
    pub diff: Option<String>,
}

struct Word<'a> {
    text: &'a str,
    origin: Position,
}

fn words(lines: &[TextLine]) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for TextLine { text, origins } in lines {
        let mut arrows = 0;
        for text in text.split_whitespace() {
            arrows += usize::from(text == ARROW);
            words.push(Word { text, origin: origins.get(arrows).or(origins.last()).copied().unwrap_or_default() });
        }
    }
    words
}

impl Hunk {
    /// Each side's words, and which of them lie between those that both sides start and end with.
    fn differing(&self) -> [(Vec<Word<'_>>, Range<usize>); 2] {
        let (old, new) = (words(&self.old), words(&self.new));
        let is_same = |(a, b): &(&Word, &Word)| a.text == b.text;
        let start = old.iter().zip(&new).take_while(is_same).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(is_same).count();
        [old, new].map(|words| {
            let range = start..words.len() - end;
            (words, range)
        })
    }

    pub fn gist(&self, between: &str, shorten: fn(&str) -> &str) -> String {
        let [(old, in_old), (new, in_new)] = self.differing();
        let quoted = |words: &[Word], limit| {
            let words = words.iter().filter(|word| word.text != ARROW).take(limit).map(|word| shorten(word.text));
            format!("`{}`", text::clipped(&Vec::from_iter(words).join(between), limit))
        };
        match (&old[in_old], &new[in_new]) {
            ([], []) if self.edits.len() > 1 && self.old.len() == 1 => format!("moves {}", quoted(&old, 64)),
            ([], []) => "differs in its spacing, or past the part that can be shown".into(),
            ([], new) => format!("gains {}", quoted(new, 64)),
            (old, []) => format!("loses {}", quoted(old, 64)),
            (old, new) => format!("has {} in place of {}", quoted(new, 30), quoted(old, 24)),
        }
    }

    /// The lines of the words that the gist quotes. Of those, one that came or went tells more than one that moved.
    fn site(&self) -> Site {
        let is_in_place = self.edits.first().is_some_and(|edit| edit.iter().all(|lines| !lines.is_empty()));
        let [old, new] = self.differing().map(|(words, range)| {
            let is_news = |at: &usize| words[*at].text != ARROW && self.words.iter().any(|it| it == words[*at].text);
            let Some(first) = range.clone().find(is_news).or(range.clone().next()) else {
                // The line to which the other side adds words.
                let word = words.get(range.start).or(words.last()).filter(|_| is_in_place)?;
                return MarkedLine::new(word.origin, "");
            };
            let origin = words[first].origin;
            MarkedLine::new(origin, mark(words[first..range.end].iter().take_while(|word| word.origin == origin)))
        });
        Site { old, new }
    }

    /// Leaves only one edit to be told. The name and the diff stay those of the whole.
    pub fn narrow(&mut self, [old, new]: [Range<usize>; 2]) {
        (self.old, self.new) = (self.old[old].into(), self.new[new].into());
        self.edits = vec![[0..self.old.len(), 0..self.new.len()]];
    }

    pub fn into_change(self, verb: Verb, message: String) -> Found {
        let (growth, site) = (self.new.len().cmp(&self.old.len()), self.site());
        (Change { diff: self.diff, words: self.words, growth, ..Change::new(verb.of(self.key.short()), message) }, site)
    }
}

/// The first few words that the wire can have as they are here, and so no row's label and nothing that was masked.
fn mark<'a>(words: impl Iterator<Item = &'a Word<'a>>) -> String {
    let is_own = |word: &&str| word.contains(char::is_alphanumeric) && !word.ends_with(':') && !word.contains('<');
    let own = words.map(|word| word.text).skip_while(|word| !is_own(word)).take_while(is_own);
    let mark = Vec::from_iter(own.take(MARKED_WORDS)).join(" ");
    if mark.len() < SHORTEST_MARK { String::new() } else { mark.chars().take(100).collect() }
}
