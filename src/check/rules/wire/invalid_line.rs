use crate::capture::{Content, FlawKind, Form, Line};
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct InvalidLine {
    /// A line that looked spliced or cut short, whose other half may come next.
    torn_at: Option<u64>,
}

impl Rule for InvalidLine {
    const ABOUT: About = About {
        name: "invalid-line",
        level: Error,
        judges: &[],
        broken_when: "A line is not one JSON object, or is past a limit.",
        but_not: "Blank lines. It is a warning for plain text in a file that doesn't tell stdout from stderr, for \
            a record whose `from` is unknown, and for a last record that the recorder did not finish.",
        why: "A client's parser throws on it, and the message in it is lost.",
        fix: "Write each message whole, from one writer at a time. When reading, split only at `\\n`, and go on after \
            a line that doesn't parse.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let (flaw, blame) = match &entry.record {
            Record::Line(Line { side, content: Content::Invalid(flaw), .. }) => (flaw, Blame::from(*side)),
            Record::Broken(flaw) if matches!(flaw.kind, FlawKind::TooLong | FlawKind::TooDeep) => (flaw, Blame::Cli),
            Record::Broken(flaw) => (flaw, Blame::Recorder),
            Record::Line(_) => return tally.checks += 1,
            Record::Aside => return check_sender(entry, tally),
            _ => return,
        };
        let is_other_half =
            self.torn_at.take().is_some_and(|at| at + 1 == ledger.now) && flaw.kind != FlawKind::CutShort;
        if is_other_half {
            return;
        }
        tally.checks += 1;
        self.torn_at = matches!(flaw.kind, FlawKind::CutShort | FlawKind::Spliced).then_some(ledger.now);
        let may_be_stderr =
            flaw.kind == FlawKind::PlainText && (entry.form != Form::Conform || blame == Blame::Recorder);
        // The signal may have come in the middle of a write.
        let was_killed = flaw.kind == FlawKind::CutShort && ledger.signalled;
        let severity = if may_be_stderr || was_killed || flaw.kind == FlawKind::Unfinished { Warning } else { Error };
        let finding = tally.report_as(severity, blame, Place::new(entry, flaw.span), format!("the line {}", flaw.kind));
        finding.label(if may_be_stderr { "this may be from stderr" } else { "reading stopped here" });
    }
}

fn check_sender(entry: &Entry, tally: &mut Tally) {
    if let Some(from) = entry.unknown_sender() {
        let message = format!("a record from {} was skipped", quoted(&from));
        let finding = tally.report_as(Warning, Blame::Recorder, Place::new(entry, from.span), message);
        finding.label("the senders are `client`, `cli`, `stderr` and `api`");
    }
}
