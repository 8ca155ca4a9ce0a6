//! Drift for people and for programs.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BOLD, GREEN, RED, YELLOW, coloured_diff, note, verdict};
use super::{Format, Item, github, json, junit, markdown};
use crate::check::config::FILE_NAME;
use crate::check::replay::Outcome;
use crate::check::rules::Severity;
use crate::compare::drift::{Aspect, Change, Drift};
use crate::text;

/// Up to this many changes of one sort are each told in full. More would not fit on a page.
const FEW: usize = 6;
const DIFF_LINES: usize = 12;
const WIDTH: usize = 110;

/// `is_full` tells every change in full, however many there are.
pub fn render(drift: &Drift, format: Format, is_full: bool) -> String {
    let page = Page::new(drift, is_full);
    match format {
        Format::Text => {
            let notes: String = notes(drift).iter().map(|text| note(text)).collect();
            page.text() + &page.advice() + &notes + &verdict(drift.exit_status(), &summary(drift))
        }
        Format::Json => json::pretty(&Report::new(drift)),
        Format::Junit => junit::with_cases(&Outcome::default(), junit_cases(drift, file_of)),
        Format::Github => {
            github::annotations(&Outcome::default(), annotations(drift, file_of), &drift.troubles, &notes(drift))
                + &text::one_line(&summary(drift))
                + "\n"
        }
        Format::Markdown => markdown::drift(drift),
        Format::Html => super::html::drift(drift),
    }
}

/// What `conform drift --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "DriftReport")]
pub struct Report<'a> {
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
    pub fn new(drift: &'a Drift) -> Self {
        let Drift { old_releases, new_releases, changes, unused_acceptances, notes, troubles, .. } = drift;
        let (passed, compared) = (drift.exit_status() == 0, drift.compared);
        Self { passed, old_releases, new_releases, compared, changes, unused_acceptances, notes, troubles }
    }
}

/// The changes, sorted by how much room each gets.
pub struct Page<'a> {
    drift: &'a Drift,
    /// Each is told in full.
    told: Vec<&'a Change>,
    /// Each gets a line.
    lined: Vec<&'a Change>,
    /// Each kind gets a line.
    vanished: Vec<&'a Change>,
    additions: Vec<&'a Change>,
    /// Each name, and its reason.
    accepted: Vec<(String, &'a str)>,
}

impl<'a> Page<'a> {
    pub fn new(drift: &'a Drift, is_full: bool) -> Self {
        let (accepted, mut told): (Vec<_>, Vec<_>) = drift.changes.iter().partition(|it| it.accepted.is_some());
        let mut if_many = |is_sort: fn(&Change) -> bool| -> Vec<_> {
            let is_many = !is_full && told.iter().filter(|change| is_sort(change)).count() > FEW;
            told.extract_if(.., |change| is_many && is_sort(change)).collect()
        };
        let lined = if_many(|change| change.breaking && change.example.is_none());
        let vanished = if_many(|change| change.aspect == Aspect::Vanished && !change.is_partial);
        let additions = if_many(|change| change.aspect == Aspect::Added);
        Self { drift, told, lined, vanished, additions, accepted: accepted_lines(&accepted, is_full) }
    }

    pub fn text(&self) -> String {
        let told = |breaking| {
            let changes = self.told.iter().filter(|it| it.breaking == breaking);
            changes.map(|it| change(it, self.drift.fails(it))).collect::<String>()
        };
        let section = |style: Style, word: &str, title: &str, lines: Vec<String>| {
            let lines: String = lines.iter().map(|line| format!("  {}\n", text::one_line(line))).collect();
            if lines.is_empty() { lines } else { format!("{style}{word}{style:#}{BOLD}: {title}{BOLD:#}\n{lines}\n") }
        };
        let place = |change: &Change| match &change.captures[..] {
            [first, rest @ ..] if !rest.is_empty() => format!("{first} +{}", rest.len()),
            only => only.concat(),
        };
        let width = self.lined.iter().map(|change| place(change).chars().count()).max().unwrap_or(0).min(32);
        let lined = self.lined.iter().map(|it| format!("{:19}  {:width$}  {}", it.name, place(it), it.message));
        let fitted = |(kind, paths): (&str, Vec<&str>)| {
            let lines = (1..=paths.len()).map(|room| format!("{kind}: {}", some_of(&paths, room)));
            lines.enumerate().take_while(|(at, line)| *at == 0 || line.len() <= WIDTH).last().unwrap_or_default().1
        };
        let additions = by_kind(&self.additions).into_iter().map(fitted);
        let accepted = self.accepted.iter().map(|(name, reason)| format!("{name}: {reason}"));
        told(true)
            + &section(
                RED,
                "breaking",
                "no longer sent; --full shows an example of each",
                by_kind(&self.vanished).into_iter().map(fitted).collect(),
            )
            + &section(RED, "breaking", "behaviour; --full shows each diff", lined.collect())
            + &section(
                if self.drift.is_strict { RED } else { YELLOW },
                "added",
                "kinds and fields; --full shows an example of each",
                additions.collect(),
            )
            + &told(false)
            + &section(GREEN, "accepted", &format!("by {FILE_NAME}"), accepted.collect())
    }

    /// What to paste. A long list would say every name twice, so then one stands for all.
    pub fn advice(&self) -> String {
        let Some(table) = acceptances(self.drift, !self.additions.is_empty()) else { return String::new() };
        let shown = if self.lined.is_empty() && self.vanished.is_empty() { usize::MAX } else { 1 };
        let lines: String = table.lines().take(shown).map(|line| format!("  {line}\n")).collect();
        format!(
            "{BOLD}help{BOLD:#}: to accept a change, add its line under [accepted] in {FILE_NAME}, with a reason:\n{lines}\n"
        )
    }
}

/// A name and a reason for each accepted change. Unless `is_full`, those of one entry share a line.
pub(super) fn accepted_lines<'a>(changes: &[&'a Change], is_full: bool) -> Vec<(String, &'a str)> {
    let mut changes = changes.to_vec();
    changes.sort_by_key(|change| &change.accepted_by);
    let line = |group: &[&'a Change]| {
        let name = match group {
            [only] => only.name.clone(),
            _ => format!("{} ({} changes)", group[0].accepted_by, group.len()),
        };
        (name, group[0].accepted.as_deref().unwrap_or(""))
    };
    changes.chunk_by(|a, b| !is_full && a.accepted_by == b.accepted_by).map(line).collect()
}

/// The paths that changed in each kind.
pub(super) fn by_kind<'a>(changes: &[&'a Change]) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut kinds = BTreeMap::<&str, Vec<&str>>::new();
    for change in changes {
        let (heading, item) = match (&change.kinds[..], &change.path) {
            ([kind], None) => ("(whole kinds)", kind),
            ([kind], Some(path)) => (kind.as_str(), path),
            (_, path) => ("(several kinds)", path.as_ref().unwrap_or(&change.name)),
        };
        kinds.entry(heading).or_default().push(item);
    }
    kinds
}

fn change(change: &Change, fails: bool) -> String {
    let style = if fails { RED } else { YELLOW };
    let (name, message) = (text::one_line(&change.name), headline(change));
    let mut out = format!("{style}{}[{name}]{style:#}{BOLD}: {}{BOLD:#}\n", label(change), text::one_line(&message));
    if !change.captures.is_empty() {
        out += &format!("  in {}\n", text::one_line(&some_of(&change.captures, 3)));
    }
    if let Some(example) = &change.example {
        out += &format!("  {}\n", text::one_line(&format!("{}:{}: {}", example.file, example.line, example.text)));
    }
    out.extend(coloured_diff(&short_diff(change)).lines().map(|line| format!("  {line}\n")));
    out + "\n"
}

pub(super) fn label(change: &Change) -> &'static str {
    match change.aspect {
        _ if change.breaking => "breaking",
        Aspect::Added => "added",
        _ => "note",
    }
}

/// The message, after the kinds that it is about.
pub(super) fn headline(change: &Change) -> String {
    match &change.path {
        Some(_) => format!("in {}, {}", some_of(&change.kinds, 3), change.message),
        None => change.message.clone(),
    }
}

/// `a, b, c and 7 more`
pub fn some_of(names: &[impl Borrow<str>], room: usize) -> String {
    match names.split_at_checked(room).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => names.join(", "),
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
    let mut names: Vec<_> =
        failing.map(|it| if lumps_additions && it.aspect == Aspect::Added { "added:*" } else { &it.name }).collect();
    names.dedup();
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
    let unpaired = drift.changes.iter().filter(|it| it.accepted.is_none() && it.aspect == Aspect::Unpaired);
    let counts = [
        (open(|change| change.breaking), "breaking change", ""),
        (open(|change| change.aspect == Aspect::Added), "addition", ""),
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

/// `3 captures compared, from 2.1.218 to 2.1.358: no drift`
pub(super) fn summary(drift: &Drift) -> String {
    let (old, new) = (releases(&drift.old_releases), releases(&drift.new_releases));
    let span = if old.is_empty() || new.is_empty() { String::new() } else { format!(", from {old} to {new}") };
    format!("{} compared{span}: {}", text::counted(drift.compared, "capture"), counts(drift))
}

/// The file that shows a change, or else the name of a capture that does.
fn file_of(change: &Change) -> String {
    change.example.as_ref().map(|example| &example.file).or(change.captures.first()).cloned().unwrap_or_default()
}

pub(super) fn junit_cases(drift: &Drift, file_of: impl Fn(&Change) -> String) -> Vec<quick_junit::TestCase> {
    let open = drift.changes.iter().filter(|change| change.accepted.is_none());
    let changes = open.map(|it| junit::case(&it.name, &[item(drift, it, file_of(it))], drift.fails(it)));
    changes.chain(drift.troubles.iter().map(|trouble| junit::trouble(trouble))).collect()
}

/// GitHub shows only a few annotations, so additions that pass get none.
pub(super) fn annotations(drift: &Drift, file_of: impl Fn(&Change) -> String) -> Vec<Item> {
    let shown = drift.changes.iter().filter(|it| it.accepted.is_none() && (it.breaking || drift.fails(it)));
    shown.map(|change| item(drift, change, file_of(change))).collect()
}

/// A change for the formats that are flat lists.
fn item(drift: &Drift, change: &Change, file: String) -> Item {
    let mut lines = vec![format!("{}: {}", change.name, headline(change))];
    lines.extend((!change.captures.is_empty()).then(|| format!("in {}", some_of(&change.captures, 3))));
    lines.extend(change.example.iter().map(|it| format!("{}:{}: {}", it.file, it.line, it.text)));
    lines.extend(change.diff.clone());
    let severity = if drift.fails(change) { Severity::Error } else { Severity::Warning };
    Item { severity, title: "drift", file, line: None, message: lines.join("\n") }
}
