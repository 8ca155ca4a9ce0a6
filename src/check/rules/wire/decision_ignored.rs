use rustc_hash::FxHashMap;

use crate::capture::Line;
use crate::check::rules::prelude::*;
use crate::protocol::decisions::{Question, Ruling};
use crate::protocol::{Request, Response, fingerprint, wording};

#[derive(Default)]
pub struct DecisionIgnored {
    /// The hooks and permissions that wait for their answers, by id.
    questions: FxHashMap<String, Question>,
    /// What has been decided about each call, by its id, and about the turn.
    calls: FxHashMap<String, Vec<Duty>>,
    turn: Vec<Duty>,
    /// The id of the model's latest message in this turn, and how many calls it has.
    reply: Option<(u64, usize)>,
    /// The prompt that hooks were asked about in this turn, and whether there was another.
    prompt: Option<(u64, bool)>,
}

/// Something that an answer binds the CLI to.
struct Duty {
    decision: Ruling,
    request: String,
    event: String,
    place: Place,
    since: u64,
}

impl Rule for DecisionIgnored {
    const ABOUT: About = About {
        name: "decision-ignored",
        level: Error,
        judges: &[],
        broken_when: "The CLI goes against a sound answer to a hook or a permission. It runs a tool that was denied, \
            deferred, or to be asked about, or with the input that was replaced. It asks the model after a stop or a \
            blocked prompt, ends a turn that was to go on, or compacts though that was blocked.",
        but_not: "Events on which the field has no effect, such as `continue` after a tool that failed. An answer that \
            another one overtook. A `Stop` hook that has blocked too often. Hooks that are commands, since the \
            wire does not tell which of them are `async`, and so decide nothing.",
        why: "A guard that the client relies on does not hold.",
        fix: "Interrupt the turn when you see it go on, and try another release of the CLI.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        // `answer-ignored` reports an answer that the CLI rejects.
        if let Record::Line(Line { side: Side::Stderr, bytes, .. }) = entry.record
            && wording::tells_of_failed_hook(bytes)
        {
            (self.calls, self.turn) = Default::default();
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            // Without the client's lines there are no answers.
            _ if !ledger.client_spoke => {}
            Body::Stream(event) => {
                if let EventBody::MessageStart { id: Some(id) } = &event.body {
                    self.replied(id, message, entry, ledger, tally);
                }
            }
            Body::Response(response) if side == Side::Client => self.answered(response, entry, ledger, tally),
            _ if side == Side::Client => {}
            Body::Assistant(assistant) if !assistant.is_synthetic() => {
                assistant.id.iter().for_each(|id| self.replied(id, message, entry, ledger, tally));
            }
            Body::Request(request) => self.asked(request, entry, ledger, tally),
            Body::Cancel(id) => self.withdraw(id),
            Body::User(_) if !self.calls.is_empty() => self.returned(message, entry, ledger, tally),
            Body::System(System::CompactBoundary) => {
                report(take(&mut self.turn, &Ruling::KeepContext), "the CLI compacted", entry, ledger, tally);
            }
            // The CLI says so when it gives up on a hook that always blocks.
            Body::System(System::Other) if !self.turn.is_empty() && message.get("content").is_some() => {
                take(&mut self.turn, &Ruling::GoOn);
            }
            Body::Result(result) => {
                let is_free = result.is_clean() && ledger.ended.as_ref().is_some_and(|turn| !turn.is_interrupted);
                if is_free && take(&mut self.turn, &Ruling::Stop).is_none() {
                    report(take(&mut self.turn, &Ruling::GoOn), "the turn ended", entry, ledger, tally);
                }
                *self = Self { questions: std::mem::take(&mut self.questions), ..Self::default() };
            }
            // A turn whose `result` was lost binds no later one.
            Body::System(System::Init) if self.reply.is_some() => (self.turn, self.reply) = Default::default(),
            _ => {}
        }
    }
}

impl DecisionIgnored {
    fn replied(&mut self, id: &str, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if message.parent.is_some() {
            return;
        }
        let id = fingerprint(id);
        if self.reply.is_none_or(|(known, _)| known != id) {
            self.reply = Some((id, 0));
            report(take(&mut self.turn, &Ruling::Stop), "the model was asked", entry, ledger, tally);
            take(&mut self.turn, &Ruling::GoOn);
        }
        let calls = message.parts().iter().filter(|part| matches!(part, Part::ToolUse(_))).count();
        self.reply.iter_mut().for_each(|(_, count)| *count += calls);
    }

    fn asked(&mut self, request: &Request, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Some((question, input)) = Question::of(request) else { return };
        if let Some(duties) = question.call.as_ref().and_then(|call| self.calls.get_mut(call))
            && question.event != "PreToolUse"
        {
            let is_stale = |duty: &Duty| matches!((&duty.decision, input), (Ruling::Replace(old), Some(input)) if old.is_in(input));
            let stale = duties.iter().position(is_stale).map(|at| duties.remove(at));
            report(stale, "the call kept its old input", entry, ledger, tally);
            if question.is_permission() {
                take(duties, &Ruling::Ask);
            }
        }
        match &*question.event {
            // The model may have been asked, and said nothing.
            "Stop" if question.is_repeat => drop(take(&mut self.turn, &Ruling::GoOn)),
            "PreCompact" => drop(take(&mut self.turn, &Ruling::KeepContext)),
            "UserPromptSubmit" => {
                let (first, has_other) = self.prompt.get_or_insert((question.prompt, false));
                *has_other |= *first != question.prompt;
                self.turn.retain(|duty| !*has_other || duty.event != question.event);
            }
            _ => {}
        }
        self.questions.insert(request.id.to_string(), question);
    }

    fn answered(&mut self, response: &Response, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Some(question) = self.questions.remove(&*response.id) else { return };
        let is_heard = response.succeeded && ledger.unusable_answer.is_none() && ledger.eof.is_none();
        let Some(answer) = response.payload.filter(|_| is_heard) else { return };
        // A prompt that joins others is dropped alone, and their turn goes on.
        let is_joined = self.reply.is_some() || self.prompt.is_some_and(|(_, has_other)| has_other);
        if question.event == "UserPromptSubmit" && is_joined {
            return;
        }
        tally.checks += 1;
        for (decision, span) in question.decisions(answer) {
            let duties = match (&decision, &question.call) {
                (Ruling::Stop | Ruling::GoOn | Ruling::KeepContext, _) => &mut self.turn,
                (_, Some(call)) => self.calls.entry(call.clone()).or_default(),
                (_, None) => continue,
            };
            // A later answer may replace the input again.
            if matches!(decision, Ruling::Replace(_) | Ruling::Allow) {
                duties.retain(|duty| !matches!(duty.decision, Ruling::Replace(_)));
            }
            if !duties.iter().any(|duty| duty.decision == decision) {
                let (request, event) = (response.id.to_string(), question.event.clone());
                duties.push(Duty { decision, request, event, place: Place::new(entry, span), since: ledger.now });
            }
        }
    }

    /// The answer crossed the CLI's cancel.
    fn withdraw(&mut self, request: &str) {
        self.questions.remove(request);
        let all = self.calls.values_mut().chain([&mut self.turn]);
        all.for_each(|duties| duties.retain(|duty| duty.request != request));
    }

    fn returned(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        for part in message.parts() {
            let Part::ToolResult(result) = part else { continue };
            let Some(mut duties) = self.calls.remove(&*result.id).filter(|_| !result.is_error) else { continue };
            let is_allowed = take(&mut duties, &Ruling::Allow).is_some();
            let is_alone = message.parent.is_none() && matches!(self.reply, Some((_, 1)));
            let asks_client = ledger.header.flag("--permission-prompt-tool") == Some("stdio");
            let is_broken = |duty: &Duty| match duty.decision {
                Ruling::Deny => !is_allowed || duty.event == "PreToolUse",
                Ruling::Defer => is_alone,
                Ruling::Ask => asks_client,
                _ => false,
            };
            let broken = duties.iter().position(is_broken).map(|at| duties.remove(at));
            let stop = take(&mut duties, &Ruling::StopAfterCall).filter(|_| broken.is_none());
            self.turn.extend(stop.map(|duty| Duty { decision: Ruling::Stop, ..duty }));
            // The turn's going on is then part of the same fault.
            self.turn.retain(|duty| broken.as_ref().is_none_or(|broken| broken.request != duty.request));
            report(broken, "the tool ran", entry, ledger, tally);
        }
    }
}

/// Takes away every duty of that kind, and gives the first.
fn take(duties: &mut Vec<Duty>, decision: &Ruling) -> Option<Duty> {
    duties.extract_if(.., |duty| duty.decision == *decision).reduce(|first, _| first)
}

#[inline]
fn report(duty: Option<Duty>, what: &str, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
    let is_clear =
        |duty: &Duty| !ledger.is_damaged(Side::Cli, duty.since) && !ledger.is_damaged(Side::Client, duty.since);
    if let Some(Duty { decision, event, place, .. }) = duty.filter(is_clear) {
        let message = format!("{what}, though the answer to {} {}", quoted(&event), decision.words());
        tally.report(Blame::Cli, Place::of(entry), message).label("this goes against it").related(&place, "the answer");
    }
}
