use crate::check::rules::prelude::*;

/// The output that is allowed for a message whose own count is not known.
const UNCOUNTED: u64 = 1000;

#[derive(Clone, Default)]
pub struct ContextShown {
    /// The main thread's last message, and its input.
    last: Option<(Place, u64)>,
    /// The most that its output can be.
    output: u64,
}

impl Rule for ContextShown {
    const ABOUT: About = About {
        name: "context-shown",
        level: Error,
        judges: &[Shows::Context],
        broken_when: "After a `result`, the view's `context_tokens` is not what the model read for the main \
            thread's last message.",
        but_not: "That message's output, added to it. After a compaction or `/clear`, until the next message.",
        why: "A `result`'s `usage` adds up all the turn's requests, so a context that is a tenth full can look \
            full.",
        fix: "From the main thread's last `assistant` line, add `input_tokens`, `cache_creation_input_tokens` and \
            `cache_read_input_tokens`. Skip lines whose model is `<synthetic>`.",
    };

    const IS_PER_PROCESS: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        match &message.body {
            Body::Stream(event) if !matches!(event.body, EventBody::MessageStart { .. }) => {}
            _ if side != Side::Cli || message.parent.is_some() => {}
            Body::Assistant(assistant) if !assistant.is_synthetic() => {
                let input = Some(assistant.context_tokens()).filter(|tokens| *tokens > 0 && !ledger.is_own());
                (self.last, self.output) = (input.map(|tokens| (Place::bare(entry.file, entry.line), tokens)), 0);
            }
            Body::Result(_) => {
                let output = message.get("usage").and_then(|usage| usage.get("output_tokens")?.json.parse().ok());
                // A turn that was cut off may not count its last message.
                let is_whole = matches!(&message.body, Body::Result(result) if result.is_clean());
                self.output = self.output.max(output.unwrap_or(0)).max(if is_whole { 0 } else { UNCOUNTED });
            }
            Body::Stream(_) | Body::System(System::CompactBoundary) | Body::Reset => self.last = None,
            _ => {}
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Some((place, input)) = self.last.as_ref().filter(|_| moment.is_after_result) else { return };
        let shown = moment.view.context_tokens;
        if !tally.passes((*input..=input.saturating_add(self.output)).contains(&shown)) {
            let message = if shown > *input {
                "the context's size is shown too large"
            } else {
                "the context's size is shown too small"
            };
            moment.report_at(tally, place, message, [*input, shown].map(|it| format!("`context_tokens: {it}`")), false);
        }
    }
}
