//! What a client showed beside what it should have, with the difference marked.

use maud::{Markup, html};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_width::UnicodeWidthChar;

use crate::check::replay::{Checked, Views};
use crate::text;

/// How many equal rows stand on each side of a difference, and how many rows that differ are shown.
const CONTEXT: usize = 8;
const DIFFERING_ROWS: usize = 200;

/// How many characters are shown at each end of a long stretch that both sides have, and of one that differs.
const EQUAL_ENDS: usize = 40;
const DIFFERING_ENDS: usize = 300;

/// From here on come Thai, Chinese and Japanese, which put no spaces between words.
const UNSPACED: char = '\u{e00}';

/// A table for each rule that is reported. The script shows one at a time.
pub fn tables(checked: &Checked) -> Markup {
    let findings = || checked.findings.iter().chain(checked.expected.iter().map(|(finding, _)| finding));
    let mut reported: Vec<_> =
        checked.views.iter().filter_map(|it| Some((findings().position(|found| found.rule == it.rule)?, it))).collect();
    reported.sort_by_key(|(at, _)| *at);
    html! { @for (_, views) in reported { (table(views)) } }
}

fn table(Views { expected, shown: actual, when, rule, unjudged }: &Views) -> Markup {
    let (mut rows, mut left) = (Vec::new(), DIFFERING_ROWS);
    let gap = |count: usize| html! { tr.gap { td colspan="2" { (text::counted(count, "row")) " left out" } } };
    for operation in capture_diff_slices(Algorithm::Myers, expected, actual) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (&expected[old], &actual[new]);
        let count = old.len().max(new.len());
        let is_judged =
            |at| [old.get(at), new.get(at)].into_iter().flatten().any(|row: &String| !unjudged.contains(row));
        let is_context = tag == DiffTag::Equal || !(0..count).any(is_judged);
        let hidden = match is_context {
            true if left == 0 => 0..count,
            true if count > 2 * CONTEXT + 1 => CONTEXT..count - CONTEXT,
            true => count..count,
            false => left.min(count)..count,
        };
        left -= if is_context { 0 } else { hidden.start };
        let row = |at| row([old.get(at), new.get(at)].map(|it| it.map_or("", String::as_str)), is_judged(at));
        rows.extend((0..hidden.start).map(row));
        rows.extend((!hidden.is_empty()).then(|| gap(hidden.len())));
        rows.extend((hidden.end..count).map(row));
    }
    html! {
        details.views open data-rule=(rule) {
            summary { "Your client's view " span { code { (rule) } " " (when) } }
            div tabindex="0" role="region" aria-label="Your client's view" {
                table {
                    thead { tr { th { "It should show" } th { "It shows" } } }
                    tbody { @for row in rows { (row) } }
                }
            }
        }
    }
}

fn row(sides: [&str; 2], is_judged: bool) -> Markup {
    let differs = is_judged && sides[0] != sides[1];
    let stretches = if differs { stretches(sides) } else { vec![(true, sides.map(str::to_owned))] };
    html! {
        tr.differs[differs] {
            @for side in 0..2 {
                td { @for (is_equal, texts) in &stretches {
                    @let text = ends(&texts[side], if *is_equal { EQUAL_ENDS } else { DIFFERING_ENDS });
                    @if *is_equal || text.is_empty() { (text) } @else if side == 0 { del { (text) } } @else { ins { (text) } }
                } }
            }
        }
    }
}

/// What both sides have and what differs, by turns.
fn stretches(sides: [&str; 2]) -> Vec<(bool, [String; 2])> {
    let [old, new] = sides.map(words);
    let operations = capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut stretches = Vec::<(bool, [String; 2])>::new();
    for (at, operation) in operations.iter().enumerate() {
        let texts = [old[operation.old_range()].concat(), new[operation.new_range()].concat()];
        // One character that two different phrases share is chance.
        let is_chance = at > 0 && at + 1 < operations.len() && texts[0].chars().nth(1).is_none();
        let is_equal = operation.tag() == DiffTag::Equal && !is_chance;
        match stretches.last_mut().filter(|last| last.0 == is_equal) {
            Some((_, last)) => last.iter_mut().zip(texts).for_each(|(last, text)| *last += &text),
            None => stretches.push((is_equal, texts)),
        }
    }
    stretches
}

/// Each word, and each other character, with the marks that combine with it.
fn words(text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_alphanumeric() && c < UNSPACED;
    let (mut words, mut start, mut last) = (Vec::new(), 0, ' ');
    for (at, c) in text.char_indices() {
        let combines = c.width() == Some(0) || last == '\u{200d}';
        if at > 0 && !combines && !(is_letter(last) && is_letter(c)) {
            words.push(&text[std::mem::replace(&mut start, at)..at]);
        }
        last = c;
    }
    words.extend((start < text.len()).then(|| &text[start..]));
    words
}

/// A long text without its middle, so that what follows it stays in sight.
fn ends(text: &str, room: usize) -> String {
    let head = text.char_indices().nth(room).map(|(at, _)| at);
    match head.zip(text.char_indices().nth_back(room)).filter(|(head, (tail, _))| head + room < *tail) {
        Some((head, (tail, _))) => format!("{} … {}", text::printable(&text[..head]), text::printable(&text[tail..])),
        None => text::printable(text).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(expected: &[&str], shown: &[&str]) -> String {
        let [expected, shown] = [expected, shown].map(|rows| rows.iter().map(|row| (*row).to_owned()).collect());
        let unjudged = ["error: Overloaded".to_owned(), "error: Busy".into()].into();
        super::table(&Views { expected, shown, when: String::new(), rule: "", unjudged }).into_string()
    }

    #[test]
    fn the_words_that_differ_are_marked() {
        let table = table(&["text: a <b> c", "state: ready"], &["text: a d c", "state: ready", "tool: 1"]);
        assert!(table.contains("<td>text: a <del>&lt;b&gt;</del> c</td><td>text: a <ins>d</ins> c</td>"), "{table}");
        assert!(table.contains("<td></td><td><ins>tool: 1</ins></td>"), "{table}");
    }

    #[test]
    fn japanese_is_marked_by_its_characters() {
        let table = table(&["text: 港には船が七隻あります。"], &["text: 港には船が八隻あります。"]);
        assert!(table.contains("船が<del>七</del>隻") && table.contains("船が<ins>八</ins>隻"), "{table}");
    }

    #[test]
    fn a_late_difference_is_not_buried_or_clipped() {
        let long = "word ".repeat(20_000);
        let table = table(&[&format!("{long}end")], &[&format!("{long}and")]);
        assert!(table.contains("word <del>end</del>") && table.len() < 1000, "{table}");
    }

    #[test]
    fn only_what_the_rule_judges_is_marked() {
        let table = table(&["error: Overloaded", "outcome: error"], &["error: Busy", "outcome: success"]);
        assert!(table.contains("<td>error: Busy</td>") && table.contains("<ins>success</ins>"), "{table}");
    }

    #[test]
    fn a_long_view_is_cut_down_to_its_differences() {
        let same = ["same"; 1000];
        let table = table(&same, &[&same[..], &["more"; 1000]].concat());
        assert!(table.contains("984 rows left out") && table.contains("800 rows left out"), "{table}");
        assert_eq!(table.matches("<tr").count(), 1 + 17 + 201);
    }
}
