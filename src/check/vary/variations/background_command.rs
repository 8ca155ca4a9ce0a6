use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "background-command",
    family: Family::Traffic,
    summary: "A tool starts a task that is no subagent. It is updated, and it ends within the turn or outlives it",
    source: "`SDKTaskStartedMessage` and `SDKTaskUpdatedMessage`, whose `patch` holds only what changed",
    cases,
};

fn cases() -> Vec<Case> {
    let endings = [
        ("outlives its turn", None),
        ("is killed, and only `task_updated` says so", Some(("task_updated", json!({"patch": {"status": "killed"}})))),
        (
            "fails, and only `task_notification` says so",
            Some(("task_notification", json!({"status": "failed", "output_file": "", "summary": "It failed."}))),
        ),
    ];
    let case = |(what, ending): (&str, Option<(&'static str, Value)>)| {
        Case::new(format!("a background command {what}"), move |session, at| {
            require(session.is_in(Phase::ToolRunning, at) && session[at].is("user"))?;
            let call = &session[at].only_block("tool_result").filter(|result| result["is_error"] != true)?["tool_use_id"];
            require(session.progress_before(at).calls.iter().any(|it| it["id"] == *call && it["name"] == "Bash"))?;
            require(!session.iter().any(|line| line.is("system/task_started")))?;
            let id = session.id("task");
            let line = |subtype: &str, mut line: Value| {
                for (key, value) in [("/type", "system"), ("/subtype", subtype)] {
                    set(&mut line, key, value);
                }
                if line.get("tasks").is_none() {
                    set(&mut line, "/task_id", &*id);
                }
                Line::cli(line)
            };
            let list = |tasks| line("background_tasks_changed", json!({"tasks": tasks}));
            let mut task = json!({"task_id": id, "task_type": "local_bash", "description": "Watch the tide"});
            let listed = list(json!([task]));
            set(&mut task, "/tool_use_id", call.clone());
            let update = line("task_updated", json!({"patch": {"is_backgrounded": true}}));
            let end = ending.clone().map(|(subtype, fields)| [line(subtype, fields), list(json!([]))]);
            let edit = Edit::default().insert(at, [listed, line("task_started", task), update]);
            Some(edit.insert(at + 1, end.into_iter().flatten()))
        })
    };
    endings.map(case).into()
}
