//! Picks out messages.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::format::Json;
use super::spelling;

/// Which messages are meant. In text, `*` stands for anything.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a pattern is a kind such as `system/init`, or fields such as `{status: compacting}`")]
pub enum Pattern {
    /// A type, alone or with its subtype: `result`, `system/init`, `control_request/can_use_tool`.
    Kind(String),
    /// Fields that the message has. A key can be a path with dots, which reaches into every item of a list.
    /// `null` also matches a field that is missing.
    Fields(Json),
}

impl Pattern {
    pub(super) fn mistake(&self) -> Option<String> {
        match self {
            Pattern::Kind(kind) => spelling::in_kind(kind),
            Pattern::Fields(fields) => spelling::in_fields(fields),
        }
    }

    pub fn matches(&self, message: &Value) -> bool {
        match self {
            Pattern::Kind(kind) => message["type"] == **kind || text_matches(kind, &kind_of(message)),
            Pattern::Fields(fields) => has_fields(fields, message),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Pattern::Kind(kind) => write!(f, "`{kind}`"),
            Pattern::Fields(fields) => write!(f, "`{}`", Value::Object(fields.clone())),
        }
    }
}

/// What a wait is for decides what it means when the line does not come.
impl Pattern {
    pub fn is_for_result(&self) -> bool {
        self.is_for("result", None)
    }

    pub fn is_for_stream(&self) -> bool {
        self.is_for("stream_event", Some("event"))
    }

    pub fn is_for_request(&self) -> bool {
        self.is_for("control_request", Some("request"))
    }

    pub fn is_for_status(&self) -> bool {
        match self {
            Pattern::Kind(name) => name == "system/status",
            Pattern::Fields(fields) => fields.get("subtype").is_some_and(|subtype| subtype == "status"),
        }
    }

    pub fn is_for_cancel(&self) -> bool {
        self.is_for("control_cancel_request", None)
    }

    /// `body` is a field that only messages of this type have.
    fn is_for(&self, kind: &str, body: Option<&str>) -> bool {
        match self {
            Pattern::Kind(name) => name.split('/').next() == Some(kind),
            Pattern::Fields(fields) => {
                fields.iter().any(|(path, value)| (path == "type" && value == kind) || path.split('.').next() == body)
            }
        }
    }
}

/// The message's type, with its subtype after a slash if it has one.
pub fn kind_of(message: &Value) -> String {
    let kind = message["type"].as_str().unwrap_or("?");
    let places = ["/subtype", "/request/subtype", "/response/subtype", "/event/type"];
    match places.iter().find_map(|place| message.pointer(place)?.as_str()) {
        Some(subtype) => format!("{kind}/{subtype}"),
        None => kind.to_owned(),
    }
}

pub(super) fn has_fields(fields: &Json, value: &Value) -> bool {
    fields.iter().all(|(path, wanted)| has_field(path, wanted, value))
}

pub(super) fn has_field(path: &str, wanted: &Value, value: &Value) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter().any(|item| has_field(path, wanted, item)),
        (_, Some((key, rest))) if value.get(path).is_none() => has_field(rest, wanted, &value[key]),
        _ => value_matches(wanted, &value[path]),
    }
}

fn value_matches(wanted: &Value, value: &Value) -> bool {
    match (wanted, value) {
        (Value::Array(wanted), Value::Array(items)) => {
            wanted.len() == items.len() && wanted.iter().zip(items).all(|(wanted, item)| value_matches(wanted, item))
        }
        (_, Value::Array(items)) => items.iter().any(|item| value_matches(wanted, item)),
        (Value::Object(fields), Value::Object(_)) => has_fields(fields, value),
        (Value::String(wanted), Value::String(text)) => text_matches(wanted, text),
        _ => wanted == value,
    }
}

/// Globs won't do here: messages are full of `?`, `[` and `{`, which must stay plain.
pub(super) fn text_matches(wanted: &str, text: &str) -> bool {
    let Some((start, rest)) = wanted.split_once('*') else { return wanted == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    middle.split('*').fold(between, |text, piece| Some(text?.split_once(piece)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn matches(pattern: Value, message: &Value) -> bool {
        serde_json::from_value::<Pattern>(pattern).unwrap().matches(message)
    }

    #[test]
    fn a_star_stands_for_anything_and_nothing_else_is_special() {
        for (wanted, text) in [("a*", "a"), ("*b*", "a\nb\nc"), ("a*c*e", "abcde"), ("[x]?", "[x]?"), ("*", "")] {
            assert!(text_matches(wanted, text), "{wanted} {text}");
        }
        for (wanted, text) in [("a", "ab"), ("a*a", "a"), ("*c*b*", "abc"), ("a?", "ab"), ("*b", "ba")] {
            assert!(!text_matches(wanted, text), "{wanted} {text}");
        }
    }

    #[test]
    fn a_kind_is_a_type_with_or_without_its_subtype() {
        let request = json!({"type": "control_request", "request": {"subtype": "can_use_tool"}});
        assert!(matches(json!("control_request"), &request));
        assert!(matches(json!("control_request/can_use_tool"), &request));
        assert!(!matches(json!("control_request/hook_callback"), &request));
        assert!(!matches(json!("control"), &request));
    }

    #[test]
    fn fields_reach_into_objects_and_lists() {
        let message =
            json!({"message": {"content": [{"type": "text"}, {"type": "tool_use", "name": "Bash"}]}, "a.b": 1});
        assert!(matches(json!({"message.content.name": "Bash", "parent": null, "a.b": 1}), &message));
        assert!(matches(json!({"message.content": [{"type": "text"}, {}]}), &message));
        assert!(!matches(json!({"message.content": [{"type": "text"}]}), &message));
        assert!(!matches(json!({"message.content": {"type": "text", "name": "Bash"}}), &message));
        assert!(!matches(json!({"parent": "*"}), &message));
        assert!(!matches(json!({"message": null}), &message));
    }
}
