//! A gate in each format: the replay of its recordings, and then their drift.

use schemars::JsonSchema;
use serde::Serialize;

use super::drift::{self, Page};
use super::terminal::BOLD;
use super::{Format, github, html, json, junit, markdown, terminal};
use crate::releases::drift::{Aspect, Change};
use crate::releases::gate::{Gate, Written};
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
    let faults = gate.faults();
    let answer = drift::answer(drift, &faults);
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
            drift: drift::Report::new(drift, &faults),
            updated: gate.updated.as_ref().map_or(&[], |written| &written.captures),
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
    let lost = changes().filter(|it| it.is_lost_session() && gate.drift.fails(it)).flat_map(|it| &it.captures);
    let lost: Vec<_> = lost.map(|name| text::path(gate.baseline.join(format!("{name}.jsonl")))).collect();
    if !lost.is_empty() {
        notes.push(format!("if you mean a scenario to be skipped, delete its baseline: {}", text::some_of(&lost, 5)));
    }
    let faults = gate.faults();
    if gate.drift.has_verdicts && !faults.old.is_empty() {
        let faults = text::some_of(&Vec::from_iter(faults.old), 5);
        notes.push(format!("the baseline's release shows these too, so no other release mends them: {faults}"));
    }
    if gate.uncompared() > 0 || changes().any(|change| gate.drift.fails(change) && !change.is_lost_session()) {
        notes.push("to make these recordings the baseline, run the same command with --update".into());
    }
    let good = gate.drift.newest_old_release();
    if good.as_ref().is_some_and(|good| *good > gate.release) && changes().any(|it| it.breaking && gate.drift.fails(it))
    {
        notes.insert(
            0,
            format!("{} is older than the baseline, so what was added since then counts as vanished", gate.release),
        );
    }
    let command = good.filter(|good| *good != gate.release).and_then(|good| bisect_command(gate, &good));
    notes.extend(command.map(|command| format!("find the release with: {command}")));
    notes
}

/// For the first scenario in which the release broke the user's client, or else the first change that fails.
fn bisect_command(gate: &Gate, good: &semver::Version) -> Option<String> {
    let failed = gate.faults().first_broken.filter(|_| gate.client.is_some());
    // Bisect runs no adapter.
    let can_be_sought =
        |it: &&Change| it.breaking && !it.is_lost_session() && (gate.client.is_some() || it.aspect != Aspect::Client);
    let change = gate.drift.changes.iter().filter(can_be_sought).find(|it| gate.drift.fails(it));
    let (scenario, sought) = match (&failed, change) {
        (Some(name), _) => (name, String::new()),
        (None, change) => {
            (change?.captures.first()?, format!(" --change {}", text::shell_word(&change?.name.to_string())))
        }
    };
    let client =
        gate.client.as_ref().map(|(kind, command)| format!(" --{} {}", kind.name(), text::shell_word(command)));
    let (scenario, bad) = (text::shell_word(scenario), &gate.release);
    Some(format!("conform bisect {scenario} --good {good} --bad {bad}{sought}{}", client.unwrap_or_default()))
}

/// `CLI 2.1.358: 66 scenarios passed; against captures (2.1.218): 2 breaking changes`
fn summary(gate: &Gate) -> String {
    let Gate { outcome, drift, release, .. } = gate;
    let passed = outcome.captures.iter().filter(|checked| !outcome.fails(checked)).count();
    let lost = |fails: bool| -> usize {
        let changes = drift.changes.iter().filter(|it| it.is_lost_session() && drift.fails(it) == fails);
        changes.map(|change| change.captures.len()).sum()
    };
    let mut summary = format!("CLI {release}: {} passed", text::counted(passed, "scenario"));
    for (count, what) in [
        (outcome.captures.len() - passed + lost(true), "failed"),
        (gate.uncompared(), "not compared"),
        (outcome.skipped.len() - gate.uncompared() + lost(false), "skipped"),
    ] {
        summary.extend((count > 0).then(|| format!(", {count} {what}")));
    }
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
    summary.extend(gate.updated.as_ref().map(|Written { captures, snapshots }| {
        let (captures, snapshots) = (text::counted(captures.len(), "capture"), text::counted(*snapshots, "snapshot"));
        format!("; wrote {captures} and {snapshots} to {baseline}")
    }));
    text::one_line(&summary).into_owned()
}
