//! Starts each CLI process of a scenario, and passes its lines to the client and the client's to it.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::cli_end::CliEnd;
use super::plan::texts_of;
use super::prompts::{Author, Sent};
use super::stage::{Halt, Stage};
use super::traffic::{Process, message_in};
use super::{RunError, route};
use crate::capture::{Exit, Header, LONGEST_LINE, Remark, Side};
use crate::check::rules::debris_in;
use crate::scenario::Fault;
use crate::scenario::api::Door;
use crate::stand_in::link::{Frame, StandIn, Start};
use crate::stand_in::player::{self, Choice, Input, Options, Player};
use crate::stand_in::proxy;
use crate::system::process::piped::{Output, Piped};

const KILL: &str = "SIGKILL";
/// With this, the CLI says when it is idle.
const STATE_VARIABLE: &str = "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS";
const SYSTEM_PROMPTS: [(&str, &str); 2] =
    [("--system-prompt", "systemPrompt"), ("--append-system-prompt", "appendSystemPrompt")];

/// The two ends of one process's wire, for as long as each is there. conform's own client needs no stand-in.
#[derive(Default)]
pub struct Link {
    pub stand_in: Option<StandIn>,
    pub cli: Option<CliEnd>,
    door: Option<Door>,
    /// What the client has written of its next line.
    unfinished: Vec<u8>,
    /// A prompt in plain text whose author is not known yet.
    plain_prompt: Option<String>,
    /// The client itself has asked to be told when the CLI is idle.
    pub wants_state: bool,
}

/// A capture that is played in place of the real CLI.
pub struct Played {
    pub processes: Vec<player::Process>,
    pub choices: Vec<Choice>,
}

impl Played {
    fn start(&mut self, command: &Header) -> Option<CliEnd> {
        let choice = self.choices.push_mut(player::choose(&self.processes, command, &self.choices).ok()?);
        // The person's waits decide when a client is too slow.
        let options =
            Options { pace: false, timeout: Duration::from_secs(3600), faults: vec![], seed: 0, lenient: true };
        let process = self.processes[choice.process].clone();
        let player = Box::new(Player::new(process, command.clone(), choice.session_id.as_deref(), options));
        Some(CliEnd::Played { player, started: Instant::now(), ending: None })
    }
}

impl Stage<'_> {
    /// Starts a CLI with this command line, and gives its index.
    pub fn launch(&mut self, mut header: Header, start: Option<&Start>) -> Result<usize, Halt> {
        let (index, path) = (self.links.len(), &self.runner.cli.path);
        let is_forgotten = self.forget_sessions(header.is_session() && header.resumes(), start)?;
        let door = self.api.as_ref().map(|api| api.open(Some(index))).transpose()?;
        let mut command = self.setting.cli_command(path, &header, start, door.as_ref().map(|door| door.address))?;
        let cli = match self.played.as_mut().filter(|_| header.is_session()) {
            Some(played) => played.start(&header).ok_or_else(|| self.failure("the capture resumes no session"))?,
            None => CliEnd::Real(
                Piped::start(&mut command, LONGEST_LINE)
                    .map(Box::new)
                    .map_err(|source| RunError::Start { path: path.clone(), source })?,
            ),
        };
        let mut own_command = header.clone();
        if let Some(start) = start {
            header.env = proxy::model_variables(command.as_std().get_envs().filter_map(|(name, it)| Some((name, it?))));
            header.files = proxy::agent_files(&header, &self.setting.sandbox.project());
            own_command.argv.clone_from(&start.argv);
        }
        self.traffic.processes.push(Process::new(own_command, header));
        let wants_state = start.is_some_and(|start| start.env.contains_key(STATE_VARIABLE));
        self.links.push(Link { cli: Some(cli), door, wants_state, ..Link::default() });
        if is_forgotten {
            self.mark(index, &Fault::Forget);
        }
        Ok(index)
    }

    pub fn on_start(&mut self, start: &Start, stand_in: StandIn) -> Result<(), Halt> {
        let is_session = Header { argv: start.argv.clone(), ..Header::default() }.is_session();
        let argv = self.setting.argv_for(start, is_session);
        let header = Header { argv, ..self.scenario.header(&self.runner.cli.version) };
        let is_plain = is_session && header.reads_plain_prompt();
        let index = self.launch(header, Some(start))?;
        (self.links[index].stand_in, self.links[index].plain_prompt) = (Some(stand_in), is_plain.then(String::new));
        self.sort_plain_prompt(index, false)
    }

    pub fn on_frame(&mut self, index: usize, frame: Option<Frame>) -> Result<(), Halt> {
        match frame {
            Some(Frame::Bytes(..)) if self.faults.has_done(index, "deaf") => {}
            Some(Frame::Bytes(_, bytes)) => {
                for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                    let unfinished = &mut self.links[index].unfinished;
                    unfinished.extend_from_slice(piece);
                    if piece.ends_with(b"\n") || unfinished.len() >= LONGEST_LINE {
                        self.pass_line(index)?;
                    }
                }
            }
            Some(Frame::Eof) => {
                self.pass_line(index)?;
                self.sort_plain_prompt(index, true)?;
                self.close_stdin(index);
            }
            Some(Frame::Signal(name)) => self.signal(index, &name),
            Some(_) => {}
            // Only SIGKILL ends a stand-in before its CLI, and the client gets none of what was still on its way.
            None => {
                self.links[index].stand_in = None;
                self.signal(index, KILL);
                if self.links[index].cli.take().is_some() {
                    self.traffic.processes[index].exited(Exit::Signal(KILL.into()));
                }
            }
        }
        Ok(())
    }

    fn pass_line(&mut self, index: usize) -> Result<(), Halt> {
        let line = std::mem::take(&mut self.links[index].unfinished);
        let message = message_in(&line).unwrap_or_default();
        if self.program.as_ref().is_some_and(|program| program.was_told(&message)) {
            return Err(self.blame(
                "let the CLI inherit its stdin, so the CLI read a line that conform wrote to the client. Start the CLI \
                 with a stdin of its own, or with none",
            ));
        }
        if let Some(prompt) = &mut self.links[index].plain_prompt {
            prompt.push_str(&String::from_utf8_lossy(&line));
        } else if message["type"] == "user" && !self.traffic.processes[index].command.reads_plain_prompt() {
            self.sort_prompt(index, texts_of(&message["message"]["content"]), false)?;
        }
        if !line.is_empty() {
            self.send(index, line, message);
        }
        Ok(())
    }

    /// A prompt in plain text is among the arguments, or else it is whole when stdin closes.
    fn sort_plain_prompt(&mut self, index: usize, is_whole: bool) -> Result<(), Halt> {
        let Some(stdin) = self.links[index].plain_prompt.clone() else { return Ok(()) };
        let args = self.traffic.processes[index].own_command.argv.clone();
        let texts: Vec<_> =
            args.iter().skip(1).chain([&stdin]).map(String::as_str).filter(|it| !it.is_empty()).collect();
        let is_known = is_whole || self.prompts.is_awaited(&texts);
        self.links[index].door.iter().for_each(|door| door.take_all_for_own(true));
        self.links[index].plain_prompt.take_if(|_| is_known).map_or(Ok(()), |_| self.sort_prompt(index, texts, true))
    }

    /// The prompt never reaches the CLI, so no later view can agree with the wire.
    fn refuse_prompt(&mut self, fault: &str) -> Halt {
        self.looks.closed_process = self.traffic.conversation.last().copied();
        self.blame(fault)
    }

    /// Finds out whose prompt it is, and notes that before the prompt itself is recorded.
    fn sort_prompt(&mut self, index: usize, texts: Vec<&str>, is_plain: bool) -> Result<(), Halt> {
        let process = &self.traffic.processes[index];
        let initialize = process.request("initialize").unwrap_or(&Value::Null);
        let system_prompts = SYSTEM_PROMPTS.iter().flat_map(|(flag, key)| {
            let listed = initialize[key].as_array().into_iter().flatten().filter_map(Value::as_str);
            process.own_command.flag(flag).into_iter().chain(initialize[key].as_str()).chain(listed)
        });
        let flags =
            |it: &Process| Vec::from_iter(it.own_command.argv.iter().filter(|arg| arg.starts_with('-')).cloned());
        let is_like_last = self.traffic.current().is_some_and(|last| flags(last) == flags(process));
        let sent = Sent { texts: texts.clone(), system_prompts: system_prompts.collect(), is_like_last };
        let author = self.prompts.author(&sent);
        if let Author::Person(typed) = &author {
            // Context may speak of anything, so only debris that stands alone beside the prompt tells.
            let added = texts.iter().map(|text| typed.iter().fold(text.to_string(), |text, it| text.replace(it, "\n")));
            let added = Vec::from_iter(added).join("\n");
            if let Some(debris) = added.lines().map(str::trim).find(|line| debris_in(line) == Some(*line)) {
                return Err(self.refuse_prompt(&format!("sent `{debris}` to the model with the person's prompt")));
            }
        }
        let remarks = match author {
            Author::Repeat => return Err(self.refuse_prompt("sent the person's prompt to the CLI twice")),
            Author::Overtaken => {
                return Err(self.refuse_prompt("sent the person's prompts in another order than they were typed"));
            }
            Author::Mistaken(habit) => return Err(Halt::Again(habit)),
            Author::Client => vec![Remark::OwnPrompt(true)],
            Author::Person(typed) if !is_plain && typed == texts => Vec::new(),
            Author::Person(typed) => typed.into_iter().map(Remark::Typed).collect(),
        };
        let (process, is_own) = (&mut self.traffic.processes[index], remarks == [Remark::OwnPrompt(true)]);
        // With a header, the remark about a prompt in plain text is about the whole process.
        remarks.iter().for_each(|remark| if is_plain { process.remark_at(1, remark) } else { process.remark(remark) });
        process.waiting_turns.push_back(is_own);
        match &self.links[index].door {
            Some(door) if is_plain => door.take_all_for_own(is_own),
            Some(door) if is_own => door.take_for_own(&texts),
            _ => {}
        }
        if !is_own && !self.traffic.conversation.contains(&index) {
            self.traffic.conversation.push(index);
        }
        Ok(())
    }

    /// Records a line of the client's, and passes it on. `message` is null if it is none.
    pub fn send(&mut self, index: usize, line: Vec<u8>, message: Value) {
        let Link { cli: Some(cli), door, .. } = &mut self.links[index] else { return };
        let pinned =
            door.as_ref().and_then(|it| route::pinned_request(&message, it.address, &self.setting.config_folder(None)));
        self.traffic.processes[index].client_sent(&line, message);
        cli.take(Input::Line(pinned.map_or(line, |pinned| format!("{pinned}\n").into())));
    }

    pub fn close_stdin(&mut self, index: usize) {
        let process = &mut self.traffic.processes[index];
        if let Some(cli) = self.links[index].cli.as_mut().filter(|_| !process.has_eof) {
            process.client_closed();
            cli.take(Input::Eof);
        }
    }

    /// Sends a signal of the client's.
    pub fn signal(&mut self, index: usize, name: &str) {
        let process = &mut self.traffic.processes[index];
        if let Some(cli) = self.links[index].cli.as_mut().filter(|_| !process.was_killed) {
            process.client_signalled(name);
            cli.take(Input::Signal(name.into()));
        }
    }

    /// Kills a CLI. That is the client's doing only if the client is conform's own, and no fault is at work.
    pub fn kill(&mut self, index: usize) {
        if self.runner.client.is_none() && self.faults.injected.iter().all(|(process, _)| *process != index) {
            self.signal(index, KILL);
        } else if let Some(cli) = self.links[index].cli.as_mut().filter(|_| !self.traffic.processes[index].was_killed) {
            self.traffic.processes[index].killed();
            cli.take(Input::Signal(KILL.into()));
            self.prompts.may_repeat = true;
        }
    }

    pub async fn on_output(&mut self, index: usize, output: Output) -> Result<(), Halt> {
        match output {
            Output::Line(Side::Cli, line) => {
                let message = message_in(&line);
                self.pass_on(index, line, message).await?;
            }
            Output::Line(side, line) => {
                self.traffic.processes[index].cli_wrote(side, &line, None);
                self.order(index, Frame::Bytes(side, line));
            }
            Output::Exit(exit) if self.lingers(index, &exit).await? => {}
            Output::Exit(exit) => {
                // A capture that is played back dies where its CLI was killed.
                if self.played.is_some() && exit.is_kill() && !self.traffic.processes[index].was_signalled {
                    self.kill(index);
                }
                self.prompts.may_repeat |= exit != Exit::Code(0);
                self.links[index].cli = None;
                self.traffic.processes[index].exited(exit.clone());
                self.order(index, Frame::Exit(exit));
            }
        }
        Ok(())
    }

    /// Records a line of stdout that the client is about to get. Tells whether its process is still there.
    pub async fn take_in(&mut self, index: usize, line: &[u8], message: Option<Value>) -> Result<bool, Halt> {
        if let Some(message) = &message {
            // The look listens too, though for no line of a CLI's.
            Box::pin(self.look_before(index, message)).await?;
            if self.traffic.conversation.contains(&index) && !self.traffic.processes[index].is_in_own_turn {
                self.program.iter_mut().for_each(|program| program.overhear(message));
            }
            self.prompts.may_repeat |= message["type"] == "result" && message["is_error"] == true;
        }
        let is_there = self.links[index].cli.is_some();
        if is_there {
            self.traffic.processes[index].cli_wrote(Side::Cli, line, message);
        }
        Ok(is_there)
    }

    pub fn order(&self, index: usize, frame: Frame) {
        if let Some(stand_in) = &self.links[index].stand_in {
            stand_in.order(frame);
        }
    }
}
