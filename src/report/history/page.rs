//! The history as one page that loads nothing: a table of features against releases for each kind.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use semver::Version;

use super::{Answers, cells, need_line, values};
use crate::protocol::history::{History, Source};
use crate::releases::history::Entry;
use crate::report::html::policy;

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
    let releases = columns(answers);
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
                    h1 { "The stream-json protocol, release by release" }
                    input #search type="search" aria-label="Search" placeholder="Search names and values" autofocus;
                    span #count role="status" {}
                    p.legend { @for (class, sign, meaning) in STATES { span.(class) { (sign) } " " (meaning) " " } }
                }
                main {
                    @for sentence in answers.sentences() { p { strong { (sentence) } } }
                    @for need in answers.needs.iter().flatten() { p { code { (need_line(need)) } } }
                    @for (heading, rows) in answers.listed() {
                        section {
                            h2 { (heading) }
                            ul { @for row in rows {
                                li { @if let Some(label) = row.label { b { (label) } " " } code { (row.name) } " " (row.text) }
                            } }
                        }
                    }
                    @for entries in answers.entries.chunk_by(|a, b| a.path.kind == b.path.kind) {
                        (table(answers.history, entries, &releases))
                    }
                }
                footer { @for line in answers.coverage() { p { "Note: " (line) } } }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Releases at even distances, each moved to the nearest that was observed, if one is near.
fn columns<'a>(answers: &Answers<'a>) -> Vec<&'a Version> {
    let is_asked = |release: &Version| answers.range.as_ref().is_none_or(|[from, to]| (from..=to).contains(&release));
    let all: Vec<_> = answers.history.releases.iter().filter(|(release, _)| is_asked(release)).collect();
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

fn table(history: &History, entries: &[Entry], releases: &[&Version]) -> Markup {
    html! {
        section {
            h2 { (entries[0].path.kind) }
            table {
                thead { tr {
                    @for heading in ["Name", "Type", "Observed since", "Declared since"] { th scope="col" { (heading) } }
                    @for release in releases { th.release scope="col" { (release) } }
                } }
                tbody { @for entry in entries {
                    @let [name, types, observed, declared, scenario] = cells(entry);
                    tr {
                        th scope="row" { (name) }
                        td { (types) small { (values(entry)) } }
                        td { (observed) small { (scenario) } }
                        td { (declared) }
                        @for (class, sign, _) in releases.iter().map(|it| state(history, entry, it)) { td.(class) { (sign) } }
                    }
                } }
            }
        }
    }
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
