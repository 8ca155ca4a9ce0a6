//! Finds the message that came closest to a pattern which none matches.

use std::cmp::Reverse;

use serde_json::Value;

use super::format::Json;
use super::pattern::{Pattern, has_field, kind_of};
use crate::text;

const SHOWN_CHARACTERS: usize = 200;

/// The message's kind and what it has in the pattern's fields, since a whole line would bury the difference.
pub fn to(pattern: &Pattern, messages: &[&Value]) -> Option<String> {
    let fields = match pattern {
        Pattern::Fields(fields) => fields,
        Pattern::Kind(kind) => {
            let (family, _) = kind.split_once('/')?;
            let kinds = messages.iter().filter(|message| message["type"] == family).map(|it| kind_of(it));
            let nearest = kinds.min_by_key(|other| strsim::levenshtein(kind, other))?;
            return Some(format!("`{}`", text::clipped(&nearest, SHOWN_CHARACTERS)));
        }
    };
    let wanted = text::clipped(&Value::Object(fields.clone()).to_string(), SHOWN_CHARACTERS);
    let candidates = messages.iter().filter_map(|message| {
        let its: Json = fields.keys().map(|path| (path.clone(), value_at(path, message))).collect();
        let is_of_type = fields.get("type").is_none_or(|kind| has_field("type", kind, message));
        let present = its.values().filter(|value| !value.is_null()).count();
        let met = fields.iter().filter(|(path, value)| has_field(path, value, message)).count();
        let shown = crate::scrub::quoted(&Value::Object(its).to_string(), SHOWN_CHARACTERS);
        (is_of_type && present > 0).then_some((Reverse((met, present)), shown, message))
    });
    let (_, shown, message) = candidates.min_by_key(|(rank, shown, _)| (*rank, strsim::levenshtein(&wanted, shown)))?;
    Some(format!("`{}` with `{shown}`", text::clipped(&kind_of(message), SHOWN_CHARACTERS)))
}

/// A path that reaches into a list gives a list, unless only one item has it.
fn value_at(path: &str, value: &Value) -> Value {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => {
            let mut found: Vec<_> = items.iter().map(|item| value_at(path, item)).filter(|it| !it.is_null()).collect();
            if found.len() > 1 { Value::Array(found) } else { found.pop().unwrap_or_default() }
        }
        (_, Some((key, rest))) if value.get(path).is_none() => value_at(rest, &value[key]),
        _ => value[path].clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_nearest_is_of_the_same_type_and_shows_the_fields_that_were_asked_for() {
        let said = |text| json!({"type": "assistant", "message": {"content": [{"text": text}]}});
        let messages = [said("Farewell."), said("Hello."), json!({"type": "result", "subtype": "success", "turns": 2})];
        let nearest = |pattern| to(&serde_json::from_value(pattern).unwrap(), &messages.each_ref());
        let text = nearest(json!({"message.content.text": "Hullo."}));
        assert_eq!(text.unwrap(), r#"`assistant` with `{"message.content.text":"Hello."}`"#);
        let turns = nearest(json!({"type": "result", "turns": 1}));
        assert_eq!(turns.unwrap(), r#"`result/success` with `{"type":"result","turns":2}`"#);
        assert_eq!(nearest(json!("result/error_max_turns")).unwrap(), "`result/success`");
        assert_eq!((nearest(json!({"type": "user", "turns": 2})), nearest(json!("user"))), (None, None));
    }
}
