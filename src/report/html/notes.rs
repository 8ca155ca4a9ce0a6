//! What was found, as markup: a capture's findings and diffs, and what concerns the whole run.

use maud::{Markup, Render, html};

use super::{ListedCapture, Standing, names};
use crate::check::replay::{Checked, Outcome};
use crate::check::rules::{self, FINDINGS_PER_RULE, Finding, Place, Severity};
use crate::check::vary::Cause;
use crate::report::{Item, client_notes, file_of, other_items, stray_items, vary};
use crate::text::{self, one_line};

/// A capture's heading, over all that is wrong with it. `changes` is their markup.
pub fn capture(outcome: &Outcome, recording: &ListedCapture, changes: Markup, omissions: &[&str]) -> Markup {
    let checked = recording.checked;
    let items = checked.map(|checked| other_items(outcome, checked)).unwrap_or_default();
    let found = checked.map_or(0, |checked| checked.findings.len() + checked.expected.len()) + items.len();
    let counts = [(found, "finding"), (recording.changes.len(), "change")].into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| text::counted(count, noun)).collect();
    let heading = html! {
        h2 { (names::shown(recording.capture.path())) }
        span {
            @if counts.is_empty() { "no findings" } @else { (counts.join(", ")) }
            @if let Some(old) = recording.old { " since " (names::shown(old.path())) }
        }
    };
    html! {
        @if counts.is_empty() {
            div.heading { (heading) }
        } @else {
            details #findings open {
                summary.heading { (heading) }
                div.list {
                    @if let Some(checked) = checked {
                        @if let Some(cause) = &checked.cause { (variant(cause)) }
                        @for found in &checked.findings { (finding(checked, found, None)) }
                        @if checked.omitted > 0 {
                            p.remark {
                                (text::counted(checked.omitted, "more finding")) ", past the limit of "
                                (FINDINGS_PER_RULE) " for a rule"
                            }
                        }
                    }
                    @for other in &items { (item(other)) }
                    (changes)
                    @if let Some(checked) = checked {
                        @for (found, reason) in &checked.expected { (finding(checked, found, Some(reason))) }
                    }
                }
            }
        }
        @for omission in omissions { p.remark.omission { (omission) } }
    }
}

/// Why a capture that `--vary` saved fails.
fn variant(cause: &Cause) -> Markup {
    let lines = vary::explained(cause);
    html! {
        details.variant {
            summary { span.pill.noted { "variant" } " " @if let Some(first) = lines.first() { (prose(first)) } }
            @for line in lines.iter().skip(1) { p { (prose(line)) } }
        }
    }
}

/// What belongs to no one capture, if anything does.
pub fn overview(outcome: &Outcome) -> Option<(Standing, Markup)> {
    let troubles = outcome.troubles.iter().map(|message| trouble(message));
    let items: Vec<_> = troubles.chain(stray_items(outcome).map(|stray| item(&stray))).collect();
    let mut remarks = client_notes(outcome);
    if outcome.has_coverage {
        let list = |names: String| if names.is_empty() { "none".into() } else { names };
        remarks.push(format!("Rules never exercised: {}", list(outcome.unexercised_rules().join(", "))));
        remarks.push(format!("Known kinds never seen: {}", list(outcome.unseen_kinds().join(", "))));
    }
    let standing = match (items.is_empty(), remarks.is_empty()) {
        (true, true) => return None,
        (true, false) => Standing::Noted,
        _ if outcome.is_strict || !outcome.troubles.is_empty() => Standing::Failed,
        _ => Standing::Warned,
    };
    let markup = html! {
        div.heading { h2 { "This run" } }
        div.list {
            @for item in &items { (item) }
            @for remark in &remarks { p.remark { (one_line(remark)) } }
        }
    };
    Some((standing, markup))
}

fn finding(checked: &Checked, finding: &Finding, expected: Option<&str>) -> Markup {
    let level = if expected.is_some() { "expected".into() } else { finding.severity.to_string() };
    html! {
        article.finding.(level) data-level=(level) data-rule=(finding.rule) {
            (title(&level, &level, finding.rule, &finding.message))
            p {
                (jump(checked, &finding.place, true)) " " (prose(&finding.label))
                @if let Some((place, label)) = &finding.related { (jump(checked, place, false)) " " (prose(label)) }
                @if finding.count > 1 {
                    span.repeats {
                        " · " (finding.count) " times in all; again at"
                        @for line in &finding.repeats { (jump(checked, &Place::bare(finding.place.file, *line), true)) }
                        @if finding.count > finding.repeats.len() + 1 { " …" }
                    }
                }
            }
            @if let Some(screen) = &finding.screen { p { "The client shows:" } (output(screen)) }
            @if let Some(reason) = expected { p { "Expected: " (one_line(reason)) } }
            details {
                summary { "At fault: " (finding.blame) }
                @if let Some((source, focus)) = finding.place.excerpt() {
                    pre { (&source[..focus.start]) mark { (&source[focus.clone()]) } (&source[focus.end..]) }
                }
                @if let Ok(about) = rules::named(finding.rule) { p { (prose(about.why)) } p { (prose(about.fix)) } }
            }
        }
    }
}

/// A sentence, with what it has between backticks set as code.
fn prose(sentence: &str) -> Markup {
    let sentence = one_line(sentence);
    let parts: Vec<_> = sentence.split('`').collect();
    html! {
        span.prose {
            @if parts.len() % 2 == 0 {
                (sentence)
            } @else {
                @for (at, part) in parts.iter().enumerate() { @if at % 2 == 0 { (part) } @else { code { (part) } } }
            }
        }
    }
}

fn jump(checked: &Checked, place: &Place, is_fault: bool) -> Markup {
    html! {
        button.jump.fault[is_fault] type="button" data-file=(place.file) data-line=(place.line) {
            @if checked.capture.files().len() > 1 { (one_line(&file_of(checked, place))) ":" } @else { "line " }
            (place.line)
        }
    }
}

pub fn trouble(message: &str) -> Markup {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    html! { article.error { (title("error", "error", "trouble", first)) (output(rest)) } }
}

/// What a program wrote, such as a traceback.
fn output(text: &str) -> Markup {
    html! { @if !text.trim().is_empty() { pre.output tabindex="0" { (text::printable(text.trim_end())) } } }
}

/// `level` gives the colour.
pub fn title(level: &str, word: &str, name: impl Render, message: &str) -> Markup {
    html! { p.title { span.pill.(level) { (word) } code { (name) } strong { (prose(message)) } } }
}

fn item(item: &Item) -> Markup {
    let (message, rest) = item.message.split_once('\n').unwrap_or((&item.message, ""));
    let level = item.severity.to_string();
    html! {
        article.(level) {
            (title(&level, &level, item.title, message))
            @if item.severity == Severity::Warning { p { (one_line(&item.file)) } }
            @if item.title == "snapshot" && !rest.is_empty() { (diff(rest)) }
            @else if item.title == "client" { div.tail { (output(rest)) } }
            @else { (output(rest)) }
        }
    }
}

pub fn diff(unified: &str) -> Markup {
    html! {
        pre.diff tabindex="0" {
            @for line in unified.lines().map(one_line) {
                @match line.as_bytes().first() {
                    Some(b'-') => del { (line) },
                    Some(b'+') => ins { (line) },
                    Some(b'@') => span.hunk { (line) },
                    _ => span { (line) },
                }
            }
        }
    }
}
