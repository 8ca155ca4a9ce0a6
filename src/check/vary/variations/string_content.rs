use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "string-content",
    layer: Layer::Optional,
    summary: "In a prompt or a tool's result a string stands for one text block, or the reverse",
    source: "`MessageParam.content` and `ToolResultBlockParam.content`; `tool_use_result` is `unknown`",
    cases,
};

const LINE: &str = "/message/content";
const RESULT: &str = "/message/content/0/content";

fn cases() -> Vec<Case> {
    let places = [("a prompt", "client/user", LINE), ("a tool's result", "user", RESULT)];
    let mut cases = Vec::new();
    for (what, kind, pointer) in places {
        cases.push(changing(format!("{what} is a string"), kind, pointer, |content| match &content.as_array()?[..] {
            [block] if block["type"] == "text" => Some(block["text"].clone()),
            _ => None,
        }));
        cases.push(changing(format!("{what} is a list of one text block"), kind, pointer, |content| {
            Some(json!([{"type": "text", "text": content.as_str()?}]))
        }));
    }
    let (beside, text) = ("/tool_use_result", json!([{"type": "text", "text": "Done."}]));
    cases.push(changing("`tool_use_result` is a string", "user", beside, |old| of_tool(old, json!("Done."))));
    cases.push(changing("`tool_use_result` is a list", "user", beside, move |old| of_tool(old, text.clone())));
    cases
}

/// A subagent's `tool_use_result` says how it ended, and stays.
fn of_tool(old: &Value, new: Value) -> Option<Value> {
    (old.is_object() && old.get("status").is_none()).then_some(new)
}

fn is_prompt(session: &Variant, echo: &Line) -> bool {
    session.iter().any(|line| line.is("client/user") && line["message"]["content"] == echo["message"]["content"])
}

fn changing(
    when: impl Into<String>,
    kind: &'static str,
    pointer: &'static str,
    change: impl Fn(&Value) -> Option<Value> + 'static,
) -> Case {
    Case::new(when, move |session, at| {
        session.change_all(at, |line| {
            // Releases differ on which form of a command they run.
            let is_echo = kind == "client/user" && line.is("user") && line["isReplay"] == true && is_prompt(session, line);
            require((line.kind() == kind || is_echo) && !line.only_text().is_some_and(|text| text.starts_with('/')))?;
            let new = change(line.pointer(pointer)?)?;
            Some(line.with(|line| _ = set(line, pointer, new)))
        })
    })
}
