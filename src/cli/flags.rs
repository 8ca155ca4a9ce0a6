//! The flags that several commands share, so that each means the same everywhere.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::check::config::{self, ClientKind, Config};
use crate::check::replay::Snapshots;
use crate::clients::adapter::{Adapter, AdapterCommand};
use crate::run::LiveClient;
use crate::scrub::Scrubber;
use crate::text;

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The settings to use [default: the nearest conform.toml, up to the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn load(&self) -> anyhow::Result<Config> {
        let folder = std::env::current_dir().context("can't tell the current folder")?;
        Ok(Config::find(self.config.as_deref(), &folder)?.with_scenarios(crate::scenario::shown_on_purpose))
    }
}

#[derive(clap::Args)]
pub struct SnapshotFlags {
    /// Write the snapshots that are missing or differ. Findings still count
    #[arg(long)]
    update: bool,
    /// Fail where a capture has no snapshot
    #[arg(long)]
    require_snapshots: bool,
}

impl SnapshotFlags {
    pub fn mode(&self) -> Snapshots {
        match (self.update, self.require_snapshots) {
            (true, _) => Snapshots::Update,
            (_, true) => Snapshots::Require,
            _ => Snapshots::Compare,
        }
    }
}

#[derive(clap::Args)]
pub struct TimeoutFlag {
    /// How long to wait for the client
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(clap::Args)]
pub struct ClientFlags {
    /// Judge your own client's view, through the adapter that this shell command starts
    #[arg(long, visible_alias = "client", value_name = "COMMAND", group = "way-in")]
    adapter: Option<String>,
    #[command(flatten)]
    pub timeout: TimeoutFlag,
}

impl ClientFlags {
    pub fn is_given(&self) -> bool {
        self.adapter.is_some()
    }

    /// Starts the adapter of the flag, or else that of `[client]`.
    pub fn start(&self, config: &Config) -> anyhow::Result<Option<Adapter>> {
        let configured = config.client.commands().find(|(kind, _)| *kind == ClientKind::Adapter);
        let (command, folder) = match (&self.adapter, configured) {
            (Some(command), _) => (&**command, PathBuf::new()),
            (None, Some((kind, command))) => (command, announced(config, kind, command)?),
            (None, None) => return Ok(None),
        };
        Ok(Some(Adapter::start(AdapterCommand {
            line: command.into(),
            folder,
            timeout: self.timeout.timeout,
            scrubbing: config.scrub_options(),
        })?))
    }
}

/// The ways into a client that starts the CLI itself.
#[derive(clap::Args)]
pub struct LiveClientFlags {
    /// Your client is a program that takes one prompt, which is in CONFORM_PROMPT, and prints the answer
    #[arg(long, value_name = "COMMAND", group = "way-in")]
    run: Option<String>,
    /// Your client is an agent of the Agent Client Protocol
    #[arg(long, value_name = "COMMAND", group = "way-in")]
    acp: Option<String>,
    /// Your client is behind a driver, which is told what a person does
    #[arg(long, value_name = "COMMAND", group = "way-in")]
    driver: Option<String>,
    /// Your client is a terminal app. conform types into it, and reads its screen
    #[arg(long, value_name = "COMMAND", group = "way-in")]
    terminal: Option<String>,

    /// How long your client may take to start, and to send its first prompt
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    start_timeout: Duration,

    /// How many copies of your client may run at once: 1 if it has a fixed port or a lock [default: up to 12]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl LiveClientFlags {
    /// The client of the flags, or else that of `[client]`.
    pub fn find(&self, config: &Config, timeout: Duration) -> anyhow::Result<Option<LiveClient>> {
        let flags = [
            (ClientKind::Run, &self.run),
            (ClientKind::Acp, &self.acp),
            (ClientKind::Driver, &self.driver),
            (ClientKind::Terminal, &self.terminal),
        ];
        let typed = flags.into_iter().find_map(|(kind, command)| Some((kind, command.as_deref()?)));
        let configured = || config.client.commands().find(|(kind, _)| *kind != ClientKind::Adapter);
        let Some((kind, command)) = typed.or_else(configured) else { return Ok(None) };
        let folder = if typed.is_some() { PathBuf::new() } else { announced(config, kind, command)? };
        Ok(Some(LiveClient {
            kind,
            command: command.into(),
            folder,
            timeout,
            start_timeout: self.start_timeout,
            jobs: self.jobs.map(usize::from),
        }))
    }
}

/// Says that a command which the user did not type is about to run, and gives its folder.
fn announced(config: &Config, kind: ClientKind, command: &str) -> anyhow::Result<PathBuf> {
    let folder = project_folder(config)?;
    let (file, command) = (folder.join(config.file_name()), Scrubber::new(&config.scrub_options()).text(command));
    let line = format!("Using `{} = {}` from {}", kind.name(), serde_json::json!(command), file.display());
    let _ = writeln!(std::io::stderr(), "{}", text::one_line(&line));
    Ok(folder)
}

pub fn seconds(typed: &str) -> Result<Duration, &'static str> {
    let time = typed.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0, such as 30 or 0.5")
}

/// A command after `--` goes through no shell, unlike that of `--adapter`, so quotes around it are an easy mistake.
pub fn refuse_quoted(command: &[OsString]) -> anyhow::Result<()> {
    let Some(program) = command.first() else { return Ok(()) };
    let name = program.to_string_lossy();
    ensure!(
        !name.contains(' ') || Path::new(program).exists() || which::which(program).is_ok(),
        "there is no program `{}`; if that is a program and its arguments, drop the quotes around them",
        text::one_line(&name)
    );
    Ok(())
}

/// Where `scenarios` and `captures` are: beside conform.toml, or else here. It is empty for the current folder.
pub fn project_folder(config: &Config) -> anyhow::Result<PathBuf> {
    from_here(config.folder())
}

/// The same for a command that uses no settings, and so is not to fail on a mistake in them.
pub fn nearest_project() -> anyhow::Result<PathBuf> {
    let file = config::nearest(&here()?).and_then(|file| file.canonicalize().ok());
    from_here(file.as_deref().and_then(Path::parent))
}

fn here() -> anyhow::Result<PathBuf> {
    std::env::current_dir().and_then(|here| here.canonicalize()).context("can't tell the current folder")
}

fn from_here(folder: Option<&Path>) -> anyhow::Result<PathBuf> {
    let here = here()?;
    let folder = folder.unwrap_or(&here);
    let above = here.strip_prefix(folder).map(|below| below.components().map(|_| "..").collect());
    Ok(above.unwrap_or_else(|_| folder.strip_prefix(&here).unwrap_or(folder).into()))
}
