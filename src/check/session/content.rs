//! Prompts, finished blocks and tool results.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::detail::{Call, Detail, Note, Permission};
use super::store::Serial;
use super::{Depth, Session};
use crate::capture::Position;
use crate::check::view::{Block, BlockKind};
use crate::protocol::{Assistant, Message, Part, PromptUuid, ToolResult, ToolUse, User, typed_command, unwrapped};

impl Session {
    pub(super) fn prompt(&mut self, message: &Message, user: &User) {
        if self.is_session_file {
            self.end_turn();
        }
        let text = typed(user);
        self.sent.extend(user.texts().map(|text| &**text).chain([&*text]).map(hash));
        self.show_prompt(text, user);
        self.tool_results(message);
        if self.prompts.client_sent(message) == PromptUuid::New && user.queries {
            self.turn.get_or_insert_default();
        }
        if user.command() == Some("/compact") {
            self.start_compacting();
        }
    }

    pub(super) fn plain_prompt(&mut self, line: &str) {
        if let Some((block, _)) = self.plain_prompt.and_then(|serial| self.store.touch(serial)) {
            block.text.extend(["\n", line]);
        } else if !line.trim().is_empty() {
            self.plain_prompt = Some(self.store.push(Block::new(BlockKind::Prompt, line), Detail::default()));
            self.turn.get_or_insert_default();
        }
    }

    fn show_prompt(&mut self, text: String, user: &User) {
        if !text.is_empty() {
            self.store.push(Block { images: user.images(), ..Block::new(BlockKind::Prompt, text) }, Detail::default());
        }
    }

    /// A `user` line from the CLI.
    pub(super) fn user_line(&mut self, message: &Message, user: &User) {
        self.tool_results(message);
        let text = typed(user);
        if text.is_empty() || text.starts_with("<local-command-caveat>") {
            return;
        }
        if user.is_replay && !user.is_synthetic && !text.starts_with("<local-command-") {
            if !self.sent.contains(&hash(&text)) && !user.texts().all(|text| self.sent.contains(&hash(text))) {
                self.show_prompt(text, user);
            }
        } else {
            let serial = self.note_under(message.parent(), Note::Info, unwrapped(&text));
            self.remember(message, serial);
        }
    }

    pub(super) fn assistant(&mut self, message: &Message, assistant: &Assistant) {
        self.retract(message);
        let (thread, store) = self.thread(message.parent());
        if let Some(id) = &assistant.id {
            thread.enter(store, id, assistant.has_thinking());
        }
        if let (Some(parent), Some(model)) = (message.parent(), assistant.model.as_deref())
            && !assistant.is_synthetic()
        {
            self.edit_call(parent, |call, here| (call.model, call.model_at) = (Some(model.into()), Some(here)));
        }
        if message.parent.is_none() && !assistant.is_synthetic() {
            self.store.view.context_tokens = assistant.context_tokens();
        }
        let alone = assistant.parts.len() == 1;
        for part in &assistant.parts {
            let is_session_file = self.is_session_file;
            let (thread, store) = self.thread(message.parent());
            let serial = match part {
                // On the wire a `result` follows, and tells of the error. A history has none.
                Part::Text(text) if is_session_file && message.is_api_error() => {
                    self.note_under(message.parent(), Note::Error, &**text)
                }
                Part::Text(text) => thread.finalize(store, BlockKind::Text, text, alone),
                Part::Thinking(text) if is_session_file && text.trim().is_empty() => continue,
                Part::Thinking(text) => thread.finalize(store, BlockKind::Thinking, text, alone),
                Part::Redacted(_) => {
                    let parent = message.parent().map(str::to_owned);
                    store.push(
                        Block { parent, redacted: true, ..Block::new(BlockKind::Thinking, "") },
                        Detail::default(),
                    )
                }
                Part::ToolUse(call) => self.tool_use(message, call),
                Part::ToolResult(result) => self.tool_result(message, result),
                Part::Other(kind) if message.oddities.is_empty() => {
                    self.note_under(message.parent(), Note::Info, format!("[{}]", &**kind))
                }
                Part::Other(_) => continue,
            };
            if let (Part::Text(_), None, Some(turn)) = (part, message.parent(), &mut self.turn) {
                turn.has_text = true;
            }
            self.remember(message, serial);
        }
    }

    fn remember(&mut self, message: &Message, serial: Serial) {
        if let Some(uuid) = &message.uuid {
            self.by_uuid.entry(uuid.to_string()).or_default().push(serial);
        }
    }

    pub(super) fn retract(&mut self, message: &Message) {
        let serials = message.retracted().into_iter().filter_map(|uuid| self.by_uuid.remove(&*uuid)).flatten();
        for block in self.store.remove(serials) {
            self.running.remove(&block.id);
        }
    }

    fn push_call(&mut self, message: &Message, id: &str, call: Call) -> Serial {
        let parent = message.parent().map(str::to_owned);
        let mut block = Block { parent, id: id.into(), ..Block::new(BlockKind::Tool, "") };
        if self.depth == Depth::Details {
            (block.name, block.input) = (call.name.clone(), crate::protocol::value(&call.input).unwrap_or_default());
        }
        self.store.weight += call.input.len();
        let serial = self.store.push(block, Detail { call: Some(Box::new(call)), ..Detail::default() });
        self.calls.insert(id.into(), serial);
        serial
    }

    fn tool_use(&mut self, message: &Message, call: &ToolUse) -> Serial {
        if message.parent.is_none() {
            self.running.insert(call.id.to_string());
        }
        let input = call.input.map_or("", |input| input.json).to_owned();
        let permission = self.controls.awaits(&call.id).then_some(Permission::Asked);
        self.push_call(message, &call.id, Call { name: call.name.to_string(), input, permission, ..Call::default() })
    }

    pub(super) fn edit_call(&mut self, id: &str, edit: impl FnOnce(&mut Call, Position)) {
        let here = self.store.here.end();
        let found = self.calls.get(id).and_then(|serial| self.store.get_mut(*serial));
        if let Some(call) = found.and_then(|(_, detail)| detail.call.as_deref_mut()) {
            edit(call, here);
        }
    }

    fn tool_results(&mut self, message: &Message) {
        for part in message.parts() {
            if let Part::ToolResult(result) = part {
                self.tool_result(message, result);
            }
        }
    }

    fn tool_result(&mut self, message: &Message, result: &ToolResult) -> Serial {
        self.running.remove(&*result.id);
        self.permission_overtaken(&result.id);
        let known = self.calls.get(&*result.id).copied().filter(|serial| self.store.get(*serial).is_some());
        let serial = known.unwrap_or_else(|| self.push_call(message, &result.id, Call::default()));
        let text = if self.depth == Depth::Brief { String::new() } else { result.text().into_owned() };
        self.store.weight += text.len();
        let here = self.store.here.end();
        let Some((block, Detail { call: Some(call), .. })) = self.store.touch(serial) else { return serial };
        block.result = Some(text);
        (call.failed, call.result_at) = (result.is_error, Some(here));
        if self.depth == Depth::Details {
            (block.failed, block.images) = (result.is_error, result.images());
        }
        if ToolUse::is_subagent(&call.name) {
            let outcome = message.get("tool_use_result").or_else(|| message.get("toolUseResult"));
            let string = |key| outcome.and_then(|outcome| outcome.string_at(key));
            call.model = call.model.take().or(string("resolvedModel").map(|model| model.to_string()));
            call.model_at.get_or_insert(here);
            if string("status").as_deref() == Some("completed") || result.is_error {
                self.end_subagent(&result.id);
            }
        }
        serial
    }
}

fn hash(text: &str) -> u64 {
    FxBuildHasher.hash_one(text.trim())
}

/// What a `user` line says, as the user would have typed it.
fn typed(user: &User) -> String {
    let pieces = user.parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(typed_command(text).unwrap_or_else(|| text.to_string())),
        Part::ToolResult(_) => None,
        other => Some(format!("[{}]", other.kind())),
    });
    pieces.collect::<Vec<_>>().join("\n")
}
