//! Lays a client's blocks beside what the wire sent: where each thing stands, and what is missing or left over.

mod claims;
pub mod decoration;
mod leftovers;
pub mod letters;
pub mod line_ends;
pub mod pieces;
pub mod screen;

use std::ops::Range;

use super::ledger::{Class, ExpectedBlock, Need};
use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, View};
use claims::Claims;

/// What a view is held to.
pub struct Expectation<'a> {
    pub blocks: Vec<&'a ExpectedBlock>,
    /// The blocks from this one on may be missing, or have only their start. So may any tool's result.
    pub lagging_from: Option<usize>,
    /// Text from other lines, such as an error's, which a client may show as text.
    pub notices: &'a [String],
    pub profile: &'a Profile,
    /// The view may hold blocks from before these.
    pub is_partial: bool,
    /// It may hold prompts that are not on the wire.
    pub has_other_prompts: bool,
    /// No turn runs.
    pub is_settled: bool,
}

impl Expectation<'_> {
    fn may_lag(&self, index: usize) -> bool {
        self.blocks[index].need == Need::Open || self.lagging_from.is_some_and(|first| index >= first)
    }

    fn requires(&self, index: usize) -> bool {
        self.blocks[index].is_owed_by(self.profile) && !self.may_lag(index)
    }
}

/// Where an expected block stands in the view.
#[derive(Clone)]
pub struct Found<'a> {
    pub expected: &'a ExpectedBlock,
    pub block: &'a Block,
    /// The block's position in the view, and the bytes of its text. A client may join several texts in one block.
    pub at: usize,
    pub range: Range<usize>,
    /// The client need not have caught up with it.
    pub may_lag: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MismatchKind<'a> {
    Missing,
    /// The view has only this start of it.
    Cut(&'a str),
    /// The view has this in its place.
    Altered(&'a str),
    /// A screen has this for it, with words run together.
    Glued(&'a str),
    /// The view has this before or after it.
    AddedBefore(&'a str),
    AddedAfter(&'a str),
    NoResult,
    /// Shown under this other parent.
    Misplaced(Option<&'a str>),
    /// Shown as a block of this other kind.
    Misattributed(BlockKind),
    /// Shown inside a redacted block.
    InRedacted,
    WrongCount(u64),
    EmptyFoldout,
    Duplicated,
    /// Still shown, though its attempt was abandoned.
    Kept,
    /// The final answer, or the reason of a failure, is nowhere in what a program printed.
    NotPrinted,
    ReasonNotPrinted,
}

pub struct Mismatch<'a> {
    pub expected: &'a ExpectedBlock,
    pub kind: MismatchKind<'a>,
}

/// What the view has that no expected block accounts for.
pub struct Surplus<'a> {
    pub block: &'a Block,
    /// The text, or a call's id.
    pub text: &'a str,
    /// It is a tool call that another block shows already.
    pub is_repeat: bool,
}

#[derive(Default)]
pub struct Alignment<'a> {
    /// All that the wire has sent, in its order, and then what still streams.
    pub expected: Vec<&'a ExpectedBlock>,
    /// What the view must hold for the first time.
    pub newly_expected: Vec<&'a ExpectedBlock>,
    /// In the view's order.
    pub found: Vec<Found<'a>>,
    pub mismatches: Vec<Mismatch<'a>>,
    pub surplus: Vec<Surplus<'a>>,
}

impl Alignment<'_> {
    /// For a reload during a turn, of which a client need not have saved anything yet.
    pub fn keep_thinking(&mut self) {
        self.expected.retain(|expected| expected.class.is_thinking());
        self.newly_expected.retain(|expected| expected.class.is_thinking());
        self.found.retain(|found| found.expected.class.is_thinking());
        self.mismatches.retain(|mismatch| mismatch.expected.class.is_thinking());
        self.surplus.clear();
    }
}

pub fn align<'a>(expectation: Expectation<'a>, view: &'a View) -> Alignment<'a> {
    let claims = Claims::new(&expectation, view);
    let mut alignment = Alignment::default();
    for (index, &expected) in expectation.blocks.iter().enumerate() {
        let is_required = expectation.requires(index);
        let kind = match &claims.spots[index] {
            Some((at, range)) if expected.need != Need::MustNot => {
                let (block, may_lag) = (&view.blocks[*at], expectation.may_lag(index));
                let found = alignment.found.push_mut(Found { expected, block, at: *at, range: range.clone(), may_lag });
                flaw(found, &expectation).filter(|_| expected.is_owed_by(expectation.profile))
            }
            Some(_) => Some(MismatchKind::Kept),
            None => is_required.then(|| absence(expected, view)).flatten(),
        };
        alignment.mismatches.extend(kind.map(|kind| Mismatch { expected, kind }));
        alignment.newly_expected.extend((is_required && expected.is_new).then_some(expected));
    }
    alignment.found.sort_by_key(|found| (found.at, found.range.start));
    leftovers::explain(&mut alignment, &expectation, &claims);
    Alignment { expected: expectation.blocks, ..alignment }
}

/// What is wrong with the block that stands for an expected one.
fn flaw<'a>(found: &Found<'a>, expectation: &Expectation) -> Option<MismatchKind<'a>> {
    let Found { expected, block, .. } = found;
    let is_alone = expected.class == Class::EmptyThinking || block.text.trim().len() == expected.text.len();
    let has_count = expectation.profile.shows(Shows::ThinkingTokens) && expected.tokens > 0 && is_alone;
    match expected.class {
        _ if block.thread() != expected.parent.as_deref() => Some(MismatchKind::Misplaced(block.thread())),
        _ if found.may_lag => None,
        Class::Tool if expected.result().is_some() && block.result.is_none() && expectation.lagging_from.is_none() => {
            Some(MismatchKind::NoResult)
        }
        class if class.is_prose() && !expected.is_synthetic && found.range.len() < expected.text.len() => {
            Some(MismatchKind::Cut(&block.text[found.range.clone()]))
        }
        Class::EmptyThinking if block.foldout => Some(MismatchKind::EmptyFoldout),
        Class::Thinking | Class::EmptyThinking if has_count && block.tokens != expected.tokens => {
            Some(MismatchKind::WrongCount(block.tokens))
        }
        _ => None,
    }
}

/// What it means that a required block was not found.
fn absence(expected: &ExpectedBlock, view: &View) -> Option<MismatchKind<'static>> {
    let notes = view.blocks.iter().filter(|block| block.kind == BlockKind::Note).map(|note| &note.text);
    let is_swallowed = |block: &Block| match expected.class {
        Class::Thinking => block.text.contains(&expected.text),
        Class::EmptyThinking => expected.tokens > 0 && block.tokens == expected.tokens,
        _ => false,
    };
    if expected.class.is_prose() && expected.text.is_empty() {
        None
    } else if expected.is_synthetic {
        let heart = crate::protocol::wording::heart_of(&expected.text);
        let texts = view.blocks.iter().filter(|block| block.kind == BlockKind::Text).map(|block| &block.text);
        (!notes.chain(texts).chain(&view.error).any(|text| text.contains(heart))).then_some(MismatchKind::Missing)
    } else if expected.class.is_thinking() && view.blocks.iter().any(|block| block.redacted && is_swallowed(block)) {
        Some(MismatchKind::InRedacted)
    } else {
        Some(MismatchKind::Missing)
    }
}
