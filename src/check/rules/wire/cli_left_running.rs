use crate::capture::{Lapse, Remark};
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct CliLeftRunning;

impl Rule for CliLeftRunning {
    const ABOUT: About = About {
        name: "cli-left-running",
        level: Error,
        judges: &[],
        broken_when: "Under `conform test`, a CLI still runs after the client has closed.",
        but_not: "A CLI that ends within `--timeout` of the last thing that the client did to it.",
        why: "It holds its memory and its session, and may go on running tools, with no one to see or stop it.",
        fix: "Close its stdin. If it is still there a few seconds later, send SIGTERM, and then SIGKILL. Exit only \
            once it has gone.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, tally: &mut Tally) {
        tally.checks += u64::from(matches!(entry.record, Record::Exit(_)));
    }

    fn remark(&mut self, remark: &Remark, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if *remark == Remark::Lapse(Lapse::LeftRunning) {
            let finding = tally.report(Blame::Client, Place::of(entry), "the client closed, and left the CLI running");
            finding.label("conform had to kill it");
            if let Some((eof, _)) = &ledger.eof {
                finding.related(eof, "its stdin closed here");
            }
        }
    }
}
