//! Reads the CLI's on-disk history as the conversation that it stands for.
//!
//! The file only grows, so it still holds the turns that were rewound. A first pass finds them, and the lines that
//! stand above their parents.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashMap;

use super::as_seen;
use super::decode::{Visit, decode};
use super::entry::{Entry, Form, Record};
use super::frames::{Frame, HeldFrame};
use super::line;
use super::order::{Link, ParentsFirst};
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
        && !user.texts().any(|text| wording::is_interrupt_note(text) || as_seen::is_shell_output(text))
        && !as_seen::is_task_note(message)
}

fn with_message<T>(frame: Frame, read: impl FnOnce(&Message) -> Option<T>) -> Option<T> {
    let (mut spare, mut message) = (String::new(), Message::default());
    line::parse(frame.bytes, line::timestamp(frame.bytes).0, &mut message, &mut spare).ok()?;
    read(&message)
}

/// Whether the frame is a line of a history.
pub fn holds(frame: Frame) -> bool {
    with_message(frame, |message| message.get("parentUuid").map(drop)).is_some()
}

fn link_of(message: &Message) -> Option<Link> {
    let parent = message.string("parentUuid").map(|parent| fingerprint(&parent));
    Some(Link { uuid: fingerprint(message.uuid.as_deref()?), parent })
}

/// As much of a line with a uuid as tells where it belongs.
#[derive(Clone, Copy)]
struct Node {
    link: Link,
    session: Option<u64>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Prompt,
    Compaction,
    OfSubagent,
    Other,
}

/// The first pass.
#[derive(Default)]
pub struct Survey(Vec<Node>);

impl Survey {
    pub fn add(&mut self, frame: Frame) {
        self.0.extend(with_message(frame, |message| {
            let role = match message.body {
                _ if message.is_true("isSidechain") => Role::OfSubagent,
                Body::System(System::CompactBoundary) => Role::Compaction,
                _ if was_typed(message) => Role::Prompt,
                _ => Role::Other,
            };
            Some(Node {
                link: link_of(message)?,
                session: message.string("sessionId").map(|id| fingerprint(&id)),
                role,
            })
        }));
    }

    pub fn finish(self) -> Conversation {
        let uuids = || self.0.iter().map(|node| node.link.uuid);
        let (mut order, mut tree) = (ParentsFirst::new(uuids()), PromptTree::default());
        for node in &self.0 {
            if order.is_early(node.link) {
                order.hold(node.link, *node);
            } else {
                tree.add(*node);
                let _ = order.release(node.link.uuid, |node| {
                    tree.add(node);
                    ControlFlow::Continue(())
                });
            }
        }
        order.rest().for_each(|node| tree.add(node));
        Conversation { order: ParentsFirst::new(uuids()), lines: Lines { rewound: tree.rewound(), ..Lines::default() } }
    }
}

/// Follows each line's `parentUuid` to the prompt that it comes after. A position counts the lines with a uuid.
#[derive(Default)]
struct PromptTree {
    position: u64,
    /// Each prompt's position, and the prompt before it in the conversation.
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
    fn add(&mut self, Node { link: Link { uuid, parent }, session, role }: Node) {
        self.position += 1;
        match role {
            Role::OfSubagent => return,
            Role::Compaction => self.compacted = self.prompts.len(),
            Role::Prompt if !self.turns.contains_key(&uuid) => {
                let previous = self.previous_prompt(parent.or(session.filter(|_| self.is_chained)));
                self.prompts.push((self.position, previous));
            }
            Role::Prompt | Role::Other => {}
        }
        if let (None, Some(session), [_]) = (parent, session, &self.prompts[..]) {
            self.first_children.entry(session).or_insert(0);
        }
        self.is_chained |= parent.is_some();
        self.turns.insert(uuid, self.prompts.len().checked_sub(1));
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

    fn rewound(self) -> Vec<Range<u64>> {
        let (mut rewound, mut current) = (Vec::new(), self.prompts.len().checked_sub(1));
        while let Some(&(line, previous)) = current.and_then(|current| self.prompts.get(current)) {
            let (first_skipped, _) = self.prompts[previous.map_or(0, |previous| previous + 1)];
            rewound.extend((first_skipped < line).then_some(first_skipped..line));
            current = previous;
        }
        rewound
    }
}

/// The second pass.
pub struct Conversation {
    order: ParentsFirst<HeldFrame>,
    lines: Lines,
}

impl Conversation {
    pub fn decode(&mut self, frame: Frame, visit: Visit) -> ControlFlow<()> {
        let Some(link) = with_message(frame, link_of) else { return self.lines.decode(frame, false, visit) };
        if self.order.is_early(link) {
            self.order.hold(link, frame.into());
            return ControlFlow::Continue(());
        }
        self.lines.decode(frame, true, visit)?;
        self.order.release(link.uuid, |held| self.lines.decode(held.frame(), true, visit))
    }

    pub fn finish(mut self, visit: Visit) -> ControlFlow<()> {
        self.order.rest().try_for_each(|held| self.lines.decode(held.frame(), true, visit))
    }
}

/// Skips rewound turns, and gives each other line the form that it had on the wire.
#[derive(Default)]
struct Lines {
    position: u64,
    /// The positions of rewound turns that are yet to come, the last first.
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

impl Lines {
    fn decode(&mut self, frame: Frame, has_uuid: bool, visit: Visit) -> ControlFlow<()> {
        self.position += u64::from(has_uuid);
        self.rewound.pop_if(|positions| positions.end <= self.position);
        let is_rewound = self.rewound.last().is_some_and(|positions| positions.contains(&self.position));
        let change = if is_rewound { Some(Rewrite::Skip) } else { with_message(frame, |it| self.change(it, frame)) };
        let bytes = if let Some(Rewrite::Replace(line)) = &change { line.as_bytes() } else { frame.bytes };
        decode(Form::SessionFile, 0, Frame { bytes, ..frame }, true, &mut |entry| {
            let record = if matches!(change, Some(Rewrite::Skip)) { Record::Aside } else { entry.record.clone() };
            visit(&Entry { raw: frame.bytes, record, ..*entry })
        })
    }

    fn change(&mut self, message: &Message, frame: Frame) -> Option<Rewrite> {
        self.note_calls(message);
        let is_subagents = message.is_true("isSidechain");
        if let (Body::User(user), true) = (&message.body, !is_subagents && was_typed(message)) {
            let text = user.texts().last()?;
            // The CLI writes a command down when it has run. Some releases also wrote it when it was typed.
            let typed = std::mem::replace(&mut self.command, user.command().map(|_| text.trim().to_owned()));
            if typed.is_some() && typed == typed_command(text) {
                return Some(Rewrite::Skip);
            }
        }
        let own = str::from_utf8(frame.bytes).ok()?;
        let mut line = as_seen::on_the_wire(message).map_or(Cow::Borrowed(own), Cow::Owned);
        // What the model wrote was never coloured, and a code in a tool's input is data.
        if !matches!(message.body, Body::Assistant(_))
            && let Cow::Owned(plain) = as_seen::without_escaped_colours(&line)
        {
            line = plain.into();
        }
        if is_subagents {
            let call = serde_json::Value::from(self.call_for(message));
            line = format!("{},\"parent_tool_use_id\":{call}}}", line.trim_end().strip_suffix('}')?).into();
        }
        if let Cow::Owned(line) = line { Some(Rewrite::Replace(line)) } else { None }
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
