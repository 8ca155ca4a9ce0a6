//! `conform shim`

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, bail, ensure};

use crate::capture::{self, Capture};
use crate::report::terminal::{self, RED};
use crate::stand_in::player::{self, Options, PipeFault, Process};
use crate::stand_in::shim::{Settings, Shim};
use crate::text;

/// Write a stand-in for the CLI that records sessions or plays one
///
/// It writes the executable DIR/claude and prints its path, which you give to your client as the CLI's. A stand-in that
/// plays needs no CLI, key or network, and exits with status 3 when the client departs from the capture.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("job").required(true),
    override_usage = "conform shim <DIR> --record <OUT_DIR> --cli <CLI>
       conform shim <DIR> --play <CAPTURE> [OPTIONS]
       conform shim <DIR> --verify",
    after_help = "Examples:
  conform shim bin --record sessions --cli npm:2.1.358
  conform shim bin --play captures/text.jsonl
  conform shim bin --play captures/text.jsonl --fault split --fault stall=2 --seed 7
  conform shim bin --verify"
)]
pub struct Args {
    /// The folder that gets the executable
    dir: PathBuf,
    /// Pass each session on to the CLI, and write a capture for each process into this folder
    #[arg(long, value_name = "OUT_DIR", group = "job", requires = "cli", help_heading = "Recording")]
    record: Option<PathBuf>,
    /// The CLI: a path, npm:VERSION or npm:latest
    #[arg(long, conflicts_with = "play", help_heading = "Recording")]
    cli: Option<OsString>,
    /// Be the CLI of this capture, or of a folder of them
    #[arg(long, value_name = "CAPTURE", group = "job", help_heading = "Playing")]
    play: Option<PathBuf>,
    /// Say whether the clients of the stand-in in DIR kept to its capture, and played all of it. Exit status 1 if not
    #[arg(long, group = "job", conflicts_with_all = ["cli", "lenient", "pace", "timeout", "faults"], help_heading = "Playing")]
    verify: bool,
    /// Answer requests that the capture lacks, and take any text for its next prompt
    #[arg(long, conflicts_with = "record", help_heading = "Playing")]
    lenient: bool,
    /// Take as long as the CLI did
    #[arg(long, conflicts_with = "record", help_heading = "Playing")]
    pace: bool,
    /// How long to wait for a silent client
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = super::flags::seconds)]
    #[arg(conflicts_with = "record", help_heading = "Playing")]
    timeout: Duration,
    /// split, unknown, stray, flood, huge[=MB], stall[=SECONDS], tear or die; @LINE names a line of the capture. May
    /// be repeated
    #[arg(long = "fault", value_name = "KIND[@LINE]", conflicts_with = "record", help_heading = "Playing")]
    faults: Vec<PipeFault>,
    /// Decides where the faults fall
    #[arg(long, default_value_t = 0, requires = "faults", conflicts_with = "record", help_heading = "Playing")]
    seed: u64,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let shim = Shim::in_folder(&args.dir).context("name a folder for the stand-in")?;
    if args.verify {
        return verify(&shim, &args.dir);
    }
    let Args { pace, timeout, faults, seed, lenient, .. } = args;
    let options = Options { pace, timeout, faults, seed, lenient };
    let settings = match (args.record.zip(args.cli), args.play) {
        (Some((folder, cli)), _) => recording(&shim, &folder, &cli)?,
        (_, Some(capture)) => playing(capture, options)?,
        _ => bail!("give --record with --cli, or --play"),
    };
    shim.install(&settings)?;
    // For `$(…)`, so the path must stay as it is.
    let path = [shim.path().as_os_str().as_encoded_bytes(), b"\n"].concat();
    super::quiet_on_closed_pipe(io::stdout().write_all(&path))?;
    Ok(ExitCode::SUCCESS)
}

fn verify(shim: &Shim, folder: &Path) -> anyhow::Result<ExitCode> {
    let Some(Settings::Play { captures, .. }) = shim.path().exists().then(|| shim.settings()).transpose()? else {
        bail!(
            "{} holds no shim that plays; write one with --play, run your client, and then verify",
            text::path(folder)
        )
    };
    let processes = player::load(&captures.iter().map(|path| Capture::at(path)).collect::<Vec<_>>())?;
    let faults = player::verify(&processes, &shim.notes());
    let errors: String =
        faults.iter().map(|fault| format!("{RED}error{RED:#}: {}\n\n", text::printable(fault))).collect();
    let status = u8::from(!faults.is_empty());
    let summary = if faults.is_empty() {
        "the client played the whole capture"
    } else {
        "the client did not keep to the capture"
    };
    super::print(&(errors + &terminal::verdict(status, summary)))?;
    Ok(status.into())
}

fn recording(shim: &Shim, folder: &Path, cli: &OsStr) -> anyhow::Result<Settings> {
    let cli = super::record::resolve(cli)?.path;
    let is_itself = fs::canonicalize(shim.path()).ok() == Some(fs::canonicalize(&cli)?);
    ensure!(
        !is_itself,
        "{} is where the stand-in goes; give --cli the real CLI, and the stand-in its own folder",
        text::path(&cli)
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", text::path(folder)))?;
    Ok(Settings::Record { folder: std::path::absolute(folder)?, cli })
}

/// Mistakes are found now, since a client may hide what the stand-in says later.
fn playing(typed: PathBuf, options: Options) -> anyhow::Result<Settings> {
    let (captures, errors) = capture::find(&[typed]);
    errors.into_iter().next().map_or(Ok(()), Err)?;
    ensure!(
        captures.iter().all(Capture::is_file),
        "the stand-in reads its capture at each start, so save it to a file"
    );
    let processes = player::load(&captures)?;
    ensure!(!processes.is_empty(), "the capture holds nothing to play; record it again");
    for line in options.faults.iter().filter_map(|fault| fault.line) {
        let nearest = processes.iter().flat_map(Process::stdout_lines).min_by_key(|other| other.abs_diff(line));
        let advice = nearest.map_or("it has none".to_owned(), |nearest| format!("the nearest is {nearest}"));
        ensure!(
            nearest == Some(line),
            "--fault needs a line of the CLI's stdout, and line {line} of the capture is none; {advice}"
        );
    }
    for (fault, place) in processes.iter().flat_map(|process| player::seeded(&options, process)) {
        let place = text::one_line(&place.to_string()).into_owned();
        let _ = writeln!(io::stderr(), "conform: seed {} puts `{fault}` at {place}", options.seed);
    }
    let captures = captures.iter().map(|capture| std::path::absolute(capture.path())).collect::<Result<_, _>>()?;
    Ok(Settings::Play { captures, options })
}
