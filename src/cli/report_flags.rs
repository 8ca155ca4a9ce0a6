//! The flags of every command that judges something and prints a report.

use std::path::Path;

use super::flags::project_folder;
use crate::check::config::Config;
use crate::releases::concern::Sources;
use crate::report::Format;

#[derive(clap::Args)]
pub struct ReportFlags {
    /// Fail also on what is otherwise only reported: warnings, and changes that break nothing
    #[arg(long)]
    pub strict: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// For the commands that report changes.
#[derive(clap::Args)]
pub struct ChangeFlags {
    /// Show every change with its example or diff, however many there are
    #[arg(long)]
    pub full: bool,
    /// Your client's source, as a glob or a folder, to tell which changes concern it. It can be repeated
    #[arg(long, value_name = "GLOB")]
    sources: Vec<String>,
}

impl ChangeFlags {
    /// Those of the flag, or else those under `[client]`.
    pub fn sources(&self, config: &Config) -> anyhow::Result<Option<Sources>> {
        Ok(match (&self.sources[..], &config.client.sources[..]) {
            ([], []) => None,
            ([], listed) => Some(Sources::read(&project_folder(config)?, listed)?),
            (typed, _) => Some(Sources::read(Path::new(""), typed)?),
        })
    }
}
