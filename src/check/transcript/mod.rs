//! What a person would have seen: a session's blocks in reading order, as text or JSON.

mod json;
mod mask;
mod screen;
mod text;
mod words;

use rustc_hash::FxHashMap;

use crate::capture::{Entry, Form, Silences};
use crate::check::session::{Detail, Note, Session};
use crate::check::view::{Block, BlockKind, Occurrence};
pub use json::write_json;
pub use mask::Mask;
pub use screen::Figures;
pub use text::{Text, write_text};
pub use words::Language;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub language: Language,
    pub hide_thinking: bool,
}

/// A block in its place. A subagent's rows follow their call, one level deeper.
#[derive(Clone, Debug)]
pub struct Row {
    pub depth: usize,
    pub block: Block,
    pub detail: Detail,
}

/// Gives out rows as soon as they can no longer change, so that memory stays flat.
#[derive(Default)]
pub struct Transcript {
    session: Session,
    silences: Silences,
    options: Options,
    is_history: bool,
    /// The subagent under whose heading the last rows of a history stood.
    heading: Option<String>,
}

impl Transcript {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn push(&mut self, entry: &Entry) -> Vec<Row> {
        if self.silences.before(entry).is_some() {
            self.session.undergo(Occurrence::Silence);
        }
        self.is_history = entry.form == Form::SessionFile;
        self.session.apply(entry);
        if self.session.is_settled() { self.finish() } else { Vec::new() }
    }

    /// The rows that are still held.
    pub fn finish(&mut self) -> Vec<Row> {
        let hide_thinking = self.options.hide_thinking;
        let is_shown = |block: &Block, detail: &Detail| match block.kind {
            BlockKind::Thinking => !hide_thinking,
            BlockKind::Text => !block.text.trim().is_empty(),
            _ => detail.note != Some(Note::Info) || !block.text.trim().is_empty(),
        };
        let mut rows = nest(self.session.take_blocks().filter(|(block, detail)| is_shown(block, detail)));
        if self.is_history
            && let Some(last) = rows.iter().rposition(|row| row.depth == 0)
        {
            let subagent_at = |at: usize| {
                rows.get(at + 1).filter(|_| rows[at].detail.note == Some(Note::Subagent))?.block.parent.clone()
            };
            let (first, previous) = (subagent_at(0), std::mem::replace(&mut self.heading, subagent_at(last)));
            rows.drain(..usize::from(first.is_some() && first == previous));
        }
        rows
    }
}

fn nest(blocks: impl Iterator<Item = (Block, Detail)>) -> Vec<Row> {
    let mut rows: Vec<(Option<Row>, Vec<usize>)> = Vec::new();
    let (mut top, mut calls) = (Vec::new(), FxHashMap::<String, usize>::default());
    for (block, detail) in blocks {
        let parent = block.parent.as_ref().map(|id| {
            *calls.entry(id.clone()).or_insert_with(|| {
                let heading = Detail { note: Some(Note::Subagent), lines: detail.lines, ..Detail::default() };
                top.push(rows.len());
                rows.push((
                    Some(Row { depth: 0, block: Block::new(BlockKind::Note, ""), detail: heading }),
                    Vec::new(),
                ));
                rows.len() - 1
            })
        });
        let at = rows.len();
        parent.map_or(&mut top, |parent| &mut rows[parent].1).push(at);
        if block.kind == BlockKind::Tool {
            calls.insert(block.id.clone(), at);
        }
        rows.push((Some(Row { depth: 0, block, detail }), Vec::new()));
    }
    // A stack and no recursion, since a capture decides how deep subagents nest.
    let mut stack: Vec<_> = top.into_iter().rev().map(|at| (at, 0)).collect();
    let mut ordered = Vec::with_capacity(rows.len());
    while let Some((at, depth)) = stack.pop() {
        let (row, children) = std::mem::take(&mut rows[at]);
        ordered.extend(row.map(|row| Row { depth, ..row }));
        stack.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
    }
    ordered
}
