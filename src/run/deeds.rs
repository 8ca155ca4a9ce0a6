//! What the person does with the user's client, and whether each deed has its effect on the wire.

use std::time::Duration;

use serde_json::{Value, json};

use super::attachment::Attachment;
use super::person::Person;
use super::plan::{Deed, Move, always_allowing};
use super::prompts::Habit;
use super::stage::{Halt, Stage};
use super::traffic::{Process, Traffic};
use crate::capture::Exit;
use crate::check::config::ClientKind;
use crate::check::exchange::{self, Ability};
use crate::check::look::Look;
use crate::check::rules::{Shows, trouble};
use crate::check::skip::Skip;
use crate::check::view::View;
use crate::clients::{Action, Decision};
use crate::scenario::Json;
use crate::{scrub, text};

/// How long a line is given to reach the CLI or the client, where nothing tells that it has.
pub const DELIVERY: Duration = Duration::from_millis(300);
/// How long after a call of its own a client is given to send the person's prompt, before the guess is doubted.
const DOUBT: Duration = Duration::from_secs(2);

impl Stage<'_> {
    /// Starts a client that has an exchange, and waits for what it says of itself.
    pub async fn greet(&mut self) -> Result<(), Halt> {
        let exchange = self
            .runner
            .client
            .map(|client| client.exchange(self.setting.flags().permission_mode(), self.runner.config));
        self.start_client(exchange, None)?;
        self.tell(&Action::Hello { version: exchange::VERSION });
        let what = "answer the first line (end each answer with a newline, and flush)";
        self.demand(what, |stage| stage.program.as_ref()?.features.as_ref().map(drop)).await
    }
}

impl Person<'_, '_> {
    pub async fn open(&mut self) -> Result<(), Halt> {
        if self.kind() == Some(ClientKind::Run) {
            return Ok(());
        }
        if self.is_resuming {
            // The client may clear its view for the new process.
            self.stage.looks.closed_process = self.stage.traffic.conversation.last().copied();
        } else {
            self.stage.greet().await?;
        }
        let (cli, cwd) = (self.stage.stand_in.clone(), self.stage.setting.sandbox.project());
        let (options, args) = self.stage.setting.flags().split(&self.stage.runner.features.options);
        self.stage.setting.args = args;
        self.choices.open(&options);
        self.stage.tell(&Action::Open { cli, cwd, resume: self.is_resuming, options });
        // An agent or a terminal gives a view only once it can take a prompt.
        if matches!(self.kind(), Some(ClientKind::Acp | ClientKind::Terminal)) {
            self.stage.view(false).await.map(drop)
        } else {
            Ok(())
        }
    }

    pub async fn act(&mut self, next: &Move, deed: Deed) -> Result<(), Halt> {
        match (deed, next) {
            (Deed::Type(text, files), _) => self.type_prompt(&text, &files).await,
            (Deed::SetModel(model), _) => self.set_model(&model).await,
            (Deed::SetMode(mode), _) => self.set_mode(&mode).await,
            (Deed::Decide, Move::AlwaysAllow) => match self.next_permission().await? {
                Some(request) => self.decide(&request, &always_allowing(&request), true).await,
                None => Ok(()),
            },
            (Deed::Decide, Move::AnswerTo(id, answer)) => {
                let lines = self.process().into_iter().flat_map(|process| &process.received);
                let Some(request) = lines.rev().find(|line| line["request_id"] == *id).cloned() else { return Ok(()) };
                self.decide(&request, answer, true).await
            }
            (Deed::Decide, Move::Answer(answer)) => match self.next_permission().await? {
                Some(request) => self.decide(&request, answer, true).await,
                None => Ok(()),
            },
            (Deed::Stop, _) => self.stop().await,
            (Deed::Pause, _) => self.stage.until(|_| DELIVERY, |_| None::<()>).await.map(drop),
            _ => Ok(()),
        }
    }

    async fn type_prompt(&mut self, text: &str, files: &[Attachment]) -> Result<(), Halt> {
        let is_queued = self.process().is_some_and(|process| process.is_in_turn() && !process.is_in_own_turn);
        let is_queued = is_queued && !std::mem::take(&mut self.has_stopped);
        let text = &self.stage.as_typed(text)?;
        let is_broken = std::mem::take(&mut self.stage.faults.setback.is_gone) && self.stage.program.is_some();
        let told = if is_broken { self.news().await? } else { None };
        if !is_queued {
            self.make_choices_due();
        }
        let prompt = Action::Prompt { text: text.into(), attachments: self.attach(text, files)? };
        self.stage.prompts.typed(text);
        match &self.stage.program {
            Some(program) if program.keeps_command(text) => return Err(Halt::Skipped(Skip::Commands)),
            Some(_) if files.is_empty() => self.stage.tell(&prompt),
            Some(_) => self.stage.offer(&prompt, Ability::Attach)?,
            None => self.stage.start_client(None, Some(text))?,
        }
        if is_broken {
            return self.go_on(told).await;
        } else if !is_queued {
            self.has_stopped = false;
            return self.await_prompts("send the prompt to the CLI in CONFORM_CLI").await;
        }
        // A client may keep it until the turn is over, and must send it then.
        if self.stage.until(|_| DELIVERY, |stage| stage.prompts.waiting.is_empty().then_some(())).await?.is_none() {
            self.stage.depart();
        }
        Ok(())
    }

    /// Waits until all that was typed has reached a CLI, whole.
    pub async fn await_prompts(&mut self, what: &str) -> Result<(), Halt> {
        let Some(typed) = self.stage.prompts.waiting.first().cloned() else { return Ok(()) };
        let what = match typed.starts_with('/') {
            true => "pass a slash command on (if it handles them itself, list \"commands\" under `lacks`)",
            false => what,
        };
        let arrived = self.stage.demand(what, |stage| {
            let is_busy = |process: &Process| {
                process.exit.is_none() && !process.waiting_turns.is_empty() || process.is_in_own_turn
            };
            let is_still = stage.clock.now > stage.moved_at + DOUBT && !stage.traffic.processes.iter().any(is_busy);
            let is_over = stage.has_exited() && stage.links.iter().all(|link| link.stand_in.is_none());
            (stage.prompts.waiting.is_empty() || is_over || (is_still && stage.prompts.is_doubtful())).then_some(())
        });
        let (arrived, stage) = (arrived.await, &*self.stage);
        let exit = stage.program.as_ref().and_then(|program| program.child.exit.as_ref());
        match (arrived, stage.prompts.strays.last(), exit) {
            (Ok(()), ..) if stage.prompts.waiting.is_empty() => {
                self.check_memory(&typed).and_then(|()| self.check_session())
            }
            _ if stage.prompts.is_doubtful() => Err(Halt::Again(Habit::WithInstructions)),
            (Ok(()) | Err(Halt::Failed(_)), Some(sent), _) => {
                let (typed, sent) = (text::clipped(&typed, 80), scrub::quoted(sent, 160));
                let advice =
                    if self.kind() == Some(ClientKind::Run) { ". Put quotes around CONFORM_PROMPT" } else { "" };
                Err(stage
                    .blame(&format!("did not send the prompt `{typed}` whole, in one text. It sent `{sent}`{advice}")))
            }
            (Ok(()), _, Some(exit)) => Err(stage.blame(&format!("ended with {exit}, and did not {what}"))),
            (outcome, ..) => outcome,
        }
    }

    /// A client that can resume has no reason to lose the conversation between two prompts. It may retell it instead.
    fn check_memory(&self, typed: &str) -> Result<(), Halt> {
        let Traffic { processes, conversation, .. } = &self.stage.traffic;
        let [.., before, now] = conversation[..] else { return Ok(()) };
        let is_due = now != self.cursor.0 && !self.is_resuming && self.stage.runner.can(Ability::Resume);
        let (before, now) = (&processes[before], &processes[now]);
        let answer = before.last_result().filter(|it| it["is_error"] == false && it["num_turns"] != 0);
        let Some(answer) = answer.and_then(|it| it["result"].as_str()).filter(|_| is_due) else { return Ok(()) };
        let told = json!([now.prompts, now.requests, now.own_command.argv]).to_string();
        let is_retold = answer.split(|c: char| !c.is_alphanumeric()).take(8).all(|word| told.contains(word));
        // Plain text on stdin is not among the prompts.
        let is_unseen = now.prompts.is_empty() && !now.own_command.argv.iter().any(|arg| arg.contains(typed));
        // A command such as `/clear` may end a conversation.
        if now.command.resumes() || is_retold || is_unseen || self.stage.prompts.has_typed_command {
            return Ok(());
        }
        Err(self.stage.blame(
            "sent the next prompt to a new session, so the model has forgotten the conversation. Start the CLI with \
             --resume and the `session_id` of the last `system/init`",
        ))
    }

    /// A prompt has reached a CLI, so it is known how this client starts one.
    pub fn check_session(&mut self) -> Result<(), Halt> {
        let Some((&index, process)) = self.stage.traffic.conversation.last().zip(self.process()) else { return Ok(()) };
        let initialize = process.request("initialize").cloned().unwrap_or_default();
        let fits = self.plan.check_options(&process.own_command, &initialize);
        self.stage.runner.first_start.get_or_init(|| (process.own_command.clone(), initialize));
        fits.map_err(Halt::Skipped)?;
        if let Some(flag) = self.stage.setting.flags().overridden_in(&process.command, chosen_mode(process)) {
            return Err(Halt::Skipped(Skip::OwnFlag(flag.into())));
        }
        let (is_new, resumes) = (index != self.cursor.0, process.command.resumes());
        if std::mem::take(&mut self.is_resuming) && !(is_new && resumes) {
            return Err(self.stage.blame("was told to resume, and did not start the CLI with --resume or --continue"));
        }
        if is_new {
            self.cursor = (index, 0);
        }
        Ok(())
    }

    /// A program that takes one prompt is judged by all that it has printed when it ends.
    pub async fn await_output(&mut self) -> Result<(), Halt> {
        self.stage.demand("exit after the turn", |stage| stage.has_exited().then_some(())).await?;
        self.stage.keep_printed();
        let has_succeeded = self.process().is_some_and(|process| match process.last_result() {
            Some(result) => result["is_error"] != true,
            None => process.exit == Some(Exit::Code(0)),
        });
        let has_died = self.process().is_some_and(Process::has_died_in_turn);
        let is_silent = |Look { view, stderr, .. }| {
            [view.screen, stderr].iter().flatten().all(|text| trouble::setbacks("", text).is_empty())
        };
        let program = self.stage.program.as_ref();
        // How a program ends after a session that failed is its own affair, if it tells of that.
        match program.and_then(|program| program.child.exit.as_ref()) {
            Some(Exit::Code(0)) if has_died && program.is_some_and(|program| is_silent(program.printed())) => {
                Err(self.stage.blame("ended with exit status 0, and did not say that the CLI had died in the turn"))
            }
            Some(exit) if has_succeeded && *exit != Exit::Code(0) => {
                Err(self.stage.blame(&format!("ended with {exit}")))
            }
            _ => Ok(()),
        }
    }

    async fn stop(&mut self) -> Result<(), Halt> {
        let interrupts = |it: &Process| it.requests_of("interrupt");
        let (before, asked) =
            self.process().map_or((0, Vec::new()), |it| (interrupts(it), it.wire.cli_requests.clone()));
        // A client may deny what waits as it stops, and the CLI may then ask the API once more.
        self.stage.api.iter().for_each(|api| api.allow_spare_replies());
        self.stage.tell(&Action::Interrupt);
        self.has_stopped = true;
        let has_stopped = |it: &Process| interrupts(it) > before || it.is_closing() || !it.is_in_turn();
        self.stage
            .demand("interrupt or end the CLI", |stage| has_stopped(stage.traffic.current()?).then_some(()))
            .await?;
        self.stopped.extend(asked.iter().map(|it| it.message["request_id"].clone()));
        self.check_stopped()?;
        if self.process().is_some_and(|it| interrupts(it) == before && it.is_closing() || it.was_signalled) {
            self.stage.looks.closed_process = self.stage.traffic.conversation.last().copied();
        }
        self.stage.has_departed |= !asked.is_empty() || self.process().is_some_and(|it| interrupts(it) == before);
        Ok(())
    }

    /// A client may settle what waited at a Stop before it interrupts, or afterwards.
    pub fn check_stopped(&self) -> Result<(), Halt> {
        let processes = &self.stage.traffic.processes;
        let mut allowed = processes.iter().flat_map(|process| &process.allowed);
        let is_unasked = |id: &Value| self.stopped.contains(id) && !self.answered.contains(id);
        if self.stage.runner.can(Ability::Answer) && allowed.any(is_unasked) {
            return Err(self.stage.blame("allowed a call that waited for the person, who had only pressed Stop"));
        }
        Ok(())
    }

    /// Waits until the client asks the person, gives the answer, and sees that it reaches the CLI as it was given.
    /// A client may decide by itself only what the scenario has not `planned`.
    pub async fn decide(&mut self, request: &Value, answer: &Json, is_planned: bool) -> Result<(), Halt> {
        let (id, call) = (&request["request_id"], request["request"]["tool_use_id"].as_str().unwrap_or_default());
        let Some(mut decision) = Decision::of(&json!(answer)) else { return Ok(()) };
        self.stage.check_choice(id, &decision)?;
        // Approving a plan is choosing a mode too, so its `updatedPermissions` are no "always allow".
        let tool = request["request"]["tool_name"].as_str().unwrap_or_default();
        let can_always_allow = self.stage.runner.can(Ability::AlwaysAllow) && tool != "ExitPlanMode";
        decision.always &= can_always_allow;
        let is_settled = self.choices.is_settled(request);
        self.answered.push(id.clone());
        let is_open = |stage: &Stage| stage.traffic.current().is_some_and(|process| process.wire.awaits(id));
        let is_listed = |view: &View| {
            view.permissions.iter().any(|listed| listed == call || view.screen.is_some() || *id == **listed)
        };
        if self.stage.runner.features.profile.shows(Shows::Permissions) {
            self.stage.look_until(false, |stage, view| is_listed(view) || !is_open(stage)).await?;
        } else {
            self.stage.until(|_| DELIVERY, |stage| (!is_open(stage)).then_some(())).await?;
            self.stage.look().await?;
        }
        let was_asked = is_open(self.stage);
        let mode = self.process().and_then(chosen_mode).map(str::to_owned);
        if was_asked && is_settled && !is_planned {
            return Err(self.stage.blame(&format!(
                "asked about a call of {tool} again, after the person chose to always allow it. Send the request's \
                 `permission_suggestions` back as `updatedPermissions`"
            )));
        } else if was_asked {
            let answer = Action::Answer { call: call.into(), decision: decision.clone() };
            if decision.always {
                self.stage.offer(&answer, Ability::AlwaysAllow)?;
                self.choices.always_allowed.push(request.clone());
            } else {
                self.stage.offer(&answer, Ability::Answer)?;
            }
            self.stage.demand("pass the answer to a permission request on", |it| (!is_open(it)).then_some(())).await?;
        }
        let Some(response) = self.process().and_then(|process| process.response_to(id)) else { return Ok(()) };
        let response = &response["response"];
        let Some(sent) = Decision::of(response) else { return Ok(()) };
        let new_mode = self.process().and_then(chosen_mode).filter(|now| mode.as_deref() != Some(now));
        let did = if sent.allow { "allowed" } else { "denied" };
        let fault = match () {
            () if !was_asked && is_planned && !is_settled => {
                format!("{did} a call of {tool} by itself, though it says that it asks the person")
            }
            () if sent.allow != decision.allow && was_asked => {
                format!("{did} a call of {tool}, against the person's answer")
            }
            () if sent.always && !decision.always && was_asked && can_always_allow => {
                format!("sent `updatedPermissions` for a call of {tool} that the person allowed only once")
            }
            () if let Some(mode) = new_mode.filter(|_| !decision.always && !tool.ends_with("PlanMode")) => {
                format!("changed the permission mode to `{}` at one answer about {tool}", text::clipped(mode, 60))
            }
            () if let Some(other) = other_tool(&request["request"], response).filter(|_| tool != "ExitPlanMode") => {
                format!("allowed all calls of {} at an answer about {tool}", text::clipped(other, 60))
            }
            () if let Some(debris @ ("undefined" | "null" | "None" | "[object Object]")) = sent.message.as_deref() => {
                format!("told the model `{debris}` as the reason of a denial")
            }
            () => damage(&request["request"]["input"], response, &decision).filter(|_| sent.allow).unwrap_or_default(),
        };
        if !fault.is_empty() {
            return Err(self.stage.blame(&fault));
        }
        // A scenario can put more into an answer than a person can.
        let is_plain = answer.keys().all(|key| key != "updatedPermissions" && key != "interrupt")
            && answer
                .get("updatedInput")
                .and_then(Value::as_object)
                .is_none_or(|it| it.keys().all(|key| key == "answers"));
        if !is_plain || sent.allow != decision.allow || decision.message.is_some_and(|it| Some(it) != sent.message) {
            self.stage.depart();
        }
        Ok(())
    }
}

/// The permission mode that the client has chosen since it started the CLI.
pub fn chosen_mode(process: &Process) -> Option<&str> {
    process.request("set_permission_mode").and_then(|request| request["mode"].as_str())
}

/// A tool that the answer allows from now on, though the request neither calls nor suggests it. The tools for files
/// share their rules, so only the shell is told from the rest.
fn other_tool<'a>(request: &Value, response: &'a Value) -> Option<&'a str> {
    fn tools(updates: &Value) -> impl Iterator<Item = &str> {
        let updates = updates.as_array().into_iter().flatten().filter(|update| update["behavior"] == "allow");
        updates.filter_map(|update| update["rules"].as_array()).flatten().filter_map(|rule| rule["toolName"].as_str())
    }
    let called = request["tool_name"].as_str().unwrap_or_default();
    let is_kin = |tool: &str| called.starts_with(tool) || (called != "Bash" && tool != "Bash");
    tools(&response["updatedPermissions"])
        .find(|tool| !is_kin(tool) && tools(&request["permission_suggestions"]).all(|suggested| suggested != *tool))
}

/// What an approval has lost of the call's input, or of the answers to its questions.
fn damage(input: &Value, response: &Value, decision: &Decision) -> Option<String> {
    let kept = Some(&response["updatedInput"]).filter(|kept| kept.is_object()).unwrap_or(input);
    let differs = |what: &str, given: &Value, sent: &Value| {
        let (key, value) = given.as_object()?.iter().find(|(key, value)| *key != "answers" && sent[key] != **value)?;
        let [value, sent] = [value, &sent[key]].map(|json| scrub::quoted(&json.to_string(), 80));
        Some(format!(
            "changed {what}: `updatedInput` should have {value} for `{}`, and has {sent}",
            text::clipped(key, 60)
        ))
    };
    differs("the input of an approved call", input, kept)
        .or_else(|| differs("the answers to a question", decision.answers.as_ref()?, &kept["answers"]))
}
