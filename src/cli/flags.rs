//! The flags that several commands share, so that each means the same everywhere.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;

use crate::config::Config;
use crate::live::adapter::Adapter;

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

/// Where `scenarios` and `captures` are: beside conform.toml, or else here. It is empty for the current folder.
pub fn project_folder(config: &Config) -> anyhow::Result<PathBuf> {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).context("can't tell the current folder")?;
    let folder = config.folder().unwrap_or(&here);
    let above = here.strip_prefix(folder).map(|below| below.components().map(|_| "..").collect());
    Ok(above.unwrap_or_else(|_| folder.strip_prefix(&here).unwrap_or(folder).into()))
}
