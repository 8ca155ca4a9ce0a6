use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "near-command",
    layer: Layer::Content,
    summary: "A prompt only looks like a command, or `/compact` has arguments",
    source: "The scenario `slash-commands`; the `argumentHint` of `/compact`",
    cases,
};

const NEAR_COMMANDS: [&str; 7] = [
    "Should I run /compact before we go on?",
    "Tell me about /compact",
    "/compactor is the name of my tool",
    "/compact-notes",
    "Explain this line:\n/compact",
    "/tmp/notes.txt is missing",
    "What does /clear do?",
];

fn cases() -> Vec<Case> {
    let is_near = NEAR_COMMANDS.map(|text| (text, false));
    let has_arguments = ["/compact keep the names", "/compact\nkeep the names", "/compact "].map(|text| (text, true));
    let case = |(text, is_command): (&'static str, bool)| {
        Case::new(format!("the prompt is {}", json!(text)), move |session, at| {
            require(session[at].is("client/user"))?;
            let old = session[at].only_text()?;
            require(if is_command { old == "/compact" } else { !old.starts_with('/') })?;
            retyped(session, at, text)
        })
    };
    is_near.into_iter().chain(has_arguments).map(case).collect()
}
