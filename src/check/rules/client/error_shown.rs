use crate::capture::Remark;
use crate::check::rules::align::letters::Letters;
use crate::check::rules::align::screen::trouble;
use crate::check::rules::ledger::Need;
use crate::check::rules::prelude::*;
use crate::check::view::{BlockKind, TurnOutcome};
use crate::protocol::wording::heart_of;

/// What the CLI puts into `errors` when a turn is stopped.
const DIAGNOSTIC: &str = "[ede_diagnostic]";

#[derive(Clone, Default)]
pub struct ErrorShown {
    /// The last `result`, and its reasons if it failed.
    expected: Option<(Place, Option<Vec<String>>)>,
    /// The last `result`, if Stop brought it about.
    stopped: Option<Place>,
    /// The last view's `error`, which a client need not clear at a Stop.
    earlier: Option<String>,
    /// Something has happened that a client may call an error.
    has_trouble: bool,
}

impl Rule for ErrorShown {
    const ABOUT: About = About {
        name: "error-shown",
        level: Error,
        judges: &[Shows::Error, Shows::Screen],
        broken_when: "After a turn that failed, the view's `error` does not hold the CLI's reason, or says \
            `success`. After a turn that succeeded, it is still there. After Stop, it holds the CLI's `[ede_diagnostic]`, \
            or tells of a failure and not of the stop. Or a note or a line that starts with `Error:` follows the answer, in \
            a session where nothing at all went wrong.",
        but_not: "Words of your own around the reason. Only its first sentence, without `API Error: 400`. The \
            subtype in its place, where that names a limit.",
        why: "The user can't tell a bad key from a full context. An API failure has the subtype `success`, so that \
            is no reason to show.",
        fix: "Show the result's `errors`, or else its `result` text. Clear it with the next `result`.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        self.has_trouble = self.has_trouble || ledger.is_brief || !is_routine(entry, ledger);
    }

    fn remark(&mut self, remark: &Remark, _: &Entry, _: &Ledger, _: &mut Tally) {
        self.has_trouble |= matches!(remark, Remark::Fault(_) | Remark::OwnPrompt(_));
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        let (Side::Cli, Body::Result(result)) = (side, &message.body) else { return };
        let limit = result
            .subtype
            .as_deref()
            .and_then(|subtype| subtype.strip_prefix("error_"))
            .filter(|it| it.starts_with("max_"));
        self.stopped = (ledger.outcomes.allowed == [TurnOutcome::Interrupted]).then(|| Place::of(entry));
        self.expected = match ledger.outcomes.allowed {
            // A client need not show how a turn ended that a task began, so only two successes leave no doubt.
            allowed if message.answers_no_prompt() => {
                self.expected.take().filter(|(_, reasons)| reasons.is_none() && allowed == [TurnOutcome::Success])
            }
            [TurnOutcome::Success] => Some((Place::of(entry), None)),
            [TurnOutcome::Error] => {
                let reasons = message.reasons();
                let reasons = reasons.iter().map(|reason| &**reason).chain(limit).map(str::to_owned);
                Some((Place::of(entry), Some(reasons.collect())))
            }
            _ => None,
        };
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let on_screen = || moment.screen?.text.lines().find(|line| line.contains(DIAGNOSTIC));
        let earlier = std::mem::replace(&mut self.earlier, moment.view.error.clone());
        if let Some((place, shown)) = self
            .stopped
            .as_ref()
            .zip(moment.view.error.as_deref().or_else(on_screen))
            .filter(|_| moment.is_after_result)
        {
            let both = ["no `error`".into(), quoted(shown)];
            if shown.contains(DIAGNOSTIC) {
                moment.report_at(tally, place, "the CLI's own diagnostic is shown as an error after Stop", both, false);
            } else if trouble::blames_stop(shown) && earlier.as_deref() != Some(shown) {
                moment.report_at(tally, place, "a turn that the person stopped is shown as a failure", both, false);
            }
        }
        let Some((place, reasons)) = self.expected.as_ref().filter(|_| moment.is_after_result) else { return };
        if let Some(words) = last_words(moment).find(|words| trouble::is_error(words)).filter(|_| !self.has_trouble) {
            let both = ["no error".into(), quoted(words)];
            moment.report_at(tally, place, "an error is shown, though nothing has failed", both, false);
        }
        // `nothing-dropped` looks for the reason on a screen.
        if moment.screen.is_some() && moment.view.error.is_none() {
            return tally.checks += u64::from(reasons.is_some());
        }
        let shown = moment.view.error.as_deref().unwrap_or("").trim();
        // With prompts queued, the client may have gone on to the next turn.
        if shown.is_empty() && (reasons.is_none() || !moment.is_idle) {
            return;
        }
        tally.checks += 1;
        let says_success =
            |text: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("success"));
        let letters = Letters::new(shown);
        let message = match reasons {
            None => "an error is shown after a turn that succeeded",
            Some(reasons) if says_success(shown) && !reasons.iter().any(|it| says_success(it)) => {
                "a failure's reason is shown as `success`"
            }
            Some(reasons) if reasons.is_empty() || reasons.iter().any(|it| letters.holds(heart_of(it))) => return,
            Some(_) => "the view's `error` lacks the CLI's reason",
        };
        let wanted = reasons
            .iter()
            .flatten()
            .next()
            .map_or("no `error`".into(), |it| format!("{} in `error`", quoted(heart_of(it))));
        moment.report_at(
            tally,
            place,
            message,
            [wanted, if shown.is_empty() { "none".into() } else { quoted(shown) }],
            false,
        );
    }
}

/// Whether the entry is a plain part of a turn that goes well.
fn is_routine(entry: &Entry, ledger: &Ledger) -> bool {
    let Some((side, message)) = entry.message() else {
        return !matches!(entry.record, Record::Line(_) | Record::Broken(_) | Record::Signal(_) | Record::Exit(_));
    };
    let is_plain = match &message.body {
        Body::Stream(_) | Body::System(System::Init | System::Status(_) | System::ThinkingTokens { .. }) => true,
        Body::Assistant(assistant) => !assistant.is_synthetic(),
        Body::User(user) => !user.parts.iter().any(|part| matches!(part, Part::ToolResult(_))),
        Body::Request(request) => *request.subtype == *"initialize",
        Body::Response(response) => response.succeeded,
        Body::Result(_) => ledger.outcomes.allowed == [TurnOutcome::Success],
        _ => false,
    };
    is_plain && (side == Side::Client || message.oddities.is_empty())
}

/// What the client says below its last block, unless that may be a part of the conversation.
fn last_words<'a>(moment: &Moment<'a>) -> impl Iterator<Item = &'a str> {
    let blocks = moment.view.blocks.iter().rev();
    let notes = blocks.take_while(|it| it.kind == BlockKind::Note).map(|note| &*note.text);
    let is_plain = moment.alignment.expected.iter().all(|it| it.need != Need::MustNot && !it.text.contains("rror"));
    notes.chain(moment.screen.into_iter().flat_map(|screen| screen.below.lines())).filter(move |_| is_plain)
}
