use crate::capture::Exit;
use crate::check::rules::prelude::*;
use crate::protocol::wording;

#[derive(Default)]
pub struct StartFailed {
    stderr: Vec<String>,
    first: Option<Place>,
}

impl Rule for StartFailed {
    const ABOUT: About = About {
        name: "start-failed",
        level: Error,
        judges: &[],
        broken_when: "The CLI exited before it wrote a message, or with nothing but a failed `result`. The client is at \
            fault if the CLI's reason is about the arguments.",
        but_not: "A run for `--version`, `--help` or a subcommand. After the client sent a signal, or a line that \
            the CLI rejects. A spare process that the client closed unused.",
        why: "The reason is only on stderr, so a client that reads only stdout shows nothing.",
        fix: "Show the CLI's stderr when it exits early, and check the arguments against this release.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        if !ledger.startup.has_begun()
            && let Record::Line(line) = &entry.record
            && line.side == Side::Stderr
            && self.stderr.len() < 5
            && !line.bytes.trim_ascii().is_empty()
        {
            self.stderr.push(crate::text::clipped(String::from_utf8_lossy(line.bytes).trim(), 200));
            self.first.get_or_insert_with(|| Place::of(entry));
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some((exit, place)) =
            ledger.exit.as_ref().filter(|_| ledger.header.is_session() && !is_clients_line(ledger, &self.stderr))
        else {
            return;
        };
        let was_unused = ledger.eof.is_some() && !ledger.client_spoke && !ledger.header.reads_plain_prompt();
        if !tally.passes(!ledger.startup.is_refusal(exit) || (was_unused && *exit == Exit::Code(0))) {
            let reason = if self.stderr.is_empty() { "its stderr is empty".into() } else { self.stderr.join(" ") };
            let blame =
                if wording::blames_arguments(&reason, &ledger.header.argv) { Blame::Client } else { Blame::Cli };
            let finding = tally.report(blame, place.clone(), format!("the CLI did not start: {reason}"));
            finding.label(format!("it ended here, with {exit}"));
            if let Some(first) = &self.first {
                finding.related(first, "its stderr");
            }
        }
    }
}

/// Whether the CLI stopped at a line of the client's, which another rule has reported.
fn is_clients_line(ledger: &Ledger, stderr: &[String]) -> bool {
    ledger.is_damaged(Side::Client, 0) && !stderr.iter().any(|line| line.contains("--"))
}
