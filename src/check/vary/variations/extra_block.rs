use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "extra-block",
    stage: Stage::Content,
    summary: "A message has one more text block: empty, blank, or after a tool call. Or the user sends a prompt twice",
    source: "`BetaMessage.content` is any list of blocks, and `BetaTextBlock.text` any string",
    cases,
};

fn cases() -> Vec<Case> {
    let texts = [("an empty", ""), ("a blank", "\n\n"), ("another", "That will take a moment.")];
    let after_call = |(what, text): (&str, &'static str)| {
        Case::new(format!("{what} text block follows a tool call"), move |session, at| {
            require(session[at].is_streamed() && session[at]["event"]["delta"]["stop_reason"] == "tool_use")?;
            let deltas = (!text.is_empty()).then(|| json!({"type": "text_delta", "text": text}));
            append_blocks(session, at, vec![(json!({"type": "text", "text": text}), Vec::from_iter(deltas))])
        })
    };
    let same_prompt = Case::new("the user sends the same prompt again", |session, at| {
        let plain = |at: usize| session[at].only_text().filter(|text| !text.starts_with('/'));
        require(session[at].is("client/user") && plain(at).is_some())?;
        retyped(session, at, plain(session.last_before(at, |line| line.is("client/user"))?)?)
    });
    let same_text = Case::new("a message has the same text in two blocks", |session, at| {
        require(session[at].is("stream_event/message_delta"))?;
        let block = session[session.last_before(at, |line| line.is("assistant"))?].only_block("text")?;
        append_blocks(session, at, vec![(block.clone(), vec![json!({"type": "text_delta", "text": block["text"]})])])
    });
    texts.into_iter().map(after_call).chain([same_prompt, same_text]).collect()
}
