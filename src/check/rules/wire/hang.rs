use rustc_hash::FxHashMap;

use crate::capture::Exit;
use crate::check::rules::prelude::*;

/// How many milliseconds of waiting make a hang, for what takes the other side no work, for an answer, and for a turn.
pub(super) const AT_ONCE: u64 = 30_000;
const FOR_ANSWER: u64 = 60_000;
const FOR_TURN: u64 = 120_000;

/// How long a tool call that names no timeout, or a compaction, may add to that.
const FOR_WORK: u64 = 120_000;

#[derive(Default)]
pub struct Hang {
    /// The last line that moved the session on, and when the next one became due.
    last: Place,
    quiet_since: u64,
    /// The time that each open call may take.
    calls: FxHashMap<String, u64>,
    is_compacting: bool,
    /// A line of the client's that has no newline yet.
    unfinished: Option<Place>,
    /// The CLI had long been silent when the client closed stdin, before any message.
    was_closed_late: bool,
    /// `stall` has reported this silence.
    is_stalled: bool,
    has_judged: bool,
}

struct Wait<'a> {
    blame: Blame,
    message: String,
    place: &'a Place,
    since: u64,
    limit: u64,
}

impl Rule for Hang {
    const ABOUT: About = About {
        name: "hang",
        level: Error,
        judges: &[],
        broken_when: "The client ended the CLI with a signal while one side had long been waiting for the other: 30 \
            seconds for the start, the exit or the response to an interrupt, a minute for another answer, or two \
            minutes for the next line of a turn.",
        but_not: "A session that was idle. A wait that the CLI announced, and the time that a running tool or a \
            compaction may take. Files with no times.",
        why: "The signal hides the fault from the other rules, and the user saw only a spinner.",
        fix: "Answer every request, end each line with a newline, and close stdin if the prompt is an argument. If \
            the CLI is at fault, give up after a time, and keep what it has sent.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if let Record::Start(_) = entry.record {
            self.last = Place::of(entry);
        }
        let Some(now) = entry.time else { return };
        self.is_stalled |= ledger.silence.is_some();
        let message = entry.message().map(|(_, message)| message);
        let is_progress = match &entry.record {
            Record::Signal(name) if ledger.exit.is_none() => {
                return self.judge(&format!("the client sent {}", quoted(name)), now, entry, ledger, tally);
            }
            // A turn or a request that is open at such an exit has a finding of its own.
            Record::Exit(Exit::Signal(name)) if ledger.result_at > 0 && ledger.turn.is_none() => {
                if !ledger.signalled && !ledger.awaits_client() && ledger.client_requests.is_empty() {
                    self.judge(&format!("{} ended the CLI", quoted(name)), now, entry, ledger, tally);
                }
                return;
            }
            Record::Line(line) if line.side != Side::Stderr => {
                if line.side == Side::Client {
                    self.unfinished = (!line.newline).then(|| Place::of(entry));
                }
                message.is_none_or(|message| moves_on(line.side, message, ledger))
            }
            // A client that gives up closes stdin just before it sends the signal.
            Record::Eof => {
                self.was_closed_late = !ledger.cli_spoke && now.saturating_sub(self.quiet_since) >= AT_ONCE;
                if ledger.cli_spoke { ledger.turn.is_none() && !is_one_shot(ledger) } else { !self.was_closed_late }
            }
            _ => false,
        };
        if is_progress {
            let due = now.saturating_add(message.and_then(Message::announced_wait).unwrap_or(0));
            let ends_wait = message.is_none_or(|it| matches!(it.body, Body::Stream(_) | Body::Result(_)));
            self.quiet_since = if ends_wait { due } else { due.max(self.quiet_since) };
            (self.last, self.is_stalled) = (Place::bare(entry.file, entry.line), false);
        }
    }

    #[inline]
    fn message(&mut self, _: Side, message: &Message, _: &Entry, _: &Ledger, _: &mut Tally) {
        match &message.body {
            Body::System(System::Status(status)) => self.is_compacting = status.as_deref() == Some("compacting"),
            Body::Result(_) => (self.calls, self.is_compacting) = Default::default(),
            _ => {}
        }
        for part in message.parts() {
            match part {
                Part::ToolUse(call) => {
                    let timeout = call.input.and_then(|input| input.get("timeout")?.json.parse().ok());
                    self.calls.insert(call.id.to_string(), timeout.unwrap_or(FOR_WORK));
                }
                Part::ToolResult(result) => drop(self.calls.remove(&*result.id)),
                _ => {}
            }
        }
    }
}

/// Whether a message gives the CLI its next thing to do, or shows that it is at work. In a turn that is stuck, the
/// client's prompts and requests, and the answers to those, do neither.
#[inline]
fn moves_on(side: Side, message: &Message, ledger: &Ledger) -> bool {
    let is_mid_turn = ledger.turn.as_ref().is_some_and(|turn| turn.since < ledger.now);
    match (&message.body, side) {
        (Body::Other, _) if message.kind.as_deref() == Some("keep_alive") => false,
        (Body::Other, _) if message.kind.as_deref() == Some("command_lifecycle") => !is_mid_turn,
        (Body::User(_) | Body::Request(_), Side::Client) | (Body::Response(_), Side::Cli) => !is_mid_turn,
        _ => true,
    }
}

/// Whether the CLI takes one prompt, as an argument or as plain text, and then exits.
fn is_one_shot(ledger: &Ledger) -> bool {
    ledger.header.reads_plain_prompt() && ledger.header.flag("--output-format") == Some("stream-json")
}

impl Hang {
    fn judge(&mut self, ending: &str, now: u64, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        // `stall` and the rules about the client's lines have named these causes already.
        let is_explained = self.is_stalled || ledger.is_damaged(Side::Client, ledger.result_at);
        if self.has_judged || is_explained {
            return;
        }
        tally.checks += 1;
        let mut waits = self.waits(ledger);
        waits.retain(|wait| wait.blame != Blame::Cli || !ledger.has_injected_loss);
        let Some(wait) = waits.into_iter().find(|wait| now.saturating_sub(wait.since) >= wait.limit) else { return };
        let seconds = (now - wait.since) / 1000;
        let later = if seconds < 120 { format!("{seconds} seconds") } else { format!("{} minutes", seconds / 60) };
        tally
            .report(wait.blame, wait.place.clone(), wait.message)
            .label("the wait began here")
            .related(&Place::of(entry), format!("{later} later {ending}"));
        self.has_judged = true;
    }

    /// What each side is waiting for, the likeliest cause first.
    fn waits<'a>(&'a self, ledger: &'a Ledger) -> Vec<Wait<'a>> {
        let after_last = |blame, message: &str, limit| Wait {
            blame,
            message: message.into(),
            place: &self.last,
            since: self.quiet_since,
            limit,
        };
        if let Some(place) =
            self.unfinished.as_ref().filter(|_| ledger.eof.is_none() && !ledger.header.reads_plain_prompt())
        {
            let message = "the CLI was waiting for the newline at the end of the client's line";
            return vec![Wait { place, ..after_last(Blame::Client, message, AT_ONCE) }];
        }
        let (open, blame, asker) = if ledger.awaits_client() {
            (&ledger.cli_requests, Blame::Client, Blame::Cli)
        } else {
            (&ledger.client_requests, Blame::Cli, Blame::Client)
        };
        // An answer under the wrong id is `control-orphan`'s to report.
        let open = open
            .values()
            .filter(|it| it.needs_answer() && ledger.stray_answer_at < it.since && !ledger.was_cut_off(it));
        let open =
            open.filter(|it| !ledger.may_be_cancelled(it, if asker == Blame::Cli { Side::Cli } else { Side::Client }));
        let request = open.min_by_key(|request| request.since).and_then(|request| {
            Some(Wait {
                blame,
                message: format!("{asker} was waiting for {blame} to answer {}", quoted(&request.subtype)),
                place: &request.place,
                since: request.time?,
                limit: if matches!(&*request.subtype, "initialize" | "interrupt") { AT_ONCE } else { FOR_ANSWER },
            })
        });
        let is_one_shot = is_one_shot(ledger);
        let progress = if ledger.awaits_client() {
            None
        } else if ledger.turn.is_some() {
            let work = self.calls.values().copied().chain(self.is_compacting.then_some(FOR_WORK)).max().unwrap_or(0);
            Some(after_last(
                Blame::Cli,
                "the client was waiting for the CLI to go on with its turn",
                FOR_TURN.saturating_add(work),
            ))
        } else if ledger.result_at > 0 && (ledger.eof.is_some() || is_one_shot) {
            Some(after_last(Blame::Cli, "the client was waiting for the CLI to exit after its `result`", AT_ONCE))
        } else if is_one_shot && (ledger.eof.is_none() || (self.was_closed_late && !ledger.cli_spoke)) {
            Some(after_last(Blame::Client, "the CLI was waiting for the client to close stdin", AT_ONCE))
        } else {
            is_one_shot.then(|| after_last(Blame::Cli, "the client was waiting for the CLI to start", AT_ONCE))
        };
        request.into_iter().chain(progress).collect()
    }
}
