//! Gives each expected block its spot in the view. The surest matches are made first, so that a short text does not
//! take a part of a longer one.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Expectation;
use super::decoration::{common_start, is_cursor, is_label, is_remark, readings};
use crate::check::rules::Shows;
use crate::check::rules::ledger::{Class, ExpectedBlock, Need};
use crate::check::view::{Block, BlockKind, View};

/// A view's block, with what no expected block has claimed of it.
pub struct Unclaimed<'a> {
    pub at: usize,
    pub class: Class,
    pub block: &'a Block,
    /// Of its text, with no white space at either end. A block that is no prose has one empty range.
    pub ranges: Vec<Range<usize>>,
}

pub struct Claims<'a> {
    /// For each expected block: the position of a view's block, and the bytes of its text.
    pub spots: Vec<Option<(usize, Range<usize>)>>,
    pub unclaimed: Vec<Unclaimed<'a>>,
}

/// How a text may stand in a block, from the surest way on.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// On lines of its own, perhaps behind a label.
    Lines,
    Anywhere,
    /// Right after what is claimed already.
    Next,
    /// The same, and only its start is there.
    Start,
}

fn class_of(block: &Block) -> Option<Class> {
    Some(match block.kind {
        BlockKind::Prompt => Class::Prompt,
        BlockKind::Text => Class::Text,
        BlockKind::Thinking if block.redacted => Class::Redacted,
        BlockKind::Thinking if block.text.trim().is_empty() => Class::EmptyThinking,
        BlockKind::Thinking => Class::Thinking,
        BlockKind::Tool => Class::Tool,
        BlockKind::Note => return None,
    })
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[start..range.end].trim_end().len()
}

impl<'a> Claims<'a> {
    pub fn new(expectation: &Expectation<'a>, view: &'a View) -> Self {
        let mut claims = Self { spots: vec![None; expectation.blocks.len()], unclaimed: Vec::new() };
        let (mut required, mut optional, mut abandoned) = (Vec::new(), Vec::new(), Vec::new());
        for (index, expected) in expectation.blocks.iter().enumerate() {
            match expected.need {
                _ if expected.class == Class::CliWords || (expected.class.is_prose() && expected.text.is_empty()) => {}
                Need::MustNot => abandoned.push(index),
                _ if expectation.requires(index) => required.push(index),
                _ => optional.push(index),
            }
        }
        optional.sort_by_key(|index| expectation.blocks[*index].need == Need::May);
        let lagging = optional.iter().copied().filter(|index| expectation.blocks[*index].need != Need::May).collect();
        claims.claim_whole_blocks(expectation, view, required.iter().chain(&optional));
        for (indices, fit, any_thread) in [
            (&required, Fit::Lines, false),
            (&optional, Fit::Lines, false),
            (&required, Fit::Lines, true),
            (&optional, Fit::Lines, true),
            (&abandoned, Fit::Lines, false),
            (&required, Fit::Anywhere, true),
            (&optional, Fit::Next, true),
            (&required, Fit::Start, false),
            (&optional, Fit::Start, true),
            (&lagging, Fit::Anywhere, true),
        ] {
            let mut cursor = 0;
            for &index in indices.iter().filter(|_| !view.blocks.is_empty()) {
                let expected = expectation.blocks[index];
                // A subagent's prompt is not the person's, and a block that is whole on the wire is shown whole.
                let any_thread = any_thread && expected.class != Class::Prompt;
                let may_be_cut = expectation.may_lag(index) || expected.need != Need::May || expected.allows_remark;
                if claims.spots[index].is_none() && (fit != Fit::Start || may_be_cut) {
                    claims.spots[index] = claims.claim(expected, fit, any_thread, &mut cursor);
                }
            }
            claims.unclaimed.retain(|rest| !rest.ranges.is_empty());
        }
        claims.sort_equal_blocks(expectation);
        claims
    }

    fn claim_whole_blocks<'i>(
        &mut self,
        expectation: &Expectation<'a>,
        view: &'a View,
        indices: impl Iterator<Item = &'i usize>,
    ) {
        let mut whole = FxHashMap::<_, Vec<usize>>::default();
        for (at, block) in view.blocks.iter().enumerate().rev() {
            let Some(class) = class_of(block) else { continue };
            let text = if class == Class::Tool { &block.id } else { &block.text };
            whole.entry(key(class, block.thread(), text.trim(), block.tokens, expectation)).or_default().push(at);
        }
        let range_of = |at: usize, class: Class| {
            let text = &view.blocks[at].text;
            if class.is_prose() { trimmed(text, 0..text.len()) } else { 0..0 }
        };
        for &index in indices {
            let expected = expectation.blocks[index];
            let at = whole.get_mut(&key_of(expected, expectation)).and_then(Vec::pop);
            self.spots[index] = at.map(|at| (at, range_of(at, expected.class)));
        }
        for ((class, ..), positions) in whole {
            let rest = |at| Unclaimed { at, class, block: &view.blocks[at], ranges: vec![range_of(at, class)] };
            self.unclaimed
                .extend(positions.into_iter().map(rest).filter(|it| !class.is_prose() || !it.ranges[0].is_empty()));
        }
        self.unclaimed.sort_by_key(|rest| rest.at);
    }

    /// The search begins where the last one ended, which keeps it linear for a view that is in order.
    fn claim(
        &mut self,
        expected: &ExpectedBlock,
        fit: Fit,
        any_thread: bool,
        cursor: &mut usize,
    ) -> Option<(usize, Range<usize>)> {
        let (position, piece, range) = (*cursor..self.unclaimed.len()).chain(0..*cursor).find_map(|position| {
            let Unclaimed { class, block, ranges, .. } = &self.unclaimed[position];
            if *class != expected.class || !(any_thread || block.thread() == expected.parent.as_deref()) {
                return None;
            }
            ranges.iter().enumerate().find_map(|(piece, range)| {
                let inner = match class {
                    _ if class.is_prose() => locate(&expected.text, &block.text[range.clone()], fit)?,
                    Class::Tool if block.id.trim() != expected.text => return None,
                    _ => 0..0,
                };
                Some((position, piece, range.start + inner.start..range.start + inner.end))
            })
        })?;
        let Unclaimed { at, block, ranges, .. } = &mut self.unclaimed[position];
        let around = [ranges[piece].start..range.start, range.end..ranges[piece].end];
        ranges.splice(piece..=piece, around.into_iter().map(|it| trimmed(&block.text, it)).filter(|it| !it.is_empty()));
        *cursor = position;
        Some((*at, range))
    }

    /// Blocks that can't be told apart are taken to stand in the wire's order.
    fn sort_equal_blocks(&mut self, expectation: &Expectation<'a>) {
        if self.spots.iter().flatten().is_sorted_by_key(|(at, range)| (*at, range.start)) {
            return;
        }
        let mut groups = FxHashMap::<_, Vec<usize>>::default();
        for (index, expected) in expectation.blocks.iter().enumerate() {
            if self.spots[index].is_some() && expected.need != Need::MustNot {
                groups.entry(key_of(expected, expectation)).or_default().push(index);
            }
        }
        for indices in groups.into_values().filter(|indices| indices.len() > 1) {
            let mut spots: Vec<_> = indices.iter().filter_map(|index| self.spots[*index].take()).collect();
            spots.sort_by_key(|(at, range)| (*at, range.start));
            indices.into_iter().zip(spots).for_each(|(index, spot)| self.spots[index] = Some(spot));
        }
    }
}

type Key<'a> = (Class, Option<&'a str>, &'a str, u64);

fn key<'a>(class: Class, thread: Option<&'a str>, text: &'a str, tokens: u64, expectation: &Expectation) -> Key<'a> {
    let has_count =
        matches!(class, Class::Thinking | Class::EmptyThinking) && expectation.profile.shows(Shows::ThinkingTokens);
    (class, thread, if class == Class::Redacted { "" } else { text }, if has_count { tokens } else { 0 })
}

fn key_of<'a>(expected: &'a ExpectedBlock, expectation: &Expectation) -> Key<'a> {
    key(expected.class, expected.parent.as_deref(), &expected.text, expected.tokens, expectation)
}

fn locate(wanted: &str, text: &str, fit: Fit) -> Option<Range<usize>> {
    let start = match fit {
        Fit::Start => {
            return readings(text).find_map(|rest| {
                let (start, length) = (text.len() - rest.len(), rest[..common_start(rest, wanted)].trim_end().len());
                let after = &rest[length..];
                (length > 0 && (is_cursor(after) || is_remark(after))).then_some(start..start + length)
            });
        }
        _ if wanted.len() > text.len() => return None,
        Fit::Lines => text.match_indices(wanted).map(|(at, _)| at).find(|at| {
            let (before, after) = (&text[..*at], text[at + wanted.len()..].trim_start_matches([' ', '\r']));
            (after.is_empty() || after.starts_with('\n')) && is_label(before.rsplit('\n').next().unwrap_or(before))
        })?,
        Fit::Anywhere => {
            let is_word_start = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
            text.match_indices(wanted).map(|(at, _)| at).find(is_word_start).or_else(|| text.find(wanted))?
        }
        Fit::Next => text.len() - readings(text).find(|rest| rest.starts_with(wanted))?.len(),
    };
    Some(start..start + wanted.len())
}
