use super::prelude::*;
use crate::protocol::kinds;

pub const VARIATION: Variation = Variation {
    name: "other-requests",
    layer: Layer::Traffic,
    summary: "The CLI makes each known request and withdraws it, or it refuses one of the client's",
    source: "`SDKControlRequest` and `SDKControlCancelRequest`; the scenario `set-model`",
    cases,
};

/// The CLI asks these only about a call, a hook or a server that exists.
const ELSEWHERE: [&str; 3] = ["can_use_tool", "hook_callback", "mcp_message"];

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (kind, _) in kinds::all() {
        let Some(subtype) = kind.strip_prefix("control_request/").filter(|it| !ELSEWHERE.contains(it)) else { continue };
        let request = match subtype {
            "elicitation" => json!({"subtype": subtype, "mcp_server_name": "tickets", "message": "Which project?"}),
            "request_user_dialog" => json!({"subtype": subtype, "dialog_kind": "notice", "payload": {}}),
            _ => json!({"subtype": subtype}),
        };
        let phases = [Phase::Text, Phase::ToolRunning, Phase::Permission];
        cases.extend(in_each(&phases, &format!("the CLI asks `{subtype}` and withdraws it"), move |session, _| {
            let id = session.id("req");
            vec![
                Line::cli(json!({"type": "control_request", "request_id": id, "request": request})),
                Line::cli(json!({"type": "control_cancel_request", "request_id": id})),
            ]
        }));
    }
    let refused = |session: &Variant, _| {
        let (id, request) = (session.id("req"), json!({"subtype": "mcp_reconnect", "serverName": "tickets"}));
        let response = json!({"subtype": "error", "request_id": id, "error": "There is no such server."});
        vec![
            Line::client(json!({"type": "control_request", "request_id": id, "request": request})),
            Line::cli(json!({"type": "control_response", "response": response})),
        ]
    };
    cases.extend(in_each(&Phase::ALL, "a request of the client's is refused", refused));
    cases
}
