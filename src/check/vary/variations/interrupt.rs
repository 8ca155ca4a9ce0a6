use super::cut_turn::cut;
use super::prelude::*;
use crate::check::vary::under_way::OpenBlock;
use crate::protocol::wire::OpenRequest;

pub const VARIATION: Variation = Variation {
    name: "interrupt",
    layer: Layer::Ending,
    summary: "The user interrupts at each point of a turn. Partial text gets its line or none",
    source: "The `interrupt-` scenarios, also on 2.1.218; `aborted` in `SDKAssistantMessage`",
    cases,
};

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Usual,
    /// Partial text gets no `assistant` line.
    Bare,
    Unstopped,
}

fn cases() -> Vec<Case> {
    let usual = Phase::WORKING.map(|phase| (phase, Ending::Usual, ""));
    let others = [
        (Phase::Text, Ending::Bare, ", and the text gets no `assistant` line"),
        (Phase::Text, Ending::Unstopped, ", and the message is never stopped"),
    ];
    let case = |(phase, ending, rest): (Phase, Ending, &str)| {
        Case::new(format!("the user interrupts {}{rest}", phase.words()), move |session, at| {
            require(session.is_in(phase, at))?;
            interrupt(session, at, ending)
        })
    };
    usual.into_iter().chain(others).map(case).collect()
}

fn interrupt(session: &Variant, at: usize, ending: Ending) -> Option<Edit> {
    let (open, id) = (session.under_way_at(at), session.id("req"));
    let request = json!({"type": "control_request", "request_id": id, "request": {"subtype": "interrupt"}});
    let cancel = |request: &OpenRequest| json!({"type": "control_cancel_request", "request_id": request.id});
    let mut lines = vec![Line::client(request)];
    lines.extend(open.wire.cli_requests.iter().map(cancel).chain([success(&id, json!({"still_queued": []}))]).map(Line::cli));
    if let Some(start) = &open.message {
        let message = &start["event"]["message"];
        let is_kept = |block: &&OpenBlock| block.kind == "text" && !block.text.trim().is_empty() && ending != Ending::Bare;
        let kept = open.block.as_ref().filter(|block| !block.is_finalized).filter(is_kept);
        lines.extend(kept.map(|block| {
            let own = json!({"content": [{"type": "text", "text": block.text}], "context_management": null});
            assistant(merged(message.clone(), &own)).with(|line| _ = set(line, "/aborted", true))
        }));
        if ending != Ending::Unstopped {
            // A call whose input is cut short is never stopped.
            let stopped = open.block.iter().filter(|block| block.is_finalized || block.kind != "tool_use");
            lines.extend(stopped.map(|block| block_stop(&block.index)));
            let finished = session[..at].iter().filter(|it| it.is("assistant") && it["message"]["id"] == message["id"]);
            lines.push(abandoning_stop(session, message, &json!(finished.count() + kept.iter().len())));
        }
    }
    let refusal = |call: &Value| {
        user(json!([{"type": "tool_result", "tool_use_id": call["id"], "content": "Interrupted.", "is_error": true}]))
    };
    lines.extend(open.calls.iter().map(refusal));
    let (note, reason) = match open.calls[..] {
        [] => ("[Request interrupted by user]", "aborted_streaming"),
        _ => ("[Request interrupted by user for tool use]", "aborted_tools"),
    };
    lines.push(user(json!([{"type": "text", "text": note}])));
    let edit = cut(session, at, lines, |result| {
        set(result, "/subtype", "error_during_execution");
        set(result, "/terminal_reason", reason);
        set(result, "/errors", json!(["The turn was interrupted."]));
    })?;
    Some(if ending == Ending::Unstopped { as_release(UNSTOPPING_RELEASE, session, edit) } else { edit })
}
