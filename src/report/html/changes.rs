//! Drift as markup: all of it in one place, and what fails beside each capture that shows it.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::Standing;
use super::notes::{diff, jump, title, trouble};
use crate::check::config::FILE_NAME;
use crate::check::replay::Checked;
use crate::check::rules::Place;
use crate::compare::drift::{Aspect, Change, Drift};
use crate::report::drift::{acceptances, by_kind, counts, headline, label};
use crate::text::one_line;

/// How many of a change's captures are named before the rest fold away.
const NAMED: usize = 6;

/// The number in the list of each capture that is on the page, by its name.
pub type Ids = BTreeMap<String, usize>;

/// What a drift calls a scenario's recording.
pub fn name_of(checked: &Checked) -> String {
    checked.capture.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn failing<'a>(drift: &'a Drift, checked: &Checked) -> impl Iterator<Item = &'a Change> {
    let name = name_of(checked);
    drift.changes.iter().filter(move |change| drift.fails(change) && change.captures.contains(&name))
}

/// Changes of behaviour come first, and then those that the fewest other captures share.
pub fn of_capture(drift: &Drift, checked: &Checked) -> Vec<Markup> {
    let beside = |change: &Change| {
        let here = change.example.as_ref().filter(|example| *checked.capture.path() == *example.file);
        html! {
            article.error.finding[here.is_some()] data-level="error" data-rule="drift" {
                (title("error", label(change), &change.name.to_string(), &headline(change)))
                @if let Some(example) = here {
                    p { (jump(checked, &Place::bare(0, example.line), true)) " " code { (one_line(&example.text)) } }
                } @else {
                    (evidence(change))
                }
            }
        }
    };
    let mut changes: Vec<_> = failing(drift, checked).collect();
    changes.sort_by_key(|change| (change.diff.is_none(), change.captures.len()));
    changes.into_iter().map(beside).collect()
}

pub fn overview(drift: &Drift, advice: &[String], ids: &Ids) -> (Standing, Markup) {
    let (accepted, open): (Vec<_>, Vec<_>) = drift.changes.iter().partition(|change| change.accepted.is_some());
    let (additions, others): (Vec<&Change>, Vec<_>) = open.iter().partition(|change| change.aspect == Aspect::Added);
    let standing = match drift.exit_status() {
        0 if open.is_empty() => Standing::Passed,
        0 => Standing::Warned,
        _ => Standing::Failed,
    };
    let kind_of = |change| by_kind(&[change]).into_keys().next();
    let markup = html! {
        div.heading { h2 { "Drift" } span { (counts(drift)) } }
        div.list tabindex="0" {
            @for message in &drift.troubles { (trouble(message)) }
            @for change in others { (in_full(drift, change, ids)) }
            @if !additions.is_empty() { h3 { "Added" } }
            @for (kind, paths) in by_kind(&additions) {
                details.addition {
                    summary { code { (one_line(kind)) } (one_line(&paths.join(", "))) }
                    @for change in additions.iter().copied().filter(|change| kind_of(*change) == Some(kind)) {
                        (in_full(drift, change, ids))
                    }
                }
            }
            @if !accepted.is_empty() { h3 { "Accepted by " (FILE_NAME) } }
            @for change in accepted { (in_full(drift, change, ids)) }
            @if let Some(table) = acceptances(drift, false) {
                h3 { "To accept a change, add its line under [accepted] in " (FILE_NAME) " and give the reason" }
                pre { (table) }
            }
            @for remark in advice { p.remark { (one_line(remark)) } }
        }
    };
    (standing, markup)
}

fn in_full(drift: &Drift, change: &Change, ids: &Ids) -> Markup {
    let (level, word) = match change.accepted {
        Some(_) => ("expected", "accepted"),
        None => (if drift.fails(change) { "error" } else { "warning" }, label(change)),
    };
    let names = |names: &[String]| {
        html! {
            @for name in names {
                " "
                @match ids.get(name) {
                    Some(id) => a href={ "#" (id) } { (one_line(name)) },
                    None => span { (one_line(name)) },
                }
            }
        }
    };
    let (first, rest) = change.captures.split_at(change.captures.len().min(NAMED));
    html! {
        article.(level) {
            (title(level, word, &change.name.to_string(), &headline(change)))
            @if let Some(reason) = &change.accepted { p { (one_line(reason)) } }
            @if !first.is_empty() { p.names { "in" (names(first)) } }
            @if !rest.is_empty() { details { summary { "and " (rest.len()) " more" } p.names { (names(rest)) } } }
            (evidence(change))
        }
    }
}

fn evidence(change: &Change) -> Markup {
    html! {
        @if let Some(example) = &change.example {
            p { (one_line(&example.file)) ":" (example.line) " " code.example { (one_line(&example.text)) } }
        }
        @if let Some(unified) = &change.diff {
            @if let [first, _, ..] = &change.captures[..] { p { "As it shows in " (one_line(first)) ":" } }
            (diff(unified))
        }
    }
}
