//! Finds text by its letters and digits alone, since a program may wrap it, frame it or render its Markdown.

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use pulldown_cmark::{Event, Options, Parser};
use regex::Regex;

/// Fewer bytes of letters than this can occur by chance, so they count only as whole words.
pub const TELLING: usize = 12;
/// How many lines below its break a text may go on, and after how many bytes of a gutter or a sidebar.
const LINES_BETWEEN: usize = 6;
const GUTTER_BYTES: usize = 200;
/// How many bytes one search may compare for each that there is, which keeps it linear.
const EFFORT: usize = 64;

fn letters_of(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Text to search for: the runs of letters that every rendering has, each with the most bytes that may come before it.
/// What lies between is a link's address, a fence's language, a list's number, a colour code, or however a broken
/// character is spelt.
#[derive(PartialEq, Eq, Hash)]
pub struct Wanted(Vec<(usize, String)>);

impl Wanted {
    pub fn new(markdown: &str) -> Self {
        static UNPRINTABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[A-Za-z]|\u{fffd}").expect("it is constant"));
        let mut runs = Vec::<(usize, String)>::new();
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
        for piece in UNPRINTABLE.split(markdown) {
            let (mut end, mut code) = (0, if runs.is_empty() { 0 } else { 2 * TELLING });
            for (event, range) in Parser::new_ext(piece, options).into_offset_iter() {
                let (Event::Text(text) | Event::Code(text)) = event else { continue };
                let run: String = letters_of(&text).collect();
                if run.is_empty() {
                    continue;
                }
                let written: usize = letters_of(piece.get(end..range.end).unwrap_or("")).map(char::len_utf8).sum();
                end = range.end;
                match (written.saturating_sub(run.len()) + std::mem::take(&mut code), runs.last_mut()) {
                    (0, Some((_, last))) => last.push_str(&run),
                    // A renderer may number a list anew.
                    (gap, _) => runs.push((gap + 2, run)),
                }
            }
        }
        runs.first_mut().into_iter().for_each(|(gap, _)| *gap = 0);
        if runs.is_empty() { Self::plain(markdown) } else { Self(runs) }
    }

    pub fn plain(text: &str) -> Self {
        Self(vec![(0, letters_of(text).collect())])
    }

    /// How many bytes of letters it has.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, run)| run.len()).sum()
    }

    pub fn contains(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| String::from_iter(it.0.iter().map(|(_, run)| &**run)));
        own.contains(&other)
    }

    /// About so many bytes of its start.
    pub fn head(&self, bytes: usize) -> Self {
        let run = self.0.first().map_or("", |(_, run)| run);
        Self(vec![(0, run[..run.ceil_char_boundary(bytes)].into())])
    }

    pub fn tail(&self, bytes: usize) -> Self {
        let run = self.0.last().map_or("", |(_, run)| run);
        Self(vec![(0, run[run.floor_char_boundary(run.len().saturating_sub(bytes))..].into())])
    }

    /// A short end that stands nowhere else in it, if there is one within so many bytes.
    pub fn unique_tail(&self, most_bytes: usize) -> Option<Self> {
        let sizes = std::iter::successors(Some(2 * TELLING), |size| Some(size * 2));
        let (_, run) = self.0.last()?;
        let mut tails = sizes.take_while(|size| *size <= most_bytes).map(|size| self.tail(size));
        tails.find(|tail| run.find(&tail.0[0].1) == Some(run.len() - tail.size()))
    }
}

/// Text to search in. Positions count the bytes of its letters.
pub struct Letters<'a> {
    pub text: &'a str,
    letters: String,
    /// For each position, whether a word starts or ends there.
    edges: Vec<bool>,
    /// Where each line that has letters starts, and its bytes in the text.
    lines: Vec<(usize, Range<usize>)>,
}

impl<'a> Letters<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut letters, mut edges, mut lines, mut offset) = (String::new(), Vec::new(), Vec::new(), 0);
        for line in text.split('\n') {
            let (start, mut last) = (letters.len(), ' ');
            for c in line.chars() {
                if c.is_alphanumeric() {
                    // A page may put a label right beside a text, and some scripts have no spaces at all.
                    let is_inside = (last.is_numeric() && c.is_numeric())
                        || (c.is_lowercase() && (last.is_lowercase() || last.is_uppercase()))
                        || (c.is_uppercase() && last.is_uppercase());
                    edges.push(!is_inside);
                    letters.extend(c.to_lowercase());
                    edges.resize(letters.len(), false);
                }
                last = c;
            }
            lines.extend((letters.len() > start).then_some((start, offset..offset + line.len())));
            offset += line.len() + 1;
        }
        edges.push(true);
        Self { text, letters, edges, lines }
    }

    /// How many bytes of letters it has.
    pub fn size(&self) -> usize {
        self.letters.len()
    }

    /// Each place that holds all of the text. Text with no letters is nowhere.
    pub fn copies(&self, wanted: &Wanted) -> Vec<Range<usize>> {
        let Some(first) = wanted.0.first().and_then(|(_, run)| run.chars().next()) else { return Vec::new() };
        let (size, mut copies) = (wanted.size(), Vec::<Range<usize>>::new());
        let effort = Cell::new(EFFORT * (self.letters.len() + size + GUTTER_BYTES));
        for (start, _) in self.letters.match_indices(first) {
            let last = copies.last().filter(|last| last.end > start);
            // What seemed a gutter may be the text's real start.
            if last.is_some_and(|last| last.end - start < size) || (size < TELLING && !self.edges[start]) {
                continue;
            } else if effort.get() == 0 {
                let (rest, whole) = (copies.last().map_or(start, |last| last.end.max(start)), &wanted.0[0].1);
                let exact = memmem::find_iter(&self.letters.as_bytes()[rest..], whole).filter(|_| whole.len() == size);
                return copies.into_iter().chain(exact.map(|at| rest + at..rest + at + size)).collect();
            }
            let end = wanted.0.iter().try_fold(start, |at, (gap, run)| self.follow(at, *gap, run.as_bytes(), &effort));
            match (end.filter(|end| size >= TELLING || self.edges[*end]), last.map(|last| last.end)) {
                (Some(end), None) => copies.push(start..end),
                (Some(end), Some(known)) if end <= known => {
                    copies.last_mut().into_iter().for_each(|it| *it = start..end)
                }
                _ => {}
            }
        }
        copies
    }

    /// A copy that starts here, even inside a word, and ends with one.
    pub fn copy_at(&self, start: usize, wanted: &Wanted) -> Option<Range<usize>> {
        let ([(_, run)], end) = (&wanted.0[..], start + wanted.size()) else { return None };
        (end > start && self.letters.get(start..end)? == run && self.edges[end]).then_some(start..end)
    }

    /// Where the run ends, if it starts within `gap` of `at`. At the edge of a word it may go on in a later line.
    fn follow(&self, mut at: usize, gap: usize, mut run: &[u8], effort: &Cell<usize>) -> Option<usize> {
        // How much of the run stands here, up to its end or to the edge of a word.
        let piece = |at: usize, run: &[u8]| {
            let same = self.letters.as_bytes()[at..].iter().zip(run).take_while(|(a, b)| a == b).count();
            effort.set(effort.get().saturating_sub(same + 1));
            if same == run.len() { same } else { (1..=same).rfind(|length| self.edges[at + length]).unwrap_or(0) }
        };
        let longest = |starts: &mut dyn Iterator<Item = usize>, run: &[u8]| {
            let pieces = starts.take_while(|_| effort.get() > 0).map(|start| (start, piece(start, run)));
            pieces.min_by_key(|(_, length)| std::cmp::Reverse(*length)).filter(|(_, length)| *length > 0)
        };
        let below = |at: usize, run: &[u8]| {
            let (next, mut best) = (self.line_of(at - 1) + 1, None::<(usize, usize)>);
            for line in next..self.lines.len().min(next + LINES_BETWEEN) {
                let span = self.span_of(line);
                let found = longest(&mut span.take(GUTTER_BYTES).filter(|start| self.edges[*start]), run);
                best = best.filter(|best| found.is_none_or(|found| found.1 <= best.1)).or(found);
                if best.is_some_and(|(_, length)| length >= run.len().min(TELLING)) {
                    break;
                }
            }
            best
        };
        let near = longest(&mut (at..=self.letters.len().min(at + gap)), run);
        let is_sure = gap == 0 || near.is_some_and(|(_, length)| length >= run.len().min(TELLING));
        let mut next = if is_sure { near } else { below(at, run).into_iter().chain(near).max_by_key(|it| it.1) };
        loop {
            let (start, length) = next?;
            (at, run) = (start + length, &run[length..]);
            if run.is_empty() {
                return Some(at);
            }
            next = below(at, run);
        }
    }

    /// Whether it holds the plain text's letters.
    pub fn holds(&self, text: &str) -> bool {
        let wanted = Wanted::plain(text);
        self.letters.contains(&wanted.0[0].1) || !self.copies(&wanted).is_empty()
    }

    /// Lines are counted without those that have no letters.
    pub fn line_of(&self, at: usize) -> usize {
        self.lines.partition_point(|(start, _)| *start <= at).saturating_sub(1)
    }

    fn span_of(&self, line: usize) -> Range<usize> {
        self.lines[line].0..self.lines.get(line + 1).map_or(self.letters.len(), |(start, _)| *start)
    }

    /// Each line's positions, and its bytes in the text.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, Range<usize>)> + ExactSizeIterator {
        (0..self.lines.len()).map(|line| (self.span_of(line), self.lines[line].1.clone()))
    }

    /// The letters of its line that come before the position.
    pub fn before_in_line(&self, at: usize) -> &str {
        &self.letters[self.lines[self.line_of(at)].0..at]
    }

    pub fn at(&self, span: Range<usize>) -> &str {
        &self.letters[span]
    }

    /// The bytes of the text from the span's first letter to its last. The span may not be empty.
    pub fn bytes_of(&self, span: &Range<usize>) -> Range<usize> {
        let letter_at = |at: usize| {
            let (mut position, line) = self.lines[self.line_of(at)].clone();
            let mut letters = self.text[line.clone()].char_indices().filter(|(_, c)| c.is_alphanumeric());
            let found = letters.find(|(_, c)| {
                position += c.to_lowercase().map(char::len_utf8).sum::<usize>();
                position > at
            });
            found.map_or(line.end..line.end, |(offset, c)| line.start + offset..line.start + offset + c.len_utf8())
        };
        letter_at(span.start).start..letter_at(span.end - 1).end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(markdown: &str, text: &'a str) -> Vec<&'a str> {
        let letters = Letters::new(text);
        letters.copies(&Wanted::new(markdown)).iter().map(|copy| &text[letters.bytes_of(copy)]).collect()
    }

    #[test]
    fn markdown_is_found_raw_and_rendered_but_not_cut() {
        let markdown = "See [the map](https://x.example/a) &amp; go:\n\n1. 東京\n1. `a<b`\n\n```rust\nlet n = 1;\n```";
        let count = |text: &str| found(markdown, text).len();
        assert_eq!(count(markdown), 1);
        assert_eq!(count("│ SEE the\n│ map & go:\n 1. 東京\n 2. a<b\n   let n = 1;"), 1);
        assert_eq!(
            count("bot 12:01 See the map & go:\nbot 12:01 • 東京\nbot 12:01 • a<b\nCopy code\n 1 let n = 1;"),
            1
        );
        assert_eq!(count(&markdown.repeat(2)), 2);
        assert_eq!(count(&markdown.replace("let n", "let")), 0);
        assert_eq!(count(&markdown.replace("東京", "東")), 0);
    }

    #[test]
    fn other_words_may_stand_only_where_a_line_breaks() {
        let text = "The ferry stayed in port. おはようございます";
        for screen in [
            "17 ai> The ferry sta\n18 ai> yed in port. おはよ\n19 ai> うございます",
            "Chats   The ferry      9:41\nTides\nBoats   stayed in port. おはようご   ⠋ working\n履歴   ざいます",
        ] {
            assert_eq!(found(text, screen).len(), 1, "{screen}");
            assert_eq!(found(text, &screen.replace("in port", "port")), [""; 0]);
            assert_eq!(found(text, &screen.replace("in port", "in no port")), [""; 0]);
        }
    }

    #[test]
    fn a_copy_is_as_tight_as_it_can_be() {
        assert_eq!(found("The ferry stayed.", "a: The ferry\na: The ferry stayed."), ["The ferry stayed"]);
        assert_eq!(found("Lima.", "climate Limassol ClaudeLima.Lima"), ["Lima", "Lima"]);
        assert_eq!(found("one \x1b[0m two", "one two, one ^[[0m two").len(), 2);
        assert_eq!(found("Half a face: \u{fffd} and no more.", r"Half a face: \ud83d and no more.").len(), 1);
    }

    #[test]
    fn text_that_repeats_itself_is_found_in_linear_time() {
        let text = "ab ".repeat(30_000);
        let wrapped = format!("> x {}\n", "ab ".repeat(30)).repeat(1000);
        assert_eq!([&text[3..], &text, &wrapped].map(|screen| found(&text, screen).len()), [0, 1, 1]);
    }
}
