use super::prelude::*;
use crate::capture::Remark;

pub const VARIATION: Variation = Variation {
    name: "unprompted-turn",
    layer: Layer::Traffic,
    summary: "The end of a task starts a turn: between turns, or after a prompt and before the prompt's own turn",
    source: "The scenario `subagent-background`; anthropics/claude-agent-sdk-typescript#383",
    cases,
};

const TEXT: &str = "An earlier task has finished.";

#[derive(Clone, Copy, PartialEq)]
enum TaskTurn {
    Text,
    Nothing,
    Failure,
}

fn cases() -> Vec<Case> {
    let replies = [(TaskTurn::Text, "runs"), (TaskTurn::Nothing, "ends with no reply"), (TaskTurn::Failure, "fails")];
    let moments = [(Phase::Idle, "between turns"), (Phase::Starting, "between a prompt and its own turn")];
    let case = |(reply, what): (TaskTurn, &str), (phase, moment): (Phase, &str)| {
        Case::new(format!("a turn that no prompt started {what} {moment}"), move |session, at| {
            let before = &session[..at].last().filter(|_| session.is_in(phase, at))?;
            let is_prompt = before.is("client/user") && before.only_text().is_some_and(|text| !text.starts_with('/'));
            require(is_prompt || (phase == Phase::Idle && before.is("result")))?;
            turn(session, at, reply, is_prompt)
        })
    };
    replies.into_iter().flat_map(|reply| moments.map(|moment| case(reply, moment))).collect()
}

fn turn(session: &Variant, at: usize, reply: TaskTurn, is_before_prompt: bool) -> Option<Edit> {
    let find = |kind| match is_before_prompt {
        true => session.next_from(at, |line| line.is(kind)),
        false => session.last_before(at, |line| line.is(kind)),
    };
    let (init, model) = (&session[find("system/init")?], &session[find("result")?]);
    require(init["session_id"] == model["session_id"] && model["terminal_reason"].as_str().is_none_or(|it| it == "completed"))?;
    require(model["is_error"] == false && model.get("local_command").is_none())?;
    let start = session.last_before(at, |line| line.is("start")).unwrap_or(0);
    // A task that still runs, or a subagent's lines, would tie this turn to the others.
    require(!session[start..].iter().any(|line| line.is("system/task_started")))?;
    // Where a fault has taken a `result` away, it is not known whether a turn runs.
    require(!session[start..].iter().any(|line| line.remark().is_some_and(Remark::marks_loss)))?;
    let earlier = session.last_before(at, |line| line.is("result"));
    let mut result = merged(Value::clone(model), &json!({
        "subtype": "success", "is_error": false, "origin": {"kind": "task-notification"}, "terminal_reason": "completed",
        "result": if reply == TaskTurn::Text { TEXT } else { "" }, "num_turns": u8::from(reply == TaskTurn::Text),
        "stop_reason": (reply == TaskTurn::Text).then_some("end_turn"), "permission_denials": [],
        "total_cost_usd": earlier.map_or(&json!(0), |at| &session[at]["total_cost_usd"]),
    }));
    // These are true only of the recorded turn. One that never asks the model has no reason to end.
    let unasked = (reply != TaskTurn::Text).then_some("/terminal_reason");
    for key in ["/uuid", "/user_message_uuid", "/user_message_uuids", "/structured_output"].into_iter().chain(unasked) {
        remove(&mut result, key);
    }
    let task = session.id("task");
    let news = |subtype, fields| system(subtype, merged(fields, &json!({"session_id": init["session_id"], "task_id": task, "run_id": task, "tool_use_id": session.id("toolu")})));
    let mut lines = vec![
        news("task_started", json!({"is_backgrounded": true, "description": "Watch the log", "task_type": "local_bash"})),
        news("task_notification", json!({"status": "completed", "output_file": "", "summary": "Done."})),
        Line::cli(Value::clone(init)).with(|init| _ = remove(init, "/uuid")),
    ];
    match reply {
        TaskTurn::Text => lines.push(assistant(session.new_message(at, json!([{"type": "text", "text": TEXT}]))).with(|line| {
            set(line, "/message/model", init["model"].clone());
            set(line, "/session_id", init["session_id"].clone());
        })),
        TaskTurn::Nothing => {}
        TaskTurn::Failure => {
            remove(&mut result, "/result");
            set(&mut result, "/subtype", "error_during_execution");
            set(&mut result, "/is_error", true);
            set(&mut result, "/errors", json!(["The task's turn failed."]));
        }
    }
    lines.push(Line::cli(result));
    Some(Edit::default().insert(at, lines))
}
