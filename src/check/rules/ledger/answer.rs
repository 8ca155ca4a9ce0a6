//! What a program that takes one prompt has to tell: the session's final answer, or why there is none.

use super::expected::{Class, ExpectedBlock, Need};
use crate::capture::{Content, Entry, Exit, Record, Side};
use crate::check::rules::Place;
use crate::protocol::{Body, Message, Raw, Span, without_lone_surrogates};

#[derive(Default)]
pub struct FinalAnswer {
    /// The answer to the last prompt, and those of the turns that tasks started since. Any of them will do.
    pub answers: Vec<ExpectedBlock>,
    /// The same for the reasons of a failure.
    pub reasons: Vec<ExpectedBlock>,
    /// The CLI's stdout, if it is no stream of messages.
    plain: Option<(String, Place)>,
}

impl FinalAnswer {
    pub fn observe(&mut self, entry: &Entry) {
        match &entry.record {
            Record::Start(header) if header.is_session() => self.plain = None,
            Record::Line(line) if line.side == Side::Cli => match line.content {
                Content::Message(message) => self.take_result(message, || Place::of(entry)),
                Content::Text => {
                    let (text, _) = self.plain.get_or_insert_with(|| (String::new(), Place::of(entry)));
                    text.extend([&String::from_utf8_lossy(line.bytes), "\n"]);
                }
                Content::Invalid(_) => {}
            },
            Record::Exit(exit) => self.take_plain(exit),
            _ => {}
        }
    }

    fn take_plain(&mut self, exit: &Exit) {
        let Some((text, place)) = self.plain.take().filter(|(text, _)| !text.trim().is_empty()) else { return };
        // With `--output-format json --verbose`, the CLI prints all its messages as one array.
        let (json, mut has_result) = (without_lone_surrogates(text.trim()), false);
        for item in (Raw { json: &json, span: Span::default() }).items() {
            let mut message = Message::default();
            if message.read(&mut item.parser()).is_ok() && matches!(message.body, Body::Result(_)) {
                self.take_result(&message, || place.clone());
                has_result = true;
            }
        }
        let block = || vec![ExpectedBlock::new(Class::Text, Need::Must, &text, place.clone())];
        match exit {
            Exit::Code(0) if !has_result => (self.answers, self.reasons) = (block(), Vec::new()),
            Exit::Code(1) if !has_result => (self.answers, self.reasons) = (Vec::new(), block()),
            _ => {}
        }
    }

    fn take_result(&mut self, message: &Message, place: impl Fn() -> Place) {
        let Body::Result(result) = &message.body else { return };
        if !message.answers_no_prompt() {
            *self = Self::default();
        }
        let block = |text: &str| ExpectedBlock::new(Class::Text, Need::Must, text, place());
        if result.failed() && !result.was_aborted() && !message.answers_no_prompt() {
            self.reasons.extend(message.reasons().iter().map(|reason| block(reason)));
        } else if !result.failed() && message.get("structured_output").is_none() {
            self.answers.extend(message.string("result").filter(|it| !it.trim().is_empty()).map(|it| block(&it)));
        }
    }
}
