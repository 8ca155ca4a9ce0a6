//! Finds what the wire sent in a client's blocks. A client may reorder blocks, trim them, or join several into one.

pub mod letters;
pub mod printed;

use rustc_hash::FxHashMap;

use super::ledger::{Class, ExpectedBlock, Need};
use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, View};
use crate::text;

/// How many unmatched blocks of one class are looked for on the wire, since each search reads all of it.
const SURPLUS_JUDGED: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MismatchKind {
    /// With the start of the nearest thing that the view does hold.
    Missing(Option<String>),
    NoResult,
    /// Shown under this other parent.
    Misplaced(Option<String>),
    /// Shown inside a redacted block.
    InRedacted,
    WrongCount(u64),
    EmptyFoldout,
    Duplicated,
    /// The final answer, or the reason of a failure, is nowhere in what a program printed.
    NotPrinted,
    ReasonNotPrinted,
    /// Still shown, though its attempt was abandoned.
    Kept,
}

pub struct Mismatch<'a> {
    pub expected: &'a ExpectedBlock,
    pub kind: MismatchKind,
}

/// A block of the view that no expected block accounts for.
pub struct Surplus<'a> {
    pub block: &'a Block,
    /// It is a tool call that another block shows already.
    pub is_repeat: bool,
}

#[derive(Default)]
pub struct Alignment<'a> {
    pub newly_expected: Vec<&'a ExpectedBlock>,
    pub mismatches: Vec<Mismatch<'a>>,
    pub surplus: Option<Vec<Surplus<'a>>>,
}

impl Alignment<'_> {
    /// After a reload only thinking is judged, since a client need not save anything else.
    pub fn keep_thinking(&mut self) {
        let is_thinking = |expected: &ExpectedBlock| {
            matches!(expected.class, Class::Thinking | Class::EmptyThinking | Class::Redacted)
        };
        self.newly_expected.retain(|expected| is_thinking(expected));
        self.mismatches.retain(|mismatch| is_thinking(mismatch.expected));
        self.surplus = None;
    }
}

/// A block's text, or the part of it that has not been matched with an expected block yet.
#[derive(Clone, Copy)]
struct Piece<'v> {
    /// `None` for a note.
    class: Option<Class>,
    block: &'v Block,
    text: &'v str,
}

impl<'v> Piece<'v> {
    fn new(block: &'v Block) -> Self {
        let text = if block.kind == BlockKind::Tool { &block.id } else { &block.text }.trim();
        let class = match block.kind {
            BlockKind::Prompt => Some(Class::Prompt),
            BlockKind::Text => Some(Class::Text),
            BlockKind::Thinking if block.redacted => Some(Class::Redacted),
            BlockKind::Thinking if text.is_empty() => Some(Class::EmptyThinking),
            BlockKind::Thinking => Some(Class::Thinking),
            BlockKind::Tool => Some(Class::Tool),
            BlockKind::Note => None,
        };
        Self { class, block, text }
    }

    fn parent(&self) -> Option<&'v str> {
        self.block.parent.as_deref().filter(|parent| !parent.is_empty())
    }

    fn holds(&self, expected: &ExpectedBlock) -> bool {
        if expected.class == Class::Tool { self.text == expected.text } else { self.text.contains(&expected.text) }
    }
}

pub fn align<'a>(blocks: &'a [ExpectedBlock], view: &'a View, profile: &Profile, is_drafting: bool) -> Alignment<'a> {
    let has_counts = profile.shows(Shows::ThinkingTokens);
    let key = |class, parent, text, tokens| {
        let text = if class == Class::Redacted { "" } else { text };
        (
            class,
            parent,
            text,
            if has_counts && matches!(class, Class::Thinking | Class::EmptyThinking) { tokens } else { 0 },
        )
    };
    let mut pieces: Vec<Option<Piece>> = view.blocks.iter().map(|block| Some(Piece::new(block))).collect();
    let mut exact = FxHashMap::<_, Vec<usize>>::default();
    for (at, piece) in pieces.iter().flatten().enumerate().collect::<Vec<_>>().into_iter().rev() {
        if let Some(class) = piece.class {
            exact.entry(key(class, piece.parent(), piece.text, piece.block.tokens)).or_default().push(at);
        }
    }

    let mut alignment = Alignment::default();
    let mut note = |index: usize, kind: Option<MismatchKind>| {
        let kind = kind.filter(|_| !blocks[index].is_reported);
        alignment.mismatches.extend(kind.map(|kind| Mismatch { expected: &blocks[index], kind }));
    };
    // Match required blocks before optional ones, and whole blocks before parts of joined ones.
    let mut order: Vec<usize> = (0..blocks.len()).filter(|index| blocks[*index].need != Need::MustNot).collect();
    order.sort_by_key(|index| !is_required(&blocks[*index], profile));
    order.retain(|&index| {
        let expected = &blocks[index];
        let at = exact
            .get_mut(&key(expected.class, expected.parent.as_deref(), &expected.text, expected.tokens))
            .and_then(Vec::pop);
        let piece = at.and_then(|at| pieces[at].take());
        if let Some(piece) = piece.filter(|_| is_required(expected, profile)) {
            note(index, flaw(expected, piece.block, has_counts));
        }
        piece.is_none()
    });
    let mut unclaimed = FxHashMap::<Option<Class>, Vec<Option<Piece>>>::default();
    for piece in pieces.into_iter().flatten() {
        unclaimed.entry(piece.class).or_default().push(Some(piece));
    }
    for index in order {
        let expected = &blocks[index];
        let is_note = expected.is_synthetic
            && unclaimed.get(&None).into_iter().flatten().flatten().any(|note| note.holds(expected));
        if !is_note {
            note(index, search(expected, unclaimed.entry(Some(expected.class)).or_default(), view, profile));
        }
    }

    // While a block streams, its text so far may by chance equal an earlier block's.
    let mut spare = FxHashMap::<_, usize>::default();
    for piece in unclaimed.values().flatten().flatten().filter(|piece| !is_drafting && !piece.text.is_empty()) {
        *spare.entry((piece.class, piece.parent(), piece.text)).or_default() += 1;
    }
    let has_spare = !spare.is_empty();
    for (index, expected) in blocks.iter().enumerate().filter(|_| has_spare) {
        let is_prose =
            matches!(expected.class, Class::Prompt | Class::Text | Class::Thinking) && !expected.is_synthetic;
        if let Some(count @ 1..) = spare.get_mut(&(Some(expected.class), expected.parent.as_deref(), &*expected.text)) {
            *count -= 1;
            let kind = if expected.need == Need::MustNot { MismatchKind::Kept } else { MismatchKind::Duplicated };
            note(index, is_prose.then_some(kind));
        }
    }
    alignment.newly_expected =
        blocks.iter().filter(|expected| expected.is_new && is_required(expected, profile)).collect();
    // A block that is wrong is unmatched too, and one finding about it is enough.
    let judges_prose =
        !is_drafting && alignment.mismatches.is_empty() && blocks.iter().all(|expected| !expected.is_reported);
    let unmatched = |class| {
        let pieces = unclaimed.get(&Some(class)).into_iter().flatten().flatten();
        pieces.filter(move |piece| class == Class::Tool || !piece.text.is_empty()).take(SURPLUS_JUDGED)
    };
    let calls = unmatched(Class::Tool).map(|piece| Surplus {
        block: piece.block,
        is_repeat: blocks.iter().any(|expected| expected.class == Class::Tool && expected.text == piece.text),
    });
    let prose = unmatched(Class::Text).chain(unmatched(Class::Thinking)).filter(|piece| {
        judges_prose && !blocks.iter().any(|expected| overlap(piece.block.text.trim(), &expected.text))
    });
    alignment.surplus =
        Some(calls.chain(prose.map(|piece| Surplus { block: piece.block, is_repeat: false })).collect());
    alignment
}

/// Whether the text that is shown is a part of the text that was sent, or holds it.
pub fn overlap(shown: &str, sent: &str) -> bool {
    shown.is_empty() || sent.contains(shown) || (!sent.is_empty() && shown.contains(sent))
}

fn is_required(expected: &ExpectedBlock, profile: &Profile) -> bool {
    let part = match expected.class {
        Class::Prompt => Shows::Prompts,
        Class::Text => Shows::Text,
        Class::Thinking | Class::EmptyThinking | Class::Redacted => Shows::Thinking,
        Class::Tool => Shows::Tools,
    };
    let is_needed =
        expected.need == Need::Must || (expected.need == Need::IfStreaming && profile.shows(Shows::Streaming));
    is_needed && profile.shows(part) && (expected.parent.is_none() || profile.shows(Shows::Subagents))
}

/// What is wrong with the block that stands for `expected`.
fn flaw(expected: &ExpectedBlock, block: &Block, has_counts: bool) -> Option<MismatchKind> {
    match expected.class {
        Class::Tool if expected.result.is_some() && block.result.is_none() => Some(MismatchKind::NoResult),
        Class::EmptyThinking if block.foldout => Some(MismatchKind::EmptyFoldout),
        Class::Thinking | Class::EmptyThinking
            if has_counts && expected.tokens > 0 && block.tokens != expected.tokens =>
        {
            Some(MismatchKind::WrongCount(block.tokens))
        }
        _ => None,
    }
}

/// Looks for an expected block that had no exact match: inside a joined block, or under another parent.
fn search(
    expected: &ExpectedBlock,
    pieces: &mut Vec<Option<Piece>>,
    view: &View,
    profile: &Profile,
) -> Option<MismatchKind> {
    let is_required = is_required(expected, profile);
    let is_prose = matches!(expected.class, Class::Prompt | Class::Text | Class::Thinking);
    if is_prose && expected.text.is_empty() {
        return None;
    }
    let mut claim = |fits: &dyn Fn(&Piece) -> bool| {
        let at = pieces.iter().position(|piece| piece.is_some_and(|piece| fits(&piece) && piece.holds(expected)))?;
        let piece = pieces[at].take()?;
        if let Some((before, after)) = piece.text.split_once(&expected.text).filter(|_| is_prose) {
            // No empty piece is kept, so that claiming the parts of a long block in order stays linear.
            let mut rest = [before.trim(), after.trim()].into_iter().filter(|text| !text.is_empty());
            pieces[at] = rest.next().map(|text| Piece { text, ..piece });
            pieces.extend(rest.map(|text| Some(Piece { text, ..piece })));
        }
        Some(piece)
    };

    let is_same_agent = |piece: &Piece| piece.parent() == expected.parent.as_deref();
    if let Some(piece) = claim(&is_same_agent) {
        let has_counts = profile.shows(Shows::ThinkingTokens) && piece.block.text.trim() == expected.text;
        return flaw(expected, piece.block, has_counts).filter(|_| is_required);
    }
    let is_whole =
        |piece: &Piece| expected.class == Class::Prompt && piece.text == expected.text && piece.parent().is_none();
    if let Some(piece) = claim(&|piece| is_required || is_whole(piece)) {
        return Some(MismatchKind::Misplaced(piece.parent().map(str::to_owned))).filter(|_| is_required);
    }
    if !is_required {
        // A subagent's words that a client shows as the main agent's must not pass for a duplicate.
        claim(&|piece| piece.text == expected.text);
        return None;
    }
    let holds_it = |block: &Block| match expected.class {
        Class::Thinking => block.text.contains(&expected.text),
        Class::EmptyThinking => expected.tokens > 0 && block.tokens == expected.tokens,
        _ => false,
    };
    if view.blocks.iter().any(|block| block.redacted && holds_it(block)) {
        return Some(MismatchKind::InRedacted);
    }
    let nearest = pieces.iter().flatten().rfind(|piece| is_prose && !piece.text.is_empty());
    Some(MismatchKind::Missing(nearest.map(|piece| text::clipped(piece.text, 60))))
}
