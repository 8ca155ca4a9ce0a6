use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "late-echo",
    layer: Layer::Order,
    summary: "A prompt's echo comes only once the answer's first block has streamed",
    source: "The scenario `replay-user-messages` on 2.1.210",
    cases,
};

fn cases() -> Vec<Case> {
    vec![Case::new("a prompt's echo comes in the middle of the answer", |session, at| {
        require(session[at].is("user") && session[at]["isReplay"] == true)?;
        require(session.get(at + 1)?.is("stream_event/message_start"))?;
        let first = session.next_from(at + 1, |line| !line.is_streaming() && line.remark().is_none())?;
        // A client that starts its turn anew at the echo may go wrong only in the next block.
        let next = |line: &Line| line.is("stream_event/content_block_start") || line.is("stream_event/message_stop");
        let has_more = session[session.next_from(first, next)?].is("stream_event/content_block_start");
        require(session[first].is("assistant") && has_more)?;
        Some(as_release("2.1.210", session, Edit::default().remove([at]).insert(first, [session[at].clone()])))
    })]
}
