//! The text and thinking that one agent is streaming, until its `assistant` lines finalize them.

use std::collections::VecDeque;

use super::detail::Detail;
use super::store::{Serial, Store};
use crate::check::view::{Block, BlockKind};
use crate::protocol::{Delta, EventBody, OPEN_BLOCKS, Part, finalizable};

struct StreamedBlock {
    serial: Serial,
    kind: BlockKind,
    /// The stream's index for it, until its stop event.
    index: Option<u64>,
    /// Its size comes from `system/thinking_tokens`, so the deltas' sizes are not added.
    has_total: bool,
}

#[derive(Default)]
pub struct Thread {
    parent: Option<String>,
    message: Option<String>,
    /// Stream events are arriving for the message.
    is_streamed: bool,
    drafts: VecDeque<StreamedBlock>,
    /// The message's last thinking block that was finalized with no text.
    empty_thinking: Option<Serial>,
}

impl Thread {
    pub fn under(parent: &str) -> Self {
        Self { parent: Some(parent.into()), ..Self::default() }
    }

    pub fn is_drafting(&self) -> bool {
        !self.drafts.is_empty()
    }

    fn block(&self, kind: BlockKind, text: &str) -> Block {
        Block { parent: self.parent.clone(), ..Block::new(kind, text) }
    }

    fn latest(&self, fits: impl Fn(&StreamedBlock) -> bool) -> Option<usize> {
        (0..self.drafts.len()).rev().take(OPEN_BLOCKS).find(|at| fits(&self.drafts[*at]))
    }

    fn begin(&mut self, store: &mut Store, kind: BlockKind, index: Option<u64>) -> usize {
        let serial = store.push(self.block(kind, ""), Detail { streaming: true, ..Detail::default() });
        self.drafts.push_back(StreamedBlock { serial, kind, index, has_total: false });
        self.drafts.len() - 1
    }

    pub fn stream(&mut self, store: &mut Store, body: &EventBody) {
        match body {
            EventBody::MessageStart { id } => {
                self.abandon(store);
                (self.message, self.is_streamed) = (id.as_deref().map(str::to_owned), true);
            }
            EventBody::BlockStart { index, part: Some(Part::Text(text)) } => {
                self.add(store, BlockKind::Text, *index, text, 0)
            }
            EventBody::BlockStart { index, part: Some(Part::Thinking(text)) } => {
                self.add(store, BlockKind::Thinking, *index, text, 0);
            }
            EventBody::BlockDelta { index, delta: Delta::Text(text), .. } => {
                self.add(store, BlockKind::Text, *index, text, 0)
            }
            EventBody::BlockDelta { index, delta: Delta::Thinking { text, tokens }, .. } => {
                self.add(store, BlockKind::Thinking, *index, text, *tokens);
            }
            EventBody::BlockStop { index } => {
                if let Some(at) = self.latest(|draft| draft.index == Some(*index)) {
                    self.drafts[at].index = None;
                }
            }
            EventBody::MessageStop => self.is_streamed = false,
            _ => {}
        }
    }

    fn add(&mut self, store: &mut Store, kind: BlockKind, index: u64, text: &str, tokens: u64) {
        let found = self.latest(|draft| draft.index == Some(index) && draft.kind == kind);
        let at = found.unwrap_or_else(|| self.begin(store, kind, Some(index)));
        store.weight += text.len();
        if let Some((block, _)) = store.touch(self.drafts[at].serial) {
            block.text.push_str(text);
            block.foldout = kind == BlockKind::Thinking && (block.foldout || !text.trim().is_empty());
            block.tokens = block.tokens.saturating_add(if self.drafts[at].has_total { 0 } else { tokens });
        }
    }

    /// Without partial messages, the count is all that shows of thinking until its block comes.
    pub fn count_thinking(&mut self, store: &mut Store, total: u64) {
        let at = match self.latest(|draft| draft.kind == BlockKind::Thinking) {
            Some(at) => at,
            None if self.is_streamed => return,
            None => self.begin(store, BlockKind::Thinking, None),
        };
        self.drafts[at].has_total = true;
        if let Some((block, _)) = store.touch(self.drafts[at].serial) {
            block.tokens = total;
        }
    }

    /// An `assistant` line has come for this message.
    pub fn enter(&mut self, store: &mut Store, id: &str, has_thinking: bool) {
        if self.message.as_deref() == Some(id) {
            return;
        }
        // Without stream events, a token count began a block. Keep it only if this line brings its thinking.
        let counted = self.drafts.pop_back_if(|draft| draft.has_total && draft.index.is_none() && !self.is_streamed);
        if self.message.is_some() {
            self.abandon(store);
        }
        match counted {
            Some(draft) if !has_thinking => drop(store.remove([draft.serial])),
            _ => self.drafts.extend(counted),
        }
        (self.message, self.is_streamed) = (Some(id.into()), false);
    }

    /// Gives a block its final text. `alone` says that its line holds no other block.
    pub fn finalize(&mut self, store: &mut Store, kind: BlockKind, text: &str, alone: bool) -> Serial {
        let drafts =
            || finalizable(self.drafts.len()).map(|at| (at, &self.drafts[at])).filter(|(_, draft)| draft.kind == kind);
        let paired = drafts()
            .find(|(_, draft)| !text.is_empty() && store.get(draft.serial).is_some_and(|block| block.text == text))
            .or_else(|| drafts().find(|(_, draft)| alone && draft.index.is_some()))
            .or_else(|| drafts().next())
            .map(|(at, _)| at);
        let streamed =
            paired.and_then(|at| Some(self.drafts.remove(at)?.serial)).filter(|serial| store.get(*serial).is_some());
        let serial = streamed.unwrap_or_else(|| store.push(self.block(kind, ""), Detail::default()));
        store.weight += if streamed.is_none() { text.len() } else { 0 };
        if let Some((block, detail)) = store.touch(serial) {
            if !text.trim().is_empty() {
                text.clone_into(&mut block.text);
            } else if kind == BlockKind::Thinking {
                self.empty_thinking = Some(serial);
            }
            block.foldout = kind == BlockKind::Thinking && !block.text.trim().is_empty();
            detail.streaming = false;
        }
        serial
    }

    /// Another message follows, so what was never finalized was a failed attempt.
    fn abandon(&mut self, store: &mut Store) {
        self.fold_leftover_thinking(store);
        store.remove(self.drafts.drain(..).map(|draft| draft.serial));
    }

    /// The turn is over, and partial text stays.
    pub fn end(&mut self, store: &mut Store) {
        self.fold_leftover_thinking(store);
        let mut empty = Vec::new();
        for draft in self.drafts.drain(..) {
            match store.get_mut(draft.serial) {
                Some((block, _)) if block.kind == BlockKind::Text && block.text.is_empty() => empty.push(draft.serial),
                Some((_, detail)) => detail.streaming = false,
                None => {}
            }
        }
        store.remove(empty);
        (self.message, self.is_streamed) = (None, false);
    }

    fn fold_leftover_thinking(&mut self, store: &mut Store) {
        let Some(target) = self.empty_thinking.take().filter(|serial| store.get(*serial).is_some()) else { return };
        let has_text = |draft: &StreamedBlock| store.get(draft.serial).is_some_and(|block| block.foldout);
        let (leftovers, others): (VecDeque<_>, _) = self.drafts.drain(..).partition(has_text);
        self.drafts = others;
        let removed = store.remove(leftovers.iter().map(|draft| draft.serial));
        let Some((block, _)) = store.get_mut(target) else { return };
        for leftover in removed {
            block.text.push_str(if block.text.is_empty() { "" } else { "\n\n" });
            block.text.push_str(&leftover.text);
            block.foldout = true;
        }
    }
}
