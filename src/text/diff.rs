//! Unified diffs that fit on a screen or two.
//!
//! No diff has a time limit, since that would make its result depend on the machine. From 3.3 on, `similar` limits the
//! work of its search as Git does.

use similar::{ChangeTag, TextDiff};

use crate::text;

/// How many equal lines stand around a change.
pub const CONTEXT: usize = 3;

const SHOWN_LINES: usize = 200;
const SHOWN_CHARACTERS: usize = 400;

/// `skipped` is how many lines came before both texts. Each line of the result is safe to print.
pub fn unified(old: &str, new: &str, skipped: usize) -> String {
    let diff = TextDiff::from_lines(old, new);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let range = |start: usize, end: usize| format!("{},{}", skipped + start + 1, end - start);
        let old = range(first.old_range().start, last.old_range().end);
        lines.push(format!("@@ -{old} +{} @@", range(first.new_range().start, last.new_range().end)));
        for operation in &hunk {
            // Both sides of a large change get a share of the room.
            let mut shown = [0; 2];
            for change in diff.iter_changes(operation) {
                let count = &mut shown[usize::from(change.tag() == ChangeTag::Insert)];
                *count += 1;
                if *count <= SHOWN_LINES / 4 {
                    let line = change.value().trim_end().replace('\t', "    ");
                    lines.push(format!("{}{}", change.tag(), text::clipped(&line, SHOWN_CHARACTERS)));
                } else if *count == SHOWN_LINES / 4 + 1 {
                    lines.push(format!("{}…", change.tag()));
                }
            }
        }
        if lines.len() > SHOWN_LINES {
            lines.truncate(SHOWN_LINES);
            lines.push("… and more".into());
            break;
        }
    }
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
