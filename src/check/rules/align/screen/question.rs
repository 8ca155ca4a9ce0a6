//! Finds the question for a permission on a screen, and tells one that is still asked from one that a log has kept.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::census::Census;
use super::trouble::pattern;
use super::{Screen, Sight};
use crate::check::rules::align::Expectation;
use crate::check::rules::align::letters::Letters;
use crate::check::rules::ledger::{Class, Need};

/// How many lines from a call's name its question may stand.
const NEAR_LINES: usize = 10;

static YES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(allow|approve|accept|yes\b|your ok|ok(ay)? to|grant|proceed|confirm|permi|autori|erlaub|zulass)|許可|承認|允许|허용",
    )
});
static NO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(deny|reject|decline|no)\b|拒否|却下|拒绝|거부"));
static CHOICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\by(es)? ?/ ?no?\b"));
/// Not the key for help, as in "? for shortcuts".
static QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\S ?\?(\s|$)|？"));

/// A question as it stood while its request waited.
#[derive(Clone)]
pub struct Question {
    line: String,
    /// How many rows with something in them were above it, and the rows below.
    above: usize,
    below: Vec<String>,
    /// As the ledger counts.
    when: u64,
}

fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|row| !row.is_empty())
}

/// Brackets may mark the key of a choice, as in `[y]es` or `(a)llow`.
fn without_key_marks(line: &str) -> Cow<'_, str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[(](\pL)[\])]"));
    KEY.replace_all(line, "$1")
}

fn words(line: &str) -> String {
    line.replace(|c: char| !c.is_alphabetic(), "")
}

pub fn judge(screen: &mut Screen, expectation: &Expectation, sight: &Sight, letters: &Letters, census: &Census) {
    let (text, earlier) = (letters.text, &sight.memory.question);
    if sight.ledger.permissions().next().is_some() {
        let open =
            expectation.blocks[census.first..].iter().filter(|it| it.class == Class::Tool && it.result().is_none());
        let mentions = open.flat_map(|call| census.mentions(call, letters));
        let mut named = Vec::from_iter(mentions.map(|mention| letters.line_of(mention.start)));
        named.sort_unstable();
        let is_named = |line: usize, within: usize| {
            let nearest = named.get(named.partition_point(|it| it + within < line));
            nearest.is_some_and(|it| *it <= line + within)
        };
        for (number, (span, bytes)) in letters.lines().enumerate() {
            // A line that ends with the wire's words is a prompt or an answer.
            if census.is_covered(&(span.end - 1..span.end)) && !is_named(number, 0) {
                continue;
            }
            let line = &text[bytes.clone()];
            if sight.memory.fixtures.contains(&words(line)) {
                continue;
            }
            let plain = &without_key_marks(line);
            let (says_yes, is_query) = (YES.is_match(plain), QUERY.is_match(plain));
            let is_sure = CHOICE.is_match(plain)
                || (says_yes && (is_query || NO.is_match(plain)))
                || (is_query && is_named(number, 0));
            screen.asks |= is_sure || ((says_yes || is_query) && is_named(number, NEAR_LINES));
            if is_sure && sight.view.permissions.is_empty() {
                let question = Question { line: line.trim().into(), above: bytes.start, below: vec![], when: 0 };
                screen.memory.question = Some(Question { when: sight.ledger.now, ..question });
            }
        }
        if let Some(question) = &mut screen.memory.question {
            let (above, rest) = text.split_at(question.above);
            (question.above, question.below) = (rows(above).count(), rows(rest).skip(1).map(str::to_owned).collect());
        }
        return;
    }
    if earlier.is_none() && expectation.blocks.iter().all(|block| block.class != Class::Tool) {
        let asking = rows(text)
            .filter(|row| [&YES, &CHOICE, &QUERY].iter().any(|pattern| pattern.is_match(&without_key_marks(row))));
        screen.memory.fixtures.extend(asking.map(words));
    }
    screen.memory.question = earlier.clone();
    let Some(question) = earlier.as_ref().filter(|_| expectation.lagging_from.is_none()) else { return };
    screen.has_asked = true;
    let Some((span, bytes)) = letters.lines().rfind(|(_, bytes)| text[bytes.clone()].trim() == question.line) else {
        screen.memory.question = None;
        return;
    };
    // A log has it after all that came before it, and before all that came later.
    let placed = (census.first..expectation.blocks.len()).filter_map(|index| {
        let block = Some(census.blocks[index]).filter(|it| it.need == Need::Must && census.is_unique(index))?;
        Some((block, census.copies(index).first()?, census.copies(index).last()?))
    });
    let (later, before): (Vec<_>, Vec<_>) = placed.partition(|(block, ..)| block.when.start().0 > question.when);
    let is_banner =
        before.iter().any(|(block, first, _)| block.when.end().0 <= question.when && first.start >= span.end);
    let is_stale = is_banner
        || match later.iter().find(|(block, ..)| block.class == Class::Text) {
            Some((_, _, last)) => last.end <= span.start,
            None => {
                let has_moved = rows(&text[..bytes.start]).count() > question.above;
                let is_last = rows(&text[bytes.end..]).all(|row| question.below.iter().any(|old| old == row));
                expectation.is_settled && later.is_empty() && (has_moved || is_last)
            }
        };
    screen.stale_question = is_stale.then_some(bytes);
}
