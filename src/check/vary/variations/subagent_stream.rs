use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "subagent-stream",
    stage: Stage::Traffic,
    summary: "A subagent's text streams, as the main agent's does",
    source: "`SDKPartialAssistantMessage.parent_tool_use_id` may name a call",
    cases,
};

fn cases() -> Vec<Case> {
    vec![Case::new("a subagent's text has stream events", |session, at| {
        let line = &session[at];
        require(line.kind() == "assistant" && line.is_from_subagent())?;
        let text = line.only_block("text")?["text"].as_str()?;
        require(session[..at].iter().any(Line::is_streamed))?;
        let (mut message, index) = (line["message"].clone(), &json!(0));
        set(&mut message, "/content", json!([]));
        let own = |event: Line| event.with(|it| _ = set(it, "/parent_tool_use_id", line["parent_tool_use_id"].clone()));
        let before = [
            Line::stream(json!({"type": "message_start", "message": message})),
            block_start(index, json!({"type": "text", "text": ""})),
            text_delta(index, "text", text),
        ];
        let after = [block_stop(index), Line::stream(json!({"type": "message_stop"}))];
        Some(Edit::default().insert(at, before.map(own)).insert(at + 1, after.map(own)))
    })]
}
