//! The empty panes, which the script fills.

use maud::{Markup, html};

pub fn panes() -> Markup {
    html! {
        div #panes hidden {
            section #transcript-pane {
                div #view-slot {}
                div.bar { h2 { "Transcript" } span #status {} button #show-old type="button" { "Old recording" } }
                div #transcript.rows role="tree" aria-label="Transcript" tabindex="0" {}
            }
            (wire("old-", "Old", html! { button #show-transcript type="button" { "Transcript" } }))
            (wire("", "Wire", html! {}))
        }
    }
}

fn wire(prefix: &str, title: &str, button: Markup) -> Markup {
    let id = |name: &str| format!("{prefix}{name}");
    html! {
        section.wire-pane id=(id("wire-pane")) {
            div.bar {
                h2 id=(id("title")) { (title) }
                span id=(id("count")) role="status" {}
                input.filter id=(id("filter")) type="search" placeholder="Filter by kind or text"
                    aria-label="Filter by kind or text" autocomplete="off" spellcheck="false";
                (button)
            }
            div.kinds id=(id("kinds")) role="group" aria-label="Show only these kinds" {}
            div.columns aria-hidden="true" {
                span.number { "line" }
                span.time { "time" }
                span.lanes { span { "client" } span { "CLI" } span.api { "API" } }
            }
            div.rows id=(id("wire")) role="tree" aria-labelledby=(id("title")) tabindex="0" {}
            div.inspector id=(id("inspector")) hidden {
                div.bar { h3 id=(id("inspected")) {} button id=(id("close")) type="button" { "Close" } }
                pre.source id=(id("source")) tabindex="0" role="region" aria-labelledby=(id("inspected")) {}
            }
        }
    }
}
