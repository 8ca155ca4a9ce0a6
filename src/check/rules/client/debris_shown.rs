use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::check::rules::align::decoration::NOTHINGS;
use crate::check::rules::prelude::*;

/// The first is what a decoder makes of broken text.
const DEBRIS: [&str; 21] = [
    "\u{fffd}",
    "[object Object]",
    "[object Promise]",
    "undefined",
    "NaN",
    "[object Response]",
    "[Object: null prototype]",
    " object at 0x",
    "<coroutine object",
    "<generator object",
    "TextBlock(text=",
    "[Ljava.lang.",
    "<nil>",
    "System.Object",
    "System.Collections.",
    "System.Text.Json.",
    "%!s(",
    "%!v(",
    "Instance of '",
    "â€",
    "Ã©",
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| AhoCorasick::new(DEBRIS).expect("a few short words"));

/// What a language printed for a value that is not text, if the text holds any.
pub fn debris_in(text: &str) -> Option<&str> {
    FINDER.find(text).map(|found| text[found.range()].trim())
}

#[derive(Clone, Default)]
pub struct DebrisShown {
    /// A bit for each kind of debris that the wire has held, or that has been reported.
    held: u32,
}

impl Rule for DebrisShown {
    const ABOUT: About = About {
        name: "debris-shown",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking, Shows::Tools, Shows::Error],
        broken_when: "A block, a tool's result or the `error` holds what a language prints for a value that is not \
            text, such as `[object Object]`, `undefined` or `<Result object at 0x…>`, or a character that was decoded \
            wrongly. Or a call's whole title or result is `None`, `null` or `nil`.",
        but_not: "Words that the wire held too.",
        why: "The user sees the client's insides in place of the content.",
        fix: "Check a value's type before you print it: a result's `content` may be a string, a list of blocks, or \
            missing. Decode whole lines as UTF-8, and not each chunk of the pipe.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        if ledger.is_brief {
            return;
        }
        let is_broken =
            entry.lone_surrogate.is_some() || (entry.message().is_none() && str::from_utf8(entry.source).is_err());
        self.held |= u32::from(is_broken || memchr::memmem::find(entry.source, br"\ufffd").is_some());
        FINDER.find_iter(entry.source).for_each(|found| self.held |= 1 << found.pattern().as_u32());
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { view, alignment, .. } = moment;
        if moment.ledger.is_brief {
            return;
        }
        tally.checks += alignment.newly_expected.len() as u64;
        for Found { expected, block, .. } in &alignment.found {
            if expected.call.is_some() && NOTHINGS.contains(&block.text.trim()) {
                let both = ["the tool's name, or a title".into(), quoted(&block.text)];
                moment.report_at(tally, &expected.place, "a missing value is shown as a call's title", both, true);
            }
            let Some((result, shown)) = expected.result().zip(block.result.as_deref().map(str::trim)) else { continue };
            if NOTHINGS.contains(&shown) && result.text.as_ref().is_none_or(|text| !text.contains(shown)) {
                let both = ["the result's text".into(), quoted(shown)];
                moment.report_at(tally, &result.place, "a missing value is shown as a tool's result", both, true);
            }
        }
        for text in view.blocks.iter().flat_map(|block| block.result.iter().chain([&block.text])).chain(&view.error) {
            for found in FINDER.find_iter(text) {
                let debris = &text[found.range()];
                // Deltas may have brought it in pieces.
                let was_sent = self.held & 1 << found.pattern().as_u32() != 0
                    || moment.ledger.streams.open().any(|draft| draft.text.contains(debris))
                    || alignment.expected.iter().any(|expected| expected.text.contains(debris));
                self.held |= 1 << found.pattern().as_u32();
                if !was_sent {
                    let around = quoted(&text[text.floor_char_boundary(found.start().saturating_sub(20))..]);
                    let message = format!("{} is shown, which the wire never held", quoted(debris.trim()));
                    let label = format!("after {}, the client shows {around}", moment.after);
                    let finding = tally.report(Blame::Client, moment.place.clone(), message).label(label).lasting();
                    if view.error.as_ref() != Some(text) {
                        moment.mark(finding, found.range(), "here");
                    }
                }
            }
        }
    }
}
