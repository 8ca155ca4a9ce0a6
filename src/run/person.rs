//! Makes a plan's moves, as the person who uses the client.

use std::time::Duration;

use serde_json::Value;

use super::session::{Run, Stop};
use crate::check::config::ClientKind;
use crate::check::rules::Shows;
use crate::check::view::View;
use crate::clients::{Ability, Action, Decision};
use crate::run::{Move, Plan, Process};

/// How long to wait for something that a sound client or session may never do.
pub const BRIEF_WAIT: Duration = Duration::from_secs(4);

/// How long a line is given to reach the CLI or the client, where nothing tells that it has.
const DELIVERY: Duration = Duration::from_millis(300);

/// How long after the end the view is looked at once more, for what goes wrong late.
const FINAL_LOOK_DELAY: Duration = Duration::from_millis(500);

/// How many times slower a client that has started once may be to start beside other scenarios.
const START_TIMEOUT_FACTOR: u32 = 6;

pub struct Person<'a, 'r> {
    pub run: &'r mut Run<'a>,
    pub plan: &'r Plan,
    /// The moves after the current one.
    pub ahead: &'r [Move],
    /// The process that holds the conversation, and how many of its CLI's messages a wait has passed.
    pub cursor: (usize, usize),
    /// The `request_id` of each request that the person has dealt with.
    pub answered: Vec<Value>,
    /// The person has stopped the turn, or the CLI was killed, so the process may end.
    pub has_stopped: bool,
    is_resuming: bool,
}

impl<'a, 'r> Person<'a, 'r> {
    pub fn new(run: &'r mut Run<'a>, plan: &'r Plan) -> Self {
        let (ahead, answered) = (&plan.moves[..], Vec::new());
        Self { run, plan, ahead, cursor: (0, 0), answered, has_stopped: false, is_resuming: false }
    }

    pub async fn play(&mut self) -> Result<(), Stop> {
        while let Some((next, ahead)) = self.ahead.split_first() {
            self.ahead = ahead;
            self.make(next).await?;
        }
        if self.run.runner.client.kind == ClientKind::Run {
            let exited = self.run.until(Run::timeout, |run| run.has_exited().then_some(())).await?;
            return exited.ok_or_else(|| self.run.blame_delay("exit after the turn"));
        }
        self.look().await?;
        self.run.pause(FINAL_LOOK_DELAY).await?;
        self.look().await
    }

    async fn make(&mut self, next: &Move) -> Result<(), Stop> {
        if matches!(next, Move::Open { .. } | Move::Prompt(_) | Move::Interrupt | Move::Kill | Move::Release(_)) {
            self.look().await?;
        }
        match next {
            Move::Open { flags, env, files, resume } => {
                self.run.setting.sandbox.lay_down(files)?;
                (self.run.setting.flags, self.run.setting.env, self.is_resuming) =
                    (flags.clone(), env.clone(), *resume);
                self.open().await
            }
            Move::Prompt(text) => self.prompt(text).await,
            Move::Answer(decision) => self.answer_next(decision).await,
            Move::AnswerTo(request, decision) => self.answer(request, decision).await,
            Move::Interrupt => self.interrupt().await,
            Move::Kill => {
                self.has_stopped = true;
                self.run.running.remove(&self.cursor.0);
                self.run.until(Run::timeout, |run| run.traffic.current()?.1.exit.clone()).await.map(drop)
            }
            Move::Wait(patterns) => self.wait_for_lines(patterns).await,
            Move::WaitCount(count) => self.wait_for_count(*count).await,
            Move::WaitHeld(name) => self.wait_for_hold(Some(name)).await,
            Move::Release(name) => {
                self.run.api.release(name);
                self.run.held.remove(name);
                Ok(())
            }
            Move::Pause => self.run.pause(DELIVERY).await,
        }
    }

    pub fn process(&self) -> Option<&Process> {
        self.run.traffic.current().map(|(_, process)| process)
    }

    fn is_in_turn(&self) -> bool {
        self.process().is_some_and(|process| !process.is_resting() && process.exit.is_none())
    }

    pub fn can(&self, ability: Ability) -> bool {
        self.run.runner.features.abilities.contains(&ability)
    }

    /// A driver that takes no action during a turn may not read its stdin until the turn is over.
    async fn look(&mut self) -> Result<(), Stop> {
        let listens = !self.is_in_turn() || self.can(Ability::Answer) || self.can(Ability::Interrupt);
        if listens && self.run.runner.client.kind != ClientKind::Run {
            self.run.look(|_, _| true).await
        } else {
            Ok(())
        }
    }

    async fn open(&mut self) -> Result<(), Stop> {
        let (kind, run) = (self.run.runner.client.kind, &mut *self.run);
        if kind == ClientKind::Run {
            return Ok(());
        }
        if !self.is_resuming {
            run.greet(run.timeout().saturating_mul(START_TIMEOUT_FACTOR)).await?;
        }
        let (cli, cwd) = (run.setting.stand_in(), run.setting.sandbox.project());
        run.tell(&Action::Open { cli, cwd, resume: self.is_resuming });
        // An agent gives a view only once its session can take a prompt.
        if kind == ClientKind::Acp { run.view().await.map(drop) } else { Ok(()) }
    }

    async fn prompt(&mut self, text: &str) -> Result<(), Stop> {
        let (before, is_queued, is_command) = (self.run.traffic.prompts, self.is_in_turn(), text.starts_with('/'));
        match self.run.program {
            Some(_) => self.run.tell(&Action::Prompt { text: text.into() }),
            None => self.run.start(None, Some(text))?,
        }
        self.has_stopped = false;
        let may_keep_it = is_queued || (is_command && before > 0);
        let patience = |run: &Run| if may_keep_it { BRIEF_WAIT } else { run.timeout() };
        let is_over = |run: &Run| run.has_exited() && run.running.is_empty();
        self.run.until(patience, |run| (run.traffic.prompts > before || is_over(run)).then_some(())).await?;
        let exit = self.run.program.as_ref().and_then(|program| program.exit.clone());
        // The CLI takes a command only at the start of a prompt.
        let is_passed_on = !is_command || self.process().is_some_and(|process| process.has_command(text));
        match exit {
            _ if self.run.traffic.prompts > before && is_passed_on => self.check_session(text),
            _ if is_queued => Err(Stop::Skipped("the client keeps a prompt until the turn is over".into())),
            _ if is_command => Err(Stop::Skipped("the client does not pass a slash command on".into())),
            Some(exit) => {
                Err(self.run.blame(&format!("ended with {exit}, and sent no prompt to the CLI in CONFORM_CLI")))
            }
            None => Err(self.run.blame_delay("send the prompt to the CLI in CONFORM_CLI")),
        }
    }

    /// The prompt has reached a CLI, so it is known how this client starts one.
    fn check_session(&mut self, prompt: &str) -> Result<(), Stop> {
        let Some((index, process)) = self.run.traffic.current() else { return Ok(()) };
        let initialize = process.request("initialize").cloned().unwrap_or_default();
        let missing = self.plan.missing_option(&process.own_command, &initialize);
        self.run.runner.first_start.get_or_init(|| (process.own_command.clone(), initialize));
        let chosen_mode = process.request("set_permission_mode").and_then(|request| request["mode"].as_str());
        let overridden = self.run.setting.flags.overridden_in(&process.command, chosen_mode);
        if let Some(reason) = missing.or(overridden.map(|flag| format!("the client passes a {flag} of its own"))) {
            return Err(Stop::Skipped(reason));
        }
        let is_new = index != self.cursor.0;
        if std::mem::take(&mut self.is_resuming) && !(is_new && process.command.resumes()) {
            return Err(self.run.blame("was told to resume, and did not start the CLI with --resume or --continue"));
        }
        if is_new {
            self.cursor = (index, 0);
        }
        // A client that adds to a prompt shows what was typed, and not what it sent.
        if !process.sent.iter().any(|line| Plan::typed_text(line) == Some(prompt)) {
            self.run.profile.shows.retain(|part| *part != Shows::Prompts);
        }
        Ok(())
    }

    async fn interrupt(&mut self) -> Result<(), Stop> {
        let interrupts = |it: &Process| it.sent.iter().filter(|line| line["request"]["subtype"] == "interrupt").count();
        let before = self.process().map_or(0, interrupts);
        self.run.tell(&Action::Interrupt);
        self.has_stopped = true;
        let has_stopped = |it: &Process| interrupts(it) > before || it.is_closing || it.is_resting();
        let stopped = self.run.until(Run::timeout, |run| has_stopped(run.traffic.current()?.1).then_some(())).await?;
        self.run.closed_process = self.run.traffic.current().filter(|(_, it)| it.is_closing).map(|(index, _)| index);
        stopped.ok_or_else(|| self.run.blame_delay("interrupt or end the CLI"))
    }

    /// Waits until the client asks the person, gives the decision, and sees that it reaches the CLI.
    pub async fn answer(&mut self, request: &Value, decision: &Decision) -> Result<(), Stop> {
        self.answered.push(request["request_id"].clone());
        let call = request["request"]["tool_use_id"].as_str().unwrap_or_default();
        let is_open = |run: &Run| run.traffic.current().is_some_and(|(_, process)| process.is_open(request));
        let is_listed = |view: &View| view.permissions.iter().any(|id| id == call || request["request_id"] == **id);
        if self.run.profile.shows(Shows::Permissions) {
            self.run.look(|run, view| is_listed(view) || !is_open(run)).await?;
        } else {
            self.run.pause(DELIVERY).await?;
            self.look().await?;
        }
        let is_persons = is_open(self.run);
        if is_persons {
            self.run.tell(&Action::Answer { call: call.into(), decision: decision.clone() });
            let answered = self.run.until(Run::timeout, |run| (!is_open(run)).then_some(())).await?;
            answered.ok_or_else(|| self.run.blame_delay("pass the answer to a permission request on"))?;
        }
        let response = self.process().and_then(|process| process.response_to(request));
        match response.and_then(|response| Decision::of(&response["response"])) {
            Some(sent) if sent.allow != decision.allow && is_persons => {
                let (told, did) = if decision.allow { ("allow", "denied") } else { ("deny", "allowed") };
                Err(self.run.blame(&format!("was told to {told} a tool call, and {did} it")))
            }
            Some(sent) if sent.allow != decision.allow => {
                Err(Stop::Skipped("the client answers a permission request by itself".into()))
            }
            _ => Ok(()),
        }
    }
}
