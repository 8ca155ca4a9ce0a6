use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct Stall {
    previous: Place,
}

impl Rule for Stall {
    const ABOUT: About = About {
        name: "stall",
        level: Warning,
        judges: &[],
        broken_when: "An open turn is silent for ten minutes.",
        but_not: "While the CLI waits for the client, or for as long as it announced in `system/api_retry`. \
            Files with no times.",
        why: "A client with no time-out looks busy for ever.",
        fix: "End the turn after ten minutes of silence, unless a permission waits.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if entry.time.is_none() {
            return;
        }
        tally.checks += u64::from(ledger.turn.is_some());
        if let Some(silence) = ledger.silence {
            tally
                .report(Blame::Cli, Place::of(entry), "a turn was silent for ten minutes or more")
                .label(format!("{} minutes later", silence / 60_000))
                .related(&self.previous, "the line before");
        }
        (self.previous.file, self.previous.line) = (entry.file, entry.line);
    }
}
