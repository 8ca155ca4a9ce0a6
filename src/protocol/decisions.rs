//! What an answer to a hook or a permission binds the CLI to. Each arm is what the real CLI was seen to do.

use super::body::Request;
use super::json::{Raw, Span};
use super::prompts::fingerprint;

const PERMISSION: &str = "can_use_tool";

/// As much of a hook's call or a permission request as tells what its answer means.
pub struct Question {
    /// The hook's event, or `can_use_tool`.
    pub event: String,
    pub call: Option<String>,
    /// A hash of the prompt that it is about.
    pub prompt: u64,
    /// A `Stop` hook has sent the model back before.
    pub is_repeat: bool,
    is_subagents: bool,
    /// The call's input, where a hook can replace it.
    input: Fields,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    /// The model is not asked again in this turn.
    Stop,
    /// The same, once the call has succeeded.
    StopAfterCall,
    /// The model is asked again.
    GoOn,
    KeepContext,
    Allow,
    Deny,
    Defer,
    Ask,
    /// These fields of the call's input have other values now.
    Replace(Fields),
}

impl Ruling {
    pub fn words(&self) -> &'static str {
        match self {
            Self::Stop | Self::StopAfterCall => "stopped the turn",
            Self::GoOn => "sent the model back to work",
            Self::KeepContext => "blocked that",
            Self::Allow => "allowed it",
            Self::Deny => "denied it",
            Self::Defer => "deferred it",
            Self::Ask => "said to ask first",
            Self::Replace(_) => "replaced it",
        }
    }
}

/// Hashes of an object's keys, each with one of its string. The CLI rewrites paths, so those are left out.
#[derive(Debug, Default, PartialEq)]
pub struct Fields(std::collections::BTreeMap<u64, u64>);

impl Fields {
    fn of(input: Raw) -> Self {
        let entries = input.entries().into_iter().filter(|(key, _)| !key.ends_with("path"));
        Self(entries.filter_map(|(key, value)| Some((fingerprint(key), fingerprint(&value.string()?)))).collect())
    }

    pub fn is_in(&self, input: Raw) -> bool {
        let input = Self::of(input);
        !self.0.is_empty() && self.0.iter().all(|(key, value)| input.0.get(key) == Some(value))
    }

    fn changed_by(&self, new: Raw) -> Self {
        let new = Self::of(new);
        Self(
            self.0
                .iter()
                .filter(|(key, old)| new.0.get(key).is_some_and(|new| new != *old))
                .map(|(k, v)| (*k, *v))
                .collect(),
        )
    }
}

impl Question {
    /// Also gives the input of the call that it is about.
    pub fn of<'a>(request: &Request<'a>) -> Option<(Self, Option<Raw<'a>>)> {
        let outer = matches!(&*request.subtype, PERMISSION | "hook_callback").then(|| request.fields.entries())?;
        let is_hook = !request.asks_permission();
        let inner = if is_hook { Raw::among(&outer, "input")?.entries() } else { Vec::new() };
        let get = |key| Raw::among(&inner, key).or(Raw::among(&outer, key));
        let string = |key| get(key).and_then(Raw::string);
        let event = if is_hook { string("hook_event_name")?.to_string() } else { PERMISSION.into() };
        let input = get(if is_hook { "tool_input" } else { "input" });
        let question = Self {
            call: string("tool_use_id").map(|id| id.to_string()),
            prompt: string("prompt").map_or(0, |prompt| fingerprint(&prompt)),
            is_repeat: get("stop_hook_active").is_some_and(|flag| flag.json == "true"),
            is_subagents: string("agent_id").is_some(),
            input: input.filter(|_| event == "PreToolUse").map(Fields::of).unwrap_or_default(),
            event,
        };
        Some((question, input))
    }

    pub fn is_permission(&self) -> bool {
        matches!(&*self.event, PERMISSION | "PermissionRequest")
    }

    /// Each with the place of the value that decides it.
    pub fn decisions(&self, answer: Raw) -> Vec<(Ruling, Span)> {
        let top = answer.entries();
        let specific = Raw::among(&top, "hookSpecificOutput").map(Raw::entries).unwrap_or_default();
        let verdict = Raw::among(&specific, "decision").map(Raw::entries).unwrap_or_default();
        let is =
            |fields: &[(&str, Raw)], key, json| Raw::among(fields, key).filter(|it| it.json == json).map(|it| it.span);
        let (stops, blocks) = (is(&top, "continue", "false"), is(&top, "decision", r#""block""#));
        let found = match &*self.event {
            _ if is(&top, "async", "true").is_some() => Vec::new(),
            "PreToolUse" => {
                let permission = |json| is(&specific, "permissionDecision", json);
                let new_input = Raw::among(&specific, "updatedInput");
                vec![
                    (Ruling::Deny, permission(r#""deny""#).or(blocks)),
                    (Ruling::Defer, permission(r#""defer""#)),
                    (Ruling::Ask, permission(r#""ask""#)),
                    (Ruling::StopAfterCall, stops),
                    (
                        Ruling::Replace(new_input.map(|new| self.input.changed_by(new)).unwrap_or_default()),
                        new_input.map(|new| new.span),
                    ),
                ]
            }
            PERMISSION => {
                let denies = is(&top, "behavior", r#""deny""#);
                let interrupts = denies.and(is(&top, "interrupt", "true"));
                vec![
                    (Ruling::Allow, is(&top, "behavior", r#""allow""#)),
                    (Ruling::Deny, denies),
                    (Ruling::Stop, interrupts),
                ]
            }
            "PermissionRequest" => {
                vec![
                    (Ruling::Allow, is(&verdict, "behavior", r#""allow""#)),
                    (Ruling::Deny, is(&verdict, "behavior", r#""deny""#)),
                ]
            }
            "PostToolUse" => vec![(Ruling::Stop, stops)],
            "PostToolBatch" | "UserPromptSubmit" => vec![(Ruling::Stop, stops.or(blocks))],
            "Stop" => vec![(Ruling::Stop, stops), (Ruling::GoOn, blocks)],
            "PreCompact" => vec![(Ruling::KeepContext, blocks)],
            _ => Vec::new(),
        };
        // A subagent's hook ends only the subagent.
        let is_about_turn =
            |it: &Ruling| matches!(it, Ruling::Stop | Ruling::StopAfterCall | Ruling::GoOn | Ruling::KeepContext);
        let found = found.into_iter().filter(|(decision, _)| !(self.is_subagents && is_about_turn(decision)));
        found.filter_map(|(decision, span)| Some((decision, span?))).collect()
    }
}
