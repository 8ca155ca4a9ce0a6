use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "permission-first",
    stage: Stage::Order,
    summary: "A permission request overtakes the call that it is about",
    source: "agentclientprotocol/claude-agent-acp#820",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("the permission request comes before its call", |session, at| {
            let (id, line) = call(session, at)?;
            let starts_call = |line: &Line| line.is_streamed() && line["event"]["content_block"]["id"] == *id;
            Some(moved(session, at, session.last_before(line, starts_call).unwrap_or(line)))
        }),
        Case::new("the permission request comes before its call's `assistant` line", |session, at| {
            let (_, line) = call(session, at)?;
            session.is_in(Phase::ToolInput, line).then(|| moved(session, at, line))
        }),
    ]
}

/// The id of the call that the request at `at` is about, and where its line is.
fn call(session: &Variant, at: usize) -> Option<(&Value, usize)> {
    require(session[at].is("control_request/can_use_tool"))?;
    let id = session[at]["request"].get("tool_use_id")?;
    let line = session.last_before(at, |line| line.blocks().iter().any(|block| block["id"] == *id))?;
    // A hook is asked before the user is.
    require(!session[line..at].iter().any(|line| line.is("control_request/hook_callback")))?;
    Some((id, line))
}

fn moved(session: &Variant, at: usize, before: usize) -> Edit {
    Edit::default().remove([at]).insert(before, [session[at].clone()])
}
