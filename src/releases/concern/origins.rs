//! Traces what a client shows back to the lines of the capture, by way of conform's own blocks.

use crate::capture::{Entry, Exit, Position, Record, Remark};
use crate::check::session::{Depth, Detail, Session};
use crate::check::transcript::Mask;
use crate::check::view::{Block, BlockKind};
use crate::protocol::Body;

/// How many blocks are tried for one row, and how many letters of each are compared.
const REACH: usize = 500;
const LETTERS: usize = 2000;

/// Fewer letters than this are part of too many texts to tell which one they came from.
const TELLING_LETTERS: usize = 4;

/// Follows a capture beside the client.
pub struct Origins {
    session: Session,
    pub mask: Mask,
    /// The last line that ended a turn or a process.
    pub end: Position,
    /// A live client's last look, which has whatever can't be traced further.
    look: Option<Position>,
    /// The blocks that the client shows now, each with its letters, and the one after the last that was found.
    blocks: Vec<(Block, Detail, String)>,
    next: usize,
}

impl Default for Origins {
    fn default() -> Self {
        let (mask, end, look, blocks, next) = Default::default();
        Self { session: Session::new(Depth::Details), mask, end, look, blocks, next }
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).take(LETTERS).collect()
}

impl Origins {
    pub fn observe(&mut self, entry: &Entry) {
        self.session.apply(entry);
        self.mask.learn(entry);
        match (&entry.record, entry.message().map(|(_, message)| &message.body)) {
            (_, Some(Body::Result(_))) => self.end = entry.position(),
            (Record::Exit(exit), _) if **exit != Exit::Code(0) => self.end = entry.position(),
            _ if matches!(entry.remark(), Some(Remark::Look(_))) => self.look = Some(entry.position()),
            _ => {}
        }
    }

    /// The rows that are traced from now on are of the blocks since the last call.
    pub fn turn_over(&mut self) {
        let with_letters = |(block, detail): (Block, Detail)| {
            let letters = letters(&block.text) + &letters(block.result.as_deref().unwrap_or_default());
            (block, detail, letters)
        };
        (self.blocks, self.next) = (self.session.take_blocks().map(with_letters).collect(), 0);
    }

    /// From where the last one was found, since rows mostly come in the blocks' order.
    fn find(&self, is_it: impl Fn(&Block, &str) -> bool) -> Option<usize> {
        let mut order = (self.next..self.blocks.len()).take(REACH).chain((0..self.next).rev().take(REACH));
        order.find(|at| is_it(&self.blocks[*at].0, &self.blocks[*at].2))
    }

    fn find_part(&self, own: &str) -> Option<usize> {
        let holds = |whole: &str, part: &str| part.len() >= TELLING_LETTERS && whole.contains(part);
        self.find(|_, letters| holds(letters, own) || holds(own, letters))
    }

    /// The block's line and, for a call, its result's.
    pub fn of_block(&mut self, shown: &Block) -> Vec<Position> {
        let own = letters(&shown.text);
        let found = match shown.kind {
            BlockKind::Tool => self.find(|block, _| block.id == shown.id),
            kind => self.find(|block, letters| block.kind == kind && letters == own).or_else(|| self.find_part(&own)),
        };
        // A client words its notes in its own way, and they stand where conform's do.
        let in_place = || Some(self.next).filter(|at| self.blocks.get(*at).is_some_and(|it| it.0.kind == shown.kind));
        let Some(at) = found.or_else(in_place) else { return self.untraced() };
        self.next = at + 1;
        let (block, detail, _) = &self.blocks[at];
        [Some(detail.origin(block.kind)), detail.call.as_ref().and_then(|it| it.result_at)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// One line of a screen. The next may be of the same block.
    pub fn of_text(&mut self, line: &str) -> Vec<Position> {
        let Some(at) = self.find_part(&letters(line)) else { return self.untraced() };
        self.next = at;
        let (block, detail, _) = &self.blocks[at];
        let result_at = detail.call.as_ref().and_then(|call| call.result_at);
        vec![result_at.filter(|_| !line.contains(&block.text)).unwrap_or(detail.origin(block.kind))]
    }

    fn untraced(&self) -> Vec<Position> {
        Vec::from_iter(self.look)
    }
}
