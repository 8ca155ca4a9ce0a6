//! A screen for a snapshot, without what an app changes from run to run.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use crate::capture::Entry;
use crate::protocol::Part;

/// Counts, times, dates and ids in any form, also where a frame has cut them short.
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*";
    let unit = r"(?i:[ap]m|ms|s|secs?|seconds?|mins?|minutes?|[km]?b)";
    let word = r"(?:[a-zA-Z_]*[0-9][0-9a-zA-Z_]*|(?-u:\b)[a-f]{6,}(?-u:\b))";
    let one = format!(r"(?:(?-u:\b){name},? )*{word}(?: (?:{unit}|{name})(?-u:\b))?");
    Regex::new(&format!(r"conform-[[:alnum:]]+|just now|{one}(?:(?:[-:./]|,? ?){one})*")).expect("it is constant")
});

/// Frames and gauges follow the width of what is in them, and spinners and cursors come and go.
fn is_drawing(c: char) -> bool {
    matches!(c, '\u{2500}'..='\u{25ff}' | '\u{2800}'..='\u{28ff}' | '✢' | '✳' | '✶' | '✻' | '✽' | '·')
}

/// The figures that were said in a session. Only those stay in its screen.
#[derive(Default)]
pub struct Figures(FxHashSet<(Option<char>, String)>);

impl Figures {
    pub fn learn(&mut self, entry: &Entry) {
        for part in entry.message().into_iter().flat_map(|(_, message)| message.parts()) {
            if let Part::Text(text) | Part::Thinking(text) = part {
                self.0.extend(in_context(text));
            }
        }
    }

    pub fn steady(&self, screen: &str) -> String {
        let rows = screen.lines().map(|row| {
            let words = row.split(|c: char| c.is_whitespace() || is_drawing(c)).filter(|word| !word.is_empty());
            let row = Vec::from_iter(words).join(" ");
            let mut figures = in_context(&row);
            let masked = |_: &Captures| figures.next().filter(|it| self.0.contains(it)).map_or("#".into(), |it| it.1);
            FIGURE.replace_all(&row, masked).into_owned()
        });
        Vec::from_iter(rows.filter(|row| row.contains(char::is_alphanumeric))).join("\n")
    }
}

/// Each figure with the letter before it, which tells it from a count that is the same by chance.
fn in_context(text: &str) -> impl Iterator<Item = (Option<char>, String)> {
    let mut last = (0, None);
    FIGURE.find_iter(text).map(move |found| {
        let before = text[last.0..found.start()].chars().rfind(|c| c.is_alphabetic()).or(last.1);
        last = (found.end(), before);
        (before, found.as_str().into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_runs_differ_only_in_what_was_said() {
        let said = Figures(in_context("Three weeks have 504 hours.").collect());
        let first =
            "╭─ 3fa9c1 ─╮\n│ 9:59 AM Three weeks have 504 hours. │\n\n⠋ 900ms · 504 tokens, Fri Jan 1\nconform-abcXYZ";
        let second =
            "╭ decade ╮\n│ 10:00 PM Three weeks have 504 hours.│\n⠙ 1m 2s · 1,204 tokens, Sat Feb 2\nconform-x1";
        for screen in [first, second] {
            assert_eq!(said.steady(screen), "# Three weeks have 504 hours.\n# tokens, #");
        }
        assert_ne!(said.steady(&first.replace("have 504", "have 50")), said.steady(first));
    }
}
