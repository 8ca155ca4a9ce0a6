//! One scenario with a live client: listens to the client, the stand-in and the API, and looks at the view.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::setting::Setting;
use super::{Runner, TestError};
use crate::capture::{ApiRequest, Capture};
use crate::check::replay::{Failure, FailureKind, Look, Replay};
use crate::check::rules::Profile;
use crate::check::view::View;
use crate::clients::program::Program;
use crate::clients::{Action, Exchange};
use crate::run::{Position, Traffic};
use crate::scenario::Scenario;
use crate::scenario::api::{Api, Notice};
use crate::stand_in::link::{self, Event};

/// Why a scenario was not played to its end.
pub enum Stop {
    Skipped(String),
    Failed(Failure),
    Trouble(TestError),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Stop::Trouble(error.into())
    }
}

pub struct Run<'a> {
    pub runner: &'a Runner<'a>,
    pub scenario: &'a Scenario,
    pub program: Option<Program>,
    pub setting: Setting,
    pub api: Api,
    /// The API of the client itself. A request to it comes from a CLI other than the stand-in.
    refusing_api: Api,
    pub has_bypassed_stand_in: bool,
    events: mpsc::Receiver<Event>,
    /// The stand-in's connections, by process. To drop one is to kill that CLI.
    pub running: BTreeMap<usize, OwnedWriteHalf>,
    pub traffic: Traffic,
    pub api_requests: Vec<ApiRequest>,
    /// The holds that a reply has come to, and that are not released yet.
    pub held: BTreeSet<String>,
    pub profile: Profile,
    /// How long a view may break a rule before that counts.
    pub view_patience: Duration,
    /// The process that the client closed to stop a turn. What that CLI still says or asks for is not judged.
    pub closed_process: Option<usize>,
    looks: Vec<(Position, View)>,
    /// How many faults the looks so far have found.
    faults: usize,
    views_asked: u64,
    /// When the wire last moved.
    moved_at: Instant,
}

impl<'a> Run<'a> {
    pub async fn new(runner: &'a Runner<'a>, scenario: &'a Scenario) -> io::Result<Self> {
        let (listener, events) = link::listen().await?;
        let mut no_replies = scenario.spec.clone();
        no_replies.replies.clear();
        Ok(Self {
            runner,
            scenario,
            program: None,
            setting: Setting::new(&runner.shim, listener)?,
            api: Api::start(&scenario.spec).await?,
            refusing_api: Api::start(&no_replies).await?,
            has_bypassed_stand_in: false,
            events,
            running: BTreeMap::new(),
            traffic: Traffic::default(),
            api_requests: Vec::new(),
            held: BTreeSet::new(),
            profile: runner.features.profile.clone(),
            view_patience: runner.client.timeout,
            closed_process: None,
            looks: Vec::new(),
            faults: 0,
            views_asked: 0,
            moved_at: Instant::now(),
        })
    }

    /// What the scenario needed of the CLI, and did not get.
    pub fn failure(&self, message: &str) -> Stop {
        Stop::Failed(Failure { kind: FailureKind::Scenario, message: format!("{}: {message}", self.scenario.origin) })
    }

    /// Starts the client, with an exchange or else with its one prompt.
    pub fn start(&mut self, exchange: Option<Box<dyn Exchange>>, prompt: Option<&str>) -> io::Result<()> {
        let mut command = self.setting.client_command(self.runner.client, self.refusing_api.address)?;
        command.envs(prompt.map(|prompt| ("CONFORM_PROMPT", prompt)));
        self.program = Some(Program::start(&mut command, exchange)?);
        self.setting.inherit_marks(&command);
        Ok(())
    }

    pub fn tell(&mut self, action: &Action) {
        self.program.iter_mut().for_each(|program| program.tell(action));
    }

    pub fn has_exited(&self) -> bool {
        self.program.as_ref().is_none_or(|program| program.exit.is_some())
    }

    /// The client's fault ends the scenario.
    pub fn blame(&self, fault: &str) -> Stop {
        if self.has_bypassed_stand_in && self.traffic.prompts == 0 {
            return Stop::Trouble(TestError::OtherCli);
        }
        let message = self.program.as_ref().map_or_else(|| fault.into(), |program| program.blamed_for(fault));
        Stop::Failed(Failure { kind: FailureKind::Client, message })
    }

    /// The client has not done something in time.
    pub fn blame_delay(&self, what: &str) -> Stop {
        self.blame(&format!("did not {what} within {} s; --timeout sets how long", self.timeout().as_secs_f32()))
    }

    pub fn timeout(&self) -> Duration {
        self.runner.client.timeout
    }

    /// Listens until `found` gives something, or the wire has been still for as long as `patience` says.
    pub async fn until<T>(
        &mut self,
        patience: impl Fn(&Self) -> Duration,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<Option<T>, Stop> {
        let began = Instant::now();
        loop {
            if let Some(value) = found(self) {
                return Ok(Some(value));
            }
            let deadline = self.deadline(began, patience(self));
            if Instant::now() >= deadline {
                return Ok(None);
            }
            self.listen(deadline).await?;
        }
    }

    /// A wire that never rests extends a wait only by the time that the scenario allows a step.
    fn deadline(&self, began: Instant, patience: Duration) -> Instant {
        let step = Duration::from_secs(self.scenario.spec.timeout.get().into());
        self.moved_at.clamp(began, began + step) + patience.min(Duration::from_secs(u32::MAX.into()))
    }

    pub async fn pause(&mut self, time: Duration) -> Result<(), Stop> {
        let deadline = Instant::now() + time;
        while Instant::now() < deadline {
            self.listen(deadline).await?;
        }
        Ok(())
    }

    async fn listen(&mut self, deadline: Instant) -> Result<(), Stop> {
        let client = async { Some(self.program.as_mut()?.listen().await) };
        tokio::select! {
            biased;
            Some(event) = self.events.recv() => self.on_event(event),
            Some(notice) = self.api.notices.recv() => match notice {
                Notice::Held(name) => drop(self.held.insert(name)),
                Notice::Asked(request) => self.traffic.api_request(self.api_requests.push_mut(request)),
            },
            Some(_) = self.refusing_api.notices.recv() => self.has_bypassed_stand_in = true,
            Some(outcome) = client => outcome.map_err(|fault| self.blame(&fault))?,
            () = sleep_until(deadline) => {}
        }
        Ok(())
    }

    fn on_event(&mut self, event: Event) {
        self.moved_at = Instant::now();
        match event {
            Event::Started(start, answer) => {
                let cli = self.runner.cli;
                let header = self.scenario.header(&cli.version);
                let launch = self.setting.launch(&start, &cli.path, self.api.address, header);
                let is_session = start.command.is_session();
                let index = is_session.then(|| self.traffic.start(start.command, launch.header.clone()));
                let _ = answer.send((launch, index));
            }
            Event::Running(index, connection) => drop(self.running.insert(index, connection)),
            Event::Record(index, record) => self.traffic.record(index, &record),
            Event::Gone(index) => {
                self.running.remove(&index);
                self.traffic.end(index);
            }
        }
    }

    pub async fn view(&mut self) -> Result<View, Stop> {
        self.views_asked += 1;
        self.tell(&Action::View { id: self.views_asked });
        let view = self.until(Self::timeout, |run| run.program.as_mut()?.view.take()).await?;
        view.ok_or_else(|| self.blame_delay("answer `view`"))
    }

    /// A live client lags the wire, and can't say when it has caught up. So its view is asked for again and again,
    /// until it breaks no rule anew and `is_ready` holds, or time is up. Only the last view counts.
    pub async fn look(&mut self, is_ready: impl Fn(&Self, &View) -> bool) -> Result<(), Stop> {
        let (began, mut interval) = (Instant::now(), Duration::from_millis(10));
        while self.traffic.current().is_some_and(|(index, _)| self.closed_process != Some(index)) {
            let view = self.view().await?;
            let is_ready = is_ready(self, &view);
            self.looks.extend(self.traffic.position().map(|position| (position, view)));
            let capture = Capture::in_memory("", self.traffic.capture());
            let faults = Replay::new(self.runner.config).faults_in_looks(&capture, &self.profile, &self.looks());
            if (is_ready && faults <= self.faults) || Instant::now() >= self.deadline(began, self.view_patience) {
                self.faults = faults;
                break;
            }
            self.looks.pop();
            self.pause(interval).await?;
            interval = (interval * 2).min(Duration::from_millis(250));
        }
        Ok(())
    }

    pub fn looks(&self) -> Vec<Look> {
        self.looks.iter().map(|(at, view)| Look { line: self.traffic.line_of(*at), view: view.clone() }).collect()
    }
}
