//! Which steps of a fitting are done, which one a client's line is, and what may be played out of turn.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fitting::Fitting;
use super::processes::{Action, RecordedStep, Role};
use super::sent::{Kind, Sent};

pub struct Progress {
    pub fitting: Fitting,
    done: Vec<bool>,
    /// The first step that is not done.
    head: usize,
    /// The responses that the live client is waiting for, each with its request.
    pending_responses: BTreeMap<usize, usize>,
    /// The steps that the client must send, and the `result`s. The next of them is asked for at every step.
    required: Vec<usize>,
    results: Vec<usize>,
    has_begun: bool,
}

impl Progress {
    pub fn new(fitting: Fitting) -> Self {
        let count = fitting.steps.len();
        Self {
            done: vec![false; count],
            required: (0..count).filter(|at| fitting.expected(*at).is_some() && !fitting.is_optional(*at)).collect(),
            results: (0..count).filter(|at| fitting.steps[*at].is_result()).collect(),
            fitting,
            head: 0,
            pending_responses: BTreeMap::new(),
            has_begun: false,
        }
    }

    pub fn head(&self) -> Option<usize> {
        self.open().next()
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        (self.head..self.done.len()).filter(|at| !self.done[*at])
    }

    fn unmet(&self) -> impl Iterator<Item = (usize, &Sent)> {
        self.open().filter_map(|at| Some((at, self.fitting.expected(at)?)))
    }

    pub fn finish(&mut self, at: usize) {
        self.done[at] = true;
        self.pending_responses.remove(&at);
        self.head = self.head().unwrap_or(self.done.len());
    }

    /// Leaves out a step of the client's, and the response to it.
    pub fn skip(&mut self, at: usize) {
        self.finish(at);
        if let Some(response) = self.fitting.responses.get(&at) {
            self.finish(*response);
        }
    }

    pub fn meet(&mut self, at: usize) {
        self.finish(at);
        self.has_begun |= self.fitting.expected(at).is_some_and(|sent| sent.kind != Kind::Initialize);
        self.pending_responses.extend(self.fitting.responses.get(&at).map(|response| (*response, at)));
        // A client that goes on without an optional step is not going to wait for it.
        let is_prompt = self.fitting.expected(at).is_some_and(|sent| sent.kind == Kind::Prompt);
        let earlier = self.open().take_while(|earlier| *earlier < at);
        let passed = |earlier: &usize| match self.fitting.expected(*earlier) {
            Some(sent) => self.fitting.is_optional(*earlier) && (is_prompt || sent.kind == Kind::Initialize),
            None => false,
        };
        let passed: Vec<_> = earlier.filter(passed).collect();
        passed.into_iter().for_each(|earlier| self.skip(earlier));
    }

    pub fn meet_signal(&mut self, name: &str) {
        let step = self.open().find(|at| self.is_signal(*at, name));
        step.inspect(|at| self.finish(*at));
    }

    /// Whether the signal came before the place where it was recorded.
    pub fn met_early(&self, name: &str) -> bool {
        (self.head..self.done.len()).any(|at| self.done[at] && self.is_signal(at, name))
    }

    fn is_signal(&self, at: usize, name: &str) -> bool {
        matches!(&self.fitting.steps[at].action, Action::Signal(recorded) if recorded == name)
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun || self.fitting.refused || (self.fitting.one_shot && self.fitting.inferred)
    }

    /// The next line that the client must send, or else the next `result`, which it must wait for.
    pub fn first_unplayed(&self) -> Option<&RecordedStep> {
        let next = |steps: &[usize]| {
            steps[steps.partition_point(|at| *at < self.head)..].iter().copied().find(|at| !self.done[*at])
        };
        next(&self.required).or_else(|| next(&self.results)).map(|at| &self.fitting.steps[at])
    }

    pub fn awaits(&self, kind: Kind) -> bool {
        self.unmet().any(|(_, sent)| sent.kind == kind)
    }

    /// The step that a live line is. Prompts keep their order, and all else may come early.
    pub fn find(&self, live: &Sent) -> Option<usize> {
        let is_inferred_request = self.fitting.inferred && live.kind == Kind::Request;
        let reach = self.unmet().take_while(|(_, sent)| !is_inferred_request || sent.kind != Kind::Prompt);
        let of_kind =
            reach.filter(|(_, sent)| sent.kind == live.kind && (live.kind != Kind::Answer || sent.id == live.id));
        let mut candidates = of_kind.take(if live.kind == Kind::Prompt { 1 } else { usize::MAX });
        let fits_any = self.fitting.inferred || (self.fitting.is_lenient && live.kind == Kind::Prompt);
        candidates.find(|(_, sent)| fits_any || sent.difference(live).is_none()).map(|(at, _)| at)
    }

    /// The step that the player cannot go on without.
    pub fn first_required(&self) -> usize {
        let is_required = |at: &usize| match &self.fitting.steps[*at].action {
            Action::Write(..) | Action::Exit(_) => false,
            Action::Infer(sent) => sent.kind != Kind::Initialize,
            _ => !self.fitting.is_optional(*at),
        };
        self.open().find(is_required).unwrap_or(self.head)
    }

    /// The step that a line which matches none was most likely meant to be.
    pub fn due(&self, live: &Sent) -> usize {
        let first = self.first_required();
        let awaited = self.open().skip_while(|at| *at < first).map_while(|at| Some((at, self.fitting.expected(at)?)));
        let alike = awaited.filter(|(_, sent)| sent.kind == live.kind);
        alike.min_by_key(|(_, sent)| sent.id != live.id).map_or(first, |(at, _)| at)
    }

    pub fn first_met_early(&self) -> Option<&RecordedStep> {
        let is_early =
            |at: &usize| self.done[*at] && self.fitting.expected(*at).is_some() && !self.fitting.is_optional(*at);
        (self.head..self.done.len()).find(is_early).map(|at| &self.fitting.steps[at])
    }

    /// Whether the recorded session ended while the CLI was still waiting for this answer.
    pub fn ended_unanswered(&self, request: &Value) -> bool {
        let last_mention = self.fitting.steps.iter().rev().find_map(|step| match &step.action {
            Action::Write(.., Role::Request { id, .. }) if id == request => Some(true),
            Action::Expect(sent) | Action::Infer(sent) if sent.id == *request => Some(false),
            _ => None,
        });
        last_mention == Some(true) && self.unmet().next().is_none()
    }

    /// The client may be holding its next line back until it has a response that the recorded client did not wait for.
    /// This gives the next line on the way to that response which depends on nothing that is still to come.
    pub fn playable_ahead(&self) -> Option<usize> {
        self.pending_responses.iter().find_map(|(response, request)| self.on_the_way(*request, *response))
    }

    fn on_the_way(&self, request: usize, response: usize) -> Option<usize> {
        let greets = self.fitting.expected(request).is_some_and(|sent| sent.kind == Kind::Initialize);
        let mut in_order = true;
        for at in self.open().take_while(|at| *at < response) {
            match &self.fitting.steps[at].action {
                Action::Write(.., Role::Aside | Role::Request { is_mcp: true, .. }) if in_order => return Some(at),
                Action::Write(.., Role::Response(_) | Role::Greeting(_)) => {}
                Action::Write(..) => in_order = false,
                Action::Expect(sent) | Action::Infer(sent) => match sent.kind {
                    Kind::Answer if in_order => return None,
                    Kind::Prompt | Kind::Answer if at < request && !greets => return None,
                    _ => {}
                },
                _ => return None,
            }
        }
        Some(response)
    }
}
