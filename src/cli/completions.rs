//! `conform completions`

use std::process::ExitCode;

use clap::CommandFactory;

/// Print a script that makes your shell complete conform's commands
#[derive(clap::Args)]
#[command(after_help = "Example:\n  conform completions bash > ~/.local/share/bash-completion/completions/conform")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "conform", &mut script);
    super::print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
