use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct StdinClosedEarly {
    /// The first request that the CLI gave up after stdin was closed.
    withdrawn: Option<Place>,
}

impl Rule for StdinClosedEarly {
    const ABOUT: About = About {
        name: "stdin-closed-early",
        level: Warning,
        judges: &[],
        broken_when: "The client closed stdin while the CLI still needed an answer, and the CLI went on without it.",
        but_not: "Closing stdin in a turn that asks nothing more of the client.",
        why: "Permissions, hooks and in-process tools fail from then on.",
        fix: "Keep stdin open until the last `result`.",
    };

    #[inline]
    fn message(&mut self, _: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        // With stdin closed already, the CLI does not ask, and only the tool's result tells that it needed to.
        for part in message.parts().iter().filter(|_| ledger.eof.is_some()) {
            if let Part::ToolResult(result) = part
                && result.is_error
                && result.text().contains("Tool permission request failed")
            {
                self.withdrawn.get_or_insert_with(|| Place::new(entry, result.id.span));
            }
        }
        if matches!(message.body, Body::Cancel(_))
            && ledger.eof.is_some()
            && ledger.turn.as_ref().is_some_and(|turn| !turn.is_interrupted)
        {
            self.withdrawn = self.withdrawn.take().or(ledger.withdrawn.clone());
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some((eof, _)) = ledger.eof.as_ref().filter(|_| !ledger.signalled) else { return };
        tally.checks += 1;
        let open = ledger.cli_requests.values().filter(|request| ledger.was_cut_off(request));
        let first = open.min_by_key(|request| request.since).map(|request| &request.place);
        if let Some(request) = first.or(self.withdrawn.as_ref()).or(ledger.answered_after_eof.as_ref()) {
            tally
                .report(Blame::Client, eof.clone(), "stdin was closed while the CLI still needed an answer")
                .label("closed here")
                .related(request, "needed here");
        }
    }
}
