use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "result-order",
    layer: Layer::Order,
    summary: "The results of two calls change places",
    source: "The scenario `permission-parallel`",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("two tools' results come in the other order", |session, at| {
            let next = next_result(session, at)?;
            Some(Edit::default().remove([at]).insert(next + 1, [session[at].clone()]))
        }),
    ]
}

/// The next result that the model gets together with the one at `at`.
fn next_result(session: &Variant, at: usize) -> Option<usize> {
    let is_result = |line: &Line| line.is("user") && line.only_block("tool_result").is_some();
    require(is_result(&session[at]))?;
    let next = session.next_from(at + 1, |line| is_result(line) || line.is("result"))?;
    let message_of = |result: usize| {
        let id = &session[result].blocks().first()?["tool_use_id"];
        let call = session.last_before(result, |line| line.blocks().iter().any(|block| block["id"] == *id))?;
        session[call]["message"].get("id")
    };
    (message_of(at)? == message_of(next)?).then_some(next)
}
