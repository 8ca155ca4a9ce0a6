//! `conform scrub`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;
use rayon::prelude::*;

use super::flags::ConfigFlag;
use super::output::{self, Output};
use super::progress;
use crate::capture::{self, Capture};
use crate::scrub::{self, Options, Scrub};
use crate::text;

/// Replace the secrets and personal details in a capture with placeholders
///
/// It replaces keys and tokens, private keys, passwords, e-mail addresses, the account's details, user names, and
/// whatever matches a pattern under `scrub` in conform.toml. It can't know every secret: read the result before you
/// share it, or use --all-text.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform scrub session.jsonl -o clean.jsonl
  conform scrub session.jsonl --all-text -o shape.jsonl
  conform scrub --check captures")]
pub struct Args {
    /// The capture, or - for standard input. With --check, any number of captures, snapshots, folders and globs
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The file to write, or - for standard output. For a pair, NAME.jsonl gives NAME_inbound.jsonl and
    /// NAME_outbound.jsonl
    #[arg(short, long, value_name = "FILE", required_unless_present = "check")]
    output: Option<PathBuf>,
    /// Replace all prose, tool input and tool output too, and keep only the protocol's shape
    #[arg(long)]
    all_text: bool,
    /// Write nothing, and exit with status 1 if anything would be replaced
    #[arg(long, conflicts_with = "output")]
    check: bool,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = Options { all_text: args.all_text, ..args.config.load()?.scrub_options() };
    match (&args.output, &args.paths[..]) {
        (None, paths) => check(paths, &options),
        (Some(output), [path]) if !path.is_dir() => write(&Capture::at(path), output, &options),
        _ => bail!("-o takes the copy of one capture; name one file, or use --check to search several"),
    }
}

fn write(capture: &Capture, output: &Path, options: &Options) -> anyhow::Result<ExitCode> {
    let paths = output::paths(output, capture.files().len())?;
    let mut outputs = paths.iter().map(|path| Output::create(path, capture.files())).collect::<Result<Vec<_>, _>>()?;
    let scrub = || Scrub::survey(capture, options)?.write(&mut outputs);
    let counts = progress::reading(std::slice::from_ref(capture), scrub)?;
    outputs.into_iter().try_for_each(Output::commit)?;
    output::announce(
        &paths,
        &if counts.is_empty() { "nothing to replace".into() } else { format!("replaced {counts}") },
    );
    Ok(ExitCode::SUCCESS)
}

/// Captures, their snapshots, and the recordings that failed or were cut off.
fn is_written_by_conform(file: &Path) -> bool {
    let is_left_over = file.extension().is_some_and(|ending| ending == "failed" || ending == "partial");
    capture::is_capture(file) || scrub::is_snapshot(file) || is_left_over
}

fn check(paths: &[PathBuf], options: &Options) -> anyhow::Result<ExitCode> {
    let (captures, not_found) = capture::find_where(paths, is_written_by_conform);
    let count = |capture| Scrub::survey(capture, options)?.count();
    let results: Vec<_> = progress::reading(&captures, || captures.par_iter().map(count).collect());
    let mut troubles: Vec<_> = not_found.iter().map(ToString::to_string).collect();
    let (mut report, mut unclean) = (String::new(), 0);
    for (capture, result) in captures.iter().zip(results) {
        match result {
            Ok(counts) if counts.is_empty() => {}
            Ok(counts) => {
                unclean += 1;
                report += &format!("{}: would replace {counts}\n", text::path(capture.path()));
            }
            Err(error) => troubles.push(error.to_string()),
        }
    }
    let (all, flag) = (text::counted(captures.len(), "file"), if options.all_text { " --all-text" } else { "" });
    if unclean > 0 {
        report += &format!("{unclean} of {all} to scrub: run `conform scrub{flag} FILE -o CLEAN` on each\n");
    } else if troubles.is_empty() {
        report += &format!("{all}, nothing to replace\n");
    }
    super::print(&report)?;
    troubles.iter().for_each(|trouble| super::complain(trouble));
    Ok(if troubles.is_empty() { u8::from(unclean > 0) } else { super::TROUBLE }.into())
}
