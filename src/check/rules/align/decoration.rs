//! What a client may draw around text without changing it.

/// How long a label such as `[12:30] Claude:` may be, in characters and in words.
const LABEL: (usize, usize) = (32, 4);

/// These are labels even with no colon after them.
const SPEAKERS: [&str; 6] = ["Claude", "Claude Code", "Assistant", "You", "User", "Thinking"];

/// What languages print for a missing value. These are debris only where they stand alone.
pub const NOTHINGS: [&str; 3] = ["None", "null", "nil"];

fn is_mark(text: &str, longest: usize) -> bool {
    text.chars().take(longest + 1).count() <= longest
        && !text.contains(|c: char| c.is_alphanumeric() || c == '\u{fffd}')
}

/// A speaker's name, a bullet or a rule, before text.
pub fn is_label(text: &str) -> bool {
    let text = text.trim();
    let is_short = || text.chars().take(LABEL.0 + 1).count() <= LABEL.0 && text.split_whitespace().count() <= LABEL.1;
    let is_name = text.trim_end_matches(['*', '_']).ends_with([':', '：', '>', '›', '»', '❯', ']', '│', '|']);
    let is_speaker = SPEAKERS.contains(&text.trim_matches(|c: char| !c.is_alphanumeric()));
    is_mark(text, 80) || is_speaker || (is_name && is_short() && !text.contains(['!', '?']) && !text.contains(". "))
}

/// A label that gives the words to someone else, or is a missing value.
pub fn misnames(label: &str, is_prompt: bool) -> bool {
    let others: &[&str] = if is_prompt { &["Claude", "Assistant"] } else { &["You", "User", "Human", "Error"] };
    let word = label.trim_matches(|c: char| !c.is_alphanumeric());
    others.iter().chain(&NOTHINGS).any(|other| other.eq_ignore_ascii_case(word))
}

/// The text as it is, and without each start of it that could be a label.
pub fn readings(text: &str) -> impl Iterator<Item = &str> {
    let spaces = text.char_indices().take(LABEL.0 + 1).filter(|(_, c)| c.is_whitespace());
    [text].into_iter().chain(spaces.filter(|(at, _)| is_label(&text[..*at])).map(|(at, _)| text[at..].trim_start()))
}

/// A mark after text that streams, such as `▌` or `…`.
pub fn is_cursor(text: &str) -> bool {
    is_mark(text.trim(), 3)
}

/// One or more short remarks such as `[interrupted]` or `_(stopped)_`.
pub fn is_remark(text: &str) -> bool {
    text.lines().all(|line| {
        let line = line.trim_matches(|c: char| !c.is_alphanumeric() && !"[]()（）".contains(c));
        line.is_empty() || (line.len() <= 120 && line.starts_with(['[', '(', '（']) && line.ends_with([']', ')', '）']))
    })
}

/// How many bytes two texts begin with in common.
pub fn common_start(a: &str, b: &str) -> usize {
    a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count())
}
