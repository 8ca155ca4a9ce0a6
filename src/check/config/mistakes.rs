//! Puts the parser's complaints in the terms of `conform.toml`.

use crate::text;

/// The keys that belong to no table.
const TOP_LEVEL: [&str; 3] = ["built_in_scenarios", "known", "scrub"];

pub fn explained(error: &toml::de::Error, source: &str) -> String {
    let (message, span) = (error.message(), error.span().unwrap_or_default());
    if message.starts_with("duplicate key") {
        return duplicate(source, span);
    }
    // serde lists the names that it knows between backticks, after the one that it doesn't.
    let names: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    misplaced(source, span.start).unwrap_or_else(|| match &names[..] {
        [typed, known @ ..] if message.starts_with("unknown field") => text::unknown("key", typed, known),
        [typed, known @ ..] if message.starts_with("unknown variant") => text::unknown("word", typed, known),
        _ => message.trim_end().into(),
    })
}

/// The cause alone. The rest of the error quotes the pattern.
pub fn in_regex(error: &regex::Error) -> String {
    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into()
}

/// The text above the line that holds the offset, and that line.
fn line_at(source: &str, at: usize) -> Option<(&str, &str)> {
    let (above, rest) = source.split_at(source.get(..at)?.rfind('\n').map_or(0, |end| end + 1));
    Some((above, rest.lines().next()?.trim()))
}

fn duplicate(source: &str, span: std::ops::Range<usize>) -> String {
    let is_table = line_at(source, span.start).is_some_and(|(_, line)| line.starts_with('['));
    let key = text::one_line(source.get(span).unwrap_or("").trim_matches(['[', ']', '"', '\'']));
    match is_table {
        true => format!("[{key}] is there twice; move these lines under the first, and remove this heading"),
        false => format!("the key `{key}` is there twice; keep one"),
    }
}

/// A line that is added at the end of the file falls into the last table, whatever it was meant for.
fn misplaced(source: &str, at: usize) -> Option<String> {
    let (above, line) = line_at(source, at)?;
    let alone: toml::Table = format!("{}= 0", line.split_once('=')?.0).parse().ok()?;
    let key = text::one_line(alone.keys().next()?);
    let heading = above.lines().rev().find_map(|line| line.trim_start().strip_prefix('['));
    let table = heading.and_then(|heading| heading.split(']').next()).map(|name| name.trim_matches(['[', ' ']));
    match table {
        Some(table) if TOP_LEVEL.contains(&&*key) => Some(format!(
            "`{key}` is a top-level key, and here it falls under `{}`; move it above the first table",
            text::one_line(table)
        )),
        Some("accepted") => None,
        _ => key.contains(':').then(|| format!("`{key}` names a change; move it under the heading [accepted]")),
    }
}
