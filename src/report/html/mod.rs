//! An outcome or a drift as one page that loads nothing.
//!
//! Findings are markup. Transcripts and wire lines are data, of which the script draws only what is in view.

mod alignment;
mod blocks;
mod changes;
mod concerns;
mod data;
mod names;
mod notes;
mod panes;
mod remarks;
mod shown;
mod timeline;
mod views;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::capture::Capture;
use crate::check::replay::{Checked, Outcome};
use crate::check::rules::Severity;
use crate::check::transcript::Options;
use crate::releases::drift::{Change, Drift};
use crate::text;
use changes::Changes;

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
    include_str!("script/panes.js"),
    include_str!("script/theme.js"),
    include_str!("script/address.js"),
    include_str!("script/findings.js"),
    include_str!("script/views.js"),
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
const OLD_KEYS: Keys = (&["o"], "old or transcript");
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
    let (advice, summary) = (
        &super::drift::notes(drift),
        &super::drift::answer(drift, &Default::default()).unwrap_or_else(|| super::drift::summary(drift)),
    );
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
    Capture(ListedCapture<'a>),
}

/// A capture, and all that the page knows of it.
struct ListedCapture<'a> {
    capture: &'a Capture,
    checked: Option<&'a Checked>,
    /// What a drift calls it.
    name: Option<&'a str>,
    /// What it was compared with.
    old: Option<&'a Capture>,
    changes: Vec<&'a Change>,
}

impl<'a> Sources<'a> {
    pub fn render(self) -> String {
        let changes = self.drift.map(Changes::new);
        let entries = self.entries(changes.as_ref());
        let has_list = entries.len() > 1;
        let has_passed = self.outcome.exit_status() == 0 && self.drift.is_none_or(|drift| drift.exit_status() == 0);
        let standing = if has_passed { Standing::Passed } else { Standing::Failed }.word();
        let summary = text::one_line(self.summary);
        // An answer for a client names only the new release.
        let baseline = self.drift.filter(|drift| drift.has_verdicts && !drift.old_releases.is_empty());
        let baseline = baseline.map(|drift| super::drift::releases(&drift.old_releases));
        let has_captures = entries.iter().any(|entry| matches!(entry.content, Content::Capture(_)));
        let has_old =
            entries.iter().any(|it| matches!(it.content, Content::Capture(ListedCapture { old: Some(_), .. })));
        let keys = KEYS.iter().filter(|_| has_captures).chain(has_old.then_some(&OLD_KEYS));
        let keys = keys.chain(has_list.then_some(&LIST_KEYS)).chain(&PAGE_KEYS);
        let mut bytes_left = data::PAGE_BYTES;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy(STYLE, SCRIPT));
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { @if let [only] = &entries[..] { (only.name) } @else { (summary) } " · conform" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { "conform" }
                        span.pill.(standing) { (standing) }
                        p #summary { (summary) @if let Some(old) = baseline { " · compared with " (old) } }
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
                    @for entry in &entries { (self.stored(entry, changes.as_ref(), &mut bytes_left)) }
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        };
        page.into_string() + "\n"
    }

    /// The run, the drift, and then the captures, failing ones first.
    fn entries(self, changes: Option<&Changes<'a>>) -> Vec<Entry<'a>> {
        let standing = |listed: &ListedCapture| {
            let own = listed.checked.map(|checked| match checked.count(Severity::Warning) {
                _ if self.outcome.fails(checked) => Standing::Failed,
                0 => Standing::Passed,
                _ => Standing::Warned,
            });
            let drifted = listed.changes.iter().filter_map(|change| Some(changes?.standing(change)));
            drifted.chain(own).min().unwrap_or(Standing::Passed)
        };
        let mut captures: Vec<_> = self.captures(changes).into_iter().map(|it| (standing(&it), it)).collect();
        captures.sort_by_key(|(standing, _)| *standing);
        let ids = captures.iter().zip(1..).filter_map(|((_, it), id)| Some((it.name?, id))).collect();
        let drift = changes.map(|changes| changes.overview(self.advice, &ids));
        let overviews = [("run", "This run", notes::overview(self.outcome)), ("drift", "Drift", drift)];
        let overviews = overviews.into_iter().filter_map(|(id, name, overview)| {
            let (standing, markup) = overview?;
            Some(Entry { id: id.into(), name: name.into(), standing, content: Content::Notes(markup) })
        });
        let names = names::short(&captures.iter().map(|(_, it)| it.capture.path()).collect::<Vec<_>>());
        let captures = captures.into_iter().zip(names).zip(1_usize..).map(|(((standing, listed), name), id)| Entry {
            id: id.to_string(),
            name,
            standing,
            content: Content::Capture(listed),
        });
        overviews.chain(captures).collect()
    }

    /// Those that were checked, and those that show a change.
    fn captures(self, changes: Option<&Changes<'a>>) -> Vec<ListedCapture<'a>> {
        let bare = |capture| ListedCapture { capture, checked: None, name: None, old: None, changes: Vec::new() };
        let checked = |checked: &'a Checked| ListedCapture { checked: Some(checked), ..bare(&checked.capture) };
        let mut captures: Vec<_> = self.outcome.captures.iter().map(checked).collect();
        let Some((drift, changes)) = self.drift.zip(changes) else { return captures };
        for (name, changes) in changes.by_capture() {
            // An update has overwritten the old side.
            let (old, new) = (drift.sides[0].get(name).filter(|_| !drift.is_adopted), drift.sides[1].get(name));
            let Some(capture) = new.or(old) else { continue };
            let known = captures.iter().position(|it| it.capture.path() == capture.path());
            let listed = match known {
                Some(at) => &mut captures[at],
                None => captures.push_mut(bare(capture)),
            };
            (listed.name, listed.old, listed.changes) = (Some(name), new.and(old), changes);
        }
        captures
    }

    /// An entry as it waits in the page until it is opened.
    fn stored(self, Entry { id, content, .. }: &Entry, changes: Option<&Changes>, bytes_left: &mut usize) -> Markup {
        let listed = match content {
            Content::Notes(notes) => return html! { template id={ "notes-" (id) } { (notes) } },
            Content::Capture(listed) => listed,
        };
        let mut data = data::read(listed.capture, self.options, bytes_left);
        let old = listed.old.map(|old| Box::new(data::read(old, self.options, bytes_left)));
        let changes = changes.filter(|_| !listed.changes.is_empty()).map(|it| it.beside(listed)).unwrap_or_default();
        let omissions = [Some(&data), old.as_deref()].into_iter().filter_map(|data| data?.omission.as_deref());
        let notes = notes::capture(self.outcome, listed, changes, &omissions.collect::<Vec<_>>());
        data.old = old.map(|old| {
            let stretches = alignment::stretches(&data, &old);
            (old, stretches)
        });
        html! {
            template id={ "notes-" (id) } {
                (notes)
                @if let Some(checked) = listed.checked { (views::tables(checked)) }
            }
            script id={ "data-" (id) } type="application/json" { (PreEscaped(data.json())) }
        }
    }
}

/// Allows the page's own style and script, and nothing else.
pub(super) fn policy(style: &str, script: &str) -> String {
    let [style, script] = [style, script].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    )
}

/// The script makes the link's address from the paths, which are those of the JSON report.
fn link(Entry { id, name, standing, content }: &Entry) -> Markup {
    let listed = if let Content::Capture(listed) = content { Some(listed) } else { None };
    let files = listed.map(|listed| {
        let files = [listed.capture].into_iter().chain(listed.old).flat_map(Capture::files);
        let paths: Vec<_> = files.map(|file| file.display().to_string()).collect();
        text::one_line(&serde_json::json!(paths).to_string()).into_owned()
    });
    let path = listed.map(|listed| names::shown(listed.capture.path()));
    html! {
        a.(standing.word()).capture[listed.is_some()] data-id=(id) data-files=[files] title=[path] {
            i role="img" aria-label=(standing.word()) {}
            span.name { (name) }
            @if listed.and_then(|it| it.checked).is_some_and(|checked| !checked.expected.is_empty()) {
                small.tag title="It has findings that are expected" { "expected" }
            }
        }
    }
}
