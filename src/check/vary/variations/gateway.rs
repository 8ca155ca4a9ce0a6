use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "gateway",
    layer: Layer::Optional,
    summary: "The API is another provider's: an empty signature, little usage, other ids, no cost",
    source: "The real CLI, given such a reply",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("thinking has an empty `signature`", unsigned),
        Case::new("`usage` has only `input_tokens` and `output_tokens`", |session, at| {
            session.change_all(at, |line| {
                let pointer = ["/message/usage", "/event/message/usage"].into_iter().find(|it| line.pointer(it).is_some())?;
                Some(line.with(|line| _ = set(line, pointer, json!({"input_tokens": 0, "output_tokens": 0}))))
            })
        }),
        Case::new("a message's first block has the index 1", |session, at| {
            require(session[at].is_streamed())?;
            session.change_all(at, |line| {
                let index = line["event"]["index"].as_u64()?.checked_add(1)?;
                Some(line.with(|line| _ = set(line, "/event/index", index)))
            })
        }),
        Case::new("the session costs nothing", |session, at| {
            session.change_all(at, |line| {
                require(line.is("result") && line["total_cost_usd"].as_f64()? > 0.0)?;
                Some(line.with(|line| _ = set(line, "/total_cost_usd", 0)))
            })
        }),
        renamed("message ids don't start with `msg_`", "\"msg_", "\"chatcmpl-"),
        renamed("tool ids don't start with `toolu_`", "\"toolu_", "\"call_"),
    ]
}

/// The CLI gives the final block an empty signature.
fn unsigned(session: &Variant, at: usize) -> Option<Edit> {
    require(session[at].only_block("thinking").is_some())?;
    let edit = session.change_all(at, |line| {
        let is_signed = line.only_block("thinking")?["signature"] != "";
        is_signed.then(|| line.with(|line| _ = set(line, "/message/content/0/signature", "")))
    })?;
    Some(edit.remove((0..session.len()).filter(|at| session[*at]["event"]["delta"]["type"] == "signature_delta")))
}

/// Changes how every string that is such an id starts.
fn renamed(when: &str, old: &'static str, new: &'static str) -> Case {
    Case::new(when, move |session, at| {
        require(session[at].is("assistant"))?;
        session.change_all(at, |line| {
            let text = Some(Value::to_string(line)).filter(|text| text.contains(old))?;
            let json: Value = serde_json::from_str(&text.replace(old, new)).ok()?;
            Some(line.with(|line| *line = json))
        })
    })
}
