//! What the view says of the session as a whole: the last turn's outcome, the cost, the settings and the tasks.

use crate::check::view::{TurnOutcome, View};
use crate::protocol::{Body, Message, System, TaskNews};

/// Takes in a line from the CLI.
#[inline]
pub fn update(view: &mut View, message: &Message) {
    let string = |key| message.string(key).map(|value| value.to_string());
    match &message.body {
        Body::System(System::Init) => {
            view.session_id = message.session_id.as_deref().map(str::to_owned);
            view.model = string("model").or(view.model.take());
            view.permission_mode = string("permissionMode").or(view.permission_mode.take());
        }
        Body::System(System::ModeChanged) => view.permission_mode = string("permissionMode"),
        Body::System(_) => match message.task_news() {
            Some(TaskNews::Runs { id, .. }) if !view.tasks.iter().any(|task| **task == *id) => {
                view.tasks.push(id.to_string());
            }
            Some(TaskNews::Ended(id)) => view.tasks.retain(|task| **task != *id),
            _ => {}
        },
        Body::Result(result) => {
            view.outcome = Some(match (result.was_aborted(), result.failed()) {
                (true, _) => TurnOutcome::Interrupted,
                (_, true) => TurnOutcome::Error,
                _ => TurnOutcome::Success,
            });
            let reasons = || Vec::from_iter(message.reasons().iter().map(|reason| &**reason)).join("\n");
            view.error = (view.outcome == Some(TurnOutcome::Error)).then(reasons);
            view.cost_usd = message.total_cost().map_or(view.cost_usd, |(total, _)| total);
            let output = message.get("structured_output").and_then(|value| serde_json::from_str(value.json).ok());
            view.structured_output = output.unwrap_or_default();
        }
        _ => {}
    }
}
