//! Hides what differs between two recordings of the same session: ids, times, costs and temporary paths.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::capture::Entry;
use crate::protocol::{Body, System};

/// How many of the latest task ids are looked for in prose.
const TASK_IDS: usize = 32;

static TEMPORARY_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?: \B (?:/private)? / (?:tmp|var/tmp|var/folders) /
          | \b [A-Za-z]: (?:[\\/]+[[:word:].~-]+)*? [\\/]+ Te?mp [\\/]
          | (?:[A-Za-z]:)? (?:[\\/]+[[:word:].~-]+)* [\\/]+ conform-[[:alnum:]]{6} [\\/] )
        (?: [[:word:].~\\/+@-]* [[:word:]/] )?"#,
    )
});

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12}
        | \b (?:msg|toolu|srvtoolu|req) _ (?:[a-z]+_)? [0-9] [[:word:]]{7,}
        | \b a [0-9a-f]{16} \b
        | \b \d{4}-\d\d-\d\d [T\x20] \d\d:\d\d (?::\d\d (?:\.\d+)?)? (?:Z|[+-]\d\d:?\d\d)?
        | \b \d\d:\d\d:\d\d \b
        | \$ \d+ \. \d{2,}
        | [Dd]uration (?:_ms|\x20\([A-Za-z]+\))? [:>] \x20* \d [\d.]* (?:[hms]+ (?:\x20\d[\d.]*[hms]+)*)?",
    )
});

fn pattern(source: &str) -> Regex {
    regex::RegexBuilder::new(source).unicode(false).build().expect("the patterns are constant, and tested")
}

#[derive(Default)]
pub struct Mask {
    /// The working folder, also as it is written inside JSON.
    folders: Vec<String>,
    tasks: VecDeque<String>,
}

impl Mask {
    /// Picks up the values that no pattern could tell from words.
    pub fn learn(&mut self, entry: &Entry) {
        let Some((_, message)) = entry.message() else { return };
        match message.body {
            Body::System(System::Init) => {
                if let Some(cwd) = message.string("cwd").filter(|cwd| cwd.len() > 3) {
                    self.folders = vec![cwd.to_string(), cwd.replace('\\', r"\\")];
                    self.folders.dedup();
                }
            }
            Body::System(System::TaskStarted { .. }) => {
                self.tasks.truncate(TASK_IDS - 1);
                if let Some(id) = message.string("task_id").filter(|id| id.len() > 5) {
                    self.tasks.push_front(id.to_string());
                }
            }
            _ => {}
        }
    }

    /// A text with nothing to hide is not copied, since it may be huge.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        self.folders.iter().for_each(|folder| replace_word(&mut text, folder, "<cwd>"));
        replace_matches(&mut text, &TEMPORARY_PATH, |path| {
            // A file's name is mostly chosen, and a folder's mostly made up.
            let name = path.rsplit(['/', '\\']).next().unwrap_or("");
            let is_extension = |ending: &str| ending.len() <= 6 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_file = name.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending));
            if is_file { format!("<tmp>/{name}") } else { "<tmp>".into() }
        });
        self.tasks.iter().for_each(|task| replace_word(&mut text, task, "<id>"));
        replace_matches(&mut text, &VOLATILE, |found| match found {
            cost if cost.starts_with('$') => "<cost>".into(),
            span if span[1..].starts_with("uration") => {
                format!("{}<time>", &span[..span.find(|c: char| c.is_ascii_digit()).unwrap_or(0)])
            }
            time if time.contains(':') => "<time>".into(),
            _ => "<id>".to_owned(),
        });
        text
    }
}

fn replace_matches(text: &mut Cow<str>, pattern: &Regex, mask: impl Fn(&str) -> String) {
    if let Some(replaced) = replaced(text, pattern.find_iter(text).map(|found| (found.range(), mask(found.as_str())))) {
        *text = replaced.into();
    }
}

fn replace_word(text: &mut Cow<str>, word: &str, mask: &str) {
    if !text.contains(word) {
        return;
    }
    let joins = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let found = text.match_indices(word).map(|(at, _)| at..at + word.len());
    let whole = found.filter(|at| !text[..at.start].ends_with(joins) && !text[at.end..].starts_with(joins));
    if let Some(replaced) = replaced(text, whole.map(|at| (at, mask.to_owned()))) {
        *text = replaced.into();
    }
}

/// `None` if there is no edit.
fn replaced(text: &str, edits: impl Iterator<Item = (Range<usize>, String)>) -> Option<String> {
    let (mut replaced, mut done) = (String::new(), 0);
    for (range, mask) in edits {
        replaced.extend([&text[done..range.start], &mask]);
        done = range.end;
    }
    (done > 0).then(|| replaced + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_what_changes_between_runs() {
        let mask = Mask { folders: vec!["/srv/app".into()], tasks: ["bq7x2k9zp".to_owned()].into() };
        for (text, masked) in [
            ("see /srv/app/a.txt, not /srv/apple", "see <cwd>/a.txt, not /srv/apple"),
            ("ID: bq7x2k9zp, /tmp/a/bq7x2k9zp.output", "ID: <id>, <tmp>/<id>.output"),
            ("at /tmp/x1/y/09b9fde1-9bf6-4fd0-b440-98dfa90ffa9f.jsonl.", "at <tmp>/<id>.jsonl."),
            ("in /private/var/folders/t5/T/tmp.Xa81", "in <tmp>"),
            (r"C:\Users\a\AppData\Local\Temp\x\note.txt", "<tmp>/note.txt"),
            ("/scratch/conform-a1B2c3/home/plan.md", "<tmp>/plan.md"),
            ("toolu_01AbCdEfGhIj a3ea294288ae128d1", "<id> <id>"),
            ("2026-07-09T00:53:54.528Z costs $0.0013", "<time> costs <cost>"),
            ("Total duration (API):  1m 3s\nduration_ms: 206", "Total duration (API):  <time>\nduration_ms: <time>"),
        ] {
            assert_eq!(mask.apply(text), masked);
        }
    }

    #[test]
    fn leaves_ordinary_words_alone() {
        let text = "17 × 23 = 391 for $5 in src/tmp/a.rs; req_handler, msg_queue_length, a beautiful 3:4 ratio";
        assert_eq!(Mask::default().apply(text), text);
    }
}
