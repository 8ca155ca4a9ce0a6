use super::hang;
use crate::capture::Exit;
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ExitUnexplained {
    /// The last `result`, and whether its turn failed.
    result: Option<(Place, bool)>,
    /// The first line of stderr since then.
    stderr: Option<Place>,
    /// The client's last word was `end_session` or a slash command.
    may_be_asked: bool,
    /// When the CLI was last free to exit, and how long it then took.
    free_at: Option<u64>,
    lingered: u64,
}

impl Rule for ExitUnexplained {
    const ABOUT: About = About {
        name: "exit-unexplained",
        level: Error,
        judges: &[],
        broken_when: "With no turn open, the CLI dies, exits with a status other than 0 after a success, or exits \
            while its stdin is still open.",
        but_not: "Status 1 after a turn that failed or was interrupted. After the client sent a signal, `end_session` \
            or a line that the CLI rejects. It is a warning if the status is 0, or stderr may give the reason.",
        why: "A client reports finished work as failed, or sends its next prompt to a process that is gone.",
        fix: "Take a turn's outcome from its `result`. Watch for the exit between turns too, and resume the session \
            for the next prompt.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        match &entry.record {
            Record::Line(line) if line.side == Side::Stderr && !line.bytes.trim_ascii().is_empty() => {
                self.stderr.get_or_insert_with(|| Place::of(entry));
            }
            Record::Eof => self.free_at = entry.time,
            Record::Exit(_) => {
                self.lingered = entry.time.zip(self.free_at).map_or(0, |(now, then)| now.saturating_sub(then))
            }
            _ => {}
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        match (&message.body, side) {
            (Body::Result(result), Side::Cli) => {
                // The status may follow the prompt's own result, and not one that came after it.
                let is_extra = ledger.is_lone_result() || message.answers_no_prompt();
                let has_failed = result.failed() || (is_extra && matches!(self.result, Some((_, true))));
                self.result = Some((Place::bare(entry.file, entry.line), has_failed));
                (self.stderr, self.free_at) = (None, entry.time);
            }
            (Body::User(user), Side::Client) => self.may_be_asked = user.command().is_some(),
            (Body::Request(request), Side::Client) => self.may_be_asked |= &*request.subtype == "end_session",
            _ => {}
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some((exit, place)) = ledger.exit.as_ref().filter(|_| ledger.startup.has_begun()) else { return };
        let is_released = ledger.eof.is_some() || ledger.header.reads_plain_prompt();
        let has_failed = matches!(self.result, Some((_, true)));
        let is_explained = match exit {
            Exit::Code(0) => is_released || self.may_be_asked || !ledger.is_whole(),
            Exit::Code(code) => *code == 1 && has_failed,
            // `hang` reports a CLI that would not exit.
            Exit::Signal(_) => is_released && self.result.is_some() && self.lingered >= hang::AT_ONCE,
        };
        // A turn, a request or a line that was left unfinished has a finding of its own.
        let is_unfinished = ledger.turn.is_some()
            || !ledger.client_requests.is_empty()
            || ledger.cli_requests.values().any(|request| request.needs_answer())
            || ledger.is_damaged(Side::Client, 0)
            || ledger.is_damaged(Side::Cli, ledger.result_at);
        if tally.passes(is_explained || is_unfinished || ledger.signalled) {
            return;
        }
        let when = match &self.result {
            _ if !is_released => "between turns, with its stdin still open",
            Some((_, false)) => "after a turn that succeeded",
            _ => "with no turn open",
        };
        let severity = if *exit == Exit::Code(0) || self.stderr.is_some() { Warning } else { Error };
        let finding = tally.report_as(severity, Blame::Cli, place.clone(), format!("the CLI ended with {exit} {when}"));
        finding.label("nothing on the wire explains this");
        match (&self.stderr, &self.result) {
            (Some(stderr), _) => _ = finding.related(stderr, "its stderr"),
            (None, Some((result, _))) => _ = finding.related(result, "the last `result`"),
            (None, None) => {}
        }
    }
}
