//! The blocks that a session holds, each under a number that stays the same while others come and go.

use super::detail::{Detail, Lines};
use crate::check::view::{Block, View};

/// Roughly what a block costs to hold, apart from its text.
const BLOCK_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Serial(u64);

#[derive(Default)]
pub struct Store {
    pub view: View,
    /// In step with `view.blocks`.
    details: Vec<(Serial, Detail)>,
    next: u64,
    /// The line being applied.
    pub here: Lines,
    /// Roughly how many bytes have been added since the last `take`.
    pub weight: usize,
}

impl Store {
    pub fn push(&mut self, block: Block, detail: Detail) -> Serial {
        self.next += 1;
        self.weight += BLOCK_BYTES + block.text.len();
        self.view.blocks.push(block);
        self.details.push((Serial(self.next), Detail { lines: self.here, ..detail }));
        Serial(self.next)
    }

    fn position(&self, serial: Serial) -> Option<usize> {
        match self.details.last() {
            Some((last, _)) if *last == serial => Some(self.details.len() - 1),
            _ => self.details.binary_search_by_key(&serial, |(serial, _)| *serial).ok(),
        }
    }

    pub fn get(&self, serial: Serial) -> Option<&Block> {
        self.view.blocks.get(self.position(serial)?)
    }

    pub fn get_mut(&mut self, serial: Serial) -> Option<(&mut Block, &mut Detail)> {
        let at = self.position(serial)?;
        Some((&mut self.view.blocks[at], &mut self.details[at].1))
    }

    /// Like `get_mut`, for a change that the current line makes.
    pub fn touch(&mut self, serial: Serial) -> Option<(&mut Block, &mut Detail)> {
        let here = self.here;
        let (block, detail) = self.get_mut(serial)?;
        if detail.lines.file == here.file {
            detail.lines.last = here.last.max(detail.lines.last);
        }
        Some((block, detail))
    }

    /// Takes many at once, since each removal moves all later blocks. Gives them in the view's order.
    pub fn remove(&mut self, serials: impl IntoIterator<Item = Serial>) -> Vec<Block> {
        let mut serials = Vec::from_iter(serials);
        serials.sort_unstable();
        let Some(first) = serials.iter().find_map(|serial| self.position(*serial)) else { return Vec::new() };
        let is_removed = |serial: &Serial| serials.binary_search(serial).is_ok();
        let mut details = self.details[first..].iter();
        let blocks = self.view.blocks.extract_if(first.., |_| details.next().is_some_and(|it| is_removed(&it.0)));
        let blocks = blocks.collect();
        self.details.extract_if(first.., |(serial, _)| is_removed(serial)).for_each(drop);
        blocks
    }

    pub fn take(&mut self) -> impl Iterator<Item = (Block, Detail)> {
        self.weight = 0;
        self.view.blocks.drain(..).zip(self.details.drain(..).map(|(_, detail)| detail))
    }
}
