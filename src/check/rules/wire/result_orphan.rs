use crate::check::rules::Finding;
use crate::check::rules::prelude::*;
use crate::protocol::{fingerprint, release};

#[derive(Default)]
pub struct ResultOrphan {
    /// How many prompts and how many `init` lines have had no `result`. The CLI merges prompts, and holds results back.
    prompts: u64,
    inits: u64,
    last: Option<LastResult>,
    /// The main thread has sent something since then that only a turn has.
    has_work: bool,
    /// A task, or something else that starts turns by itself, has been seen.
    has_tasks: bool,
    /// A failure before any prompt, which is a refusal to start unless the session goes on.
    early: Option<Place>,
}

struct LastResult {
    line: u64,
    session: u64,
    index: Option<u64>,
    /// What it shares with its double.
    identity: u64,
    had_init: bool,
    /// Where it stands, if it came straight after a prompt.
    bare: Option<Place>,
}

impl Rule for ResultOrphan {
    const ABOUT: About = About {
        name: "result-orphan",
        level: Error,
        judges: &[],
        broken_when: "A `result` belongs to no turn: no prompt waits for one, and the CLI has begun none by itself.",
        but_not: "A result with an `origin`, or one that was held back while a task ran. A refusal to start. It is a \
            warning in a file that doesn't show how the CLI was started.",
        why: "A client takes it for the end of the next turn, and from then on shows each answer one prompt late.",
        fix: "Count a `result` only while a turn is open, and don't let it replace the outcome of the last one.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::User(_) if side == Side::Client => self.prompts += 1,
            _ if side == Side::Client || message.parent.is_some() => {}
            Body::Stream(_) | Body::Assistant(_) => self.has_work = true,
            Body::System(System::Init) => (self.inits, self.has_work) = (self.inits + 1, true),
            Body::System(System::TaskStarted { .. } | System::TaskEnded { .. }) => self.has_tasks = true,
            Body::Result(result) if ledger.same_uuid.is_none() => {
                self.judge(message, result.failed(), entry, ledger, tally)
            }
            _ => {}
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        if let Some(place) = self.early.take().filter(|_| ledger.startup.has_begun()) {
            report(place, ledger, tally);
        }
    }
}

impl ResultOrphan {
    fn judge(&mut self, result: &Message, has_failed: bool, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let (has_work, index) = (std::mem::take(&mut self.has_work), result.result_index());
        let is_unprompted = result.answers_no_prompt();
        let has_prompt = self.prompts > 0 || (self.last.is_none() && ledger.header.reads_plain_prompt());
        let own = LastResult {
            line: entry.line,
            session: fingerprint(result.session_id.as_deref().unwrap_or("")),
            index,
            identity: result.result_identity(),
            had_init: self.inits > 0,
            bare: (has_prompt && !has_work && !is_unprompted && self.inits == 0).then(|| Place::of(entry)),
        };
        let (session, identity, had_init) = (own.session, own.identity, own.had_init);
        self.prompts = self.prompts.saturating_sub(u64::from(!is_unprompted));
        self.inits = if self.has_tasks { self.inits.saturating_sub(1) } else { 0 };
        let last = self.last.replace(own);
        let since = ledger.ended.as_ref().map_or(0, |turn| turn.previous_result_at);
        let is_damaged = ledger.is_damaged(Side::Cli, since) || ledger.is_damaged(Side::Client, 0);
        // `line-doubled` and `line-lost` report a result that comes twice, and one whose number skips.
        let is_misnumbered = match &last {
            Some(last) => {
                last.identity == identity || index.zip(last.index).is_some_and(|(new, old)| new.saturating_sub(old) > 1)
            }
            None => index.is_some_and(|index| index > 0),
        };
        if tally.passes(has_prompt || is_unprompted || is_damaged || is_misnumbered || ledger.signalled) {
            return;
        }
        match last {
            // The prompt's own turn has only now ended.
            Some(LastResult { bare: Some(place), .. }) if has_work && !self.has_tasks => {
                _ = report(place, ledger, tally)
            }
            _ if has_work || had_init => {}
            None if ledger.is_whole() && has_failed => self.early = Some(Place::of(entry)),
            None if ledger.is_whole() => _ = report(Place::of(entry), ledger, tally),
            // With no prompts to count, it takes a session whose every turn begins with `init`.
            Some(last)
                if ledger.is_whole()
                    || (last.had_init
                        && last.session == session
                        && (has_failed || ledger.is_before(release::INITS_EVERY_TURN) == Some(false))) =>
            {
                report(Place::of(entry), ledger, tally)
                    .related(&Place::bare(entry.file, last.line), "the last turn ended here");
            }
            _ => {}
        }
    }
}

fn report<'t>(place: Place, ledger: &Ledger, tally: &'t mut Tally) -> &'t mut Finding {
    let severity = if ledger.is_whole() { Error } else { Warning };
    tally.report_as(severity, Blame::Cli, place, "a `result` belongs to no turn").label("nothing waits for this")
}
