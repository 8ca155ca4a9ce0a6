//! An outcome in each format.

pub mod catalogue;
pub mod drift;
pub mod gate;
mod github;
pub mod history;
pub mod html;
pub mod json;
mod judged;
mod junit;
mod markdown;
pub mod terminal;
mod vary;

use self::judged::client_notes;
use crate::check::replay::{Checked, Outcome};
use crate::check::rules::{self, Finding, Place, Severity};
use crate::check::snapshot::{self, Status};
use crate::text::{self, columns};

/// How a command that judges something prints its report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// For programs; `conform schema` describes it
    Json,
    /// JUnit XML, with a test case for each capture and each change
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// For a pull request or a job's summary
    Markdown,
    /// One self-contained page
    Html,
}

/// Text has colours, which the caller's stream strips where they are not welcome.
pub fn render(outcome: &Outcome, format: Format) -> String {
    match format {
        Format::Text => terminal::render(outcome),
        Format::Json => json::render(outcome),
        Format::Junit => junit::render(outcome),
        Format::Github => github::render(outcome),
        Format::Markdown => markdown::replay(outcome),
        Format::Html => html::replay(outcome, Default::default()),
    }
}

/// One thing that is wrong, for the formats that are flat lists.
struct Item {
    severity: Severity,
    title: &'static str,
    file: String,
    line: Option<u64>,
    message: String,
}

fn file_of(checked: &Checked, place: &Place) -> String {
    checked.file_of(place).display().to_string()
}

fn fix_for(finding: &Finding) -> &'static str {
    rules::named(finding.rule).map_or("", |about| about.fix)
}

/// `3 times in all; again at lines 7, 9`
fn repeats_of(finding: &Finding) -> Option<String> {
    let lines: Vec<String> = finding.repeats.iter().map(u64::to_string).collect();
    let (plural, more) =
        (if lines.len() > 1 { "s" } else { "" }, if finding.count > lines.len() + 1 { ", …" } else { "" });
    (finding.count > 1)
        .then(|| format!("{} times in all; again at line{plural} {}{more}", finding.count, lines.join(", ")))
}

/// All that is wrong with a capture, but for its findings.
fn other_items(outcome: &Outcome, checked: &Checked) -> Vec<Item> {
    let path = checked.capture.path().display().to_string();
    let error = |title, message| Item { severity: Severity::Error, title, file: path.clone(), line: None, message };
    let mut items: Vec<_> =
        checked.failures.iter().map(|failure| error(failure.kind.name(), failure.message.clone())).collect();
    items.extend(checked.snapshots().filter_map(|(snapshot, status)| {
        let is_transcript = *snapshot == snapshot::path_for(&checked.capture);
        let (what, snapshot) =
            (if is_transcript { "the transcript" } else { "the client's view" }, text::path(snapshot));
        Some(error(
            "snapshot",
            match status {
                Status::Differs(diff) => {
                    format!("{what} differs from {snapshot}; if it is right, run with --update\n{diff}")
                }
                Status::Missing if outcome.requires_snapshots => {
                    format!("there is no {snapshot}; write it with --update")
                }
                _ => return None,
            },
        ))
    }));
    items
}

fn items(outcome: &Outcome, checked: &Checked) -> Vec<Item> {
    let mut views = views_of(checked);
    let item = |finding: &Finding| {
        let mut lines = vec![format!("{}: {}", finding.message, finding.label)];
        let related = finding.related.as_ref();
        lines.extend(
            related.map(|(place, label)| format!("{}:{}: {label}", text::path(checked.file_of(place)), place.line)),
        );
        lines.extend(repeats_of(finding));
        lines.push(format!("At fault: {}. {}", finding.blame, fix_for(finding)));
        lines.extend(finding.screen.as_ref().map(|screen| format!("The client shows:\n{screen}")));
        lines.extend(views.take_if(|_| finding.is_about_view()));
        let (file, line) = (file_of(checked, &finding.place), Some(finding.place.line));
        Item { severity: finding.severity, title: finding.rule, file, line, message: lines.join("\n") }
    };
    let mut items: Vec<_> = checked.findings.iter().map(item).chain(other_items(outcome, checked)).collect();
    if let Some((first, cause)) = items.first_mut().zip(checked.cause.as_ref()) {
        first.message = format!("{}\n{}", vary::explained(cause).join("\n"), first.message);
    }
    items
}

fn stray_items(outcome: &Outcome) -> impl Iterator<Item = Item> {
    outcome.stray_snapshots.iter().map(|snapshot| Item {
        severity: Severity::Warning,
        title: "snapshot",
        file: snapshot.display().to_string(),
        line: None,
        message: "this snapshot has no capture; delete it, or bring the capture back".into(),
    })
}

/// What the client should have shown and what it did, if a finding about its view is reported.
fn views_of(checked: &Checked) -> Option<String> {
    /// Each side is cut to this many rows, from shortly before the first that differs.
    const ROWS: usize = 30;
    let rule = checked.findings.iter().find(|finding| finding.is_about_view())?.rule;
    let views = checked.views.iter().find(|it| it.rule == rule && it.expected != it.shown)?;
    let same = views.expected.iter().zip(&views.shown).take_while(|(a, b)| a == b).count();
    let rows = |all: &[String]| {
        Vec::from_iter(all.iter().skip(same.saturating_sub(4)).take(ROWS).map(|it| text::clipped(it, 2000)))
    };
    Some(columns::side_by_side(["a sound client shows", "yours shows"], &rows(&views.expected), &rows(&views.shown)))
}

/// `3 captures, 90 lines: 1 error, 2 warnings`
fn summary(outcome: &Outcome) -> String {
    let total = |count: &dyn Fn(&Checked) -> usize| outcome.captures.iter().map(count).sum::<usize>();
    let snapshots = |is: fn(&Status) -> bool| total(&|checked| checked.snapshots().filter(|(_, it)| is(it)).count());
    let errors = total(&|checked| checked.count(Severity::Error) + checked.failures.len());
    let counts = [
        (errors, "error", ""),
        (total(&|checked| checked.count(Severity::Warning)) + outcome.stray_snapshots.len(), "warning", ""),
        (total(&|checked| checked.expected.len()), "expected finding", ""),
        (snapshots(|status| matches!(status, Status::Differs(_))), "snapshot", " changed"),
        (
            if outcome.requires_snapshots { snapshots(|status| *status == Status::Missing) } else { 0 },
            "snapshot",
            " missing",
        ),
        (snapshots(|status| *status == Status::Written), "snapshot", " written"),
        (snapshots(|status| *status == Status::Matches), "snapshot", " matched"),
        (outcome.skipped.len(), "scenario", " skipped"),
        (outcome.troubles.len(), "thing", " that conform could not do"),
    ];
    let counts =
        counts.iter().filter(|(count, ..)| *count > 0).map(|(count, noun, rest)| text::counted(*count, noun) + rest);
    let parts: Vec<_> =
        (errors == 0 && outcome.troubles.is_empty()).then(|| "no errors".into()).into_iter().chain(counts).collect();
    let recorded = || outcome.captures.iter().filter(|checked| checked.cause.is_none());
    let lines = text::counted(recorded().map(|checked| checked.lines as usize).sum(), "line");
    let variants = outcome.tried.as_ref().map(|tried| format!(", {}", text::counted(tried.variants, "variant")));
    let captures = text::counted(recorded().count(), "capture");
    format!("{captures}, {lines}{}: {}", variants.unwrap_or_default(), parts.join(", "))
}
