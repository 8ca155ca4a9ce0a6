use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "subagent-order",
    layer: Layer::Order,
    summary: "A background subagent works while the main agent's text streams",
    source: "The scenario `subagent-background`, in which only timing decides the order",
    cases,
};

fn cases() -> Vec<Case> {
    vec![Case::new("a subagent's lines come while the main agent's text streams", |session, at| {
        require(session.is_in(Phase::Text, at))?;
        let started = session.last_before(at, |line| line.is("system/task_started"))?;
        require(session[started]["is_backgrounded"] == true)?;
        let call = session[started].get("tool_use_id")?;
        // Its work after a request or the next prompt may depend on that.
        let is_barrier = |line: &Line| line.is_from_client() || line.kind().starts_with("control_");
        let end = session.next_from(at, is_barrier).unwrap_or(session.len());
        let lines: Vec<_> = (at..end).filter(|at| session[*at]["parent_tool_use_id"] == *call).collect();
        require(!lines.is_empty())?;
        Some(Edit::default().insert(at, lines.iter().map(|at| session[*at].clone())).remove(lines))
    })]
}
