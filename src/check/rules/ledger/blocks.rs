//! What the wire has sent since the client last forgot its blocks, and so what its view must hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expected::{Class, ExpectedBlock, ExpectedCall, ExpectedResult, Need};
use super::process::Ledger;
use super::streams::{Draft, DraftEnd, Streams};
use crate::capture::{Entry, Form, Record, Side};
use crate::check::rules::Place;
use crate::protocol::{
    Assistant, Body, Message, Part, Raw, Str, System, ToolResult, ToolUse, User, fingerprint, typed_command, unwrapped,
    wording,
};

/// Roughly what a block costs to hold, apart from its text.
const BLOCK_BYTES: usize = 256;

/// Up to this many bytes of blocks, the view is compared at every moment.
const SMALL_WINDOW: usize = 16 << 10;

/// From this many bytes of blocks, the client is told to forget them in the middle of a turn.
const LARGE_WINDOW: usize = 1 << 20;

#[derive(Default)]
pub struct ExpectedBlocks {
    pub blocks: Vec<ExpectedBlock>,
    /// Text from other lines, such as an error's, which a client may show as text.
    pub notices: Vec<String>,
    /// The first block since the last `result`.
    pub running_from: usize,
    /// Blocks were let go here that the client may still show.
    pub is_partial: bool,
    /// What the person typed for the next prompt, if the client sends more.
    pub typed: Option<String>,
    /// When the first turn began whose end a live client was not seen to show. It may hold a prompt from then on.
    pub unseen_since: Option<u64>,
    called: FxHashSet<String>,
    open_calls: FxHashMap<String, usize>,
    by_uuid: FxHashMap<String, Vec<usize>>,
    bytes: usize,
    compared_bytes: usize,
    is_live: bool,
    /// Tools' inputs and results are kept.
    has_details: bool,
}

impl ExpectedBlocks {
    pub fn new(is_live: bool, has_details: bool) -> Self {
        Self { is_live, has_details, ..Self::default() }
    }

    /// A large window is compared only when it has grown by half, which keeps the work linear.
    /// All of it is still compared before it is forgotten.
    pub fn is_worth_comparing(&self) -> bool {
        self.has_uncompared() && (self.is_small() || self.bytes >= self.compared_bytes * 3 / 2)
    }

    pub fn has_uncompared(&self) -> bool {
        self.bytes > self.compared_bytes
    }

    pub fn is_small(&self) -> bool {
        self.bytes <= SMALL_WINDOW
    }

    pub fn is_large_and_settled(&self, streams: &Streams) -> bool {
        self.bytes >= LARGE_WINDOW && self.open_calls.is_empty() && !streams.is_drafting()
    }

    /// If the blocks of the running turn may lag, their check is still to come.
    pub fn compared(&mut self, may_lag: bool) {
        self.compared_bytes = self.bytes;
        let checked = if may_lag { self.running_from } else { usize::MAX };
        self.blocks.iter_mut().take(checked).for_each(|expected| expected.is_new = false);
    }

    /// Has every block checked again, as if it had just come.
    pub fn renew(&mut self) {
        self.blocks.iter_mut().for_each(|expected| expected.is_new = true);
    }

    /// The client has forgotten its blocks.
    pub fn forget(&mut self, streams: &mut Streams) {
        *self = Self { typed: self.typed.take(), ..Self::new(self.is_live, self.has_details) };
        streams.forget();
    }

    /// The client may keep its blocks or drop them.
    pub fn release(&mut self, streams: &mut Streams) {
        if self.is_live {
            // They stay known, so that one that is kept is not taken for the double of a later one.
            self.blocks.iter_mut().for_each(ExpectedBlock::loosen);
            (self.running_from, self.unseen_since) = (self.blocks.len(), None);
            (self.called, self.open_calls) = Default::default();
            return streams.forget();
        }
        let is_partial = self.is_partial || self.bytes > 0 || streams.is_drafting();
        self.forget(streams);
        self.is_partial = is_partial;
    }

    fn notice(&mut self, text: &str) {
        self.bytes += text.len();
        self.notices.push(text.trim().into());
    }

    fn push(&mut self, expected: ExpectedBlock) -> &mut ExpectedBlock {
        self.bytes += BLOCK_BYTES + expected.text.len();
        self.blocks.push_mut(expected)
    }

    fn add(&mut self, class: Class, need: Need, message: &Message, text: &str, place: Place) -> &mut ExpectedBlock {
        let parent = message.parent().map(str::to_owned);
        self.push(ExpectedBlock { parent, ..ExpectedBlock::new(class, need, text, place) })
    }

    /// A prompt that is an argument, or plain text on stdin.
    pub fn add_plain_prompt(&mut self, typed: &str, place: Place) {
        self.push(ExpectedBlock::new(Class::Prompt, Need::Must, typed, place)).when = (0, 0)..=(0, 0);
    }

    #[inline]
    pub fn observe(&mut self, entry: &Entry, ledger: &mut Ledger) {
        let is_delta = entry.message().is_some_and(|(_, message)| matches!(message.body, Body::Stream(_)));
        if !is_delta || !ledger.streams.over.is_empty() {
            self.take_in(entry, ledger);
        }
    }

    fn take_in(&mut self, entry: &Entry, ledger: &mut Ledger) {
        let first = self.blocks.len();
        self.collect_drafts(ledger);
        match (entry.message(), &entry.record) {
            (Some((side, message)), _) => match (&message.body, side) {
                (Body::User(user), Side::Client) => self.prompt(message, user, entry, ledger),
                (Body::Response(response), Side::Client) => self.answer(response.payload, entry),
                (Body::Stream(_), _) | (_, Side::Client) => {}
                (Body::Assistant(_) | Body::User(_), _) if ledger.is_resent => self.allow_again(message, entry),
                (Body::Assistant(assistant), _) => self.assistant(message, assistant, entry, ledger),
                (Body::User(user), _) => self.user_line(message, user, entry),
                (Body::Result(_), _) => self.end_turn(message, ledger),
                // A client may empty its transcript for the new conversation.
                (Body::Reset, _) => self.release(&mut ledger.streams),
                (Body::Response(response), _) => response.error.iter().for_each(|error| self.notice(error)),
                (body, _) => {
                    if let Body::System(System::Fallback) = body {
                        self.retract(message);
                    }
                    let texts = ["content", "text", "summary", "error", "compact_error"].map(|key| message.get(key));
                    texts.into_iter().flatten().filter_map(Raw::string).for_each(|text| self.notice(unwrapped(&text)));
                }
            },
            (_, Record::Line(line)) if line.side == Side::Stderr && !ledger.is_brief => {
                self.notice(&String::from_utf8_lossy(line.bytes));
            }
            _ => {}
        }
        if ledger.is_own() || (ledger.is_next_turn_own && matches!(entry.message(), Some((Side::Client, _)))) {
            self.blocks.iter_mut().skip(first).for_each(ExpectedBlock::loosen);
        }
    }

    fn prompt(&mut self, message: &Message, user: &User, entry: &Entry, ledger: &Ledger) {
        let (first, typed) = (self.blocks.len(), self.typed.take());
        for part in &user.parts {
            let mut add = |need, text: &str, span| {
                self.push(ExpectedBlock::new(Class::Prompt, need, text, Place::new(entry, span)));
            };
            match (part, typed.as_deref()) {
                (Part::Text(text), _) if text.starts_with("<command-") => {
                    add(Need::May, text, text.span);
                    add(Need::May, &typed_command(text).unwrap_or_default(), text.span);
                }
                // The view may show what the person typed, or all that the client sent for it.
                (Part::Text(text), Some(typed)) => match text.rsplit_once(typed.trim()) {
                    Some((before, after)) => {
                        add(Need::May, before, text.span);
                        add(Need::Must, typed, text.span);
                        add(Need::May, after, text.span);
                    }
                    None => {
                        add(Need::May, text, text.span);
                        add(Need::May, typed, text.span);
                    }
                },
                (Part::Text(text), None) => add(Need::Must, text, text.span),
                (Part::ToolResult(result), _) => self.allow_call(message, result, entry),
                _ => {}
            }
        }
        self.attachments(user, Need::Must, entry);
        // One that is sent during a turn may be shown where it was typed, or where its own turn begins.
        let running = ledger.turn.as_ref().map(|turn| turn.since).filter(|since| *since < ledger.now);
        let earliest = self.unseen_since.or(running).unwrap_or(ledger.now);
        for (at, expected) in self.blocks[first..].iter_mut().enumerate().filter(|(_, it)| it.need == Need::Must) {
            expected.when = (earliest, at)..=(if running.is_some() { u64::MAX } else { ledger.now }, at);
        }
        self.blocks[first..].iter_mut().for_each(|expected| expected.message = ledger.now);
    }

    /// The person's answers to a question, or the reason for a denial, may be shown as the person's words.
    fn answer(&mut self, payload: Option<Raw>, entry: &Entry) {
        let Some(payload) = payload.filter(|_| self.has_details) else { return };
        let answers = payload.get("updatedInput").and_then(|input| input.get("answers")).map(Raw::entries);
        let answers = answers.into_iter().flatten().map(|(_, answer)| answer);
        for words in answers.chain(payload.get("message")).filter_map(Raw::string) {
            self.push(ExpectedBlock::new(Class::Prompt, Need::May, &words, Place::of(entry))).is_synthetic = true;
        }
    }

    /// What a prompt holds besides text stands as a blank prompt.
    fn attachments(&mut self, user: &User, need: Need, entry: &Entry) {
        if user.parts.iter().any(|part| !matches!(part, Part::Text(_) | Part::ToolResult(_))) {
            let expected = self.push(ExpectedBlock::new(Class::Prompt, need, "", Place::of(entry)));
            (expected.images, expected.allows_remark) = (user.images(), true);
        }
    }

    fn end_turn(&mut self, result: &Message, ledger: &Ledger) {
        let turn = &mut self.blocks[self.running_from..];
        // The first prompt that waited is run next. Others may wait longer.
        let waiting = turn
            .iter_mut()
            .find(|it| it.need == Need::Must && it.class == Class::Prompt && it.when.end().0 == u64::MAX);
        if let Some(prompt) = waiting.filter(|_| !result.answers_no_prompt()) {
            prompt.when = *prompt.when.start()..=(ledger.now, 0);
        }
        let is_clean = matches!(&result.body, Body::Result(result) if result.is_clean());
        let last =
            turn.iter_mut().rfind(|it| it.class == Class::Text && it.parent.is_none() && it.need != Need::MustNot);
        let repeats_text = last.is_some() && result.get("structured_output").is_none();
        last.into_iter().for_each(|text| text.allows_remark |= !is_clean);
        if !is_clean || !repeats_text {
            let output = result.get("structured_output").map(|value| value.json);
            output.into_iter().for_each(|json| self.notice(json));
            for reason in result.reasons() {
                self.notice(&reason);
                self.notice(wording::heart_of(&reason));
            }
        }
        self.running_from = self.blocks.len();
        self.unseen_since = self.unseen_since.or(ledger.ended.as_ref().filter(|_| self.is_live).map(|turn| turn.since));
    }

    /// A client may make a block for a result whose call it does not hold.
    fn allow_call(&mut self, message: &Message, result: &ToolResult, entry: &Entry) {
        if self.called.insert(result.id.to_string()) {
            self.add(Class::Tool, Need::May, message, &result.id, Place::new(entry, result.id.span));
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
            self.add(class, Need::May, message, text, Place::of(entry));
        }
    }

    pub fn collect_drafts(&mut self, ledger: &mut Ledger) {
        for (draft, end) in std::mem::take(&mut ledger.streams.over) {
            let mut expected = of_draft(&draft, ledger);
            let is_blank = expected.text.is_empty();
            let is_certain = !draft.is_inexact && !expected.is_vague && (!is_blank || draft.tokens() > 0);
            expected.need = match end {
                DraftEnd::Abandoned if !is_blank && is_certain => Need::MustNot,
                DraftEnd::Left if is_certain && draft.parent.is_none() => Need::IfStreaming,
                _ => Need::May,
            };
            if end == DraftEnd::Folded {
                let same_agent = self.blocks.iter_mut().rev().take(16).filter(|it| it.parent == draft.parent);
                let thinking = same_agent.filter(|it| matches!(it.class, Class::Thinking | Class::EmptyThinking));
                thinking.chain([&mut expected]).for_each(ExpectedBlock::loosen);
            }
            self.push(expected);
        }
    }

    /// The blocks that still stream.
    pub fn drafts(ledger: &Ledger) -> Vec<ExpectedBlock> {
        let drafts = ledger.streams.open().map(|draft| of_draft(draft, ledger));
        drafts.map(|it| ExpectedBlock { when: *it.when.start()..=(u64::MAX, 0), ..it }).collect()
    }

    fn retract(&mut self, message: &Message) {
        for index in message.retracted().iter().filter_map(|uuid| self.by_uuid.remove(&**uuid)).flatten() {
            self.blocks[index].loosen();
            self.open_calls.remove(&self.blocks[index].text);
        }
    }

    fn user_line(&mut self, message: &Message, user: &User, entry: &Entry) {
        let is_echo = user.is_replay && !user.is_synthetic && !user.is_command_output();
        // An echo adds no block. The view is checked anyway: this is where a client shows the prompt twice.
        self.bytes += 1;
        for part in &user.parts {
            match part {
                Part::ToolResult(result) => self.tool_result(message, result, entry),
                Part::Text(text) if is_echo => self.echo(text, entry),
                Part::Text(text) => {
                    let place = || Place::new(entry, text.span);
                    if message.parent.is_some() {
                        self.add(Class::Prompt, Need::May, message, text, place());
                    } else if user.is_command_output() {
                        self.notice(text);
                        self.notice(unwrapped(text));
                    }
                    self.add(Class::CliWords, Need::MustNot, message, unwrapped(text), place());
                }
                _ => {}
            }
        }
        if is_echo {
            self.attachments(user, Need::May, entry);
        }
    }

    /// A capture that lacks the client's lines has only the echo of each prompt.
    fn echo(&mut self, text: &Str, entry: &Entry) {
        for words in [Some(text.to_string()), typed_command(text)].into_iter().flatten() {
            let mut recent = self.blocks.iter().rev().take(256);
            if !recent.any(|expected| expected.class == Class::Prompt && expected.text == words.trim()) {
                self.push(ExpectedBlock::new(Class::Prompt, Need::May, &words, Place::new(entry, text.span)));
            }
        }
    }

    fn tool_result(&mut self, message: &Message, result: &ToolResult, entry: &Entry) {
        self.allow_call(message, result, entry);
        let Some(index) = self.open_calls.remove(&*result.id) else { return self.doubt_call(&result.id) };
        let expected = &mut self.blocks[index];
        let text = (self.has_details && result.is_plain()).then(|| result.text().into_owned());
        let outcome = ExpectedResult { place: Place::new(entry, result.id.span), failed: result.is_error, text };
        expected.call.iter_mut().zip([outcome]).for_each(|(call, outcome)| call.result = Some(outcome));
        (expected.images, expected.is_new) = (if self.has_details { result.images() } else { 0 }, true);
        self.bytes += BLOCK_BYTES + result.size();
    }

    /// When an id is used twice, a client can't know which call a result is for.
    fn doubt_call(&mut self, id: &str) {
        let calls = self.blocks.iter_mut().rev().take(256).filter(|it| it.class == Class::Tool && it.text == id);
        calls.for_each(|call| call.is_vague = true);
    }

    fn tool_use(&mut self, message: &Message, call: &ToolUse, entry: &Entry) {
        let (is_first, index) = (self.called.insert(call.id.to_string()), self.blocks.len());
        self.bytes += call.input.map_or(0, |input| input.json.len());
        let input = call.input.filter(|_| self.has_details).map(|input| input.json.to_owned());
        let details =
            ExpectedCall { name: call.name.to_string(), is_server_side: call.is_server_side(), input, result: None };
        self.add(Class::Tool, Need::Must, message, &call.id, Place::new(entry, call.name.span)).call =
            Some(details.into());
        if is_first {
            self.open_calls.insert(call.id.to_string(), index);
        } else {
            self.open_calls.remove(&*call.id);
            self.doubt_call(&call.id);
        }
    }

    fn assistant(&mut self, message: &Message, assistant: &Assistant, entry: &Entry, ledger: &Ledger) {
        self.retract(message);
        let (first, id) = (self.blocks.len(), assistant.id.as_deref().map_or(0, fingerprint));
        let is_synthetic = assistant.is_synthetic() || (entry.form == Form::SessionFile && message.is_api_error());
        for (at, part) in assistant.parts.iter().enumerate() {
            let (index, draft) = (self.blocks.len(), ledger.streams.finalized.get(at).and_then(Option::as_ref));
            match part {
                Part::Text(text) | Part::Thinking(text) => {
                    let class = if matches!(part, Part::Text(_)) { Class::Text } else { Class::Thinking };
                    self.prose(class, text, draft, message, entry, ledger);
                    (self.blocks[index].is_synthetic, self.blocks[index].allows_remark) =
                        (is_synthetic, assistant.aborted);
                    if is_synthetic {
                        self.notice(text);
                    }
                }
                Part::Redacted(span) => {
                    _ = self.add(Class::Redacted, Need::Must, message, "", Place::new(entry, *span))
                }
                Part::ToolUse(call) => self.tool_use(message, call, entry),
                Part::ToolResult(result) => self.tool_result(message, result, entry),
                Part::Other(_) => {}
            }
            if let Some(expected) = self.blocks.get_mut(index).filter(|it| it.need != Need::May) {
                expected.when = draft.map_or((ledger.now, at), |draft| (draft.since, 0))..=(ledger.now, at);
            }
            self.blocks[index..].iter_mut().for_each(|expected| expected.message = id);
        }
        if let Some(uuid) = message.uuid.as_ref().filter(|_| self.blocks.len() > first) {
            self.by_uuid.entry(uuid.to_string()).or_default().extend(first..self.blocks.len());
        }
    }

    fn prose(
        &mut self,
        class: Class,
        text: &Str,
        draft: Option<&Draft>,
        message: &Message,
        entry: &Entry,
        ledger: &Ledger,
    ) {
        let streamed = draft.filter(|draft| text.trim().is_empty() && !draft.text.trim().is_empty());
        let is_forgotten = draft.is_some_and(|draft| draft.since <= ledger.streams.forgotten_at);
        let words = streamed.map_or(&**text, |draft| &draft.text);
        let expected = self.add(class, Need::Must, message, words, Place::new(entry, text.span));
        expected.tokens = draft.map_or(0, Draft::tokens);
        expected.is_vague = is_forgotten || streamed.is_some_and(|draft| draft.is_inexact);
        if expected.is_vague || (entry.form == Form::SessionFile && expected.class == Class::EmptyThinking) {
            expected.need = Need::May;
        } else if streamed.is_some() {
            expected.need = Need::IfStreaming;
        }
        // The final text replaces what was streamed, also where they differ.
        let is_replaced = |draft: &&Draft| {
            let is_certain = !draft.is_inexact && !is_forgotten;
            // They are nearly always equal, which is far quicker to find out.
            is_certain && streamed.is_none() && draft.text != **text && !text.contains(draft.text.trim())
        };
        if let Some(draft) = draft.filter(is_replaced) {
            self.add(class, Need::MustNot, message, &draft.text, draft.place.clone());
        }
    }
}

fn of_draft(draft: &Draft, ledger: &Ledger) -> ExpectedBlock {
    let class = if draft.is_thinking { Class::Thinking } else { Class::Text };
    let is_count = draft.is_thinking && draft.text.is_empty();
    ExpectedBlock {
        parent: draft.parent.clone(),
        tokens: draft.tokens(),
        when: (draft.since.min(ledger.now), 0)..=(ledger.now, 0),
        message: draft.message,
        allows_remark: true,
        is_vague: (draft.is_inexact && !is_count) || draft.since <= ledger.streams.forgotten_at,
        ..ExpectedBlock::new(class, Need::Open, &draft.text, draft.place.clone())
    }
}
