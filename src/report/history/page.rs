//! The history as one page that loads nothing: each release's changes, and each kind's fields against releases.

use std::collections::{BTreeMap, BTreeSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use semver::Version;

use super::{Answers, ChangeRow, dates, heading, need_line, types};
use crate::protocol::history::{Edge, History, Source};
use crate::releases::history::Entry;
use crate::report::html::policy;
use crate::text;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// How many releases get a column.
const COLUMNS: usize = 12;

/// Each state of a cell: its class, its sign and its meaning.
const STATES: [(&str, &str, &str); 4] = [
    ("o", "●", "observed"),
    ("d", "○", "declared, and not observed"),
    ("n", "–", "absent"),
    ("u", "?", "not recorded"),
];

pub fn render(answers: &Answers) -> String {
    let page = Page {
        answers,
        releases: answers.history.releases.keys().filter(|it| is_asked(answers, it)).map(ToString::to_string).collect(),
        names: answers.entries.iter().map(|entry| entry.path.to_string()).collect(),
    };
    let columns = columns(answers);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy(STYLE, SCRIPT));
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "The protocol's history · conform" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { a href="#" { "The stream-json protocol, release by release" } }
                    div {
                        input #search type="search" aria-label="Search" placeholder="Search releases, names and values" autofocus;
                        a href="#releases" { "Releases" }
                        a href="#fields" { "Kinds and fields" }
                        span #count role="status" {}
                    }
                }
                main {
                    noscript { p { "Searching and links need JavaScript. The page loads nothing and sends nothing." } }
                    @for sentence in answers.sentences() { p { strong { (page.prose(&sentence)) } } }
                    @for need in answers.needs.iter().flatten() { p { (page.prose(&need_line(need))) } }
                    p #message role="alert" {}
                    div #release-list { (page.release_list()) }
                    div #field-list {
                        p.legend { @for (class, sign, meaning) in STATES { span { i.(class) { (sign) } " " (meaning) } } }
                        @for entries in answers.entries.chunk_by(|a, b| a.path.kind == b.path.kind) {
                            (page.table(entries, &columns))
                        }
                    }
                }
                footer { @for line in answers.coverage() { p { "Note: " (line) } } }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn is_asked(answers: &Answers, release: &Version) -> bool {
    answers.range.as_ref().is_none_or(|[from, to]| (from..=to).contains(&release))
}

/// Releases at even distances, each moved to the nearest that was observed, if one is near.
fn columns<'a>(answers: &Answers<'a>) -> Vec<&'a Version> {
    let all: Vec<_> = answers.history.releases.iter().filter(|(release, _)| is_asked(answers, release)).collect();
    let reach = all.len() / COLUMNS / 2;
    let pick = |column: usize| {
        let even = column * all.len().checked_sub(1)? / (COLUMNS - 1);
        let near = (0..all.len()).filter(|at| at.abs_diff(even) <= reach && all[*at].1.is_observed);
        Some(all[near.min_by_key(|at| at.abs_diff(even)).unwrap_or(even)].0)
    };
    let mut releases: Vec<_> = (0..COLUMNS).filter_map(pick).collect();
    releases.dedup();
    releases
}

struct Page<'a> {
    answers: &'a Answers<'a>,
    /// What has an address here.
    releases: BTreeSet<String>,
    names: BTreeSet<String>,
}

impl Page<'_> {
    /// Every published release, the newest first. A change in a gap that was not recorded stands where the gap ends.
    fn release_list(&self) -> Markup {
        let history = self.answers.history;
        let mut listed = BTreeMap::<&Version, Vec<(Edge, Vec<ChangeRow>)>>::new();
        listed.extend(history.releases.keys().filter(|it| is_asked(self.answers, it)).map(|it| (it, Vec::new())));
        self.answers.listed().for_each(|(edge, rows)| listed.entry(edge.release).or_default().push((edge, rows)));
        let first = listed.keys().next().copied();
        let nothing = |release| match &self.answers {
            _ if Some(release) == first => "This page begins here, and has the changes after it.",
            _ if !Source::BOTH.iter().any(|source| history.has(*source, release)) => "It was not recorded.",
            Answers { is_of_name: true, .. } => "Nothing that is on this page changed in it.",
            Answers { needs: Some(_), is_full: false, .. } => "No change concerns your client.",
            _ => "No change was found.",
        };
        html! {
            @for (release, groups) in listed.iter().rev() {
                @if groups.is_empty() {
                    section.quiet data-releases=(release) hidden {
                        h2 { (self.prose(&release.to_string())) }
                        p { (nothing(*release)) }
                    }
                }
                @for (edge, rows) in groups {
                    @let gap = history.releases.range(edge.earliest.unwrap_or(edge.release)..=edge.release);
                    section data-releases=(Vec::from_iter(gap.map(|(it, _)| it.to_string())).join(" ")) {
                        h2 { (self.prose(&heading(*edge))) }
                        ul { @for row in rows { (self.change(row)) } }
                    }
                }
            }
        }
    }

    fn change(&self, ChangeRow { label, name, text, places }: &ChangeRow) -> Markup {
        html! {
            li data-names=(places.join(" ")) {
                @if let Some(label) = label { b { (label) } " " }
                @match places.iter().find(|place| self.names.contains(*place)) {
                    Some(place) => a href={ "#" (place) } { code { (breakable(name)) } },
                    None => code { (breakable(name)) },
                }
                " " (self.prose(text))
            }
        }
    }

    fn table(&self, entries: &[Entry], columns: &[&Version]) -> Markup {
        html! {
            section {
                table {
                    thead { tr {
                        th scope="col" { h2 { (breakable(&text::one_line(&entries[0].path.kind))) } }
                        @for release in columns { th.release scope="col" { (self.prose(&release.to_string())) } }
                    } }
                    tbody { @for entry in entries {
                        @let name = text::one_line(&entry.path.to_string()).into_owned();
                        tr data-names=(name) {
                            th scope="row" { div.entry { (self.entry(entry, &name)) } }
                            @for (class, sign, _) in columns.iter().map(|it| state(self.answers.history, entry, it)) {
                                td.(class) { (sign) }
                            }
                        }
                    } }
                }
            }
        }
    }

    fn entry(&self, entry: &Entry, name: &str) -> Markup {
        html! {
            div {
                a href={ "#" (name) } { code { (breakable(name)) } } " " span.type { (types(entry)) } " "
                div.values { @for value in &entry.field.values { code { (text::one_line(value)) } " " } }
            }
            dl { @for source in Source::BOTH {
                dt { (source.word()) " " }
                @for line in dates(entry, source) { dd { (self.prose(&line)) " " } }
            } }
        }
    }

    /// A sentence, with a link for each release in it, and what it has between backticks set as code.
    fn prose(&self, sentence: &str) -> Markup {
        let is_code = |at: usize| at % 2 == 1 && sentence.matches('`').count().is_multiple_of(2);
        html! {
            @for (at, part) in sentence.split('`').enumerate() {
                @if is_code(at) { code { (part) } } @else {
                    @for word in part.split_inclusive([' ', ',', ':']) {
                        @let release = word.trim_end_matches([' ', ',', ':']);
                        @if self.releases.contains(release) {
                            a href={ "#" (release) } { (release) } (&word[release.len()..])
                        } @else { (word) }
                    }
                }
            }
        }
    }
}

/// A long name goes on to the next line between its parts.
fn breakable(name: &str) -> Markup {
    html! { @for part in name.split_inclusive(['.', '/', ':', '=']) { (part) wbr; } }
}

fn state(history: &History, entry: &Entry, release: &Version) -> (&'static str, &'static str, &'static str) {
    let holds = |source| entry.lifetime(source).map_or(Some(false), |life| history.holds(source, life.fact, release));
    STATES[match Source::BOTH.map(holds) {
        [Some(true), _] => 0,
        [_, Some(true)] => 1,
        [Some(false), Some(false)] => 2,
        _ => 3,
    }]
}
