//! `conform history`

use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use semver::Version;

use super::flags::{ConfigFlag, project_folder};
use super::report_flags::ChangeFlags;
use crate::check::config::Config;
use crate::protocol::history::{Damage, FILE_NAME, History, Source};
use crate::protocol::path::FieldPath;
use crate::releases::concern::Usage;
use crate::releases::history;
use crate::releases::installer;
use crate::releases::runs::history::{Addition, HistoryUpdate};
use crate::report::history::{Answers, HistoryFormat};
use crate::run::Workspace;
use crate::text;

/// Tell since which release a kind or field exists, and what changed between releases
///
/// It answers offline, from what the real CLI sent in the scenarios and what the official TypeScript SDK declares.
/// With no name and no releases it lists the kinds, or in another format than text every kind and field. The exit
/// status is 2 for a name or release that the history lacks.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform history result.result_index
  conform history 'system/task_*'
  conform history --from 2.1.218 --to 2.1.358 --sources src
  conform history --format html > history.html")]
pub struct Args {
    /// A kind or field as drift names it, a glob, a bare field name or a value
    #[arg(conflicts_with_all = ["update", "sources"])]
    name: Option<String>,
    /// Tell the changes after this release [default: the oldest]
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// Tell the changes up to this release [default: the newest]
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: HistoryFormat,
    #[command(flatten)]
    changes: ChangeFlags,
    /// Record the published releases that the history lacks, or those from --from to --to, into protocol-history.tsv.
    /// It needs npm, and can be stopped and run again
    #[arg(long)]
    update: bool,
    /// With --update, keep each release's recordings in .conform/history
    #[arg(long, requires = "update")]
    keep: bool,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let project = project_folder(&config)?;
    if args.update {
        return update(&args, &project, &config);
    }
    let history = load(&project)?;
    let range = range(&args, &history)?;
    let sources = if args.name.is_none() { args.changes.sources(&config)? } else { None };
    let usage = sources.as_ref().map(|sources| Usage::new(sources, history.paths()));
    // The page tells each release's changes even if no range is asked for.
    let all = history.releases.keys().next().zip(history.releases.keys().next_back());
    let all = all.filter(|_| args.format == HistoryFormat::Html).map(|(first, last)| [first.clone(), last.clone()]);
    let mut changes = range
        .as_ref()
        .or(all.as_ref())
        .map_or(Vec::new(), |[from, to]| history::between(&history, from, to, usage.as_ref()));
    let entries = match (&args.name, &range) {
        (Some(name), _) => history::look_up(&history, name).map_err(|miss| anyhow!(miss))?,
        (None, Some(_)) if args.format == HistoryFormat::Html => history::everything(&history),
        (None, Some(_)) => Vec::new(),
        (None, None) if args.format != HistoryFormat::Text => history::everything(&history),
        (None, None) if usage.is_some() => Vec::new(),
        (None, None) => history::kinds(&history),
    };
    if args.name.is_some() {
        let is_asked = |place: &FieldPath| {
            entries.iter().any(|it| it.path.kind == place.kind && place.segments.starts_with(&it.path.segments))
        };
        changes.iter_mut().for_each(|it| it.changes.retain(|change| change.places.iter().any(is_asked)));
        changes.retain(|it| !it.changes.is_empty());
    }
    let needs = usage.as_ref().map(|usage| history::needs(&history, usage));
    let answers = Answers {
        history: &history,
        entries,
        range,
        changes,
        needs,
        is_full: args.changes.full,
        is_of_name: args.name.is_some(),
    };
    super::print(&answers.render(args.format))?;
    Ok(ExitCode::SUCCESS)
}

/// The built-in history, with what the project's own adds to it.
pub(super) fn load(project: &Path) -> anyhow::Result<History> {
    let path = project.join(FILE_NAME);
    let Some(own) = read(&path)? else { return Ok(History::built_in()) };
    let mut history = History::built_in().with(own);
    history.file = Some(text::path(&path));
    Ok(history)
}

fn read(path: &Path) -> anyhow::Result<Option<History>> {
    let shown = text::path(path);
    let text = match text::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("can't read {shown}"))?,
    };
    History::parse(&text).map(Some).map_err(|damage| match damage {
        Damage::Line(line) => anyhow!("{shown}:{line}: this is no line of a history; restore the file, or delete it"),
        Damage::CutShort => anyhow!("{shown} is cut short; restore the file, or delete it"),
    })
}

fn range(args: &Args, history: &History) -> anyhow::Result<Option<[Version; 2]>> {
    if args.from.is_none() && args.to.is_none() {
        return Ok(None);
    }
    let to = history::release_named(history, args.to.as_deref().unwrap_or("latest"))?;
    let from = match &args.from {
        Some(typed) => history::release_named(history, typed)?,
        None => history.releases.keys().next().unwrap_or(&to).clone(),
    };
    ensure!(from <= to, "--from {from} is newer than --to {to}; swap them");
    Ok(Some([from, to]))
}

fn update(args: &Args, project: &Path, config: &Config) -> anyhow::Result<ExitCode> {
    let release = |typed: &Option<String>| typed.as_deref().map(installer::release_named);
    let (from, to) = (release(&args.from).transpose()?, release(&args.to).transpose()?);
    let (scenarios, _) = super::scenarios::select(&[], project, config)?;
    // The file is read under the lock, so that a second run takes up where the first ended.
    let workspace = Workspace::resumed(project, "history")?;
    let file = project.join(FILE_NAME);
    let mut history = read(&file)?.unwrap_or_else(History::built_in);
    let update =
        HistoryUpdate { scenarios: &scenarios, workspace: &workspace, file: &file, from, to, keeps: args.keep };
    // If stdout is broken, the last write says so.
    update.run(&mut history, |release, addition| drop(super::print(&told(release, addition))))?;
    let [observed, declared] = Source::BOTH.map(|source| history.recorded(source).count());
    let all = text::counted(history.releases.len(), "published release");
    super::print(&format!("{}: of {all}, {observed} are observed and {declared} declared\n", text::path(&file)))?;
    Ok(ExitCode::SUCCESS)
}

fn told(release: &Version, addition: Addition) -> String {
    match addition {
        Addition::Declared { sdk } => format!("{release}: read the types of SDK {sdk}\n"),
        Addition::Observed { failed: 0, left } => format!("{release}: observed; {left} to go\n"),
        Addition::Observed { failed, left } => {
            format!("{release}: observed, and can't play {}; {left} to go\n", text::counted(failed, "scenario"))
        }
        Addition::Skipped { source, reason } => {
            format!("{release}: not {}: {}\n", source.word(), text::clipped(reason, 300))
        }
    }
}
