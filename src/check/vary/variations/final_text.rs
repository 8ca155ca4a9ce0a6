use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "final-text",
    stage: Stage::Ending,
    summary: "A hook replaces the text that was streamed, or streamed thinking is finalized with no text",
    source: "The hook `MessageDisplay`, on 2.1.358; the scenario `thinking-omitted`",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("streamed thinking is finalized with no text", |session, at| {
            require(session.is_in(Phase::Thinking, at) && session[at].is("assistant"))?;
            require(session[at].only_block("thinking")?["thinking"] != "")?;
            Some(Edit::default().replace(at, session[at].with(|line| _ = set(line, "/message/content/0/thinking", ""))))
        }),
    ]
}
