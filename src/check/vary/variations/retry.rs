use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "retry",
    layer: Layer::Ending,
    summary: "A broken attempt comes before a message, with and without stop events, a notice, and deltas in the retry",
    source: "The real CLI, given such a reply; the scenarios `stream-cut` and `stream-error` on 2.1.218",
    cases,
};

const ABANDONED: &str = "This attempt broke off in the mid";

#[derive(Clone, Copy)]
struct Retry {
    /// The type of the block that was streaming.
    block: &'static str,
    is_stopped: bool,
    is_announced: bool,
    is_streamed: bool,
}

fn cases() -> Vec<Case> {
    let case = |(block, bits): (&'static str, u8)| {
        let retry = Retry { block, is_stopped: bits & 1 == 0, is_announced: bits & 2 == 0, is_streamed: bits & 4 == 0 };
        let lacks = [(retry.is_stopped, "stop events"), (retry.is_announced, "`api_retry`")];
        let lacks: Vec<_> = lacks.iter().filter(|(has, _)| !has).map(|(_, what)| *what).collect();
        let lacks = if lacks.is_empty() { String::new() } else { format!(" with no {}", lacks.join(" and no ")) };
        let retried = if retry.is_streamed { "is retried" } else { "its retry is not streamed" };
        let when = format!("a stream breaks in a `{block}` block{lacks}, and {retried}");
        Case::new(when, move |session, at| retry.edit(session, at))
    };
    // Only old releases leave the attempt unstopped, and they then ask again at once, without streaming.
    let others = [("thinking", 0), ("thinking", 2), ("tool_use", 0), ("tool_use", 6)];
    [0, 2, 4, 6, 7].map(|bits| ("text", bits)).into_iter().chain(others).map(case).collect()
}

impl Retry {
    fn edit(self, session: &Variant, at: usize) -> Option<Edit> {
        let message = session.whole_message(at)?;
        let (index, attempt) = (&json!(0), session.new_message(at, json!([])));
        let mut lines =
            vec![Line::stream(json!({"type": "message_start", "message": attempt}))];
        lines.extend(match self.block {
            "tool_use" => [
                block_start(index, json!({"type": "tool_use", "id": session.id("toolu"), "name": "Bash", "input": {}})),
                block_delta(index, json!({"type": "input_json_delta", "partial_json": "{\"comm"})),
            ],
            "text" => [block_start(index, json!({"type": "text", "text": ""})), text_delta(index, "text", ABANDONED)],
            kind => [
                block_start(index, json!({"type": kind, kind: "", "signature": ""})),
                text_delta(index, kind, ABANDONED),
            ],
        });
        if self.is_stopped {
            // A call whose input is cut short is never stopped.
            lines.extend((self.block != "tool_use").then(|| block_stop(index)));
            lines.push(abandoning_stop(session, &attempt, index));
        }
        if self.is_announced {
            lines.push(Line::cli(json!({
                "type": "system", "subtype": "api_retry", "attempt": 1, "max_retries": 10, "retry_delay_ms": 500,
                "error_status": null, "error": "unknown",
            })));
        }
        let is_streaming = |at: &usize| session[*at].is_streaming();
        let edit = Edit::default().insert(at, lines).remove(message.filter(|at| !self.is_streamed && is_streaming(at)));
        Some(if self.is_stopped { edit } else { as_release(UNSTOPPING_RELEASE, session, edit) })
    }
}
