//! Waits for the CLI in a live client's session, and tells whose doing it is when something never comes.

use std::time::Duration;

use serde_json::Value;

use super::person::{BRIEF_WAIT, Person};
use super::session::{Run, Stop};
use crate::clients::{Ability, Decision};
use crate::run::{Move, Process};
use crate::scenario::{Pattern, kind_of};

const NEVER_ASKED: &str = "the client is never asked for the permission";

/// What a wait is for decides what it means if that does not come.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Result,
    Request,
    Other,
}

enum Outcome<T> {
    Found(T),
    Asks(Value, Decision),
    Skipped(String),
    Ended,
}

fn asks_permission(line: &Value) -> bool {
    line["type"] == "control_request" && line["request"]["subtype"] == "can_use_tool"
}

impl Person<'_, '_> {
    pub async fn wait_for_lines(&mut self, patterns: &[Pattern]) -> Result<(), Stop> {
        let Some(command) = self.process().map(|process| process.command.clone()) else { return Ok(()) };
        let (from, has_lines) = (self.cursor.1, command.flag("--output-format") == Some("stream-json"));
        for pattern in patterns {
            let awaited = match pattern {
                _ if pattern.is_for_result() => Awaited::Result,
                _ if pattern.is_for_request() => Awaited::Request,
                _ => Awaited::Other,
            };
            if has_lines && (!pattern.is_for_stream() || command.has_any(&["--include-partial-messages"])) {
                let find = |it: &Process| (from..it.received.len()).find(|at| pattern.matches(&it.received[*at]));
                let found = self.wait(&pattern.to_string(), awaited, |run| find(run.traffic.current()?.1)).await?;
                self.cursor.1 = self.cursor.1.max(found.map_or(0, |at| at + 1));
            } else if awaited == Awaited::Result {
                // The CLI prints its answer only as it exits, so no later reply may be held.
                self.run.scenario.spec.holds().for_each(|hold| self.run.api.release(hold));
                self.wait("the answer", awaited, |run| run.traffic.current()?.1.exit.as_ref().map(drop)).await?;
            } else if patterns.len() == 1 && self.run.scenario.spec.holds().next().is_some() {
                // This client is not sent the line. A scenario waits for one to learn that a reply is at its hold.
                self.wait_for_hold(None).await?;
            }
        }
        Ok(())
    }

    /// For a capture that is played back. If the lines never come, the client has left the capture's path, perhaps
    /// rightly. Then the person does nothing more, and the rules judge what there is.
    pub async fn wait_for_count(&mut self, count: usize) -> Result<(), Stop> {
        let is_asked = |run: &Run| run.traffic.current().is_some_and(|(_, it)| it.open_requests().next().is_some());
        let patience = |run: &Run| if is_asked(run) { run.timeout() } else { BRIEF_WAIT };
        let has_come = |run: &mut Run| {
            let (_, process) = run.traffic.current()?;
            let has_come = process.unrequested_count() >= count;
            (has_come || process.exit.is_some()).then_some(has_come)
        };
        if self.run.until(patience, has_come).await? != Some(true) {
            self.ahead = &[];
        }
        Ok(())
    }

    /// With no name, any hold will do.
    pub async fn wait_for_hold(&mut self, name: Option<&str>) -> Result<(), Stop> {
        let is_held = |run: &Run| run.held.iter().any(|held| name.is_none_or(|name| name == held)).then_some(());
        self.wait("a reply to come to its hold", Awaited::Other, is_held).await.map(drop)
    }

    /// Answers the permission request that the last wait found, or else the oldest that the person has not answered.
    pub async fn answer_next(&mut self, decision: &Decision) -> Result<(), Stop> {
        let (passed, answered) = (self.cursor.1, self.answered.clone());
        let next = |run: &Run| {
            let lines = &run.traffic.current()?.1.received;
            let mut candidates = lines[..passed.min(lines.len())].last().into_iter().chain(lines);
            candidates.find(|line| asks_permission(line) && !answered.contains(&line["request_id"])).cloned()
        };
        // Requests are not answered by default during this wait, since the plan says how to answer this one.
        let request = self.wait_answering("a permission request", Awaited::Request, false, next).await?;
        match request {
            Some(request) => self.answer(&request, decision).await,
            None => Ok(()),
        }
    }

    async fn wait<T>(
        &mut self,
        what: &str,
        awaited: Awaited,
        found: impl Fn(&Run) -> Option<T>,
    ) -> Result<Option<T>, Stop> {
        let mut turn = self.ahead.iter().take_while(|it| !matches!(it, Move::Prompt(_)));
        let is_planned = turn.any(|it| matches!(it, Move::Answer(_) | Move::Interrupt | Move::Kill));
        self.wait_answering(what, awaited, !is_planned && !self.has_stopped, found).await
    }

    /// Gives nothing if the process ended first, with good reason. A client may ask more than the scenario foresees,
    /// and with `allows_all` the person then allows it.
    async fn wait_answering<T>(
        &mut self,
        what: &str,
        awaited: Awaited,
        allows_all: bool,
        found: impl Fn(&Run) -> Option<T>,
    ) -> Result<Option<T>, Stop> {
        let patience = |run: &Run| match run.traffic.current() {
            Some((_, it)) if it.open_requests().next().is_some() => run.timeout(),
            Some((_, it)) if it.is_resting() && awaited != Awaited::Result => BRIEF_WAIT,
            _ => Duration::from_secs(run.scenario.spec.timeout.get().into()),
        };
        loop {
            let (plan, answered, can_answer) = (self.plan, &self.answered, self.can(Ability::Answer));
            let decision = |line: &Value| {
                let standing = plan.standing_answers.iter().find(|(to, _)| to.matches(line));
                let decision = standing.map(|(_, it)| it.clone()).or(allows_all.then_some(Decision::ALLOW));
                decision.filter(|_| can_answer && asks_permission(line) && !answered.contains(&line["request_id"]))
            };
            let outcome = |run: &mut Run| {
                let (_, process) = run.traffic.current()?;
                let init = process.received.iter().find(|line| line["subtype"] == "init");
                let asks = || process.open_requests().find_map(|it| Some(Outcome::Asks(it.clone(), decision(it)?)));
                let skipped = init.and_then(|init| plan.missing_tool(init)).map(Outcome::Skipped);
                let ended = || process.exit.as_ref().map(|_| Outcome::Ended);
                skipped.or_else(|| found(run).map(Outcome::Found)).or_else(asks).or_else(ended)
            };
            match self.run.until(patience, outcome).await? {
                Some(Outcome::Found(value)) => return Ok(Some(value)),
                Some(Outcome::Asks(request, decision)) => self.answer(&request, &decision).await?,
                Some(Outcome::Skipped(reason)) => return Err(Stop::Skipped(reason)),
                Some(Outcome::Ended) if self.has_stopped => return Ok(None),
                Some(Outcome::Ended) | None => return Err(self.why_not(what, awaited)),
            }
        }
    }

    fn why_not(&self, what: &str, awaited: Awaited) -> Stop {
        let Some(process) = self.process() else { return self.run.failure(&format!("waited for {what}")) };
        if let Some(request) = process.open_requests().next() {
            return self.run.blame_delay(&format!("answer the CLI's `{}`", kind_of(request)));
        }
        let has_result = process.received.iter().any(|line| line["type"] == "result");
        match &process.exit {
            _ if process.is_resting() && awaited == Awaited::Request => Stop::Skipped(NEVER_ASKED.into()),
            Some(_) if process.is_closing && has_result => {
                Stop::Skipped("the client ends the CLI after a turn, and the scenario goes on".into())
            }
            None if process.is_resting() && awaited == Awaited::Other => {
                Stop::Skipped(format!("the client's session never comes to {what}"))
            }
            Some(exit) if process.was_signalled => self.run.blame(&format!("ended the CLI before {what}, with {exit}")),
            Some(exit) => self.run.failure(&format!("waited for {what}, but the CLI ended with {exit}")),
            None => {
                let last = process.received.last().map_or("none".into(), |line| format!("`{}`", kind_of(line)));
                self.run.failure(&format!("waited in vain for {what}; the CLI's last message was {last}"))
            }
        }
    }
}
