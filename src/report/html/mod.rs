//! An outcome or a drift as one page that loads nothing.
//!
//! Findings are markup. Transcripts and wire lines are data, of which the script draws only what is in view.

mod blocks;
mod changes;
mod data;
mod names;
mod notes;
mod panes;
mod shown;
mod timeline;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::check::replay::{Checked, Outcome};
use crate::check::rules::Severity;
use crate::check::transcript::Options;
use crate::compare::drift::Drift;
use crate::text;

const STYLE: &str = concat!(include_str!("style/page.css"), include_str!("style/panes.css"));
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/rows.js"),
    include_str!("script/search.js"),
    include_str!("script/filter.js"),
    include_str!("script/inspector.js"),
    include_str!("script/transcript.js"),
    include_str!("script/wire.js"),
    include_str!("script/theme.js"),
    include_str!("script/address.js"),
    include_str!("script/findings.js"),
    include_str!("script/page.js"),
);

/// Some keys, and what they do.
type Keys = (&'static [&'static str], &'static str);

const KEYS: [Keys; 7] = [
    (&["↑", "↓"], "move"),
    (&["Enter"], "fold"),
    (&["t", "w"], "transcript, wire"),
    (&["n", "p"], "findings"),
    (&["f"], "hide findings"),
    (&["/"], "filter"),
    (&["Esc"], "close, clear"),
];
const LIST_KEYS: Keys = (&["]", "["], "list");
const PAGE_KEYS: [Keys; 2] = [(&["c"], "copy link"), (&["d"], "dark")];

/// How much attention an entry of the list needs, the most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Failed,
    Warned,
    /// Something to read, and nothing to judge.
    Noted,
    Passed,
}

impl Standing {
    fn word(self) -> &'static str {
        match self {
            Standing::Failed => "failed",
            Standing::Warned => "warned",
            Standing::Noted => "noted",
            Standing::Passed => "passed",
        }
    }
}

/// What a page is made from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// Its captures are read again, so one from a pipe must have been made `rereadable`.
    pub outcome: &'a Outcome,
    pub drift: Option<&'a Drift>,
    /// What to do about the drift.
    pub advice: &'a [String],
    pub summary: &'a str,
    pub options: Options,
}

pub fn replay(outcome: &Outcome, options: Options) -> String {
    Sources { outcome, drift: None, advice: &[], summary: &super::summary(outcome), options }.render()
}

pub fn drift(drift: &Drift) -> String {
    let (advice, summary) =
        (&super::drift::notes(drift), &super::drift::answer(drift, 0).unwrap_or_else(|| super::drift::summary(drift)));
    Sources { outcome: &Outcome::default(), drift: Some(drift), advice, summary, options: Options::default() }.render()
}

/// An entry of the list.
struct Entry<'a> {
    id: String,
    name: String,
    standing: Standing,
    content: Content<'a>,
}

enum Content<'a> {
    Notes(Markup),
    Capture(&'a Checked),
}

impl<'a> Sources<'a> {
    pub fn render(self) -> String {
        let entries = self.entries();
        let has_list = entries.len() > 1;
        let has_passed = self.outcome.exit_status() == 0 && self.drift.is_none_or(|drift| drift.exit_status() == 0);
        let verdict = if has_passed { Standing::Passed } else { Standing::Failed }.word();
        let summary = text::one_line(self.summary);
        let has_captures = !self.outcome.captures.is_empty();
        let keys = KEYS.iter().filter(|_| has_captures).chain(has_list.then_some(&LIST_KEYS)).chain(&PAGE_KEYS);
        let mut bytes_left = data::PAGE_BYTES;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { @if let [only] = &entries[..] { (only.name) } @else { (summary) } " · conform" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { "conform" }
                        span.pill.(verdict) { (verdict) }
                        p #summary { (summary) }
                        button #copy type="button" { "Copy link" }
                        button #theme type="button" aria-pressed="false" { "Dark" }
                    }
                    nav aria-label="Captures" hidden[!has_list] { @for entry in &entries { (link(entry)) } }
                    main {
                        noscript { p { "This page needs JavaScript. It loads nothing and sends nothing." } }
                        p #message role="alert" {}
                        div #notes tabindex="-1" { p.heading { span { "Opening…" } } }
                        (panes::panes())
                    }
                    footer { @for (keys, action) in keys { span { @for key in *keys { kbd { (key) } } " " (action) } } }
                    @for entry in &entries { (self.stored(entry, &mut bytes_left)) }
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        };
        page.into_string() + "\n"
    }

    /// The run, the drift, and then the captures, failing ones first.
    fn entries(self) -> Vec<Entry<'a>> {
        let mut captures: Vec<_> = self.outcome.captures.iter().map(|it| (self.standing(it), it)).collect();
        captures.sort_by_key(|(standing, _)| *standing);
        let ids = captures.iter().zip(1..).map(|((_, checked), id)| (changes::name_of(checked), id)).collect();
        let drift = self.drift.map(|drift| changes::overview(drift, self.advice, &ids));
        let overviews = [("run", "This run", notes::overview(self.outcome)), ("drift", "Drift", drift)];
        let overviews = overviews.into_iter().filter_map(|(id, name, overview)| {
            let (standing, markup) = overview?;
            Some(Entry { id: id.into(), name: name.into(), standing, content: Content::Notes(markup) })
        });
        let names = names::short(&captures.iter().map(|(_, checked)| checked.capture.path()).collect::<Vec<_>>());
        let captures = captures.into_iter().zip(names).zip(1_usize..).map(|(((standing, checked), name), id)| Entry {
            id: id.to_string(),
            name,
            standing,
            content: Content::Capture(checked),
        });
        overviews.chain(captures).collect()
    }

    fn standing(self, checked: &Checked) -> Standing {
        let has_drifted = self.drift.is_some_and(|drift| changes::failing(drift, checked).next().is_some());
        match checked.count(Severity::Warning) {
            _ if has_drifted || self.outcome.fails(checked) => Standing::Failed,
            0 => Standing::Passed,
            _ => Standing::Warned,
        }
    }

    /// An entry as it waits in the page until it is opened.
    fn stored(self, Entry { id, content, .. }: &Entry, bytes_left: &mut usize) -> Markup {
        html! {
            @match content {
                Content::Notes(notes) => template id={ "notes-" (id) } { (notes) },
                Content::Capture(checked) => {
                    @let data = data::read(&checked.capture, self.options, bytes_left);
                    @let changes = self.drift.map(|drift| changes::of_capture(drift, checked)).unwrap_or_default();
                    template id={ "notes-" (id) } {
                        (notes::capture(self.outcome, checked, &changes, data.omission.as_deref()))
                    }
                    script id={ "data-" (id) } type="application/json" { (PreEscaped(data.json())) }
                }
            }
        }
    }
}

/// Allows the page's own style and script, and nothing else.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    )
}

/// The script makes the link's address from the paths, which are those of the JSON report.
fn link(Entry { id, name, standing, content }: &Entry) -> Markup {
    let checked = if let Content::Capture(checked) = content { Some(*checked) } else { None };
    let files = checked.map(|checked| {
        let paths: Vec<_> = checked.capture.files().iter().map(|file| file.display().to_string()).collect();
        text::one_line(&serde_json::json!(paths).to_string()).into_owned()
    });
    let path = checked.map(|checked| names::shown(checked.capture.path()));
    html! {
        a.(standing.word()).capture[checked.is_some()] data-id=(id) data-files=[files] title=[path] {
            i role="img" aria-label=(standing.word()) {}
            span.name { (name) }
            @if checked.is_some_and(|checked| !checked.expected.is_empty()) {
                small.tag title="It has findings that are expected" { "expected" }
            }
        }
    }
}
