//! Findings as a compiler would print them.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::{Item, client_notes, file_of, other_items, repeats_of, stray_items, summary, views_of};
use crate::check::replay::{Checked, Outcome};
use crate::check::rules::{self, FINDINGS_PER_RULE, Finding, Place, Severity};
use crate::check::snapshot::Status;
use crate::text;

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();

/// The width that conform's own prose is wrapped to.
const WIDTH: usize = 100;

pub fn render(outcome: &Outcome) -> String {
    let verdict =
        (outcome.captures.len() + outcome.skipped.len() > 0).then(|| verdict(outcome.exit_status(), &summary(outcome)));
    details(outcome) + &verdict.unwrap_or_default()
}

pub fn verdict(status: u8, summary: &str) -> String {
    let (style, word) = if status == 0 { (GREEN, "ok") } else { (RED, "failed") };
    format!("{style}{word}{style:#}: {}\n", text::one_line(summary))
}

/// All but the last line.
pub fn details(outcome: &Outcome) -> String {
    let (mut out, mut explained) = (String::new(), Vec::new());
    for checked in &outcome.captures {
        if let Some(cause) = checked.cause.as_ref().filter(|_| checked.findings.len() + checked.failures.len() > 0) {
            let lines = super::vary::explained(cause).into_iter().map(|line| text::one_line(&line).into_owned());
            out += &format!("{BOLD}variant{BOLD:#}: {}\n\n", lines.collect::<Vec<_>>().join("\n  "));
        }
        for finding in &checked.findings {
            out += &diagnostic(checked, finding, !explained.contains(&finding.rule));
            out.extend(
                finding.screen.as_ref().map(|screen| format!("  {BOLD}your client shows{BOLD:#}\n{screen}\n\n")),
            );
            explained.push(finding.rule);
        }
        out.extend(views_of(checked).map(|table| table + "\n\n"));
        if checked.omitted > 0 {
            let (more, path) = (text::counted(checked.omitted, "more finding"), checked.capture.path().display());
            out += &note(&format!("{path} has {more}, past the limit of {FINDINGS_PER_RULE} for a rule"));
        }
        out.extend(other_items(outcome, checked).iter().map(item));
    }
    out.extend(stray_items(outcome).map(|stray| item(&stray)));
    if outcome.has_coverage {
        out += &coverage(outcome);
    }
    out.extend(client_notes(outcome).iter().map(|text| note(text)));
    let is_missing = |checked: &&Checked| checked.snapshot_status() == Some(&Status::Missing);
    let missing = outcome.captures.iter().filter(is_missing).count();
    if missing > 0 && !outcome.requires_snapshots {
        out += &note(&format!("no snapshot for {}; --update writes them", text::counted(missing, "capture")));
    }
    out
}

pub fn note(text: &str) -> String {
    format!("{BOLD}note{BOLD:#}: {}\n", wrapped(&text::one_line(text), WIDTH - 6, "      "))
}

/// The text with a newline and `indent` wherever a line would pass `width`.
pub fn wrapped(text: &str, width: usize, indent: &str) -> String {
    let options = textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options.word_separator(textwrap::WordSeparator::AsciiSpace)).join(&format!("\n{indent}"))
}

/// A rule's reasons are given with its first finding only.
fn diagnostic(checked: &Checked, finding: &Finding, explains: bool) -> String {
    let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(text::one_line(&finding.message)).id(finding.rule));
    let related = finding.related.iter().map(|(place, label)| (place, label, AnnotationKind::Context));
    for (place, label, kind) in [(&finding.place, &finding.label, AnnotationKind::Primary)].into_iter().chain(related) {
        group = group.elements(spot(checked, place, label, kind));
    }
    group = group.elements(repeats_of(finding).map(|repeats| Level::NOTE.message(repeats)));
    group = group.element(Level::NOTE.with_name("at fault").message(finding.blame.to_string()));
    if let Some(about) = rules::named(finding.rule).ok().filter(|_| explains) {
        group = group.element(Level::NOTE.with_name("why").message(wrapped(about.why, WIDTH - 10, "")));
        group = group.elements(super::history::since_note(about.name).map(|since| Level::NOTE.message(since)));
        group = group.element(Level::HELP.message(wrapped(about.fix, WIDTH - 11, "")));
    }
    // Excerpts are short already, and trimming them again would hide the part that matters.
    let rendered = Renderer::styled().term_width(1000).render(&[group]);
    // An excerpt has no path, since its columns are not the line's, and the renderer gives that a line too.
    let is_empty_path = |line: &&str| anstream::adapter::strip_str(line).to_string().trim() == ":::";
    rendered.lines().filter(|line| !is_empty_path(line)).flat_map(|line| [line, "\n"]).chain(["\n"]).collect()
}

fn spot<'a>(checked: &Checked, place: &Place, label: &'a str, kind: AnnotationKind) -> [Element<'a>; 2] {
    let file = file_of(checked, place);
    let file = if file == "-" { "<stdin>".into() } else { text::one_line(&file).into_owned() };
    let (line, label) = (place.line as usize, text::one_line(label));
    let below = match place.excerpt() {
        Some((source, span)) => {
            Snippet::source(source).line_start(line).annotation(kind.span(span).label(label)).into()
        }
        None => Level::NOTE.message(label).into(),
    };
    [Origin::path(file).line(line).into(), below]
}

fn item(item: &Item) -> String {
    let style = if item.severity == Severity::Error { RED } else { YELLOW };
    let (message, rest) = item.message.split_once('\n').unwrap_or((&item.message, ""));
    let (message, file) = (text::one_line(message), text::one_line(&item.file));
    format!(
        "{style}{}[{}]{style:#}{BOLD}: {message}{BOLD:#}\n --> {file}\n{}\n",
        item.severity,
        item.title,
        coloured_diff(rest)
    )
}

pub fn coloured_diff(diff: &str) -> String {
    let coloured = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", text::printable(line))
    };
    diff.lines().map(coloured).collect()
}

fn coverage(outcome: &Outcome) -> String {
    let list = |heading: &str, names: String| {
        format!(
            "{BOLD}{heading}{BOLD:#}\n  {}\n\n",
            wrapped(if names.is_empty() { "none" } else { &names }, WIDTH, "  ")
        )
    };
    list("Rules never exercised:", outcome.unexercised_rules().join(", "))
        + &list("Known kinds never seen:", outcome.unseen_kinds().join(", "))
}
