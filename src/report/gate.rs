//! A gate in each format: the replay of its recordings, and then their drift.

use schemars::JsonSchema;
use serde::Serialize;

use super::drift::{self, Page};
use super::terminal::BOLD;
use super::{Format, github, html, json, junit, markdown, terminal};
use crate::compare::drift::{Aspect, Change};
use crate::compare::gate::Gate;
use crate::text;

/// What `conform gate --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GateReport")]
pub struct Report<'a> {
    /// What the release means to the client, in a sentence. It is null if neither a client nor its sources were given.
    answer: Option<String>,
    /// Whether the exit status is 0.
    passed: bool,
    /// The release that was recorded.
    release: String,
    /// The new recordings, as `conform replay` reports them. A scenario that failed has a failure of kind `scenario`.
    replay: json::Report<'a>,
    /// From the baseline to the new recordings.
    drift: drift::Report<'a>,
    /// The names of the captures that `--update` wrote.
    updated: &'a [String],
    /// The recordings that stay, because they failed or show a change.
    kept: Vec<String>,
}

/// `is_full` tells every change in full, however many there are.
pub fn render(gate: &Gate, format: Format, is_full: bool) -> String {
    let Gate { outcome, drift, .. } = gate;
    let answer = drift::answer(drift, gate.other_faults());
    match format {
        Format::Text => {
            let page = Page::new(drift, is_full);
            // Not wrapped, since they hold commands to copy.
            let notes: String =
                notes(gate).iter().map(|note| format!("{BOLD}note{BOLD:#}: {}\n", text::one_line(note))).collect();
            drift::opening(answer)
                + &terminal::details(outcome)
                + &page.text()
                + &page.advice()
                + &notes
                + &terminal::verdict(gate.exit_status(), &summary(gate))
        }
        Format::Json => json::pretty(&Report {
            answer,
            passed: gate.exit_status() == 0,
            release: gate.release.to_string(),
            replay: json::Report::new(outcome),
            drift: drift::Report::new(drift),
            updated: gate.updated.as_deref().unwrap_or_default(),
            kept: gate.kept().iter().map(|path| path.display().to_string()).collect(),
        }),
        Format::Junit => junit::with_cases(outcome, answer, drift::junit_cases(drift, |change| file_of(gate, change))),
        Format::Github => {
            let changes = drift::annotations(drift, |change| file_of(gate, change));
            github::opening(answer)
                + &github::annotations(outcome, changes, &drift.troubles, &notes(gate))
                + &summary(gate)
                + "\n"
        }
        Format::Html => {
            let (advice, summary) = (&notes(gate), &answer.unwrap_or_else(|| summary(gate)));
            html::Sources { outcome, drift: Some(drift), advice, summary, options: Default::default() }.render()
        }
        Format::Markdown => {
            let remarks = [super::client_notes(outcome), notes(gate)].concat();
            markdown::opening(answer)
                + &markdown::heading("conform gate", gate.exit_status(), &summary(gate))
                + &markdown::findings(outcome)
                + &markdown::changes(drift, is_full)
                + &markdown::remarks(&gate.troubles(), &remarks)
        }
    }
}

/// A change is placed at the baseline, which unlike a recording is in the repository.
fn file_of(gate: &Gate, change: &Change) -> String {
    let capture = change.captures.first().map(|name| gate.baseline.join(format!("{name}.jsonl")));
    capture.as_ref().unwrap_or(&gate.baseline).display().to_string()
}

fn notes(gate: &Gate) -> Vec<String> {
    let mut notes = drift::notes(&gate.drift);
    let kept = gate.kept();
    if let Some(folder) = kept.first().and_then(|path| path.parent()) {
        notes.push(format!("{} kept in {}", text::counted(kept.len(), "recording"), folder.display()));
    }
    let changes = || gate.drift.changes.iter();
    if changes().any(|change| gate.drift.fails(change) || change.aspect == Aspect::Unpaired) {
        notes.push("to make these recordings the baseline, run the same command with --update".into());
    }
    let first = changes().find(|it| it.breaking && gate.drift.fails(it) && it.aspect != Aspect::Client);
    let good = gate.drift.old_releases.iter().filter_map(|release| release.parse::<semver::Version>().ok()).max();
    if good.as_ref().is_some_and(|good| *good > gate.release) && first.is_some() {
        notes.insert(
            0,
            format!("{} is older than the baseline, so what was added since then counts as vanished", gate.release),
        );
    }
    if let Some((change, good)) = first.zip(good).filter(|(_, good)| *good != gate.release) {
        let name = change.name.to_string();
        let [scenario, name] = [change.captures.first().map_or("", String::as_str), &name]
            .map(|it| shlex::try_quote(it).unwrap_or_default());
        notes.push(format!(
            "find the release with: conform bisect {scenario} --good {good} --bad {} --change {name}",
            gate.release
        ));
    }
    notes
}

/// `CLI 2.1.358: 66 scenarios passed; against captures (2.1.218): 2 breaking changes`
fn summary(gate: &Gate) -> String {
    let Gate { outcome, drift, release, .. } = gate;
    let failed = outcome.captures.iter().filter(|checked| outcome.fails(checked)).count();
    let mut summary = format!("CLI {release}: {} passed", text::counted(outcome.captures.len() - failed, "scenario"));
    summary.extend((failed > 0).then(|| format!(", {failed} failed")));
    summary.extend(
        (!outcome.troubles.is_empty())
            .then(|| format!(", {} that conform could not do", text::counted(outcome.troubles.len(), "thing"))),
    );
    let baseline = gate.baseline.display();
    if drift.compared > 0 || gate.updated.is_none() {
        let releases = Some(drift::releases(&drift.old_releases)).filter(|releases| !releases.is_empty());
        let releases = releases.map(|releases| format!(" ({releases})")).unwrap_or_default();
        summary += &format!("; against {baseline}{releases}: {}", drift::counts(drift));
    }
    summary.extend(
        gate.updated.as_ref().map(|names| format!("; wrote {} to {baseline}", text::counted(names.len(), "capture"))),
    );
    text::one_line(&summary).into_owned()
}
