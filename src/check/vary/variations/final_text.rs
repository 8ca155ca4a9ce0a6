use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "final-text",
    family: Family::Ending,
    summary: "A hook replaces the text that was streamed, or streamed thinking is finalized with no text",
    source: "The hook `MessageDisplay`, on 2.1.358; the scenario `thinking-omitted`",
    cases,
};

const REPLACEMENT: &str = "A hook wrote this instead.";

fn cases() -> Vec<Case> {
    vec![
        Case::new("a `MessageDisplay` hook replaces the streamed text", replaced),
        Case::new("streamed thinking is finalized with no text", |session, at| {
            require(session.is_in(Phase::Thinking, at) && session[at].is("assistant"))?;
            require(session[at].only_block("thinking")?["thinking"] != "")?;
            // Where thinking was asked for, a block with none is the CLI's fault.
            require(session.iter().filter_map(Line::header).all(|it| !it.has_any(&["--thinking-display"])))?;
            Some(Edit::default().replace(at, session[at].with(|line| _ = set(line, "/message/content/0/thinking", ""))))
        }),
    ]
}

fn replaced(session: &Variant, at: usize) -> Option<Edit> {
    require(session.is_in(Phase::Text, at) && session[at].is("assistant") && session[at].get("aborted").is_none())?;
    let streamed = &session[at].only_block("text")?["text"];
    let initialize = session.last_before(at, |line| line.is("client/control_request/initialize"))?;
    require(session[initialize]["request"].get("hooks").is_none())?;
    require(!session[initialize..at].iter().any(|line| line.is("client/eof")))?;
    let (id, event) = (session.id("req"), "MessageDisplay");
    let hooks = json!({event: [{"hookCallbackIds": ["display"]}]});
    let input = json!({"hook_event_name": event, "index": 0, "final": true, "delta": streamed});
    let request = json!({"subtype": "hook_callback", "callback_id": "display", "input": input});
    let output = json!({"hookSpecificOutput": {"hookEventName": event, "displayContent": REPLACEMENT}});
    let call = [
        Line::cli(json!({"type": "control_request", "request_id": id, "request": request})),
        Line::client(success(&id, output)),
    ];
    let edit = Edit::default()
        .replace(initialize, session[initialize].with(|line| _ = set(line, "/request/hooks", hooks)))
        .insert(at, call)
        .replace(at, session[at].with(|line| _ = set(line, "/message/content/0/text", REPLACEMENT)));
    Some(with_result_text(session, at, edit, streamed, REPLACEMENT))
}
