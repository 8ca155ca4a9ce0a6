//! Runs the user's client, as it is, against the real CLI behind a recording stand-in.

mod lifetime;
pub mod local_paths;
mod output;
pub mod own;
mod person;
mod plan;
mod playback;
mod played_plan;
pub mod serve;
mod session;
mod setting;
mod suite;
mod traffic;
mod waits;
pub mod workspace;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, io};

use serde_json::Value;

use self::local_paths::LocalPaths;
use self::person::Person;
pub use self::plan::{Move, Plan};
pub use self::playback::Playback;
use self::session::{Run, Stop};
pub use self::traffic::{Position, Process, Traffic};
pub use self::workspace::Workspace;
use crate::capture::{Capture, Exit, Header};
use crate::check::config::{ClientKind, Config};
use crate::check::replay::{Failure, Printed, Shown};
use crate::check::rules::{Profile, Shows};
use crate::clients::{Acp, Driver, Exchange, Features};
use crate::releases::installer::Cli;
use crate::scenario::Scenario;
use crate::stand_in::shim::Shim;
use crate::system::process::{self, Cleanup, Sandbox};

/// A client that starts the CLI itself.
#[derive(Clone, Debug)]
pub struct LiveClient {
    pub kind: ClientKind,
    pub command: String,
    /// Where the command runs. It is empty for the current folder.
    pub folder: PathBuf,
    pub timeout: Duration,
}

impl LiveClient {
    /// `mode` is the scenario's permission mode.
    fn exchange(&self, mode: Option<&str>) -> Box<dyn Exchange> {
        if self.kind == ClientKind::Acp { Box::new(Acp::new(mode)) } else { Box::new(Driver::default()) }
    }
}

/// What keeps every scenario from being played.
#[derive(Debug, thiserror::Error)]
pub enum TestError {
    #[error("{0}")]
    Greeting(String),
    #[error(
        "the client started a CLI of its own, and not conform's stand-in, so nothing can be judged. conform refused \
         that CLI's requests. Have the client start the path in CONFORM_CLI: with an official SDK, that is the option \
         `pathToClaudeCodeExecutable` or `cli_path`"
    )]
    OtherCli,
    #[error("can't run the client")]
    Io(#[from] io::Error),
}

pub enum Played {
    /// With the reason.
    Skipped(String),
    Recorded(Box<Recording>),
}

pub struct Recording {
    pub capture: Capture,
    /// Whether a prompt reached the CLI. If none did, there is nothing for a rule to judge.
    pub has_session: bool,
    pub shown: Shown,
    pub failures: Vec<Failure>,
}

impl Recording {
    /// Moves its capture from memory to the disk. Neither that nor what the client showed keeps the paths.
    fn save(&mut self, paths: &LocalPaths) -> io::Result<()> {
        let path = self.capture.path();
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, paths.without(String::from_utf8_lossy(&self.capture.content()?).into_owned()))?;
        self.capture = Capture::at(path);
        match &mut self.shown {
            Shown::Views(_, looks) => looks.iter_mut().try_for_each(|look| paths.remove_from(&mut look.view)),
            Shown::Printed(printed) => paths.remove_from(printed),
        }
    }
}

pub struct Runner<'a> {
    pub client: &'a LiveClient,
    pub cli: &'a Cli,
    pub config: &'a Config,
    pub features: Features,
    /// The command line and `initialize` of the client's first session. They rule out scenarios with no need to start it.
    first_start: OnceLock<(Header, Value)>,
    /// The one copy of conform that every scenario's stand-in links to, and its folder.
    shim: Shim,
    _sandbox: Sandbox,
}

impl<'a> Runner<'a> {
    /// Starts the client once, to learn what it shows and what a person can do with it.
    pub fn new(client: &'a LiveClient, cli: &'a Cli, config: &'a Config) -> Result<Self, TestError> {
        let sandbox = Sandbox::new()?;
        let shim = Shim::in_folder(&sandbox.bin())?;
        shim.copy_conform()?;
        let features = Features { profile: Profile::new(vec![Shows::Text], Vec::new()), abilities: Vec::new() };
        let runner = Self { client, cli, config, features, first_start: OnceLock::new(), shim, _sandbox: sandbox };
        if client.kind == ClientKind::Run {
            return Ok(runner);
        }
        let scenario = Scenario::bare().map_err(io::Error::other)?;
        let greeted = interruptible(async {
            let mut run = Run::new(&runner, &scenario).await?;
            run.greet(client.timeout).await.map(|()| run.program.as_mut().and_then(|program| program.features.take()))
        });
        match greeted? {
            Ok(features) => Ok(Self { features: features.unwrap_or_default(), ..runner }),
            Err(Stop::Trouble(error)) => Err(error),
            Err(Stop::Failed(Failure { message, .. }) | Stop::Skipped(message)) => Err(TestError::Greeting(message)),
        }
    }

    /// Plays the scenario, and writes its capture to `path`. Threads may call it at once.
    pub fn play(&self, scenario: &Scenario, path: &Path) -> Result<Played, TestError> {
        let plan = match self.plan(scenario) {
            Ok(plan) => plan,
            Err(reason) => return Ok(Played::Skipped(reason)),
        };
        let mut played = interruptible(async { self.perform(Run::new(self, scenario).await?, &plan, path).await })??;
        if let Played::Recorded(recording) = &mut played {
            recording.save(&LocalPaths::new(self.cli, Some(&Path::new(".").join(&self.client.folder))))?;
        }
        Ok(played)
    }

    /// The capture is in memory, under the name `path`.
    async fn perform(&self, mut run: Run<'_>, plan: &Plan, path: &Path) -> Result<Played, TestError> {
        let outcome = Person::new(&mut run, plan).play().await;
        let closed = run.close(outcome.is_ok()).await;
        let failures = match outcome.and(closed) {
            Ok(()) => Vec::new(),
            Err(Stop::Failed(failure)) => vec![failure],
            Err(Stop::Skipped(reason)) => return Ok(Played::Skipped(reason)),
            Err(Stop::Trouble(error)) => return Err(error),
        };
        Ok(Played::Recorded(Box::new(self.recording(&run, failures, path))))
    }

    /// The error says why the scenario can't happen with this client.
    fn plan(&self, scenario: &Scenario) -> Result<Plan, String> {
        if own::lacks_shell(scenario) {
            return Err(own::NO_SHELL.into());
        }
        let plan = Plan::new(scenario, &self.cli.version)?;
        let option =
            || self.first_start.get().and_then(|(command, initialize)| plan.missing_option(command, initialize));
        plan.missing_ability(&self.features).or_else(option).map_or(Ok(plan), Err)
    }

    fn recording(&self, run: &Run, mut failures: Vec<Failure>, path: &Path) -> Recording {
        let shortage = run.scenario.spec.reply_shortage(&run.api_requests).filter(|_| run.closed_process.is_none());
        let program = run.program.as_ref().filter(|_| self.client.kind == ClientKind::Run && failures.is_empty());
        let shown = match program {
            Some(program) => {
                let session = run.traffic.current().map(|(_, process)| process);
                let expected = match session.filter(|_| run.setting.player.is_some()) {
                    Some(session) => session.expected_output(),
                    None => run.scenario.expected_output(&run.api_requests, session),
                };
                let printed = Printed {
                    stdout: anstream::adapter::strip_str(&String::from_utf8_lossy(&program.stdout)).to_string(),
                    ..expected
                };
                // How a program ends after a session that failed is its own affair.
                let exit = program.exit.as_ref().filter(|exit| **exit != Exit::Code(0) && printed.answer.is_some());
                if let Some(Stop::Failed(failure)) = exit.map(|exit| run.blame(&format!("ended with {exit}"))) {
                    failures.push(failure);
                }
                Shown::Printed(printed)
            }
            None => Shown::Views(run.profile.clone(), run.looks()),
        };
        if let Some(Stop::Failed(failure)) = shortage.map(|message| run.failure(&message)) {
            failures.insert(0, failure);
        }
        let capture = Capture::in_memory(path, run.traffic.capture());
        Recording { capture, has_session: run.traffic.prompts > 0, shown, failures }
    }
}

/// On Ctrl-C or SIGTERM the work is dropped, which ends its processes and removes its folders.
fn interruptible<T>(work: impl Future<Output = T>) -> io::Result<T> {
    let cleanup = Cleanup::begin()?;
    process::block_on(async {
        tokio::select! {
            outcome = work => Ok(outcome),
            error = cleanup.interrupted() => Err(error),
        }
    })?
}
