//! Two lists of rows side by side.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_width::UnicodeWidthStr;

const COLUMN: usize = 56;

/// Rows that differ have `!` between them. Each row must be one printable line. There is no newline at the end.
pub fn side_by_side(headings: [&str; 2], left: &[String], right: &[String]) -> String {
    let row = |left: &str, mark, right: &str| {
        let (left, right) = (cell(left, right), cell(right, left));
        format!("  {left}{} {mark} {right}", " ".repeat(COLUMN.saturating_sub(left.width()))).trim_end().to_owned()
    };
    let mut rows = vec![row(headings[0], '|', headings[1])];
    for change in capture_diff_slices(Algorithm::Myers, left, right) {
        let (tag, old, new) = change.as_tag_tuple();
        let (left, right) = (&left[old], &right[new]);
        for at in 0..left.len().max(right.len()) {
            let [left, right] = [left, right].map(|rows| rows.get(at).map_or("", String::as_str));
            rows.push(row(left, if tag == DiffTag::Equal { '|' } else { '!' }, right));
        }
    }
    rows.join("\n")
}

/// A row cut to the column's width, from shortly before the place where it differs from the other.
fn cell(row: &str, other: &str) -> String {
    let common = row.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let is_long = row.width().max(other.width()) > COLUMN;
    let skipped = if is_long && row != other { common.saturating_sub(COLUMN / 3) } else { 0 };
    let mut cell: String =
        (skipped > 0).then_some('…').into_iter().chain(row.chars().skip(skipped).take(COLUMN + 1)).collect();
    if cell.width() > COLUMN {
        while cell.width() >= COLUMN {
            cell.pop();
        }
        cell.push('…');
    }
    cell
}
