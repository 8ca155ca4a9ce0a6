//! Joins each block's deltas, and follows the block to its end: finalized, abandoned, or left when the turn ends.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::capture::Entry;
use crate::check::rules::Place;
use crate::protocol::{
    Assistant, Body, Delta, EventBody, Message, OPEN_BLOCKS, Part, System, finalizable, fingerprint,
};

#[derive(Debug)]
pub struct Draft {
    pub is_thinking: bool,
    pub parent: Option<String>,
    pub text: String,
    summed: u64,
    total: Option<u64>,
    /// Its index, while it is open.
    index: Option<u64>,
    pub place: Place,
    pub since: u64,
    /// The fingerprint of its message's id.
    pub message: u64,
    /// Clients may differ on what they make of it: it has only a count, or a delta was of an unknown kind or held
    /// half a character.
    pub is_inexact: bool,
}

impl Draft {
    pub fn tokens(&self) -> u64 {
        self.total.unwrap_or(self.summed)
    }
}

/// What became of a draft that had no `assistant` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DraftEnd {
    /// Another message followed.
    Abandoned,
    /// Its turn ended.
    Left,
    /// It is thinking text, and goes to the message's last empty thinking block.
    Folded,
}

#[derive(Default)]
struct Agent {
    message: Option<String>,
    in_stream: bool,
    has_empty_thinking: bool,
    drafts: VecDeque<Draft>,
}

#[derive(Default)]
pub struct Streams {
    main: Agent,
    subagents: FxHashMap<String, Agent>,
    /// For an `assistant` line: the draft behind each of its blocks.
    pub finalized: Vec<Option<Draft>>,
    /// Drafts that are over, until the expected blocks take them.
    pub over: Vec<(Draft, DraftEnd)>,
    now: u64,
    /// When the client last forgot its blocks, with the drafts that had begun.
    pub forgotten_at: u64,
    /// More blocks were open at once than are searched, so a line may have been paired with the wrong one.
    pub was_crowded: bool,
}

impl Streams {
    pub fn is_drafting(&self) -> bool {
        !self.main.drafts.is_empty() || !self.subagents.is_empty()
    }

    /// The drafts that are not over.
    pub fn open(&self) -> impl Iterator<Item = &Draft> {
        self.subagents.values().chain([&self.main]).flat_map(|agent| &agent.drafts)
    }

    pub fn forget(&mut self) {
        self.forgotten_at = self.now;
    }

    pub fn end_all(&mut self) {
        self.main.close(DraftEnd::Left, &mut self.over);
        std::mem::take(&mut self.subagents)
            .into_values()
            .for_each(|mut agent| agent.close(DraftEnd::Left, &mut self.over));
    }

    pub fn observe(&mut self, message: &Message, entry: &Entry, now: u64) {
        self.now = now;
        let parent = message.parent();
        let begin = |is_thinking, index| Draft {
            is_thinking,
            parent: parent.map(str::to_owned),
            text: String::new(),
            summed: 0,
            total: None,
            index,
            place: Place::of(entry),
            since: now,
            message: 0,
            is_inexact: false,
        };
        // Only a subagent that is streaming is kept, so that the map stays small.
        let mut subagent = parent.map(|parent| self.subagents.remove(parent).unwrap_or_default());
        let agent = subagent.as_mut().unwrap_or(&mut self.main);
        match &message.body {
            Body::Stream(event) => agent.apply(&event.body, entry, begin, &mut self.over),
            Body::Assistant(assistant) => {
                self.was_crowded |= agent.drafts.len() > OPEN_BLOCKS;
                agent.finalize(assistant, &mut self.finalized, &mut self.over);
            }
            Body::System(System::ThinkingTokens(total)) if parent.is_none() => {
                if !agent.in_stream && !agent.latest().any(|draft| draft.is_thinking) {
                    agent.drafts.push_back(Draft { is_inexact: true, ..begin(true, None) });
                }
                if let Some(draft) = agent.latest().find(|draft| draft.is_thinking) {
                    draft.total = Some(*total);
                }
            }
            Body::System(System::TaskEnded { call: Some(call) }) => {
                self.subagents.remove(&**call).unwrap_or_default().close(DraftEnd::Left, &mut self.over);
            }
            Body::Result(_) => self.main.close(DraftEnd::Left, &mut self.over),
            _ => {}
        }
        if let Some((parent, agent)) =
            parent.zip(subagent).filter(|(_, agent)| agent.in_stream || !agent.drafts.is_empty())
        {
            self.subagents.insert(parent.into(), agent);
        }
    }
}

impl Agent {
    /// The drafts that may still be open, the newest first.
    fn latest(&mut self) -> impl Iterator<Item = &mut Draft> {
        self.drafts.iter_mut().rev().take(OPEN_BLOCKS)
    }

    fn apply(
        &mut self,
        body: &EventBody,
        entry: &Entry,
        begin: impl Fn(bool, Option<u64>) -> Draft,
        over: &mut Vec<(Draft, DraftEnd)>,
    ) {
        let (index, is_thinking, text, tokens) = match body {
            EventBody::BlockDelta { index, delta: Delta::Text(text), .. }
            | EventBody::BlockStart { index, part: Some(Part::Text(text)) } => (*index, false, text, 0),
            EventBody::BlockStart { index, part: Some(Part::Thinking(text)) } => (*index, true, text, 0),
            EventBody::BlockDelta { index, delta: Delta::Thinking { text, tokens }, .. } => {
                (*index, true, text, *tokens)
            }
            EventBody::BlockDelta { index, .. } | EventBody::BlockStop { index } => {
                if let Some(draft) = self.latest().find(|draft| draft.index == Some(*index)) {
                    draft.is_inexact |= entry.message().is_some_and(|(_, message)| !message.oddities.is_empty());
                    draft.index = draft.index.filter(|_| !matches!(body, EventBody::BlockStop { .. }));
                }
                return;
            }
            EventBody::MessageStart { id } => {
                self.close(DraftEnd::Abandoned, over);
                (self.message, self.in_stream) = (id.as_deref().map(str::to_owned), true);
                return;
            }
            EventBody::MessageStop => return self.in_stream = false,
            // An event of an unknown kind may have carried a part of the text.
            EventBody::Other if entry.message().is_some_and(|(_, message)| !message.oddities.is_empty()) => {
                return self.latest().for_each(|draft| draft.is_inexact = true);
            }
            EventBody::BlockStart { .. } | EventBody::Other => return,
        };
        let found = self.latest().position(|draft| (draft.index, draft.is_thinking) == (Some(index), is_thinking));
        if found.is_none() {
            let message = self.message.as_deref().map_or(0, fingerprint);
            self.drafts.push_back(Draft { message, ..begin(is_thinking, Some(index)) });
            // A delta with no open block may belong to any of them, and `stream-order` reports it.
            if matches!(body, EventBody::BlockDelta { .. }) {
                self.latest().for_each(|draft| draft.is_inexact = true);
            }
        }
        let Some(draft) = self.latest().nth(found.unwrap_or(0)) else { return };
        draft.text.push_str(text);
        draft.summed = draft.summed.saturating_add(tokens);
        draft.is_inexact |= entry.lone_surrogate.is_some();
    }

    fn finalize(
        &mut self,
        assistant: &Assistant,
        finalized: &mut Vec<Option<Draft>>,
        over: &mut Vec<(Draft, DraftEnd)>,
    ) {
        if let Some(id) = assistant.id.as_deref().filter(|id| self.message.as_deref() != Some(id)) {
            let counted =
                self.drafts.pop_back_if(|draft| draft.total.is_some() && draft.index.is_none() && !self.in_stream);
            if self.message.is_some() {
                self.close(DraftEnd::Abandoned, over);
            }
            self.drafts.extend(counted.filter(|_| assistant.has_thinking()));
            (self.message, self.in_stream) = (Some(id.into()), false);
        }
        for part in &assistant.parts {
            let (Part::Text(text) | Part::Thinking(text)) = part else {
                finalized.push(None);
                continue;
            };
            let is_thinking = matches!(part, Part::Thinking(_));
            self.has_empty_thinking |= is_thinking && text.trim().is_empty();
            // A block's line comes before its stop event, so an open block is the better guess than the oldest.
            let first = |fits: &dyn Fn(&Draft) -> bool| {
                finalizable(self.drafts.len())
                    .find(|at| self.drafts[*at].is_thinking == is_thinking && fits(&self.drafts[*at]))
            };
            let paired = first(&|draft| !text.is_empty() && draft.text == **text)
                .or_else(|| first(&|draft| assistant.parts.len() == 1 && draft.index.is_some()))
                .or_else(|| first(&|_| true));
            finalized.push(paired.and_then(|at| self.drafts.remove(at)));
        }
    }

    fn close(&mut self, end: DraftEnd, over: &mut Vec<(Draft, DraftEnd)>) {
        let Agent { drafts, has_empty_thinking, .. } = std::mem::take(self);
        over.extend(drafts.into_iter().map(|draft| {
            let folds = has_empty_thinking && draft.is_thinking && !draft.text.trim().is_empty();
            (draft, if folds { DraftEnd::Folded } else { end })
        }));
    }
}
