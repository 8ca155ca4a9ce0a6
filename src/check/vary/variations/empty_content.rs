use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "empty-content",
    stage: Stage::Content,
    summary: "A `user` or an `assistant` line has no block at all",
    source: "`MessageParam.content` and `BetaMessage.content` are any lists; imbue-ai/sculptor#254",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("a `user` line has an empty list of blocks", |session, at| {
            require(session[at].is("user") && session[at].only_block("tool_result").is_some())?;
            Some(Edit::default().insert(at + 1, [user(json!([]))]))
        }),
        Case::new("an `assistant` line has an empty list of blocks", |session, at| {
            require(session[at].is("assistant") && session[at].get("error").is_none())?;
            require(session[at].get("aborted").is_none())?;
            let mut message = session[at]["message"].clone();
            set(&mut message, "/content", json!([]))?;
            Some(Edit::default().insert(at + 1, [assistant(message)]))
        }),
    ]
}
