//! The command line: one file a command.

mod api;
mod bisect;
mod completions;
mod drift;
mod flags;
mod gate;
mod history;
mod init;
mod output;
mod progress;
mod proxy;
mod record;
mod replay;
mod report_flags;
mod rules;
mod scenarios;
mod schema;
mod scrub;
mod shim;
mod show;
mod shrink;
mod starter;
mod test;
mod vary;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::terminal::RED;
use crate::stand_in;
use crate::text;

/// Record, replay and check sessions of the Claude Code CLI's stream-json protocol.
#[derive(Parser)]
#[command(name = "conform", version, max_term_width = 110)]
#[command(after_help = "Example, in your project's folder:
  conform init
  conform test --cli npm:2.1.358 --driver 'node driver.mjs'
  conform gate --cli npm:2.1.358 --update")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Test(test::Args),
    Replay(replay::Args),
    Show(show::Args),
    Record(record::Args),
    Shim(shim::Args),
    Api(api::Args),
    Init(init::Args),
    Gate(gate::Args),
    Drift(drift::Args),
    Bisect(bisect::Args),
    History(history::Args),
    Shrink(shrink::Args),
    Scrub(scrub::Args),
    Rules(rules::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// conform could not do the job. Status 1 is for a job that was done and found faults.
const TROUBLE: u8 = 2;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    crate::system::process::watchdog::install();
    stand_in::main()
        .or_else(crate::clients::terminal::main)
        .unwrap_or_else(|| run(Cli::parse().command))
        .unwrap_or_else(|error| {
            complain(&format!("{error:#}"));
            ExitCode::from(TROUBLE)
        })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Test(args) => test::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Show(args) => show::run(args),
        Command::Record(args) => record::run(args),
        Command::Shim(args) => shim::run(args),
        Command::Api(args) => api::run(args),
        Command::Init(args) => init::run(args),
        Command::Gate(args) => gate::run(args),
        Command::Drift(args) => drift::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::History(args) => history::run(args),
        Command::Shrink(args) => shrink::run(args),
        Command::Scrub(args) => scrub::run(args),
        Command::Rules(args) => rules::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

/// Says on stderr what conform could not do.
fn complain(message: &str) {
    let _ = writeln!(anstream::stderr(), "{RED}error{RED:#}: {}", text::printable(message));
}

/// Prints to stdout, in colour where that is welcome. A reader that has gone away is no error.
fn print(output: &str) -> io::Result<()> {
    quiet_on_closed_pipe(anstream::stdout().lock().write_all(output.as_bytes()))
}

fn quiet_on_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
