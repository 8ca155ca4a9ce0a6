//! `conform show`

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::ConfigFlag;
use super::progress;
use crate::capture::Capture;
use crate::check::replay::Replay;
use crate::check::transcript::{self, Language, Options};
use crate::report::html;

/// Print what a person would have seen of a session
#[derive(clap::Args)]
#[command(after_help = "Example:\n  conform show captures/subagent.jsonl --lang ja")]
pub struct Args {
    /// The capture, or - for standard input
    capture: PathBuf,
    /// The language of conform's own words
    #[arg(long, value_enum, default_value_t)]
    lang: Language,
    /// Leave out thinking: foldouts, indicators and redaction notes
    #[arg(long)]
    hide_thinking: bool,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    config: ConfigFlag,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// With ids, times, costs and temporary paths masked, as in snapshots
    #[default]
    Text,
    /// Every block with its lines, unmasked
    Json,
    /// One self-contained page, with the wire and the findings too. It is scrubbed, and not masked
    Html,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let capture = Capture::at(&args.capture);
    let options = Options { language: args.lang, hide_thinking: args.hide_thinking };
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let mut write = || -> anyhow::Result<()> {
        match args.format {
            Format::Text => transcript::write_text(&capture, options, &mut out),
            Format::Json => transcript::write_json(&capture, options, &mut out),
            Format::Html => out.write_all(page(&capture, options, &args.config)?.as_bytes()).map_err(Into::into),
        }
    };
    // On a terminal the transcript itself shows that work goes on, and a bar would get in its way.
    let written =
        if io::stdout().is_terminal() { write() } else { progress::reading(std::slice::from_ref(&capture), write) };
    match written.map_err(anyhow::Error::downcast::<io::Error>) {
        Ok(()) => super::quiet_on_closed_pipe(out.flush())?,
        Err(Ok(error)) => super::quiet_on_closed_pipe(Err(error))?,
        Err(Err(other)) => return Err(other),
    }
    Ok(ExitCode::SUCCESS)
}

fn page(capture: &Capture, options: Options, config: &ConfigFlag) -> anyhow::Result<String> {
    let outcome =
        Replay { quotes_captures: true, ..Replay::new(&config.load()?) }.run(std::slice::from_ref(capture), None);
    anyhow::ensure!(outcome.troubles.is_empty(), outcome.troubles.join("\n"));
    Ok(html::replay(&outcome, options))
}
