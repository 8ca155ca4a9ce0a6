//! Lays visible text beside what the wire sent. The text is a screen, or all that a program printed.

mod census;
mod excerpt;
mod output;
mod question;
mod repeats;
mod spaces;
#[cfg(test)]
mod tests;
pub mod trouble;

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::census::Census;
pub use self::excerpt::{Mark, excerpt};
pub use self::output::{has as has_answer, readable};
use self::question::Question;
use super::letters::{Letters, TELLING, Wanted};
use super::{Alignment, Expectation, Found, Mismatch, MismatchKind};
use crate::check::rules::ledger::{Class, ExpectedBlock, FinalAnswer, Ledger, Need};
use crate::check::rules::{Place, Shows};
use crate::check::view::{Block, View};
use crate::protocol::wording::heart_of;

/// Text does not tell whose words it holds, nor what is the client's own.
pub const RULES_FOR_BLOCKS: [&str; 9] = [
    "empty-thinking-indicator",
    "redacted-thinking-noted",
    "subagent-nested",
    "nothing-invented",
    "text-altered",
    "speaker-kept",
    "call-shown",
    "tool-details-shown",
    "images-shown",
];

/// A text with more bytes of letters than this may not fit on a screen.
const SCREENFUL: usize = 256;

/// With so many lines, a client's own words may have pushed the last answer out.
const FULL_LINES: usize = 5;

/// What earlier looks have shown.
#[derive(Default)]
pub struct Memory {
    seen: FxHashSet<u64>,
    question: Option<Question>,
    /// The words of lines that seemed to ask before any call was made, such as a help line's.
    fixtures: FxHashSet<String>,
}

impl Memory {
    pub fn add(&mut self, newer: Memory) {
        self.seen.extend(newer.seen);
        self.fixtures.extend(newer.fixtures);
        self.question = newer.question;
    }
}

/// What a look at text is held to, besides the blocks.
pub struct Sight<'a> {
    pub view: &'a View,
    /// It holds the text.
    pub block: &'a Block,
    /// Only a program that takes one prompt has one. It owes no more than its final answer.
    pub stderr: Option<&'a str>,
    pub end: &'a FinalAnswer,
    /// The last turn is over, and its answer or failure is due.
    pub has_ended: bool,
    pub ledger: &'a Ledger,
    pub memory: &'a Memory,
}

/// What the rules about the client are told of the text.
#[derive(Default)]
pub struct Screen<'a> {
    pub text: &'a str,
    pub is_output: bool,
    /// What stands after the last block that was found.
    pub below: &'a str,
    /// It seems to ask for a permission.
    pub asks: bool,
    /// It has asked for one that is settled by now.
    pub has_asked: bool,
    /// A question that is settled, and is still asked.
    pub stale_question: Option<Range<usize>>,
    /// Where each block stands that may be at fault, or where it is due.
    marks: Vec<(&'a Place, Mark)>,
    pub memory: Memory,
}

impl Screen<'_> {
    /// With what concerns this line of the capture marked.
    pub fn shown_for(&self, place: &Place) -> String {
        let marks = self.marks.iter().filter(|(of, _)| (of.file, of.line) == (place.file, place.line));
        excerpt(self.text, &Vec::from_iter(marks.map(|(_, mark)| mark.clone())))
    }
}

struct Work<'a, 'w> {
    expectation: &'w Expectation<'a>,
    sight: &'w Sight<'a>,
    letters: &'w Letters<'a>,
    census: &'w Census<'a>,
    alignment: Alignment<'a>,
    screen: Screen<'a>,
    /// The end of the last block that was found.
    passed: usize,
}

pub fn align<'a>(expectation: Expectation<'a>, sight: &Sight<'a>) -> (Alignment<'a>, Screen<'a>) {
    let letters = Letters::new(&sight.block.text);
    let census = Census::new(&expectation, &sight.end.answers, &letters);
    let screen = Screen { text: letters.text, is_output: sight.stderr.is_some(), ..Screen::default() };
    let (alignment, letters, census) = (Alignment::default(), &letters, &census);
    let mut work = Work { expectation: &expectation, sight, letters, census, alignment, screen, passed: 0 };
    work.find_blocks();
    work.find_surplus();
    if sight.has_ended {
        work.find_end();
    }
    let Work { mut alignment, mut screen, passed, .. } = work;
    if passed > 0 {
        screen.below = &screen.text[letters.bytes_of(&(passed - 1..passed)).end..];
    }
    if !screen.is_output {
        question::judge(&mut screen, &expectation, sight, letters, census);
    }
    alignment.found.sort_by_key(|found| found.range.start);
    (Alignment { expected: expectation.blocks, ..alignment }, screen)
}

fn key(block: &ExpectedBlock) -> u64 {
    FxBuildHasher.hash_one((block.place.file, block.place.line, &block.text))
}

impl<'a> Work<'a, '_> {
    fn mark(&mut self, expected: &'a ExpectedBlock, span: &Range<usize>, label: &'static str) {
        self.screen.marks.push((&expected.place, Mark { bytes: self.letters.bytes_of(span), label }));
    }

    fn report(&mut self, expected: &'a ExpectedBlock, kind: MismatchKind<'a>) {
        self.alignment.mismatches.push(Mismatch { expected, kind });
    }

    fn report_missing(&mut self, expected: &'a ExpectedBlock, kind: MismatchKind<'a>) {
        let after = if self.passed == 0 { 0 } else { self.letters.bytes_of(&(self.passed - 1..self.passed)).end };
        if after > 0 {
            self.screen.marks.push((&expected.place, Mark { bytes: after..after, label: "it is due after this" }));
        }
        self.report(expected, kind);
    }

    /// Each block that is owed must be there, or have scrolled away.
    fn find_blocks(&mut self) {
        let (expectation, census, seen) = (self.expectation, self.census, &self.sight.memory.seen);
        // For each list that has an order, where its last block stands.
        let mut ends = FxHashMap::<_, usize>::default();
        let last_text = expectation.blocks.iter().rposition(|it| it.class == Class::Text && it.need == Need::Must);
        // A long answer may push out all before it between two looks.
        let mut has_scrolled = last_text.is_some_and(|last| {
            let is_long = census.wanted(last).size() > SCREENFUL && self.letters.lines().len() >= FULL_LINES;
            is_long && !census.has_text_before(last) && census.copies(last).is_empty() && self.has_only_end(last)
        });
        for (index, &expected) in expectation.blocks.iter().enumerate().skip(census.first) {
            if expected.need == Need::MustNot || expected.is_synthetic {
                continue;
            }
            let (wanted, was_seen) = (census.wanted(index), seen.contains(&key(expected)));
            let copies = match expected.class {
                Class::Tool => {
                    Vec::from_iter(census.mentions(expected, self.letters).into_iter().max_by_key(|it| it.end))
                }
                _ if expected.need == Need::Open => {
                    let start = self.letters.copies(&wanted.head(TELLING));
                    if start.is_empty() { self.letters.copies(&wanted.tail(TELLING)) } else { start }
                }
                _ => census.copies_for(index).to_vec(),
            };
            let has_letters = expected.class == Class::Tool || wanted.size() > 0;
            let is_owed = expectation.requires(index) && !self.screen.is_output && !expected.is_vague;
            let is_owed = is_owed && (has_letters || (expected.class.is_prose() && !expected.text.is_empty()));
            self.alignment.newly_expected.extend((is_owed && expected.is_new).then_some(expected));
            let end = ends.entry((&expected.parent, expected.class.is_thinking())).or_default();
            if let Some(copy) = copies.iter().find(|copy| copy.start >= *end).or(copies.last()) {
                self.screen.memory.seen.insert(key(expected));
                let is_prose = expected.class != Class::Tool;
                if is_prose {
                    self.passed = copy.end;
                }
                let is_fixed = expected.class != Class::Prompt || expected.when.start() == expected.when.end();
                if (is_owed && is_prose && is_fixed && census.is_unique(index)) || expected.need == Need::Open {
                    if copy.start < *end && is_owed {
                        self.mark(expected, copy, "too early");
                    }
                    let (block, may_lag) = (self.sight.block, !is_owed);
                    let range = if is_owed { copy.clone() } else { usize::MAX..usize::MAX };
                    self.alignment.found.push(Found { expected, block, at: 0, range, may_lag });
                    *end = copy.end.max(*end);
                }
                continue;
            }
            let is_at_top = !self.screen.is_output && !census.has_text_before(index);
            // Only something later can have pushed it out.
            let is_pushed = index + 1 < expectation.blocks.len() || self.letters.lines().len() >= FULL_LINES;
            has_scrolled |= was_seen && is_at_top;
            let has_left = is_at_top
                && is_owed
                && ((was_seen && is_pushed)
                    || (has_scrolled && last_text.is_some_and(|last| index < last))
                    || ((has_scrolled || wanted.size() > SCREENFUL) && self.has_only_end(index)));
            if has_left {
                self.screen.memory.seen.insert(key(expected));
                has_scrolled = true;
            } else if is_owed && (has_letters || !self.letters.text.contains(&expected.text)) {
                self.report_missing(expected, MismatchKind::Missing);
            }
        }
    }

    /// With its start there too, it is the middle that is lost.
    fn has_only_end(&self, index: usize) -> bool {
        let (wanted, letters) = (self.census.wanted(index), self.letters);
        let head = wanted.head(SCREENFUL / 4);
        let has_head = head.size() >= 4 * TELLING && letters.copies(&head).len() == 1;
        // Text that repeats itself would seem to end wherever it was cut.
        let tail = wanted.unique_tail(letters.size() / 4).unwrap_or_else(|| wanted.tail(2 * TELLING));
        !has_head && !letters.copies(&tail).is_empty()
    }

    /// Text that is there too often: twice, or at all though it was abandoned.
    fn find_surplus(&mut self) {
        let (expectation, census) = (self.expectation, self.census);
        for (index, &expected) in expectation.blocks.iter().enumerate().skip(census.first) {
            let is_shown = expected.class == Class::Text || expected.class.is_shown_by(expectation.profile);
            if !is_shown || !expected.class.is_prose() || expected.parent.is_some() || expected.is_synthetic {
                continue;
            }
            if expected.need == Need::MustNot {
                self.alignment.newly_expected.extend(expected.is_new.then_some(expected));
                if let Some(copy) = repeats::kept(index, census, self.letters) {
                    self.mark(expected, &copy, "abandoned");
                    self.report(expected, MismatchKind::Kept);
                }
            } else if expected.need == Need::Must && !self.screen.is_output && census.is_last_twin(index) {
                self.find_repeat(expected, index);
                self.find_glue(expected, index);
            }
        }
    }

    fn find_repeat(&mut self, expected: &'a ExpectedBlock, index: usize) {
        if let Some([first, second]) = repeats::doubled(index, self.census, self.letters, !self.screen.is_output) {
            self.mark(expected, &first, "once");
            self.mark(expected, &second, "and again");
            self.report(expected, MismatchKind::Duplicated);
        }
    }

    fn find_glue(&mut self, expected: &'a ExpectedBlock, index: usize) {
        let (copies, text) = (self.census.copies(index), self.screen.text);
        let shown = |copy| &text[self.letters.bytes_of(copy)];
        let is_glued = copies.iter().all(|copy| spaces::are_lost(&expected.text, shown(copy)));
        if let Some(copy) = copies.first().filter(|_| is_glued) {
            let shown = shown(copy);
            self.mark(expected, copy, "words are run together");
            self.report(expected, MismatchKind::Glued(shown));
        }
    }

    /// How the last turn ended: with an answer that may be in no block, with the CLI's own words, or with a failure.
    fn find_end(&mut self) {
        let Sight { view, end, stderr, .. } = *self.sight;
        let (blocks, census) = (&self.expectation.blocks, self.census);
        let turn = blocks.iter().rposition(|it| it.class == Class::Prompt && it.parent.is_none()).unwrap_or(0);
        let texts = || blocks[turn..].iter().filter(|it| it.class == Class::Text && it.need == Need::Must);
        if let Some(first) = end.reasons.first() {
            self.alignment.newly_expected.push(first);
            let others = [view.screen.as_deref().filter(|_| stderr.is_some()), stderr, view.error.as_deref()];
            let holds =
                |text: &str| self.letters.holds(text) || others.iter().flatten().any(|it| output::holds(it, text));
            let needs_reason = self.screen.is_output || self.expectation.profile.shows(Shows::Error);
            if !end.reasons.iter().any(|reason| holds(heart_of(&reason.text)))
                && (needs_reason || !self.tells_of_failure())
            {
                self.report_missing(first, MismatchKind::ReasonNotPrinted);
            }
        } else if !self.screen.is_output {
            for &text in texts().filter(|it| it.is_synthetic && it.parent.is_none()) {
                self.alignment.newly_expected.push(text);
                if !self.letters.holds(heart_of(&text.text)) && self.letters.copies(&Wanted::new(&text.text)).is_empty()
                {
                    self.report_missing(text, MismatchKind::Missing);
                }
            }
        }
        let Some(first) = end.answers.first().filter(|_| self.screen.is_output || texts().next().is_none()) else {
            return;
        };
        self.alignment.newly_expected.push(first);
        let indexes = || (blocks.len()..).zip(&end.answers);
        // A program may pass on the CLI's own lines, and nothing else.
        let is_anywhere = |answer: &ExpectedBlock| view.screen.iter().any(|text| output::has(text, &answer.text));
        match indexes().find(|(index, _)| !census.copies(*index).is_empty()) {
            Some((index, answer)) => {
                self.find_repeat(answer, index);
                self.find_glue(answer, index);
            }
            None if end.answers.iter().any(is_anywhere) => {}
            None if self.screen.is_output => self.report_missing(first, MismatchKind::NotPrinted),
            None => self.report_missing(first, MismatchKind::Missing),
        }
    }

    /// Whether the client says in its own words, below the last block, that something has failed.
    fn tells_of_failure(&self) -> bool {
        let mut below = self.letters.lines().filter(|(span, _)| span.start >= self.passed);
        below.any(|(_, bytes)| trouble::tells_of_failure(&self.letters.text[bytes]))
    }
}
