use crate::check::rules::prelude::*;
use crate::protocol::{Span, wording};

#[derive(Default)]
pub struct StdinClosedEarly {
    /// The first request that the CLI gave up after stdin was closed.
    withdrawn: Option<Place>,
    /// The turn has had a `Stop` hook's call.
    has_stopped: bool,
}

impl Rule for StdinClosedEarly {
    const ABOUT: About = About {
        name: "stdin-closed-early",
        level: Error,
        judges: &[],
        broken_when: "The client closed stdin while the CLI still needed an answer, and the CLI went on without it. \
            That includes a hook that the client registered, which the CLI then skips or fails.",
        but_not: "Closing stdin in a turn that asks nothing more of the client.",
        why: "Permissions, hooks and in-process tools fail from then on.",
        fix: "Keep stdin open until the last `result`.",
    };

    #[inline]
    fn message(&mut self, _: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        if let Body::Request(request) = &message.body {
            let event = request.fields.get("input").and_then(|input| input.string_at("hook_event_name"));
            self.has_stopped |= event.as_deref() == Some("Stop");
        }
        let has_stopped = self.has_stopped;
        self.has_stopped &= ledger.ended.is_none();
        if ledger.eof.is_some() && self.withdrawn.is_none() {
            self.withdrawn = unasked(message, ledger, has_stopped).map(|span| Place::new(entry, span));
        }
        if matches!(message.body, Body::Cancel(_))
            && ledger.eof.is_some()
            && ledger.turn.as_ref().is_some_and(|turn| !turn.is_interrupted)
        {
            self.withdrawn = self.withdrawn.take().or(ledger.withdrawn.clone());
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some((eof, _)) = ledger.eof.as_ref().filter(|_| !ledger.signalled) else { return };
        tally.checks += 1;
        let open = ledger.cli_requests.values().filter(|request| ledger.was_cut_off(request));
        let first = open.min_by_key(|request| request.since).map(|request| &request.place);
        if let Some(request) = first.or(self.withdrawn.as_ref()).or(ledger.answered_after_eof.as_ref()) {
            tally
                .report(Blame::Client, eof.clone(), "stdin was closed while the CLI still needed an answer")
                .label("closed here")
                .related(request, "needed here");
        }
    }
}

/// With stdin closed already, the CLI does not ask. This finds where it would have.
fn unasked(message: &Message, ledger: &Ledger, has_stopped: bool) -> Option<Span> {
    let is_hooked = |tool| ["PreToolUse", "PostToolUse"].iter().any(|event| ledger.setup.has_hook(event, tool));
    if let Body::Result(result) = &message.body {
        let would_stop = result.is_clean() && message.string("stop_reason").is_some();
        return (would_stop && !has_stopped && ledger.setup.has_hook("Stop", "")).then(|| message.span());
    }
    message.parts().iter().find_map(|part| match part {
        Part::ToolResult(result) if result.is_error && wording::tells_of_closed_stdin(&result.text()) => {
            Some(result.id.span)
        }
        Part::ToolUse(call) if !call.is_server_side() && is_hooked(&call.name) => Some(call.name.span),
        _ => None,
    })
}
