//! What the CLI takes for an answer to each of its control requests, apart from the permission's own decision.

use super::body::Request;
use super::json::{Raw, Span};
use crate::text;

/// As much of a request as is needed to judge its answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Asked {
    /// A permission for `AskUserQuestion`, with the text of each question.
    Questions(Vec<String>),
    Hook {
        event: String,
    },
    /// A JSON-RPC request, and not a notification.
    Mcp {
        id: String,
    },
    Elicitation,
    /// A dialog of a kind that the client did not declare. It must be left unanswered.
    ForeignDialog,
    #[default]
    Other,
}

/// Why an answer has no effect.
pub struct Unusable {
    pub why: String,
    pub span: Option<Span>,
}

fn unusable(value: Option<Raw>, why: impl Into<String>) -> Option<Unusable> {
    Some(Unusable { why: why.into(), span: value.map(|value| value.span) })
}

impl Asked {
    /// `dialog_kinds` are those of the client's `initialize`.
    pub fn of(request: &Request, dialog_kinds: &[String]) -> Self {
        let fields = request.fields;
        let asked = || match &*request.subtype {
            "can_use_tool" if &*fields.string_at("tool_name")? == "AskUserQuestion" => {
                Some(Self::Questions(questions_in(fields.get("input")?)))
            }
            "hook_callback" => {
                Some(Self::Hook { event: fields.get("input")?.string_at("hook_event_name")?.to_string() })
            }
            "mcp_message" => {
                let message = fields.get("message").filter(|message| message.get("method").is_some())?;
                Some(Self::Mcp { id: rpc_id(message)?.to_owned() })
            }
            "elicitation" => Some(Self::Elicitation),
            "request_user_dialog" => {
                let kind = fields.string_at("dialog_kind")?;
                dialog_kinds.iter().all(|declared| *declared != *kind).then_some(Self::ForeignDialog)
            }
            _ => None,
        };
        asked().unwrap_or_default()
    }

    /// `answer` is the payload of a response with the subtype `success`.
    pub fn fault_in(&self, answer: Option<Raw>) -> Option<Unusable> {
        let field = |key| answer.and_then(|answer| answer.get(key));
        match self {
            Self::Questions(asked) if is_one_of(field("behavior"), "allow") => in_answers(asked, field("updatedInput")),
            Self::Hook { event } => in_hook_output(event, answer?),
            Self::Mcp { id } => in_mcp_response(id, field("mcp_response")),
            Self::Elicitation if !is_one_of(field("action"), "accept decline cancel") => {
                unusable(field("action"), "the elicitation's `action` is not `accept`, `decline` or `cancel`")
            }
            Self::ForeignDialog => unusable(None, "the client answered a dialog of a kind that it did not declare"),
            Self::Questions(_) | Self::Elicitation | Self::Other => None,
        }
    }
}

fn is_one_of(value: Option<Raw>, words: &str) -> bool {
    value.and_then(Raw::string).is_some_and(|value| words.split(' ').any(|word| word == &*value))
}

fn questions_in(input: Raw) -> Vec<String> {
    let questions = input.get("questions").map(Raw::items).unwrap_or_default();
    questions.into_iter().filter_map(|question| Some(question.string_at("question")?.to_string())).collect()
}

fn in_answers(asked: &[String], input: Option<Raw>) -> Option<Unusable> {
    if input.is_some_and(|input| !input.is_object() || input.get("response").is_some()) {
        return None;
    }
    let Some(answers) = input.and_then(|input| input.get("answers")) else {
        return unusable(input, "the questions were allowed with no `updatedInput.answers`");
    };
    if !answers.is_object() {
        return unusable(Some(answers), "`answers` is not an object whose keys are the questions");
    }
    // The client may have reworded the questions.
    let returned = input.map(questions_in).unwrap_or_default();
    let by_question: serde_json::Map<_, _> = serde_json::from_str(answers.json).ok()?;
    if by_question.is_empty() || asked.iter().chain(&returned).any(|question| by_question.contains_key(question)) {
        return None;
    }
    unusable(Some(answers), "no key of `answers` is the text of a question")
}

/// The MCP library takes `"1"` and `1` for the same id.
fn rpc_id(message: Raw<'_>) -> Option<&str> {
    Some(message.get("id")?.json.trim_matches('"'))
}

fn in_mcp_response(id: &str, response: Option<Raw>) -> Option<Unusable> {
    let Some(message) = response.filter(|response| response.is_object()) else {
        return unusable(response, "the answer has no object under `mcp_response`");
    };
    let outcomes = ["result", "error"].into_iter().filter_map(|key| message.get(key));
    if !is_one_of(message.get("jsonrpc"), "2.0")
        || !matches!(outcomes.collect::<Vec<_>>()[..], [one] if one.is_object())
    {
        return unusable(
            response,
            "the `mcp_response` is not JSON-RPC: it needs `jsonrpc`, and one of `result` and `error`",
        );
    }
    if rpc_id(message) == Some(id) { None } else { unusable(response, "the `mcp_response` lacks the request's `id`") }
}

enum Wanted {
    Boolean,
    Text,
    Object,
    OneOf(&'static str),
}

const HOOK_FIELDS: [(&str, Wanted); 7] = [
    ("continue", Wanted::Boolean),
    ("suppressOutput", Wanted::Boolean),
    ("stopReason", Wanted::Text),
    ("reason", Wanted::Text),
    ("systemMessage", Wanted::Text),
    ("decision", Wanted::OneOf("approve block")),
    ("hookSpecificOutput", Wanted::Object),
];

const PRE_TOOL_USE_FIELDS: [(&str, Wanted); 4] = [
    ("permissionDecision", Wanted::OneOf("allow deny ask defer")),
    ("permissionDecisionReason", Wanted::Text),
    ("updatedInput", Wanted::Object),
    ("additionalContext", Wanted::Text),
];

/// Keys that clients put at the top of a hook's answer, where the CLI does not look for them.
const MISPLACED: &str = "permissionDecision additionalContext updatedInput behavior hook_specific_output continue_";

fn mistyped(object: Raw, fields: &[(&str, Wanted)]) -> Option<Unusable> {
    let entries = object.entries();
    fields.iter().find_map(|(key, wanted)| {
        let value = Raw::among(&entries, key)?;
        let wanted = match wanted {
            Wanted::Boolean if !matches!(value.json, "true" | "false") => "true or false".to_owned(),
            Wanted::Text if !value.json.starts_with('"') => "a string".to_owned(),
            Wanted::Object if !value.is_object() => "an object".to_owned(),
            Wanted::OneOf(words) if !is_one_of(Some(value), words) => {
                format!("one of `{}`", words.replace(' ', "`, `"))
            }
            _ => return None,
        };
        unusable(Some(value), format!("the hook's `{key}` is not {wanted}"))
    })
}

fn in_hook_output(event: &str, answer: Raw) -> Option<Unusable> {
    if answer.get("async").is_some_and(|value| value.json == "true") {
        return None;
    }
    if let Some(fault) = mistyped(answer, &HOOK_FIELDS) {
        return Some(fault);
    }
    let Some(output) = answer.get("hookSpecificOutput") else {
        let entries = answer.entries();
        let (key, value) = MISPLACED.split(' ').find_map(|key| Some((key, Raw::among(&entries, key)?)))?;
        let is_backed = value.json == "null" || Raw::among(&entries, "decision").is_some();
        return unusable(Some(value), format!("`{key}` means nothing at the top of a hook's answer"))
            .filter(|_| !is_backed);
    };
    let name = output.get("hookEventName");
    if name.and_then(Raw::string).as_deref() != Some(event) {
        let event = text::clipped(event, 60);
        return unusable(name.or(Some(output)), format!("the hook's `hookEventName` is not `{event}`"));
    }
    match (event, output.get("decision")) {
        ("PreToolUse", _) => mistyped(output, &PRE_TOOL_USE_FIELDS),
        ("PermissionRequest", decision) if !is_one_of(decision.and_then(|it| it.get("behavior")), "allow deny") => {
            unusable(decision.or(Some(output)), "the hook's `decision.behavior` is not `allow` or `deny`")
        }
        _ => None,
    }
}
