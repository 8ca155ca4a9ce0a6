//! Holds the plan that an agent shows last against the things to do that the CLI keeps.

use agent_client_protocol_schema::v1::PlanEntry;
use serde_json::{Value, json};

use super::message::{Faults, quoted};
use super::wire::{Call, Overheard};
use crate::check::rules::BreachKind;

struct Todo<'a> {
    id: &'a Value,
    /// In plain words, and in those for work under way.
    forms: [&'a str; 2],
    status: &'a str,
}

/// The list as the main agent's calls have left it.
fn todos(calls: &[Call]) -> Vec<Todo<'_>> {
    let mut todos = Vec::new();
    for call in calls.iter().filter(|call| call.failed == Some(false) && !call.is_subagents) {
        let (input, entries) = (&call.input, call.entries().into_iter().flatten());
        match &*call.name {
            "TaskCreate" => {
                todos.extend(entries.map(|forms| Todo { id: &call.outcome["task"]["id"], forms, status: "pending" }));
            }
            "TaskUpdate" if call.outcome["success"] != false => {
                let Some(todo) = todos.iter_mut().find(|todo| *todo.id == input["taskId"]) else { continue };
                todo.status = input["status"].as_str().unwrap_or(todo.status);
                todo.forms =
                    [("subject", 0), ("activeForm", 1)].map(|(key, at)| input[key].as_str().unwrap_or(todo.forms[at]));
            }
            "TodoWrite" => {
                let statuses = input["todos"].as_array().into_iter().flatten().filter_map(|it| it["status"].as_str());
                todos = entries.zip(statuses).map(|(forms, status)| Todo { id: &Value::Null, forms, status }).collect();
            }
            _ => {}
        }
    }
    todos
}

/// An agent may leave out what is done.
pub fn check(plan: &[PlanEntry], wire: &Overheard, faults: &mut Faults) {
    let detail = todos(&wire.calls[wire.calls_before_reset..]).into_iter().find_map(|todo| {
        let entries = plan.iter().filter(|entry| todo.forms.contains(&&*entry.content));
        let (shown, name) = (Vec::from_iter(entries.map(|entry| json!(entry.status))), quoted(todo.forms[0]));
        match (shown.first().and_then(Value::as_str), todo.status) {
            (None, "completed" | "deleted") => None,
            (None, _) => Some(format!("it lacks {name}, which is still to do")),
            _ if shown.contains(&todo.status.into()) => None,
            (Some(status), due) => Some(format!("{name} is {}, and the CLI has it as {}", quoted(status), quoted(due))),
        }
    });
    detail.into_iter().for_each(|detail| faults.add(BreachKind::StalePlan, detail));
}
