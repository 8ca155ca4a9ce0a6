//! Tells text that a transcript has once too often from words that a title or a sidebar repeats.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_width::UnicodeWidthStr;

use super::census::Census;
use super::trouble::pattern;
use crate::check::rules::align::letters::{Letters, TELLING};
use crate::check::rules::ledger::{Class, Need};

/// Texts that start more columns apart than this stand in different panes.
const PANE_COLUMNS: usize = 12;
const WIDEST_ROW: usize = 1000;
/// How many copies beyond those that are allowed are looked at.
const SPARE_COPIES: usize = 8;

static DIVIDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[|│┃║▏▕▌▐\t]| {3}"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(title|topic|sidebar|recents?|history|chats|conversations|sessions|threads|preview|last|latest)\b|タイトル|履歴|最近",
    )
});

/// A copy among its surroundings.
struct Copy {
    span: Range<usize>,
    bytes: Range<usize>,
    /// Where its part of the line starts.
    column: usize,
    /// What stands before it there, without the digits of times and counts.
    label: String,
}

impl Copy {
    fn new(span: &Range<usize>, letters: &Letters) -> Self {
        let bytes = letters.bytes_of(span);
        let (column, label) = cell_at(letters.text, bytes.start);
        Self { span: span.clone(), bytes, column, label: label.trim().replace(char::is_numeric, "") }
    }
}

/// The column at which this byte's part of its line starts, and what stands before the byte there.
fn cell_at(text: &str, at: usize) -> (usize, &str) {
    let before = text[text.floor_char_boundary(at.saturating_sub(WIDEST_ROW))..at].rsplit('\n').next().unwrap_or("");
    let label = before[DIVIDER.find_iter(before).last().map_or(0, |it| it.end())..].trim_start();
    (before[..before.len() - label.len()].width(), label)
}

/// Two copies of the block's text that stand in one transcript, where the wire accounts for fewer.
pub fn doubled(index: usize, census: &Census, letters: &Letters, has_titles: bool) -> Option<[Range<usize>; 2]> {
    let spans = census.copies(index);
    let allowed = if spans.len() > 1 { census.allowed(index) } else { 1 };
    if spans.len() <= allowed {
        return spans.iter().take(SPARE_COPIES).find_map(|span| Some([stutter(span, census, letters)?, span.clone()]));
    }
    if !has_titles {
        return Some([spans[0].clone(), spans[allowed].clone()]);
    }
    let copies = Vec::from_iter(spans.iter().take(allowed + SPARE_COPIES).map(|span| Copy::new(span, letters)));
    let earlier = (census.first..census.first_twin(index)).filter(|it| census.blocks[*it].class == Class::Prompt);
    let prompts = Vec::from_iter(earlier.flat_map(|prompt| census.copies(prompt)));
    let is_prompt = census.blocks[index].class == Class::Prompt;
    let stand_together = |first: &Copy, second: &Copy| {
        let between = &letters.text[first.bytes.end..second.bytes.start];
        let is_one_line = !between.contains('\n');
        let is_one_pane =
            if is_one_line { !DIVIDER.is_match(between) } else { first.column.abs_diff(second.column) <= PANE_COLUMNS };
        let is_next_line = letters.line_of(second.span.start) == letters.line_of(first.span.end - 1) + 1;
        let is_adjacent = is_next_line || !between.contains(char::is_alphabetic);
        let has_label = first.label.contains(char::is_alphabetic) || first.label.contains(['>', '❯', '⏺', '●']);
        if !is_one_pane || HEADING.is_match(&second.label) {
            return false;
        } else if (is_one_line && is_adjacent) || (first.label == second.label && (is_adjacent || has_label)) {
            return true;
        }
        let is_in_pane = |at: usize| cell_at(letters.text, at).0.abs_diff(first.column) <= PANE_COLUMNS;
        // A list of chats starts anew with a prompt, and most titles are one.
        let mut prompts_between = prompts.iter().filter(|it| (first.span.end..second.span.start).contains(&it.start));
        let has_prompt = prompts_between.any(|prompt| is_in_pane(letters.bytes_of(prompt).start));
        let line = letters.line_of(first.span.start);
        let above = letters.lines().nth(line.saturating_sub(1)).map_or(0, |(_, bytes)| bytes.start);
        let is_headed = [above..first.bytes.start, first.bytes.end..second.bytes.start].into_iter().any(|bytes| {
            HEADING.find_iter(&letters.text[bytes.clone()]).any(|heading| is_in_pane(bytes.start + heading.start()))
        });
        !is_prompt && !has_prompt && !is_headed && (line > 0 || is_one_line)
    };
    copies.iter().enumerate().find_map(|(at, first)| {
        let extra = copies[at + 1..].iter().filter(|second| stand_together(first, second)).nth(allowed - 1)?;
        Some([first.span.clone(), extra.span.clone()])
    })
}

/// A start of the text that runs right into it, as when each delta is shown with all before it.
fn stutter(span: &Range<usize>, census: &Census, letters: &Letters) -> Option<Range<usize>> {
    let (before, text) = (letters.before_in_line(span.start), letters.at(span.clone()));
    let length = (TELLING..text.len().min(500)).rfind(|end| text.get(..*end).is_some_and(|it| before.ends_with(it)))?;
    let start = span.start - length..span.start;
    let between = &letters.text[letters.bytes_of(&start).end..letters.bytes_of(span).start];
    (!census.is_covered(&start) && between.chars().count() <= 1).then_some(start)
}

/// A copy of an abandoned text that nothing else accounts for.
pub fn kept(index: usize, census: &Census, letters: &Letters) -> Option<Range<usize>> {
    let (wanted, mut copies) = (census.wanted(index), census.copies(index).to_vec());
    if wanted.size() < TELLING {
        // A word or two may be the client's own, unless they lead up to the text that replaced them.
        let next = (index + 1..census.blocks.len()).filter(|it| census.blocks[*it].class == census.blocks[index].class);
        let lines = Vec::from_iter(next.flat_map(|it| census.copies(it).first()).map(|it| letters.line_of(it.start)));
        let ends_line = |copy: &Range<usize>| letters.line_of(copy.end) > letters.line_of(copy.start);
        copies.retain(|copy| {
            let line = letters.line_of(copy.start);
            census.is_covered(&(copy.end..copy.end + 1))
                || (ends_line(copy) && lines.iter().any(|next| (line..=line + 2).contains(next)))
        });
    }
    // The next attempt may start in the same way, and be shown only in part so far.
    let repeats = |it: &usize| {
        let (block, start) = (census.blocks[*it], &census.blocks[index].text);
        block.need != Need::MustNot && block.text.contains(start) && census.copies(*it).is_empty()
    };
    let copy = copies.last()?.clone();
    let allowed = census.allowed(index) + (index + 1..census.blocks.len()).filter(repeats).count();
    (copies.len() > allowed).then(|| if allowed == 0 { copy } else { copies[0].clone() })
}
