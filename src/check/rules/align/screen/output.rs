//! Reads what a program that takes one prompt has printed, which may be JSON.

use crate::check::rules::align::letters::{Letters, Wanted};
use crate::check::rules::ledger::FinalAnswer;
use crate::protocol;

/// A program may print its answer as a JSON string.
fn unescaped(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(at) = text.find('\\') {
        let (length, character) = protocol::escape(&text.as_bytes()[at..]).unwrap_or((1, None));
        plain.push_str(&text[..at]);
        plain.extend(character);
        text = &text[at + length..];
    }
    plain + text
}

fn count(text: &str, markdown: &str) -> usize {
    match Wanted::new(markdown) {
        wanted if wanted.size() == 0 => text.matches(markdown).count(),
        wanted => Letters::new(text).copies(&wanted).len(),
    }
}

pub fn has(text: &str, markdown: &str) -> bool {
    count(text, markdown) > 0 || count(&unescaped(text), markdown) > 0
}

pub fn holds(text: &str, plain: &str) -> bool {
    Letters::new(text).holds(plain) || Letters::new(&unescaped(text)).holds(plain)
}

/// The program's own lines, as a person would read them. It may also pass on the CLI's, which hold each text several
/// times.
pub fn readable(stdout: &str, end: &FinalAnswer) -> String {
    let is_message =
        |line: &str| protocol::value(line).is_some_and(|json| json.get(0).unwrap_or(&json)["uuid"].is_string());
    let own: String = stdout.split_inclusive('\n').filter(|line| !is_message(line)).collect();
    let answers = |text: &str| end.answers.iter().map(|answer| count(text, &answer.text)).sum::<usize>();
    own.contains('\\').then(|| unescaped(&own)).filter(|plain| answers(plain) > answers(&own)).unwrap_or(own)
}
