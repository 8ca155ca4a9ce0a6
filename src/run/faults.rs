//! Has the CLI misbehave, by what is done to its lines on their way to the client.
//!
//! The capture holds only real lines, and only those that the client got. A remark stands for all else.

use std::time::Duration;
use std::{fs, io};

use fastrand::Rng;
use serde_json::Value;
use walkdir::WalkDir;

use super::cli_end::CliEnd;
use super::stage::{Halt, Stage};
use crate::capture::{Exit, Side};
use crate::check::config::ClientKind;
use crate::scenario::Fault;
use crate::stand_in::link::{Frame, Start};
use crate::stand_in::player::{Delivery, FaultKind, deliveries, has_seam};

/// A client may have the CLI store no session, or store it elsewhere, so the wait for that is brief.
const STORING: Duration = Duration::from_secs(1);

/// How long the wire must be still before a late response comes.
const LATENESS: Duration = Duration::from_secs(1);
/// How long a CLI lingers for a program that takes one prompt, which may be the CLI itself and wait for it.
const RUN_LINGER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Faults {
    /// Those that wait for their line, or go on.
    armed: Vec<Fault>,
    /// What has been done so far, each with its process.
    pub injected: Vec<(usize, Fault)>,
    /// A response that is kept back, with its process.
    late: Option<(usize, Vec<u8>)>,
    /// Lines that are kept back to go in one write, with their process.
    burst: Option<(usize, Vec<Vec<u8>>)>,
    /// What the person has yet to get over.
    pub setback: Setback,
}

/// What the faults have cost the person since the last prompt.
#[derive(Default)]
pub struct Setback {
    /// The CLI has died or will, or the session is gone.
    pub is_gone: bool,
    /// A turn has ended, and the client never got its `result`.
    pub is_unfinished: bool,
    /// An answer that the client got only in the `result`.
    pub answer: Option<String>,
}

impl Faults {
    pub fn has_done(&self, index: usize, name: &str) -> bool {
        self.injected.iter().any(|(process, fault)| *process == index && fault.name() == name)
    }

    pub fn is_armed(&self, name: &str) -> bool {
        self.armed.iter().any(|fault| fault.name() == name)
    }

    /// For the end of a sentence that blames the client.
    pub fn story(&self) -> String {
        self.injected.last().map(|(_, it)| format!("\nconform had the CLI {}.", it.story())).unwrap_or_default()
    }
}

impl Stage<'_> {
    pub fn arm(&mut self, fault: &Fault) -> Result<(), Halt> {
        let current = self.traffic.conversation.last().copied();
        self.faults.setback.is_gone |= matches!(fault, Fault::Die | Fault::Deaf | Fault::Forget);
        current.filter(|_| matches!(fault, Fault::Forget)).into_iter().for_each(|index| self.mark(index, fault));
        match (fault, current) {
            (Fault::Die | Fault::Deaf | Fault::Wedge, Some(index)) if self.links[index].cli.is_some() => {
                self.mark(index, fault);
                match (fault, &self.links[index].stand_in) {
                    (Fault::Wedge, _) => {}
                    (Fault::Deaf, Some(stand_in)) => stand_in.order(Frame::Eof),
                    _ => self.kill(index),
                }
            }
            // This client has ended its CLI already.
            (Fault::Die | Fault::Deaf | Fault::Wedge, _) => {}
            _ => self.faults.armed.push(fault.clone()),
        }
        Ok(())
    }

    pub fn mark(&mut self, index: usize, fault: &Fault) {
        if !self.faults.has_done(index, fault.name()) {
            self.traffic.processes[index].mark_fault(fault.name());
            self.faults.injected.push((index, fault.clone()));
        }
    }

    /// A process is about to start. Tells whether the session that it resumes has been taken away.
    pub fn forget_sessions(&mut self, resumes: bool, start: Option<&Start>) -> io::Result<bool> {
        let is_due = resumes && self.faults.is_armed("forget") && self.api.is_some();
        let store = self.setting.config_folder(start).join("projects");
        if is_due && store.exists() {
            fs::remove_dir_all(store)?;
        }
        Ok(is_due)
    }

    /// Marks the faults that this line of stdout meets, and gives them.
    fn faults_at(&mut self, index: usize, line: &[u8], message: &Value) -> Vec<Fault> {
        let process = &self.traffic.processes[index];
        let conversation = &self.traffic.conversation;
        let is_persons = process.command.is_session() && (conversation.is_empty() || conversation.contains(&index));
        if !is_persons || process.is_in_own_turn {
            return Vec::new();
        }
        let request = process.wire.client_requests.iter().find(|it| it.id == message["response"]["request_id"]);
        let is_met = |fault: &Fault| match fault {
            Fault::Tear(lines) | Fault::Lose(lines) | Fault::Stray(lines) => {
                !message.is_null() && lines.matches(message)
            }
            Fault::Late(subtype) | Fault::Unanswered(subtype) => request.is_some_and(|it| it.subtype == *subtype),
            Fault::Mute | Fault::Burst => message["type"] == "assistant" || message["type"] == "stream_event",
            Fault::Split => has_seam(line),
            Fault::Flood => true,
            Fault::Die | Fault::Deaf | Fault::Wedge | Fault::Linger | Fault::Forget => false,
        };
        let met = Vec::from_iter(self.faults.armed.iter().filter(|fault| is_met(fault)).cloned());
        self.faults.armed.retain(|fault| matches!(fault, Fault::Mute | Fault::Split) || !is_met(fault));
        if message["type"] == "result" && self.faults.is_armed("mute") {
            self.faults.armed.retain(|fault| !matches!(fault, Fault::Mute));
            self.faults.setback.answer = message["result"].as_str().map(str::to_owned);
        }
        met.iter().for_each(|fault| self.mark(index, fault));
        met
    }

    /// Passes a line of the CLI's stdout to the client, as the faults have it.
    pub async fn pass_on(&mut self, index: usize, line: Vec<u8>, message: Option<Value>) -> Result<(), Halt> {
        let json = message.as_ref().unwrap_or(&Value::Null);
        if self.faults.has_done(index, "tear") {
            return Ok(());
        }
        let (is_result, met) = (json["type"] == "result", self.faults_at(index, &line, json));
        let is_lost = |fault: &Fault| matches!(fault, Fault::Lose(_) | Fault::Unanswered(_) | Fault::Mute);
        if met.iter().any(is_lost) || self.faults.has_done(index, "wedge") {
            self.faults.setback.is_unfinished |= is_result;
            self.traffic.processes[index].cli_sent(message);
            return Ok(());
        } else if self.faults.late.is_none() && met.iter().any(|fault| matches!(fault, Fault::Late(_))) {
            self.faults.late = Some((index, line));
            return Ok(());
        } else if self.faults.burst.is_none() && met.iter().any(|fault| matches!(fault, Fault::Burst)) {
            self.faults.burst = Some((index, Vec::new()));
        }
        if let Some((_, lines)) = self.faults.burst.as_mut().filter(|(process, _)| *process == index) {
            lines.push(line);
            return if is_result || json["type"] == "control_request" { self.pass_burst().await } else { Ok(()) };
        }
        let kinds = Vec::from_iter(met.iter().filter_map(|fault| match fault {
            Fault::Flood => Some(FaultKind::Flood),
            Fault::Stray(_) => Some(FaultKind::Stray),
            Fault::Split => Some(FaultKind::Split),
            Fault::Tear(_) => Some(FaultKind::Tear),
            _ => None,
        }));
        if kinds.contains(&FaultKind::Tear) {
            self.traffic.processes[index].cli_sent(message);
        } else if !self.take_in(index, &line, message).await? {
            return Ok(());
        }
        for delivery in deliveries(&kinds, line, &mut Rng::with_seed(0)) {
            match delivery {
                Delivery::Write(side, bytes) => self.order(index, Frame::Bytes(side, bytes)),
                Delivery::Pause(_) => Box::pin(self.let_client_read()).await?,
                Delivery::Exit(_) => {
                    Box::pin(self.let_cli_store()).await?;
                    self.faults.setback.is_gone = true;
                    self.kill(index);
                }
            }
        }
        if is_result { self.pass_late_line().await } else { Ok(()) }
    }

    /// The CLI stores its lines a moment after it sends them. If it died before that, no client could resume, or the
    /// resumed session would have another model.
    pub async fn let_cli_store(&mut self) -> Result<(), Halt> {
        let store = self.setting.sandbox.config().join("projects");
        let has_answered = self.traffic.current().is_some_and(|process| process.last_result().is_some());
        let wanted = if has_answered { r#""type":"assistant""# } else { r#""type":"user""# };
        let is_stored = |_: &mut Self| {
            let mut files = WalkDir::new(&store).max_depth(2).into_iter().flatten();
            files.any(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains(wanted))).then_some(())
        };
        if self.api.is_none() || self.played.is_some() {
            return Ok(());
        }
        let was_holding = std::mem::replace(&mut self.looks.is_holding, true);
        let outcome = self.until(|_| STORING, is_stored).await;
        self.looks.is_holding = was_holding;
        outcome.map(drop)
    }

    /// However busy the machine is, the client reads what has come before any more does.
    async fn let_client_read(&mut self) -> Result<(), Halt> {
        let was_holding = std::mem::replace(&mut self.looks.is_holding, true);
        let outcome = if self.program.is_some() { self.let_client_settle().await } else { Ok(()) };
        self.looks.is_holding = was_holding;
        outcome
    }

    /// No look comes between the lines, since the client has none of them yet.
    async fn pass_burst(&mut self) -> Result<(), Halt> {
        let Some((index, lines)) = self.faults.burst.take() else { return Ok(()) };
        let was_looking = std::mem::replace(&mut self.looks.is_looking, true);
        for line in &lines {
            self.take_in(index, line, super::traffic::message_in(line)).await?;
        }
        self.looks.is_looking = was_looking;
        self.order(index, Frame::Bytes(Side::Cli, lines.concat()));
        Ok(())
    }

    async fn pass_late_line(&mut self) -> Result<(), Halt> {
        if let Some((index, line)) = self.faults.late.take()
            && self.take_in(index, &line, super::traffic::message_in(&line)).await?
        {
            self.order(index, Frame::Bytes(Side::Cli, line));
            self.moved_at = self.clock.now;
        }
        Ok(())
    }

    /// The real CLI has ended. Tells whether the client is to be kept from learning that.
    pub async fn lingers(&mut self, index: usize, exit: &Exit) -> Result<bool, Halt> {
        if self.faults.late.as_ref().is_some_and(|(process, _)| *process == index) {
            self.pass_late_line().await?;
        }
        if self.faults.burst.as_ref().is_some_and(|(process, _)| *process == index) {
            self.pass_burst().await?;
        }
        let is_due = self.faults.is_armed("linger") && self.traffic.conversation.contains(&index);
        let lingers = is_due && matches!(self.links[index].cli, Some(CliEnd::Real(_))) && !exit.is_kill();
        if lingers {
            self.mark(index, &Fault::Linger);
            self.links[index].cli = Some(CliEnd::Lingering { exit: exit.clone(), is_over: false });
        }
        Ok(lingers)
    }

    /// Ends the faults whose time is up.
    pub async fn time_faults(&mut self) -> Result<(), Halt> {
        let still = self.clock.now.saturating_sub(self.moved_at);
        if still >= RUN_LINGER && !self.has_exited() && self.runner.client.is_some_and(|it| it.kind == ClientKind::Run)
        {
            for link in &mut self.links {
                if let Some(CliEnd::Lingering { is_over, .. }) = &mut link.cli {
                    *is_over = true;
                }
            }
        }
        if still >= LATENESS && !self.looks.is_holding { self.pass_late_line().await } else { Ok(()) }
    }
}
