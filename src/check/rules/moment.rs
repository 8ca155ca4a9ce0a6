//! What the rules about the client are given, and how they word what they find.

use super::ledger::{Class, CompactingFlag, Gap, Ledger, Owed, Shortfall};
use super::prelude::quoted;
use super::{Blame, Place, Profile, Tally};
use crate::check::view::View;

/// What a client showed at a moment that matters, beside what it should have.
pub struct Moment<'a> {
    pub view: &'a View,
    pub profile: &'a Profile,
    pub ledger: &'a Ledger,
    /// The last line that the client was given.
    pub place: &'a Place,
    /// That line, or what happened after it: "ten minutes of silence".
    pub after: &'static str,
    /// The kind of that line, if nothing happened after it.
    pub line_kind: Option<&'static str>,
    pub flag: &'a CompactingFlag,
    /// Nothing is under way, so the client may not look busy.
    pub is_idle: bool,
    /// What the view must hold for the first time.
    pub newly_owed: &'a [&'a Owed],
    /// Where it falls short for the first time.
    pub gaps: &'a [Gap<'a>],
}

impl<'a> Moment<'a> {
    /// What has just happened, for a finding's message.
    pub fn cause(&self) -> &'static str {
        self.line_kind.unwrap_or(self.after.trim_end_matches(" here"))
    }

    /// Counts a check for each new debt that concerns a rule, and gives the gaps that do.
    pub fn check(&self, tally: &mut Tally, concerns: fn(&Owed) -> bool) -> impl Iterator<Item = &'a Gap<'a>> + use<'a> {
        tally.checks += self.newly_owed.iter().filter(|owed| concerns(owed)).count() as u64;
        self.gaps.iter().filter(move |gap| concerns(gap.owed))
    }

    /// Reports the wire's line, what the client should have shown, and what it did.
    pub fn report(&self, tally: &mut Tally, gap: &Gap, message: &str) {
        let owed = gap.owed;
        let under = |parent: &Option<String>| {
            parent.as_deref().map_or("no `parent`".into(), |id| format!("the `parent` {}", quoted(id)))
        };
        let wanted = match (&gap.shortfall, owed.class) {
            (Shortfall::NoResult, _) => "a `result` on the call".into(),
            (Shortfall::Misplaced(_), _) => format!("this with {}", under(&owed.parent)),
            (Shortfall::WrongCount(_), _) => format!("`tokens: {}`", owed.tokens),
            (Shortfall::Duplicated, _) => format!("{} once", quoted(&owed.text)),
            (Shortfall::Kept, _) => format!("dropped {}", quoted(&owed.text)),
            (_, Class::EmptyThinking) => "a thinking block with no text and `foldout: false`".into(),
            (_, Class::Redacted) => "a thinking block with `redacted: true`".into(),
            (_, Class::Tool) => format!("a tool block with the `id` {}", quoted(&owed.text)),
            _ => quoted(&owed.text),
        };
        let shown = match &gap.shortfall {
            Shortfall::Missing(Some(nearest)) => format!("`{nearest}`"),
            Shortfall::Missing(None) if owed.class == Class::Thinking => "no thinking with that text".into(),
            Shortfall::Missing(None) => "no such block".into(),
            Shortfall::NoResult => "none".into(),
            Shortfall::Misplaced(parent) => format!("it with {}", under(parent)),
            Shortfall::Swallowed => "it in a block with `redacted: true`".into(),
            Shortfall::WrongCount(tokens) => format!("`tokens: {tokens}`"),
            Shortfall::EmptyFoldout => "`foldout: true`".into(),
            Shortfall::Duplicated => "it twice".into(),
            Shortfall::Kept => "kept it".into(),
        };
        let place = owed.result.as_ref().filter(|_| gap.shortfall == Shortfall::NoResult).unwrap_or(&owed.place);
        let finding = tally.report(Blame::Client, place.clone(), message);
        if self.line_kind.is_some() && (place.file, place.line) == (self.place.file, self.place.line) {
            finding.label(format!("the view should have {wanted}, and has {shown}"));
        } else {
            finding.label(format!("the view should have {wanted}"));
            finding.related(self.place, format!("after {}, it has {shown}", self.after));
        }
    }
}
