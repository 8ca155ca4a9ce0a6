//! What conform itself did or saw during a session, in words.

use crate::capture::{Lapse, Remark};
use crate::check::look::Look;
use crate::check::view::View;
use crate::text;

/// Its kind and its gist.
pub fn describe(remark: Remark) -> (&'static str, String) {
    match remark {
        Remark::Typed(text) => ("conform/typed", text),
        Remark::Chosen(value) => ("conform/chosen", format!("the person chose {value}")),
        Remark::OwnPrompt(_) => ("conform/own-prompt", "the next prompt is the client's own".into()),
        Remark::Fault(name) => ("conform/fault", format!("{name}: {}", fault(&name))),
        Remark::Look(json) => {
            ("conform/look", serde_json::from_value(json).map(|look: Look| seen(&look.view)).unwrap_or_default())
        }
        Remark::Lapse(kind) => ("conform/lapse", format!("the client {}", lapse(kind))),
        Remark::Breach(json) => ("conform/breach", json["detail"].as_str().unwrap_or_default().into()),
    }
}

fn fault(name: &str) -> &'static str {
    match name {
        "kill" => "conform kills the CLI",
        "die" => "conform has the CLI die",
        "tear" => "conform has the CLI die halfway through a line",
        "deaf" => "conform closes the CLI's stdin",
        "wedge" => "conform lets nothing more through from the CLI",
        "lose" | "mute" => "conform keeps a line of the CLI's from the client",
        "late" => "conform holds back an answer of the CLI's",
        "unanswered" => "conform leaves a request unanswered",
        "linger" => "conform keeps the CLI alive past its stdin and SIGTERM",
        "forget" => "conform takes away the CLI's stored sessions",
        "flood" => "conform floods stderr",
        "stray" => "conform prints a line that is not JSON",
        "split" => "conform cuts the CLI's writes into pieces",
        _ => "conform has the CLI misbehave",
    }
}

fn lapse(lapse: Lapse) -> &'static str {
    match lapse {
        Lapse::LeftRunning => "left the CLI running",
        Lapse::BusyAfterStop => "stayed busy after Stop",
        Lapse::BusyWhenIdle => "stayed busy when the CLI was idle",
        Lapse::PromptDropped => "dropped a prompt",
        Lapse::ReasonHidden => "did not show the CLI's reason",
        Lapse::SessionDropped => "dropped the session",
        Lapse::AnswerHidden => "did not show the answer",
    }
}

/// The end of what the client shows, since that is what is new.
fn seen(view: &View) -> String {
    match (&view.screen, view.blocks.last()) {
        (Some(screen), _) => {
            let last = screen.lines().rfind(|line| line.contains(char::is_alphanumeric));
            format!("{} · {}", text::counted(screen.lines().count(), "line"), last.unwrap_or("empty"))
        }
        (None, Some(last)) => format!("{} · {}", text::counted(view.blocks.len(), "block"), last.text),
        (None, None) => "no blocks".into(),
    }
}
