//! `conform init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use crate::check::config::FILE_NAME;
use crate::cli::starter::Start;
use crate::report::terminal::{GREEN, YELLOW};
use crate::text;

/// Write conform.toml, the built-in scenarios and a workflow for GitHub Actions into a project
///
/// It sees what kind of project this is, names your client and its sources in the settings, and writes a driver to
/// fill in where one is needed. It overwrites nothing, so after an upgrade it adds only the scenarios that are new.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  conform init && conform test --cli npm:2.1.358 && conform gate --cli npm:2.1.358 --update"
)]
pub struct Args {
    /// The project's folder [default: this one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::system::platform::signals::survive_file_size_limit()?;
    let folder = args.folder.unwrap_or_default();
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    let executable = std::env::current_exe().and_then(fs::canonicalize).context("can't tell where conform is")?;
    let (start, has_settings) = (Start::new(&folder, &executable), folder.join(FILE_NAME).exists());
    for (name, content) in start.files(has_settings)? {
        let path = folder.join(&name);
        let is_new = create(&path, &content).with_context(|| format!("can't write {}", text::path(&path)))?;
        if is_new { &mut written } else { &mut kept }.push(name);
    }
    let mut out = String::new();
    for (style, verb, names, why) in [(GREEN, "wrote", written, ""), (YELLOW, " kept", kept, " (already there)")] {
        let (scenarios, others): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.starts_with("scenarios/"));
        let shown = |name: &str| text::path(folder.join(name));
        let scenarios = (!scenarios.is_empty())
            .then(|| format!("{} in {}", text::counted(scenarios.len(), "file"), shown("scenarios")));
        out.extend(
            others
                .iter()
                .map(|name| shown(name))
                .chain(scenarios)
                .map(|what| format!("{style}{verb}{style:#} {what}{why}\n")),
        );
    }
    let place = if folder.as_os_str().is_empty() { "" } else { "Work in that folder from here on.\n" };
    super::print(&format!("{out}\n{place}{}", start.next_steps(has_settings)))?;
    Ok(ExitCode::SUCCESS)
}

/// Tells whether the file is new.
fn create(path: &Path, content: &str) -> io::Result<bool> {
    fs::create_dir_all(path.with_file_name(""))?;
    match File::create_new(path) {
        // The next run would keep a file that was cut short.
        Ok(mut file) => file.write_all(content.as_bytes()).map(|()| true).inspect_err(|_| drop(fs::remove_file(path))),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
