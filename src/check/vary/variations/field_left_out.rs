use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "field-left-out",
    layer: Layer::Optional,
    summary: "Each field that the CLI writes only at times is left out",
    source: "Recordings have lines of the same kind without it",
    cases,
};

/// A client may rely on a key that the CLI always writes, even if the SDK's types mark it with `?`. Fields whose
/// absence means something else, such as `isReplay` and `origin`, are not here either.
const OPTIONAL: [(&str, &str); 5] = [
    ("result", "terminal_reason api_error_status ttft_ms user_message_uuid"),
    ("assistant", "request_id message.content.0.caller"),
    ("user", "tool_use_result tool_result_meta"),
    ("system/init", "betas"),
    (
        "control_request/can_use_tool",
        "request.permission_suggestions request.description request.blocked_path request.decision_reason",
    ),
];

fn cases() -> Vec<Case> {
    let case = |kind: &'static str, field: &str| {
        let pointer = format!("/{}", field.replace('.', "/"));
        Case::new(format!("`{kind}` has no `{field}`"), move |session, at| {
            session.change_all(at, |line| {
                require(line.kind() == kind && line.pointer(&pointer).is_some())?;
                // Any other reason tells why the turn ended.
                require(pointer != "/terminal_reason" || line["terminal_reason"] == "completed")?;
                Some(line.with(|line| _ = remove(line, &pointer)))
            })
        })
    };
    let mut cases: Vec<_> =
        OPTIONAL.iter().flat_map(|(kind, fields)| fields.split(' ').map(|field| case(kind, field))).collect();
    cases.push(Case::new("a tool's result has no `is_error`", |session, at| {
        session.change_all(at, |line| {
            require(line.kind() == "user" && line.only_block("tool_result")?["is_error"] == false)?;
            Some(line.with(|line| _ = remove(line, "/message/content/0/is_error")))
        })
    }));
    cases
}
