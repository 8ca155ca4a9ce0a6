//! Tells what is left of a view once each expected block has its spot: decoration, or which fault.

use super::claims::{Claims, Unclaimed};
use super::decoration::{common_start, is_cursor, is_label, is_remark, misnames, readings};
use super::{Alignment, Expectation, Found, Mismatch, MismatchKind, Surplus};
use crate::check::rules::ledger::{Class, ExpectedBlock, Need};

/// How many faults are told apart in one view, since each search reads all that was sent.
const JUDGED: usize = 16;

/// A shorter text can be a part of another by chance.
const TELLING: usize = 8;

/// A stretch of a block's text that nothing claimed, and what was found on either side of it in that block.
struct Leftover<'a, 'f> {
    rest: &'f Unclaimed<'a>,
    text: &'a str,
    starts_line: bool,
    before: Option<&'f Found<'a>>,
    after: Option<&'f Found<'a>>,
}

pub fn explain<'a>(alignment: &mut Alignment<'a>, expectation: &Expectation<'a>, claims: &Claims<'a>) {
    let Alignment { found, mismatches, surplus, .. } = alignment;
    let limit = mismatches.len() + JUDGED;
    for rest in claims.unclaimed.iter().filter(|rest| rest.class.is_shown_by(expectation.profile)) {
        for range in &rest.ranges {
            if mismatches.len() + surplus.len() >= limit {
                return;
            }
            let Unclaimed { at, class, block, .. } = *rest;
            if !class.is_prose() {
                surplus.extend(extra_block(rest, expectation, claims));
                continue;
            }
            let next = found.partition_point(|it| (it.at, it.range.start) < (at, range.start));
            let beside = |position: usize| found.get(position).filter(|it| it.at == at);
            let gap = &block.text[block.text[..range.start].trim_end().len()..range.start];
            let (text, before) = (&block.text[range.clone()], next.checked_sub(1).and_then(beside));
            let leftover = Leftover {
                rest,
                text,
                starts_line: before.is_none() || gap.contains('\n'),
                before,
                after: beside(next),
            };
            if let Some(mismatch) = leftover.repeat(expectation) {
                mismatches.push(mismatch);
            } else if leftover.is_excused(expectation) || leftover.alters(mismatches) {
            } else if let Some(mismatch) = leftover.overlap(expectation).or_else(|| leftover.addition()) {
                mismatches.push(mismatch);
            } else if class != Class::Prompt || !leftover.may_be_typed(expectation) {
                surplus.push(Surplus { block, text, is_repeat: false });
            }
        }
    }
}

/// A call, or thinking with no text, that nothing claimed.
fn extra_block<'a>(rest: &Unclaimed<'a>, expectation: &Expectation, claims: &Claims) -> Option<Surplus<'a>> {
    let Unclaimed { class, block, .. } = *rest;
    let mut blocks = expectation.blocks.iter().zip(&claims.spots);
    let is_repeat =
        class == Class::Tool && blocks.clone().any(|(it, _)| it.class == class && it.text == block.id.trim());
    // It may be a sign that the model is at work, or all that a client kept of some other thinking.
    let is_excused = class != Class::Tool
        && (!expectation.is_settled
            || blocks.any(|(it, spot)| it.class.is_thinking() && (spot.is_none() || it.is_vague)));
    (!is_excused && !expectation.is_partial).then_some(Surplus { block, text: &block.id, is_repeat })
}

impl<'a> Leftover<'a, '_> {
    fn fault_about(&self, expected: &'a ExpectedBlock) -> Mismatch<'a> {
        let is_same_voice =
            expected.class == self.rest.class && (expected.class != Class::Prompt || expected.parent.is_none());
        let kind = match expected.need {
            _ if !is_same_voice => MismatchKind::Misattributed(self.rest.block.kind),
            Need::MustNot => MismatchKind::Kept,
            _ => MismatchKind::Duplicated,
        };
        Mismatch { expected, kind }
    }

    /// It is all of a text of its own kind, which is in the view already or should not be.
    fn repeat(&self, expectation: &Expectation<'a>) -> Option<Mismatch<'a>> {
        let is_kin = |it: &&&ExpectedBlock| {
            it.class == self.rest.class && !it.is_synthetic && !it.is_vague && !it.text.is_empty()
        };
        let kin = || expectation.blocks.iter().filter(is_kin).filter(|_| !expectation.is_partial);
        readings(self.text).find_map(|text| kin().find(|it| it.text == text)).map(|it| self.fault_about(it))
    }

    fn is_excused(&self, expectation: &Expectation) -> bool {
        let (text, class) = (self.text, self.rest.class);
        let kin = || {
            expectation.blocks.iter().filter(|it| it.class == class || (it.class.is_thinking() && class.is_thinking()))
        };
        // What ends one text and what begins the next may both lie between them.
        let ends_text = |text: &str| {
            self.before
                .is_some_and(|it| (it.may_lag && is_cursor(text)) || (it.expected.allows_remark && is_remark(text)))
        };
        let is_own_label = |line: &str| is_label(line) && !misnames(line, class == Class::Prompt);
        let is_label_before =
            |text: &str| self.after.is_some() && text.lines().all(is_own_label) && text.lines().count() <= 4;
        let is_between = text.split_once('\n').is_some_and(|(end, start)| ends_text(end) && is_label_before(start));
        let is_bare = || {
            let is_blank = |it: &&ExpectedBlock| it.text.is_empty() || it.need == Need::Open;
            self.starts_line && (!expectation.is_settled || kin().any(is_blank)) && readings(text).any(is_label)
        };
        let is_notice = |notice: &String| {
            (notice.len() >= TELLING && text.contains(notice))
                || readings(text).any(|text| text == notice || (text.len() >= TELLING && notice.contains(text)))
        };
        ends_text(text)
            || is_between
            || (is_label_before(text) && (self.starts_line || !text.contains(char::is_alphanumeric)))
            || is_bare()
            || (class == Class::Prompt && is_remark(text) && kin().any(|it| it.allows_remark))
            || (class == Class::Prompt
                && self.starts_line
                && kin().any(|it| it.is_synthetic && !it.text.is_empty() && text.contains(&it.text)))
            || [self.before, self.after].into_iter().flatten().any(|it| it.expected.is_synthetic)
            || (class == Class::Text && expectation.notices.iter().any(is_notice))
            || expectation.is_partial
            || kin().any(|it| it.is_vague)
    }

    /// A client may act on a command itself, and may send several prompts that waited as one.
    fn may_be_typed(&self, expectation: &Expectation) -> bool {
        let is_sent = |text: &str| {
            expectation
                .blocks
                .iter()
                .any(|it| it.class == Class::Prompt && it.need == Need::May && it.text.contains(text))
        };
        expectation.has_other_prompts || readings(self.text).any(|text| text.starts_with('/') || is_sent(text))
    }

    /// If it is much like a text that is missing, that text is altered instead.
    fn alters(&self, mismatches: &mut [Mismatch<'a>]) -> bool {
        let likeness = |text: &str, sent: &str| {
            let end = text.bytes().rev().zip(sent.bytes().rev()).take_while(|(a, b)| a == b).count();
            common_start(text, sent) + end
        };
        let missing =
            mismatches.iter_mut().filter(|it| it.kind == MismatchKind::Missing && it.expected.class == self.rest.class);
        let closest = |it: &Mismatch| readings(self.text).map(|text| (likeness(text, &it.expected.text), text)).max();
        let best = missing.take(JUDGED).filter_map(|it| Some((closest(it)?, it))).max_by_key(|((score, _), _)| *score);
        let best = best.filter(|((score, _), it)| *score >= TELLING.min(it.expected.text.len().div_ceil(2)));
        best.map(|((_, text), mismatch)| mismatch.kind = MismatchKind::Altered(text)).is_some()
    }

    /// It holds something that was sent, or is a part of it.
    fn overlap(&self, expectation: &Expectation<'a>) -> Option<Mismatch<'a>> {
        let is_source = |it: &&&ExpectedBlock| {
            let is_kept = it.need == Need::MustNot && it.class == self.rest.class;
            let is_other = it.class != self.rest.class || is_kept;
            let is_start = |text: &str| it.text.starts_with(text) && (is_kept || text.len() >= TELLING);
            let is_part = |text: &str| *text == it.text || (is_other && is_start(text));
            it.class != Class::Tool
                && !it.text.is_empty()
                && (readings(self.text).any(is_part) || (it.text.len() >= TELLING && self.text.contains(&it.text)))
        };
        expectation.blocks.iter().find(is_source).map(|it| self.fault_about(it))
    }

    fn addition(&self) -> Option<Mismatch<'a>> {
        let after = self.before.map(|it| Mismatch { expected: it.expected, kind: MismatchKind::AddedAfter(self.text) });
        after.or(self.after.map(|it| Mismatch { expected: it.expected, kind: MismatchKind::AddedBefore(self.text) }))
    }
}
