use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "no-deltas",
    stage: Stage::Order,
    summary: "A block has no deltas, or a whole message no stream events",
    source: "The CLI's retry without streaming, in CyberShadow/CyDo#6; the scenario `text-no-partials`",
    cases,
};

fn cases() -> Vec<Case> {
    let block = |(what, key): (&str, &'static str)| {
        Case::new(format!("{what} has no deltas"), move |session, at| {
            let is_delta = |at: &usize| session[*at].is_streamed() && session[*at]["event"]["delta"][key].is_string();
            let deltas: Vec<_> = session.whole_message(at)?.filter(is_delta).collect();
            (!deltas.is_empty()).then(|| Edit::default().remove(deltas))
        })
    };
    let message = Case::new("a message has no stream events", |session, at| {
        let is_streaming = |at: &usize| session[*at].is_streaming();
        let message = session.whole_message(at)?;
        // Thinking that is finalized with no text has only its deltas.
        let lines = || session[message.clone()].iter();
        let is_streamed = lines().any(|line| line["event"]["delta"]["thinking"].as_str().is_some_and(|it| !it.is_empty()));
        require(!is_streamed || lines().flat_map(Line::blocks).all(|block| block["thinking"] != ""))?;
        // With no events between them, two equal blocks look like one line that came twice.
        let blocks: Vec<_> = lines().flat_map(Line::blocks).collect();
        require(blocks.windows(2).all(|pair| pair[0] != pair[1]))?;
        Some(Edit::default().remove(message.filter(is_streaming)))
    });
    [("a text block", "text"), ("a tool call", "partial_json")].into_iter().map(block).chain([message]).collect()
}
