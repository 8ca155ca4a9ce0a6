use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "field-left-out",
    stage: Stage::Optional,
    summary: "Each optional field is left out",
    source: "The SDK's types mark it with `?`, or don't have it at all",
    cases,
};

/// Fields whose absence means something else, such as `isReplay` and `origin`, are not here.
const OPTIONAL: [(&str, &str); 15] = [
    (
        "result",
        "terminal_reason api_error_status ttft_ms fast_mode_state result_index queued_turn_count subagent_stats \
        user_message_uuid",
    ),
    ("assistant", "timestamp request_id agent_id subagent_type task_description message.content.0.caller"),
    ("user", "uuid session_id timestamp tool_use_result tool_result_meta message.content.0.content"),
    ("stream_event/message_start", "ttft_ms api_message_id"),
    ("stream_event/content_block_delta", "api_message_id"),
    ("stream_event/message_stop", "abandoned_blocks"),
    ("system/init", "agents betas capabilities fast_mode_state terminal_slash_commands"),
    ("system/status", "compact_result compact_error"),
    ("system/compact_boundary", "compact_metadata.post_tokens compact_metadata.duration_ms"),
    ("system/task_started", "tool_use_id subagent_type task_type prompt run_id"),
    ("system/task_progress", "tool_use_id last_tool_name subagent_type"),
    ("system/task_updated", "patch.end_time run_id"),
    ("system/task_notification", "tool_use_id usage run_id"),
    ("system/hook_response", "exit_code"),
    (
        "control_request/can_use_tool",
        "request.permission_suggestions request.display_name request.description request.blocked_path \
        request.decision_reason",
    ),
];

fn cases() -> Vec<Case> {
    let case = |kind: &'static str, field: &str| {
        let pointer = format!("/{}", field.replace('.', "/"));
        Case::new(format!("`{kind}` has no `{field}`"), move |session, at| {
            session.change_all(at, |line| {
                require(line.kind() == kind && line.pointer(&pointer).is_some() && !is_telling(line, &pointer))?;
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

/// Whether this line needs the field after all.
fn is_telling(line: &Line, pointer: &str) -> bool {
    match pointer {
        "/uuid" | "/session_id" => line["isReplay"] == true,
        "/terminal_reason" => line["terminal_reason"] != "completed",
        "/compact_result" => line["compact_result"] != "success",
        _ => false,
    }
}
