use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "early-result",
    layer: Layer::Order,
    summary: "A tool's result, or its permission request, comes while the message that called it is still open",
    source: "The scenario `tools-parallel`",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("a tool's result comes before its block has stopped", |session, at| {
            require(session[at].is("user"))?;
            after_call(session, at, &session[at].only_block("tool_result")?["tool_use_id"])
        }),
        Case::new("a permission request comes before its call's block has stopped", |session, at| {
            require(session[at].is("control_request/can_use_tool"))?;
            after_call(session, at, session[at]["request"].get("tool_use_id")?)
        }),
    ]
}

/// Moves the line up to its call, past nothing but the rest of the message.
fn after_call(session: &Variant, at: usize, id: &Value) -> Option<Edit> {
    let call = session.last_before(at, |line| line.is("assistant") && line.blocks().iter().any(|it| it["id"] == *id))?;
    let passed = &session[call + 1..at];
    require(passed.first()?.is_streamed() && passed.iter().all(|line| line.is_streamed() || line.is("assistant")))?;
    Some(Edit::default().remove([at]).insert(call + 1, [session[at].clone()]))
}
