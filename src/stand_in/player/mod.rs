//! Plays the CLI's side of a recorded process to a live client. It does no I/O and reads no clock.

mod answers;
mod choice;
mod departure;
mod faults;
mod fitting;
mod ids;
mod json;
mod likeness;
mod processes;
mod progress;
mod sent;
#[cfg(test)]
mod tests;
mod verification;

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use answers::Answers;
pub use choice::{Choice, choose};
pub use departure::Departure;
use faults::FaultPlan;
pub use faults::{Delivery, FaultKind, PipeFault, deliveries, has_seam, seeded};
use fitting::Fitting;
use ids::Ids;
use processes::{Action, Role};
pub use processes::{Process, load};
use progress::Progress;
use sent::{Kind, Sent};
pub use verification::{Standing, verify};

use crate::capture::{Exit, Header, Side};

/// The status of a stand-in whose client left the capture. Neither the CLI nor conform has another use for it.
pub const DEPARTED: u8 = 3;

/// How long an ending that is certain waits for input that may be on its way.
const GRACE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// Keep the recorded gaps before the CLI's lines.
    pub pace: bool,
    /// How long to wait for the client.
    pub timeout: Duration,
    pub faults: Vec<PipeFault>,
    pub seed: u64,
    /// Answer requests that the capture lacks, and take any text for the next prompt.
    #[serde(default)]
    pub lenient: bool,
}

pub enum Input {
    /// With or without its line ending.
    Line(Vec<u8>),
    Eof,
    /// One of `Player::signals`. Any other should end the process as usual.
    Signal(String),
}

#[derive(Debug)]
pub enum Output {
    /// Write these bytes in one go.
    Write(Side, Vec<u8>),
    /// Poll again at this time, or sooner if input arrives.
    WaitUntil(Duration),
    Exit(Exit),
}

/// Hand it input with `receive`, and call `poll` until that gives an exit or a departure.
/// Time is counted from the start of the process and never goes back.
pub struct Player {
    progress: Progress,
    options: Options,
    command: Header,
    ids: Ids,
    answers: Answers,
    faults: FaultPlan,
    /// Input is judged only when nothing more can be played, so the outcome does not depend on when it arrived.
    inbox: VecDeque<Input>,
    deliveries: VecDeque<Delivery>,
    /// The lines so far of a prompt that is plain text.
    text: Vec<Sent>,
    closed: bool,
    signalled: Option<String>,
    cancelled: HashSet<Value>,
    /// The recorded time that has been played up to, and the live time that it fell on.
    played_to: Option<Duration>,
    resumes_at: Duration,
    waiting_since: Option<Duration>,
}

impl Player {
    /// `command` is the live client's command line, and `session_id` the name that it gave the session.
    pub fn new(process: Process, command: Header, session_id: Option<&str>, options: Options) -> Self {
        let mut player = Self {
            ids: Ids::with_session(process.session_id.as_deref(), session_id),
            faults: FaultPlan::new(&options.faults, options.seed, &process.stdout_lines().collect::<Vec<_>>()),
            answers: Answers::new(&Header { cli_version: process.version.clone(), ..command.clone() }),
            played_to: process.header.is_some().then_some(Duration::ZERO),
            progress: Progress::new(Fitting::new(process, &command, options.lenient)),
            options,
            command,
            inbox: VecDeque::new(),
            deliveries: VecDeque::new(),
            text: Vec::new(),
            closed: false,
            signalled: None,
            cancelled: HashSet::new(),
            resumes_at: Duration::ZERO,
            waiting_since: None,
        };
        if player.progress.fitting.one_shot {
            let mut prompts = player.command.argv.iter().skip(1).map(|arg| Sent::prompt(arg.as_str().into()));
            if let Some(at) = prompts.find_map(|prompt| player.progress.find(&prompt)) {
                player.progress.meet(at);
            }
        }
        player
    }

    /// The signals that the recorded client sent.
    pub fn signals(&self) -> impl Iterator<Item = &str> {
        let steps = self.progress.fitting.steps.iter();
        steps.filter_map(|step| if let Action::Signal(name) = &step.action { Some(name.as_str()) } else { None })
    }

    /// Whether the client has sent a prompt, or anything else that the capture requires.
    pub fn has_begun(&self) -> bool {
        self.progress.has_begun()
    }

    /// The first step that the client would leave unplayed if it stopped now.
    pub fn unplayed(&self) -> Option<String> {
        self.progress.first_unplayed().map(departure::unplayed)
    }

    /// The first of the client's answers that the rules call an error.
    pub fn wrong_answer(&self) -> Option<String> {
        self.answers.fault.clone()
    }

    pub fn receive(&mut self, input: Input) {
        self.inbox.push_back(input);
    }

    pub fn poll(&mut self, now: Duration) -> Result<Output, Departure> {
        while now >= self.resumes_at {
            match self.deliveries.pop_front() {
                Some(Delivery::Write(side, bytes)) => return Ok(Output::Write(side, bytes)),
                Some(Delivery::Exit(exit)) => return Ok(Output::Exit(exit)),
                Some(Delivery::Pause(time)) => self.resumes_at = now + time,
                None => {
                    if let Some(deadline) = self.advance(now)? {
                        return Ok(Output::WaitUntil(deadline));
                    }
                }
            }
        }
        Ok(Output::WaitUntil(self.resumes_at))
    }

    /// Takes one step, or tells until when it will wait for the client.
    fn advance(&mut self, now: Duration) -> Result<Option<Duration>, Departure> {
        let Some(head) = self.progress.head() else {
            self.deliveries.push_back(Delivery::Exit(Exit::Code(0)));
            return Ok(None);
        };
        if matches!(self.progress.fitting.steps[head].action, Action::Write(..) | Action::Exit(_)) {
            self.play(head);
            return Ok(None);
        }
        self.resumes_at = now;
        if let Some(input) = self.inbox.pop_front() {
            self.take(input)?;
        } else if let Some(ahead) = self.progress.playable_ahead() {
            self.play(ahead);
        } else if self.closed {
            self.go_on_without_client(head)?;
        } else {
            return self.wait(head, now);
        }
        Ok(None)
    }

    fn play(&mut self, at: usize) {
        self.progress.finish(at);
        self.waiting_since = None;
        self.keep_pace(at);
        let step = &self.progress.fitting.steps[at];
        match &step.action {
            Action::Write(Side::Cli, line, role) => {
                if let Role::Cancel(id) = role {
                    self.cancelled.insert(id.clone());
                }
                let line = self.ids.rewrite(line.clone(), role);
                self.answers.cli_wrote(&line, &step.place);
                self.faults.deliver(step.place.line, line, &mut self.deliveries);
            }
            Action::Write(side, line, _) => self.deliveries.push_back(Delivery::Write(*side, line.clone())),
            Action::Exit(exit) => self.deliveries.push_back(Delivery::Exit(exit.clone())),
            _ => {}
        }
    }

    /// The gap is the one since the record before, so the recorded client's own delays are left out.
    fn keep_pace(&mut self, at: usize) {
        let fitting = &self.progress.fitting;
        // A refusal that came at once would break the pipe under the client's first write.
        if let Some(time) = fitting.steps[at].time.filter(|_| self.options.pace || fitting.refused) {
            let before = at.checked_sub(1).and_then(|before| fitting.steps[before].time);
            let gap = time.saturating_sub(self.played_to.max(before).unwrap_or(time));
            self.resumes_at = self.resumes_at.saturating_add(if self.options.pace { gap } else { gap.min(GRACE) });
            self.played_to = self.played_to.max(Some(time));
        }
    }

    fn take(&mut self, input: Input) -> Result<(), Departure> {
        match input {
            Input::Line(line) => match Sent::parse(&line) {
                Some(sent) if sent.kind == Kind::Text && self.progress.fitting.one_shot => self.text.push(sent),
                Some(sent) if !sent.is_blank() => {
                    self.answers.client_sent(&line);
                    self.take_message(sent)?;
                }
                _ => {}
            },
            Input::Eof => {
                self.closed = true;
                if let Some(prompt) = Sent::joined(self.text.iter()).filter(|_| self.progress.awaits(Kind::Prompt)) {
                    self.take_message(prompt)?;
                }
            }
            Input::Signal(name) => {
                self.progress.meet_signal(&name);
                (self.signalled, self.waiting_since) = (Some(name), None);
            }
        }
        Ok(())
    }

    fn take_message(&mut self, mut sent: Sent) -> Result<(), Departure> {
        if sent.kind == Kind::Request {
            self.ids.as_recorded(&mut sent.meaning["request"]);
        }
        let fitting = &self.progress.fitting;
        if let Some(at) = self.progress.find(&sent) {
            fitting.expected(at).inspect(|recorded| self.ids.learn(recorded, &sent));
            self.progress.meet(at);
            self.waiting_since = None;
            return Ok(());
        }
        let due = self.progress.due(&sent);
        match sent.kind {
            Kind::Initialize if !self.progress.awaits(Kind::Initialize) => self.greet(&sent),
            Kind::Request if fitting.inferred || self.options.lenient => self.reply(&sent, empty_response(&sent)),
            Kind::Other if self.options.lenient => {}
            Kind::Other if fitting.inferred && sent.meaning["type"] == "control_cancel_request" => {}
            Kind::Answer if self.cancelled.contains(&sent.id) || self.progress.ended_unanswered(&sent.id) => {}
            _ => return Err(Departure::of_message(&fitting.steps[due], &sent)),
        }
        Ok(())
    }

    /// Answers an `initialize` that is late, repeated or not in the capture.
    fn greet(&mut self, request: &Sent) {
        let fitting = &self.progress.fitting;
        let greeting = (0..fitting.steps.len()).find_map(|at| {
            Some((fitting.expected(at).filter(|sent| sent.kind == Kind::Initialize)?, *fitting.responses.get(&at)?))
        });
        let Some((recorded, response)) = greeting else {
            let lists = json!({"commands": [], "agents": [], "models": [], "account": {},
                "output_style": "default", "available_output_styles": ["default"]});
            return self.reply(request, lists);
        };
        self.ids.learn(recorded, request);
        if let Action::Write(side, line, role) = &fitting.steps[response].action {
            self.deliveries.push_back(Delivery::Write(*side, self.ids.rewrite(line.clone(), role)));
        }
    }

    fn reply(&mut self, request: &Sent, payload: Value) {
        let response = json!({"subtype": "success", "request_id": request.id, "response": payload});
        let line = format!("{}\n", json!({"type": "control_response", "response": response}));
        self.deliveries.push_back(Delivery::Write(Side::Cli, line.into()));
    }

    fn go_on_without_client(&mut self, head: usize) -> Result<(), Departure> {
        let fitting = &self.progress.fitting;
        match &fitting.steps[head].action {
            Action::Infer(sent) if sent.kind == Kind::Prompt => {
                self.deliveries.push_back(Delivery::Exit(Exit::Code(0)))
            }
            // Some clients start a process only to ask it something.
            Action::Expect(_) if self.options.lenient && !self.progress.has_begun() => {
                self.deliveries.push_back(Delivery::Exit(Exit::Code(0)));
            }
            Action::Expect(_) if !fitting.is_optional(head) => {
                return Err(Departure::of_eof(&fitting.steps[head], fitting.one_shot.then_some(&self.command)));
            }
            // A client that closes stdin is shutting down, as the recorded one was when it sent its signal.
            _ => self.progress.skip(head),
        }
        Ok(())
    }

    fn wait(&mut self, head: usize, now: Duration) -> Result<Option<Duration>, Departure> {
        let fitting = &self.progress.fitting;
        let is_ending = matches!(fitting.steps[head].action, Action::Eof);
        let ends_anyway = is_ending && fitting.one_shot;
        let early_signal = self.signalled.clone().filter(|name| self.progress.met_early(name));
        let patience = if ends_anyway || early_signal.is_some() { GRACE } else { self.options.timeout };
        let deadline = self.waiting_since.get_or_insert(now).saturating_add(patience);
        if now < deadline {
            return Ok(Some(deadline));
        }
        match early_signal {
            Some(name) => self.deliveries.push_back(Delivery::Exit(Exit::Signal(name))),
            None if ends_anyway => self.progress.skip(head),
            None => {
                let awaited = &fitting.steps[self.progress.first_required()];
                return Err(Departure::of_silence(awaited, patience.as_secs_f64(), self.progress.first_met_early()));
            }
        }
        Ok(None)
    }
}

/// What the CLI answers when it has nothing to tell.
fn empty_response(request: &Sent) -> Value {
    match request.meaning["request"]["subtype"].as_str() {
        Some("mcp_status") => json!({"mcpServers": []}),
        Some("mcp_set_servers") => json!({"added": [], "removed": [], "errors": {}}),
        _ => json!({}),
    }
}
