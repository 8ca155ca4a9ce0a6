use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "late-blocks",
    stage: Stage::Order,
    summary: "A message's `assistant` lines come after its stream events, or as one line with several blocks",
    source: "`SDKAssistantMessage.message` is a whole `BetaMessage`, whose `content` is a list",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("a block's `assistant` line comes after its `content_block_stop`", |session, at| {
            require(session[at].is("assistant") && session.get(at + 1)?.is("stream_event/content_block_stop"))?;
            Some(Edit::default().remove([at]).insert(at + 2, [session[at].clone()]))
        }),
        Case::new("the `assistant` lines come after `message_stop`", |session, at| {
            let (lines, end) = finished_blocks(session, at).filter(|_| session[at].is_streamed())?;
            Some(Edit::default().insert(end, lines.iter().map(|at| session[*at].clone())).remove(lines))
        }),
        Case::new("one `assistant` line holds several blocks", |session, at| {
            let (lines, end) = finished_blocks(session, at).filter(|(lines, _)| lines.len() > 1)?;
            let blocks: Vec<_> = lines.iter().flat_map(|at| session[*at].blocks()).cloned().collect();
            let line = session[lines[0]].with(|line| _ = set(line, "/message/content", blocks));
            Some(Edit::default().insert(end, [line]).remove(lines))
        }),
    ]
}

/// The `assistant` lines of the message that begins at `at`, and its end, if nothing in it depends on them.
fn finished_blocks(session: &Variant, at: usize) -> Option<(Vec<usize>, usize)> {
    let id = session[at]["message"].get("id").filter(|_| session[at].is("assistant"));
    let message = match id {
        Some(id) => {
            require(session.under_way_at(at).message.is_none())?;
            at..at + session[at..].iter().take_while(|line| line["message"]["id"] == *id).count()
        }
        None => session.whole_message(at)?,
    };
    let is_own = |line: &Line| line.is_streamed() || line.is("assistant") || line.is("system/thinking_tokens");
    require(session[message.clone()].iter().all(is_own))?;
    // A count of thinking tokens belongs to the next thinking block, so two blocks can't both wait.
    let blocks = session[message.clone()].iter().flat_map(Line::blocks);
    require(blocks.filter(|block| block["type"] == "thinking").count() <= 1)?;
    let lines: Vec<_> = message.clone().filter(|at| session[*at].is("assistant")).collect();
    require(lines.len() > usize::from(id.is_some()))?;
    Some((lines, message.end))
}
