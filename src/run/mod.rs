//! Plays a scenario against the real CLI, with conform's own client or the user's, and records it.

mod attachment;
mod choices;
mod cli_end;
mod clock;
mod deeds;
mod editor;
mod faults;
mod hooks;
pub mod local_paths;
mod looks;
mod own_client;
mod patience;
mod person;
mod plan;
mod playback;
mod played_plan;
mod prompts;
mod recording;
mod recovery;
mod relay;
mod route;
pub mod serve;
mod setting;
mod slots;
mod stage;
mod suite;
mod traffic;
mod waits;
pub mod workspace;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use serde_json::Value;

use self::patience::Patience;
use self::person::Person;
use self::plan::{Move, Plan};
pub use self::playback::Playback;
use self::prompts::Habit;
pub use self::recording::Recording;
use self::slots::Slots;
use self::stage::{Halt, Stage};
pub use self::suite::Suite;
pub use self::workspace::Workspace;
use crate::capture::{Header, ReadError};
use crate::check::config::{ClientKind, Config};
use crate::check::exchange::Ability;
use crate::check::replay::ReplayError;
use crate::check::rules::{Profile, Shows};
use crate::check::skip::Skip;
use crate::clients::terminal::Terminal;
use crate::clients::{Acp, Driver, Exchange, Features};
use crate::releases::installer::Cli;
use crate::scenario::{Fault, Scenario};
use crate::stand_in::shim::Shim;
use crate::system::platform::children;
use crate::system::process::{self, Cleanup, MOST_AT_ONCE, Sandbox};
use crate::text;

/// A client that starts the CLI itself.
#[derive(Clone, Debug)]
pub struct LiveClient {
    pub kind: ClientKind,
    pub command: String,
    /// Where the command runs. It is empty for the current folder.
    pub folder: PathBuf,
    pub timeout: Duration,
    pub start_timeout: Duration,
    /// How many copies of it may run at once.
    pub jobs: Option<usize>,
}

impl LiveClient {
    /// `mode` is the scenario's permission mode.
    fn exchange(&self, mode: Option<&str>, config: &Config) -> Box<dyn Exchange> {
        match self.kind {
            ClientKind::Acp => Box::new(Acp::new(mode)),
            ClientKind::Terminal => Box::new(Terminal::new(&self.command, &config.client)),
            _ => Box::new(Driver::default()),
        }
    }
}

/// What answers the CLI's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The scenario's replies, with no key and no network.
    Scripted,
    /// Whatever the user's own environment leads to. Expectations describe the scripted replies, and are not checked.
    Live,
}

/// What keeps conform from playing, and says nothing of how the CLI or the client behaves.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0}")]
    Greeting(String),
    #[error(
        "the client started a CLI of its own, and not conform's stand-in, so nothing can be judged. conform refused \
         that CLI's requests. Have the client start the path in CONFORM_CLI: with an official SDK, that is the option \
         `pathToClaudeCodeExecutable` or `cli_path`. Node.js and Python need no such change if they keep conform's \
         NODE_OPTIONS and PYTHONPATH, so add to those, as in PYTHONPATH=\"$PYTHONPATH:src\""
    )]
    OtherCli,
    #[error(
        "the client has the CLI bypass permissions, which the CLI refuses to do for root. Run conform as another user \
         or, in a container, put IS_SANDBOX=1 before the client's command"
    )]
    Root,
    #[error(
        "the settings in {} are not JSON, so conform can't tell where they lead the CLI; mend that file", text::path(.0)
    )]
    Settings(PathBuf),
    #[error(transparent)]
    Managed(#[from] route::ManagedRoute),
    #[error("the scenario {} can't be recorded: {}", text::one_line(.0), .1)]
    Unplayable(String, Skip),
    #[error("can't start {}", text::path(.path))]
    Start { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Write(#[from] workspace::WriteError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A recording, or why the scenario can't happen with this client.
pub type Attempt = Result<Recording, Skip>;

pub struct Runner<'a> {
    /// With none, conform's own client plays.
    pub client: Option<&'a LiveClient>,
    pub cli: &'a Cli,
    pub config: &'a Config,
    backend: Backend,
    pub features: Features,
    /// The command line and `initialize` of the client's first session. They rule out scenarios with no need to start it.
    first_start: OnceLock<(Header, Value)>,
    habit: OnceLock<Habit>,
    patience: Patience,
    slots: Slots,
    /// The one copy of conform that every scenario's stand-in links to, and its folder.
    stand_in: Option<(Shim, Sandbox)>,
}

impl<'a> Runner<'a> {
    /// With conform's own client.
    pub fn own(cli: &'a Cli, config: &'a Config, backend: Backend) -> Result<Self, RunError> {
        if backend == Backend::Scripted {
            route::check_managed_settings()?;
        }
        // One at a time spares an account's rate limit.
        let slots = Slots::new(if backend == Backend::Live { 1 } else { MOST_AT_ONCE });
        let (features, first_start, habit, patience) = Default::default();
        Ok(Self { client: None, cli, config, backend, features, first_start, habit, patience, slots, stand_in: None })
    }

    /// Starts the client once, to learn what it shows and what a person can do with it.
    pub fn new(client: &'a LiveClient, cli: &'a Cli, config: &'a Config) -> Result<Self, RunError> {
        let (own, sandbox) = (Self::own(cli, config, Backend::Scripted)?, Sandbox::new()?);
        let original = Shim::in_folder(&sandbox.bin())?;
        original.copy_conform()?;
        let slots = Slots::new(client.jobs.unwrap_or(MOST_AT_ONCE));
        let mut runner = Self { client: Some(client), stand_in: Some((original, sandbox)), slots, ..own };
        runner.features = match client.kind {
            ClientKind::Run => {
                Features { profile: Profile::new(vec![Shows::Screen], Vec::new()), ..Features::default() }
            }
            _ => runner.greet()?,
        };
        runner.features.profile.lacks.extend(&config.client.lacks);
        Ok(runner)
    }

    fn greet(&self) -> Result<Features, RunError> {
        let greeted = self.staged(&Scenario::bare().map_err(io::Error::other)?, async |stage| {
            stage.greet().await?;
            Ok(stage.program.as_mut().and_then(|program| program.features.take()).unwrap_or_default())
        });
        match greeted {
            Ok(Features { profile, .. }) if profile.shows.is_empty() => Err(RunError::Greeting(
                "the driver shows nothing, so nothing can be judged; list the parts of its view under `shows`".into(),
            )),
            Ok(features) => Ok(features),
            Err(Halt::Trouble(error)) => Err(error),
            Err(Halt::Failed(failure)) => Err(RunError::Greeting(failure.message)),
            Err(Halt::Skipped(_) | Halt::Again(_)) => {
                Err(RunError::Greeting("the client prompted the CLI unasked".into()))
            }
        }
    }

    pub fn can(&self, ability: Ability) -> bool {
        self.features.abilities.contains(&ability)
    }

    /// An app with a screen is not told to quit. Its window goes, or conform ends its server.
    fn can_close(&self) -> bool {
        self.client.is_none_or(|client| client.kind == ClientKind::Run) || !self.features.profile.shows(Shows::Screen)
    }

    /// Plays the scenario. Its capture is in memory, under the name `path`. Threads may call it at once.
    pub fn play(&self, scenario: &Scenario, path: &Path) -> Result<Attempt, RunError> {
        self.perform(scenario, &Plan::new(scenario), path, |_| {})
    }

    /// `prepare` sees the stage before the first move.
    fn perform(
        &self,
        scenario: &Scenario,
        plan: &Plan,
        path: &Path,
        prepare: impl Fn(&mut Stage),
    ) -> Result<Attempt, RunError> {
        loop {
            let played = self.check_fit(scenario, plan).map_err(Halt::Skipped).and_then(|()| {
                self.staged(scenario, async |stage| {
                    // Another scenario may have shown meanwhile how the client starts the CLI.
                    self.check_fit(scenario, plan).map_err(Halt::Skipped)?;
                    prepare(stage);
                    match Person::new(stage, plan).play().await {
                        Err(Halt::Failed(failure)) => Ok(Recording::of(stage, Some(failure), path)),
                        outcome => outcome.map(|()| Recording::of(stage, None, path)),
                    }
                })
            });
            match played {
                Ok(recording) => return self.with_expectations(scenario, recording).map(Ok),
                Err(Halt::Skipped(reason)) => return Ok(Err(reason)),
                Err(Halt::Again(habit)) => drop(self.habit.set(habit)),
                Err(Halt::Trouble(error)) => return Err(error),
                Err(Halt::Failed(failure)) => return Err(io::Error::other(failure.message).into()),
            }
        }
    }

    /// The error says why the scenario can't happen with this client, as far as that is known beforehand.
    fn check_fit(&self, scenario: &Scenario, plan: &Plan) -> Result<(), Skip> {
        if plan.tools.iter().any(|tool| tool == "Bash") && !children::has_posix_shell() {
            return Err(Skip::NoShell);
        }
        if self.client.is_some() {
            plan::check_release(scenario, &self.cli.version)?;
            plan.check_features(&self.features)?;
            if !self.can_close() && plan.moves.iter().any(|(next, _)| matches!(next, Move::Fault(Fault::Linger))) {
                return Err(Skip::Keys("have the app quit"));
            }
            self.first_start.get().map_or(Ok(()), |(command, initialize)| plan.check_options(command, initialize))?;
        }
        Ok(())
    }

    /// Does the work on a stage of its own, once there is room for one. On Ctrl-C or SIGTERM the work is dropped, which
    /// ends its processes and removes its folders.
    fn staged<T>(&self, scenario: &Scenario, work: impl AsyncFnOnce(&mut Stage) -> Result<T, Halt>) -> Result<T, Halt> {
        let slot = self.slots.take()?;
        let cleanup = Cleanup::begin()?;
        process::block_on(async {
            tokio::select! {
                outcome = async { work(&mut Stage::new(self, scenario, slot).await?).await } => outcome,
                error = cleanup.interrupted() => Err(error.into()),
            }
        })?
    }
}
