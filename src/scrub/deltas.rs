//! Joins each block's deltas, and spreads the edits of the whole back over them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::escapes::{Edit, carried_back, shifted, unescaped};
use super::strings::{Leaf, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Text,
    Thinking,
    Signature,
    Summary,
    Input,
}

/// What one line does to the blocks that are streaming.
pub struct Step {
    /// The tool call whose subagent wrote the line. Empty for the main agent.
    agent: Vec<u8>,
    index: u64,
    ends: Ends,
    pub pieces: Vec<Piece>,
}

#[derive(PartialEq)]
enum Ends {
    Nothing,
    Block,
    Message,
    Process,
}

pub struct Piece {
    field: Field,
    pub range: Range<usize>,
    /// How many strings stand around its line, each of which escapes it once more.
    pub strings: usize,
}

pub fn shift_pieces(steps: &mut [Step], by: usize) {
    steps.iter_mut().flat_map(|step| &mut step.pieces).for_each(|piece| piece.range = shifted(piece.range.clone(), by));
}

pub fn pieces_in_order(steps: &mut [Step]) -> impl Iterator<Item = &mut Piece> {
    let mut pieces: Vec<_> = steps.iter_mut().flat_map(|step| &mut step.pieces).collect();
    pieces.sort_by_key(|piece| piece.range.start);
    pieces.into_iter()
}

impl Step {
    pub fn of(line: &[u8], leaves: &[Leaf]) -> Option<Self> {
        let mut step = Self { agent: Vec::new(), index: 0, ends: Ends::Nothing, pieces: Vec::new() };
        for leaf in leaves.iter().filter(|leaf| leaf.role != Role::Key && !leaf.location.is_data) {
            let (text, location) = (&line[leaf.range.clone()], &leaf.location);
            let mut piece = |field| step.pieces.push(Piece { field, range: leaf.range.clone(), strings: 0 });
            match (location.parent, location.key) {
                (b"delta" | b"content_block", b"text") => piece(Field::Text),
                (b"delta" | b"content_block", b"thinking") => piece(Field::Thinking),
                (b"delta", b"signature") => piece(Field::Signature),
                (b"delta", b"content") => piece(Field::Summary),
                (b"delta", b"partial_json") => piece(Field::Input),
                (b"event", b"index") => {
                    step.index = str::from_utf8(text).ok().and_then(|index| index.parse().ok()).unwrap_or(0)
                }
                (b"event", b"type") if text == b"content_block_stop" => step.ends = Ends::Block,
                (b"event", b"type") if matches!(text, b"message_start" | b"message_stop") => step.ends = Ends::Message,
                (_, b"type") if location.depth <= 2 && text == b"result" => step.ends = Ends::Message,
                (_, b"argv") if location.depth == 2 => step.ends = Ends::Process,
                (_, b"parent_tool_use_id") => step.agent = text.to_vec(),
                _ => {}
            }
        }
        (step.ends != Ends::Nothing || !step.pieces.is_empty()).then_some(step)
    }

    /// A log may hold each message twice, and the deltas of each copy are joined by themselves.
    pub fn set_copy(&mut self, copy: u8) {
        self.agent.push(copy);
    }

    pub fn holds(&self, leaf: &Leaf) -> bool {
        self.pieces.binary_search_by_key(&leaf.range.start, |piece| piece.range.start).is_ok()
    }
}

/// The deltas of one field of one block.
#[derive(Default)]
pub struct Block {
    /// As the file spells them, end to end.
    raw: Vec<u8>,
    /// Where each stands in the file, where it ends in `raw`, and how many strings stand around it.
    pieces: Vec<(u64, usize, usize)>,
}

impl Block {
    /// Each piece's place in the file, and its bytes at each level of escaping from the file's to the innermost.
    fn pieces(&self) -> impl Iterator<Item = (u64, &[u8], Vec<Vec<u8>>)> {
        let mut from = 0;
        self.pieces.iter().map(move |&(offset, end, strings)| {
            let raw = &self.raw[std::mem::replace(&mut from, end)..end];
            let mut inner: Vec<Vec<u8>> = Vec::new();
            for _ in 0..strings {
                let next = unescaped(inner.last().map_or(raw, Vec::as_slice)).0.into_owned();
                inner.push(next);
            }
            (offset, raw, inner)
        })
    }

    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.raw.len());
        self.pieces()
            .for_each(|(_, raw, inner)| text.extend_from_slice(&unescaped(inner.last().map_or(raw, Vec::as_slice)).0));
        text
    }

    /// A replacement goes into the delta where its text began, and the later deltas lose their share of that text.
    pub fn spread(&self, edits: Vec<Edit>, mut emit: impl FnMut(u64, Edit)) {
        let (mut edits, mut start) = (edits.into_iter().peekable(), 0);
        for (offset, raw, inner) in self.pieces() {
            let escaped = inner.last().map_or(raw, Vec::as_slice);
            let (end, mut own) = (start + unescaped(escaped).0.len(), Vec::new());
            while let Some(edit) = edits.peek_mut().filter(|edit| edit.range.start < end) {
                let range = edit.range.start.max(start) - start..edit.range.end.min(end) - start;
                own.push(Edit::new(range, std::mem::take(&mut edit.with)));
                if edits.next_if(|edit| edit.range.end <= end).is_none() {
                    break;
                }
            }
            for level in inner.iter().rev().map(Vec::as_slice).chain([raw]) {
                own = carried_back(level, own).collect();
            }
            own.into_iter().for_each(|edit| emit(offset, edit));
            start = end;
        }
    }
}

#[derive(Default)]
pub struct Streams {
    agents: FxHashMap<Vec<u8>, BTreeMap<(u64, Field), Block>>,
    /// Where each open block's first delta stands in the file.
    starts: BTreeSet<u64>,
    /// Blocks that are over, until someone takes them.
    pub ended: Vec<(Field, Block)>,
}

impl Streams {
    /// The file may yet be edited from here on.
    pub fn first_open(&self) -> Option<u64> {
        self.starts.first().copied()
    }

    /// `line` stands at `offset` in the file.
    pub fn follow(&mut self, step: Step, line: &[u8], offset: u64) {
        let blocks = self.agents.entry(step.agent.clone()).or_default();
        for piece in step.pieces.into_iter().filter(|piece| !piece.range.is_empty()) {
            let (block, at) = (blocks.entry((step.index, piece.field)).or_default(), offset + piece.range.start as u64);
            if block.pieces.is_empty() {
                self.starts.insert(at);
            }
            block.raw.extend_from_slice(&line[piece.range]);
            block.pieces.push((at, block.raw.len(), piece.strings));
        }
        let ended: Vec<_> = match step.ends {
            Ends::Nothing => return,
            Ends::Block => {
                blocks.extract_if((step.index, Field::Text)..=(step.index, Field::Input), |_, _| true).collect()
            }
            Ends::Message => self.agents.remove(&step.agent).into_iter().flatten().collect(),
            Ends::Process => return self.end_all(),
        };
        self.end(ended);
    }

    pub fn end_all(&mut self) {
        let blocks = std::mem::take(&mut self.agents).into_values().flatten();
        self.end(blocks);
    }

    fn end(&mut self, blocks: impl IntoIterator<Item = ((u64, Field), Block)>) {
        for ((_, field), block) in blocks {
            block.pieces.first().map(|(start, ..)| self.starts.remove(start));
            self.ended.push((field, block));
        }
    }
}
