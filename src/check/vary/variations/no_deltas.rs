use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "no-deltas",
    layer: Layer::Order,
    summary: "A whole message has no stream events",
    source: "The CLI asks without streaming when a stream fails; the scenario `text-no-partials`",
    cases,
};

fn cases() -> Vec<Case> {
    let message = Case::new("a message has no stream events", |session, at| {
        let is_streaming = |at: &usize| session[*at].is_streaming();
        let message = session.whole_message(at)?;
        let lines = || session[message.clone()].iter();
        // With no events between them, two equal blocks look like one line that came twice.
        let blocks: Vec<_> = lines().flat_map(Line::blocks).collect();
        require(blocks.windows(2).all(|pair| pair[0] != pair[1]))?;
        Some(Edit::default().remove(message.filter(is_streaming)))
    });
    vec![message]
}
