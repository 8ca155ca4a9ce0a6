//! The causal order of a capture, as text that is the same however its lines interleave.
//!
//! The main thread's turns are one sequence. Whatever runs beside them, such as a tool call, a control request or a
//! subagent, has a lane of its own. Only the order inside a lane counts, and not which lane went first.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::change::Change;
use super::chunked_text::{ChunkedText, Digest};
use super::hunk::{Hunk, TextLine};
use super::name::Verb;
use crate::capture::{Position, Side};
use crate::protocol::path::FieldPath;
use crate::protocol::{Body, EventBody, Message, Part, System};
use crate::text;

/// How many lanes may be open, and how many different ones are told apart by their text.
const OPEN_LIMIT: usize = 20_000;
const DISTINCT_LIMIT: usize = 1000;
const LANE_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Call,
    Request(Side),
    Task,
    Hook,
    Subagent,
}

#[derive(Default)]
struct LaneText {
    text: String,
    /// The line of each step in the text.
    lines: Vec<Position>,
    /// A hash of the steps past `LANE_BYTES`.
    rest: Option<Digest>,
    /// The main thread's round in which it began.
    round: u64,
}

#[derive(Default)]
pub struct Order {
    sequence: ChunkedText,
    last: String,
    /// The line being observed.
    here: Position,
    /// Goes up with each model message and each result on the main thread.
    round: u64,
    message_id: String,
    open_block: String,
    /// The CLI's notes to the model, which like tool results can come inside the open message.
    notes: usize,
    last_note: Position,
    lanes: FxHashMap<(Lane, String), LaneText>,
    /// How many lanes have ended with each text, with the lines of the first, and how many with a text that there was
    /// no room for.
    ended: BTreeMap<String, (u64, Vec<Position>)>,
    uncounted: u64,
}

impl Order {
    pub fn new(sequence: ChunkedText) -> Self {
        Self { sequence, ..Self::default() }
    }

    pub fn observe(&mut self, side: Side, kind: &str, message: &Message, at: Position) {
        self.here = at;
        let other = if side == Side::Cli { Side::Client } else { Side::Cli };
        match &message.body {
            Body::Request(request) => {
                self.step(Lane::Request(side), &request.id, kind);
                if let Some(call) = request.fields.string_at("tool_use_id").filter(|call| self.is_open(call)) {
                    self.step(Lane::Call, &call, kind);
                }
            }
            Body::Response(response) => {
                let step = if response.succeeded { kind.to_owned() } else { format!("{kind}(error)") };
                self.end(Lane::Request(other), &response.id, &step);
            }
            Body::Cancel(id) => self.end(Lane::Request(side), id, kind),
            _ if side == Side::Client => {}
            Body::Stream(event) if message.parent.is_none() => self.stream(kind, &event.body),
            Body::Assistant(assistant) => {
                if message.parent.is_none() {
                    self.begin_message(assistant.id.as_deref().unwrap_or(""));
                }
                assistant.parts.iter().for_each(|part| self.block(kind, part, message.parent()));
            }
            Body::User(user) if !user.is_replay => self.user(&user.parts, message.parent()),
            Body::System(system) => self.system(kind, system, message),
            Body::Result(result) => {
                self.round += 1;
                self.turn_step(&detailed(kind, result.subtype.as_deref().unwrap_or("")));
            }
            Body::Reset => self.turn_step(kind),
            _ => {}
        }
    }

    fn stream(&mut self, kind: &str, event: &EventBody) {
        match event {
            EventBody::MessageStart { id } => {
                self.begin_message(id.as_deref().unwrap_or(""));
                self.push(kind);
            }
            EventBody::BlockStart { part, .. } => {
                self.open_block = part.as_ref().map_or("", Part::kind).into();
                self.push(&detailed(kind, &self.open_block));
            }
            EventBody::BlockDelta { kind: delta, .. } => {
                let repeated = self.last.strip_prefix(kind).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
                if repeated != Some(delta) {
                    self.push(&detailed(kind, delta));
                }
            }
            EventBody::BlockStop { .. } => self.push(&detailed(kind, &self.open_block)),
            EventBody::MessageStop => self.push(kind),
            EventBody::Other if kind.ends_with("/message_delta") => self.push(kind),
            EventBody::Other => {}
        }
    }

    fn block(&mut self, kind: &str, part: &Part, parent: Option<&str>) {
        let step = detailed(kind, part.kind());
        match parent {
            Some(parent) => self.step(Lane::Subagent, parent, &format!("subagent/{step}")),
            None => self.push(&step),
        }
        if let Part::ToolUse(call) = part
            && !call.is_server_side()
        {
            self.step(Lane::Call, &call.id, "tool_use");
        }
    }

    fn user(&mut self, parts: &[Part], parent: Option<&str>) {
        let mut is_note = parent.is_none();
        for part in parts {
            let Part::ToolResult(result) = part else { continue };
            let began = self.lanes.get(&(Lane::Call, result.id.to_string())).map(|steps| steps.round);
            let is_late = parent.is_none() && began.is_some_and(|round| round != self.round);
            self.end(
                Lane::Call,
                &result.id,
                if is_late { "tool_result(after-the-model-went-on)" } else { "tool_result" },
            );
            is_note = false;
        }
        if is_note {
            (self.notes, self.last_note) = (self.notes + 1, self.here);
        }
    }

    fn system(&mut self, kind: &str, system: &System, message: &Message) {
        let id = |key| message.string(key).unwrap_or_default();
        match system {
            System::TaskStarted { .. } => self.step(Lane::Task, &id("task_id"), kind),
            System::TaskEnded { .. } => self.end(Lane::Task, &id("task_id"), kind),
            System::Hook if kind.ends_with("_started") => self.step(Lane::Hook, &id("hook_id"), kind),
            System::Hook if kind.ends_with("_response") => self.end(Lane::Hook, &id("hook_id"), kind),
            // A change of mode comes from a tool or a control request, beside the turn.
            System::ModeChanged => {}
            _ if message.parent.is_some() => {}
            System::Status(status) => {
                let step = detailed(kind, status.as_deref().unwrap_or("null"));
                // A slow status is said again now and then.
                if step != self.last {
                    self.turn_step(&step);
                }
            }
            System::Init | System::CompactBoundary | System::ApiRetry => self.turn_step(kind),
            _ => {}
        }
    }

    fn begin_message(&mut self, id: &str) {
        if id != self.message_id {
            self.flush_notes();
            (self.round, self.message_id) = (self.round + 1, id.into());
        }
    }

    fn turn_step(&mut self, step: &str) {
        self.flush_notes();
        self.push(step);
    }

    fn flush_notes(&mut self) {
        (0..std::mem::take(&mut self.notes)).for_each(|_| self.push_from("user", self.last_note));
    }

    fn push(&mut self, step: &str) {
        self.push_from(step, self.here);
    }

    fn push_from(&mut self, step: &str, at: Position) {
        self.sequence.push(step, &[at]);
        step.clone_into(&mut self.last);
    }

    fn is_open(&self, call: &str) -> bool {
        self.lanes.contains_key(&(Lane::Call, call.into()))
    }

    fn step(&mut self, lane: Lane, id: &str, step: &str) {
        if self.lanes.len() >= OPEN_LIMIT {
            self.close_lanes();
        }
        let steps =
            self.lanes.entry((lane, id.into())).or_insert(LaneText { round: self.round, ..LaneText::default() });
        steps.lines.extend((steps.text.len() < LANE_BYTES).then_some(self.here));
        match steps.text.len() {
            0 => steps.text = step.into(),
            1..LANE_BYTES => steps.text.extend([" → ", step]),
            _ => steps.rest = Some(steps.rest.unwrap_or_default().and(step)),
        }
    }

    fn end(&mut self, lane: Lane, id: &str, step: &str) {
        self.step(lane, id, step);
        if let Some(steps) = self.lanes.remove(&(lane, id.into())) {
            self.count(steps);
        }
    }

    fn count(&mut self, steps: LaneText) {
        let text = steps.text + &steps.rest.map(|rest| format!(" → #{}", rest.short())).unwrap_or_default();
        self.ended.entry(text).or_insert((0, steps.lines)).0 += 1;
        // Dropping the last in sort order leaves the same ones, whichever came first.
        if self.ended.len() > DISTINCT_LIMIT {
            self.uncounted += self.ended.pop_last().map_or(0, |(_, (count, _))| count);
        }
    }

    /// Whether a request was answered before the client stopped the CLI is a matter of timing.
    pub fn take_for_answered(&mut self, asker: Side, id: &str, response_kind: &str) {
        self.end(Lane::Request(asker), id, response_kind);
    }

    /// A process has ended.
    pub fn close_lanes(&mut self) {
        std::mem::take(&mut self.lanes).into_values().for_each(|steps| self.count(steps));
    }

    pub fn finish(mut self) -> ChunkedText {
        self.flush_notes();
        self.close_lanes();
        let uncounted = (self.uncounted > 0).then(|| ("others".to_owned(), (self.uncounted, Vec::new())));
        for (steps, (count, lines)) in self.ended.into_iter().chain(uncounted) {
            self.sequence.push(&if count == 1 { steps } else { format!("{steps} ×{count}") }, &lines);
        }
        self.sequence
    }
}

fn detailed(kind: &str, detail: &str) -> String {
    if detail.is_empty() { kind.into() } else { format!("{kind}({})", text::clipped(detail, 60)) }
}

/// If the hunk begins with an exchange whose count differs: its first step, and how often it came before and now.
pub fn recount(hunk: &Hunk) -> Option<(&str, [usize; 2])> {
    let [old, new] = [hunk.old.first()?, hunk.new.first()?].map(|TextLine { text: line, .. }| {
        line.rsplit_once(" ×").and_then(|(steps, count)| Some((steps, count.parse().ok()?))).unwrap_or((line, 1))
    });
    let first = old.0.split(" → ").next()?;
    (old.0 == new.0 && old.1 != new.1).then_some((first, [old.1, new.1]))
}

/// Whether a step of the main thread has moved, besides those that came or went.
pub fn has_moved_step(hunk: &Hunk) -> bool {
    let stays = |line: &&TextLine| !line.text.contains(' ') && !hunk.words.contains(&line.text);
    let steps = |lines: &[TextLine]| Vec::from_iter(lines.iter().filter(stays).map(|line| line.text.clone()));
    hunk.edits.iter().any(|[old, new]| steps(&hunk.old[old.clone()]) != steps(&hunk.new[new.clone()]))
}

/// The kinds whose lines came or went or, if none did, moved.
pub fn kinds_in(hunk: &Hunk) -> Vec<FieldPath> {
    let has_moved = hunk.words.iter().all(|word| word == "→");
    let lines: Vec<_> = match has_moved {
        true => hunk.old.iter().chain(&hunk.new).map(|line| &line.text).collect(),
        false => hunk.words.iter().collect(),
    };
    let steps =
        lines.iter().flat_map(|line| line.split_whitespace()).filter(|word| word.starts_with(char::is_lowercase));
    let kinds: BTreeSet<_> = steps.filter_map(|step| step.trim_start_matches("subagent/").split('(').next()).collect();
    kinds.into_iter().map(FieldPath::of_kind).collect()
}

/// Whether the words that came or went are all steps of these kinds. Arrows alone mean that steps have moved.
pub fn are_all_about(words: &[String], is_kind: impl Fn(&str) -> bool) -> bool {
    let mut steps = words.iter().filter(|word| *word != "→").peekable();
    let is_about = |step: &String| step.trim_start_matches("subagent/").trim_end_matches(')').split('(').any(&is_kind);
    steps.peek().is_some() && steps.all(is_about)
}

/// Whether a change of order is about the kind of message, block or delta that has vanished from one of its captures.
pub fn tells_loss(order: &Change, vanished: &Change) -> bool {
    let kind = vanished.name.path().and_then(FieldPath::last_kind);
    let is_step = |word: &String| are_all_about(std::slice::from_ref(word), |it| Some(it) == kind);
    order.name.verb == Verb::Order
        && vanished.captures.iter().all(|capture| order.captures.contains(capture))
        && order.words.iter().any(is_step)
}
