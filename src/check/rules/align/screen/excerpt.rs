//! A screen for a report, with places marked.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::text;

/// How many rows stand on each side of a mark, and at the end of a screen that has none.
const CONTEXT: usize = 8;
const UNMARKED_ROWS: usize = 30;
const MOST_MARKS: usize = 4;
const ROW_CHARACTERS: usize = 160;

#[derive(Clone)]
pub struct Mark {
    pub bytes: Range<usize>,
    pub label: &'static str,
}

/// Printable lines, with none at the end. Rows that hold only a frame, or nothing, are left out.
pub fn excerpt(screen: &str, marks: &[Mark]) -> String {
    let rows = screen.split('\n').scan(0, |start, row| Some((std::mem::replace(start, *start + row.len() + 1), row)));
    let is_frame = |c: char| c.is_whitespace() || ('\u{2500}'..='\u{259f}').contains(&c);
    let rows = Vec::from_iter(rows.filter(|(_, row)| !row.chars().all(is_frame)));
    let row_of = |mark: &Mark| rows.partition_point(|(start, _)| *start <= mark.bytes.start).saturating_sub(1);
    let marks = Vec::from_iter(marks.iter().take(MOST_MARKS).map(|mark| (row_of(mark), mark)));
    let is_shown = |number: usize| match marks[..] {
        [] => number + UNMARKED_ROWS >= rows.len(),
        _ => marks.iter().any(|(row, _)| row.abs_diff(number) <= CONTEXT),
    };
    let mut lines = Vec::new();
    for (number, &(start, row)) in rows.iter().enumerate() {
        if !is_shown(number) {
            lines.extend((number == 0 || is_shown(number - 1)).then(|| "  ┆".to_owned()));
            continue;
        }
        let here = Vec::from_iter(marks.iter().filter(|(row, _)| *row == number).map(|(_, mark)| *mark));
        let within = |at: usize| row.floor_char_boundary(at.saturating_sub(start));
        let first = here.first().map_or(0, |mark| within(mark.bytes.start));
        let from = if first > ROW_CHARACTERS * 3 { row.floor_char_boundary(first - 40) } else { 0 };
        let shown = |end: usize| text::clipped(&row[from..end.max(from)], ROW_CHARACTERS).replace("\\t", "  ");
        let dots = if from > 0 { "…" } else { "" };
        lines.push(format!("  │ {dots}{}", shown(row.trim_end().len())));
        for mark in here {
            let [left, right] = [mark.bytes.start, mark.bytes.end].map(|at| shown(within(at)).width() + dots.width());
            lines.push(format!("  │ {}{} {}", " ".repeat(left), "^".repeat((right - left).max(1)), mark.label));
        }
    }
    if lines.is_empty() { "  │ (nothing)".into() } else { lines.join("\n") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_stands_under_its_words() {
        let screen = format!("{}───\n\n東京: a\x07 ferry\nleft\n", "old\n".repeat(20));
        let start = screen.find("ferry").unwrap();
        let shown = excerpt(&screen, &[Mark { bytes: start..screen.len(), label: "here" }]);
        let end = "  │ 東京: a\\u0007 ferry\n  │               ^^^^^ here\n  │ left";
        assert_eq!(shown, format!("  ┆\n{}{end}", "  │ old\n".repeat(8)));
        assert_eq!(excerpt(" \n", &[]), "  │ (nothing)");
    }
}
