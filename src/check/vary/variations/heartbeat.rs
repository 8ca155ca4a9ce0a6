use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "heartbeat",
    stage: Stage::Traffic,
    summary: "A running tool reports progress, under its own id or under a new one for each heartbeat",
    source: "`SDKToolProgressMessage`; agentclientprotocol/claude-agent-acp#913",
    cases,
};

fn cases() -> Vec<Case> {
    let case = |(what, is_heartbeat): (&str, bool)| {
        Case::new(format!("a running tool sends {what}"), move |session, at| {
            require(session.is_in(Phase::ToolRunning, at) && session[at].is("user"))?;
            let id = session[at].only_block("tool_result")?["tool_use_id"].as_str()?;
            let call = session.under_way_at(at).calls.into_iter().find(|call| call["id"] == id)?;
            let progress = |beat: u64| {
                let mut line = json!({
                    "type": "tool_progress", "tool_use_id": id, "tool_name": call["name"], "parent_tool_use_id": null,
                    "elapsed_time_seconds": 30 * (beat + 1),
                });
                if is_heartbeat {
                    set(&mut line, "/tool_use_id", format!("{id}-heartbeat-{beat}"));
                    set(&mut line, "/parent_tool_use_id", id);
                    set(&mut line, "/heartbeat", true);
                }
                Line::cli(line)
            };
            Some(Edit::default().insert(at, (0..2).map(progress)))
        })
    };
    [("`tool_progress` heartbeats", true), ("`tool_progress`", false)].map(case).into()
}
