//! Whether what a client sent means the same as what was recorded.

use serde_json::{Map, Value, json};

/// Words for a person or the model, which each client chooses for itself.
const PROSE: [&str; 6] = ["message", "error", "reason", "stopReason", "systemMessage", "permissionDecisionReason"];

/// What a missing field stands for. Any other field is optional, and counts only when both sides have it.
fn implied(key: &str) -> Option<Value> {
    Some(match key {
        "type" | "subtype" | "request_id" | "content" | "text" => Value::Null,
        "behavior" | "decision" | "permissionDecision" | "model" | "mode" => Value::Null,
        "message" | "request" | "response" | "hookSpecificOutput" => json!({}),
        "interrupt" | "isError" | "error" => false.into(),
        "continue" | "shouldQuery" => true.into(),
        _ => return None,
    })
}

/// The path of the first difference that matters, such as `.message.content[0].text`.
pub fn difference(recorded: &Value, sent: &Value) -> Option<String> {
    match (recorded, sent) {
        (Value::Object(recorded), Value::Object(sent)) => {
            let mut keys = recorded.keys().chain(sent.keys().filter(|key| !recorded.contains_key(*key)));
            keys.find_map(|key| field_difference(key, recorded, sent).map(|path| format!(".{key}{path}")))
        }
        (Value::Array(recorded), Value::Array(sent)) if recorded.len() == sent.len() => {
            let mut pairs = recorded.iter().zip(sent).enumerate();
            pairs.find_map(|(at, (recorded, sent))| difference(recorded, sent).map(|path| format!("[{at}]{path}")))
        }
        _ => (!same(recorded, sent)).then(String::new),
    }
}

fn field_difference(key: &str, recorded: &Map<String, Value>, sent: &Map<String, Value>) -> Option<String> {
    let implied = implied(key);
    let [recorded, sent] =
        [recorded, sent].map(|side| side.get(key).filter(|value| !value.is_null()).or(implied.as_ref()));
    match (recorded?, sent?) {
        (Value::String(_), Value::String(_)) if PROSE.contains(&key) => None,
        // A tool's own data has no optional fields.
        (recorded, sent) if matches!(key, "updatedInput" | "structuredContent") => {
            (!same(recorded, sent)).then(String::new)
        }
        (recorded, sent) => difference(recorded, sent),
    }
}

/// Equal but for the order of keys, the spelling of numbers, and placeholders.
fn same(recorded: &Value, sent: &Value) -> bool {
    match (recorded, sent) {
        (Value::String(recorded), Value::String(sent)) => fits(recorded, sent),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            let is_sent = |(key, a): (&String, &Value)| match b.get(key) {
                Some(b) => same(a, b),
                None => b.iter().any(|(other, b)| fits(key, other) && same(a, b)),
            };
            a.len() == b.len() && a.iter().all(is_sent)
        }
        _ => recorded == sent,
    }
}

/// Whether the texts are equal, where a placeholder that `conform scrub` left stands for anything.
pub fn fits(recorded: &str, sent: &str) -> bool {
    let mut literals = literals(recorded).into_iter();
    let Some(mut rest) = literals.next().and_then(|first| sent.strip_prefix(first)) else { return false };
    let Some(last) = literals.next_back() else { return rest.is_empty() };
    literals.all(|literal| rest.split_once(literal).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}

/// The text before, between and after the placeholders.
fn literals(text: &str) -> Vec<&str> {
    let (mut literals, mut from) = (Vec::new(), 0);
    for (at, marker) in text.match_indices("scrubbed-") {
        let after = at + marker.len();
        let Some(before) = text.get(from..at) else { continue };
        let tail = &text[after..];
        let kind = &tail[..tail.bytes().take_while(|byte| byte.is_ascii_lowercase() || *byte == b'-').count()];
        let digits = tail[kind.len()..].bytes().take_while(u8::is_ascii_digit).count();
        let end = after + kind.len() + digits;
        let (literal, end) = match before.strip_suffix('[') {
            _ if digits == 0 || !kind.ends_with('-') => continue,
            Some(before) if text[end..].starts_with(']') => (before, end + 1),
            _ if kind == "user-" => (before, end),
            _ => continue,
        };
        literals.push(literal);
        from = end;
    }
    literals.push(&text[from..]);
    literals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_stands_for_anything_and_the_rest_must_be_equal() {
        for (recorded, sent, expected) in [
            ("a", "a", true),
            ("a", "ab", false),
            ("[scrubbed-text-12]", "any\nthing", true),
            ("use [scrubbed-api-key-1] or [scrubbed-email-2].", "use k or a or b.", true),
            ("use [scrubbed-api-key-1] or [scrubbed-email-2].", "use k and a.", false),
            ("/home/scrubbed-user-1/a", "/home/é/a", true),
            ("-home-scrubbed-user-1-a", "-home-me-b", false),
            ("ab[scrubbed-text-1]bc", "abc", false),
            ("[scrubbed-text]", "x", false),
            ("scrubbed-text-1", "x", false),
        ] {
            assert_eq!(fits(recorded, sent), expected, "{recorded} against {sent}");
        }
    }

    #[test]
    fn only_fields_that_change_what_the_cli_does_count() {
        let deny = json!({"behavior": "deny", "message": "No."});
        let blocked = json!({"hookSpecificOutput": {"permissionDecision": "deny"}});
        let input = json!({"updatedInput": {"a": 2, "[scrubbed-email-1]": 1}});
        for (recorded, sent, expected) in [
            (&deny, json!({"message": "Never.", "behavior": "deny", "interrupt": false, "toolUseID": "t"}), None),
            (&deny, json!({"behavior": "deny"}), Some(".message")),
            (&deny, json!({"behavior": "allow"}), Some(".behavior")),
            (&deny, json!({"behavior": "deny", "message": "No.", "interrupt": true}), Some(".interrupt")),
            (&json!({"continue": true}), json!({}), None),
            (&json!({}), json!({"continue": false}), Some(".continue")),
            (&blocked, json!({}), Some(".hookSpecificOutput.permissionDecision")),
            (&input, json!({"updatedInput": {"me": 1, "a": 2.0}}), None),
            (&input, json!({"updatedInput": null}), None),
            (&input, json!({"updatedInput": {}}), Some(".updatedInput")),
            (&json!({"content": [{"text": "5"}]}), json!({"content": [{"text": "6"}]}), Some(".content[0].text")),
        ] {
            assert_eq!(difference(recorded, &sent).as_deref(), expected, "{recorded} against {sent}");
        }
    }
}
