//! What the rules about the client are given, and how they word what they find.

use std::ops::Range;

use serde::Serialize;

use super::align::decoration::{common_start, is_cursor};
use super::align::letters::{Letters, Wanted};
use super::align::screen::{Mark, Screen, excerpt};
use super::align::{Alignment, Mismatch, MismatchKind};
use super::ledger::{Class, CompactingFlag, ExpectedBlock, Ledger, Need};
use super::prelude::quoted;
use super::{Blame, Finding, Place, Profile, Tally};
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
    /// The client gives only visible text. The view then has one block, which holds it.
    pub screen: Option<&'a Screen<'a>>,
    /// The CLI's next line is held, and the client need not have caught up with the running turn.
    pub is_midway: bool,
    /// Something other than a line, such as a silence, may have ended the turn for the client.
    pub may_have_given_up: bool,
    /// The client has just switched to another, empty session.
    pub has_switched: bool,
    /// The view's blocks beside the wire's. It is empty if they are not compared at this moment.
    pub alignment: &'a Alignment<'a>,
    /// The view may have blocks that the alignment does not know of.
    pub is_partial: bool,
}

/// Two texts, each quoted from a little before the place where they differ.
pub fn from_difference(texts: [&str; 2]) -> [String; 2] {
    let same = &texts[0][..common_start(texts[0], texts[1])];
    let start = same.char_indices().rev().nth(20).map_or(0, |(at, _)| at);
    texts.map(|text| {
        quoted(&format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..text.ceil_char_boundary(start + 400)]))
    })
}

/// The longest start of the text that a screen has, if that is more than a few words.
fn start_on<'t>(screen: &str, text: &'t str) -> Option<&'t str> {
    let (letters, ends) = (Letters::new(screen), Vec::from_iter(text.char_indices().map(|(at, _)| at).skip(20)));
    let count = ends.partition_point(|end| !letters.copies(&Wanted::new(&text[..*end])).is_empty());
    Some(&text[..ends[count.checked_sub(1)?]])
}

/// Says what one key of the view holds, and what it should.
pub fn key_label(key: &str, expected: &impl Serialize, shown: &impl Serialize) -> String {
    let [expected, shown] = [serde_json::json!(expected), serde_json::json!(shown)].map(|json| json.to_string());
    let [expected, shown] = from_difference([&expected, &shown]);
    format!("the view's `{key}` should be {expected}, and is {shown}")
}

impl<'a> Moment<'a> {
    /// What has just happened, for a finding's message.
    pub fn cause(&self) -> &'static str {
        self.line_kind.unwrap_or(self.after.trim_end_matches(" here"))
    }

    /// The view is all that a program printed.
    pub fn is_printed(&self) -> bool {
        self.screen.is_some_and(|screen| screen.is_output)
    }

    /// Gives a new finding the screen, if there is one.
    pub fn illustrate(&self, finding: &mut Finding) {
        if let Some(screen) = self.screen {
            finding.screen.get_or_insert_with(|| screen.shown_for(&finding.place));
        }
    }

    /// The same with these bytes of it marked.
    pub fn mark(&self, finding: &mut Finding, bytes: Range<usize>, label: &'static str) {
        finding.screen = self.screen.map(|screen| excerpt(screen.text, &[Mark { bytes, label }]));
    }

    /// Counts a check for each newly expected block that concerns a rule, and gives the mismatches that do.
    pub fn check(
        &self,
        tally: &mut Tally,
        concerns: fn(&ExpectedBlock) -> bool,
    ) -> impl Iterator<Item = &'a Mismatch<'a>> + use<'a> {
        tally.checks += self.alignment.newly_expected.iter().filter(|expected| concerns(expected)).count() as u64;
        self.alignment.mismatches.iter().filter(move |mismatch| concerns(mismatch.expected))
    }

    /// Reports the wire's line, what the client should have shown, and what it did.
    pub fn report(&self, tally: &mut Tally, mismatch: &Mismatch, message: &str) {
        let Mismatch { expected, kind } = *mismatch;
        let under =
            |parent: Option<&str>| parent.map_or("no `parent`".into(), |id| format!("the `parent` {}", quoted(id)));
        let whole = match expected.class {
            Class::EmptyThinking => "a thinking block with no text and `foldout: false`".into(),
            Class::Redacted => "a thinking block with `redacted: true`".into(),
            Class::Tool if self.screen.is_some() => {
                format!(
                    "the name or the input of a call of {}",
                    quoted(expected.call.as_ref().map_or("", |it| &it.name))
                )
            }
            Class::Tool => format!("a tool block with the `id` {}", quoted(&expected.text)),
            _ => quoted(&expected.text),
        };
        let both = match kind {
            MismatchKind::Missing | MismatchKind::NotPrinted if let Some(screen) = self.screen => {
                match expected.class.is_prose().then(|| start_on(screen.text, &expected.text)).flatten() {
                    Some(same) => {
                        let [wanted, start] = from_difference([&expected.text, same]);
                        [wanted, format!("it only up to {start}")]
                    }
                    None => [whole, "it nowhere".into()],
                }
            }
            MismatchKind::Missing => [whole, "no such block".into()],
            MismatchKind::Cut(shown) | MismatchKind::Altered(shown) | MismatchKind::Glued(shown) => {
                from_difference([&expected.text, shown])
            }
            MismatchKind::AddedBefore(more) => [whole, format!("{} before it", quoted(more))],
            MismatchKind::AddedAfter(more) => [whole, format!("{} after it", quoted(more))],
            MismatchKind::NoResult => ["a `result` on the call".into(), "none".into()],
            MismatchKind::Misplaced(parent) => {
                [format!("this with {}", under(expected.parent.as_deref())), format!("it with {}", under(parent))]
            }
            MismatchKind::Misattributed(kind) => {
                [format!("no block of the kind {} with {whole}", serde_json::json!(kind)), "one".into()]
            }
            MismatchKind::InRedacted => [whole, "it in a block with `redacted: true`".into()],
            MismatchKind::WrongCount(tokens) => [expected.tokens, tokens].map(|count| format!("`tokens: {count}`")),
            MismatchKind::EmptyFoldout => [whole, "`foldout: true`".into()],
            MismatchKind::Duplicated => [format!("{whole} once"), "it twice".into()],
            MismatchKind::Kept => [format!("dropped {whole}"), "kept it".into()],
            MismatchKind::NotPrinted | MismatchKind::ReasonNotPrinted => [whole, "it nowhere".into()],
        };
        // A client that lags may still show a draft, with its cursor, that the wire has since replaced.
        let has_replaced =
            || self.alignment.expected.iter().any(|it| it.need == Need::MustNot && it.class == expected.class);
        let is_lasting = match kind {
            // A screen may be caught while it is drawn.
            MismatchKind::Duplicated => self.screen.is_none_or(|screen| screen.is_output),
            MismatchKind::Misattributed(_) | MismatchKind::Misplaced(_) => true,
            MismatchKind::Altered(text) | MismatchKind::AddedBefore(text) | MismatchKind::AddedAfter(text) => {
                !is_cursor(text) && !has_replaced()
            }
            _ => false,
        };
        let result = expected.result().filter(|_| kind == MismatchKind::NoResult);
        self.report_at(tally, result.map_or(&expected.place, |result| &result.place), message, both, is_lasting);
    }

    /// The same in a rule's own words. A fault that an earlier view had too is not reported again.
    pub fn report_at(
        &self,
        tally: &mut Tally,
        place: &Place,
        message: &str,
        [wanted, shown]: [String; 2],
        is_lasting: bool,
    ) {
        if !tally.is_news((place.file, place.line, message)) {
            return;
        }
        let view = if self.screen.is_some() { "the screen" } else { "the view" };
        let finding = tally.report(Blame::Client, place.clone(), message.replace("the view", view));
        finding.may_be_lag = !is_lasting;
        if self.is_printed() {
            finding.label(format!("the output should have {wanted}, and has {shown}"));
        } else if self.line_kind.is_some() && (place.file, place.line) == (self.place.file, self.place.line) {
            finding.label(format!("{view} should have {wanted}, and has {shown}"));
        } else {
            finding.label(format!("{view} should have {wanted}"));
            finding.related(self.place, format!("after {}, it has {shown}", self.after));
        }
    }
}
