use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ThinkingDisplayIgnored {
    is_asked: bool,
}

impl Rule for ThinkingDisplayIgnored {
    const ABOUT: About = About {
        name: "thinking-display-ignored",
        level: Warning,
        judges: &[],
        broken_when: "`--thinking-display summarized` was passed, and the main thread's thinking came with no text.",
        but_not: "Subagents' thinking. After the client has sent `set_max_thinking_tokens`, which can change the \
            display.",
        why: "The user asked to read the thinking, and gets only an indicator.",
        fix: "Check that the release and the model have summarized thinking, and keep the indicator for when they \
            don't.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        if let Record::Start(header) = entry.record {
            self.is_asked = header.flag("--thinking-display") == Some("summarized");
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Request(request) if &*request.subtype == "set_max_thinking_tokens" => self.is_asked = false,
            Body::Assistant(assistant) if self.is_asked && message.parent.is_none() && !assistant.aborted => {
                for (part, draft) in assistant.parts.iter().zip(&ledger.streams.finalized) {
                    let was_streamed = draft.as_ref().is_some_and(|draft| !draft.text.is_empty());
                    if let Part::Thinking(text) = part
                        && !tally.passes(!text.is_empty() || was_streamed)
                    {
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
