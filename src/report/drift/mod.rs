//! Drift for people and for programs.

mod page;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BOLD, note, verdict};
use super::{Format, Item, github, json, junit, markdown};
use crate::check::config::FILE_NAME;
use crate::check::replay::Outcome;
use crate::check::rules::Severity;
use crate::releases::drift::{Aspect, Change, Drift, Topic, Verdict};
use crate::releases::gate::Faults;
use crate::text::{self, some_of};
pub use page::Page;

/// What the flat formats call a change.
pub(super) const TITLE: &str = "drift";

const DIFF_LINES: usize = 12;
const WIDTH: usize = 110;

/// `is_full` tells every change in full, however many there are.
pub fn render(drift: &Drift, format: Format, is_full: bool) -> String {
    let page = Page::new(drift, is_full);
    match format {
        Format::Text => {
            let notes: String = notes(drift).iter().map(|text| note(text)).collect();
            opening(answer(drift, &Faults::default()))
                + &page.text()
                + &page.advice()
                + &notes
                + &verdict(drift.exit_status(), &summary(drift))
        }
        Format::Json => json::pretty(&Report::new(drift, &Faults::default())),
        Format::Junit => {
            junit::with_cases(&Outcome::default(), answer(drift, &Faults::default()), junit_cases(drift, file_of))
        }
        Format::Github => {
            github::opening(answer(drift, &Faults::default()))
                + &github::annotations(&Outcome::default(), annotations(drift, file_of), &drift.troubles, &notes(drift))
                + &text::one_line(&summary(drift))
                + "\n"
        }
        Format::Markdown => markdown::drift(drift, is_full),
        Format::Html => super::html::drift(drift),
    }
}

/// What `conform drift --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "DriftReport")]
pub struct Report<'a> {
    /// What the changes mean to the client, in a sentence. It is null if neither a client nor its sources were given.
    answer: Option<String>,
    /// Whether the changes leave the exit status at 0.
    passed: bool,
    /// The releases that the captures of each side name.
    old_releases: &'a BTreeSet<String>,
    new_releases: &'a BTreeSet<String>,
    /// How many captures are on both sides.
    compared: usize,
    /// What breaks comes first.
    changes: &'a [Change],
    /// Entries of `[accepted]` that match no change.
    unused_acceptances: &'a [String],
    /// What was left out of the comparison, and why.
    notes: &'a [String],
    /// What kept conform from doing a part of its job.
    troubles: &'a [String],
}

impl<'a> Report<'a> {
    pub fn new(drift: &'a Drift, faults: &Faults) -> Self {
        let Drift { old_releases, new_releases, changes, unused_acceptances, notes, troubles, .. } = drift;
        let (passed, compared) = (drift.exit_status() == 0, drift.compared);
        Self {
            answer: answer(drift, faults),
            passed,
            old_releases,
            new_releases,
            compared,
            changes,
            unused_acceptances,
            notes,
            troubles,
        }
    }
}

/// A name and a reason for each accepted change. Unless `is_full`, those of one entry share a line.
pub(super) fn accepted_lines<'a>(changes: &[&'a Change], is_full: bool) -> Vec<(String, &'a str)> {
    let mut changes = changes.to_vec();
    changes.sort_by_key(|change| &change.accepted_by);
    let line = |group: &[&'a Change]| {
        let name = match group {
            [only] => only.name.to_string(),
            _ => format!("{} ({} changes)", group[0].accepted_by, group.len()),
        };
        (name, group[0].accepted.as_deref().unwrap_or(""))
    };
    changes.chunk_by(|a, b| !is_full && a.accepted_by == b.accepted_by).map(line).collect()
}

/// The paths that changed in each kind.
pub(super) fn by_kind<'a>(changes: &[&'a Change]) -> BTreeMap<&'a str, Vec<String>> {
    let mut kinds = BTreeMap::<&str, Vec<String>>::new();
    for change in changes {
        let (heading, item) = match (&change.kinds[..], &change.path) {
            ([kind], None) => ("(whole kinds)", kind.as_str()),
            ([kind], Some(path)) => (kind.as_str(), path.as_str()),
            (_, path) => ("(several kinds)", path.as_deref().unwrap_or("")),
        };
        let item = match &change.name.topic {
            Topic::Place(_, Some(value)) => format!("{item}={value}"),
            _ => item.into(),
        };
        kinds.entry(heading).or_default().push(item);
    }
    kinds
}

pub(super) fn label(change: &Change) -> &'static str {
    match (change.verdict, change.aspect) {
        (Some(Verdict::Breaks), _) => "breaks",
        (Some(Verdict::Review), _) => "review",
        (Some(Verdict::Other), _) => "other",
        _ if change.breaking => "breaking",
        (_, Aspect::Added) => "added",
        _ => "note",
    }
}

/// `2.1.358 breaks your client in 1 way; 3 to review; 131 don't concern it`, if there are verdicts.
pub fn answer(drift: &Drift, faults: &Faults) -> Option<String> {
    let count =
        |verdict| drift.changes.iter().filter(|it| it.accepted.is_none() && it.verdict == Some(verdict)).count();
    let release = Some(releases(&drift.new_releases)).filter(|it| !it.is_empty()).unwrap_or("The new side".into());
    let mut answer = match count(Verdict::Breaks) + faults.new.len() {
        0 if !drift.troubles.is_empty() || !faults.unexplained.is_empty() => {
            format!("{release} could not be judged in full")
        }
        0 if drift.changes.iter().any(|it| it.aspect == Aspect::Unpaired && it.accepted.is_none()) => {
            format!("{release} does not break your client in the {} compared", text::counted(drift.compared, "capture"))
        }
        0 => format!("{release} does not break your client"),
        ways => format!("{release} breaks your client in {}", text::counted(ways, "way")),
    };
    for (faults, place) in [(&faults.old, "on both releases"), (&faults.unexplained, "where there is no baseline")] {
        answer.extend((!faults.is_empty()).then(|| format!("; {} {place}", text::counted(faults.len(), "fault"))));
    }
    let (review, other) = (count(Verdict::Review), count(Verdict::Other));
    answer.extend((review > 0).then(|| format!("; {review} to review")));
    answer.extend((other > 0).then(|| format!("; {}", of_no_concern(other))));
    drift.has_verdicts.then(|| text::one_line(&answer).into_owned())
}

pub(super) fn of_no_concern(count: usize) -> String {
    format!("{count} {} concern it", if count == 1 { "doesn't" } else { "don't" })
}

pub(super) fn opening(answer: Option<String>) -> String {
    answer.map(|answer| format!("{BOLD}{answer}{BOLD:#}\n\n")).unwrap_or_default()
}

/// Where the source names a change, and where it shows.
pub(super) fn evidence(change: &Change) -> Vec<String> {
    let mentions: Vec<_> = change.named_at.iter().map(|it| format!("{}:{}", it.file, it.line)).collect();
    let lines = [
        (!mentions.is_empty()).then(|| format!("named at {}", mentions.join(", "))),
        change.is_declared.then(|| "in the SDK's types; no capture shows it".into()),
        (!change.captures.is_empty()).then(|| format!("in {}", some_of(&change.captures, 3))),
        change.example.as_ref().map(|it| format!("{}:{}: {}", it.file, it.line, it.text)),
    ];
    lines.iter().flatten().map(|line| text::one_line(line).into_owned()).collect()
}

/// The message, after the kinds that it is about.
pub(super) fn headline(change: &Change) -> String {
    match &change.path {
        Some(_) => format!("in {}, {}", some_of(&change.kinds, 3), change.message),
        None => change.message.clone(),
    }
}

/// The start of the diff, in which both sides get a share.
pub(super) fn short_diff(change: &Change) -> String {
    let lines: Vec<_> = change.diff.iter().flat_map(|diff| diff.lines()).filter(|it| !it.starts_with("@@")).collect();
    let mut shown = Vec::new();
    for run in lines.chunk_by(|a, b| a.get(..1) == b.get(..1)) {
        let room = if lines.len() <= DIFF_LINES { DIFF_LINES } else { DIFF_LINES / 3 };
        shown.extend(run.iter().take(room).map(|line| text::clipped(line, WIDTH)));
        shown.extend((run.len() > room).then(|| format!("{}…", run[0].get(..1).unwrap_or(""))));
    }
    if shown.len() > DIFF_LINES + 1 {
        shown.splice(DIFF_LINES.., ["…".to_owned()]);
    }
    shown.iter().flat_map(|line| [line, "\n"]).collect()
}

/// The lines that would accept what fails, with the reasons left to fill in. A file can have the heading only once.
pub(super) fn acceptances(drift: &Drift, lumps_additions: bool) -> Option<String> {
    let failing = drift.changes.iter().filter(|change| drift.fails(change));
    let mut names: Vec<_> = failing
        .map(|it| if lumps_additions && it.aspect == Aspect::Added { "added:*".into() } else { it.name.to_string() })
        .collect();
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let lines = names.iter().map(|name| format!("{} = \"\"\n", text::one_line(&serde_json::json!(name).to_string())));
    (!names.is_empty()).then(|| lines.collect())
}

pub(super) fn notes(drift: &Drift) -> Vec<String> {
    let unused = &drift.unused_acceptances;
    let unused =
        (!unused.is_empty()).then(|| format!("{FILE_NAME} accepts what did not change: {}", unused.join(", ")));
    drift.notes.iter().cloned().chain(unused).collect()
}

/// `2 breaking changes, 1 addition`
pub(super) fn counts(drift: &Drift) -> String {
    let open = |is: fn(&Change) -> bool| drift.changes.iter().filter(|it| it.accepted.is_none() && is(it)).count();
    let unpaired =
        drift.changes.iter().filter(|it| it.accepted.is_none() && label(it) == "note" && it.aspect == Aspect::Unpaired);
    let counts = [
        (open(|change| change.breaking), "breaking change", ""),
        (open(|change| change.verdict == Some(Verdict::Review)), "change", " to review"),
        (open(|change| change.verdict == Some(Verdict::Other)), "other change", " (--full lists each)"),
        (open(|it| it.verdict.is_none() && !it.is_declared && it.aspect == Aspect::Added), "addition", ""),
        (
            open(|it| label(it) == "note" && !it.is_declared && it.aspect == Aspect::Vanished),
            "list",
            " with words gone",
        ),
        (open(|it| it.verdict.is_none() && it.is_declared), "change", " in the SDK's types"),
        (unpaired.map(|change| change.captures.len()).sum(), "capture", " on one side only"),
        (drift.changes.len() - open(|_| true), "accepted change", ""),
        (drift.troubles.len(), "thing", " that conform could not do"),
    ];
    let counts = counts.iter().filter(|(count, ..)| *count > 0);
    let parts: Vec<_> = counts.map(|(count, noun, rest)| text::counted(*count, noun) + rest).collect();
    if parts.is_empty() { "no drift".into() } else { parts.join(", ") }
}

pub(super) fn releases(releases: &BTreeSet<String>) -> String {
    some_of(&releases.iter().cloned().collect::<Vec<_>>(), 3)
}

/// `3 captures compared, from 2.1.218 to 2.1.358`
pub(super) fn compared(drift: &Drift) -> String {
    let (old, new) = (releases(&drift.old_releases), releases(&drift.new_releases));
    let span = if old.is_empty() || new.is_empty() { String::new() } else { format!(", from {old} to {new}") };
    format!("{} compared{span}", text::counted(drift.compared, "capture"))
}

pub(super) fn summary(drift: &Drift) -> String {
    format!("{}: {}", compared(drift), counts(drift))
}

/// The file that shows a change, or else the name of a capture that does.
fn file_of(change: &Change) -> String {
    change.example.as_ref().map(|example| &example.file).or(change.captures.first()).cloned().unwrap_or_default()
}

pub(super) fn junit_cases(drift: &Drift, file_of: impl Fn(&Change) -> String) -> Vec<quick_junit::TestCase> {
    let open = drift.changes.iter().filter(|change| change.accepted.is_none());
    let changes = open.map(|it| junit::case(&it.name.to_string(), &[item(drift, it, file_of(it))], drift.fails(it)));
    changes.chain(drift.troubles.iter().map(|trouble| junit::trouble(trouble))).collect()
}

/// GitHub shows only a few annotations, so additions that pass get none.
pub(super) fn annotations(drift: &Drift, file_of: impl Fn(&Change) -> String) -> Vec<Item> {
    let is_notable = |it: &Change| it.breaking || drift.fails(it) || it.verdict == Some(Verdict::Review);
    let shown = drift.changes.iter().filter(|it| it.accepted.is_none() && is_notable(it));
    shown.map(|change| item(drift, change, file_of(change))).collect()
}

/// A change for the formats that are flat lists.
fn item(drift: &Drift, change: &Change, file: String) -> Item {
    let mut lines = vec![format!("{}: {}", change.name, headline(change))];
    lines.extend(evidence(change));
    lines.extend(change.diff.clone());
    let severity = if drift.fails(change) { Severity::Error } else { Severity::Warning };
    let (file, line) = change.named_at.first().map_or((file, None), |it| (it.file.clone(), Some(it.line)));
    Item { severity, title: TITLE, file, line, message: lines.join("\n") }
}
