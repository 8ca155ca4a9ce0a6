//! Finds text by its letters and digits alone, since a program may wrap it, frame it or render its Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

fn letters_of(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Text to search in. Positions count the bytes of its letters.
pub struct Letters(String);

/// Text to search for: the runs of letters that every rendering has, each with the most bytes that may come before it.
/// What lies between is a link's address, a fence's language or a list's number.
pub struct Wanted(Vec<(usize, String)>);

impl Wanted {
    pub fn new(markdown: &str) -> Self {
        let (mut runs, mut end) = (Vec::<(usize, String)>::new(), 0);
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
        for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
            let (Event::Text(text) | Event::Code(text)) = event else { continue };
            let run: String = letters_of(&text).collect();
            if run.is_empty() {
                continue;
            }
            let written: usize = letters_of(markdown.get(end..range.end).unwrap_or("")).map(char::len_utf8).sum();
            end = range.end;
            match (written.saturating_sub(run.len()), runs.last_mut()) {
                (0, Some((_, last))) => last.push_str(&run),
                // A renderer may number a list anew.
                (gap, _) => runs.push((gap + 2, run)),
            }
        }
        if runs.is_empty() {
            runs.push((0, letters_of(markdown).collect()));
        }
        Self(runs)
    }

    /// How many bytes of letters it has.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, run)| run.len()).sum()
    }
}

impl Letters {
    pub fn new(text: &str) -> Self {
        Self(letters_of(text).collect())
    }

    /// The first place at or after `from` that holds all of the text. Text with no letters is nowhere.
    pub fn find(&self, wanted: &Wanted, from: usize) -> Option<Range<usize>> {
        let ((_, first), rest) = wanted.0.split_first().filter(|_| wanted.size() > 0)?;
        self.0.get(from..)?.match_indices(first).find_map(|(at, _)| {
            let follow = |end: usize, (gap, run): &(usize, String)| {
                let near = &self.0.as_bytes()[end..self.0.len().min(end + gap + run.len())];
                Some(end + memchr::memmem::find(near, run.as_bytes())? + run.len())
            };
            Some(from + at..rest.iter().try_fold(from + at + first.len(), follow)?)
        })
    }

    pub fn count(&self, wanted: &Wanted) -> usize {
        std::iter::successors(self.find(wanted, 0), |last| self.find(wanted, last.end)).count()
    }

    /// Whether it holds the plain text's letters in one run.
    pub fn holds(&self, text: &str) -> bool {
        self.0.contains(&Self::new(text).0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_is_found_raw_and_rendered_but_not_cut() {
        let markdown = "See [the map](https://x.example/a) &amp; go:\n\n1. 東京\n1. `a<b`\n\n```rust\nlet n = 1;\n```";
        let count = |text: &str| Letters::new(text).count(&Wanted::new(markdown));
        assert_eq!(count(markdown), 1);
        assert_eq!(count("│ SEE the\n│ map & go:\n 1. 東京\n 2. a<b\n   let n = 1;"), 1);
        assert_eq!(count(&markdown.repeat(2)), 2);
        assert_eq!(count(&markdown.replace("let n", "let")), 0);
        assert_eq!(count(&markdown.replace("東京", "東")), 0);
    }
}
