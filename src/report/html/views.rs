//! What a client showed beside what it should have, with the difference marked.

use maud::{Markup, html};
use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

use super::shown::shown;
use crate::check::replay::Views;
use crate::text;

/// How many equal rows stand on each side of a difference, and how many rows that differ are shown.
const CONTEXT: usize = 8;
const DIFFERING_ROWS: usize = 200;

pub fn views(Views { expected, shown: actual, when }: &Views) -> Markup {
    let (mut rows, mut left) = (Vec::new(), DIFFERING_ROWS);
    let gap = |count: usize| html! { tr.gap { td colspan="2" { (text::counted(count, "row")) " left out" } } };
    for operation in capture_diff_slices(Algorithm::Myers, expected, actual) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (&expected[old], &actual[new]);
        let count = old.len().max(new.len());
        let hidden = match tag {
            DiffTag::Equal if left == 0 => 0..count,
            DiffTag::Equal if count > 2 * CONTEXT + 1 => CONTEXT..count - CONTEXT,
            DiffTag::Equal => count..count,
            _ => left.min(count)..count,
        };
        left -= if tag == DiffTag::Equal { 0 } else { hidden.start };
        rows.extend((0..hidden.start).map(|at| row(old.get(at), new.get(at))));
        rows.extend((!hidden.is_empty()).then(|| gap(hidden.len())));
        rows.extend((hidden.end..count).map(|at| row(old.get(at), new.get(at))));
    }
    html! {
        details #views open {
            summary { "Your client's view " span { (when) } }
            div tabindex="0" role="region" aria-label="Your client's view" {
                table {
                    thead { tr { th { "It should show" } th { "It shows" } } }
                    tbody { @for row in rows { (row) } }
                }
            }
        }
    }
}

fn row(expected: Option<&String>, actual: Option<&String>) -> Markup {
    let [old, new] = [expected, actual].map(|row| row.map(shown).unwrap_or_default());
    let diff = TextDiff::from_words(&old, &new);
    let (mut should, mut does) = (Vec::new(), Vec::new());
    for operation in diff.ops() {
        let words = |is_new: bool| -> String {
            let changes = diff.iter_changes(operation);
            changes
                .filter(|it| if is_new { it.new_index() } else { it.old_index() }.is_some())
                .map(|it| it.value())
                .collect()
        };
        let is_equal = operation.tag() == DiffTag::Equal;
        should.push((is_equal, words(false)));
        does.push((is_equal, words(true)));
    }
    html! {
        tr.differs[expected != actual] {
            td { @for (is_equal, text) in should { @if is_equal || text.is_empty() { (text) } @else { del { (text) } } } }
            td { @for (is_equal, text) in does { @if is_equal || text.is_empty() { (text) } @else { ins { (text) } } } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(expected: &[&str], shown: &[&str]) -> String {
        let [expected, shown] = [expected, shown].map(|rows| rows.iter().map(|row| (*row).to_owned()).collect());
        views(&Views { expected, shown, when: String::new() }).into_string()
    }

    #[test]
    fn the_words_that_differ_are_marked() {
        let table = table(&["text: a <b> c", "state: ready"], &["text: a d c", "state: ready", "tool: 1"]);
        assert!(table.contains("<td>text: a <del>&lt;b&gt;</del> c</td><td>text: a <ins>d</ins> c</td>"), "{table}");
        assert!(table.contains("<td></td><td><ins>tool: 1</ins></td>"), "{table}");
    }

    #[test]
    fn a_long_view_is_cut_down_to_its_differences() {
        let same = ["same"; 1000];
        let table = table(&same, &[&same[..], &["more"; 1000]].concat());
        assert!(table.contains("984 rows left out") && table.contains("800 rows left out"), "{table}");
        assert_eq!(table.matches("<tr").count(), 1 + 17 + 201);
    }
}
