//! What the person has chosen in the user's client, and whether the CLI then acted on it.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::attachment::Attachment;
use super::person::Person;
use super::plan::{Move, texts_of};
use super::stage::{Halt, Stage};
use super::traffic::Process;
use crate::capture::{ApiRequest, Remark};
use crate::check::exchange::Ability;
use crate::check::skip::Skip;
use crate::clients::Action;
use crate::protocol::models;
use crate::scenario::{Options, Part, Reply};
use crate::{scrub, text};

/// A client may refuse this mode by itself, and for root the CLI refuses to start in it.
const BYPASS: &str = "bypassPermissions";

#[derive(Default)]
pub struct Choices {
    /// They take effect with the next prompt that starts a turn.
    pub pending: Options,
    pub pending_mode: Option<String>,
    /// Each with the number of API requests, or of turns, that came before its prompt.
    options: Vec<(usize, Options)>,
    modes: Vec<(usize, String)>,
    /// By the text of their prompt.
    attachments: Vec<(String, PathBuf, Attachment)>,
    /// The permission requests that were answered with "always allow".
    pub always_allowed: Vec<Value>,
    has_set_model: bool,
    pub has_bypassed: bool,
}

impl Choices {
    /// A new process starts. The model that the person chose in the last may or may not outlast it.
    pub fn open(&mut self, options: &Options) {
        self.pending = Options { model: options.model.clone().filter(|_| !self.has_set_model), ..options.clone() };
    }

    pub fn has_set_mode(&self) -> bool {
        !self.modes.is_empty()
    }

    /// Whether the CLI asks what "always allow" has settled.
    pub fn is_settled(&self, request: &Value) -> bool {
        let is_like = |earlier: &Value| {
            ["tool_name", "permission_suggestions"].iter().all(|key| earlier["request"][key] == request["request"][key])
        };
        self.always_allowed.iter().any(is_like)
    }
}

impl Stage<'_> {
    /// Tells the client, unless its session does not offer this choice.
    pub fn offer(&mut self, action: &Action, ability: Ability) -> Result<(), Halt> {
        let is_offered = self.program.as_ref().is_some_and(|program| program.offers(action));
        is_offered.then(|| self.tell(action)).ok_or(Halt::Skipped(Skip::Ability(ability)))
    }

    /// Each turn's `init`, with its process.
    fn turns(&self) -> impl Iterator<Item = (&Process, &Value)> {
        let processes = self.traffic.conversation.iter().map(|index| &self.traffic.processes[*index]);
        processes.flat_map(|it| it.received.iter().filter(|line| line["subtype"] == "init").map(move |line| (it, line)))
    }
}

impl Person<'_, '_> {
    pub async fn set_model(&mut self, model: &str) -> Result<(), Halt> {
        (self.choices.pending.model, self.choices.has_set_model) = (Some(model.into()), true);
        self.choose(&Action::SetModel { model: model.into() }, Ability::SetModel, ["--model", "set_model"], model).await
    }

    pub async fn set_mode(&mut self, mode: &str) -> Result<(), Halt> {
        self.choices.pending_mode = Some(mode.into());
        self.choices.has_bypassed |= mode == BYPASS;
        let action = Action::SetMode { mode: mode.into() };
        self.choose(&action, Ability::SetMode, ["--permission-mode", "set_permission_mode"], mode).await
    }

    /// A client may ask the CLI now, or keep the choice for its next prompt or process.
    async fn choose(
        &mut self,
        action: &Action,
        ability: Ability,
        [flag, subtype]: [&str; 2],
        value: &str,
    ) -> Result<(), Halt> {
        let asked = |stage: &Stage| stage.traffic.processes.iter().map(|it| it.requests_of(subtype)).sum::<usize>();
        let asked_of_current = |stage: &Stage| stage.traffic.current().map(|it| it.requests_of(subtype));
        let (before, of_current) = (asked(self.stage), asked_of_current(self.stage));
        self.stage.setting.args = self.stage.setting.flags().without(&[flag]);
        self.stage.offer(action, ability)?;
        if self.stage.until(|_| super::deeds::DELIVERY, |stage| (asked(stage) > before).then_some(())).await?.is_none()
        {
            // So the lines that tell of the change won't come.
            let is_for_news =
                |next: &Move| matches!(next, Move::Wait(lines) if lines.iter().all(|it| it.is_for_status()));
            self.next += self.plan.moves[self.next..].iter().take_while(|(next, _)| is_for_news(next)).count();
            self.stage.depart();
        }
        let is_answered =
            |it: &Process| it.exit.is_some() || it.wire.client_requests.iter().all(|it| it.subtype != subtype);
        self.stage.until(Stage::step_limit, |it| it.traffic.processes.iter().all(is_answered).then_some(())).await?;
        self.stage.let_client_settle().await?;
        if let Some(&index) =
            self.stage.traffic.conversation.last().filter(|_| asked_of_current(self.stage) == of_current)
        {
            let process = &mut self.stage.traffic.processes[index];
            process.remark_at(process.position(), &Remark::Chosen(value.into()));
        }
        self.stage.look().await
    }

    /// Writes the files into the project, and gives their paths.
    pub fn attach(&mut self, prompt: &str, files: &[Attachment]) -> Result<Vec<PathBuf>, Halt> {
        let write = |file: &Attachment| {
            let name = format!("attachment-{}.{}", self.choices.attachments.len() + 1, file.extension);
            let path = self.stage.setting.sandbox.project().join(name);
            fs::write(&path, &file.bytes)?;
            self.choices.attachments.push((prompt.trim().into(), path.clone(), file.clone()));
            Ok(path)
        };
        files.iter().map(write).collect()
    }

    /// A prompt is about to start a turn, which is to show what has been chosen since the last.
    pub fn make_choices_due(&mut self) {
        let (choices, stage) = (&mut self.choices, &*self.stage);
        let options = Some(std::mem::take(&mut choices.pending)).filter(|options| !options.is_empty());
        choices.options.extend(options.map(|options| (stage.traffic.api_requests.len(), options)));
        choices.modes.extend(choices.pending_mode.take().map(|mode| (stage.turns().count(), mode)));
    }

    /// The error says which choice had no effect.
    pub fn check_choices(&self) -> Result<(), Halt> {
        let Choices { options, modes, .. } = &self.choices;
        let requests = &self.stage.traffic.api_requests;
        let ends = options.iter().skip(1).map(|(from, _)| *from).chain([requests.len()]);
        let mut options = options.iter().zip(ends);
        let fault = options.find_map(|((from, options), end)| self.ignored_option(options, &requests[*from..end]));
        let fault = fault.or_else(|| modes.iter().find_map(|(turn, mode)| self.ignored_mode(*turn, mode)));
        fault
            .or_else(|| self.lost_attachment())
            .or_else(|| self.spare_attachment())
            .map_or(Ok(()), |fault| Err(self.stage.blame(&fault)))
    }

    /// Only the first request of each conversation tells, since the CLI may fall back to another model.
    fn ignored_option(&self, options: &Options, requests: &[ApiRequest]) -> Option<String> {
        let replies = &self.stage.scenario.spec.replies;
        let first = |is_meant: &dyn Fn(&Reply) -> bool| {
            let reply = |request: &ApiRequest| replies.get(request.reply?.checked_sub(1)?);
            requests
                .iter()
                .find(|request| reply(request).is_some_and(|it| it.value.side.is_none() && is_meant(&it.value)))
        };
        let other_model = |what: &str, model: &str, request: &ApiRequest| {
            let remaps =
                self.stage.traffic.processes.iter().filter_map(|it| it.command.env.get(&models::alias_variable(model)));
            let fits = remaps.map(String::as_str).chain([model]).any(|name| models::fits(name, &request.model));
            let [model, asked] = [model, &request.model].map(|name| text::clipped(name, 60));
            (models::names_one(&model) && !fits)
                .then(|| format!("was given `{model}` as {what}, and the CLI asked the API for `{asked}`"))
        };
        let main = first(&|reply| reply.when.is_none())?;
        let thinking = options.thinking.as_ref().filter(|display| main.thinking_display.as_ref() != Some(display));
        let thinking = thinking.map(|display| {
            let [display, asked] =
                [display, main.thinking_display.as_deref().unwrap_or("none")].map(|it| text::clipped(it, 60));
            format!(
                "was given `{display}` thinking, and the CLI asked the API for the display `{asked}`. The CLI heeds \
                 --thinking-display, and not the same in --settings"
            )
        });
        let system_prompt = options.system_prompt.as_ref().filter(|words| !main.system.contains(words.trim()));
        let system_prompt = system_prompt.map(|words| {
            format!(
                "was given the system prompt `{}`, and the CLI's request to the API lacks it",
                scrub::quoted(words, 80)
            )
        });
        let subagent = || {
            replies.iter().flat_map(|reply| reply.value.parts()).find_map(|part| {
                let Part::Tool(call) = part else { return None };
                let [name, task] = ["subagent_type", "prompt"].map(|key| call.input.get(key).and_then(Value::as_str));
                let model = options.subagent_models.get(name?).filter(|_| !call.input.contains_key("model"))?;
                let request = first(&|reply| task.zip(reply.when.as_ref()).is_some_and(|(task, it)| task.contains(it)))?;
                let fault = other_model(&format!("the model of the subagent `{}`", name?), model, request)?;
                Some(fault + ". An agent needs a description and a prompt in --agents, or a name and a description in a file")
            })
        };
        let model = options.model.as_ref().and_then(|model| other_model("the model", model, main));
        model.or(thinking).or(system_prompt).or_else(subagent)
    }

    /// The CLI may refuse a mode, so it is enough that it was asked.
    fn ignored_mode(&self, turn: usize, mode: &str) -> Option<String> {
        let (process, init) = self.stage.turns().nth(turn)?;
        let ran_in = init["permissionMode"].as_str()?;
        let is_asked = process.own_command.flag("--permission-mode") == Some(mode)
            || process.requests.iter().any(|it| it["subtype"] == "set_permission_mode" && it["mode"] == mode);
        (ran_in != mode && !is_asked && mode != BYPASS).then(|| {
            let [mode, ran_in] = [mode, ran_in].map(|name| text::clipped(name, 60));
            format!("was told to set the permission mode `{mode}`, and the CLI ran the next turn in `{ran_in}`")
        })
    }

    /// A client may also name the file, for the CLI to read.
    fn lost_attachment(&self) -> Option<String> {
        let mut used = Vec::new();
        self.choices.attachments.iter().find_map(|(typed, path, file)| {
            let name = path.file_name()?.to_str()?;
            let mut prompts = self.stage.traffic.processes.iter().flat_map(|process| &process.prompts).enumerate();
            let (prompt, content) = prompts.find(|(_, it)| texts_of(it).iter().any(|text| text.contains(typed)))?;
            let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
            let is_file = |at: &usize| Attachment::of(&blocks[*at]).is_some_and(|sent| file.is_sent_as(&sent));
            let found = (0..blocks.len()).filter(|at| !used.contains(&(prompt, *at))).find(is_file);
            used.extend(found.map(|at| (prompt, at)));
            (found.is_none() && !texts_of(content).iter().any(|text| text.contains(name))).then(|| {
                let is_damaged = blocks.iter().any(|it| it["source"].is_object() && Attachment::of(it).is_none());
                let did = if is_damaged { "sent a wrong type or wrong bytes for" } else { "did not send" };
                format!(
                    "{did} the attachment {name} with its prompt. Send an `image` or `document` block with the \
                     file's `media_type` and its bytes in base64, or name the file in the text"
                )
            })
        })
    }

    /// A client that retells the conversation sends the files of each prompt that it retells.
    fn spare_attachment(&self) -> Option<String> {
        let attached = Some(&self.choices.attachments).filter(|attached| !attached.is_empty())?;
        self.stage.traffic.processes.iter().flat_map(|process| &process.prompts).find_map(|content| {
            let (texts, sent) = (texts_of(content), Attachment::count_in(content));
            let due = attached.iter().filter(|(typed, ..)| texts.iter().any(|text| text.contains(typed))).count();
            (sent > due).then(|| {
                let (sent, prompt) = (text::counted(sent, "attachment"), scrub::quoted(&texts.join(" "), 80));
                format!("sent {sent} with the prompt `{prompt}`, to which the person had attached {due}")
            })
        })
    }
}
