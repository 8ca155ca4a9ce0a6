//! What the rules about the client are given, and how they word what they find.

use serde::Serialize;

use super::align::{Mismatch, MismatchKind, Surplus};
use super::ledger::{Class, CompactingFlag, ExpectedBlock, Ledger};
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
    /// The last turn ended with a `result`, and nothing has begun or ended since.
    pub is_after_result: bool,
    /// It is a look at a live client, and so may come after any line.
    pub is_live: bool,
    /// The view is one block that holds a program's stdout.
    pub is_printed: bool,
    /// What the view must hold for the first time.
    pub newly_expected: &'a [&'a ExpectedBlock],
    /// Where it differs for the first time.
    pub mismatches: &'a [Mismatch<'a>],
    /// The view's blocks that match nothing on the wire, if that can be told at this moment.
    pub surplus: Option<&'a [Surplus<'a>]>,
}

/// Says what one key of the view holds, and what it should.
pub fn key_label(key: &str, expected: &impl Serialize, shown: &impl Serialize) -> String {
    let [expected, shown] =
        [serde_json::json!(expected), serde_json::json!(shown)].map(|json| quoted(&json.to_string()));
    format!("the view's `{key}` should be {expected}, and is {shown}")
}

impl<'a> Moment<'a> {
    /// What has just happened, for a finding's message.
    pub fn cause(&self) -> &'static str {
        self.line_kind.unwrap_or(self.after.trim_end_matches(" here"))
    }

    /// Counts a check for each newly expected block that concerns a rule, and gives the mismatches that do.
    pub fn check(
        &self,
        tally: &mut Tally,
        concerns: fn(&ExpectedBlock) -> bool,
    ) -> impl Iterator<Item = &'a Mismatch<'a>> + use<'a> {
        tally.checks += self.newly_expected.iter().filter(|expected| concerns(expected)).count() as u64;
        self.mismatches.iter().filter(move |mismatch| concerns(mismatch.expected))
    }

    /// Reports the wire's line, what the client should have shown, and what it did.
    pub fn report(&self, tally: &mut Tally, mismatch: &Mismatch, message: &str) {
        let expected = mismatch.expected;
        let under = |parent: &Option<String>| {
            parent.as_deref().map_or("no `parent`".into(), |id| format!("the `parent` {}", quoted(id)))
        };
        let wanted = match (&mismatch.kind, expected.class) {
            (MismatchKind::NoResult, _) => "a `result` on the call".into(),
            (MismatchKind::Misplaced(_), _) => format!("this with {}", under(&expected.parent)),
            (MismatchKind::WrongCount(_), _) => format!("`tokens: {}`", expected.tokens),
            (MismatchKind::Duplicated, _) => format!("{} once", quoted(&expected.text)),
            (MismatchKind::Kept, _) => format!("dropped {}", quoted(&expected.text)),
            (_, Class::EmptyThinking) => "a thinking block with no text and `foldout: false`".into(),
            (_, Class::Redacted) => "a thinking block with `redacted: true`".into(),
            (_, Class::Tool) => format!("a tool block with the `id` {}", quoted(&expected.text)),
            _ => quoted(&expected.text),
        };
        let shown = match &mismatch.kind {
            MismatchKind::Missing(Some(nearest)) => format!("`{nearest}`"),
            MismatchKind::Missing(None) if expected.class == Class::Thinking => "no thinking with that text".into(),
            MismatchKind::Missing(None) => "no such block".into(),
            MismatchKind::NoResult => "none".into(),
            MismatchKind::NotPrinted | MismatchKind::ReasonNotPrinted => "it nowhere".into(),
            MismatchKind::Misplaced(parent) => format!("it with {}", under(parent)),
            MismatchKind::InRedacted => "it in a block with `redacted: true`".into(),
            MismatchKind::WrongCount(tokens) => format!("`tokens: {tokens}`"),
            MismatchKind::EmptyFoldout => "`foldout: true`".into(),
            MismatchKind::Duplicated => "it twice".into(),
            MismatchKind::Kept => "kept it".into(),
        };
        let place =
            expected.result.as_ref().filter(|_| mismatch.kind == MismatchKind::NoResult).unwrap_or(&expected.place);
        let finding = tally.report(Blame::Client, place.clone(), message);
        finding.may_be_lag = mismatch.kind != MismatchKind::Duplicated;
        if self.is_printed {
            finding.label(format!("the output should have {wanted}, and has {shown}"));
        } else if self.line_kind.is_some() && (place.file, place.line) == (self.place.file, self.place.line) {
            finding.label(format!("the view should have {wanted}, and has {shown}"));
        } else {
            finding.label(format!("the view should have {wanted}"));
            finding.related(self.place, format!("after {}, it has {shown}", self.after));
        }
    }
}
