use super::prelude::*;
use crate::protocol::kinds;

pub const VARIATION: Variation = Variation {
    name: "other-messages",
    layer: Layer::Traffic,
    summary: "Each known kind of message that changes no state comes in each state",
    source: "`SDKMessage`, and conform's list of kinds. One with no published type has only its name",
    cases,
};

const SAMPLES: &str = include_str!("other_messages.jsonl");

/// The kinds that change a state, or that mean something only beside other lines. Scenarios or other variations
/// have them.
const ELSEWHERE: &str = "assistant user result control_response control_cancel_request conversation_reset \
    tool_progress init status compact_boundary thinking_tokens api_retry background_tasks_changed hook_started \
    hook_progress hook_response model_fallback permission_denied session_state_changed task_started task_progress \
    task_updated task_notification vcs_state_changed worker_shutting_down";

fn cases() -> Vec<Case> {
    let samples: Vec<_> = SAMPLES.lines().filter_map(|line| serde_json::from_str(line).ok()).map(Line::cli).collect();
    let mut cases = Vec::new();
    for (kind, _) in kinds::all() {
        let (name, bare) = match kind.split_once('/') {
            None => (&*kind, json!({"type": kind})),
            Some(("system", subtype)) => (subtype, json!({"type": "system", "subtype": subtype})),
            Some(_) => continue,
        };
        if !ELSEWHERE.split(' ').any(|other| other == name) {
            let line = samples.iter().find(|line| line.kind() == kind).cloned().unwrap_or_else(|| Line::cli(bare));
            let phases = if name.starts_with("model_") { &[Phase::Requesting][..] } else { &Phase::ALL };
            cases.extend(in_each(phases, &format!("`{kind}` comes"), move |_, _| vec![line.clone()]));
        }
    }
    let alone = |line: Line| move |_: &Variant, _| vec![line.clone()];
    let states = [("running", &Phase::WORKING[..5]), ("requires_action", &[Phase::Permission]), ("idle", &[Phase::Idle])];
    for (state, phases) in states {
        let line = alone(system("session_state_changed", json!({"state": state})));
        cases.extend(in_each(phases, &format!("the session's state becomes `{state}`"), line));
    }
    let limits = [
        ("only its status", json!({"status": "allowed"})),
        ("overage that is `rejected`", json!({"status": "allowed", "overageStatus": "rejected", "isUsingOverage": false})),
    ];
    for (what, info) in limits {
        let line = Line::cli(json!({"type": "rate_limit_event", "rate_limit_info": info}));
        cases.extend(in_each(&[Phase::Requesting], &format!("`rate_limit_event` comes with {what}"), alone(line)));
    }
    let shutdown = alone(system("worker_shutting_down", json!({"reason": "host_exit"})));
    cases.push(Case::new("`system/worker_shutting_down` comes before the exit", move |session, at| {
        require(session[at].is("exit") && session[..at].last()?.is("client/eof"))?;
        require(session.is_in(Phase::Idle, at - 1))?;
        Some(Edit::default().insert(at, shutdown(session, at)))
    }));
    cases
}
