//! What the wire has sent since the client last forgot its blocks, and so what its view must hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::streams::{Draft, DraftEnd, Streams};
use crate::capture::{Entry, Form, Side};
use crate::check::rules::align::{self, Alignment, Surplus};
use crate::check::rules::{Place, Profile};
use crate::check::view::{BlockKind, View};
use crate::protocol::{Body, Message, Part, Raw, SYNTHETIC_MODEL, Span, System, ToolResult, typed_command};

/// Roughly what a block costs to hold, apart from its text.
const BLOCK_BYTES: usize = 256;

/// Up to this many bytes of blocks, the view is compared at every moment.
const SMALL_WINDOW: usize = 16 << 10;

/// From this many bytes of blocks, the client is told to forget them in the middle of a turn.
const LARGE_WINDOW: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Prompt,
    Text,
    Thinking,
    EmptyThinking,
    Redacted,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Must,
    /// It was streamed and never finalized, so only a client that shows streaming has it.
    IfStreaming,
    May,
    /// It belongs to an attempt that was abandoned.
    MustNot,
}

#[derive(Debug)]
pub struct ExpectedBlock {
    /// Its position among the expected blocks.
    pub index: usize,
    pub class: Class,
    pub need: Need,
    pub parent: Option<String>,
    /// The text, or a tool call's id.
    pub text: String,
    pub tokens: u64,
    pub result: Option<Place>,
    pub place: Place,
    /// The CLI wrote it, so a client may as well show it as a note.
    pub is_synthetic: bool,
    /// It has not been compared as it now stands.
    pub is_new: bool,
    pub is_reported: bool,
}

impl ExpectedBlock {
    pub fn new(class: Class, need: Need, text: &str, place: Place) -> Self {
        Self {
            index: usize::MAX,
            class,
            need,
            parent: None,
            text: text.trim().into(),
            tokens: 0,
            result: None,
            place,
            is_synthetic: false,
            is_new: true,
            is_reported: false,
        }
    }
}

#[derive(Default)]
pub struct ExpectedBlocks {
    pub blocks: Vec<ExpectedBlock>,
    called: FxHashSet<String>,
    open_calls: FxHashMap<String, usize>,
    by_uuid: FxHashMap<String, Vec<usize>>,
    bytes: usize,
    compared_bytes: usize,
    /// Text from other lines, such as an error's, which a client may show as a block.
    other_texts: Vec<String>,
    /// Blocks were let go here that the client may still show.
    is_partial: bool,
    is_never_forgotten: bool,
    /// What comes now belongs to a turn that the client started for itself.
    pub is_own: bool,
    /// What the person typed for the next prompt, if the client sends more.
    pub typed: Option<String>,
}

impl ExpectedBlocks {
    pub fn never_forgotten() -> Self {
        Self { is_never_forgotten: true, ..Self::default() }
    }

    /// A large window is compared only when it has grown by half, which keeps the work linear.
    /// All of it is still compared before it is forgotten.
    pub fn is_worth_comparing(&self, is_drafting: bool) -> bool {
        let has_grown = self.is_small() || self.bytes >= self.compared_bytes * 3 / 2;
        (self.has_uncompared() && has_grown) || (!is_drafting && self.is_large_and_settled())
    }

    pub fn has_uncompared(&self) -> bool {
        self.bytes > self.compared_bytes
    }

    pub fn is_small(&self) -> bool {
        self.bytes <= SMALL_WINDOW
    }

    pub fn is_large_and_settled(&self) -> bool {
        self.bytes >= LARGE_WINDOW && self.open_calls.is_empty()
    }

    pub fn compare<'a>(&'a self, view: &'a View, profile: &Profile, is_drafting: bool) -> Alignment<'a> {
        let mut comparison = align::align(&self.blocks, view, profile, is_drafting);
        comparison.surplus.take_if(|_| self.is_partial);
        if let Some(surplus) = &mut comparison.surplus {
            let was_sent = |shown: &str| self.other_texts.iter().any(|text| align::overlap(shown.trim(), text));
            surplus.retain(|Surplus { block, .. }| block.kind == BlockKind::Tool || !was_sent(&block.text));
        }
        comparison
    }

    pub fn compared(&mut self, reported: &[usize]) {
        self.compared_bytes = self.bytes;
        self.blocks.iter_mut().for_each(|expected| expected.is_new = false);
        for index in reported {
            self.blocks.get_mut(*index).into_iter().for_each(|expected| expected.is_reported = true);
        }
    }

    /// Has every block checked again, as if it had just come.
    pub fn renew(&mut self) {
        self.blocks.iter_mut().for_each(|expected| expected.is_new = true);
    }

    /// The client has forgotten its blocks.
    pub fn forget(&mut self, streams: &mut Streams) {
        *self = Self { is_own: self.is_own, typed: self.typed.take(), ..Self::default() };
        streams.forget();
    }

    /// The client may keep its blocks or drop them.
    pub fn release(&mut self, streams: &mut Streams) {
        if self.is_never_forgotten {
            // They stay known, so that one that is kept is not taken for the double of a later one.
            self.blocks.iter_mut().for_each(|expected| expected.need = Need::May);
            return streams.forget();
        }
        let is_partial = self.is_partial || self.bytes > 0 || streams.is_drafting();
        self.forget(streams);
        self.is_partial = is_partial;
    }

    fn allow(&mut self, text: &str) {
        self.bytes += text.len();
        self.other_texts.push(text.trim().into());
    }

    fn add(&mut self, class: Class, parent: Option<&str>, text: &str, place: Place) -> &mut ExpectedBlock {
        let text = text.trim();
        let class = if class == Class::Thinking && text.is_empty() { Class::EmptyThinking } else { class };
        let is_blank = text.is_empty() && matches!(class, Class::Prompt | Class::Text);
        let need = if is_blank { Need::May } else { Need::Must };
        self.bytes += BLOCK_BYTES + text.len();
        let (index, parent) = (self.blocks.len(), parent.map(str::to_owned));
        self.blocks.push_mut(ExpectedBlock { index, parent, ..ExpectedBlock::new(class, need, text, place) })
    }

    /// The view may show what the person typed, or all that the client sent for it.
    pub fn add_prompt(&mut self, text: &str, typed: Option<&str>, place: Place) {
        let around = typed.and_then(|typed| Some((typed, text.rsplit_once(typed.trim())?)));
        match around {
            Some((typed, (before, after))) => {
                self.add(Class::Prompt, None, before, place.clone()).need = Need::May;
                self.add(Class::Prompt, None, typed, place.clone());
                self.add(Class::Prompt, None, after, place).need = Need::May;
            }
            None if typed.is_some() => self.add(Class::Prompt, None, text, place).need = Need::May,
            None => drop(self.add(Class::Prompt, None, text, place)),
        }
    }

    /// A client may make a block for a result whose call it does not hold.
    fn allow_call(&mut self, message: &Message, result: &ToolResult, entry: &Entry) {
        if self.called.insert(result.id.to_string()) {
            self.add(Class::Tool, message.parent(), &result.id, Place::new(entry, result.id.span)).need = Need::May;
        }
    }

    #[inline]
    pub fn observe(&mut self, entry: &Entry, is_resent: bool, streams: &mut Streams) {
        let first = self.blocks.len();
        self.take_in(entry, is_resent, streams);
        if self.is_own {
            self.blocks.iter_mut().skip(first).for_each(|expected| expected.need = Need::May);
        }
    }

    #[inline]
    fn take_in(&mut self, entry: &Entry, is_resent: bool, streams: &mut Streams) {
        if !streams.over.is_empty() {
            self.collect_drafts(streams);
        }
        match entry.message() {
            Some((Side::Client, message)) if matches!(message.body, Body::User(_)) => {
                let typed = self.typed.take();
                for part in message.parts() {
                    match part {
                        Part::Text(text) if !text.starts_with("<command-") => {
                            self.add_prompt(text, typed.as_deref(), Place::new(entry, text.span));
                        }
                        Part::Text(text) => {
                            let typed = typed_command(text).unwrap_or_default();
                            self.add(Class::Prompt, None, &typed, Place::new(entry, text.span)).need = Need::May;
                        }
                        Part::ToolResult(result) => self.allow_call(message, result, entry),
                        _ => {}
                    }
                }
            }
            Some((Side::Cli, message)) => match message.body {
                Body::Assistant(_) | Body::User(_) if is_resent => self.allow_again(message, entry),
                Body::Assistant(_) | Body::User(_) => self.blocks(message, entry, streams),
                Body::System(System::Fallback) => self.retract(message),
                // A client may empty its transcript for the new conversation.
                Body::Reset => self.release(streams),
                Body::Stream(_) => {}
                _ => {
                    let errors = message.get("errors").map(Raw::items).unwrap_or_default();
                    let texts = ["result", "content", "text", "summary", "error"].map(|key| message.get(key));
                    let texts = texts.into_iter().flatten().chain(errors).filter_map(Raw::string);
                    texts.for_each(|text| self.allow(&text));
                }
            },
            _ => {}
        }
    }

    /// A client should skip a line that it has had, but one that shows it again shows what the CLI sent.
    fn allow_again(&mut self, message: &Message, entry: &Entry) {
        for part in message.parts() {
            let (class, text) = match part {
                Part::Text(text) => (Class::Text, &**text),
                Part::Thinking(text) => (Class::Thinking, &**text),
                Part::Redacted(_) => (Class::Redacted, ""),
                Part::ToolUse(call) => (Class::Tool, &*call.id),
                Part::ToolResult(_) | Part::Other(_) => continue,
            };
            self.add(class, message.parent(), text, Place::of(entry)).need = Need::May;
        }
    }

    pub fn collect_drafts(&mut self, streams: &mut Streams) {
        for (draft, end) in streams.over.drain(..) {
            if end == DraftEnd::Folded {
                let thinking =
                    |expected: &&mut ExpectedBlock| matches!(expected.class, Class::Thinking | Class::EmptyThinking);
                let same_agent =
                    self.blocks.iter_mut().rev().take(16).filter(|expected| expected.parent == draft.parent);
                same_agent.filter(thinking).for_each(|expected| expected.need = Need::May);
            }
            let class = if draft.is_thinking { Class::Thinking } else { Class::Text };
            let is_blank = draft.text.trim().is_empty();
            let is_uncertain =
                draft.is_inexact || draft.since <= streams.forgotten_at || (is_blank && draft.tokens() == 0);
            let need = match end {
                DraftEnd::Abandoned if !is_blank && !is_uncertain => Need::MustNot,
                DraftEnd::Left if !is_uncertain && draft.parent.is_none() => Need::IfStreaming,
                _ => Need::May,
            };
            let tokens = draft.tokens();
            let expected = self.add(class, draft.parent.as_deref(), &draft.text, draft.place);
            (expected.need, expected.tokens) = (need, tokens);
        }
    }

    /// A capture that lacks the client's lines has only the echo of each prompt.
    fn is_echo_of_unseen_prompt(&self, message: &Message, text: &str) -> bool {
        let mut recent = self.blocks.iter().rev().take(256);
        matches!(&message.body, Body::User(user) if user.is_replay)
            && !recent.any(|expected| expected.class == Class::Prompt && expected.text == text.trim())
    }

    fn retract(&mut self, message: &Message) {
        for index in message.retracted().iter().filter_map(|uuid| self.by_uuid.remove(&**uuid)).flatten() {
            self.blocks[index].need = Need::May;
            self.open_calls.remove(&self.blocks[index].text);
        }
    }

    fn blocks(&mut self, message: &Message, entry: &Entry, streams: &Streams) {
        let assistant = if let Body::Assistant(assistant) = &message.body { Some(assistant) } else { None };
        if assistant.is_some() {
            self.retract(message);
        }
        let (first, parent, place) = (self.blocks.len(), message.parent(), |span: Span| Place::new(entry, span));
        for (at, part) in message.parts().iter().enumerate() {
            match (part, assistant) {
                (Part::ToolResult(result), _) => {
                    self.allow_call(message, result, entry);
                    if let Some(index) = self.open_calls.remove(&*result.id) {
                        (self.blocks[index].result, self.blocks[index].is_new) = (Some(place(result.id.span)), true);
                        self.bytes += BLOCK_BYTES + result.size();
                    }
                }
                (Part::Text(text), None) if parent.is_some() || self.is_echo_of_unseen_prompt(message, text) => {
                    self.add(Class::Prompt, parent, text, place(text.span)).need = Need::May;
                }
                // An echo adds no block. Check the view anyway: this is where a client shows the prompt twice.
                (Part::Text(text), None) => self.allow(text),
                (Part::Text(text) | Part::Thinking(text), Some(assistant)) => {
                    let draft = streams.finalized.get(at).and_then(Option::as_ref);
                    let streamed = draft.filter(|draft| text.trim().is_empty() && !draft.text.trim().is_empty());
                    let class = if matches!(part, Part::Text(_)) { Class::Text } else { Class::Thinking };
                    let expected =
                        self.add(class, parent, streamed.map_or(text, |draft| &draft.text), place(text.span));
                    expected.tokens = draft.map_or(0, Draft::tokens);
                    expected.is_synthetic = assistant.model.as_deref() == Some(SYNTHETIC_MODEL);
                    if draft.is_some_and(|draft| draft.since <= streams.forgotten_at)
                        || streamed.is_some_and(|draft| draft.is_inexact)
                        || (entry.form == Form::SessionFile && expected.class == Class::EmptyThinking)
                    {
                        expected.need = Need::May;
                    } else if streamed.is_some() {
                        expected.need = Need::IfStreaming;
                    }
                    // The final text replaces what was streamed, also where they differ.
                    let is_replaced = |draft: &&Draft| {
                        let is_certain = !draft.is_inexact && draft.since > streams.forgotten_at;
                        // They are nearly always equal, which is far quicker to find out.
                        is_certain && streamed.is_none() && draft.text != **text && !text.contains(draft.text.trim())
                    };
                    if let Some(draft) = draft.filter(is_replaced) {
                        self.add(class, parent, &draft.text, draft.place.clone()).need = Need::MustNot;
                    }
                }
                (Part::Redacted(span), Some(_)) => drop(self.add(Class::Redacted, parent, "", place(*span))),
                (Part::ToolUse(call), Some(_)) => {
                    // When an id is used twice, a client can't know which call a result is for.
                    if self.called.insert(call.id.to_string()) {
                        self.open_calls.insert(call.id.to_string(), self.blocks.len());
                    } else {
                        self.open_calls.remove(&*call.id);
                    }
                    self.bytes += call.input.map_or(0, |input| input.json.len());
                    let expected = self.add(Class::Tool, parent, &call.id, place(call.name.span));
                    expected.need = if call.is_server_side() { Need::May } else { Need::Must };
                }
                _ => {}
            }
        }
        if let Some(uuid) = message.uuid.as_ref().filter(|_| self.blocks.len() > first) {
            self.by_uuid.entry(uuid.to_string()).or_default().extend(first..self.blocks.len());
        }
    }
}
