//! Finds the session's final answer, or the reason of its failure, in what a program printed.

use super::letters::{Letters, Wanted};
use super::{Alignment, Mismatch, MismatchKind};
use crate::check::rules::ledger::{Class, ExpectedBlock, FinalAnswer, Need};
use crate::protocol::{self, wording};

/// Fewer bytes of letters than this can occur by chance.
const TELLING: usize = 12;

/// A program may print its answer as a JSON string.
fn unescaped(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(at) = text.find('\\') {
        let (length, character) = protocol::escape(&text.as_bytes()[at..]).unwrap_or((1, None));
        plain.push_str(&text[..at]);
        plain.extend(character);
        text = &text[at + length..];
    }
    plain + text
}

/// How often the text holds what is wanted. With `is_strict`, a short one counts only where it stands as it was sent.
fn count(wanted: &str, text: &str, is_strict: bool) -> usize {
    let letters = Wanted::new(wanted);
    let count = |text: &str| match letters.size() {
        size if size == 0 || (is_strict && size < TELLING) => text.matches(wanted).count(),
        _ => Letters::new(text).count(&letters),
    };
    count(text).max(if text.contains('\\') { count(&unescaped(text)) } else { 0 })
}

/// The program's own lines. It may also pass on the CLI's, which hold each text several times.
pub fn own_lines(stdout: &str) -> String {
    let is_message =
        |line: &str| protocol::value(line).is_some_and(|json| json.get(0).unwrap_or(&json)["uuid"].is_string());
    stdout.split_inclusive('\n').filter(|line| !is_message(line)).collect()
}

pub fn align<'a>(blocks: &'a [ExpectedBlock], end: &'a FinalAnswer, stdout: &str, stderr: &str) -> Alignment<'a> {
    let mut alignment = Alignment { expected: blocks.iter().collect(), ..Alignment::default() };
    let mut check = |expected: &'a ExpectedBlock, fault: Option<MismatchKind<'a>>| {
        alignment.newly_expected.push(expected);
        alignment.mismatches.extend(fault.map(|kind| Mismatch { expected, kind }));
    };
    if let Some(first) = end.reasons.first() {
        let printed = [stdout, stderr].join("\n");
        let readings = [Letters::new(&unescaped(&printed)), Letters::new(&printed)];
        let is_told = |reason: &ExpectedBlock| readings.iter().any(|it| it.holds(wording::heart_of(&reason.text)));
        check(first, (!end.reasons.iter().any(is_told)).then_some(MismatchKind::ReasonNotPrinted));
    }
    let Some(first) = end.answers.first() else { return alignment };
    let own = own_lines(stdout);
    // A program may print the prompt and the session's other texts too.
    let sent = |text: &str| {
        let kept = blocks.iter().filter(|block| block.need != Need::MustNot || block.class == Class::CliWords);
        kept.map(|block| count(text, &block.text, false)).sum::<usize>()
    };
    let abandoned = || blocks.iter().filter(|block| block.need == Need::MustNot && block.class == Class::Text);
    match end.answers.iter().find(|answer| count(&answer.text, stdout, false) > 0) {
        Some(answer) => {
            let is_block = blocks.iter().any(|block| block.class == Class::Text && block.text == answer.text);
            let in_abandoned: usize = abandoned().map(|block| count(&answer.text, &block.text, false)).sum();
            let allowed = sent(&answer.text) + usize::from(!is_block) + in_abandoned;
            check(answer, (count(&answer.text, &own, true) > allowed).then_some(MismatchKind::Duplicated));
        }
        None => check(first, Some(MismatchKind::NotPrinted)),
    }
    for block in abandoned() {
        check(block, (count(&block.text, &own, false) > sent(&block.text)).then_some(MismatchKind::Kept));
    }
    alignment
}
