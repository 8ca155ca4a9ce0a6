//! `conform init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use crate::cli::starter::Start;
use crate::report::terminal::{GREEN, YELLOW};
use crate::text;

/// Write conform.toml, a driver if one is needed, and a workflow for GitHub Actions into a project
///
/// It sees what sort of client this is, in Node.js, Python, Rust, Go or C#, and names it and its sources in the
/// settings. It asks nothing, runs nothing and overwrites nothing.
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
    let executable = std::env::current_exe().and_then(fs::canonicalize).context("can't tell where conform is")?;
    let (start, mut out) = (Start::new(&folder, &executable), String::new());
    for (name, content) in start.files() {
        let path = folder.join(name);
        let shown = text::path(&path);
        out += &match create(&path, &content).with_context(|| format!("can't write {shown}"))? {
            true => format!("{GREEN}wrote{GREEN:#} {shown}\n"),
            false => format!("{YELLOW} kept{YELLOW:#} {shown} (already there)\n"),
        };
    }
    let place = if folder.as_os_str().is_empty() { "" } else { "Work in that folder from here on.\n" };
    super::print(&format!("{out}\n{place}{}", start.next_steps()))?;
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
