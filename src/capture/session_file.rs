//! Reads the CLI's on-disk history as the conversation that it stands for.
//!
//! The file only grows, so it still holds the turns that were rewound. A first pass finds them.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashMap;

use super::decode::{Visit, decode};
use super::entry::{Entry, Form, Record};
use super::frames::Frame;
use super::line;
use crate::protocol::{Body, Message, Part, System, ToolUse, fingerprint, typed_command, wording};

/// How many calls can wait for their subagents at once.
const MOST_AT_ONCE: usize = 256;

/// Whether the user typed the line.
pub fn was_typed(message: &Message) -> bool {
    let Body::User(user) = &message.body else { return false };
    !user.is_synthetic
        && message.parent.is_none()
        && !user.is_command_output()
        && !user.parts.iter().any(|part| matches!(part, Part::ToolResult(_)))
        && !user.texts().any(|text| wording::is_interrupt_note(text) || wording::is_task_note(text))
}

fn with_message<T>(frame: Frame, read: impl FnOnce(&Message) -> Option<T>) -> Option<T> {
    let (mut spare, mut message) = (String::new(), Message::default());
    line::parse(frame.bytes, line::timestamp(frame.bytes).0, &mut message, &mut spare).ok()?;
    read(&message)
}

/// The first pass: follows each line's `parentUuid` to the prompt that it comes after.
#[derive(Default)]
pub struct PromptTree {
    /// Each prompt's line, and the prompt before it in the conversation.
    prompts: Vec<(u64, Option<usize>)>,
    /// The prompt whose turn each uuid belongs to.
    turns: FxHashMap<u64, Option<usize>>,
    /// For a parent that is not in the file, or for a session's start: the first prompt that followed it.
    first_children: FxHashMap<u64, usize>,
    /// How many prompts came before the last compaction.
    compacted: usize,
    /// Some line has had a parent. In a file where none has, a prompt without one is no rewind.
    is_chained: bool,
}

impl PromptTree {
    pub fn add(&mut self, frame: Frame) {
        with_message(frame, |message| {
            let uuid = message.uuid.as_deref().filter(|_| !message.is_true("isSidechain"))?;
            let parent = message.string("parentUuid").map(|parent| fingerprint(&parent));
            if matches!(message.body, Body::System(System::CompactBoundary)) {
                self.compacted = self.prompts.len();
            } else if was_typed(message) && !self.turns.contains_key(&fingerprint(uuid)) {
                let session = || message.string("sessionId").filter(|_| self.is_chained).map(|id| fingerprint(&id));
                let previous = self.previous_prompt(parent.or_else(session));
                self.prompts.push((frame.line, previous));
            }
            if let (None, Some(session), [_]) = (parent, message.string("sessionId"), &self.prompts[..]) {
                self.first_children.entry(fingerprint(&session)).or_insert(0);
            }
            self.is_chained |= parent.is_some();
            self.turns.insert(fingerprint(uuid), self.prompts.len().checked_sub(1))
        });
    }

    fn previous_prompt(&mut self, parent: Option<u64>) -> Option<usize> {
        let (new, last) = (self.prompts.len(), self.prompts.len().checked_sub(1));
        let previous = match parent.map(|parent| (parent, self.turns.get(&parent))) {
            Some((_, Some(turn))) => *turn,
            Some((parent, None)) => {
                let sibling = *self.first_children.entry(parent).or_insert(new);
                self.prompts.get(sibling).map_or(last, |(_, previous)| *previous)
            }
            None => last,
        };
        // Compaction keeps some old lines, and a prompt that follows one of them is no rewind.
        if previous.map_or(0, |previous| previous + 1) < self.compacted { last } else { previous }
    }

    pub fn finish(self) -> History {
        let (mut rewound, mut current) = (Vec::new(), self.prompts.len().checked_sub(1));
        while let Some(&(line, previous)) = current.and_then(|current| self.prompts.get(current)) {
            let (first_skipped, _) = self.prompts[previous.map_or(0, |previous| previous + 1)];
            rewound.extend((first_skipped < line).then_some(first_skipped..line));
            current = previous;
        }
        History { rewound, ..History::default() }
    }
}

/// The second pass: skips rewound turns, and gives each other line the form that it had on the wire.
#[derive(Default)]
pub struct History {
    /// The lines of rewound turns that are yet to come, the last first.
    rewound: Vec<Range<u64>>,
    /// The id and the prompt of each call whose subagent has not been seen.
    calls: Vec<(String, u64)>,
    /// The call that each subagent's line belongs to.
    call_of: FxHashMap<u64, String>,
    last_call: Option<String>,
    /// The last prompt, if it is a slash command as it was typed.
    command: Option<String>,
}

enum Rewrite {
    Skip,
    /// The line as the wire would have had it.
    Replace(String),
}

impl History {
    pub fn decode(&mut self, frame: Frame, visit: Visit) -> ControlFlow<()> {
        self.rewound.pop_if(|lines| lines.end <= frame.line);
        let is_rewound = self.rewound.last().is_some_and(|lines| lines.contains(&frame.line));
        let change = if is_rewound { Some(Rewrite::Skip) } else { with_message(frame, |it| self.change(it, frame)) };
        let bytes = if let Some(Rewrite::Replace(line)) = &change { line.as_bytes() } else { frame.bytes };
        decode(Form::SessionFile, 0, Frame { bytes, ..frame }, true, &mut |entry| {
            let record = if matches!(change, Some(Rewrite::Skip)) { Record::Aside } else { entry.record.clone() };
            visit(&Entry { raw: frame.bytes, record, ..*entry })
        })
    }

    fn change(&mut self, message: &Message, frame: Frame) -> Option<Rewrite> {
        self.note_calls(message);
        if message.is_true("isSidechain") {
            let call = serde_json::Value::from(self.call_for(message));
            let line = String::from_utf8_lossy(frame.bytes);
            return Some(Rewrite::Replace(format!(
                "{},\"parent_tool_use_id\":{call}}}",
                line.trim_end().strip_suffix('}')?
            )));
        }
        if let (Body::User(user), true) = (&message.body, was_typed(message)) {
            let text = user.texts().last()?;
            // The CLI writes a command down when it has run. Some releases also wrote it when it was typed.
            let typed = std::mem::replace(&mut self.command, user.command().map(|_| text.trim().to_owned()));
            return (typed.is_some() && typed == typed_command(text)).then_some(Rewrite::Skip);
        }
        let content = match message.get("attachment") {
            Some(queued) if &*queued.string_at("type")? == "queued_command" => {
                let is_prompt = queued.string_at("commandMode").is_none_or(|mode| &*mode == "prompt");
                queued.get("prompt").filter(|_| is_prompt && queued.get("isMeta").is_none_or(|it| it.json != "true"))?
            }
            _ if &*message.string("subtype")? == "local_command" => message.get("content")?,
            _ => return None,
        };
        Some(Rewrite::Replace(format!(r#"{{"type":"user","message":{{"role":"user","content":{}}}}}"#, content.json)))
    }

    fn note_calls(&mut self, message: &Message) {
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if ToolUse::is_subagent(&call.name) => {
                    let prompt = call.input.and_then(|input| input.string_at("prompt")).unwrap_or_default();
                    self.calls.drain(..self.calls.len().saturating_sub(MOST_AT_ONCE));
                    self.calls.push((call.id.to_string(), fingerprint(&prompt)));
                }
                Part::ToolResult(result) => self.calls.retain(|(id, _)| *id != *result.id),
                _ => {}
            }
        }
    }

    /// Finds the call by the prompt, which a subagent's first line repeats. In a subagent's own file there is no call,
    /// so the agent's id takes its place.
    fn call_for(&mut self, message: &Message) -> String {
        let call = match message.string("parentUuid") {
            Some(parent) => self.call_of.get(&fingerprint(&parent)).or(self.last_call.as_ref()).cloned(),
            None => {
                let prompt = if let Body::User(user) = &message.body { user.texts().last() } else { None };
                let prompt = prompt.map(|text| fingerprint(text));
                let at = self.calls.iter().position(|(_, asked)| Some(*asked) == prompt).unwrap_or(0);
                (at < self.calls.len()).then(|| self.calls.remove(at).0)
            }
        };
        let call = call.unwrap_or_else(|| message.string("agentId").as_deref().unwrap_or("subagent").to_owned());
        self.call_of.extend(message.uuid.as_deref().map(|uuid| (fingerprint(uuid), call.clone())));
        self.last_call.insert(call).clone()
    }
}
