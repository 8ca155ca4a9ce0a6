//! The flags that several commands share, so that each means the same everywhere.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::check::config::{self, Config};
use crate::live::adapter::Adapter;
use crate::text;

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The settings to use [default: the nearest conform.toml in or above this folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn load(&self) -> anyhow::Result<Config> {
        let folder = std::env::current_dir().context("can't tell the current folder")?;
        Ok(Config::find(self.config.as_deref(), &folder)?)
    }
}

#[derive(clap::Args)]
pub struct ClientFlags {
    /// Judge your own client's view, through the adapter that this shell command starts
    #[arg(long, value_name = "COMMAND")]
    client: Option<String>,
    /// How long to wait for the client's next answer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, requires = "client")]
    timeout: Duration,
}

impl ClientFlags {
    pub fn start(&self) -> anyhow::Result<Option<Adapter>> {
        Ok(self.client.as_deref().map(|command| Adapter::start(command, self.timeout)).transpose()?)
    }
}

pub fn seconds(typed: &str) -> Result<Duration, &'static str> {
    let time = typed.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0, such as 30 or 0.5")
}

/// A command after `--` goes through no shell, unlike that of `--client`, so quotes around it are an easy mistake.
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
