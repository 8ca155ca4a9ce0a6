//! The end of what a user's program wrote to stderr, which often says why it failed.

use std::collections::VecDeque;

use crate::scrub::{self, Scrubber};
use crate::text;

const KEPT_BYTES: usize = 64 << 10;
const SHOWN_LINES: usize = 20;
const SHOWN_COLUMNS: usize = 300;

#[derive(Default)]
pub struct StderrTail(VecDeque<u8>);

impl StderrTail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(KEPT_BYTES));
    }

    pub fn text(&self) -> String {
        text::uncoloured(&Vec::from(self.0.clone()))
    }

    /// Its last lines, in a sentence.
    pub fn shown(&self, scrubber: &mut Scrubber) -> String {
        // As a whole, since a private key runs over many lines.
        let plain = scrubber.text(&self.text());
        let lines: Vec<_> = plain.lines().rev().take(SHOWN_LINES).collect();
        let quoted = lines.iter().rev().map(|line| format!("\n  {}", scrub::quoted(line.trim_end(), SHOWN_COLUMNS)));
        if lines.is_empty() {
            "Its stderr is empty.".into()
        } else {
            format!("Its stderr ends with:{}", String::from_iter(quoted))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_lines_are_shown_as_plain_text() {
        let mut tail = StderrTail::default();
        assert_eq!(tail.shown(&mut Scrubber::new(&Default::default())), "Its stderr is empty.");
        (0..100_000).for_each(|number| tail.push(format!("{number}\n").as_bytes()));
        tail.push(b"\x1b[31mError\x1b[0m: a\rb\r\n");
        tail.push("x".repeat(1000).as_bytes());
        let numbers: String = (99_982..100_000).map(|number| format!("\n  {number}")).collect();
        assert_eq!(
            tail.shown(&mut Scrubber::new(&Default::default())),
            format!("Its stderr ends with:{numbers}\n  Error: a\\rb\n  {}…", "x".repeat(300))
        );
        assert_eq!(tail.0.len(), KEPT_BYTES);
    }
}
