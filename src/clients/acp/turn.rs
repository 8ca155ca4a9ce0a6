//! A prompt that the agent has not answered yet, and whether its answer says how the turn ended.

use std::collections::BTreeSet;

use agent_client_protocol_schema::v1::StopReason;
use serde_json::{Value, json};

use super::message::{Faults, quoted};
use super::wire::Overheard;
use crate::check::rules::BreachKind;

#[derive(Default)]
pub struct Turn {
    /// The CLI's `result` for it.
    pub result: Option<Value>,
    pub is_cancelled: bool,
    /// The agent has had the CLI answer a request since the cancel, so it has surely read that.
    pub has_read_cancel: bool,
    /// Each size of the context that the agent has told, if the person has chosen the model.
    pub sizes: BTreeSet<u64>,
}

impl Turn {
    /// There is no reason with an error.
    pub fn check_end(&self, reason: Option<StopReason>, faults: &mut Faults) {
        let given = reason.map_or("an error".into(), |it| quoted(json!(it).as_str().unwrap_or_default()));
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let was_aborted = result["terminal_reason"].as_str().is_some_and(|it| it.starts_with("aborted"));
        if self.is_cancelled {
            let may_be_race = self.result.is_some() && !self.has_read_cancel && !was_aborted;
            if reason != Some(StopReason::Cancelled) && !may_be_race {
                faults.add(BreachKind::NotCancelled, format!("the answer is {given}"));
            }
            return;
        }
        let subtype = result["subtype"].as_str().unwrap_or_default();
        let (allowed, end): (&[_], _) = match result["stop_reason"].as_str() {
            _ if self.result.is_none() || was_aborted => return,
            Some("refusal") => (&[StopReason::Refusal], "the model refused"),
            Some("max_tokens") => (&[StopReason::MaxTokens], "the model ran out of tokens"),
            _ if subtype == "error_max_turns" => (&[StopReason::MaxTurnRequests], "the CLI reached its limit of turns"),
            _ if result["is_error"] == true => {
                (&[StopReason::MaxTurnRequests, StopReason::MaxTokens, StopReason::Refusal], "the turn failed")
            }
            _ => (&[StopReason::EndTurn], "the turn succeeded"),
        };
        if reason.is_some_and(|reason| !allowed.contains(&reason)) {
            faults.add(BreachKind::StopReason, format!("{end}, and the answer is {given}"));
        }
    }
}

/// An agent may not know which model the CLI starts with. So until the person chooses one, only its last word counts.
pub fn check_size(size: u64, result: &Value, wire: &Overheard, faults: &mut Faults) {
    let models = result["modelUsage"].as_object().into_iter().flatten();
    let windows: Vec<_> = models.filter_map(|(_, usage)| usage["contextWindow"].as_u64()).collect();
    if let Some(window) = windows.first().filter(|_| !windows.contains(&size) && !wire.context_sizes.contains(&size)) {
        faults.add(BreachKind::ContextSize, format!("`size` is {size}, and the CLI says {window}"));
    }
}
