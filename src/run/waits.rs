//! Waits for the CLI, answers what it asks meanwhile, and tells whose doing it is when something never comes.

use std::time::Duration;

use serde_json::{Value, json};

use super::deeds::chosen_mode;
use super::person::Person;
use super::plan::{Deed, Move};
use super::stage::{Halt, Stage};
use super::traffic::Process;
use crate::check::exchange::Ability;
use crate::check::skip::Skip;
use crate::scenario::{Fault, Json, Pattern, kind_of};

/// How long to wait for a line that a session at rest may never send.
const REST_WAIT: Duration = Duration::from_secs(3);
const PERMISSION: &str = "a permission request";
const ANSWER: &str = "answer the CLI's request";
const KEPT_PROMPT: &str = "send a prompt that was typed during a turn, not even after it,";
/// With these, the CLI asks for fewer permissions or none.
const UNASKED_FLAGS: [&str; 4] = ["--dangerously-skip-permissions", "--allowedTools", "--allowed-tools", "--settings"];

/// What a wait is for decides what it means if that does not come.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Result,
    Request,
    Other,
}

enum WaitEnd<T> {
    Found(T),
    /// With the answer, and whether the scenario gives it.
    Asks(Value, Json, bool),
    Skipped(Skip),
    Ended,
}

fn asks_permission(line: &Value) -> bool {
    line["type"] == "control_request" && line["request"]["subtype"] == "can_use_tool"
}

impl Person<'_, '_> {
    pub async fn wait_for_lines(&mut self, patterns: &[Pattern]) -> Result<(), Halt> {
        self.follow_conversation();
        let Some(process) = self.process() else { return Ok(()) };
        let (from, has_lines) = (self.cursor.1, process.has_lines());
        let has_stream = process.command.has_any(&["--include-partial-messages"]) || self.kind().is_none();
        for pattern in patterns {
            if pattern.is_for_result() {
                self.release_for_last_result()?;
            }
            if has_lines && (has_stream || !pattern.is_for_stream()) {
                let found = self.find(&pattern.to_string(), pattern, from).await?;
                self.cursor.1 = self.cursor.1.max(found.map_or(0, |at| at + 1));
            } else if pattern.is_for_result() {
                self.wait("the answer", |process| process.exit.as_ref().map(drop)).await?;
            } else if patterns.len() == 1 && self.stage.scenario.spec.holds().next().is_some() {
                // This client is not sent the line. A scenario waits for one to learn that a reply is at its hold.
                self.wait_for_hold(None).await?;
            }
        }
        Ok(())
    }

    /// A client that kept a prompt may have sent it to another process.
    fn follow_conversation(&mut self) {
        if let Some(index) = self.stage.traffic.conversation.last().filter(|index| **index != self.cursor.0) {
            self.cursor = (*index, 0);
        }
    }

    /// A CLI that can get no other prompt keeps its `result` until all its work is done, so no reply may be held,
    /// and no file that a command waits for may be left for later.
    fn release_for_last_result(&mut self) -> Result<(), Halt> {
        let is_last = self.process().is_some_and(|process| process.command.reads_plain_prompt() || process.has_eof);
        if !is_last || self.kind().is_none() {
            return Ok(());
        }
        // A file that is written after the next prompt is for that prompt.
        let in_turn = self.plan.deeds_in_turn(self.next).count();
        for (at, (next, _)) in self.plan.moves[self.next..].iter().enumerate() {
            match next {
                Move::Release(_) => self.stage.scenario.spec.holds().for_each(|hold| self.stage.release(hold)),
                Move::Write(files) if at < in_turn => self.stage.setting.sandbox.lay_down(files)?,
                _ => continue,
            }
            self.stage.depart();
        }
        Ok(())
    }

    /// The index of the first message from `from` on that matches.
    pub async fn find(&mut self, what: &str, pattern: &Pattern, mut from: usize) -> Result<Option<usize>, Halt> {
        let awaited = match pattern {
            _ if pattern.is_for_result() => Awaited::Result,
            _ if pattern.is_for_request() => Awaited::Request,
            _ => Awaited::Other,
        };
        let index = self.cursor.0;
        let search = |stage: &Stage| {
            let lines = &stage.traffic.processes[index].received;
            let found = (from..lines.len()).find(|at| pattern.matches(&lines[*at]));
            from = found.unwrap_or(lines.len());
            found
        };
        self.wait_on(what, awaited, search).await
    }

    /// For a capture that is played back. If the lines never come, the client has left the capture's path, perhaps
    /// rightly. Then the person does nothing more, and the rules judge what there is.
    pub async fn wait_for_count(&mut self, count: usize) -> Result<(), Halt> {
        let is_asked = |stage: &Stage| stage.traffic.current().is_some_and(|it| !it.wire.cli_requests.is_empty());
        let limit = |stage: &Stage| if is_asked(stage) { stage.timeout() } else { REST_WAIT };
        let has_come = |stage: &mut Stage| {
            let process = stage.traffic.current()?;
            (process.unrequested >= count || process.exit.is_some()).then_some(process.unrequested >= count)
        };
        if self.stage.until(limit, has_come).await? != Some(true) {
            self.next = self.plan.moves.len();
        }
        Ok(())
    }

    /// With no name, any hold will do.
    pub async fn wait_for_hold(&mut self, name: Option<&str>) -> Result<(), Halt> {
        let is_meant = |held: &String| name.is_none_or(|name| name == held);
        let is_held = |stage: &Stage| (stage.api.is_none() || stage.held.iter().any(is_meant)).then_some(());
        let what =
            name.map_or("a reply to come to its hold".into(), |name| format!("a reply to come to the hold `{name}`"));
        self.wait_on(&what, Awaited::Other, is_held).await.map(drop)
    }

    /// The permission request that the last wait found, or else the oldest that the person has not answered.
    pub async fn next_permission(&mut self) -> Result<Option<Value>, Halt> {
        let (passed, answered, mut from) = (self.cursor.1, self.answered.clone(), 0);
        let next = |stage: &Stage| {
            let lines = &stage.traffic.current()?.received;
            let unseen = lines.get(std::mem::replace(&mut from, lines.len())..)?;
            let mut candidates = lines[..passed.min(lines.len())].last().into_iter().chain(unseen);
            candidates.find(|line| asks_permission(line) && !answered.contains(&line["request_id"])).cloned()
        };
        self.wait_on(PERMISSION, Awaited::Request, next).await
    }

    /// A prompt that the client kept during a turn must be sent, and answered, once that is over.
    pub async fn await_kept_prompts(&mut self) -> Result<(), Halt> {
        let is_due = |person: &Self| !person.has_stopped && person.stage.played.is_none();
        let mut was_kept = self.stage.has_departed;
        while is_due(self) && was_kept {
            self.wait("the end of the turn", |process| (!process.is_in_turn()).then_some(())).await?;
            let waiting = self.stage.prompts.waiting.len();
            was_kept = waiting > 0;
            if was_kept {
                self.stage.demand(KEPT_PROMPT, |stage| (stage.prompts.waiting.len() < waiting).then_some(())).await?;
            }
        }
        Ok(())
    }

    pub async fn wait<T>(&mut self, what: &str, found: impl Fn(&Process) -> Option<T>) -> Result<Option<T>, Halt> {
        self.wait_on(what, Awaited::Result, |stage| found(stage.traffic.current()?)).await
    }

    /// Gives nothing if the thing will not come, and neither side is at fault. The user's client may ask more than the
    /// scenario foresees, and the person then allows it.
    async fn wait_on<T>(
        &mut self,
        what: &str,
        awaited: Awaited,
        mut found: impl FnMut(&Stage) -> Option<T>,
    ) -> Result<Option<T>, Halt> {
        let (plan, is_own) = (self.plan, self.kind().is_none());
        let is_act = |(next, deed): (&Move, Deed)| {
            matches!(deed, Deed::Decide | Deed::Stop) || matches!(next, Move::Kill | Move::Fault(Fault::Die))
        };
        // The person may type while a permission waits, and answer it afterwards.
        let mut deeds = (self.next..plan.moves.len()).filter_map(|at| plan.deed(at).ok());
        let after_typing = deeds.find(|deed| !matches!(deed, Deed::Type(..)));
        let is_planned = what == PERMISSION
            || self.has_stopped
            || plan.deeds_in_turn(self.next).any(is_act)
            || (awaited != Awaited::Result && matches!(after_typing, Some(Deed::Decide)));
        let can_answer = self.stage.runner.can(Ability::Answer);
        let limit = |stage: &Stage| match stage.traffic.current().filter(|_| !is_own) {
            Some(process) if !process.wire.cli_requests.is_empty() => stage.runner.patience.limit(stage.wish(ANSWER)),
            Some(process) if process.wire.is_resting && !stage.prompts.waiting.is_empty() => {
                stage.runner.patience.limit(stage.wish(KEPT_PROMPT))
            }
            Some(process) if process.wire.is_resting && (awaited != Awaited::Result || stage.has_departed) => REST_WAIT,
            _ => stage.step_limit(),
        };
        let mut has_seen_tools = is_own;
        loop {
            let answered = &self.answered;
            let answer = |process: &Process, line: &Value| {
                let standing = plan.standing_answers.iter().find(|(to, _)| to.matches(line)).map(|(_, it)| it.clone());
                if is_own {
                    return standing.filter(|_| !process.is_closing()).map(|answer| (answer, true));
                }
                let allowed = (!is_planned).then(|| Json::from_iter([("behavior".into(), json!("allow"))]));
                let answer = standing.filter(|it| it.contains_key("behavior")).map(|it| (it, true));
                let is_due = can_answer && asks_permission(line) && !answered.contains(&line["request_id"]);
                answer.or(allowed.map(|it| (it, false))).filter(|_| is_due)
            };
            let outcome = |stage: &mut Stage| {
                let process = stage.traffic.current()?;
                // A request that the client has answered by itself is no longer open, and must still be dealt with.
                let last = process.received.last().filter(|line| !is_own && asks_permission(line));
                let mut requests = process.wire.cli_requests.iter().map(|request| &request.message).chain(last);
                if let Some((line, (answer, is_given))) = requests.find_map(|it| Some((it, answer(process, it)?))) {
                    return Some(WaitEnd::Asks(line.clone(), answer, is_given));
                }
                if !has_seen_tools && let Some(init) = process.received.iter().find(|line| line["subtype"] == "init") {
                    has_seen_tools = true;
                    if let Some(skip) = plan.missing_tool(init) {
                        return Some(WaitEnd::Skipped(skip));
                    }
                }
                found(stage).map(WaitEnd::Found).or_else(|| process.exit.as_ref().map(|_| WaitEnd::Ended))
            };
            match self.stage.until(limit, outcome).await? {
                Some(WaitEnd::Found(value)) => return Ok(Some(value)),
                Some(WaitEnd::Asks(request, answer, _)) if is_own => self.respond(&request, &answer)?,
                Some(WaitEnd::Asks(request, answer, is_given)) => {
                    if !is_given {
                        self.stage.depart();
                    }
                    self.decide(&request, &answer, is_given).await?;
                }
                Some(WaitEnd::Skipped(reason)) => return Err(Halt::Skipped(reason)),
                Some(WaitEnd::Ended) | None => return self.excuse(what, awaited).map(|()| None),
            }
        }
    }

    /// The error says whose fault it is that something has not come.
    fn excuse(&mut self, what: &str, awaited: Awaited) -> Result<(), Halt> {
        let (stage, seconds) = (&*self.stage, self.stage.step_limit().as_secs());
        let Some(process) = stage.traffic.current() else { return Err(stage.failure(format!("waited for {what}"))) };
        let in_vain = || match process.exit {
            Some(_) => stage.failure(format!("waited for {what}, but {}", process.summary())),
            None => stage.failure(format!("waited {seconds} s for {what}; {}", process.summary())),
        };
        let given_up = |name, words: &str| {
            stage.runner.patience.learn(stage.wish(name), None);
            stage.blame_delay(stage.wish(words))
        };
        let has_turned = process.wire.is_resting || (!process.has_lines() && process.exit.is_some());
        match (&process.exit, process.wire.cli_requests.first()) {
            _ if self.kind().is_none() => return Err(in_vain()),
            (_, Some(request)) => {
                return Err(given_up(ANSWER, &format!("answer the CLI's `{}`", kind_of(&request.message))));
            }
            _ if process.has_refused() => return Err(stage.blame("started the CLI in a way that it refuses")),
            (Some(_), _) if self.has_stopped => {}
            (None, _) if has_turned && !stage.prompts.waiting.is_empty() => {
                return Err(given_up(KEPT_PROMPT, KEPT_PROMPT));
            }
            _ if has_turned
                && awaited == Awaited::Request
                && (!stage.has_departed || has_run_unasked(process, self.cursor.1)) =>
            {
                return Err(self.never_asked(process, what));
            }
            (Some(exit), _) if process.was_signalled && (!has_turned || has_running_task(process)) => {
                return Err(stage.blame(&format!("ended the CLI before {what}, with {exit}")));
            }
            // The client's flags, or its way of doing something, have left that line out.
            (Some(_), _) if has_turned && process.is_closing() => {}
            (None, _) if has_turned && (awaited != Awaited::Result || stage.has_departed) => {}
            _ => return Err(in_vain()),
        }
        self.stage.depart();
        Ok(())
    }

    /// A turn has ended without the request that the person was to answer.
    fn never_asked(&self, process: &Process, what: &str) -> Halt {
        let (command, flags) = (&process.own_command, self.stage.setting.flags());
        let mode = chosen_mode(process).or(process.command.flag("--permission-mode"));
        let has_hook = |event| process.request("initialize").is_some_and(|it| it["hooks"].get(event).is_some());
        let decided = |response: &Value| response.to_string().contains("ecision");
        let flag = UNASKED_FLAGS.into_iter().find(|flag| {
            command.flag(flag).is_some_and(|value| {
                // Settings excuse it only if they are about permissions, or can't be seen.
                *flag != "--settings" || value.contains("permissions") || !value.starts_with('{')
            })
        });
        let has_settings = self.stage.setting.files.contains_key(".claude/settings.json");
        let can_answer = self.stage.runner.can(Ability::Answer);
        let first = self.stage.traffic.conversation.first().map(|index| &self.stage.traffic.processes[*index]);
        let changed = first.and_then(last_mode).zip(last_mode(process)).filter(|(before, now)| before != now);
        match flag.or((has_settings && !command.reads_project()).then_some("--setting-sources")) {
            Some(flag) => Halt::Skipped(Skip::NeverAsked(flag.into())),
            None if let Some((before, now)) = changed.filter(|_| !self.choices.has_set_mode()) => {
                let [before, now] = [before, now].map(|mode| crate::text::clipped(mode, 60));
                self.stage.blame(&format!(
                    "started the CLI again in the permission mode `{now}`, so a call ran unasked. It was in `{before}`"
                ))
            }
            None if !self.choices.always_allowed.is_empty() => Halt::Skipped(Skip::NeverAsked("\"always allow\"".into())),
            None if mode != flags.permission_mode().or(Some("default")) => Halt::Skipped(Skip::NeverAsked("permission mode".into())),
            None if !can_answer => Halt::Skipped(Skip::Ability(Ability::Answer)),
            None if (has_hook("PreToolUse") || has_hook("PermissionRequest")) && process.responses().any(decided) => {
                self.stage.blame("decided on a tool call in a hook, though it says that it asks the person")
            }
            None if !command.has_any(&["--permission-prompt-tool"]) => self.stage.blame(
                "says that it asks the person, and the CLI denied a call unasked. Pass `--permission-prompt-tool stdio`",
            ),
            None if command.flag("--permission-prompt-tool") != Some("stdio") => {
                Halt::Skipped(Skip::NeverAsked("--permission-prompt-tool".into()))
            }
            None => self.stage.failure(format!("waited for {what}, but the turn ended without one")),
        }
    }
}

fn last_mode(process: &Process) -> Option<&str> {
    process.received.iter().rfind(|line| line["subtype"] == "init")?["permissionMode"].as_str()
}

/// Whether a tool has run, from this message on, that the CLI asked nobody about.
fn has_run_unasked(process: &Process, from: usize) -> bool {
    let is_asked = |call: &Value| process.received.iter().any(|line| line["request"]["tool_use_id"] == *call);
    let mut parts =
        process.received.iter().skip(from).filter_map(|line| line["message"]["content"].as_array()).flatten();
    parts.any(|part| part["type"] == "tool_result" && part["is_error"] != true && !is_asked(&part["tool_use_id"]))
}

fn has_running_task(process: &Process) -> bool {
    let count = |subtype| process.received.iter().filter(|line| line["subtype"] == subtype).count();
    count("task_started") > count("task_notification")
}
