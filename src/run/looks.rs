//! Looks at what a live client shows.
//!
//! A client lags the wire, and can't say when it has caught up. So its view is asked for until it breaks no rule anew,
//! or time is up. That would hide what is wrong only for a while, so at some moments the CLI's next line is held.

use std::time::Duration;

use serde_json::Value;

use super::Runner;
use super::patience::Wish;
use super::stage::{Halt, Stage};
use crate::check::config::ClientKind;
use crate::check::exchange::Ability;
use crate::check::look::Look;
use crate::check::replay::LiveJudge;
use crate::check::rules::{Finding, Lacks, Shows};
use crate::check::skip::Skip;
use crate::check::view::{BlockKind, View};
use crate::clients::{Action, Decision};

/// How long a view may stay wrong in a way that no lag explains.
const WRONG_VIEW_WAIT: Duration = Duration::from_millis(1500);
/// A driver that takes longer to answer while a line is held is waiting for the turn to go on.
pub const HELD_VIEW: Wish =
    Wish { name: "answer `view` during a turn", limit: Duration::from_secs(3), is_start: false };

#[derive(Clone, Copy)]
enum Occasion {
    TurnBegins,
    TextStreamed,
    /// Thinking, or a call's input.
    OtherStreamed,
    ToolRuns,
    TurnEnds,
    /// A request was cancelled, Stop was acknowledged, or compaction began.
    AfterNews,
}

impl Occasion {
    /// How often it is looked at in one scenario.
    fn looks(self) -> u8 {
        if matches!(self, Self::TurnBegins | Self::OtherStreamed) { 1 } else { 3 }
    }
}

pub struct Looks {
    judge: LiveJudge,
    /// How far the judge has read: into which process of the conversation, and how many of its records.
    read: (usize, usize),
    /// The CLIs' lines wait.
    pub is_holding: bool,
    pub is_looking: bool,
    /// The client has not answered the last `view` yet.
    is_asked: bool,
    asked: u64,
    occasions: [u8; 6],
    /// The process that the client closed, to stop a turn or to resume. What that CLI still says is not judged.
    pub closed_process: Option<usize>,
    /// A wrong view is taken for wrong as soon as the client's usual time is up.
    pub is_hurried: bool,
}

impl Looks {
    pub fn new(runner: &Runner) -> Self {
        Self {
            judge: LiveJudge::new(runner.features.profile.clone(), runner.config),
            read: (0, 0),
            is_holding: false,
            is_looking: false,
            is_asked: false,
            asked: 0,
            occasions: [0; 6],
            closed_process: None,
            is_hurried: false,
        }
    }
}

impl Stage<'_> {
    /// Whether there is a view to ask for, and a conversation to hold it against.
    fn can_look(&self) -> bool {
        let has_view = self.runner.client.is_some_and(|client| client.kind != ClientKind::Run);
        let current = self.traffic.conversation.last().copied();
        has_view && !self.has_exited() && current.is_some() && current != self.looks.closed_process
    }

    /// Where a line break would send the prompt, the person types a space.
    pub fn as_typed(&mut self, prompt: &str) -> Result<String, Halt> {
        let mut asked = self.traffic.current().into_iter().flat_map(|process| &process.wire.cli_requests);
        let is_terminal = self.runner.client.is_some_and(|client| client.kind == ClientKind::Terminal);
        // An input box changes or drops these.
        let is_lost = self.runner.features.profile.lacks(Lacks::Choices)
            && prompt.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
        if is_terminal && asked.any(|it| it.message["request"]["subtype"] == "can_use_tool") {
            return Err(Halt::Skipped(Skip::Keys("type a prompt while a question has the keyboard")));
        } else if !is_lost && self.program.as_ref().is_none_or(|program| program.can_type(prompt)) {
            return Ok(prompt.into());
        } else if self.played.is_some() {
            return Err(Halt::Skipped(Skip::Keys("type a prompt with line breaks or control characters")));
        }
        self.has_departed = true;
        Ok(prompt.replace(char::is_control, " "))
    }

    /// Keys and buttons answer whichever request is on the screen, and only with yes or no.
    pub fn check_choice(&self, id: &Value, decision: &Decision) -> Result<(), Halt> {
        let waiting = self.traffic.current().into_iter().flat_map(|process| &process.wire.cli_requests);
        let mut asked = waiting.map(|it| &it.message).filter(|it| it["request"]["subtype"] == "can_use_tool");
        match asked.position(|request| request["request_id"] == *id) {
            _ if !self.runner.features.profile.lacks(Lacks::Choices) => Ok(()),
            _ if decision.answers.is_some() => Err(Halt::Skipped(Skip::Keys("choose the answer to a question"))),
            Some(1..) => Err(Halt::Skipped(Skip::Keys("answer a later request first"))),
            _ => Ok(()),
        }
    }

    /// Holds the message, if the moment before it is one to look at.
    pub async fn look_before(&mut self, index: usize, message: &Value) -> Result<(), Halt> {
        let (process, shows) = (&self.traffic.processes[index], &self.runner.features.profile.shows);
        // A client may rightly do nothing until its request is answered.
        let is_free = process.wire.client_requests.is_empty() && !process.is_in_own_turn && !process.was_signalled;
        let is_current = self.traffic.conversation.last() == Some(&index) && process.wire.is_in_turn;
        let last = process.received.last().unwrap_or(&Value::Null);
        let is_stopping = || process.request("interrupt").is_some();
        let occasion = match message["type"].as_str().unwrap_or_default() {
            _ if self.looks.is_looking || !is_free || !is_current || !self.can_look() => return Ok(()),
            _ if last["type"] == "control_cancel_request" || last["status"] == "compacting" => Occasion::AfterNews,
            _ if last["type"] == "control_response" && is_stopping() => Occasion::AfterNews,
            _ if !message["parent_tool_use_id"].is_null() => return Ok(()),
            "assistant" if last["event"]["delta"]["type"] == "text_delta" => Occasion::TextStreamed,
            "stream_event" | "assistant" if last["subtype"] == "init" || last["status"] == "requesting" => {
                Occasion::TurnBegins
            }
            "assistant" if last["type"] == "stream_event" => Occasion::OtherStreamed,
            "user" if message["message"]["content"][0]["type"] == "tool_result" => Occasion::ToolRuns,
            "result" => Occasion::TurnEnds,
            _ => return Ok(()),
        };
        let count = &mut self.looks.occasions[occasion as usize];
        if *count == occasion.looks() || *shows == [Shows::Text] || self.runner.patience.never_came(HELD_VIEW.name) {
            return Ok(());
        }
        *count += 1;
        self.looks.is_holding = true;
        let looked = self.look_until(true, |_, _| true).await;
        self.looks.is_holding = false;
        looked
    }

    /// A driver that takes no action during a turn may not read its stdin until the turn is over. A terminal and a page
    /// always do.
    pub fn client_listens(&self) -> bool {
        let is_in_turn = self.traffic.current().is_some_and(|process| process.is_in_turn());
        let acts = self.runner.can(Ability::Answer) || self.runner.can(Ability::Interrupt);
        !is_in_turn || acts || self.runner.features.profile.lacks(Lacks::Choices)
    }

    pub async fn look(&mut self) -> Result<(), Halt> {
        if self.client_listens() { self.look_until(false, |_, _| true).await } else { Ok(()) }
    }

    /// Also waits until `is_ready` holds. Only the last view counts.
    pub async fn look_until(&mut self, is_midway: bool, is_ready: impl Fn(&Self, &View) -> bool) -> Result<(), Halt> {
        self.looks.is_looking = true;
        let looked = self.poll_view(is_midway, is_ready).await;
        self.looks.is_looking = false;
        looked
    }

    async fn poll_view(&mut self, is_midway: bool, is_ready: impl Fn(&Self, &View) -> bool) -> Result<(), Halt> {
        if is_midway {
            self.let_client_settle().await?;
        }
        let (began, patience, mut interval) = (self.clock.now, &self.runner.patience, Duration::from_millis(5));
        while self.can_look() {
            let Some(mut view) = self.view(is_midway).await? else { break };
            // A client may show a prompt that it keeps until the turn is over.
            let is_kept = |text: &str| self.prompts.waiting.iter().any(|typed| text.contains(typed));
            view.blocks.retain(|block| block.kind != BlockKind::Prompt || !is_kept(&block.text));
            let (is_ready, look) = (is_ready(self, &view), Look { view, stderr: None, is_midway });
            let faults = self.trial(&look);
            let fault = faults.iter().min_by_key(|fault| fault.may_be_lag);
            let name = fault.map_or("show what it is asked", |fault| &fault.message);
            let mut wish = Wish { name, limit: self.timeout(), is_start: false };
            if fault.is_some_and(|fault| !fault.may_be_lag) {
                wish.limit = wish.limit.min(patience.usual(wish) + WRONG_VIEW_WAIT);
            }
            let limit = if self.looks.is_hurried { patience.usual(wish) } else { patience.limit(wish) };
            let is_right = is_ready && fault.is_none();
            // The answer that it waits for is held too.
            if !is_right && is_midway && self.traffic.current().is_some_and(|it| !it.wire.client_requests.is_empty()) {
                break;
            }
            if is_right || self.is_overdue(began, limit) {
                patience.learn(wish, is_right.then(|| self.clock.now - began.max(self.moved_at)));
                self.keep(&look);
                break;
            }
            self.pause(interval).await?;
            interval = (interval * 2).min(Duration::from_millis(250));
        }
        Ok(())
    }

    /// Lets the client act on the lines that it has, which may make its view wrong.
    pub async fn let_client_settle(&mut self) -> Result<(), Halt> {
        let (end, mut sleepy_samples) = (self.clock.now + Duration::from_millis(200), 0);
        while sleepy_samples < 2 && self.clock.now < end {
            let activity = self.activity(false);
            sleepy_samples = if activity.is_some_and(|it| it.is_awake) { 0 } else { sleepy_samples + 1 };
            self.pause(Duration::from_millis(if activity.is_some() { 3 } else { 25 })).await?;
        }
        Ok(())
    }

    /// Nothing if the client does not answer while a line is held.
    pub async fn view(&mut self, is_held: bool) -> Result<Option<View>, Halt> {
        let answer = |stage: &mut Self| stage.program.as_mut()?.view.take();
        loop {
            // The answer to an earlier question is out of date.
            let is_stale = std::mem::replace(&mut self.looks.is_asked, true);
            if !is_stale {
                self.looks.asked += 1;
                self.tell(&Action::View { id: self.looks.asked });
            }
            let view = match is_held {
                true => self.until(|stage| stage.runner.patience.limit(HELD_VIEW), answer).await?,
                false => Some(self.demand("answer `view`", answer).await?),
            };
            self.looks.is_asked = view.is_none();
            if view.is_none() {
                self.runner.patience.learn(HELD_VIEW, None);
            }
            if view.is_none() || !is_stale {
                return Ok(view);
            }
        }
    }

    fn trial(&mut self, look: &Look) -> Vec<Finding> {
        let (Looks { judge, read, .. }, conversation) = (&mut self.looks, &self.traffic.conversation);
        while let Some(process) = conversation.get(read.0).map(|index| &self.traffic.processes[*index]) {
            let is_last = read.0 + 1 == conversation.len();
            let end = read.1.max(if is_last { process.position() } else { process.records().len() });
            process.records()[read.1..end].iter().for_each(|record| judge.feed(record));
            *read = if is_last { (read.0, end) } else { (read.0 + 1, 0) };
            if is_last {
                break;
            }
        }
        judge.trial(look)
    }

    /// Adds the look to the recording, where the judge has tried it.
    fn keep(&mut self, look: &Look) {
        let (process, at) = self.looks.read;
        if let Some(index) = self.traffic.conversation.get(process) {
            self.traffic.processes[*index].remark_at(at, &look.remark());
        }
    }

    /// What a program that takes one prompt has printed goes at the end of its recording.
    pub fn keep_printed(&mut self) {
        if let Some((program, index)) = self.program.as_ref().zip(self.traffic.conversation.last()) {
            self.traffic.processes[*index].remark(&program.printed().remark());
        }
    }
}
