//! One scenario in play: listens to the client, its CLIs and the API, and keeps the time.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::io;
use std::path::PathBuf;
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;

use super::clock::Clock;
use super::faults::Faults;
use super::looks::Looks;
use super::patience::Wish;
use super::prompts::{Habit, Prompts};
use super::relay::{Link, Played};
use super::setting::Setting;
use super::slots::Slot;
use super::traffic::Traffic;
use super::{Backend, RunError, Runner};
use crate::check::replay::FailureKind;
use crate::check::skip::Skip;
use crate::clients::program::Program;
use crate::clients::{Action, Exchange};
use crate::scenario::api::{Api, Notice};
use crate::scenario::{Scenario, Shortfall};
use crate::stand_in::link::{self, Frame, StandIn, Start};
use crate::stand_in::shim::Settings;
use crate::system::process::activity::Activity;
use crate::system::process::piped::Output;

/// Why a scenario was not played to its end.
pub enum Halt {
    Skipped(Skip),
    Failed(Shortfall),
    Trouble(RunError),
    /// It must be played again, now that this is known of the client.
    Again(Habit),
}

impl<E: Into<RunError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Halt::Trouble(error.into())
    }
}

pub struct Stage<'a> {
    pub runner: &'a Runner<'a>,
    pub scenario: &'a Scenario,
    /// The user's client, once it has been started.
    pub program: Option<Program>,
    /// In step with the traffic's processes.
    pub links: Vec<Link>,
    pub traffic: Traffic,
    pub prompts: Prompts,
    pub looks: Looks,
    pub faults: Faults,
    /// There is none with the user's own account.
    pub api: Option<Api>,
    /// The holds that a reply has come to, and that are not released yet.
    pub held: BTreeSet<String>,
    /// What takes the place of the real CLI in a session, if a capture is played back.
    pub played: Option<Played>,
    /// The client has done something in a way of its own, so the CLI's lines may differ from the scenario's.
    pub has_departed: bool,
    /// The person could not go on after a fault, so the later steps were left out.
    pub is_cut_short: bool,
    /// A request has come from a CLI that the client started by itself.
    has_bypassed_stand_in: bool,
    pub stand_in: PathBuf,
    starts: Option<UnboundedReceiver<(Start, StandIn)>>,
    pub clock: Clock,
    /// When the wire last moved.
    pub moved_at: Duration,
    pub began: Instant,
    slot: Slot<'a>,
    /// Last, since its folders must outlive the processes.
    pub setting: Setting,
}

/// What one of a process's two ends has done.
enum Happening {
    Client(Option<Frame>),
    Cli(io::Result<Output>),
}

impl<'a> Stage<'a> {
    pub async fn new(runner: &'a Runner<'a>, scenario: &'a Scenario, slot: Slot<'a>) -> io::Result<Self> {
        let (setting, mut stand_in, mut starts) = (Setting::new()?, PathBuf::new(), None);
        if let Some((original, _)) = &runner.stand_in {
            let (address, started) = link::listen().await?;
            stand_in = original.link(&setting.sandbox.bin(), &Settings::Test { address })?.path().into();
            starts = Some(started);
        }
        Ok(Self {
            runner,
            scenario,
            program: None,
            links: Vec::new(),
            traffic: Traffic::default(),
            prompts: Prompts::new(runner.habit.get().copied()),
            looks: Looks::new(runner),
            faults: Faults::default(),
            api: (runner.backend == Backend::Scripted).then(|| Api::new(&scenario.spec)),
            held: BTreeSet::new(),
            played: None,
            has_departed: false,
            is_cut_short: false,
            has_bypassed_stand_in: false,
            stand_in,
            starts,
            clock: Clock::new(),
            moved_at: Duration::ZERO,
            began: Instant::now(),
            slot,
            setting,
        })
    }

    /// Starts the user's client, with an exchange or else with its one prompt.
    pub fn start_client(&mut self, exchange: Option<Box<dyn Exchange>>, prompt: Option<&str>) -> io::Result<()> {
        let Some((client, api)) = self.runner.client.zip(self.api.as_ref()) else { return Ok(()) };
        let mut command = self.setting.client_command(client, &self.stand_in, api.open(None)?.address)?;
        command.env("CONFORM_PORT", self.slot.port.to_string()).envs(prompt.map(|text| ("CONFORM_PROMPT", text)));
        // Each copy of a Node.js client would compile the same code again. The cache makes coverage less exact.
        let shared = self.runner.stand_in.as_ref().filter(|_| std::env::var_os("NODE_V8_COVERAGE").is_none());
        command.envs(shared.map(|(_, folder)| ("NODE_COMPILE_CACHE", folder.bin().with_file_name("compiled"))));
        self.program = Some(Program::start(&mut command, exchange, self.runner.config.scrub_options())?);
        Ok(())
    }

    pub fn tell(&mut self, action: &Action) {
        self.program.iter_mut().for_each(|program| program.tell(action));
    }

    pub fn has_exited(&self) -> bool {
        self.program.as_ref().is_none_or(|program| program.child.exit.is_some())
    }

    pub fn release(&mut self, hold: &str) {
        self.api.iter().for_each(|api| api.release(hold));
        self.held.remove(hold);
    }

    /// From here on the CLI may ask the API more often than the scenario foresees.
    pub fn depart(&mut self) {
        self.has_departed = true;
        self.api.iter().for_each(Api::allow_spare_replies);
    }

    /// What the scenario needed of the CLI, and did not get.
    pub fn failure(&self, message: impl Into<String>) -> Halt {
        Halt::Failed(Shortfall::new(None, message))
    }

    /// The client's fault ends the scenario.
    pub fn blame(&self, fault: &str) -> Halt {
        let refusal = self.traffic.processes.iter().rfind(|it| it.command.is_session() && it.has_refused());
        if self.has_bypassed_stand_in && self.traffic.conversation.is_empty() {
            return Halt::Trouble(RunError::OtherCli);
        } else if refusal.is_some_and(|process| process.stderr.iter().any(|line| line.contains("root/sudo"))) {
            return Halt::Trouble(RunError::Root);
        }
        let refusal = refusal.map(|process| format!("\nA CLI that it started refused to run: {}", process.summary()));
        let sentence = format!("the client {fault}{}{}", self.faults.story(), refusal.unwrap_or_default());
        let message = self.program.as_ref().map(|it| it.explained(&sentence)).unwrap_or(sentence);
        Halt::Failed(Shortfall { kind: FailureKind::Client, line: None, message })
    }

    /// How long the client may take for something.
    pub fn timeout(&self) -> Duration {
        self.runner.client.map_or(self.step_limit(), |client| client.timeout)
    }

    /// How long the CLI may take for a step.
    pub fn step_limit(&self) -> Duration {
        Duration::from_secs(self.scenario.spec.timeout.get().into())
    }

    /// The client is to do `what`. Until it has started a CLI, it has the time for its start.
    pub fn wish<'w>(&self, what: &'w str) -> Wish<'w> {
        let client = self.runner.client.filter(|_| self.traffic.conversation.is_empty());
        let limit = client.map_or(self.timeout(), |client| client.start_timeout.max(client.timeout));
        Wish { name: what, limit, is_start: client.is_some() }
    }

    pub fn blame_delay(&self, wish: Wish) -> Halt {
        let flag = if wish.is_start { "--start-timeout" } else { "--timeout" };
        self.blame(&format!("did not {} within {} s; {flag} sets how long", wish.name, wish.limit.as_secs_f32()))
    }

    /// Waits for the client to do something. The error blames it if it does not.
    pub async fn demand<T>(&mut self, what: &str, found: impl FnMut(&mut Self) -> Option<T>) -> Result<T, Halt> {
        let (wish, patience, began) = (self.wish(what), &self.runner.patience, self.clock.now);
        let value = self.until(|_| patience.limit(wish), found).await?;
        let since = if wish.is_start { began } else { began.max(self.moved_at) };
        patience.learn(wish, value.is_some().then(|| self.clock.now - since));
        value.ok_or_else(|| self.blame_delay(wish))
    }

    /// Listens until `found` gives something, or the wire has been still for as long as `limit` says. It listens no
    /// further, so what conform's own client sends next is recorded right after the line that it waited for.
    pub async fn until<T>(
        &mut self,
        limit: impl Fn(&Self) -> Duration,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<Option<T>, Halt> {
        let began = self.clock.now;
        self.clock.hurry();
        loop {
            match found(self) {
                None if !self.is_overdue(began, limit(self)) => self.listen(None).await?,
                value => return Ok(value),
            }
        }
    }

    /// A wire that never rests extends a wait for the user's client only by the time that the scenario allows a step.
    pub fn is_overdue(&self, began: Duration, limit: Duration) -> bool {
        let extension = if self.program.is_some() { self.step_limit() } else { Duration::ZERO };
        self.clock.now >= self.moved_at.clamp(began, began + extension).saturating_add(limit)
    }

    /// Listens for this long by the wall clock.
    pub async fn pause(&mut self, time: Duration) -> Result<(), Halt> {
        let end = Instant::now() + time;
        self.clock.hurry();
        while Instant::now() < end {
            self.listen(Some(end)).await?;
        }
        Ok(())
    }

    /// Of the client, and with `and_clis` of its CLIs too.
    pub fn activity(&self, and_clis: bool) -> Option<Activity> {
        let clis = self.links.iter().filter(|_| and_clis).filter_map(|link| link.cli.as_ref()?.process_id());
        Activity::of(clis.chain(self.program.as_ref().and_then(|program| program.child.id())))
    }

    /// Takes in the next thing that happens, up to `end` or the clock's next reading.
    async fn listen(&mut self, end: Option<Instant>) -> Result<(), Halt> {
        let reading = self.clock.next_reading();
        if Instant::now() >= reading {
            self.clock.read(self.activity(true));
            self.slot.set_busy(self.clock.sleepy_readings < 2);
            return self.time_faults().await;
        }
        let (links, is_holding) = (&mut self.links, self.looks.is_holding);
        let notice = async { self.api.as_mut()?.notices.recv().await };
        let start = async { self.starts.as_mut()?.recv().await };
        let client = async { Some(self.program.as_mut()?.listen().await) };
        // A request goes first, since the lines that its reply causes may be waiting already.
        tokio::select! {
            biased;
            Some(notice) = notice => self.on_notice(notice),
            Some((start, stand_in)) = start => self.on_start(&start, stand_in)?,
            Some(outcome) = client => {
                self.keep_breaches();
                return outcome.map_err(|fault| self.blame(&fault));
            }
            (index, happening) = next_of(links, is_holding) => match happening {
                Happening::Client(frame) => self.on_frame(index, frame)?,
                Happening::Cli(output) => self.on_output(index, output?).await?,
            },
            () = tokio::time::sleep_until(end.map_or(reading, |end| end.min(reading)).into()) => return Ok(()),
        }
        self.moved_at = self.clock.now;
        self.clock.stir();
        let is_in_turn = self.traffic.current().is_some_and(|process| process.is_in_turn() && !process.is_in_own_turn);
        self.program.iter_mut().for_each(|program| program.follow_turn(is_in_turn));
        Ok(())
    }

    fn on_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Held(name) => drop(self.held.insert(name)),
            Notice::Refused => self.has_bypassed_stand_in = true,
            Notice::Asked(process, request) => {
                self.traffic.processes[process].api_request(self.traffic.api_requests.push_mut(request));
            }
        }
    }
}

/// The next thing that an end of any process does. With `is_holding`, the CLIs' lines wait.
async fn next_of(links: &mut [Link], is_holding: bool) -> (usize, Happening) {
    let mut ends = Vec::from_iter(links.iter_mut().map(|Link { stand_in, cli, .. }| {
        Box::pin(async move {
            let (client, cli) = (async { Some(stand_in.as_mut()?.next().await) }, cli.as_mut().filter(|_| !is_holding));
            tokio::select! {
                biased;
                Some(frame) = client => Happening::Client(frame),
                Some(output) = async { Some(cli?.next().await) } => Happening::Cli(output),
                else => std::future::pending().await,
            }
        })
    }));
    poll_fn(|context| {
        let mut polls = ends.iter_mut().map(|end| end.as_mut().poll(context)).enumerate();
        polls.find_map(|(index, poll)| poll.is_ready().then(|| poll.map(|it| (index, it)))).unwrap_or(Poll::Pending)
    })
    .await
}
