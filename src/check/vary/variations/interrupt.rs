use super::cut_turn::cut;
use super::prelude::*;
use crate::protocol::wire::OpenRequest;

pub const VARIATION: Variation = Variation {
    name: "interrupt",
    stage: Stage::Ending,
    summary: "The user interrupts at each point of a turn. Partial text gets its line or none, a call its result or none",
    source: "The `interrupt-` scenarios, also on 2.1.218; `aborted` in `SDKAssistantMessage`; \
        agentclientprotocol/claude-agent-acp#733",
    cases,
};

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Usual,
    /// Partial text gets no `assistant` line, and an open call no result.
    Bare,
    /// The aborted line holds text that no delta did.
    Longer,
    Unstopped,
}

fn cases() -> Vec<Case> {
    let usual = Phase::WORKING.map(|phase| (phase, Ending::Usual, ""));
    let others = [
        (Phase::Text, Ending::Bare, ", and the text gets no `assistant` line"),
        (Phase::ToolRunning, Ending::Bare, ", and the call gets no result"),
        (Phase::Text, Ending::Longer, ", and the final text differs from the streamed"),
        (Phase::Thinking, Ending::Longer, ", and the final thinking differs from the streamed"),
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
    lines.extend(open.wire.cli_requests.iter().map(cancel).chain([success(&id, json!({}))]).map(Line::cli));
    let partial = open.block.as_ref().filter(|block| !block.is_finalized && !block.text.trim().is_empty());
    require(ending != Ending::Longer || partial.is_some())?;
    if let Some((block, start)) = partial.zip(open.message.as_ref())
        && (ending == Ending::Longer || (block.kind == "text" && ending != Ending::Bare))
    {
        let text = if ending == Ending::Longer { format!("{}, and then", block.text) } else { block.text.clone() };
        let mut message = start["event"]["message"].clone();
        set(&mut message, "/content", json!([{"type": block.kind, &block.kind: text}]));
        if block.kind == "thinking" {
            set(&mut message, "/content/0/signature", "");
        }
        lines.push(assistant(message).with(|line| _ = set(line, "/aborted", true)));
    }
    if ending != Ending::Unstopped {
        lines.extend(open.block.as_ref().map(|block| block_stop(&block.index)));
        lines.extend(open.message.as_ref().map(|_| Line::stream(json!({"type": "message_stop"}))));
    }
    let refusal = |call: &Value| {
        user(json!([{"type": "tool_result", "tool_use_id": call["id"], "content": "Interrupted.", "is_error": true}]))
    };
    lines.extend(open.calls.iter().filter(|_| ending != Ending::Bare).map(refusal));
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
    Some(if ending == Ending::Unstopped { as_old_release(session, edit) } else { edit })
}
