//! Hides what differs by nature between two runs, beyond what a snapshot hides.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::models::Models;

/// Each alternative captures what stays, and the rest of it differs.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        # The scripted API's port, which some releases quote.
          (?<port> (?:127\.0\.0\.1|localhost): ) \d{4,5}
        # A sandbox, also as the CLI spells it in the name of a folder.
        | (?<id> tmp[/-]conform- ) [[:alnum:]]{6}
        # Scrub counts what it replaces in each capture.
        | (?<n> scrubbed- (?:[a-z]+-)+ ) \d+
        | (?<time> (?:_ms|[a-z]Ms|_seconds|[Dd]uration|[Ee]lapsed) \\?["']? \x20? [:=>] \x20* ) \d+ (?:\.\d+)?
        | \b (?:\d+[hm]\x20?)* \d+ (?:\.\d+)? (?: s | \x20? (?:ms|secs?|seconds?) ) \b"#;
    Regex::new(pattern).expect("the pattern is constant, and tested")
});

/// A text with nothing to hide is not copied, since it may be huge.
pub fn steady(text: &str) -> Cow<'_, str> {
    if !VOLATILE.is_match(text) {
        return text.into();
    }
    VOLATILE.replace_all(text, |found: &Captures| {
        let mut names = VOLATILE.capture_names().flatten();
        names.find_map(|name| Some(format!("{}<{name}>", found.name(name)?.as_str()))).unwrap_or("<time>".into())
    })
}

/// For what a client shows. A change of model is told by itself.
pub fn steady_without_models(text: &str) -> String {
    Models::default().masked(&steady(text), Default::default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::steady;

    #[test]
    fn hides_only_what_differs_by_nature() {
        for (text, masked) in [
            ("http://127.0.0.1:40001/v1", "http://127.0.0.1:<port>/v1"),
            ("projects/-tmp-conform-a1B2c3-project/memory", "projects/-tmp-conform-<id>-project/memory"),
            ("[scrubbed-api-key-12] of scrubbed-user-2", "[scrubbed-api-key-<n>] of scrubbed-user-<n>"),
            (r#"{"totalDurationMs": 153, 'ttft_ms': 8.5}"#, r#"{"totalDurationMs": <time>, 'ttft_ms': <time>}"#),
            ("took 1m 3s, 0.4s or 17 ms", "took <time>, <time> or <time>"),
            ("3 ships, 12 items: 5 for s3s", "3 ships, 12 items: 5 for s3s"),
        ] {
            assert_eq!(steady(text), masked);
        }
    }
}
