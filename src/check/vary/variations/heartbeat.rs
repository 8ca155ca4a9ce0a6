use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "heartbeat",
    layer: Layer::Traffic,
    summary: "A running tool reports progress, under a new id for each heartbeat",
    source: "The capture `tool-heartbeat`; agentclientprotocol/claude-agent-acp#916",
    cases,
};

fn cases() -> Vec<Case> {
    vec![Case::new("a running tool sends `tool_progress` heartbeats", |session, at| {
        require(session.is_in(Phase::ToolRunning, at) && session[at].is("user"))?;
        let id = session[at].only_block("tool_result")?["tool_use_id"].as_str()?;
        let call = session.under_way_at(at).calls.into_iter().find(|call| call["id"] == id)?;
        let heartbeat = |beat: u64| {
            Line::cli(json!({
                "type": "tool_progress", "tool_use_id": format!("{id}-heartbeat-{beat}"), "tool_name": call["name"],
                "parent_tool_use_id": id, "elapsed_time_seconds": 30 * (beat + 1), "heartbeat": true,
            }))
        };
        Some(Edit::default().insert(at, (0..2).map(heartbeat)))
    })]
}
