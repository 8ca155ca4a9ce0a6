//! An outcome as one page that loads nothing.
//!
//! Findings are markup. Transcripts and wire lines are data, of which the script draws only what is in view.

mod blocks;
mod data;
mod notes;
mod shown;
mod wire;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::summary;
use crate::replay::{Checked, Outcome};
use crate::rules::Severity;
use crate::text;
use crate::transcript::Options;

const STYLE: &str = concat!(include_str!("style/page.css"), include_str!("style/panes.css"));
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/rows.js"),
    include_str!("script/inspector.js"),
    include_str!("script/transcript.js"),
    include_str!("script/wire.js"),
    include_str!("script/page.js"),
);

const KEYS: [(&[&str], &str); 8] = [
    (&["↑", "↓"], "move"),
    (&["Enter"], "fold"),
    (&["t", "w"], "transcript, wire"),
    (&["n", "p"], "next, previous finding"),
    (&["f"], "hide findings"),
    (&["/"], "filter"),
    (&["Esc"], "close, clear"),
    (&["d"], "light or dark"),
];

/// How much attention an entry of the list needs, the most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Failed,
    Warned,
    Passed,
}

impl Standing {
    fn of(outcome: &Outcome, checked: &Checked) -> Self {
        match checked.count(Severity::Warning) {
            _ if outcome.fails(checked) => Standing::Failed,
            0 => Standing::Passed,
            _ => Standing::Warned,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Standing::Failed => "failed",
            Standing::Warned => "warned",
            Standing::Passed => "passed",
        }
    }
}

/// Reads each capture again, so one from a pipe must have been made [`rereadable`](crate::capture::Capture::rereadable).
pub fn render(outcome: &Outcome, options: Options) -> String {
    let mut captures: Vec<_> = outcome.captures.iter().map(|it| (Standing::of(outcome, it), it)).collect();
    captures.sort_by_key(|(standing, _)| *standing);
    let overview = notes::overview(outcome);
    let has_list = captures.len() + usize::from(overview.is_some()) > 1;
    let standing = if outcome.exit_status() == 0 { Standing::Passed } else { Standing::Failed };
    let title = match captures[..] {
        [(_, only)] => file_name(only),
        _ => text::counted(captures.len(), "capture"),
    };
    let mut room = data::PAGE_BYTES;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · conform" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { "conform" }
                    span.pill.(standing.word()) { (standing.word()) }
                    p #summary { (summary(outcome)) }
                    button #theme type="button" aria-pressed="false" { "Dark" }
                }
                nav aria-label="Captures" hidden[!has_list] {
                    @if let Some((standing, _)) = &overview { (link("run", *standing, "This run", "")) }
                    @for (at, (standing, checked)) in captures.iter().enumerate() {
                        (link(&(at + 1).to_string(), *standing, &file_name(checked), &path(checked)))
                    }
                }
                main {
                    noscript { p { "This page needs JavaScript. It loads nothing and sends nothing." } }
                    div #notes { p.heading { span { "Opening…" } } }
                    (panes())
                }
                footer {
                    @for (keys, action) in KEYS.iter().chain(has_list.then_some(&(&["[", "]"][..], "capture"))) {
                        span { @for key in *keys { kbd { (key) } } " " (action) }
                    }
                }
                @if let Some((_, overview)) = &overview { template #notes-run { (overview) } }
                @for (at, (_, checked)) in captures.iter().enumerate() {
                    @let data = data::read(&checked.capture, options, &mut room);
                    template id={ "notes-" (at + 1) } { (notes::capture(outcome, checked, data.shortfall.as_deref())) }
                    script id={ "data-" (at + 1) } type="application/json" { (PreEscaped(data.json())) }
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Allows the page's own style and script, and nothing else.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    )
}

fn path(checked: &Checked) -> String {
    text::one_line(&checked.capture.path().to_string_lossy()).into_owned()
}

fn file_name(checked: &Checked) -> String {
    match checked.capture.path().file_name().unwrap_or_default().to_string_lossy() {
        name if name == "-" => "standard input".into(),
        name => text::one_line(&name).into_owned(),
    }
}

fn link(id: &str, standing: Standing, name: &str, path: &str) -> Markup {
    html! {
        a.(standing.word()) href={ "#" (id) } title=(path) { i role="img" aria-label=(standing.word()) {} span { (name) } }
    }
}

fn panes() -> Markup {
    html! {
        div #panes hidden {
            section #transcript-pane {
                div.bar { h2 { "Transcript" } span #status {} }
                div #transcript.rows role="tree" aria-label="Transcript" tabindex="0" {}
            }
            section #wire-pane {
                div.bar {
                    h2 { "Wire" }
                    span #count role="status" {}
                    input #filter type="search" placeholder="Filter by kind or text" aria-label="Filter by kind or text"
                        autocomplete="off" spellcheck="false";
                }
                div #kinds role="group" aria-label="Show only these kinds" {}
                div.columns aria-hidden="true" {
                    span.number { "line" }
                    span.time { "time" }
                    span.lanes { span { "client" } span { "CLI" } span.api { "API" } }
                }
                div #wire.rows role="tree" aria-label="Wire" tabindex="0" {}
                div #inspector hidden {
                    div.bar { h3 #inspected {} button #close type="button" { "Close" } }
                    pre #source tabindex="0" role="region" aria-labelledby="inspected" {}
                }
            }
        }
    }
}
