use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;
use crate::protocol::Oddity;

#[derive(Clone, Default)]
pub struct NothingDropped {
    /// The permission requests of the last view.
    asked: Vec<String>,
}

impl Rule for NothingDropped {
    const ABOUT: About = About {
        name: "nothing-dropped",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Tools, Shows::Permissions],
        broken_when: "The CLI sends a message, system subtype, stream event, delta, content block or request of no \
            known kind; or a prompt, text, tool call, tool result or permission request on the wire is missing from the view, \
            or its text is cut short. That takes in the tools that the API runs. \
            A program that takes one prompt does not print the final answer, or the reason of a failure. A screen \
            does not tell of a failure. Either runs an answer's words together.",
        but_not: "Unknown fields. Kinds listed under `known` in conform.toml. Blocks that were retried or superseded. \
            A tool's result that is cut short.",
        why: "What a client has no case for, the user never sees.",
        fix: "Show all of it, untrimmed, or show that something unknown came. Once your client handles a new kind, add \
            it to `known` in conform.toml.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if side != Side::Cli || tally.passes(message.oddities.is_empty()) {
            return;
        }
        for oddity in &message.oddities {
            if let Oddity::Unknown { name, span } = oddity
                && !ledger.known.contains(name)
            {
                let message = format!("the CLI sent {}, which is of no known kind", quoted(name));
                tally.report(Blame::Cli, Place::new(entry, *span), message).label("a client may drop this");
            }
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let is_asking = if moment.is_live {
            moment.ledger.permissions().next().is_some() && !moment.is_midway && !moment.ledger.is_stopping()
        } else {
            moment.ledger.is_asking
        };
        let screen = moment.screen.filter(|screen| !screen.is_output);
        let is_owed = moment.profile.shows(Shows::Permissions) || (screen.is_some() && moment.is_live);
        let is_shown = !moment.view.permissions.is_empty() || screen.is_some_and(|screen| screen.asks);
        if is_asking && moment.line_kind.is_some() && is_owed && !tally.passes(is_shown) {
            let (view, label) = match screen {
                Some(_) => ("screen", "the screen should ask about this call, and has no question near its name"),
                None => ("view", "the view should have its `request_id` in `permissions`, and has none"),
            };
            let message = format!("a permission request is missing from the {view}");
            tally.report(Blame::Client, moment.place.clone(), message).label(label);
        }
        self.judge_earlier_permissions(moment, tally);
        for mismatch in
            moment.check(tally, |expected| matches!(expected.class, Class::Prompt | Class::Text | Class::Tool))
        {
            match (&mismatch.kind, mismatch.expected.class) {
                (MismatchKind::Missing, Class::Prompt) => {
                    moment.report(tally, mismatch, "a prompt is missing from the view")
                }
                (MismatchKind::Missing, Class::Text) => moment.report(tally, mismatch, "text is missing from the view"),
                (MismatchKind::Missing, _) => moment.report(tally, mismatch, "a tool call is missing from the view"),
                (MismatchKind::Cut(_), _) => moment.report(tally, mismatch, "text is cut short in the view"),
                (MismatchKind::Glued(_), _) => moment.report(tally, mismatch, "spaces between words are missing"),
                (MismatchKind::NotPrinted, _) => {
                    moment.report(tally, mismatch, "the final answer is missing from stdout")
                }
                (MismatchKind::ReasonNotPrinted, _) if !moment.is_printed() => {
                    moment.report(tally, mismatch, "the turn failed, and the screen does not tell of it")
                }
                (MismatchKind::ReasonNotPrinted, _) => {
                    moment.report(tally, mismatch, "the turn failed, and neither stdout nor stderr says why")
                }
                (MismatchKind::NoResult, _) => moment.report(tally, mismatch, "a tool result is missing from the view"),
                _ => {}
            }
        }
    }
}

impl NothingDropped {
    /// A request that was shown must outlast the coming and going of others.
    fn judge_earlier_permissions(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { view, ledger, profile, .. } = moment;
        let before = std::mem::replace(&mut self.asked, view.permissions.clone());
        let is_due = (moment.is_live || ledger.is_asking || ledger.withdrawn.is_some()) && moment.line_kind.is_some();
        // A client may close its dialogs as soon as it stops the turn.
        if !is_due || ledger.is_stopping() || !profile.shows(Shows::Permissions) {
            return;
        }
        let now: FxHashSet<_> = view.permissions.iter().collect();
        for id in before.iter().filter(|id| ledger.cli_requests.contains_key(*id)) {
            if !tally.passes(now.contains(id)) {
                tally
                    .report(Blame::Client, moment.place.clone(), "a permission request that still waits left the view")
                    .label(format!("after this line, {} is gone from `permissions`", quoted(id)));
            }
        }
    }
}
