use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "structured-output",
    layer: Layer::Content,
    summary: "A result's structured output is empty or holds unusual values, or only an earlier turn has any",
    source: "`SDKResultSuccess.structured_output` is optional, and may be any value",
    cases,
};

fn cases() -> Vec<Case> {
    let values = [
        ("is an empty object", json!({})),
        ("holds null, false, 0 and empty values", json!({"a": null, "b": false, "c": 0, "d": "", "e": [[], {}]})),
        ("has the keys of a message", json!({"type": "result", "is_error": true, "result": "one\ntwo", "ratio": 0.25})),
    ];
    let with = |session: &Variant, at: usize, value: &Value| {
        Edit::default().replace(at, session[at].with(|line| _ = set(line, "/structured_output", value.clone())))
    };
    let case = |(what, value): (&str, Value)| {
        Case::new(format!("structured output {what}"), move |session, at| {
            (session[at].is("result") && session[at]["structured_output"].is_object()).then(|| with(session, at, &value))
        })
    };
    let earlier = Case::new("a turn has structured output and the next has none", move |session, at| {
        let is_plain = |line: &Line| {
            let others = ["origin", "local_command", "structured_output"];
            line.is("result") && line["is_error"] == false && others.iter().all(|key| line.get(key).is_none())
        };
        require(is_plain(&session[at]) && is_plain(&session[session.next_from(at + 1, |line| line.is("result"))?]))?;
        Some(with(session, at, &json!({"tide": "high"})))
    });
    values.into_iter().map(case).chain([earlier]).collect()
}
