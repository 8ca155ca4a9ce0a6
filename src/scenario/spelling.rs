//! Catches slips in the names that a scenario uses. Left alone, they would match nothing and pass or time out.
//!
//! A name that is new to conform is fine. Only one that is a keystroke away from a known name is a mistake.

use serde_json::Value;

use super::format::Json;
use crate::protocol::kinds;

/// The names of fields in the CLI's messages, with spaces or newlines between them.
const FIELD_NAMES: &str = include_str!("field-names.txt");

/// Below these, the keys are chosen by a tool, a server or the user.
const FREE_FORM: &str = "input updatedInput tool_input tool_response structured_output structuredContent arguments \
    properties inputSchema requested_schema modelUsage by_type env settings effective payload params result _meta mcp_response";

const ANSWER_KEYS: &str = "behavior message updatedInput updatedPermissions interrupt toolUseID decisionClassification \
    continue suppressOutput stopReason decision reason systemMessage async asyncTimeout hookSpecificOutput \
    mcp_response action content result";

const HOOK_OUTPUT_KEYS: &str = "hookEventName permissionDecision permissionDecisionReason updatedInput \
    additionalContext updatedToolOutput updatedMCPToolOutput displayContent decision action content retry \
    watchPaths worktreePath sessionTitle initialUserMessage";

/// The subtypes of the requests that clients send most.
const REQUESTS: &str = "initialize interrupt set_model set_permission_mode mcp_status get_settings get_context_usage \
    stop_task rewind_files end_session";

/// Short names are all near each other.
const SHORTEST_CHECKED: usize = 4;

/// Below this length one letter more or less is often another word, so only letters out of order count.
const SHORTEST_WITH_SLIPS: usize = 7;

pub fn in_kind(typed: &str) -> Option<String> {
    let known: Vec<String> =
        kinds::all().map(|(name, _)| name).chain(["system".into(), "control_request".into()]).collect();
    if typed.contains('*') || kinds::is_message_type(typed) || known.iter().any(|name| name == typed) {
        return None;
    }
    if !typed.is_ascii() {
        return Some(format!("unknown kind `{}`; a kind has only ASCII letters", crate::text::one_line(typed)));
    }
    let is_near = |name: &str| strsim::damerau_levenshtein(&typed.to_lowercase(), name) <= 1;
    // A block or a delta is not a line, so no pattern names one.
    let lacks_its_type = |name: &&String| {
        name.split_once('/').is_some_and(|(kind, subtype)| kinds::is_message_type(kind) && is_near(subtype))
    };
    let meant = known.iter().find(|name| is_near(name)).or_else(|| known.iter().find(lacks_its_type))?;
    Some(format!("unknown kind `{typed}`; did you mean `{meant}`?"))
}

pub fn in_request(subtype: &str) -> Option<String> {
    slip("request", subtype, REQUESTS)
}

pub fn in_fields(fields: &Json) -> Option<String> {
    fields.iter().find_map(|(path, wanted)| {
        for name in path.split('.') {
            if FREE_FORM.split_whitespace().any(|free| free == name) {
                return None;
            } else if let Some(slip) = slip("field", name, FIELD_NAMES) {
                return Some(slip);
            }
        }
        let items = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
        items.iter().filter_map(Value::as_object).find_map(in_fields)
    })
}

pub fn in_answer(answer: &Json) -> Option<String> {
    let mut hook_output = answer.get("hookSpecificOutput").and_then(Value::as_object).into_iter().flat_map(Json::keys);
    let key = answer.keys().find_map(|key| slip("key", key, ANSWER_KEYS));
    key.or_else(|| hook_output.find_map(|key| slip("key", key, HOOK_OUTPUT_KEYS)))
        .or_else(|| slip("behavior", answer.get("behavior")?.as_str()?, "allow deny cancelled completed"))
}

fn slip(what: &str, typed: &str, known: &str) -> Option<String> {
    if typed.len() < SHORTEST_CHECKED || known.split_whitespace().any(|name| name == typed) {
        return None;
    }
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let typed_plain = plain(typed);
    let names = known.split_whitespace().map(|name| (plain(name), name));
    // One keystroke changes the length by at most one character, which is far quicker to find out.
    let names = names.filter(|(plain, _)| plain.len().abs_diff(typed_plain.chars().count()) <= 1);
    let scored = names.map(|(plain, name)| (strsim::damerau_levenshtein(&typed_plain, &plain), name));
    let letters = |name: &str| plain(name).bytes().map(u32::from).sum::<u32>();
    let is_likely = |name: &str| name.len() >= SHORTEST_WITH_SLIPS || letters(name) == letters(typed);
    let near = scored.filter(|(distance, name)| *distance <= 1 && is_likely(name));
    let (_, meant) = near.min_by_key(|(distance, name)| (*distance, strsim::damerau_levenshtein(typed, name)))?;
    Some(format!("unknown {what} `{typed}`; did you mean `{meant}`?"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn collect_names(value: &Value, names: &mut BTreeSet<String>) {
        value.as_array().into_iter().flatten().for_each(|item| collect_names(item, names));
        for (name, inner) in value.as_object().into_iter().flatten() {
            if FREE_FORM.split_whitespace().all(|free| free != name) {
                names.insert(name.clone());
                collect_names(inner, names);
            }
        }
    }

    #[test]
    fn no_field_in_a_capture_is_taken_for_a_slip() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/captures")).unwrap();
        let (mut lines, mut names) = (0, BTreeSet::new());
        for path in folder.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
            let capture = std::fs::read_to_string(&path).unwrap();
            let records = capture.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            for record in records.filter(|record| record["from"] == "cli" && record["msg"].is_object()) {
                lines += 1;
                collect_names(&record["msg"], &mut names);
            }
        }
        let slips = Vec::from_iter(names.iter().filter_map(|name| slip("field", name, FIELD_NAMES)));
        assert!(lines > 1000 && slips.is_empty(), "{slips:?}");
    }
}
