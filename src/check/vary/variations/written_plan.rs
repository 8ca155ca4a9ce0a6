use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "written-plan",
    layer: Layer::Content,
    summary: "The model has written its plan to a file, so the CLI adds the text to the call that leaves plan mode",
    source: "The captures `plan-*-bridge` of anneschuth/claude-threads",
    cases,
};

const TOOL: &str = "ExitPlanMode";
const PLAN: &str = "# The trip\n\n1. Buy rope.\n2. Sail at dawn.\n";

/// The file's name is random, so no scenario can write it.
fn cases() -> Vec<Case> {
    vec![Case::new("the call that leaves plan mode holds the plan", |session, at| {
        require(session[at].only_block("tool_use")?["name"] == TOOL)?;
        session.change_all(at, |line| {
            // The API streams an empty input as one empty delta.
            if line["event"]["delta"]["partial_json"] == "{}" {
                return Some(line.with(|json| _ = set(json, "/event/delta/partial_json", "")));
            }
            let pointer = match () {
                () if line.only_block("tool_use").is_some_and(|call| call["name"] == TOOL) => "/message/content/0/input/plan",
                () if line["request"]["tool_name"] == TOOL => "/request/input/plan",
                () => return None,
            };
            Some(line.with(|json| _ = set(json, pointer, PLAN)))
        })
    })]
}
