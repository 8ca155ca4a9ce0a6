use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ThinkingDisplayIgnored {
    is_asked: bool,
    /// The capture shows that the wish reached the API.
    is_passed_on: bool,
}

impl Rule for ThinkingDisplayIgnored {
    const ABOUT: About = About {
        name: "thinking-display-ignored",
        level: Warning,
        judges: &[],
        broken_when: "`--thinking-display summarized` was passed, and the main thread's thinking came with no text.",
        but_not: "A block that is simply empty, when the capture shows that the API was asked for a summary. \
            Subagents' thinking. After the client has sent `set_max_thinking_tokens`, which can change the \
            display.",
        why: "The user asked to read the thinking, and gets only an indicator.",
        fix: "Check that the release and the model have summarized thinking, and keep the indicator for when they \
            don't.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        match entry.record {
            Record::Start(header) => self.is_asked = header.flag("--thinking-display") == Some("summarized"),
            Record::Api(request) => self.is_passed_on = request.thinking_display.as_deref() == Some("summarized"),
            _ => {}
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Request(request) if &*request.subtype == "set_max_thinking_tokens" => self.is_asked = false,
            Body::Assistant(assistant) if self.is_asked && message.parent.is_none() && !assistant.aborted => {
                for (part, draft) in assistant.parts.iter().zip(&ledger.streams.finalized) {
                    let was_streamed = draft.as_ref().is_some_and(|draft| !draft.text.is_empty());
                    let Part::Thinking(text) = part else { continue };
                    let has_text = !text.is_empty() || was_streamed;
                    self.is_passed_on |=
                        has_text || message.string("thinking_display").as_deref() == Some("summarized");
                    // Tokens with no text were left out, and not empty.
                    let has_tokens = draft.as_ref().is_some_and(|draft| draft.tokens() > 0);
                    if !tally.passes(has_text || (self.is_passed_on && !has_tokens)) {
                        tally
                            .report(
                                side,
                                Place::new(entry, text.span),
                                "thinking came empty, though a summary was asked for",
                            )
                            .label("no text, despite `--thinking-display summarized`");
                    }
                }
            }
            _ => {}
        }
    }
}
