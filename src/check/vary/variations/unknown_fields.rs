use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "unknown-fields",
    layer: Layer::Optional,
    summary: "Lines and their parts have a field that no release has yet, or have their keys in another order",
    source: "Most releases add fields, as `conform drift` shows. A `result` already has its `type` far from the start",
    cases,
};

const PLACES: [(&str, &str); 9] = [
    ("each line", ""),
    ("`message`", "/message"),
    ("a content block", "/message/content/0"),
    ("a message's `usage`", "/message/usage"),
    ("a result's `usage`", "/usage"),
    ("a stream event", "/event"),
    ("a delta", "/event/delta"),
    ("a control request", "/request"),
    ("a control response", "/response"),
];

fn cases() -> Vec<Case> {
    let case = |(what, pointer): (&str, &'static str)| {
        Case::new(format!("{what} has an unknown field"), move |session, at| {
            session.change_all(at, |line| {
                require(!line.is_from_client() && line.pointer(pointer)?.is_object())?;
                let value = json!({"kind": "new", "values": [1, null]});
                Some(line.with(|line| _ = set(line, &format!("{pointer}/future_field"), value)))
            })
        })
    };
    let reversed = Case::new("a line's keys come in the reverse order", |session, at| {
        session.change_all(at, |line| {
            let keys = line.as_object().filter(|_| !line.is_from_client())?.clone();
            Some(line.with(|line| *line = keys.into_iter().rev().collect()))
        })
    });
    PLACES.into_iter().map(case).chain([reversed]).collect()
}
