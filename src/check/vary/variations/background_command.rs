use super::prelude::*;
use crate::capture::Exit;
use crate::check::vary::line::OwnedRecord;

pub const VARIATION: Variation = Variation {
    name: "background-command",
    layer: Layer::Traffic,
    summary: "A tool starts tasks that are no subagents. They are updated, and end within the turn or outlive it",
    source: "`SDKTaskStartedMessage` and `SDKTaskUpdatedMessage`, whose `patch` holds only what changed",
    cases,
};

fn cases() -> Vec<Case> {
    let killed = ("task_updated", json!({"patch": {"status": "killed"}}));
    let failed = ("task_notification", json!({"status": "failed", "output_file": "", "summary": "It failed."}));
    let stories = [
        ("a background command outlives its turn", 1, None),
        ("a background command is killed, and only `task_updated` says so", 1, Some(killed)),
        ("a background command fails, and only `task_notification` says so", 1, Some(failed.clone())),
        ("one of two background commands ends", 2, Some(failed)),
    ];
    let case = |(when, count, ending): (&str, usize, Option<(&'static str, Value)>)| {
        Case::new(when, move |session, at| {
            require(session.is_in(Phase::ToolRunning, at) && session[at].is("user"))?;
            let result = session[at].only_block("tool_result").filter(|result| result["is_error"] != true)?;
            let calls = session.under_way_at(at).calls;
            require(calls.iter().any(|call| call["id"] == result["tool_use_id"] && call["name"] == "Bash"))?;
            require(!session.iter().any(|line| line.is("system/task_started")))?;
            let task = |number| {
                let id = session.id(&format!("task{number}"));
                json!({"task_id": id, "run_id": id, "task_type": "local_bash", "description": "Watch the tide"})
            };
            let tasks: Vec<_> = (0..count).map(task).collect();
            let about = |task: &Value, (subtype, fields): (&str, Value)| {
                let call = if subtype == "task_updated" { json!({}) } else { json!({"tool_use_id": result["tool_use_id"]}) };
                let ids = merged(call, &json!({"task_id": task["task_id"], "run_id": task["run_id"]}));
                system(subtype, merged(fields, &ids))
            };
            let list = |tasks: &[Value]| system("background_tasks_changed", json!({"tasks": tasks}));
            let mut lines = vec![list(&tasks)];
            for task in &tasks {
                lines.push(about(task, ("task_started", merged(task.clone(), &json!({"is_backgrounded": false})))));
                lines.push(about(task, ("task_updated", json!({"patch": {"is_backgrounded": true}}))));
            }
            let end = ending.clone().map(|ending| [about(&tasks[0], ending), list(&tasks[1..])]);
            let edit = Edit::default().insert(at, lines).insert(at + 1, end.into_iter().flatten());
            // The CLI does not exit by itself while a command runs.
            let exit = session.next_from(at, |line| line.is("exit") || line.is("client/signal"));
            let exit = exit.filter(|exit| session[*exit].is("exit") && count > usize::from(ending.is_some()));
            let kill = [OwnedRecord::Signal("SIGKILL".into()), OwnedRecord::Exit(Exit::Signal("SIGKILL".into()))];
            Some(match exit {
                Some(exit) => edit.insert(exit, kill.map(Line::record)).remove([exit]),
                None => edit,
            })
        })
    };
    stories.map(case).into()
}
