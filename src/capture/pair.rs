//! Merges a session's stdin file into its stdout file. Neither has times, so each line that the client sent
//! goes just before the first line that it caused, or just after the request that it answers.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::decode::{Visit, decode};
use super::entry::{Entry, Form};
use super::frames::{Frame, HeldFrame};
use crate::protocol::{Body, Message, System, TurnRole};

/// The index of the client's file.
pub const OUTBOUND: usize = 1;

/// The inbound and the outbound file, if `path` is one of the two and both exist.
pub fn files(path: &Path) -> Option<Vec<PathBuf>> {
    let stem = path.file_stem()?.to_str()?;
    let name = stem.strip_suffix("_inbound").or_else(|| stem.strip_suffix("_outbound"))?;
    let extension = path.extension()?.to_str()?;
    let files = ["inbound", "outbound"].map(|side| path.with_file_name(format!("{name}_{side}.{extension}")));
    files.iter().all(|file| file.is_file()).then(|| files.into())
}

pub fn is_outbound(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("_outbound"))
}

enum ClientLine {
    Prompt,
    /// The answer to the CLI's request with this id.
    Answer(String),
    Other,
}

#[derive(Default)]
pub struct Merger {
    waiting: VecDeque<(HeldFrame, ClientLine)>,
    /// How many lines have left `waiting`.
    sent: usize,
    /// The positions of the client's requests and answers, by id.
    requests: FxHashMap<String, usize>,
    answers: FxHashMap<String, usize>,
    prompts: VecDeque<usize>,
    asked: FxHashSet<String>,
    /// The position after the last answer whose request has been seen.
    due: usize,
    turn_is_open: bool,
    /// How many `init` lines are yet to come.
    turns_left: usize,
    /// A background task has ended, which starts a turn with no prompt.
    is_task_turn_due: bool,
    stopped: bool,
}

impl Merger {
    pub fn hold(&mut self, frame: Frame) -> ControlFlow<()> {
        let (position, mut role) = (self.waiting.len(), ClientLine::Other);
        let above_first = position == 0;
        decode(Form::Pair, OUTBOUND, frame, above_first, &mut |entry| {
            match entry.message().map(|(_, message)| &message.body) {
                Some(Body::User(_)) => {
                    self.prompts.push_back(position);
                    role = ClientLine::Prompt;
                }
                Some(Body::Request(request)) => drop(self.requests.entry(request.id.to_string()).or_insert(position)),
                Some(Body::Response(response)) => {
                    self.answers.entry(response.id.to_string()).or_insert(position);
                    role = ClientLine::Answer(response.id.to_string());
                }
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        self.waiting.push_back((frame.into(), role));
        ControlFlow::Continue(())
    }

    /// Takes a first look at an entry of the CLI's. That matters only if prompts may have been merged.
    pub fn survey(&mut self, entry: &Entry) -> ControlFlow<()> {
        let is_init = entry.message().is_some_and(|(_, message)| matches!(message.body, Body::System(System::Init)));
        self.turns_left += usize::from(is_init);
        if self.prompts.len() > 1 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Visits an entry of the CLI's, with whatever the client must have sent around it.
    pub fn interleave(&mut self, entry: &Entry, visit: Visit) -> ControlFlow<()> {
        let flow = match entry.message() {
            Some((_, message)) => self.around(entry, message, visit),
            None => visit(entry),
        };
        self.stopped = flow.is_break();
        flow
    }

    pub fn finish(mut self, visit: Visit) {
        if !self.stopped {
            let _ = self.send_up_to(usize::MAX, true, visit);
        }
    }

    fn around(&mut self, entry: &Entry, message: &Message, visit: Visit) -> ControlFlow<()> {
        match &message.body {
            Body::Response(response) => {
                let cause = self.requests.get(&*response.id).or(self.answers.get(&*response.id));
                self.send_up_to(cause.map_or(0, |position| position + 1), true, visit)?;
            }
            Body::System(System::TaskEnded { .. }) => self.is_task_turn_due = !self.turn_is_open,
            _ => {}
        }
        let role = message.turn_role();
        if role != TurnRole::Unrelated && !self.turn_is_open {
            if !std::mem::take(&mut self.is_task_turn_due) {
                // The CLI merges the prompts that wait, so the last turn takes all that are left.
                let prompt = if self.turns_left == 1 { self.prompts.back() } else { self.prompts.front() };
                self.send_up_to(prompt.map_or(0, |position| position + 1), false, visit)?;
            }
            self.turn_is_open = true;
        }
        visit(entry)?;
        self.turn_is_open &= role != TurnRole::Ends;
        match &message.body {
            Body::System(System::Init) => self.turns_left = self.turns_left.saturating_sub(1),
            Body::Request(request) => {
                self.asked.insert(request.id.to_string());
                self.due = self.due.max(self.answers.get(&*request.id).map_or(0, |position| position + 1));
                self.send_up_to(self.due, false, visit)?;
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    /// Unless `forced`, stops at an answer whose request is yet to come.
    fn send_up_to(&mut self, end: usize, forced: bool, visit: Visit) -> ControlFlow<()> {
        while self.sent < end {
            let is_early =
                |role: &ClientLine| matches!(role, ClientLine::Answer(id) if !forced && !self.asked.contains(id));
            let Some((frame, role)) = self.waiting.pop_front_if(|(_, role)| !is_early(role)) else { break };
            if let ClientLine::Prompt = role {
                self.prompts.pop_front();
                self.turn_is_open = true;
            }
            decode(Form::Pair, OUTBOUND, frame.frame(), self.sent == 0, visit)?;
            self.sent += 1;
        }
        ControlFlow::Continue(())
    }
}
