//! The blocks that an editor draws from an agent's updates.

use std::collections::BTreeMap;

use agent_client_protocol_schema::v1::{
    CompactionStatus, ContentChunk, Diff, PlanEntry, PlanUpdateContent, SessionUpdate, ToolCallContent, ToolCallStatus,
    ToolCallUpdate,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::message::{Faults, quoted, text_of};
use super::wire::Overheard;
use crate::check::rules::BreachKind;
use crate::check::view::{Block, BlockKind};

#[derive(Default)]
pub struct ShownCall {
    /// The index of its block.
    pub at: usize,
    /// Only a permission request has named it so far.
    is_unannounced: bool,
    /// A turn has been cancelled since it began.
    is_cancelled: bool,
    pub content: Vec<ToolCallContent>,
}

#[derive(Default)]
pub struct Transcript {
    pub blocks: Vec<Block>,
    pub calls: FxHashMap<String, ShownCall>,
    /// The index of the last block of each message of this turn, by `messageId`.
    message_ends: BTreeMap<Option<String>, usize>,
    /// Every entry of a plan that the agent has sent.
    entries: FxHashSet<String>,
    /// The entries of the last plan that had a list.
    pub last_plan: Option<Vec<PlanEntry>>,
    /// The last plan that it has sent as Markdown.
    plan: String,
    /// The ids of the compactions that are under way.
    pub compactions: FxHashSet<String>,
}

impl ShownCall {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content
            .iter()
            .filter_map(|it| if let ToolCallContent::Content(it) = it { text_of(&it.content) } else { None })
    }

    /// Its images and documents, and the links that stand for them.
    fn images(&self) -> usize {
        let is_image =
            |it: &&ToolCallContent| matches!(it, ToolCallContent::Content(it) if text_of(&it.content).is_none());
        self.content.iter().filter(is_image).count()
    }

    pub fn diffs(&self) -> impl Iterator<Item = &Diff> {
        self.content.iter().filter_map(|it| if let ToolCallContent::Diff(diff) = it { Some(diff) } else { None })
    }
}

impl Transcript {
    pub fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::new(BlockKind::Note, text));
    }

    /// ACP has the editor mark what a cancelled turn has left unfinished.
    pub fn end_turn(&mut self, is_cancelled: bool) {
        self.calls.values_mut().for_each(|call| call.is_cancelled |= is_cancelled);
        self.message_ends.clear();
    }

    /// `meta` is what the update has under `_meta.claudeCode`.
    pub fn take(&mut self, update: SessionUpdate, meta: &Value, wire: &Overheard, faults: &mut Faults) {
        let parent = meta["parentToolUseId"].as_str().map(str::to_owned);
        match update {
            SessionUpdate::UserMessageChunk(chunk) => self.on_chunk(BlockKind::Prompt, chunk, parent, wire, faults),
            SessionUpdate::AgentMessageChunk(chunk) => self.on_chunk(BlockKind::Text, chunk, parent, wire, faults),
            SessionUpdate::AgentThoughtChunk(chunk) => self.on_chunk(BlockKind::Thinking, chunk, parent, wire, faults),
            SessionUpdate::ToolCall(call) => {
                let id = &*call.tool_call_id.0;
                match self.calls.get_mut(id).map(|known| std::mem::take(&mut known.is_unannounced)) {
                    Some(false) => faults.add(BreachKind::RepeatedCall, format!("it is {}", quoted(id))),
                    Some(true) => {}
                    None => self.add_call(id, parent, wire),
                }
                self.on_call(call.into(), meta, faults);
            }
            SessionUpdate::ToolCallUpdate(update) => self.on_call(update, meta, faults),
            SessionUpdate::Plan(plan) => self.on_plan(plan.entries),
            SessionUpdate::PlanUpdate(update) => match update.plan {
                PlanUpdateContent::Items(plan) => self.on_plan(plan.entries),
                PlanUpdateContent::Markdown(plan) => {
                    self.plan.clone_from(&plan.content);
                    self.note(plan.content);
                }
                _ => {}
            },
            SessionUpdate::Notice(notice) => {
                self.note(notice.description.iter().fold(notice.title, |title, more| format!("{title}\n{more}")));
            }
            SessionUpdate::CompactionUpdate(update) => {
                let id = update.compaction_id.to_string();
                match update.status {
                    CompactionStatus::InProgress => drop(self.compactions.insert(id)),
                    _ => drop(self.compactions.remove(&id)),
                }
                update.error.take().into_iter().for_each(|error| self.note(error));
            }
            _ => {}
        }
    }

    fn on_plan(&mut self, entries: Vec<PlanEntry>) {
        self.entries.extend(entries.iter().map(|entry| entry.content.clone()));
        self.last_plan = Some(entries);
    }

    fn on_chunk(
        &mut self,
        kind: BlockKind,
        chunk: ContentChunk,
        parent: Option<String>,
        wire: &Overheard,
        faults: &mut Faults,
    ) {
        let Some(text) = text_of(&chunk.content) else { return };
        if text.is_empty() {
            let of = if kind == BlockKind::Thinking { "thinking" } else { "a message" };
            return faults.add(BreachKind::EmptyChunk, format!("it is a chunk of {of}"));
        } else if kind == BlockKind::Text && wire.is_notice(text) {
            return self.note(text);
        }
        // A call that needs a permission can overtake text, so a message that has an id goes on past other blocks.
        let message = chunk.message_id.map(|id| id.to_string());
        let end = self.message_ends.get(&message).filter(|end| message.is_some() || **end + 1 == self.blocks.len());
        match end.and_then(|end| self.blocks.get_mut(*end)).filter(|last| (last.kind, &last.parent) == (kind, &parent))
        {
            Some(last) => last.text.push_str(text),
            None => {
                self.message_ends.insert(message, self.blocks.len());
                self.blocks.push(Block { parent, foldout: kind == BlockKind::Thinking, ..Block::new(kind, text) });
            }
        }
    }

    fn add_call(&mut self, id: &str, parent: Option<String>, wire: &Overheard) {
        let kind = if wire.is_own_call(id) { BlockKind::Note } else { BlockKind::Tool };
        self.calls.insert(id.into(), ShownCall { at: self.blocks.len(), ..ShownCall::default() });
        self.blocks.push(Block { id: id.into(), parent, ..Block::new(kind, "") });
    }

    /// Takes the call of a permission request.
    pub fn on_asked(&mut self, update: ToolCallUpdate, wire: &Overheard, faults: &mut Faults) {
        let id = update.tool_call_id.to_string();
        if !self.calls.contains_key(&id) {
            faults.add(BreachKind::UnannouncedCall, format!("no `tool_call` had the id {}", quoted(&id)));
            // The fault is told once, and not again with each update of the call.
            self.add_call(&id, None, wire);
            self.calls.entry(id.clone()).or_default().is_unannounced = true;
        }
        self.on_call(update, &Value::Null, faults);
        let (call, plan) = (&self.calls[&id], self.plan.trim());
        let Block { text: title, input, .. } = &self.blocks[call.at];
        let input = wire.call(&id).map_or(input, |call| &call.input);
        if let Some(command) = input["command"].as_str().filter(|_| input["description"] == **title)
            && !call.texts().chain([&**title]).any(|text| text.contains(command))
        {
            faults.add(BreachKind::HiddenCommand, format!("it shows {}, and not {}", quoted(title), quoted(command)));
        }
        // Once a plan is approved, an agent may keep it in sight.
        let mut texts = call.texts().chain(self.blocks[call.at].input["plan"].as_str());
        if !plan.is_empty() && texts.any(|text| text.trim() == plan) {
            faults.add(
                BreachKind::RepeatedPlan,
                format!("{} is the session's plan, and still waits for approval", quoted(plan)),
            );
        }
    }

    fn on_call(
        &mut self,
        ToolCallUpdate { tool_call_id: id, fields, .. }: ToolCallUpdate,
        meta: &Value,
        faults: &mut Faults,
    ) {
        let Some(call) = self.calls.get_mut(&*id.0) else {
            return faults.add(BreachKind::UnknownCall, format!("no `tool_call` had the id {}", quoted(&id.0)));
        };
        let has_content = fields.content.map(|content| call.content = content).is_some();
        let locations = fields.locations.iter().flatten().map(|location| &location.path);
        let mut paths: Vec<_> = locations.chain(call.diffs().filter(|_| has_content).map(|diff| &diff.path)).collect();
        paths.dedup();
        paths.into_iter().for_each(|path| faults.check_path(path));

        let block = &mut self.blocks[call.at];
        block.images = call.images() as u64;
        fields.title.into_iter().for_each(|title| block.text = title);
        fields.name.or(meta["toolName"].as_str().map(str::to_owned)).into_iter().for_each(|name| block.name = name);
        fields.raw_input.into_iter().for_each(|input| block.input = input);
        match fields.status {
            Some(status @ (ToolCallStatus::Completed | ToolCallStatus::Failed)) => {
                block.failed = status == ToolCallStatus::Failed;
                block.result.get_or_insert_default();
            }
            Some(_) => (block.result, block.failed) = (None, false),
            None => {}
        }
        // What a call held before it ended is about its input.
        let shown = Vec::from_iter(call.texts().filter(|_| has_content)).join("\n");
        let raw = fields.raw_output.as_ref().and_then(Value::as_str).unwrap_or_default();
        let words = if shown.is_empty() { raw } else { &shown };
        if let Some(result) = block.result.as_mut().filter(|_| !words.is_empty()) {
            *result = words.into();
        }
        // An agent may show a failed compaction as a call of its own, with the CLI's words as its content.
        if block.kind == BlockKind::Note && block.failed && !shown.is_empty() {
            self.note(shown);
        }
    }

    /// The blocks, and one for each call that is shown as a plan, before the calls that came after it.
    pub fn completed(&self, wire: &Overheard) -> Vec<Block> {
        // An agent may send the plan only once the call has run.
        let planned = wire.calls.iter().enumerate().filter(|(_, call)| {
            let is_shown = call.entries().is_some_and(|mut entries| {
                call.failed != Some(false) || entries.all(|forms| forms.iter().any(|it| self.entries.contains(*it)))
            });
            is_shown && !self.calls.contains_key(&call.id)
        });
        let (mut planned, mut blocks) = (planned.peekable(), Vec::new());
        for next in self.blocks.iter().map(Some).chain([None]) {
            let until = next.map_or(usize::MAX, |block| wire.position(&block.id).unwrap_or(0));
            while let Some((_, call)) = planned.next_if(|(at, _)| *at < until) {
                let (id, result) = (call.id.clone(), call.failed.map(|_| "shown as a plan".into()));
                blocks.push(Block {
                    id,
                    result,
                    failed: call.failed == Some(true),
                    ..Block::new(BlockKind::Tool, "plan")
                });
            }
            blocks.extend(next.cloned().map(|block| {
                let is_marked = block.result.is_none() && self.calls.get(&block.id).is_some_and(|it| it.is_cancelled);
                match wire.call(&block.id).and_then(|call| call.failed).filter(|_| is_marked) {
                    Some(failed) => Block { result: Some(String::new()), failed, ..block },
                    None => block,
                }
            }));
        }
        blocks
    }
}
