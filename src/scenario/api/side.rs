//! Tells the CLI's side requests from the conversation, and has an answer for each.
//!
//! Nothing in a request names its purpose, so they are known by their form or by a few words of their prompt.

use super::request::Request;
use crate::scenario::SideRequest;

/// Words in the system prompt of a request that offers no tools.
const INSTRUCTIONS: [(&str, SideRequest); 10] = [
    ("You are naming a coding session", SideRequest::Title),
    ("sentence-case title", SideRequest::Title),
    ("indicates a new conversation topic", SideRequest::Title),
    ("kebab-case name", SideRequest::Name),
    ("Write a short summary label", SideRequest::ToolSummary),
    ("You are a security monitor", SideRequest::SafetyCheck),
    ("You are selecting memories", SideRequest::Memory),
    ("Your task is to process Bash commands", SideRequest::CommandAnalysis),
    ("Extract any file paths", SideRequest::CommandAnalysis),
    ("Summarize this coding conversation", SideRequest::Title),
];

/// How the last message begins in a request that repeats the conversation, with its tools, and adds one question.
const QUESTIONS: [(&str, SideRequest); 3] = [
    ("[SUGGESTION MODE:", SideRequest::PromptSuggestion),
    ("Describe your most recent action", SideRequest::AgentSummary),
    ("You are now acting as the memory extraction subagent", SideRequest::Memory),
];

pub fn kind_of(request: &Request) -> Option<SideRequest> {
    let texts = request.last_texts();
    if let Some((_, side)) = QUESTIONS.iter().find(|(start, _)| texts.iter().any(|text| text.starts_with(start))) {
        return Some(*side);
    }
    if request.tools.as_ref().is_some_and(|tools| !tools.is_empty()) {
        return None;
    }
    if request.max_tokens == Some(1) {
        return Some(SideRequest::ModelCheck);
    }
    match request.output_config["format"]["schema"]["required"][0].as_str() {
        Some("title") => Some(SideRequest::Title),
        Some("name") => Some(SideRequest::Name),
        _ => {
            let system = request.system();
            INSTRUCTIONS.iter().find(|(words, _)| system.contains(words)).map(|(_, side)| *side)
        }
    }
}

/// An answer that the CLI accepts, and that leaves the session as it was.
pub fn stock_answer(side: SideRequest) -> &'static str {
    match side {
        SideRequest::Title => r#"{"title":"Scripted session"}"#,
        SideRequest::Name => r#"{"name":"scripted-session"}"#,
        SideRequest::PromptSuggestion => "run the tests",
        SideRequest::ToolSummary => "Ran the tools",
        SideRequest::AgentSummary => "Working on the task",
        SideRequest::SafetyCheck => "<block>no</block>",
        SideRequest::Memory => r#"{"selected_memories":[]}"#,
        SideRequest::CommandAnalysis => "none",
        SideRequest::ModelCheck => "Hi",
    }
}
