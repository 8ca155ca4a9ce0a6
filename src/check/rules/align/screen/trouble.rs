//! The words in which an app tells the person that something has gone wrong.

use std::sync::LazyLock;

use regex::Regex;

const FAILURE_WORDS: &str = r"error(\b|_)|\bfail(ed|ure)\b|went wrong|\bmax.(turns|budget)|\b(sorry|oops|unable|unavailable|could ?n.?t)\b|[✗✘❌]|エラー|失敗|できませんでした|错误|失败|오류|실패|\b(fehler|erreur)\b";
/// A status bar may hold these too, so they count only when they are new.
const LOSS_WORDS: &str = r"\b(exit(ed)?|quit|died|dead|crash(ed)?|killed|terminated|ended|closed|stopped|lost|gone|broken?|aborted|offline|unexpected(ly)?|disconnected|re(start|connect)(ed|ing)?|no longer|no re(sponse|ply|sult)|not (running|responding|found|connected)|timed out|g[ai]ve up)\b|⚠|終了|切断|停止|再起動|退出|断开";

static FAILURE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){FAILURE_WORDS}")));
static SETBACK: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){FAILURE_WORDS}|{LOSS_WORDS}")));
static SUCCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(turn )?(done|finished|completed?|ready|success)\W*($|(in|after) \d|\d)"));
static STOP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)stop|interr|cancel|abort|abgebroch|annul|中断|中止|停止|取消|キャンセル|중단|취소"));
static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*(Error|error|ERROR): \W*\pL+ \pL"));
/// Of Python, Rust, Go, Node.js, .NET and Java.
static STACK_TRACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)Traceback \(most recent|panicked at|^goroutine \d|^\s+at .+(:\d+\)?|\))\s*$"));

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constant, and tested")
}

/// An API failure has the subtype `success`, which tells nothing.
pub fn tells_of_failure(line: &str) -> bool {
    FAILURE.is_match(line) && !line.contains("success")
}

/// Whether the line announces an error, as a count of them does not.
pub fn is_error(line: &str) -> bool {
    ERROR.is_match(line)
}

/// Whether words that are shown after Stop tell of a failure, and not of the stop.
pub fn blames_stop(words: &str) -> bool {
    FAILURE.is_match(words) && !STOP.is_match(words)
}

/// Such as the note that a client puts under each turn, however it ended.
pub fn tells_of_success(note: &str) -> bool {
    SUCCESS.is_match(note) && !SETBACK.is_match(note)
}

/// The lines that tell of a setback, with a word that the screen did not hold as often `before`. Words are counted, and
/// not lines, since a sidebar or a clock changes those.
pub fn setbacks<'a>(before: &str, screen: &'a str) -> Vec<&'a str> {
    let is_new = |word: &str| screen.matches(word).count() > before.matches(word).count();
    screen.lines().filter(|line| SETBACK.find_iter(line).any(|word| is_new(word.as_str()))).collect()
}

pub fn has_stack_trace(screen: &str) -> bool {
    STACK_TRACE.is_match(screen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_words_tell_of_a_setback() {
        let before = "Oslo.\n9:41 Ctrl+D to exit";
        for words in ["Claude exited (137)", "Connection lost", "⚠ no CLI", "プロセスが終了しました", "Error: EPIPE"]
        {
            assert_eq!(setbacks(before, &format!("Oslo.\n{words}\n9:42 Ctrl+D")), [words]);
        }
        assert_eq!(setbacks(before, "Oslo.\n> And of Peru?\n⠋ Thinking…\n9:42 Ctrl+D to exit"), [""; 0]);
    }

    #[test]
    fn a_crash_is_known_by_its_trace() {
        let traces = ["Traceback (most recent call last):", "Error: write EPIPE\n    at write (node:net:964:11)"];
        assert!(traces.into_iter().all(has_stack_trace) && !has_stack_trace("Claude exited\n  at 9:41 today"));
    }
}
