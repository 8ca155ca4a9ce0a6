//! Finds what the wire sent in a client's blocks. Order, outer white space and blocks that were joined into
//! one are the client's own business.

use rustc_hash::FxHashMap;

use super::debts::{Class, Need, Owed};
use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, View};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// With the start of the nearest thing that the view does hold.
    Missing(Option<String>),
    NoResult,
    /// Shown under this other parent.
    Misplaced(Option<String>),
    /// Shown inside a redacted block.
    Swallowed,
    WrongCount(u64),
    EmptyFoldout,
    Duplicated,
    /// Still shown, though its attempt was abandoned.
    Kept,
}

pub struct Gap<'a> {
    pub index: usize,
    pub owed: &'a Owed,
    pub shortfall: Shortfall,
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub newly_owed: Vec<&'a Owed>,
    pub gaps: Vec<Gap<'a>>,
}

impl Comparison<'_> {
    /// A client saves what it likes, but for thinking.
    pub fn keep_thinking(&mut self) {
        let is_thinking = |owed: &Owed| matches!(owed.class, Class::Thinking | Class::EmptyThinking | Class::Redacted);
        self.newly_owed.retain(|owed| is_thinking(owed));
        self.gaps.retain(|gap| is_thinking(gap.owed));
    }
}

/// A block's text, or what is left of it, that nothing on the wire has claimed yet.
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

    fn holds(&self, owed: &Owed) -> bool {
        if owed.class == Class::Tool { self.text == owed.text } else { self.text.contains(&owed.text) }
    }
}

pub fn compare<'a>(debts: &'a [Owed], view: &View, profile: &Profile, is_drafting: bool) -> Comparison<'a> {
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

    let mut comparison = Comparison::default();
    let mut note = |index: usize, shortfall: Option<Shortfall>| {
        let shortfall = shortfall.filter(|_| !debts[index].is_reported);
        comparison.gaps.extend(shortfall.map(|shortfall| Gap { index, owed: &debts[index], shortfall }));
    };
    // What must be shown has the first claim, and whole blocks are claimed before parts of them.
    let mut order: Vec<usize> = (0..debts.len()).filter(|index| debts[*index].need != Need::MustNot).collect();
    order.sort_by_key(|index| !is_required(&debts[*index], profile));
    order.retain(|&index| {
        let owed = &debts[index];
        let at = exact.get_mut(&key(owed.class, owed.parent.as_deref(), &owed.text, owed.tokens)).and_then(Vec::pop);
        let piece = at.and_then(|at| pieces[at].take());
        if let Some(piece) = piece.filter(|_| is_required(owed, profile)) {
            note(index, flaw(owed, piece.block, has_counts));
        }
        piece.is_none()
    });
    let mut unclaimed = FxHashMap::<Option<Class>, Vec<Option<Piece>>>::default();
    for piece in pieces.into_iter().flatten() {
        unclaimed.entry(piece.class).or_default().push(Some(piece));
    }
    for index in order {
        let owed = &debts[index];
        let is_note =
            owed.is_synthetic && unclaimed.get(&None).into_iter().flatten().flatten().any(|note| note.holds(owed));
        if !is_note {
            note(index, search(owed, unclaimed.entry(Some(owed.class)).or_default(), view, profile));
        }
    }

    // While a block streams, its text so far may by chance equal an earlier block's.
    let mut spare = FxHashMap::<_, usize>::default();
    for piece in unclaimed.values().flatten().flatten().filter(|piece| !is_drafting && !piece.text.is_empty()) {
        *spare.entry((piece.class, piece.parent(), piece.text)).or_default() += 1;
    }
    let has_spare = !spare.is_empty();
    for (index, owed) in debts.iter().enumerate().filter(|_| has_spare) {
        let is_prose = matches!(owed.class, Class::Prompt | Class::Text | Class::Thinking) && !owed.is_synthetic;
        if let Some(count @ 1..) = spare.get_mut(&(Some(owed.class), owed.parent.as_deref(), &*owed.text)) {
            *count -= 1;
            let shortfall = if owed.need == Need::MustNot { Shortfall::Kept } else { Shortfall::Duplicated };
            note(index, is_prose.then_some(shortfall));
        }
    }
    comparison.newly_owed = debts.iter().filter(|owed| owed.is_new && is_required(owed, profile)).collect();
    comparison
}

fn is_required(owed: &Owed, profile: &Profile) -> bool {
    let part = match owed.class {
        Class::Prompt => Shows::Prompts,
        Class::Text => Shows::Text,
        Class::Thinking | Class::EmptyThinking | Class::Redacted => Shows::Thinking,
        Class::Tool => Shows::Tools,
    };
    let is_needed = owed.need == Need::Must || (owed.need == Need::IfStreaming && profile.shows(Shows::Streaming));
    is_needed && profile.shows(part) && (owed.parent.is_none() || profile.shows(Shows::Subagents))
}

/// What is wrong with the block that stands for `owed`.
fn flaw(owed: &Owed, block: &Block, has_counts: bool) -> Option<Shortfall> {
    match owed.class {
        Class::Tool if owed.result.is_some() && block.result.is_none() => Some(Shortfall::NoResult),
        Class::EmptyThinking if block.foldout => Some(Shortfall::EmptyFoldout),
        Class::Thinking | Class::EmptyThinking if has_counts && owed.tokens > 0 && block.tokens != owed.tokens => {
            Some(Shortfall::WrongCount(block.tokens))
        }
        _ => None,
    }
}

/// Looks for something that has no block exactly to itself, among the pieces of its class.
fn search(owed: &Owed, pieces: &mut Vec<Option<Piece>>, view: &View, profile: &Profile) -> Option<Shortfall> {
    let is_required = is_required(owed, profile);
    let is_prose = matches!(owed.class, Class::Prompt | Class::Text | Class::Thinking);
    if is_prose && owed.text.is_empty() {
        return None;
    }
    let mut claim = |fits: &dyn Fn(&Piece) -> bool| {
        let at = pieces.iter().position(|piece| piece.is_some_and(|piece| fits(&piece) && piece.holds(owed)))?;
        let piece = pieces[at].take()?;
        if let Some((before, after)) = piece.text.split_once(&owed.text).filter(|_| is_prose) {
            pieces[at] = Some(Piece { text: before.trim(), ..piece });
            pieces.push(Some(Piece { text: after.trim(), ..piece }));
        }
        Some(piece)
    };

    let is_same_agent = |piece: &Piece| piece.parent() == owed.parent.as_deref();
    if let Some(piece) = claim(&is_same_agent) {
        let has_counts = profile.shows(Shows::ThinkingTokens) && piece.block.text.trim() == owed.text;
        return flaw(owed, piece.block, has_counts).filter(|_| is_required);
    }
    let is_whole = |piece: &Piece| owed.class == Class::Prompt && piece.text == owed.text && piece.parent().is_none();
    if let Some(piece) = claim(&|piece| is_required || is_whole(piece)) {
        return Some(Shortfall::Misplaced(piece.parent().map(str::to_owned))).filter(|_| is_required);
    }
    if !is_required {
        // A subagent's words that a client shows as the main agent's must not pass for a duplicate.
        claim(&|piece| piece.text == owed.text);
        return None;
    }
    let swallows = |block: &Block| match owed.class {
        Class::Thinking => block.text.contains(&owed.text),
        Class::EmptyThinking => owed.tokens > 0 && block.tokens == owed.tokens,
        _ => false,
    };
    if view.blocks.iter().any(|block| block.redacted && swallows(block)) {
        return Some(Shortfall::Swallowed);
    }
    let nearest = pieces.iter().flatten().rfind(|piece| is_prose && !piece.text.is_empty());
    Some(Shortfall::Missing(nearest.map(|piece| text::clipped(piece.text, 60))))
}
