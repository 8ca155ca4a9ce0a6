use crate::check::rules::prelude::*;
use crate::protocol::{Delta, release};

#[derive(Default)]
pub struct LineLost {
    turn: TurnLines,
    /// How many results the process has sent.
    results: u64,
    has_tasks: bool,
}

/// What the main thread has sent since the last `result`.
#[derive(Default)]
struct TurnLines {
    has_init: bool,
    /// The model's first line.
    reply: Option<Place>,
    /// The first line that only a turn has, which may be one that the CLI wrote itself.
    first_line: Option<Place>,
    /// An `init` that came after the model's first line, with no `result` between.
    second_init: Option<Place>,
    has_final_text: bool,
    has_error_text: bool,
    message: StreamedMessage,
    /// A block of a finished message that got no `assistant` line.
    unfinalized: Option<Place>,
    /// The CLI dropped or retried a message, or sent something that conform does not know.
    is_irregular: bool,
}

#[derive(Default)]
struct StreamedMessage {
    /// The open text block, until it has some text.
    blank: Option<Place>,
    last_index: Option<u64>,
    blocks: Vec<Place>,
    lines: usize,
    is_finished: bool,
}

impl Rule for LineLost {
    const ABOUT: About = About {
        name: "line-lost",
        level: Error,
        judges: &[],
        broken_when: "A turn has no `system/init`, its text or thinking has no `assistant` line, or the next turn \
            begins with no `result` between.",
        but_not: "Files that don't show how the CLI was started, which may have been trimmed. Messages that were \
            interrupted or retried. A result that the CLI holds back while a background task runs.",
        why: "A client that relies on the line loses the answer, the session id, or the end of a turn.",
        fix: "Keep streamed text until something replaces it, and end an open turn at the next `system/init`. If \
            something stands between the CLI and the client, look there for the line.",
    };

    const READS_EACH_DELTA: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if side != Side::Cli || message.parent.is_some() || !ledger.is_whole() || ledger.same_uuid.is_some() {
            return;
        }
        // With `--output-format json`, the result is all that is printed.
        if matches!(message.body, Body::Result(_)) && ledger.header.prints_text() {
            return;
        }
        let turn = &mut self.turn;
        turn.is_irregular |= !message.oddities.is_empty();
        match &message.body {
            Body::Stream(event) => {
                turn.is_irregular |= message.get("abandoned_blocks").is_some();
                turn.stream(&event.kind, &event.body, entry);
            }
            Body::Assistant(assistant) => {
                turn.has_final_text |= assistant.parts.iter().any(|part| matches!(part, Part::Text(_)));
                turn.has_error_text |= message.get("error").is_some();
                if !message.is_true("isReplay") {
                    turn.first_line.get_or_insert_with(|| Place::of(entry));
                }
                if !assistant.is_synthetic() {
                    turn.reply.get_or_insert_with(|| Place::of(entry));
                    turn.message.lines += assistant.parts.iter().filter(|part| is_prose(part)).count();
                }
            }
            Body::User(user)
                if user.parts.iter().any(|part| matches!(part, Part::ToolResult(it) if ledger.has_called(&it.id))) =>
            {
                // A tool can finish while the message that called it is still streaming.
                turn.has_final_text &= !turn.message.is_finished && !turn.message.blocks.is_empty();
            }
            Body::System(System::CompactBoundary) => drop(turn.first_line.get_or_insert_with(|| Place::of(entry))),
            Body::System(System::Init) if turn.has_init && turn.reply.is_some() => {
                turn.second_init.get_or_insert_with(|| Place::of(entry));
            }
            Body::System(System::Init) => turn.has_init = true,
            Body::System(System::ApiRetry | System::Fallback) => turn.message = StreamedMessage::default(),
            Body::System(System::TaskStarted { .. }) => self.has_tasks = true,
            Body::Result(result) => self.judge(message, result.is_clean(), entry, ledger, tally),
            _ => {}
        }
    }
}

fn is_prose(part: &Part) -> bool {
    matches!(part, Part::Text(_) | Part::Thinking(_) | Part::Redacted(_))
}

impl TurnLines {
    #[inline]
    fn stream(&mut self, kind: &str, event: &EventBody, entry: &Entry) {
        let message = &mut self.message;
        match event {
            EventBody::BlockDelta { delta: Delta::Text(text), .. }
                if message.blank.is_some() && !text.trim().is_empty() =>
            {
                message.blocks.extend(message.blank.take());
            }
            // A block that starts twice is `stream-order`'s to report.
            EventBody::BlockStart { index, part } if message.last_index != Some(*index) => {
                message.last_index = Some(*index);
                match part {
                    Some(Part::Text(_)) => message.blank = Some(Place::of(entry)),
                    Some(part) if is_prose(part) => message.blocks.push(Place::of(entry)),
                    _ => {}
                }
            }
            EventBody::MessageStart { .. } => {
                self.end_message();
                self.reply.get_or_insert_with(|| Place::of(entry));
            }
            // What the model wrote before a refusal may be withheld.
            EventBody::Other if kind == "message_delta" => {
                message.is_finished = memchr::memmem::find(entry.source, b"\"refusal\"").is_none();
            }
            _ => {}
        }
    }

    fn end_message(&mut self) {
        let StreamedMessage { blocks, lines, is_finished, .. } = std::mem::take(&mut self.message);
        if is_finished && self.unfinalized.is_none() {
            self.unfinalized = blocks.into_iter().nth(lines);
        }
    }
}

impl LineLost {
    fn judge(&mut self, result: &Message, is_clean: bool, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let mut turn = std::mem::take(&mut self.turn);
        turn.end_message();
        let index = result.result_index();
        let (is_first, is_skipping) = (self.results == 0, index.is_some_and(|index| index > self.results));
        self.results = index.unwrap_or(self.results).saturating_add(1);
        let is_sound = |ended: &&Turn| !ledger.is_damaged(Side::Cli, ended.previous_result_at);
        let Some(ended) = ledger.ended.as_ref().filter(is_sound) else { return };
        // A result that comes twice is `line-doubled`'s to report.
        if turn.reply.is_none() && !turn.has_init && !is_first && !is_skipping && turn.first_line.is_none() {
            return;
        }
        tally.checks += 1;
        let needs_init = is_first || ledger.is_before(release::INITS_EVERY_TURN) == Some(false);
        let is_regular = is_clean && !ended.is_interrupted && !turn.is_irregular && !ledger.setup.replaces_text;
        let has_text = || result.string("result").is_some_and(|text| !text.trim().is_empty());
        let ends_with_text = || {
            has_text()
                && !ledger.setup.wants_structured_output
                && result.string("stop_reason").as_deref() == Some("end_turn")
        };
        let is_api_error = result.string("terminal_reason").as_deref() == Some("api_error");
        let here = Place::of(entry);
        let (place, message, label) = match turn {
            TurnLines { second_init: Some(init), .. } if is_skipping || (index.is_none() && !self.has_tasks) => {
                (init, "a turn never got its `result`", "the next one begins here")
            }
            _ if is_skipping => (here.clone(), "a `result` was lost", "its `result_index` skips a number"),
            TurnLines { has_init: false, reply: Some(line), .. }
            | TurnLines { has_init: false, first_line: Some(line), .. }
                if needs_init =>
            {
                (line, "a turn has no `system/init`", "it should have come before this")
            }
            TurnLines { unfinalized: Some(block), .. } if is_regular => {
                (block, "a streamed block never got its `assistant` line", "a block of that message starts here")
            }
            TurnLines { has_final_text: false, .. } if is_regular && ends_with_text() && !self.has_tasks => {
                (here.clone(), "the result's text never came as an `assistant` line", "the result")
            }
            TurnLines { has_error_text: false, .. } if is_api_error && has_text() => {
                (here.clone(), "the API's error never came as an `assistant` line", "the result")
            }
            _ => return,
        };
        let is_elsewhere = place.line != here.line;
        let finding = tally.report(Blame::Cli, place, message).label(label);
        if is_elsewhere {
            finding.related(&here, "the next `result`");
        }
    }
}
