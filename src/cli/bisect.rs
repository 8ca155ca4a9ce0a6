//! `conform bisect`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::flags::{ConfigFlag, LiveClientFlags, TimeoutFlag, project_folder};
use crate::releases::installer;
use crate::releases::runs::bisect::{Bisection, Conclusion, Found, SearchEvent};
use crate::report::drift::Page;
use crate::report::terminal::note;
use crate::run::Workspace;
use crate::scenario::Scenario;
use crate::text;

/// Find the published release at which a scenario's behaviour changed, or your client broke
///
/// It looks for the gravest way in which the two releases behave differently, and pays no heed to lesser ones, to
/// shape or to models. Either may be the older. Each release is installed with npm and removed again. The exit
/// status is 0 if it found one release, and 2 if not.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform bisect agents-flag-broken-json --good 2.1.218 --bad 2.1.358
  conform bisect text --good 2.1.218 --bad latest --change model:default
  conform bisect --good 2.1.218 --bad latest --driver 'node test/driver.mjs'")]
pub struct Args {
    /// A scenario's file, or the name of one of yours or of a built-in one [default: the one that changed most gravely]
    scenario: Option<PathBuf>,
    /// A release that behaves as you expect
    #[arg(long, value_name = "VERSION")]
    good: String,
    /// A release that does not
    #[arg(long, value_name = "VERSION")]
    bad: String,
    /// Look for this change only, by the name that `gate` or `drift` gives it
    #[arg(long, value_name = "NAME")]
    change: Option<String>,
    #[command(flatten)]
    client: LiveClientFlags,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let project = project_folder(&config)?;
    let scenarios = match &args.scenario {
        Some(typed) => vec![super::scenarios::find(typed, &project)?],
        None => super::scenarios::select(&[], &project, &config)?.0,
    };
    let client = args.client.find(&config, args.timeout.timeout)?;
    let (good, bad) = (installer::release_named(&args.good)?, installer::release_named(&args.bad)?);
    ensure!(good != bad, "--good and --bad are both {good}; give two different releases");
    let folder = if let [only] = &scenarios[..] { format!("bisect-{}", only.name) } else { "bisect".into() };
    let workspace = Workspace::new(&project, &folder)?;
    let change = args.change.as_deref();
    let bisection =
        Bisection { client: client.as_ref(), config: &config, workspace: &workspace, good: &good, bad: &bad, change };
    let scenario = match &scenarios[..] {
        [only] => only,
        all => {
            super::print(&format!("Playing {} with {good} and {bad}\n", text::counted(all.len(), "scenario")))?;
            let Some(scenario) = bisection.gravest(all)? else {
                workspace.finish(&[])?;
                match change {
                    Some(change) => bail!("no scenario shows `{}` from {good} to {bad}", text::one_line(change)),
                    None => bail!(
                        "{good} and {bad} behave alike in every scenario that both could play, so there is nothing to search for"
                    ),
                }
            };
            super::print(&format!("They differ most gravely in {}\n", text::one_line(&scenario.name)))?;
            scenario
        }
    };
    // If stdout is broken, the last write says so.
    match bisection.run(scenario, |progress| drop(super::print(&told(progress, change))))? {
        Conclusion::Found(found) => {
            workspace.finish(&found.kept)?;
            super::print(&report(&found, scenario))?;
            Ok(if found.candidates.len() == 1 { ExitCode::SUCCESS } else { super::TROUBLE.into() })
        }
        Conclusion::Alike(drift) => {
            workspace.finish(&[])?;
            let names: Vec<_> =
                drift.changes.iter().map(|change| text::one_line(&change.name.to_string()).into_owned()).collect();
            let advice = match names.is_empty() {
                true => "try another scenario, or releases further apart".into(),
                false => format!("to look for another change, give --change one of: {}", text::some_of(&names, 8)),
            };
            let name = text::one_line(&scenario.name);
            match change {
                Some(change) => {
                    bail!("{name} does not show `{}` from {good} to {bad}; {advice}", text::one_line(change))
                }
                None => bail!("{good} and {bad} behave alike in {name}, so there is nothing to search for; {advice}"),
            }
        }
    }
}

fn told(progress: SearchEvent, change: Option<&str>) -> String {
    let line = match progress {
        SearchEvent::Searching { releases, symptom } => {
            let sought = symptom.map(|symptom| format!("a change in {}", symptom.description()));
            let sought = sought.unwrap_or_else(|| format!("`{}`", change.unwrap_or("")));
            format!("Looking for {sought}, with {} between the two", text::counted(releases, "release"))
        }
        SearchEvent::Tried { release, is_bad } => format!("  {release} is {}", if is_bad { "bad" } else { "good" }),
        SearchEvent::Skipped { release, reason } => {
            format!(
                "  {release} is skipped: {}",
                text::clipped(&reason.split_whitespace().collect::<Vec<_>>().join(" "), 200)
            )
        }
    };
    format!("{}\n", text::one_line(&line))
}

fn report(found: &Found, scenario: &Scenario) -> String {
    let candidates: Vec<_> = found.candidates.iter().map(ToString::to_string).collect();
    let mut out = format!("\nFrom {} to {}:\n\n", found.before, candidates.last().map_or("", String::as_str));
    out.extend(found.failures.iter().map(|it| format!("{}\n\n", text::printable(&scenario.describe(it).to_string()))));
    out += &Page::new(&found.drift, false).text();
    if found.has_changed_twice {
        out += &note("it changed more than once, and this is the change nearest to the bad release");
    }
    let kept: Vec<_> = found.kept.iter().map(|path| path.display().to_string()).collect();
    out += &note(&format!("the recordings are {}", kept.join(" and ")));
    match &candidates[..] {
        [first] => out + &format!("First changed in {first}\n"),
        _ => {
            out + &note("skipped releases leave a range")
                + &format!("First changed in one of {}\n", candidates.join(", "))
        }
    }
}
