use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "extra-block",
    layer: Layer::Content,
    summary: "A message has one more text block: after a tool call, or the same again. An empty or blank one is only \
        streamed. Or the user sends a prompt twice",
    source: "The real CLI, given such a reply",
    cases,
};

fn cases() -> Vec<Case> {
    let texts = [("an empty", ""), ("a blank", "\n\n"), ("another", "That will take a moment.")];
    let after_call = |(what, text): (&str, &'static str)| {
        Case::new(format!("{what} text block follows a tool call"), move |session, at| {
            require(session[at].is_streamed() && session[at]["event"]["delta"]["stop_reason"] == "tool_use")?;
            appended(session, at, text)
        })
    };
    let same_prompt = Case::new("the user sends the same prompt again", |session, at| {
        let plain = |at: usize| session[at].only_text().filter(|text| !text.starts_with('/'));
        require(session[at].is("client/user") && plain(at).is_some())?;
        retyped(session, at, plain(session.last_before(at, |line| line.is("client/user"))?)?)
    });
    let same_text = Case::new("a message has the same text in two blocks", |session, at| {
        require(session[at].is_streamed() && session[at]["event"]["delta"]["stop_reason"] == "end_turn")?;
        let text = &session[session.last_before(at, |line| line.is("assistant"))?].only_block("text")?["text"];
        Some(with_result_text(session, at, appended(session, at, text.as_str()?)?, text, &text.as_str()?.repeat(2)))
    });
    texts.into_iter().map(after_call).chain([same_prompt, same_text]).collect()
}

/// Adds a text block to the end of the message whose `message_delta` is at `at`.
fn appended(session: &Variant, at: usize, text: &str) -> Option<Edit> {
    let lines = &session[session.last_before(at, |line| line.is("stream_event/message_start"))?..at];
    let last = |kind| lines.iter().rfind(|line| line.is(kind));
    let index = last("stream_event/content_block_stop")?["event"]["index"].as_u64()?.checked_add(1)?;
    let deltas = Vec::from_iter((!text.is_empty()).then(|| json!({"type": "text_delta", "text": text})));
    let block = json!({"type": "text", "text": text});
    Some(Edit::default().insert(at, block_lines(&last("assistant")?["message"], index, &block, &deltas)))
}
